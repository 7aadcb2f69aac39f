"""Several Ray nodes on this machine, kept to loopback by the product's own guard."""

import tempfile
from contextlib import contextmanager, suppress
from unittest.mock import patch

import psutil


@contextmanager
def ray_nodes(cpus=(0, 1, 1), dashboard=False):
    """Yield a `ray.cluster_utils.Cluster` with a node for each number of CPUs. Join it by `.address`."""
    from ray.cluster_utils import Cluster

    from autoaug.search.cluster.loopback import loopback_only

    common = {"dashboard_port": None, "dashboard_agent_listen_port": 0, "include_log_monitor": False}
    # A dead node is noticed in seconds, where Ray would take a quarter of a minute.
    config = {
        "enable_worker_prestart": False,
        "prestart_worker_first_driver": False,
        "health_check_initial_delay_ms": 0,
        "health_check_period_ms": 500,
        "health_check_failure_threshold": 3,
    }
    with (
        tempfile.TemporaryDirectory(prefix="nodes-", dir="/tmp", ignore_cleanup_errors=True) as folder,
        # Or the user's next `ray.init()` would try to join this cluster.
        patch("ray._private.utils.write_ray_address"),
        patch("ray._common.utils.reset_ray_address"),
    ):
        nodes = Cluster(shutdown_at_exit=False)
        try:
            with loopback_only():
                head = {"include_dashboard": dashboard, "no_monitor": True, "_system_config": config}
                nodes.add_node(num_cpus=cpus[0], temp_dir=folder, **head, **common)
                for count in cpus[1:]:
                    nodes.add_node(num_cpus=count, **common)
                yield nodes
        finally:
            for node in nodes.list_all_nodes():
                kill_node(node)
            nodes.shutdown()


def raylet_pid(node):
    """The parent of the node's workers."""
    return node.all_processes["raylet"][0].process.pid


def kill_node(node):
    """End every process of the node at once, as a power cut would."""
    processes = []
    for info in (info for infos in node.all_processes.values() for info in infos):
        if info.process.poll() is None:
            parent = psutil.Process(info.process.pid)
            processes += [parent, *parent.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
