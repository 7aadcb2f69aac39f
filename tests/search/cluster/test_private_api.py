"""What autoaug relies on beyond Ray's public API. No Ray is started here."""

import re
from pathlib import Path

import pytest
from ray._private import services

import autoaug
from autoaug.search.cluster import loopback

# An internal module, a patch, or an underscore name of any object but our own.
PRIVATE = re.compile(r"ray\._|ray\.\w+\._internal|unittest\.mock|(?<!\bself)\._[a-z]|\.__ray_")


def test_one_module_alone_patches_ray_or_uses_its_private_names():
    modules = (Path(autoaug.__file__).parent / "search" / "cluster").glob("*.py")
    assert {path.stem for path in modules if PRIVATE.search(path.read_text())} == {"loopback"}


@pytest.mark.parametrize("function", ["get_node_ip_address", "start_api_server"])
def test_a_ray_that_would_get_round_a_patch_is_refused_before_anything_starts(
    function, monkeypatch, tmp_path
):
    started = []
    monkeypatch.setattr(services, function, lambda *_, **__: started.append(function))
    monkeypatch.setattr(services, "start_ray_process", lambda *_, **__: started.append("a process"))
    with pytest.raises(RuntimeError, match=r"can't keep Ray .* off the network"):
        loopback.start_node(str(tmp_path), dashboard=True)
    assert not started
    assert not list(tmp_path.iterdir())


def test_a_kind_of_process_that_was_never_audited_is_not_started(monkeypatch):
    started = []
    monkeypatch.setattr(services, "start_ray_process", lambda *_, **__: started.append("a process"))
    with loopback.loopback_only(), pytest.raises(RuntimeError, match="unknown kind, telemetry"):
        services.start_ray_process(["true"], "telemetry")
    assert not started
