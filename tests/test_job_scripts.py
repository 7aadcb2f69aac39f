"""The scripts in jobs/, run in this process so that torch and transformers are imported once."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from autoaug.policy.methods import Dnd
from autoaug.registry.store import Registry
from tests.registry.samples import searched

JOBS = Path(__file__).parents[1] / "jobs"
CLASSES = ("billing", "bug", "shipping")
AUGMENTING = {"augment_rows": "90 originals, 180 copies", "augment_dataset": "num_rows: 216"}
TRAINING = {
    "train_sklearn": "tickets",
    "train_torch": "tickets --epochs 3 --learning-rate 1e-3",
    "train_trainer": "tickets --epochs 5 --learning-rate 4e-4",
    "train_policy_loss": "tickets-dnd --epochs 7 --learning-rate 1e-3",
    "train_setfit": "tickets --epochs 1",
    "train_ray": "tickets --epochs 3 --learning-rate 1e-3",
}


@pytest.fixture
def run_script(tickets_csv, tmp_path, monkeypatch, capsys):
    Registry(None).add("tickets", searched(classes=CLASSES))
    Registry(None).add("tickets-dnd", searched(classes=CLASSES, method=Dnd(pool=("noise", "eda"))))
    monkeypatch.chdir(tmp_path)

    def run(name, policy, *arguments):
        monkeypatch.setattr(sys, "argv", [name, policy, *map(str, (tickets_csv, *arguments))])
        runpy.run_path(str(JOBS / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_every_script_is_run_here():
    assert {path.stem for path in JOBS.glob("*.py")} == {*AUGMENTING, *TRAINING}


@pytest.mark.parametrize("name", AUGMENTING)
def test_a_script_augments(run_script, name):
    assert AUGMENTING[name] in run_script(name, "tickets")


@pytest.mark.filterwarnings("ignore:SetFit can't use soft labels", "ignore:'pin_memory'")
@pytest.mark.parametrize("name", TRAINING)
def test_a_script_trains_a_model_that_beats_chance(run_script, small_model, name):
    policy, *options = TRAINING[name].split()
    printed = run_script(name, policy, *([small_model, *options] if options else []))
    assert min(map(float, re.findall(r"accuracy (\d\.\d+)", printed))) > 0.6
