"""How a policy is scored: on validation rows that are held out, or by cross-validation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from autoaug import defaults
from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows, digest
from autoaug.data.tasks import Metric
from autoaug.data.tasks.base import Predictions, Values
from autoaug.edits.typos import with_typos
from autoaug.errors import ConfigError
from autoaug.runs.intervals import Difference, paired_difference
from autoaug.runs.summary import MeasuredOn
from autoaug.runs.trials import Outcome, Trial

# A choice among trials is made once on all the scored rows (None), and once for each fold without its rows.
Choice = int | None


@dataclass(frozen=True)
class Fit:
    """One training of a trial."""

    trained: Sequence[int]  # Among the training rows.
    scored: Sequence[int]  # Among the evaluation's `rows`.
    fold: int = 0


@dataclass(frozen=True)
class Validation:
    """A contender's result on the rows that choose."""

    score: float
    smooth_score: float | None = None  # Where it decides in place of the score.
    predictions: Values | None = None  # Where no row had a part in choosing the trial that predicts it.

    @property
    def merit(self) -> float:
        return self.score if self.smooth_score is None else self.smooth_score


class Evaluation(ABC):
    folds: Sequence[int]  # Those that a trial can score by themselves.
    final_training_validates: bool  # Whether a model that trained on every row can still be validated.

    def __init__(self, splits: Splits, metric: Metric, rows: Rows, robust_to: str | None) -> None:
        self.splits = splits
        self.task = splits.task
        self.metric = metric
        self.robust_to = robust_to
        self._clean_rows = len(rows)
        self.rows = self._with_noised(rows)  # Those that trials are scored and chosen on.
        self.unseen = splits.unseen and self._with_noised(splits.unseen)  # Those that choose nothing.
        self._differences: dict[str, Difference] = {}  # Resampling is slow, and the planner asks often.

    @abstractmethod
    def fits(self, fold: int | None = None) -> list[Fit]:
        """The trainings that score every one of `rows`, or one fold of them."""

    @abstractmethod
    def recipe_of_a_fit(self, recipe: Recipe) -> Recipe:
        """Refuses a recipe that can't be scored in this way."""

    @abstractmethod
    def stitched(self, chosen: Mapping[Choice, Trial]) -> Outcome:
        """From the trial that won each choice, an outcome in which no row had a say in its own prediction."""

    @abstractmethod
    def validation(self, chosen: Mapping[Choice, Trial], confirmed: Sequence[Outcome]) -> Validation:
        """From the trial that won each choice, and from the final trainings of the overall winner."""

    @property
    def choices(self) -> list[Choice]:
        return [None, *self.folds]

    @property
    def measured_on(self) -> MeasuredOn:
        if self.splits.test:
            return "test"
        return "held-back" if self.splits.held_back else "cross-validated"

    @property
    def confirms(self) -> bool:
        """Whether any rows are left on which a final training could be measured."""
        return bool(self.splits.unseen)

    @property
    def measuring_rows(self) -> Rows:
        return self.unseen or self.rows

    @property
    def noise(self) -> float:
        """By how much one trial's smooth score leads another's through the luck of the rows."""
        return defaults.ROW_DEVIATION / self._clean_rows**0.5

    @cached_property
    def true(self) -> Values:
        return self.task.truth(self.rows.labels)

    def score(self, true: Values, predicted: Predictions) -> float:
        return self.task.score(self.metric, true, predicted)

    def scored_rows(self, fold: int | None = None) -> list[int]:
        return sorted(row for fit in self.fits(fold) for row in fit.scored)

    def merit(self, outcome: Outcome, without: Choice = None, only: int | None = None) -> float:
        """The smooth score of a trial that scored every row: on all of them, without a fold, or on one."""
        rows = np.array(self.scored_rows(only))
        if without is not None:
            rows = np.setdiff1d(rows, self.scored_rows(without))
        hedges = np.array(outcome.hedges)[rows] if outcome.hedges else ()
        return self.task.smooth_score(
            self.metric, self.true[rows], np.array(outcome.validation)[rows], hedges
        )

    def difference(self, ours: Mapping[int, Values], theirs: Mapping[int, Values]) -> Difference | None:
        """Between predictions by seed, on the rows that measure the gain."""
        if not (seeds := [seed for seed in ours if seed in theirs]):
            return None
        rows, arms = self.measuring_rows, [[each[seed] for seed in seeds] for each in (ours, theirs)]
        if (key := digest(np.array(arms).tolist())) not in self._differences:
            true = self.task.truth(rows.labels)
            self._differences[key] = paired_difference(self.score, true, rows.group_ids, *arms)
        return self._differences[key]

    def _with_noised(self, rows: Rows) -> Rows:
        """The rows, and then each again with typos. A row and its noised twin are one group."""
        if not self.robust_to:
            return rows
        if (noised := with_typos(rows.texts, seed=0)) == rows.texts:
            raise ConfigError(
                "--robust-to typos mistypes words of four or more Latin letters, and these texts have too "
                "few of them. Leave it out."
            )
        pairs = rows.pairs and rows.pairs + with_typos(rows.pairs, seed=1)
        return Rows(rows.texts + noised, rows.labels * 2, pairs, rows.group_ids * 2)


