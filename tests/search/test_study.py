from types import SimpleNamespace

import numpy as np
import pytest

from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification, Regression
from autoaug.runs.evaluation import evaluation_of
from autoaug.search.results.reviewing import review_labels
from autoaug.search.trials.study import study_labels

TASK = Classification(("a", "b", "c"))


def made_up(count, noise, seed, name="train"):
    """Rows whose features are their class, plus noise."""
    classes = np.arange(count) % 3
    features = np.eye(3, 40)[classes] + np.random.default_rng(seed).normal(0, noise, (count, 40))
    return Rows([f"{name} {row}" for row in range(count)], [TASK.classes[each] for each in classes]), features


def cross_validated(rows, task=TASK, metric="accuracy"):
    folds = tuple(tuple(range(first, len(rows), 2)) for first in range(2))
    return evaluation_of(Splits("made-up", task, rows, folds=folds), metric)


@pytest.mark.parametrize("seed", range(3))
def test_a_wrong_label_is_doubted_even_where_its_copies_vouch_for_it(seed):
    rows, features = made_up(90, 0.2, seed)
    rows.labels[0], features[0] = "b", 2 * np.eye(40)[0] + np.eye(40)[30]
    copied = [*range(90), 0, 0, 0]
    study = study_labels(cross_validated(rows.take(copied)), features[copied], features[copied])
    assert {(doubt.row, doubt.suggested) for doubt in study.doubts} == {(row, "a") for row in (0, 90, 91, 92)}


def test_a_wrong_score_is_doubted():
    features = np.random.default_rng(0).normal(size=(80, 5))
    scores = (50 + 10 * features[:, 0]).tolist()
    right, scores[7] = scores[7], 200.0
    evaluation = cross_validated(Rows(list(map(str, range(80))), scores), Regression(), "pearson")
    [doubt] = study_labels(evaluation, features, features).doubts
    assert (doubt.row, doubt.suggested) == (7, pytest.approx(right, abs=3))


def test_the_estimate_is_large_while_labels_are_scarce_and_nothing_once_they_suffice():
    def estimate(noise):
        (train, features), (validation, scored) = made_up(30, noise, 0), made_up(300, noise, 1)
        study = study_labels(evaluation_of(Splits("", TASK, train, validation), "accuracy"), features, scored)
        return study.gain_from_doubling(study.score)

    assert estimate(0.05) == 0 and 0.02 < estimate(0.4) < 0.15


def reviewed(evaluation, study, predicted, left_out=None):
    used = SimpleNamespace(predictions={0: predicted}, validation=SimpleNamespace(predictions=left_out))
    trials = [SimpleNamespace(outcome=SimpleNamespace(study=study))]
    return review_labels(
        evaluation,
        trials,
        SimpleNamespace(results={"searched": used}),
        SimpleNamespace(gain_of="searched", verdict="helps"),
    )


def test_only_training_rows_are_shown_and_the_trained_model_can_clear_one():
    (train, features), (validation, scored) = made_up(60, 0.1, 0), made_up(60, 0.1, 1, "validation")
    test = made_up(30, 0.1, 2, "test")[0]
    for rows, own in ((train, features), (validation, scored)):
        rows.labels[3], own[3] = "c", 2 * np.eye(40)[0]
    evaluation = evaluation_of(Splits("", TASK, train, validation, test=test), "accuracy")
    study, predicted = study_labels(evaluation, features, scored), TASK.truth(test.labels)
    predicted[[0, 3, 6, 1]] = 1, 1, 1, 2
    review = reviewed(evaluation, study, predicted)
    assert [(each.text, each.label, each.suggested) for each in review.suspects] == [("train 3", "c", "a")]
    assert [tuple(dict(each).values()) for each in review.confusions] == [("a", "b", 3, 10)]
    assert review.blind_score == pytest.approx(1 / 3, abs=0.04)
    true = TASK.truth(train.labels)
    assert reviewed(cross_validated(train), study, true, left_out=true).suspects == ()
