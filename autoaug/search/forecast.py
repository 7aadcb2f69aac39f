"""How long trials will take: a guess from the model's size at first, then from the trials so far."""

import time
from collections.abc import Iterable

import numpy as np

from autoaug.policy.methods import Family, family
from autoaug.runs.plan import Plan
from autoaug.runs.trials import Stage, Trial
from autoaug.search.planner import Owed
from autoaug.search.trial import Inputs

# In forward passes. A backward pass costs two, and a second view repeats both.
_PASSES_A_ROW: dict[Family, int] = {"text": 3, "perturbation": 7, "dnd": 9}
_CHARACTERS_A_TOKEN = 4.5


class Forecast:
    def __init__(self, plan: Plan, guess: float) -> None:
        """`guess` is the seconds that one worker takes for one forward pass of one row."""
        self._plan = plan
        self._guess = guess
        self._measured: dict[Family, tuple[float, float]] = {}
        rows = plan.labels["train"]
        self._trained_rows = float(np.mean([r.steps_in_all(rows, rows) * r.batch_size for r in plan.recipes]))

    def observe(self, trial: Trial) -> None:
        if trial.outcome:
            kind = family(trial.spec.method)
            seconds, passes = self._measured.get(kind, (0.0, 0.0))
            self._measured[kind] = (
                seconds + trial.outcome.seconds,
                passes + self._passes(trial.spec.stage, kind),
            )

    def seconds(self, stage: Stage, kind: Family) -> float:
        seconds, passes = self._measured.get(kind) or self._measured.get("text") or (self._guess, 1.0)
        return self._passes(stage, kind) * seconds / passes

    def wall_time(self, owed: Iterable[Owed], slots: int, running: Iterable[float] = ()) -> float:
        """Until all of these have ended. `running` gives the seconds that each started trial has left."""
        seconds = [*(self.seconds(each.stage, each.family) for each in owed), *running]
        return max(sum(seconds) / slots, max(seconds, default=0.0))

    def _passes(self, stage: Stage, kind: Family) -> float:
        labels, training = self._plan.labels, self._trained_rows * _PASSES_A_ROW[kind]
        if stage == "confirm":
            return training + 1.5 * (sum(labels.values()) - labels["train"])
        folds = self._plan.folds
        return folds * training + labels["train"] if folds else training + labels["validation"]


def operations_a_pass(plan: Plan, inputs: Inputs) -> float:
    rows = inputs.splits.train
    lengths = np.array([len(text) for text in rows.texts]) + [len(text) for text in rows.pairs or [""]]
    tokens = np.minimum(lengths / _CHARACTERS_A_TOKEN + 2, plan.recipes[0].max_length)
    return 2 * inputs.checkpoint.layer_parameters * float(tokens.mean())


def operations_a_second() -> float:
    """Of this machine's processor, measured in a few milliseconds."""
    matrix, seconds = np.ones((768, 768), dtype=np.float32), []
    for _ in range(4):
        started = time.perf_counter()
        np.matmul(matrix, matrix)
        seconds.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(seconds)
