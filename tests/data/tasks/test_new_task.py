"""A task that nothing else has heard of needs only its class and a line in `TASKS`."""

import numpy as np
import pytest

import autoaug
from autoaug.data.tasks import TASKS, Task
from autoaug.runs.folder import RunFolder
from autoaug.runs.trials import TrialSpec
from autoaug.search.preparing import stored
from autoaug.search.preparing.plans import make_inputs
from autoaug.search.trials.trial import run_trial
from tests.search.simulation import planned


class Stars(Task):
    """From "*" to "*****". One output for each step up, as in ordinal regression."""

    name = problem_type = "stars"
    metrics = ("within-one",)
    output_names = ("2", "3", "4", "5")

    def match_cells(self, cells, column):
        return {cell: len(cell) for cell in cells}

    def match_given(self, labels, by_caller):
        return list(labels), []

    def strata(self, labels):
        return list(labels)

    def targets(self, labels, smoothing):
        return [[abs((label >= step) - smoothing) for step in range(2, 6)] for label in labels]

    def row_losses(self, logits, targets):
        return (logits - self.head_targets(targets)).square().sum(dim=1)

    def head_targets(self, targets):
        return 2 * targets - 1

    def predictions(self, logits):
        return (1 + (logits > 0).sum(dim=1)).tolist()

    def predicted_columns(self, logits):
        return {"prediction": np.array(["*" * count for count in self.predictions(logits)], dtype=object)}

    def truth(self, labels):
        return np.array(labels)

    def score(self, metric, true, predicted):
        return float((abs(true - predicted) <= 1).mean())

    def probe_credits(self, true, left_out_fits):
        return 1 - abs(left_out_fits(true[:, None])[:, 0] - true)


@pytest.fixture
def reviews(tickets, monkeypatch):
    """The same answer for every row is within one star of two thirds of them at best."""
    monkeypatch.setitem(TASKS, Stars.name, Stars)
    texts, _ = tickets(60)
    labels = ["*", "***", "*****"] * 20
    says = {
        "*": "Awful, a horrible mess.",
        "***": "It was okay, I guess.",
        "*****": "Wow, I love it! Superb!",
    }
    return {
        "text": [f"{says[label]} {text}" for label, text in zip(labels, texts, strict=True)],
        "label": labels,
    }


def test_a_new_task_is_split_stored_screened_and_trained(reviews, small_model, tmp_path):
    plan, splits = planned(reviews, model=str(small_model), task="stars")
    assert (plan.task, plan.metric) == ("stars", "within-one")
    assert all({splits.train.labels[row] for row in fold} == {1, 3, 5} for fold in splits.folds)

    folder = RunFolder(tmp_path / plan.id)
    stored.create(folder, plan, splits, None)
    assert stored.stored_splits(folder, plan) == splits

    inputs, method = (
        make_inputs(plan, splits, None),
        {"kind": "soft-eda", "operations": {"swap": {}}},
    )
    for stage in ("screen", "policy"):
        spec = TrialSpec(
            key=stage, stage=stage, contender="swap", method=method, recipe=plan.recipes[0], seed=0
        )
        assert run_trial(inputs, spec).score > 0.8


def test_a_model_of_a_new_task_is_saved_and_predicts(reviews, small_model, tmp_path):
    options = {"model": small_model, "task": "stars", "metric": "within-one"}
    saved = autoaug.train_model("builtin:aeda", reviews, tmp_path / "model", **options)
    predicted = autoaug.predict(saved.folder, reviews["text"])["prediction"]
    assert (predicted == reviews["label"]).mean() > 0.8
