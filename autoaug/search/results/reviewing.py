"""From predictions that a run already has to the classes that get confused, and the labels to check."""

from collections.abc import Iterable, Iterator
from statistics import fmean

import numpy as np

from autoaug.data.tasks.base import Values
from autoaug.runs.choice import arm_to_use
from autoaug.runs.evaluation import Evaluation
from autoaug.runs.review import Confusion, Review, Study, Suspect
from autoaug.runs.summary import Summary
from autoaug.runs.trials import Trial
from autoaug.search.results.findings import Findings

_MOST_CONFUSIONS = 8
_FEWEST_CONFUSED_ROWS = 2  # One mistake is no pattern.
_LONGEST_TEXT = 300
_GUESSES = 100


def review_labels(
    evaluation: Evaluation, trials: Iterable[Trial], findings: Findings, summary: Summary
) -> Review:
    """Only training rows are ever shown. The rows that measure the gain are only counted."""
    task, used = evaluation.task, findings.results[arm_to_use(summary)]
    clean = len(evaluation.splits.unseen or evaluation.splits.train)  # Noised twins come after them.
    by_seed = [predicted[:clean] for predicted in used.predictions.values()]
    left_out = used.validation.predictions  # Of the training rows, where those are cross-validated.
    true = task.truth(evaluation.measuring_rows.labels[:clean])
    sizes, pairs = task.class_rows(true), sorted(task.confusions(true, by_seed), key=lambda pair: -pair[2])
    study = next((trial.outcome.study for trial in trials if trial.outcome and trial.outcome.study), None)
    return Review(
        blind_score=_blind_score(evaluation, true),
        has_pairs=evaluation.splits.train.pairs is not None,
        training_rows=task.class_rows(task.truth(evaluation.splits.train.labels)),
        confusions=tuple(
            Confusion(label=task.classes[own], taken_for=task.classes[other], rows=rows, of=sizes[own])
            for own, other, rows in pairs[:_MOST_CONFUSIONS]
            if rows >= _FEWEST_CONFUSED_ROWS
        ),
        suspects=tuple(_suspects(evaluation, study, left_out)) if study else (),
        study=study,
    )


def _blind_score(evaluation: Evaluation, true: Values) -> float:
    """The better of guessing at random, and of always giving the commonest label."""
    generator = np.random.default_rng(0)
    at_random = fmean(evaluation.score(true, generator.permutation(true)) for _ in range(_GUESSES))
    return max(at_random, evaluation.task.blind_score(evaluation.metric, true) or 0.0)


def _suspects(evaluation: Evaluation, study: Study, left_out: Values | None) -> Iterator[Suspect]:
    train = evaluation.splits.train
    true = evaluation.task.truth(train.labels)
    for doubt in study.doubts:
        # The trained model knows better than the quick fit, so its agreement clears a row.
        if left_out is None or not np.array_equal(left_out[doubt.row], true[doubt.row]):
            yield Suspect(
                text=train.texts[doubt.row][:_LONGEST_TEXT],
                pair=train.pairs[doubt.row][:_LONGEST_TEXT] if train.pairs else None,
                label=train.labels[doubt.row],
                suggested=doubt.suggested,
            )
