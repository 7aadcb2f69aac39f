"""Scores of predictions. Higher is better for all; classes are given by their index."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from autoaug.config.options import Metric
from autoaug.data.rows import Label, Rows, Task

Values = NDArray[np.float64] | NDArray[np.int64]
Scorer = Callable[[Values, Values], float]
Hedge = tuple[int, float]  # A prediction's runner-up, and its share of the row: from 0 up to a tie's 0.5.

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


def _class_counts(true: Values, predicted: Values, weights: Values) -> tuple[Values, Values, Values]:
    """For each class: the right predictions, the rows, and all predictions."""
    size, right = int(max(true.max(), predicted.max())) + 1, true == predicted
    hits, rows, calls = (
        np.bincount(classes.astype(np.int64), counted, minlength=size)
        for classes, counted in ((true, weights * right), (true, weights), (predicted, weights))
    )
    return hits, rows, calls


def _recalls(hits: Values, rows: Values) -> Values:
    return hits[rows > 0] / rows[rows > 0]


def _macro_f1(hits: Values, rows: Values, calls: Values) -> float:
    seen = rows + calls > 0
    return float(np.mean(2 * hits[seen] / (rows + calls)[seen]))


def _geometric_mean(hits: Values, rows: Values, calls: Values) -> float:
    recalls = _recalls(hits, rows)
    return float(np.exp(np.log(recalls).mean())) if recalls.all() else 0.0


def _matthews(hits: Values, rows: Values, calls: Values) -> float:
    total = rows.sum()
    spread = (total**2 - calls @ calls) * (total**2 - rows @ rows)
    return float((hits.sum() * total - rows @ calls) / np.sqrt(spread)) if spread > 1e-6 else 0.0


def _pearson(true: Values, predicted: Values) -> float:
    return float(np.corrcoef(true, predicted)[0, 1]) if np.ptp(true) and np.ptp(predicted) else 0.0


def _spearman(true: Values, predicted: Values) -> float:
    from scipy.stats import rankdata

    return _pearson(rankdata(true), rankdata(predicted))


_OF_COUNTS: dict[Metric, Callable[[Values, Values, Values], float]] = {
    "accuracy": lambda hits, rows, calls: float(hits.sum() / rows.sum()),
    "macro-f1": _macro_f1,
    "balanced-accuracy": lambda hits, rows, calls: float(_recalls(hits, rows).mean()),
    "geometric-mean": _geometric_mean,
    "matthews": _matthews,
}
_OF_VALUES: dict[Metric, Scorer] = {"pearson": _pearson, "spearman": _spearman}
METRICS: dict[Task, tuple[Metric, ...]] = {"classification": (*_OF_COUNTS,), "regression": (*_OF_VALUES,)}


def score(metric: Metric, true: Values, predicted: Values | Sequence[float]) -> float:
    if metric in _OF_VALUES:
        return _OF_VALUES[metric](true, np.asarray(predicted))
    return _OF_COUNTS[metric](*_class_counts(true, np.asarray(predicted), np.ones(len(true))))


def smooth_score(
    metric: Metric, true: Values, predicted: Values | Sequence[float], hedges: Values | Sequence[Hedge]
) -> float:
    """The metric with each close call shared with its runner-up. On few rows it ranks trials better."""
    if not np.size(hedges):
        return score(metric, true, predicted)
    runners_up, shares = np.transpose(hedges)
    both, weights = np.concatenate([predicted, runners_up]), np.concatenate([1 - shares, shares])
    return _OF_COUNTS[metric](*_class_counts(np.tile(true.astype(np.int64), 2), both, weights))
