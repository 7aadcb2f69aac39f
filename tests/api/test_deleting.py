import json
import shutil
from pathlib import Path

import pytest

from autoaug.api.deleting import delete_policy, delete_run
from autoaug.api.policies import load_policy
from autoaug.api.runs import list_runs
from autoaug.cli.deleting import delete
from autoaug.errors import RegistryError, RunError
from autoaug.registry.store import Registry
from autoaug.runs.folder import RunFolder, runs_root
from autoaug.runs.plan import Plan
from autoaug.storage import home
from tests.registry.samples import LABELS, TEXTS, searched

GOLDEN = Path(__file__).parents[1] / "golden/run-1"
RUN = json.loads((GOLDEN / "plan.json").read_text())["id"]


@pytest.fixture
def run():
    return shutil.copytree(GOLDEN, runs_root() / RUN)


def files_in(folder):
    return sorted(folder.rglob("*"))


@pytest.mark.parametrize("reference", [RUN, "latest", "PATH", "PATH/", "PATH/logs/.."])
def test_a_run_goes_whole_and_its_policies_stay(run, reference, tmp_path):
    Registry().publish("simulated", searched(run=RUN), "best")
    (tmp_path / "mine.csv").write_text("kept")
    (run / "logs").mkdir()
    for link in (run / "link", run / "logs/link"):
        link.symlink_to(tmp_path)
    deleted = delete_run(reference.replace("PATH", str(run)))
    assert (deleted.run, deleted.files, files_in(runs_root())) == (RUN, len(files_in(GOLDEN)), [])
    assert (tmp_path / "mine.csv").read_text() == "kept"
    assert load_policy("simulated@best").augment(TEXTS, LABELS).texts
    with pytest.raises(RunError, match="no runs"):
        delete_run(RUN)


def test_the_command_says_what_went(run, capsys):
    delete(RUN)
    out = capsys.readouterr().out
    assert all(words in out for words in (str(run), "6 files", "simulated@"))


@pytest.mark.parametrize(
    "reference", ["", ".", "..", "project", "foreign", "link", "link/", "HOME", "HOME/runs", "linked", "mine"]
)
def test_nothing_but_a_runs_own_folder_is_deleted(run, reference, tmp_path, monkeypatch):
    shutil.copytree(GOLDEN, tmp_path / "project")
    for folder in (tmp_path / "foreign", runs_root() / "mine", home()):
        folder.mkdir(exist_ok=True)
        (folder / "plan.json").write_text('{"id": "foreign", "budget": 3}')
    (tmp_path / "link").symlink_to(run)
    (runs_root() / "linked").symlink_to(tmp_path / "project")
    monkeypatch.chdir(run if reference == "" else tmp_path)
    before = files_in(tmp_path), files_in(home())
    with pytest.raises(RunError):
        delete_run(reference.replace("HOME", str(home())))
    assert (files_in(tmp_path), files_in(home())) == before


def test_a_damaged_run_and_one_that_was_moved_can_be_deleted(run, tmp_path):
    moved = shutil.copytree(run, tmp_path / RUN)
    (run / "plan.json").write_text("{")
    for folder in (moved, run):
        delete_run(folder)
        assert not folder.exists()


def test_a_registry_inside_a_run_is_not_lost(run):
    Registry(run / "kept").add("tickets", searched())
    with pytest.raises(RunError, match="holds the registry"):
        delete_run(RUN)


def test_a_deletion_that_fails_can_be_run_again(run, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    (run / "logs").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", refuse)
        with pytest.raises(RunError, match="logs: Permission denied"):
            delete_run(RUN)
    delete_run(RUN)
    assert list_runs().runs == list_runs().problems == []


def test_a_finished_cell_is_kept_while_its_job_runs(tmp_path):
    finished, live = (RunFolder(shutil.copytree(GOLDEN, tmp_path / "cells" / name)) for name in (RUN, "next"))
    live.reopen()
    with live.claimed(), pytest.raises(RunError, match="its job is running"):
        delete_run(finished.path)
    assert delete_run(finished.path).run == RUN


def test_a_live_run_keeps_its_folder_and_the_versions_that_it_uses(run):
    folder = RunFolder(run)
    folder.write(folder.read(Plan).model_copy(update={"evaluates": "tickets@1"}))
    folder.reopen()
    for found_by in ("another", RUN, "another"):
        Registry().add("tickets", searched(run=found_by))
    with folder.claimed():
        with pytest.raises(RunError, match="running"):
            delete_run(folder.path)
        for reference in ("tickets@1", "tickets@2"):
            with pytest.raises(RegistryError, match=f"the run {RUN} is using it"):
                delete_policy(reference)
        delete_policy("tickets@3")
    assert [delete_policy(each).newest for each in ("tickets@1", "tickets@2")] == ["tickets@2", None]
    assert delete_run(folder.path).run == RUN
