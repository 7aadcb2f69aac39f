"""Scores of predictions. Higher is better for all; classes are given by their index."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from autoaug.config.options import Metric
from autoaug.data.rows import Label, Rows, Task

Values = NDArray[np.float64] | NDArray[np.int64]
Scorer = Callable[[Values, Values], float]

# Classes count as badly skewed below this share of the greatest entropy: about 76 rows to 24.
_EVEN_ENOUGH = 0.8


def truth(rows: Rows, classes: Sequence[Label]) -> Values:
    """Each row's class index, or its value where there are no classes."""
    if not classes:
        return np.array(rows.labels, dtype=np.float64)
    index = {label: place for place, label in enumerate(classes)}
    return np.array([index[label] for label in rows.labels], dtype=np.int64)


def skewed(labels: Sequence[Label]) -> bool:
    shares = np.array(list(Counter(labels).values())) / len(labels)
    return bool(-(shares * np.log(shares)).sum() < _EVEN_ENOUGH * np.log(len(shares)))


def class_counts(true: Values, predicted: Values) -> tuple[Values, Values, Values]:
    """For each class: the right predictions, the rows, and all predictions."""
    size = int(max(true.max(), predicted.max())) + 1
    hits, rows, calls = (
        np.bincount(classes.astype(np.int64), minlength=size).astype(np.float64)
        for classes in (true[true == predicted], true, predicted)
    )
    return hits, rows, calls


def _recalls(true: Values, predicted: Values) -> Values:
    hits, rows, _ = class_counts(true, predicted)
    return hits[rows > 0] / rows[rows > 0]


def _macro_f1(true: Values, predicted: Values) -> float:
    hits, rows, calls = class_counts(true, predicted)
    seen = rows + calls > 0
    return float(np.mean(2 * hits[seen] / (rows + calls)[seen]))


def _geometric_mean(true: Values, predicted: Values) -> float:
    recalls = _recalls(true, predicted)
    return float(np.exp(np.log(recalls).mean())) if recalls.all() else 0.0


def _matthews(true: Values, predicted: Values) -> float:
    hits, rows, calls = class_counts(true, predicted)
    total = len(true)
    spread = np.sqrt((total**2 - calls @ calls) * (total**2 - rows @ rows))
    return float((hits.sum() * total - rows @ calls) / spread) if spread else 0.0


def _pearson(true: Values, predicted: Values) -> float:
    return float(np.corrcoef(true, predicted)[0, 1]) if np.ptp(true) and np.ptp(predicted) else 0.0


def _spearman(true: Values, predicted: Values) -> float:
    from scipy.stats import rankdata

    return _pearson(rankdata(true), rankdata(predicted))


SCORERS: dict[Task, dict[Metric, Scorer]] = {
    "classification": {
        "accuracy": lambda true, predicted: float(np.mean(true == predicted)),
        "macro-f1": _macro_f1,
        "balanced-accuracy": lambda true, predicted: float(_recalls(true, predicted).mean()),
        "geometric-mean": _geometric_mean,
        "matthews": _matthews,
    },
    "regression": {"pearson": _pearson, "spearman": _spearman},
}


def score(metric: Metric, true: Values, predicted: Values | Sequence[float]) -> float:
    scorers = SCORERS["classification"] | SCORERS["regression"]
    return scorers[metric](true, np.asarray(predicted))
