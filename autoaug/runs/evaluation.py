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
from autoaug.data.rows import Rows
from autoaug.data.tasks import Metric
from autoaug.data.tasks.base import Predictions, Values
from autoaug.errors import ConfigError
from autoaug.runs.summary import MeasuredOn
from autoaug.runs.trials import Outcome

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
    finalists: int  # How many screened policies are worth training in full, for one choice.
    final_training_validates: bool  # Whether a model that trained on every row can still be validated.

    def __init__(self, splits: Splits, metric: Metric, rows: Rows) -> None:
        self.splits = splits
        self.task = splits.task
        self.metric = metric
        self.rows = rows  # Those that trials are scored and chosen on.

    @abstractmethod
    def fits(self, fold: int | None = None) -> list[Fit]:
        """The trainings that score every one of `rows`, or one fold of them."""

    @abstractmethod
    def recipe_of_a_fit(self, recipe: Recipe) -> Recipe:
        """Refuses a recipe that can't be scored in this way."""

    @abstractmethod
    def validation(self, chosen: Mapping[Choice, Outcome], confirmed: Sequence[Outcome]) -> Validation:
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
        return self.splits.unseen or self.rows

    @property
    def noise(self) -> float:
        """By how much one trial's smooth score leads another's through the luck of the rows."""
        return defaults.ROW_DEVIATION / len(self.rows) ** 0.5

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


class HeldOut(Evaluation):
    folds = ()
    finalists = defaults.FINALISTS
    final_training_validates = True

    def fits(self, fold: int | None = None) -> list[Fit]:
        return [Fit(range(len(self.splits.train)), range(len(self.rows)))]

    def recipe_of_a_fit(self, recipe: Recipe) -> Recipe:
        return recipe

    def validation(self, chosen: Mapping[Choice, Outcome], confirmed: Sequence[Outcome]) -> Validation:
        """Fresh seeds leave out the training luck that made a trial the best."""
        return Validation(fmean(outcome.score or 0.0 for outcome in confirmed))


class CrossValidated(Evaluation):
    # On so few rows, a second training could not tell two good policies apart.
    finalists = 1
    final_training_validates = False

    def __init__(self, splits: Splits, metric: Metric) -> None:
        super().__init__(splits, metric, splits.train)
        self.folds = range(len(splits.folds))

    def fits(self, fold: int | None = None) -> list[Fit]:
        return [
            Fit(sorted(set(range(len(self.rows))).difference(scored)), scored, fold=number)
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

    def validation(self, chosen: Mapping[Choice, Outcome], confirmed: Sequence[Outcome]) -> Validation:
        """Each fold is predicted by the trial that the other folds chose, so no row flatters itself."""
        predicted, hedges = {}, {}
        for fold in self.folds:
            outcome, rows = chosen[fold], self.scored_rows(fold)
            places = rows if len(outcome.validation) == len(self.rows) else range(len(rows))
            for row, place in zip(rows, places, strict=True):
                predicted[row] = outcome.validation[place]
                hedges[row] = outcome.hedges[place : place + 1]
        stitched = np.array([predicted[row] for row in sorted(predicted)])
        hedged = [hedge for row in sorted(hedges) for hedge in hedges[row]]
        smooth = self.task.smooth_score(self.metric, self.true, stitched, hedged) if hedged else None
        return Validation(self.score(self.true, stitched), smooth, stitched)


def evaluation_of(splits: Splits, metric: Metric) -> Evaluation:
    return HeldOut(splits, metric, splits.validation) if splits.validation else CrossValidated(splits, metric)
