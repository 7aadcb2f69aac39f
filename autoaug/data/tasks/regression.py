"""Each row has a score. The head predicts standard scores, so that one recipe suits labels on any scale."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, ClassVar, Self

from autoaug import defaults
from autoaug.data.labels.placeholders import may_be_placeholder
from autoaug.data.labels.spelling import number_of
from autoaug.data.rows import Label
from autoaug.data.tasks.base import Prediction, Predictions, Task, Tensor, Values
from autoaug.data.wording import listed
from autoaug.errors import DataError, PolicyError


@dataclass(frozen=True)
class Regression(Task):
    centre: float = 0.0
    scale: float = 1.0

    name = "regression"
    metrics = ("pearson", "spearman")
    problem_type = "regression"
    metric_meanings: ClassVar[Mapping[str, str]] = {
        "pearson": "a correlation with the true scores, where 0 is guessing and 1 is perfect",
        "spearman": "how well it ranks the rows, where 0 is guessing and 1 is perfect",
    }

    def match_cells(self, cells: Collection[Label], column: str) -> dict[Label, Label]:
        numbers: dict[Label, Label] = {cell: n for cell in cells if (n := number_of(cell)) is not None}
        if words := [cell for cell in cells if cell not in numbers and not may_be_placeholder(cell)]:
            raise DataError(
                f"Regression needs numbers, but the column {column!r} holds "
                f"{listed(sorted(words, key=str))}. Correct those labels, or pass --task classification."
            )
        return numbers

    def match_given(self, labels: Sequence[Label], by_caller: bool) -> tuple[list[Label], list[Label]]:
        for label in labels:
            if not isinstance(label, int | float) or not math.isfinite(label):
                raise PolicyError(
                    f"A regression policy needs numbers as labels, not {label!r}. "
                    "To apply it to classes, pass classes=[...]."
                )
        return list(labels), []

    def label_range(self, labels: Sequence[Label]) -> dict[str, float]:
        scores = self.truth(labels).tolist()
        return {"min": min(scores), "mean": fmean(scores), "max": max(scores)}

    def strata(self, labels: Sequence[Label]) -> list[int]:
        """Bands of scores, with equally many rows in each."""
        bands = [0] * len(labels)
        for rank, row in enumerate(sorted(range(len(labels)), key=self.truth(labels).tolist().__getitem__)):
            bands[row] = rank * defaults.SCORE_BANDS // len(labels)
        return bands

    def targets(self, labels: Sequence[Label], smoothing: float) -> list[Label]:
        return list(labels)

    def in_words(self, target: float) -> str:
        return f"{target:g}"

    def fitted(self, labels: Sequence[Label]) -> Self:
        values = self.truth(labels)
        return replace(self, centre=float(values.mean()), scale=float(values.std()) or 1.0)

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits - self.head_targets(targets))[:, 0] ** 2

    def head_targets(self, targets: Tensor) -> Tensor:
        return (targets[:, None] - self.centre) / self.scale

    def predictions(self, logits: Tensor) -> list[Prediction]:
        return (logits[:, 0].cpu().double() * self.scale + self.centre).tolist()

    def saved_head(self, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        return weight * self.scale, bias * self.scale + self.centre

    def predicted_columns(self, logits: Tensor) -> dict[str, Any]:
        return {"prediction": logits[:, 0].numpy().round(6)}

    def truth(self, labels: Sequence[Label]) -> Values:
        import numpy as np

        return np.array(labels, dtype=np.float64)

    def default_metric(self, labels: Sequence[Label], long_tailed: bool) -> str:
        return "spearman"

    def score(self, metric: str, true: Values, predicted: Predictions) -> float:
        import numpy as np

        if metric == "spearman":
            from scipy.stats import rankdata

            true, predicted = rankdata(true), rankdata(predicted)
        return float(np.corrcoef(true, predicted)[0, 1]) if np.ptp(true) and np.ptp(predicted) else 0.0

    def probe_credits(self, true: Values, left_out_fits: Callable[[Values], Values]) -> Values:
        errors = left_out_fits(true[:, None])[:, 0] - true
        return 1 - errors**2 / (true.var() or 1)

    def second_opinions(self, true: Values, fits: Values) -> list[tuple[Label, float]]:
        """An error of twice the usual size is a doubt of 1."""
        scores = fits[:, 0] * self.scale + self.centre
        doubts = abs(scores - true) / (2 * (scores - true).std() or math.inf)
        return [(float(f"{score:.3g}"), float(doubt)) for score, doubt in zip(scores, doubts, strict=True)]
