"""How long trials will take: a guess from the model's size at first, then from the trials so far."""

import time
from collections.abc import Iterable

import numpy as np

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Splits
from autoaug.policy.methods import Family, family
from autoaug.runs.plan import Plan
from autoaug.runs.standings import leading_recipe
from autoaug.runs.trials import Stage, Trial
from autoaug.search.control import mean_tokens
from autoaug.search.planner import Owed
from autoaug.training.checkpoints import Checkpoint

# In forward passes. A backward pass costs two, and a second view repeats both.
_PASSES_A_ROW: dict[Family, int] = {"text": 3, "perturbation": 7, "dnd": 9}
_FROZEN_PASSES_A_ROW = 2  # The row, and its share of the copies.


class Forecast:
    def __init__(self, plan: Plan, guess: float) -> None:
        """`guess` is the seconds that one worker takes for one forward pass of one row."""
        self._plan = plan
        self._guess = guess
        self._measured: dict[Family, tuple[float, float]] = {}
        self._controls: list[Trial] = []

    def observe(self, trial: Trial) -> None:
        if trial.outcome:
            spec, kind = trial.spec, family(trial.spec.method)
            seconds, passes = self._measured.get(kind, (0.0, 0.0))
            passes += self._passes(spec.stage, kind, spec.recipe)
            self._measured[kind] = seconds + trial.outcome.seconds, passes
            if spec.stage == "control":
                self._controls.append(trial)

    def seconds(self, owed: Owed) -> float:
        """A trial after the controls is taken to use the recipe that leads so far."""
        if owed.stage == "control":
            recipe = self._plan.recipes[owed.number]
        else:
            recipe = leading_recipe(self._plan, self._controls, owed.family)
        seconds, passes = self._measured.get(owed.family) or self._measured.get("text") or (self._guess, 1.0)
        return self._passes(owed.stage, owed.family, recipe) * seconds / passes

    def wall_time(self, owed: Iterable[Owed], slots: int, running: Iterable[float] = ()) -> float:
        """Until all of these have ended. `running` gives the seconds that each started trial has left."""
        seconds = [*map(self.seconds, owed), *running]
        return max(sum(seconds) / slots, max(seconds, default=0.0))

    def _passes(self, stage: Stage, kind: Family, recipe: Recipe) -> float:
        labels, folds = self._plan.labels, 0 if stage == "confirm" else self._plan.folds
        rows = labels["train"]
        steps = (recipe.on_a_fold if folds else recipe).steps_in_all(rows, rows)
        training: float = steps * recipe.batch_size * _PASSES_A_ROW[kind] or rows * _FROZEN_PASSES_A_ROW
        if recipe.self_training:
            training += training * recipe.self_training.steps_factor + 2 * self._plan.unlabeled
        if stage == "confirm":
            return training + 1.5 * (sum(labels.values()) - rows)
        return folds * training + rows if folds else training + labels["validation"]


def operations_a_pass(plan: Plan, splits: Splits, checkpoint: Checkpoint) -> float:
    return 2 * checkpoint.layer_parameters * mean_tokens(splits.train, plan.recipes[0].max_length)


def operations_a_second() -> float:
    """Of this machine's processor, measured in a few milliseconds."""
    matrix, seconds = np.ones((768, 768), dtype=np.float32), []
    for _ in range(4):
        started = time.perf_counter()
        np.matmul(matrix, matrix)
        seconds.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(seconds)