class HeldOut(Evaluation):
    folds = ()
    final_training_validates = True

    def fits(self, fold: int | None = None) -> list[Fit]:
        return [Fit(range(len(self.splits.train)), range(len(self.rows)))]

    def recipe_of_a_fit(self, recipe: Recipe) -> Recipe:
        return recipe

    def stitched(self, chosen: Mapping[Choice, Trial]) -> Outcome:
        return _outcome_of(chosen[None])

    def validation(self, chosen: Mapping[Choice, Trial], confirmed: Sequence[Outcome]) -> Validation:
        """Fresh seeds leave out the training luck that made a trial the best."""
        return Validation(fmean(outcome.score or 0.0 for outcome in confirmed))


class CrossValidated(Evaluation):
    final_training_validates = False

    def __init__(self, splits: Splits, metric: Metric, robust_to: str | None) -> None:
        super().__init__(splits, metric, splits.train, robust_to)
        self.folds = range(len(splits.folds))

    def fits(self, fold: int | None = None) -> list[Fit]:
        count = len(self.splits.train)
        return [
            Fit(
                trained=sorted(set(range(count)).difference(scored)),
                scored=[first + row for first in range(0, len(self.rows), count) for row in scored],
                fold=number,
            )
            for number, scored in enumerate(self.splits.folds)
            if fold in (None, number)
        ]

    def recipe_of_a_fit(self, recipe: Recipe) -> Recipe:
        if recipe.patience or recipe.copies_add_steps:
            raise ConfigError(
                "A recipe with `patience` or `equal_steps: false` needs validation rows, and this data is "
                "cross-validated. Give --validation or a smaller --n, or take those lines out of the recipe."
            )
        return recipe.on_a_fold

    def stitched(self, chosen: Mapping[Choice, Trial]) -> Outcome:
        """Each fold is predicted by the trial that the other folds chose."""
        by_row = {row: _outcome_of(chosen[fold]) for fold in self.folds for row in self.scored_rows(fold)}
        rows = range(len(self.rows))
        predicted = tuple(by_row[row].validation[row] for row in rows)
        hedges = tuple(hedge for row in rows for hedge in by_row[row].hedges[row : row + 1])
        return _outcome_of(chosen[None]).model_copy(update={"validation": predicted, "hedges": hedges})

    def validation(self, chosen: Mapping[Choice, Trial], confirmed: Sequence[Outcome]) -> Validation:
        outcome = self.stitched(chosen)
        predicted = np.array(outcome.validation)
        return Validation(
            self.score(self.true, predicted), self.merit(outcome) if outcome.hedges else None, predicted
        )


def evaluation_of(splits: Splits, metric: Metric, robust_to: str | None = None) -> Evaluation:
    if splits.validation:
        return HeldOut(splits, metric, splits.validation, robust_to)
    return CrossValidated(splits, metric, robust_to)


def _outcome_of(trial: Trial) -> Outcome:
    assert trial.outcome, "Only a trial that worked is chosen."
    return trial.outcome
