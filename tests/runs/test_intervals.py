import numpy as np
import pytest

from autoaug.runs.intervals import paired_gain, verdict_on


def simulated_gain(random, advantage, rows=300, seeds=3, seed_noise=0.01):
    """Rows differ in how hard they are, each arm suits some rows better, and each seed has its own luck."""
    ease = random.uniform(0.5, 0.9, rows)

    def arm(lift):
        chances = ease + lift + random.normal(0, 0.05, rows)
        return [
            (random.random(rows) < chances + random.normal(0, seed_noise)).astype(int) for _ in range(seeds)
        ]

    return paired_gain("accuracy", np.ones(rows, dtype=int), arm(advantage), arm(0))


@pytest.mark.parametrize(("seeds", "seed_noise"), [(1, 0.0), (3, 0.02)])
def test_the_interval_covers_the_true_gain_about_95_times_in_100(seeds, seed_noise):
    random = np.random.default_rng(0)
    gains = [simulated_gain(random, 0.03, seeds=seeds, seed_noise=seed_noise) for _ in range(100)]
    assert np.mean([gain.low <= 0.03 <= gain.high for gain in gains]) >= 0.9


@pytest.mark.parametrize(("advantage", "verdict"), [(0.1, "helps"), (0, "no-reliable-gain"), (-0.1, "hurts")])
def test_verdicts(advantage, verdict):
    assert verdict_on(simulated_gain(np.random.default_rng(1), advantage, rows=1000)) == verdict


def test_one_lucky_seed_is_no_reliable_gain():
    true, usual = np.ones(2000, dtype=int), (np.arange(2000) % 2)
    gain = paired_gain("accuracy", true, [true, usual, usual], [usual] * 3)
    assert gain.mean == pytest.approx(1 / 6)
    assert verdict_on(gain) == "no-reliable-gain"
