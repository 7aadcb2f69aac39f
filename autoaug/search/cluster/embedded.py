"""The embedded cluster: one Ray node, started and outlived by a keeper process.

The keeper leads a session of its own. So a terminal's Ctrl-C reaches the search alone, every process of
Ray's can be found by its session, and something is left to clear up after `kill -9` of the search.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from autoaug.errors import RunError
from autoaug.search.cluster.process_state import deferred_interrupt, wait_for_interrupt

_LONGEST_TEMP_PATH = 32  # Ray's sockets lie some 70 bytes deeper, and a socket's path ends at 103.
PREFIX = "autoaug-ray-"
_KEEPER = f"from {__name__} import keep; keep()"
# Otherwise Ray listens on the address by which it would reach a public DNS server.
KEEP_LOCAL = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
_SETTINGS = {
    "RAY_AUTH_MODE": "token",  # Ray's own default only from 2.61.
    "RAY_worker_niceness": "0",
    # Workers and Tune's actors have their own environments, so they can't use processes started ahead.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # The store holds little more than a model's files; the rest is better offered to trials.
    "RAY_DEFAULT_OBJECT_STORE_MEMORY_PROPORTION": "0.15",
    "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(2 * 10**9),
}


@contextmanager
def embedded_node(dashboard: bool) -> Iterator[Callable[[], str]]:
    """Begin to start a node. Yields the function that waits for it and returns its address."""
    parent = tempfile.gettempdir()
    if len(os.fsencode(parent)) > _LONGEST_TEMP_PATH:
        parent = "/tmp"
    _remove_abandoned(Path(parent))
    with ExitStack() as stack:
        with deferred_interrupt():
            complaints = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            folder = tempfile.mkdtemp(prefix=PREFIX, dir=parent)
            stack.enter_context(_claim(folder))
            variables = {**_SETTINGS, **os.environ, **KEEP_LOCAL, "TMPDIR": folder}
            variables.pop("RAY_ADDRESS", None)
            keeper = subprocess.Popen(
                [sys.executable, "-P", "-c", _KEEPER, str(os.getpid()), folder, str(int(dashboard))],
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=complaints,
                text=True,
                start_new_session=True,
            )
            stack.enter_context(keeper)
            stack.callback(_clear_up, keeper.pid, folder)

        def wait_for_address() -> str:
            assert keeper.stdout is not None
            if address := keeper.stdout.readline().strip():
                return address
            complaints.seek(0)
            cause = complaints.read().strip().rpartition("\n")[2].removeprefix("RuntimeError: ")
            raise RunError(f"Ray did not start: {cause or 'its process was killed'}")

        yield wait_for_address


@contextmanager
def _claim(folder: str | Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _remove_abandoned(parent: Path) -> None:
    """Remove the folders of searches that were killed together with their keepers."""
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # In use, or someone else's.
            if any(folder.glob("session_*")):  # A newer one may not have been claimed yet.
                with _claim(folder):
                    shutil.rmtree(folder)


def _clear_up(session: int, folder: str) -> None:
    """Kill every other process of the session, then remove the folder. Ray holds nothing worth saving."""
    with deferred_interrupt():
        while members := [pid for pid in psutil.pids() if pid != os.getpid() and _runs_in(session, pid)]:
            for pid in members:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.02)
        shutil.rmtree(folder, ignore_errors=True)


def _runs_in(session: int, pid: int) -> bool:
    try:
        return os.getsid(pid) == session and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (OSError, psutil.Error):
        return False


def keep() -> None:
    """The keeper's program. It prints the node's address."""
    parent, folder, dashboard = int(sys.argv[1]), sys.argv[2], sys.argv[3] == "1"

    def interrupt_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # Ray's processes must not hold the pipe open, or write to it.
        answer = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        threading.Thread(target=interrupt_when_orphaned, daemon=True).start()
        from autoaug.search.cluster.loopback import start_node

        print(start_node(folder, dashboard), file=answer, flush=True)
        wait_for_interrupt()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _clear_up(os.getpid(), folder)
