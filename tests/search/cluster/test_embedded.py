"""The embedded cluster from outside: three programs search at once, and each is stopped in its own way."""

import ipaddress
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from autoaug.errors import RunError
from autoaug.search.cluster import open_cluster
from autoaug.search.cluster.embedded import embedded_node
from tests.search.cluster.cheap_work import Stages, eventually, execute, work

HERE = Path(__file__).parent


def offline_environment(notes):
    path = [str(HERE / "offline"), str(HERE.parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    # Nothing outside the product may keep Ray local on its behalf.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    return inherited | {"PYTHONPATH": os.pathsep.join(path), "OFFLINE_NOTES": str(notes)}


def start(stack, folder, dashboard, temp):
    (folder / "home").mkdir()
    (folder / "pandas.py").write_text("raise SystemExit('a file of the user replaced a library')")
    variables = {"HOME": str(folder / "home"), "TMPDIR": str(temp), "RAY_ADDRESS": "http://127.0.0.1:9"}
    process = subprocess.Popen(
        [sys.executable, HERE / "endless_search.py", folder, dashboard],
        env=offline_environment(folder) | variables,
        cwd=folder,
        stdout=stack.enter_context((folder / "output").open("w")),
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return SimpleNamespace(process=process, folder=folder, temp=temp)


def observe(search):
    eventually(lambda: (search.folder / "busy").exists() or search.process.poll() is not None)
    assert search.process.poll() is None, (search.folder / "output").read_text()
    driver = psutil.Process(search.process.pid)
    search.ray_folder = Path(driver.children()[0].environ()["TMPDIR"])
    assert search.ray_folder.exists()
    search.processes, search.commands, search.listeners = driver.children(recursive=True), {}, []
    for process in [driver, *search.processes]:
        with suppress(psutil.NoSuchProcess):
            search.commands[process.pid] = " ".join(process.cmdline())
            search.listeners += [c.laddr for c in process.net_connections() if c.status == "LISTEN"]


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    with ExitStack() as stack:
        with suppress(OSError):  # Busy already, which serves as well.
            stack.enter_context(socket.create_server(("127.0.0.1", 8265)))
        long_temp = tmp_path_factory.mktemp("temp") / ("long" * 30)
        long_temp.mkdir()
        short_temp = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        (short_temp / "autoaug-ray-dead" / "session_1").mkdir(parents=True)  # Of a search long gone.
        started = {
            "ctrl-c": start(stack, tmp_path_factory.mktemp("search"), "dashboard", long_temp),
            "sigterm": start(stack, tmp_path_factory.mktemp("search"), "none", short_temp),
            "kill": start(stack, tmp_path_factory.mktemp("search"), "dashboard", short_temp),
        }
        for search in started.values():
            observe(search)
        os.killpg(started["ctrl-c"].process.pid, signal.SIGINT)
        started["sigterm"].process.terminate()
        os.killpg(started["kill"].process.pid, signal.SIGKILL)
        for search in started.values():
            search.process.wait(60)
        yield started


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("way", ["ctrl-c", "sigterm"])
def test_a_signal_is_a_quiet_keyboard_interrupt_that_fails_no_trial(searches, way):
    search = searches[way]
    assert (search.folder / "output").read_text() == ""
    seen = json.loads((search.folder / "seen").read_text())
    assert seen == {"ended": ["first"], "restored": True, "torch": False}


@pytest.mark.parametrize("way", ["ctrl-c", "sigterm", "kill"])
def test_nothing_is_left_behind(searches, way):
    search = searches[way]
    assert len(search.processes) > 4
    assert eventually(lambda: not any(map(alive, search.processes)) and not search.ray_folder.exists())
    assert eventually(lambda: not list(search.temp.iterdir()))
    assert [path.name for path in (search.folder / "home").iterdir()] == [".ray"]


def test_a_new_token_is_for_its_owner_alone(searches):
    assert (searches["kill"].folder / "home" / ".ray" / "auth_token").stat().st_mode & 0o077 == 0


def test_each_dashboard_finds_a_port_and_gives_its_real_url(searches):
    assert (searches["sigterm"].folder / "url").read_text() == "None"
    assert not any("dashboard.py" in command for command in searches["sigterm"].commands.values())
    for search in (searches["ctrl-c"], searches["kill"]):
        host, port = (search.folder / "url").read_text().removeprefix("http://").split(":")
        assert (host, int(port)) in search.listeners
        assert port != "8265"


def test_every_listener_is_on_loopback(searches):
    for search in searches.values():
        assert len(search.listeners) > 5
        for listener in search.listeners:
            assert ipaddress.ip_address(listener.ip.removeprefix("::ffff:")).is_loopback


def test_no_process_tries_another_host(searches):
    assert not any((search.folder / "refused").exists() for search in searches.values())
    search = searches["ctrl-c"]
    ((pid, command),) = (entry for entry in search.commands.items() if "dashboard.py" in entry[1])
    assert str(pid) in (search.folder / "watched").read_text().split()
    assert "--modules-to-load=" in command
    assert "UsageStatsHead" not in command


def test_the_watch_on_other_hosts_can_fail(tmp_path):
    # Only the event that announces a connection is raised; none is made.
    announce = "import sys; sys.audit('socket.connect', None, ('elsewhere.invalid', 80))"
    subprocess.run([sys.executable, "-c", announce], env=offline_environment(tmp_path), capture_output=True)
    assert (tmp_path / "refused").read_text() == "elsewhere.invalid\n"


def test_a_ray_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setenv("RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES", "1")
    before = psutil.Process().children()
    with pytest.raises(RunError, match=r"Ray did not start: .*object store"):  # noqa: SIM117
        with open_cluster(dashboard=False):
            pass
    assert psutil.Process().children() == before


def test_workers_that_ray_kills_for_memory_are_reported_as_such(monkeypatch):
    monkeypatch.setenv("RAY_memory_usage_threshold", "0.0001")
    monkeypatch.setenv("RAY_min_memory_free_bytes", "-1")
    monkeypatch.setenv("RAY_memory_monitor_refresh_ms", "3000")
    schedule = Stages([work("big", sleep=600)])
    with open_cluster(dashboard=False) as cluster:
        try:
            execute(schedule, cluster)
        except RunError as error:  # On a slow machine they are killed before they have any work.
            assert "can't start (out of memory)" in str(error)
        else:
            assert schedule.causes == {"big": "out of memory"}
    with pytest.raises(AssertionError, match="at its defaults"):
        execute(schedule, cluster)


def test_the_folder_of_a_live_search_is_not_taken_for_abandoned(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:
        monkeypatch.setattr(tempfile, "tempdir", parent)
        with embedded_node(dashboard=False):
            (folder,) = Path(parent).iterdir()
            (folder / "session_1").mkdir()
            with embedded_node(dashboard=False):
                assert (folder / "session_1").exists()
        assert not list(Path(parent).iterdir())
