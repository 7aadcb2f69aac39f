"""All that depends on what the labels are, from a file's cells to a saved model's predictions.

Applying a policy imports every task, so a method that needs numpy or torch imports it when it is called.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

from autoaug.data.labels.shape import LabelShape
from autoaug.data.rows import Label, names_in

if TYPE_CHECKING:
    import numpy as np
    import torch
    from numpy.typing import NDArray

    Values = NDArray[np.float64] | NDArray[np.int64]
    Tensor = torch.Tensor
else:
    Values = Tensor = Any

# What a trial keeps of a model's answer for one row. Only the task knows what the numbers mean.
Prediction = int | float | tuple[int, ...]
Hedge = tuple[int | float, ...]  # How close the call was.
Predictions = Values | Sequence[Prediction] | Sequence[Hedge]


@dataclass(frozen=True)
class Task(ABC):
    classes: tuple[Label, ...] = ()  # In the order of every target. A policy may make rows from their names.
    shape: LabelShape = field(default=LabelShape(), compare=False)  # That of the user's own labels.

    name: ClassVar[str]
    metrics: ClassVar[tuple[str, ...]]  # Higher is better for all.
    problem_type: ClassVar[str]  # As `transformers` calls it. A saved model's task is known by it.
    has_classes: ClassVar[bool] = False
    # Then a stratum is a class, so subsets, batches and heads can be balanced by class.
    one_class_a_row: ClassVar[bool] = False
    takes_pseudo_labels: ClassVar[bool] = False
    # Then a prediction is which logits are above 0, and `thresholds` are taken off a fitted head's bias.
    has_threshold: ClassVar[bool] = False

    # How the terminal and the report speak of it.
    metric_meanings: ClassVar[Mapping[str, str]] = {}  # Each completes "Accuracy is ...".
    class_word: ClassVar[str] = "class"
    class_score_name: ClassVar[str] = "recall"  # Of `class_scores`.
    class_score_meaning: ClassVar[str] = "the share of a class's rows that the model finds"

    # The recipes that suit it.
    losses: ClassVar[tuple[str, ...]] = ("task",)  # For the control to try, the likeliest first.
    unit_features: ClassVar[bool] = False  # Whether a text's features are scaled to a length of 1.
    recipe_needs: ClassVar[Mapping[str, str]] = {"loss": "task", "sampling": "shuffled"}

    # Labels

    @classmethod
    def from_cells(
        cls, counts: Counter[Label], column: str, untyped: bool
    ) -> tuple[Self, dict[Label, Label], list[str]]:
        """From the training rows' cells: the task, each cell's label, and notes for the user."""
        task = cls()
        return task, task.match_cells(counts, column), []

    @abstractmethod
    def match_cells(self, cells: Collection[Label], column: str) -> dict[Label, Label]:
        """The label of each cell that has one. Cells that can't be labels of this task may be refused."""

    @abstractmethod
    def match_given(self, labels: Sequence[Any], by_caller: bool) -> tuple[list[Label], list[Any]]:
        """Labels passed to a policy, as this task writes them, and each class as those labels write it.

        `by_caller` says that the classes were passed too, and are not the policy's own.
        """

    def check(self, sizes: Counter[Label], column: str) -> list[str]:
        """Refuse training labels that nothing can be learnt from, and return notes on doubtful ones."""
        return []

    @classmethod
    def class_sizes(cls, sizes: Mapping[Label, int]) -> Counter[Label]:
        """The rows of each class, from the rows of each label."""
        found: Counter[Label] = Counter()
        for label, rows in sizes.items():
            found.update(dict.fromkeys(names_in(label), rows))
        return found

    def label_range(self, labels: Sequence[Label]) -> dict[str, float] | None:
        """The `min`, `mean` and `max`, where labels are amounts."""
        return None

    @abstractmethod
    def strata(self, labels: Sequence[Label]) -> list[int]:
        """A number for each row. Subsets and folds keep the numbers in proportion."""

    @abstractmethod
    def targets(self, labels: Sequence[Label], smoothing: float) -> list[Any]:
        """What a model should learn for each label."""

    def in_words(self, target: Any) -> str:
        return str(target)

    # Training

    def fitted(self, labels: Sequence[Label]) -> Self:
        """The task of one model, which may go by the labels that the model trains on."""
        return self

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(map(str, self.classes)) if self.has_classes else ("value",)

    @property
    def outputs(self) -> int:
        """The width of the head."""
        return len(self.output_names)

    @abstractmethod
    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    def disagreements(self, logits: Tensor, others: Tensor) -> Tensor:
        """For each row, how far apart two readings of it are."""
        return (others - logits).square().sum(dim=1)

    def likeness(self, targets: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        """For the all-pairs loss: the cosine that every two rows should have, and whether they are alike."""
        return targets @ others.T, targets.argmax(dim=1)[:, None] == others.argmax(dim=1)

    @abstractmethod
    def head_targets(self, targets: Tensor) -> Tensor:
        """What a head that is fitted by least squares should give."""

    def thresholds(self, true: Values, fits: Values, balanced: bool) -> Values:
        """One for each output, from rows' fits to the targets of other rows. `balanced` favours rare ones."""
        raise NotImplementedError

    @abstractmethod
    def predictions(self, logits: Tensor) -> list[Prediction]:
        """In the terms of `truth`."""

    def hedges(self, logits: Tensor) -> list[Hedge]:
        """For `smooth_score`. A task whose metrics are smooth already needs none."""
        return []

    def saved_head(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The head's last layer, for a model that has to work without what `fitted` found."""
        return weight, bias

    @abstractmethod
    def predicted_columns(self, logits: Tensor) -> dict[str, Any]:
        """What `predict` adds to the rows, from a saved model's logits, as arrays by the column's name."""

    # Pseudo-labels, for a task that `takes_pseudo_labels`

    def probabilities(self, logits: Tensor) -> Tensor:
        """In the shape of the targets."""
        raise NotImplementedError

    def standardised(self, logits: Tensor) -> Tensor:
        """Scaled so that a typical call is won by 1. Two models' logits can then be compared."""
        raise NotImplementedError

    def aligned(self, logits: Tensor, shares: Tensor) -> Tensor:
        """Probabilities whose column means move to `shares`, the means of the given labels' targets.

        A model's bias would otherwise feed itself.
        """
        raise NotImplementedError

    def sureness(self, probabilities: Tensor) -> Tensor:
        """From 0 to 1 for each row."""
        raise NotImplementedError

    def labels_of(self, probabilities: Tensor) -> list[Label]:
        raise NotImplementedError

    # Scoring

    @abstractmethod
    def truth(self, labels: Sequence[Label]) -> Values:
        """The labels as the metrics take them."""

    def default_metric(self, labels: Sequence[Label], long_tailed: bool) -> str:
        """For rows with these labels. `long_tailed` says that the user asked for uneven classes."""
        return self.metrics[0]

    def weighs_classes_equally(self, metric: str) -> bool:
        return self.has_classes and metric != self.metrics[0]

    @abstractmethod
    def score(self, metric: str, true: Values, predicted: Predictions) -> float: ...

    def smooth_score(
        self, metric: str, true: Values, predicted: Predictions, hedges: Values | Sequence[Hedge]
    ) -> float:
        """The metric with each close call shared with its runner-up. On few rows it ranks trials better."""
        return self.score(metric, true, predicted)

    @abstractmethod
    def probe_credits(self, true: Values, left_out_fits: Callable[[Values], Values]) -> Values:
        """How well each row is predicted, at most 1, by a linear fit to the targets of all the others."""

    def class_rows(self, true: Values) -> tuple[int, ...]:
        """For the report: how many of the scored rows each class has."""
        return ()

    def class_scores(self, true: Values, by_seed: Sequence[Values]) -> tuple[float | None, ...]:
        """For the report: how well each class is predicted. None for a class with no rows."""
        return ()

    def blind_score(self, metric: str, true: Values) -> float | None:
        """For the report: the score of always giving the commonest label."""
        return None

    def confusions(self, true: Values, by_seed: Sequence[Values]) -> list[tuple[int, int, float]]:
        """For the report: a class, another that its rows were taken for, and how many were in a seed."""
        return []

    def second_opinions(self, true: Values, fits: Values) -> list[tuple[Label, float]]:
        """For each row, the label that its fit to the `head_targets` of other rows gives, and the doubt.

        The doubt is 0 where the fit agrees. At 1 it is as sure of another label as it usually is when right.
        """
        return []
