"""Starts and joins a Ray node that listens on loopback and contacts nothing. Ray has no public way to."""

import inspect
import ipaddress
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray._private import node, ray_constants, services, worker
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._private.parameter import RayParams
from ray._private.utils import get_num_cpus
from ray.job_config import JobConfig

from autoaug.search.cluster.embedded import KEEP_LOCAL
from autoaug.search.cluster.process_state import environment

# Above all this leaves out UsageStatsHead, which queries cloud metadata addresses even with statistics
# off. Serve's and Train's modules would each be an idle process.
_DASHBOARD_MODULES = ("DataHead", "JobHead", "MetricsHead", "NodeHead", "ReportHead", "StateHead")
_KNOWN_PROCESSES = ("dashboard", "gcs_server", "raylet")


def start_node(folder: str, dashboard: bool) -> str:
    """Start a head node with its files in `folder`, and return its address."""
    cpus = int(get_num_cpus())
    if hasattr(os, "sched_getaffinity"):  # Ray overlooks the limit that taskset and Slurm set.
        cpus = min(cpus, len(os.sched_getaffinity(0)))
    with loopback_only():
        umask = os.umask(0o077)  # Ray before 2.60 would let other users read a new token.
        ensure_token_if_auth_enabled()
        os.umask(umask)
        parameters = RayParams(
            num_cpus=max(cpus, 1),
            num_gpus=0 if sys.platform == "darwin" else None,  # Ray would count Apple Silicon.
            temp_dir=folder,
            session_name=f"session_{os.getpid()}",
            include_dashboard=dashboard,
            dashboard_port=None,  # The first free one from 8265.
            dashboard_agent_listen_port=0,
            # Nothing is scaled, and workers' output is not echoed.
            no_monitor=True,
            include_log_monitor=False,  # type: ignore[arg-type]
        )
        return str(node.Node(parameters, head=True, shutdown_at_exit=False, spawn_reaper=False).gcs_address)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Applies to nodes that this process starts. Raises at once if this Ray would get round it."""
    _check_installed_ray()
    start_process, start_dashboard = services.start_ray_process, services.start_api_server

    def with_chosen_modules(command: list[str], process_type: str, *args: Any, **kwargs: Any) -> Any:
        _require(process_type in _KNOWN_PROCESSES, f"it starts a process of an unknown kind, {process_type}")
        if process_type == "dashboard":
            command = [*command, f"--modules-to-load={','.join(_DASHBOARD_MODULES)}"]
        return start_process(command, process_type, *args, **kwargs)

    def only_when_wanted(wanted: bool | None, *args: Any, **kwargs: Any) -> Any:
        # With the dashboard off, Ray would still start its process, for UsageStatsHead alone.
        return (None, None) if wanted is False else start_dashboard(wanted, *args, **kwargs)

    with (
        environment(**KEEP_LOCAL),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(services, "start_ray_process", with_chosen_modules),
        patch.object(services, "start_api_server", only_when_wanted),
    ):
        address = services.get_node_ip_address()
        _require(ipaddress.ip_address(address).is_loopback, f"it would listen on {address}")
        yield


@contextmanager
def quiet_driver() -> Iterator[None]:
    """Lets this process join the embedded node, whatever Ray read from the environment when imported."""
    serialize = JobConfig._serialize

    def without_working_directory(job: JobConfig) -> str:
        # Ray puts it first on workers' import path, where a user's `tokenizers.py` would replace the library.
        job._py_driver_sys_path = [path for path in job._py_driver_sys_path if path in sys.path]
        return serialize(job)

    with (
        patch.multiple(
            ray_constants,
            ENABLE_RAY_CLUSTER=False,  # Or Ray swaps 127.0.0.1 for this machine's outside address.
            RAY_ENABLE_UV_RUN_RUNTIME_ENV=False,
            RAY_DISABLE_FAILURE_SIGNAL_HANDLER=True,
        ),
        patch.object(JobConfig, "_serialize", without_working_directory),
        patch.object(worker, "print_to_stdstream", lambda *_, **__: None),
        environment(RAY_AUTH_MODE=os.environ.get("RAY_AUTH_MODE", "token")),
    ):
        ray._config.initialize("")  # Ray before 2.61 sends the token only when told to.
        yield


def _check_installed_ray() -> None:
    """A patch of something that Ray no longer uses would fail silently, so read how Ray uses each."""
    dashboard = Path(ray.__file__).with_name("dashboard")
    uses = [
        (ray_constants, '"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"'),
        (getattr(services, "get_node_ip_address", None), "ray_constants.ENABLE_RAY_CLUSTER"),
        (getattr(services, "start_api_server", None), " start_ray_process("),
        (node, "services.start_api_server("),
        (dashboard / "dashboard.py", '"--modules-to-load"'),
        (dashboard / "head.py", "cls.__name__ in modules_to_load"),
    ]
    for place, text in uses:
        source = place.read_text("utf-8") if isinstance(place, Path) else place and inspect.getsource(place)
        _require(text in (source or ""), f"its code lacks {text.strip()}")


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise RuntimeError(
            f"autoaug can't keep Ray {ray.__version__} off the network: {otherwise}. Reinstall autoaug, "
            "which brings a tested Ray, or join a cluster of your own with --address."
        )
