"""Real searches and trainings on tags, without Ray."""

import random

import numpy as np
import pandas as pd
import pytest
import transformers

import autoaug
from autoaug.data.tasks import MultiLabel
from autoaug.policy.augmented import AugmentedRows
from autoaug.search.trials.trial import work
from autoaug.training.thresholds import ThresholdedHead
from tests.search.simulation import drive, prepare
from tests.tags.samples import TAGS, tag_policy, tagged, write_csv

SHORT = {"steps": 4, "head": "logistic", "loss": "both", "pooling": "unit-own", "dropout": False}
FROZEN = {"steps": 0, "head": "logistic", "pooling": "unit-own"}


def search(dataset, model, **options):
    folder, inputs = prepare(dataset, model, searcher="random", teacher="none", **options)
    return folder, drive(folder, inputs, lambda inputs, spec: work(inputs, spec.model_dump()))


def test_a_partly_tagged_file_goes_through_search_train_and_predict(small_model, tmp_path):
    texts, labels = tagged(90)
    cells = ["|".join(tags) or "[]" for tags in labels[:47]] + ["card|fraud"] + [""] * 42
    rows = write_csv(tmp_path / "tagged.csv", ["text", "label"], zip(texts, cells, strict=True))
    folder, summary = search(rows, small_model, recipe=SHORT, race=True, trials=3, extra_rows=tagged(12, 5))
    trials = folder.trials()
    assert (summary.metric, [trial.failure for trial in trials if trial.failure]) == ("micro-f1", [])
    assert any(trial.spec.method.kind == "dnd" and trial.score > 0.7 for trial in trials)
    assert any(trial.spec.method.unlabeled and trial.score > 0.7 for trial in trials)
    page = autoaug.write_report(folder.path, tmp_path / "report.html").read_text()
    assert "F1" in page and "fraud" in page

    autoaug.train_model(summary.policy, rows, tmp_path / "model")
    predicted = autoaug.predict(tmp_path / "model", texts[48:])["prediction"].tolist()
    assert np.mean(np.array(predicted) == ["|".join(tags) for tags in labels[48:]]) > 0.7
    stock = transformers.pipeline("text-classification", str(tmp_path / "model"), top_k=None)
    given = [sorted(tag["label"] for tag in row if tag["score"] > 0.5) for row in stock(texts[48:])]
    assert list(map("|".join, given)) == predicted


def test_a_model_of_tag_columns_predicts_a_column_for_each(small_model, tmp_path):
    texts, labels = tagged(36)
    table = pd.DataFrame({"text": texts, **{tag: [tag in tags for tags in labels] for tag in TAGS}})
    options = {"label": list(TAGS), "model": small_model, "recipe": FROZEN}
    autoaug.train_model(tag_policy(), table, tmp_path / "model", **options)
    predicted = autoaug.predict(tmp_path / "model", table)
    for tag in TAGS:
        assert set(map(type, predicted[f"prediction_{tag}"])) == {bool}
        assert (predicted[f"prediction_{tag}"] == table[tag]).mean() > 0.9
    assert autoaug.score_models(tmp_path / "model", table).models[0].score > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_tags_earn_no_helps(small_model, seed):
    texts, labels = tagged(60, seed)
    random.Random(seed).shuffle(labels)
    _, summary = search(
        (texts, labels), small_model, recipe=FROZEN, race=True, trials=6, trial_type="soft-eda"
    )
    assert summary.verdict != "helps"
    assert summary.arms["searched"].validation < 0.6


def noisy_rows(count, seed):
    """Ten tags, the first four times as common as the last, and features that show them faintly."""
    generator = np.random.default_rng(seed)
    true = (generator.random((count, 10)) < np.linspace(0.2, 0.05, 10)).astype(int)
    return true, true @ np.eye(10, 60) + 0.5 * generator.normal(size=(count, 60))


def as_rows(true):
    labels = [tuple(np.flatnonzero(row).tolist()) for row in true]
    nothing, sources = [None] * len(true), list(range(len(true)))
    return AugmentedRows([""] * len(true), nothing, true.tolist(), labels, sources, nothing)


@pytest.mark.parametrize("seed", range(3))
def test_thresholds_are_nearly_the_best_for_new_rows_even_beside_copies(seed):
    task, (true, features), (new_true, new) = (
        MultiLabel(tuple(range(10))),
        *map(noisy_rows, (100, 2000), (seed, 9)),
    )
    head = ThresholdedHead.chosen(task, as_rows(true), features, range(100), balanced=False)
    weights, bias = head.fitted(as_rows(true), features)
    scores = {at: task.score("micro-f1", new_true, new @ weights + bias > at / 50) for at in range(-10, 20)}
    assert scores[0] > max(scores.values()) - 0.02 > scores[15] + 0.1

    twice = as_rows(np.tile(true, (2, 1))), np.tile(features, (2, 1)), [*range(100)] * 2
    assert np.allclose(ThresholdedHead.chosen(task, *twice, balanced=False).thresholds, head.thresholds)
    even = ThresholdedHead.chosen(task, as_rows(true), features, range(100), balanced=True).thresholds
    assert even[:3].mean() > head.thresholds[0] > even[-3:].mean()
