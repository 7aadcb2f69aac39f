import numpy as np
import pytest
import torch

from autoaug.data.tasks import MultiLabel
from autoaug.policy.augmented import AugmentedRows
from autoaug.training.thresholds import ThresholdedHead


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


@pytest.mark.parametrize("seed", range(3))
def test_pseudo_labels_have_as_many_tags_as_the_labels_and_move_towards_their_shares(seed):
    logits = 4 * torch.randn(500, 4, generator=torch.Generator().manual_seed(seed))
    shares = torch.tensor([0.6, 0.2, 0.05, 0.0])
    found = MultiLabel(tuple("abcd")).aligned(logits, shares).mean(dim=0)
    assert found.sum().item() == pytest.approx(0.85, abs=1e-3)
    assert found.argsort().tolist() == [3, 2, 1, 0] and found[3] < 0.02
