import numpy as np
import pytest
import torch

from autoaug.data.tasks import Classification
from autoaug.training.calibration import calibrate

TASK = Classification(tuple(range(5)))


def drawn(rows, seed):
    """True logits, and labels that follow them."""
    generator = torch.Generator().manual_seed(seed)
    logits = 4 * torch.randn(rows, TASK.outputs, generator=generator)
    return logits, logits.softmax(dim=1).multinomial(1, generator=generator)[:, 0]


@pytest.mark.parametrize(("seed", "factor"), [(0, 0.1), (1, 1), (2, 5)])
def test_the_temperature_undoes_a_wrong_scale_and_the_threshold_holds_on_new_rows(seed, factor):
    logits, labels = drawn(2000, seed)
    found = calibrate(TASK, factor * logits, labels.tolist(), range(2000))
    assert found.temperature == pytest.approx(factor, rel=0.1)

    logits, labels = drawn(5000, seed + 10)
    confidences, answers = (factor * logits / found.temperature).softmax(dim=1).max(dim=1)
    above = (confidences >= found.sure.threshold).numpy()
    assert (answers == labels).numpy()[above].mean() == pytest.approx(0.95, abs=0.025)
    assert above.mean() == pytest.approx(found.sure.share, abs=0.05)


@pytest.mark.parametrize(("groups", "is_known"), [(19, False), (20, True)])
def test_a_threshold_takes_twenty_different_rows(groups, is_known):
    labels = (np.arange(200) % groups % TASK.outputs).tolist()
    found = calibrate(TASK, torch.eye(TASK.outputs)[labels], labels, np.arange(200) % groups)
    assert (found.sure is not None) == is_known


def test_a_model_that_guesses_has_no_threshold():
    assert calibrate(TASK, drawn(300, 0)[0], drawn(300, 1)[1].tolist(), range(300)).sure is None
