"""Making confidences mean what they say, from predictions for rows that a model did not train on."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from autoaug.data.rows import Label, Rows
from autoaug.data.tasks import Task
from autoaug.training.card import SURE_ACCURACY, Calibration, Sure
from autoaug.training.classifier import Classifier

_TEMPERATURES = (1e-3, 1e2)
# Fewer are often all right by luck. With 10, new rows above the threshold were 90% right.
_FEWEST_SURE_ROWS = 20


def saved_logits(model: Classifier, rows: Rows) -> torch.Tensor:
    """As the model gives them once it is saved, but for the temperature."""
    outputs = model.task.outputs
    weight, bias = model.task.saved_head(torch.eye(outputs), torch.zeros(outputs))
    return model.logits(rows.texts, rows.pairs).cpu() @ weight.T + bias


def calibrate(
    task: Task, logits: torch.Tensor, labels: Sequence[Label], groups: Sequence[int]
) -> Calibration:
    """One temperature for all classes, since that changes no prediction. A group counts as one row."""
    logits = logits.double()
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    weights = 1 / sizes[group_of]
    # Rows that were all right would otherwise drive every confidence to 1.
    targets = torch.tensor(task.targets(labels, 1 / (len(sizes) + 1)), dtype=torch.float64)

    def loss(log_temperature: float) -> float:
        return float(task.row_losses(logits / math.exp(log_temperature), targets).numpy() @ weights)

    temperature = math.exp(minimize_scalar(loss, bounds=np.log(_TEMPERATURES), method="bounded").x)
    confidences = task.predicted_columns(logits / temperature)["confidence"]
    right = (np.array(task.predictions(logits)) == task.truth(labels)).reshape(len(labels), -1).all(axis=1)
    return Calibration(rows=len(labels), temperature=temperature, sure=_sure(confidences, right, weights))


def _sure(confidences: np.ndarray, right: np.ndarray, weights: np.ndarray) -> Sure | None:
    """The lowest threshold that the rows bear out."""
    for threshold in np.unique(np.floor(confidences * 1000) / 1000):
        above = confidences >= threshold
        count, correct = weights[above].sum(), weights[above & right].sum()
        if round(count) >= _FEWEST_SURE_ROWS and correct / count >= SURE_ACCURACY:
            return Sure(threshold=threshold, share=above.mean(), accuracy=correct / count)
    return None
