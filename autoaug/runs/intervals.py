"""How sure a gain is."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from autoaug.config.options import Metric
from autoaug.policy.record import Gain
from autoaug.runs.summary import Verdict
from autoaug.training.metrics import Values, score

_RESAMPLES = 400


def paired_gain(metric: Metric, true: Values, policy: Sequence[Values], control: Sequence[Values]) -> Gain:
    """The mean difference of two arms that were trained on the same seeds, with its 95% interval.

    Other rows and other seeds would each give another difference. The first variance comes from resampling
    rows, the second from the seeds, and Satterthwaite's rule allows for how few seeds there are.
    """

    def by_seed(rows: Values | slice) -> list[float]:
        return [
            score(metric, true[rows], ours[rows]) - score(metric, true[rows], theirs[rows])  # type: ignore[index]
            for ours, theirs in zip(policy, control, strict=True)
        ]

    differences = by_seed(slice(None))
    seeds = len(differences)
    random = np.random.default_rng(0)
    row_variance = np.var(
        [np.mean(by_seed(random.integers(len(true), size=len(true)))) for _ in range(_RESAMPLES)]
    )
    seed_variance = np.var(differences, ddof=1) / seeds if seeds > 1 else 0.0
    variance = row_variance + seed_variance
    mean = float(np.mean(differences))
    if variance == 0:
        return Gain(mean=mean, low=mean, high=mean)
    freedom = variance**2 / (row_variance**2 / (len(true) - 1) + seed_variance**2 / max(seeds - 1, 1))
    margin = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    return Gain(mean=mean, low=mean - margin, high=mean + margin)


def verdict_on(gain: Gain) -> Verdict:
    if gain.low > 0:
        return "helps"
    return "hurts" if gain.high < 0 else "no-reliable-gain"
