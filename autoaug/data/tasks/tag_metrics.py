"""Scores of predicted tags. Truth and calls have a row for each text and a column for each tag.

A call is 1 or 0, or a share between them for a smooth score.
"""

from collections.abc import Callable

from autoaug.data.tasks.base import Values


def tag_f1s(true: Values, called: Values) -> Values:
    return 2 * (true * called).sum(axis=0) / (true + called).sum(axis=0).clip(min=1e-12)


def _micro_f1(true: Values, called: Values) -> float:
    total = true.sum() + called.sum()
    return float(2 * (true * called).sum() / total) if total else 0.0


def _macro_f1(true: Values, called: Values) -> float:
    """Over the tags that some row has or is given, as for classes."""
    seen = true.any(axis=0) | (called > 0.5).any(axis=0)
    return float(tag_f1s(true, called)[seen].mean()) if seen.any() else 0.0


OF_CALLS: dict[str, Callable[[Values, Values], float]] = {"micro-f1": _micro_f1, "macro-f1": _macro_f1}
