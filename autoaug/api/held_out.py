"""Predictions for rows that a model did not train on, which calibrate it. Test rows have no part in them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.policy.methods import Method
from autoaug.runs.evaluation import Evaluation
from autoaug.search.trials.inputs import Inputs
from autoaug.training.calibration import calibrate, saved_logits
from autoaug.training.card import Calibration, FoldScore

_ENOUGH_ROWS = 300  # Each further fold would cost a training, and tell little more.


@dataclass(frozen=True)
class HeldOut:
    evaluation: Evaluation
    rows: Rows
    logits: torch.Tensor

    @classmethod
    def from_folds(
        cls, inputs: Inputs, method: Method, recipe: Recipe, seed: int, tell: Callable[[str], None]
    ) -> "HeldOut":
        """Trains a model for each fold, which overwrites any earlier model of this encoder."""
        inputs, method = _with_a_quicker_student(inputs, method)
        evaluation, scored, fits, logits = inputs.evaluation, list[int](), [], []
        for fit in evaluation.fits():
            if len(scored) < _ENOUGH_ROWS:
                fits.append(fit)
                scored += fit.scored
        for number, fit in enumerate(fits, 1):
            tell(f"Training on fold {number} of {len(fits)}.")
            trained = inputs.train(fit.trained, method, evaluation.recipe_of_a_fit(recipe), seed + fit.fold)
            logits.append(saved_logits(trained.model, evaluation.rows.take(fit.scored)))
        return cls(evaluation, evaluation.rows.take(scored), torch.cat(logits))

    def fold_score(self) -> FoldScore:
        task = self.evaluation.task
        score = self.evaluation.score(task.truth(self.rows.labels), task.predictions(self.logits))
        return FoldScore(score=score, rows=len(self.rows))

    def calibration(self) -> Calibration | None:
        task = self.evaluation.task
        return (
            calibrate(task, self.logits, self.rows.labels, self.rows.group_ids) if task.has_classes else None
        )


def _with_a_quicker_student(inputs: Inputs, method: Method) -> tuple[Inputs, Method]:
    """It gets no extra steps, and no more unlabelled texts than it takes to carry their weight.

    Each fold's own teachers still label them, since the saved model's have seen the rows that it scores.
    The student is a little weaker for it, which errs towards caution.
    """
    if not ((pool := inputs.pool) and (settings := method.unlabeled)):
        return inputs, method
    labels = max(len(fit.trained) for fit in inputs.evaluation.fits())
    texts = min(len(pool.rows), math.ceil(settings.weight * labels / settings.share))
    shorter = settings.model_copy(update={"steps_factor": min(settings.steps_factor, 1)})
    sample = replace(pool, rows=pool.rows.take(range(texts)))  # They were drawn in a random order.
    return replace(inputs, pool=sample), method.model_copy(update={"unlabeled": shorter})
