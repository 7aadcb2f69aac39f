"""One trial, from its spec to its outcome."""

import importlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from autoaug.config.recipe import Recipe
from autoaug.data.tasks.base import Hedge, Prediction, Task
from autoaug.policy.methods import Method
from autoaug.runs.evaluation import Fit
from autoaug.runs.trials import Outcome, TrialSpec
from autoaug.search.trials.inputs import Inputs

if TYPE_CHECKING:
    import torch

    from autoaug.training.loop import Trained


@dataclass(frozen=True)
class _Scored:
    """One fit's answers for the rows that it scores."""

    rows: list[int]
    predictions: list[Prediction]
    hedges: list[Hedge]

    @classmethod
    def of(cls, fit: Fit, task: Task, logits: "torch.Tensor") -> "_Scored":
        return cls(list(fit.scored), task.predictions(logits), task.hedges(logits))


def work(inputs: Inputs, config: dict[str, Any]) -> dict[str, Any]:
    """What a Ray worker calls."""
    return run_trial(inputs, TrialSpec.model_validate(config)).model_dump(mode="json")


def import_libraries() -> None:
    """What a worker can do before it has a trial."""
    for module in (
        "autoaug.search.trials.screen",
        "autoaug.training.loop",
        "transformers.models.bert.modeling_bert",
    ):
        importlib.import_module(module)


def run_trial(inputs: Inputs, spec: TrialSpec) -> Outcome:
    from autoaug.search.trials.screen import screen
    from autoaug.search.trials.study import study_labels
    from autoaug.training.loop import using_threads

    inputs.encoder()  # Loading it is no part of a trial's time.
    started = time.monotonic()
    with using_threads(spec.threads):
        if spec.final:
            outcome, _ = train_final(inputs, spec.method, spec.recipe, spec.seed)
        elif spec.stage == "screen":
            outcome = _outcome(inputs, spec.recipe, [_Scored.of(*each) for each in screen(inputs, spec)])
            if spec.number == 0:
                features = inputs.frozen_features
                study = study_labels(inputs.evaluation, features["train"], features["scored"])
                outcome = outcome.model_copy(update={"study": study})
        else:
            trainings, scored = zip(*_fits(inputs, spec), strict=True)
            outcome = _outcome(inputs, spec.recipe, list(scored), trainings[-1])
    learned = None if outcome.learned in (spec.method, *spec.fold_methods) else outcome.learned
    return outcome.model_copy(update={"seconds": time.monotonic() - started, "learned": learned})


def train_final(inputs: Inputs, method: Method, recipe: Recipe, seed: int) -> tuple[Outcome, "Trained"]:
    """Train on all the training rows, and score the model as a user would run it."""
    evaluation, splits = inputs.evaluation, inputs.splits
    trained = inputs.train(range(len(splits.train)), method, recipe, seed)
    trained.model.mixed_precision = False
    unseen = trained.model.predict(evaluation.unseen) if evaluation.unseen else []
    fits = evaluation.fits() if evaluation.final_training_validates else []
    return _outcome(inputs, recipe, [_score(inputs, fit, trained) for fit in fits], trained, unseen), trained


def _fits(inputs: Inputs, spec: TrialSpec) -> Iterator[tuple["Trained", _Scored]]:
    recipe = inputs.evaluation.recipe_of_a_fit(spec.recipe)
    for fit in inputs.evaluation.fits(spec.fold):
        method = spec.fold_methods[fit.fold] if spec.fold_methods else spec.method
        trained = inputs.train(fit.trained, method, recipe, spec.seed + fit.fold)
        yield trained, _score(inputs, fit, trained)


def _score(inputs: Inputs, fit: Fit, trained: "Trained") -> _Scored:
    rows = inputs.evaluation.rows.take(fit.scored)
    return _Scored.of(fit, trained.model.task, trained.model.logits(rows.texts, rows.pairs))


def _outcome(
    inputs: Inputs,
    recipe: Recipe,
    scored: list[_Scored],
    trained: "Trained | None" = None,
    unseen: list[Prediction] | None = None,
) -> Outcome:
    evaluation, splits, encoder = inputs.evaluation, inputs.splits, inputs.encoder()
    predictions = dict(pair for each in scored for pair in zip(each.rows, each.predictions, strict=True))
    hedges = dict(pair for each in scored for pair in zip(each.rows, each.hedges, strict=False))
    rows = sorted(predictions)
    true, predicted = evaluation.true[rows], tuple(predictions[row] for row in rows)
    hedged = tuple(hedges[row] for row in sorted(hedges))
    read = [splits.train, splits.validation, splits.unseen if unseen else None] if trained else []
    return Outcome(
        score=evaluation.score(true, predicted) if rows else None,
        validation=predicted,
        hedges=hedged,
        smooth_score=splits.task.smooth_score(evaluation.metric, true, predicted, hedged) if rows else None,
        unseen=tuple(unseen or ()),
        learned=trained and trained.method,
        steps=trained.steps if trained else 0,
        epoch_steps=trained.epoch_steps if trained else 0,
        truncated=sum(
            encoder.count_truncated(each.texts, each.pairs, recipe.max_length) for each in read if each
        ),
        max_length=encoder.length_limit(recipe.max_length),
        seconds=0.0,
    )
