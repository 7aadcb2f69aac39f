"""Joining a cluster that is already there: three local nodes, of which the head runs no trials."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest
import ray

from autoaug.errors import ConfigError, RunError
from autoaug.search.cluster import open_cluster, searcher
from tests.clusters import kill_node, ray_nodes, raylet_pid
from tests.search.cluster.cheap_work import Stages, execute, meeting, work


@pytest.fixture(scope="module")
def nodes():
    with ray_nodes(cpus=(0, 1, 1), dashboard=True) as started:
        yield started


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("ray://127.0.0.1:10001", "ray job submit"),
        ("http://127.0.0.1:8265", "ray job submit"),
        ("127.0.0.1", "not HOST:PORT"),
        ("127.0.0.1:port", "No Ray cluster answers"),
        ("", "not HOST:PORT"),
    ],
)
def test_a_malformed_address_is_refused(address, message):
    with pytest.raises(ConfigError, match=message), open_cluster(address):
        pass


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ConfigError, match="No Ray cluster answers"), open_cluster(address):
            pass


def test_a_head_that_uses_tls_can_be_joined(tmp_path):
    """Ray reads its TLS settings once, so the head and the search each get a process."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ray -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    files = {"RAY_TLS_SERVER_KEY": key, "RAY_TLS_SERVER_CERT": certificate, "RAY_TLS_CA_CERT": certificate}
    path = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    tls = os.environ | files | {"RAY_USE_TLS": "1", "PYTHONPATH": os.pathsep.join(path)}
    lasting = [sys.executable, "-m", "autoaug.search.cluster"]
    with subprocess.Popen(lasting, env=tls, stdout=subprocess.PIPE, text=True) as head:
        try:
            address = head.stdout.readline().removeprefix("Address: ").strip()
            with pytest.raises(ConfigError, match="set RAY_USE_TLS=1"), open_cluster(address):
                pass
            program = (
                "from autoaug.search.cluster import open_cluster\n"
                "from tests.search.cluster.cheap_work import Stages, execute, work\n"
                f"with open_cluster({address!r}) as cluster:\n"
                "    execute(schedule := Stages([work('only')]), cluster)\n"
                "print(*schedule.results)"
            )
            joined = subprocess.run([sys.executable, "-c", program], env=tls, capture_output=True, text=True)
            assert joined.stdout == "only\n", joined.stderr
        finally:
            head.terminate()
    assert head.returncode == 0


def test_tls_here_but_not_on_the_head_is_refused(nodes, monkeypatch):
    monkeypatch.setenv("RAY_USE_TLS", "1")
    with pytest.raises(ConfigError, match="does not use TLS"), open_cluster(nodes.address):
        pass


def test_the_dashboards_port_is_told_from_the_clusters(nodes, capfd):
    with pytest.raises(ConfigError, match="not a Ray head"), open_cluster(nodes.webui_url):
        pass
    assert capfd.readouterr() == ("", "")


def test_a_submitted_job_joins_its_cluster(nodes):
    program = (
        "from autoaug.search.cluster import open_cluster\n"
        "with open_cluster() as cluster: print('joined', cluster.address, cluster.is_local)"
    )
    submit = [Path(sys.executable).with_name("ray"), "job", "submit", f"--address=http://{nodes.webui_url}"]
    job = subprocess.run([*submit, "--", sys.executable, "-c", program], capture_output=True, text=True)
    assert f"joined {nodes.address} False" in job.stdout, job.stdout + job.stderr


def test_joining_patches_nothing_and_keeps_rays_warnings_out_of_the_results(nodes, tmp_path):
    program = (
        "import sys\n"
        "from autoaug.search.cluster import open_cluster\n"
        "from tests.search.cluster.cheap_work import Stages, execute, work\n"
        f"schedule = Stages([work('dies', die_unless={str(tmp_path / 'died')!r}, once=True)])\n"
        f"with open_cluster({nodes.address!r}) as cluster:\n"
        "    execute(schedule, cluster)\n"
        "print(*schedule.results, 'autoaug.search.cluster.loopback' in sys.modules)"
    )
    root = Path(__file__).parents[3]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    joined = subprocess.run(
        [sys.executable, "-c", program], cwd=root, env=plain, capture_output=True, text=True
    )
    assert (joined.stdout, joined.stderr) == ("dies False\n", "")


def test_a_programs_own_ray_is_used_from_any_thread_and_left_running(nodes):
    def search():
        with open_cluster() as cluster:
            execute(schedule, cluster)

    schedule = Stages([work("only")])
    with ray.init(nodes.address), ThreadPoolExecutor() as threads:
        threads.submit(search).result()
        assert len(ray.nodes()) == 3
    assert schedule.results["only"]["raylet"] in map(raylet_pid, nodes.worker_nodes)


def test_every_work_ends_once_when_nodes_die_and_none_waits_for_ever(nodes, tmp_path):
    """One node dies under a running trial, and the other once all but the last trial have ended."""
    by_raylet = {raylet_pid(node): node for node in nodes.worker_nodes}

    class LosingNodes(Stages):
        def succeeded(self, work, result, log):
            super().succeeded(work, result, log)
            if work.key == "run/bystander":
                (busy,) = by_raylet.keys() - {result["raylet"]}
                kill_node(by_raylet[busy])
                (tmp_path / "killed").touch()
            if work.key == "run/last":
                kill_node(by_raylet[result["raylet"]])

    schedule = LosingNodes(
        meeting(tmp_path, "ab"),
        [
            work("victim", touch=tmp_path / "busy", wait_for=tmp_path / "killed"),
            work("bystander", wait_for=tmp_path / "busy"),
            *(work(number) for number in range(10)),
        ],
        [work("last")],
        [work("stranded")],
    )
    with open_cluster(nodes.address) as cluster, patch.object(searcher, "SECONDS_TO_WAIT_FOR_A_NODE", 1):
        assert not cluster.is_local
        with pytest.raises(RunError, match="no node left"):
            execute(schedule, cluster)
    assert sorted(schedule.ended) == sorted(["a", "b", "victim", "bystander", "last", *map(str, range(10))])
    assert not schedule.causes
    assert schedule.results["victim"]["raylet"] == schedule.results["bystander"]["raylet"]
    assert "Score: 0.5000" in schedule.logs["victim"]
