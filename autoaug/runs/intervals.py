"""How sure a gain is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from autoaug import defaults
from autoaug.data.tasks.base import Values
from autoaug.policy.record import Gain
from autoaug.runs.summary import Verdict

_RESAMPLES = 400
_NORMAL_MARGIN = 1.96
_TAIL = 0.025  # On each side of a 95% interval.


@dataclass(frozen=True)
class Difference:
    """Between two arms that were trained on the same seeds. Other rows or seeds would give another."""

    mean: float
    row_variance: float  # Of the mean, from drawing other groups of rows.
    groups: int
    seed_spread: float  # The variance of one seed's difference.
    seeds: int
    spread_seeds: int  # Those that showed the spread.

    def with_spread_of(self, other: "Difference") -> "Difference":
        """One seed can't show how much seeds differ, so it goes by a comparison that had several."""
        if self.seeds > 1:
            return self
        return replace(self, seed_spread=other.seed_spread, spread_seeds=other.seeds)

    @property
    def gain(self) -> Gain:
        return Gain(mean=self.mean, low=self.mean - self._margin, high=self.mean + self._margin)

    @property
    def is_settled(self) -> bool:
        """Whether another seed would leave the verdict as it is.

        Seeds add nothing to what the rows allow, which makes a small gain hopeless. A large one must clear
        its interval by half as much again, so that looking early does not make false claims likelier.
        """
        at_best = abs(self.mean) + np.sqrt(self.seed_spread / self.seeds)
        hopeless = at_best <= defaults.HOPELESS_GAIN * _NORMAL_MARGIN * np.sqrt(self.row_variance)
        return bool(hopeless or abs(self.mean) > defaults.CLEAR_GAIN * self._margin)

    @property
    def _margin(self) -> float:
        """Of a 95% interval. Satterthwaite's rule allows for how few the seeds are."""
        rows, seeds = self.row_variance, self.seed_spread / self.seeds
        if rows + seeds == 0:
            return 0.0
        freedom = (rows + seeds) ** 2 / (
            rows**2 / max(self.groups - 1, 1) + seeds**2 / max(self.spread_seeds - 1, 1)
        )
        return float(stdtrit(freedom, 0.975) * np.sqrt(rows + seeds))


def paired_difference(
    score: Callable[[Values, Values], float],
    true: Values,
    groups: Sequence[int],
    policy: Sequence[Values],
    control: Sequence[Values],
) -> Difference:
    """From each arm's predictions by seed. Whole groups are resampled, since copies are right together."""

    def by_seed(rows: Values) -> list[float]:
        return [
            score(true[rows], ours[rows]) - score(true[rows], theirs[rows])  # type: ignore[index]
            for ours, theirs in zip(policy, control, strict=True)
        ]

    resampled = [np.mean(by_seed(rows)) for rows in _resamples(groups)]
    differences = by_seed(np.arange(len(true)))
    seeds = len(differences)
    spread = float(np.var(differences, ddof=1)) if seeds > 1 else 0.0
    return Difference(
        float(np.mean(differences)), float(np.var(resampled)), len(set(groups)), spread, seeds, seeds
    )


def score_interval(
    score: Callable[[Values, Values], float], true: Values, groups: Sequence[int], predicted: Values
) -> tuple[float, float]:
    """The 95% interval of one model's score."""
    found = score(true, predicted)
    resampled = [score(true[rows], predicted[rows]) for rows in _resamples(groups)]  # type: ignore[index]
    low, high = np.quantile(resampled, [_TAIL, 1 - _TAIL]).tolist()
    # Resampling can't show a kind of row that never came up, so a perfect score would seem certain.
    seen = _TAIL ** (1 / len(set(groups)))
    return min(low, found, found * seen), max(high, 1 - (1 - found) * seen)


def _resamples(groups: Sequence[int]) -> Iterator[Values]:
    """The rows of as many groups as there are, drawn with replacement."""
    rows, random = np.arange(len(groups)), np.random.default_rng(0)
    distinct, group_of = np.unique(groups, return_inverse=True)
    for times in random.multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), _RESAMPLES):
        yield rows.repeat(times[group_of])


def verdict_on(gain: Gain) -> Verdict:
    if gain.low > 0:
        return "helps"
    return "hurts" if gain.high < 0 else "no-reliable-gain"
