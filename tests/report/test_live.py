import json
import os
import socket
import stat
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from autoaug.api.progress import Display
from autoaug.report.live import LivePage
from autoaug.runs.folder import RunFolder, runs_root
from tests.report.samples import finish, start_run


@pytest.fixture
def address():
    with closing(LivePage(finish(start_run(trials=2)))) as page:
        yield urlsplit(page.url)


def ask(address, path=None, **headers):
    connection = HTTPConnection(address.netloc, timeout=30)
    connection.request("GET", path or address.path, headers=headers)
    return connection.getresponse()


def test_only_its_whole_address_shows_the_page(address):
    for host in (address.netloc, "localhost:9000"):
        response = ask(address, Host=host)
        assert b"parcel" in response.read() and response.headers["Cache-Control"] == "no-store"
    paths = ("/", "/?follow", address.path[:-2] + "/", address.path + "../plan.json", "/%ff%00")
    refused = [ask(address, path) for path in paths] + [ask(address, Host=f"other.example:{address.port}")]
    for response in refused:
        body = response.read().decode()
        assert response.status == 403 and "tickets" not in body and address.path not in body


def test_it_listens_on_loopback_alone(address):
    sockets = psutil.Process().net_connections()
    assert {each.laddr.ip for each in sockets if each.laddr.port == address.port} == {"127.0.0.1"}


@pytest.mark.skipif(os.geteuid() != 0 or not psutil.LINUX, reason="needs to act as another user, on Linux")
def test_another_user_who_saw_the_address_gets_nothing(address):
    request = f"GET {address.path} HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n"
    line = f"exec 3<>/dev/tcp/127.0.0.1/{address.port}; printf '{request}' >&3; cat <&3"
    for user, status in ((0, b"200"), (65534, b"403")):
        answer = subprocess.run(["bash", "-c", line], user=user, cwd="/", capture_output=True, timeout=30)
        assert answer.stdout.split()[1] == status


def test_a_new_runs_folder_is_private_until_its_owner_opens_it():
    folder = RunFolder(runs_root() / "new")
    for mode in (0o700, 0o750):
        with folder.claimed():
            assert stat.S_IMODE(folder.path.stat().st_mode) == mode
        folder.path.chmod(0o750)


def test_a_tab_hears_that_the_run_stopped_and_a_silent_visitor_holds_nothing_up():
    folder = start_run(trials=2)
    page = LivePage(folder)
    address = urlsplit(page.url)
    with socket.create_connection((address.hostname, address.port)) as silent:
        silent.sendall(b"GET /")
        with folder.claimed():
            events = ask(address, address.path + "?follow")
            assert 'data-state="running"' in json.loads(events.readline().removeprefix(b"data: "))
        page.close()
    assert "No finished trial is lost" in json.loads(events.read().split(b"data: ")[-1])
    with pytest.raises(ConnectionRefusedError):
        ask(address)


@pytest.mark.parametrize("quiet", [False, True])
def test_a_search_that_shows_its_page_saves_it_as_the_report(quiet, capsys):
    folder = start_run(trials=2)
    with Display(quiet) as display:
        display.show_page(folder, save_at_end=True)
        display.finished(finish(folder).summary())
    told = capsys.readouterr().err
    assert [folder.report.exists(), "http://127.0.0.1:" in told, str(folder.report) in told] == [
        not quiet
    ] * 3
