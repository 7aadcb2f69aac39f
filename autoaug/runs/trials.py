"""A trial: what it was asked to do, and what came of it."""

from typing import Literal

from autoaug.config.recipe import Recipe
from autoaug.config.space import Point
from autoaug.data.tasks.base import Hedge, Prediction
from autoaug.policy.methods import Method
from autoaug.runs.review import Study
from autoaug.schema import Frozen

# control: tries a recipe without augmentation. screen: scores a policy with a head on the frozen encoder.
# policy: trains a searched policy in full. arm: cross-validates the control or a fixed policy.
# confirm: trains a contender again, on a fresh seed and all the training rows.
Stage = Literal["control", "screen", "policy", "arm", "confirm"]
Predictions = tuple[Prediction, ...]


class TrialSpec(Frozen):
    key: str
    stage: Stage
    contender: str  # Trials of one policy under one recipe share it.
    number: int = 0  # Its place among the recipes, among its space's policies, or among the seeds.
    parameters: Point = {}
    method: Method
    fold_methods: tuple[Method, ...] = ()  # In place of `method`: what each fold chose without its rows.
    recipe: Recipe
    seed: int
    fold: int | None = None  # The only fold to score. Otherwise cross-validation scores them all.
    final: bool = False  # Trains on all the training rows, and also predicts the rows that choose nothing.
    optional: bool = False  # The verdict can do without it, so a time budget may skip it.
    threads: int = 1


class Outcome(Frozen):
    score: float | None  # On the validation rows or the folds. None where there are neither.
    validation: Predictions = ()  # By row. Under cross-validation, each from the fold that left it out.
    hedges: tuple[Hedge, ...] = ()  # For each of those, how close the call was.
    smooth_score: float | None = None  # The score with close calls shared out.
    unseen: Predictions = ()  # On the test or held-back rows. Only a final training looks at them.
    learned: Method | None = None  # Where training changed the policy.
    study: Study | None = None  # Of the labels. The first screen makes it.
    steps: int
    epoch_steps: int
    truncated: int  # Of the rows that it read, those longer than the recipe's `max_length`.
    max_length: int
    seconds: float

    @property
    def notes(self) -> list[str]:
        cut = f"Rows cut to {self.max_length} tokens: {self.truncated:,}. --max-length sets the limit."
        return [cut] if self.truncated else []


class Trial(Frozen):
    spec: TrialSpec
    outcome: Outcome | None = None
    failure: str | None = None
    skipped: bool = False  # The time budget had no room for it.
    elapsed: float  # The run's clock when the trial ended, in seconds.

    @property
    def score(self) -> float | None:
        return self.outcome.score if self.outcome else None

    @property
    def merit(self) -> float:
        """What trials are ranked by."""
        smooth = self.outcome.smooth_score if self.outcome else None
        return (self.score or 0.0) if smooth is None else smooth

    @property
    def method(self) -> Method:
        return (self.outcome and self.outcome.learned) or self.spec.method
