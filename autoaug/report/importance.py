"""Which parameters went with the score, and how much of that chance alone would give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from autoaug.config.space import Point, Value

FEWEST_TRIALS = 10
_MOST_VALUES_APART = 4  # A number with more values than this is cut into thirds.
_SHUFFLES = 500


@dataclass(frozen=True)
class Effect:
    parameter: str
    share: float  # Of the variance in the trials' ranks, beyond what any grouping explains on average.
    best: tuple[Value, Value]  # The lowest and highest value of the group that ranked best.


@dataclass(frozen=True)
class Importance:
    effects: list[Effect]  # The largest first.
    chance: float  # With shuffled scores, the largest share stays under this 19 times in 20.

    @property
    def clear(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.share > self.chance]


def importance(points: Sequence[Point], scores: Sequence[float]) -> Importance | None:
    """None where the trials are too few or too alike to tell anything.

    Groups can show a best value in the middle of a range, which a correlation would miss. Ranks keep one
    diverged trial from deciding everything. The bar is set by the luckiest parameter, as there are many.
    """
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    if len(scores) < FEWEST_TRIALS or len(counts) == 1:
        return None
    ranks = (counts.cumsum() - counts / 2)[places]
    ranks = (ranks - ranks.mean()) / ranks.std()
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (_SHUFFLES, 1)), axis=1)
    effects, by_chance = [], []
    for name in points[0]:
        values = [point[name] for point in points]
        groups = _groups(values)
        if 1 < groups.shape[1] <= len(values) / 2:
            best = groups[:, np.argmax(ranks @ groups / groups.sum(axis=0))]
            members = [values[index] for index in np.flatnonzero(best)]
            effects.append(Effect(name, float(_share(ranks, groups)), (min(members), max(members))))
            by_chance.append(_share(shuffled, groups))
    if not effects:
        return None
    chance = float(np.quantile(np.max(by_chance, axis=0), 0.95, method="higher"))
    return Importance(sorted(effects, key=lambda effect: -effect.share), chance)


def _groups(values: list[Value]) -> NDArray[np.float64]:
    """One row a trial and one column a group, with 1 where the trial belongs."""
    keys = np.array(values)
    if keys.dtype.kind in "if" and len(set(values)) > _MOST_VALUES_APART:
        keys = np.digitize(keys, np.quantile(keys, [1 / 3, 2 / 3]))
    return (keys[:, None] == np.unique(keys)).astype(np.float64)


def _share(ranks: NDArray[np.float64], groups: NDArray[np.float64]) -> NDArray[np.float64]:
    """Epsilon squared of a one-way analysis of variance, for standardised ranks along the last axis."""
    trials, count = groups.shape
    explained = ((ranks @ groups) ** 2 / groups.sum(axis=0)).sum(axis=-1) / trials
    # Rounded, so that a tie with the bar is not broken by the order of a sum.
    return np.round(np.maximum(0, 1 - (1 - explained) * (trials - 1) / (trials - count)), 9)
