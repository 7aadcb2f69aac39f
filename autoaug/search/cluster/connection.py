"""The Ray cluster that a search runs on: an embedded one, or one that is already there."""

import logging
import os
import shlex
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from autoaug.errors import ConfigError, RunError
from autoaug.search.cluster.embedded import KEEP_LOCAL, PREFIX, embedded_node
from autoaug.search.cluster.process_state import deferred_interrupt, environment, handling

_TURN = threading.RLock()  # A process has one connection to Ray, so searches in its threads take turns.
_USE_A_JOB = "Run autoaug on one of the cluster's nodes, or send it there with `ray job submit`."
# Ray reads these when it is imported, so a program that has imported it keeps its own settings.
_AS_A_GUEST = KEEP_LOCAL | {
    "RAY_DEDUP_LOGS_SKIP_REGEX": ".",  # Or it prints its warnings among the results, on stdout.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Or `uv run` makes it upload the working directory.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_NUM_REDIS_GET_RETRIES": "2",
}
# A head speaks gRPC, so it answers this with a SETTINGS frame (RFC 9113, 3.4). A dashboard does not.
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_HTTP2_SETTINGS = b"\x04"
_TLS_ALERT = b"\x15"


@dataclass(frozen=True)
class Cluster:
    address: str
    dashboard_url: str | None
    nodes: list[dict[str, float]]  # The resources of each.
    folder: Path  # Ray's own files on this node.
    is_local: bool  # It was started for this search, and ends with it.

    @property
    def token_hint(self) -> str:
        """How to get past the dashboard's login. The `ray` command may not be on the user's PATH."""
        if os.environ.get("RAY_AUTH_MODE") == "disabled":
            return "It asks for no token."
        if os.environ.get("RAY_AUTH_TOKEN"):
            return "It asks for the token that is in RAY_AUTH_TOKEN."
        chosen = os.environ.get("RAY_AUTH_TOKEN_PATH")
        path = shlex.quote(chosen) if chosen else "~/.ray/auth_token"
        return f"`cat {path}; echo` prints the token that it asks for."


@contextmanager
def open_cluster(address: str | None = None, dashboard: bool = True) -> Iterator[Cluster]:
    """Use the program's own Ray, else the cluster at `address` or of the surrounding Ray job, else a new one.

    Only what is started here is stopped afterwards. Within the block, SIGTERM acts as Ctrl-C does.
    """
    if address is None and "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        address = os.environ.get("RAY_ADDRESS")
    with _TURN, handling(signal.default_int_handler, signal.SIGTERM), ExitStack() as stack:
        if (ray := sys.modules.get("ray")) and ray.is_initialized():
            if ray.util.client.ray.is_connected():
                raise ConfigError("A search can't run through Ray Client (ray://). Use `ray job submit`.")
            yield _join(stack, ray.get_runtime_context().gcs_address)
        elif address is None:
            wait_for_address = stack.enter_context(embedded_node(dashboard))
            with environment():
                import_module("ray.tune")  # Slow, and so best done while the node starts.
            yield _join(stack, wait_for_address(), is_embedded=True, is_local=True)
        else:
            _check_address(address)
            yield _join(stack, address, is_embedded=PREFIX in _local_node(address))


def _join(stack: ExitStack, address: str, is_embedded: bool = False, is_local: bool = False) -> Cluster:
    with environment(**_AS_A_GUEST):
        import ray.tune
    logger = logging.getLogger("ray")
    stack.callback(logger.setLevel, logger.level)
    if is_embedded:
        from autoaug.search.cluster.loopback import quiet_driver

        stack.enter_context(quiet_driver())
    if not ray.is_initialized():
        stack.callback(deferred_interrupt()(ray.shutdown))
    try:
        with (
            environment(RAY_task_events_report_interval_ms="0"),  # Or Tune's calls bury the trials' rows.
            handling(signal.default_int_handler, signal.SIGTERM),  # Ray takes it over.
        ):
            joined: Any = ray.init(
                address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.FATAL
            )
    except ray.exceptions.AuthenticationError as error:
        raise RunError(
            f"The Ray cluster at {address} did not accept this machine's token. Set RAY_AUTH_TOKEN to "
            "the cluster's, or RAY_AUTH_MODE=disabled if it uses none."
        ) from error
    except (ConnectionError, RuntimeError) as error:
        raise RunError(f"Can't join the Ray cluster at {address}: {error}") from error
    url = f"http://{joined.dashboard_url}" if joined.dashboard_url else None
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    found = joined.address_info
    return Cluster(found["gcs_address"], url, nodes, Path(found["session_dir"]), is_local)


def _local_node(address: str) -> str:
    """The command line of the node on this machine that names `address`, if one does."""
    raylets = [p.info for p in psutil.process_iter(["name", "cmdline"]) if p.info["name"] == "raylet"]
    if not raylets:
        raise ConfigError(f"Can't join {address!r}: no Ray node runs on this machine. {_USE_A_JOB}")
    commands = (raylet["cmdline"] or [] for raylet in raylets)
    return next((" ".join(words) for words in commands if f"--gcs-address={address}" in words), "")


def _check_address(address: str) -> None:
    """Refuse at once what Ray would retry for minutes."""
    if "://" in address:
        raise ConfigError(f"--address takes the head's HOST:PORT or 'auto', not {address!r}. {_USE_A_JOB}")
    try:
        if address != "auto":
            _greet(address)
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"No Ray cluster answers at {address!r}: {error}. "
            "Give the head's address (usually port 6379), or leave out --address to run here."
        ) from error


def _greet(address: str) -> None:
    parts, reply = urlsplit(f"//{address}"), b""
    if not (parts.hostname and parts.port):
        raise ValueError("it is not HOST:PORT or 'auto'")
    with socket.create_connection((parts.hostname, parts.port), 5) as head, suppress(ConnectionResetError):
        head.sendall(_HTTP2_GREETING)
        reply = head.recv(4)
    uses_tls = reply[:1] in (b"", _TLS_ALERT)  # Such a head hangs up on plain text.
    if not uses_tls and reply[3:] != _HTTP2_SETTINGS:
        raise ValueError("what listens there is not a Ray head")
    if uses_tls != (os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true")):
        raise ValueError(
            "it hung up. If the head uses TLS, set RAY_USE_TLS=1 and Ray's certificate variables here too"
            if uses_tls
            else "RAY_USE_TLS is set here, but the head does not use TLS"
        )
