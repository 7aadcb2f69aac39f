"""Real workers, which have registered nothing and can't import the user's module."""

import importlib
import sys

import pytest

import autoaug
from autoaug.edits.own import registering
from autoaug.policy.methods import Edit, SoftEda
from autoaug.policy.record import Record
from autoaug.runs.folder import find_run
from tests.clusters import ray_nodes

SPACE = """
method:
  kind: soft-eda
  copies: 4
  operations:
    polite: {weight: {uniform: [0.5, 1.0]}}
    stutter: {magnitude: {uniform: [0.1, 0.5]}}
"""
MODULE = """
import random

def stutter(text, magnitude):
    return " ".join(f"{word} {word}" if random.random() < magnitude else word for word in text.split())
"""


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    monkeypatch.setattr(registering, "_registered", {})
    (tmp_path / "stuttering.py").write_text(MODULE)
    with monkeypatch.context() as briefly:
        briefly.syspath_prepend(tmp_path)
        autoaug.register_operation("stutter", importlib.import_module("stuttering").stutter)
    (tmp_path / "stuttering.py").unlink()
    autoaug.register_operation("polite", lambda text: f"{text}, please")
    yield
    del sys.modules["stuttering"]


def test_a_search_on_a_joined_cluster_uses_them_and_resuming_needs_them(tickets_csv, small_model, tmp_path):
    (tmp_path / "space.yaml").write_text(SPACE)
    (tmp_path / "quick.yaml").write_text("steps: 4\n")
    options = {"space": str(tmp_path / "space.yaml"), "recipe": tmp_path / "quick.yaml", "model": small_model}
    with ray_nodes(cpus=(1,)) as nodes:
        summary = autoaug.run_search(tickets_csv, trials=2, address=nodes.address, quiet=True, **options)
    assert (summary.trials.finished, summary.trials.failed) == (2, 0)
    assert all(trial.outcome for trial in find_run(summary.run).trials())

    del registering._registered["stutter"]
    with pytest.raises(autoaug.AutoaugError, match="needs the operation 'stutter'"):
        autoaug.resume_run(summary.run, trials=3)


def test_a_spawned_loader_worker_gives_the_same_rows(tickets):
    from torch.utils.data import DataLoader

    from autoaug.integrations.torch import AugmentedDataset

    method = SoftEda(operations={"polite": Edit(), "stutter": Edit(magnitude=0.5)})
    dataset = AugmentedDataset(autoaug.Policy(Record(method=method)), *tickets(12))
    dataset.set_epoch(1)  # The first epoch's rows are made before any worker starts.
    there = DataLoader(dataset, batch_size=None, num_workers=1, multiprocessing_context="spawn")
    texts = [row["text"] for row in there]
    assert texts == [dataset[index]["text"] for index in range(24)]
    assert 0 < sum(text.endswith(", please") for text in texts) < 12
