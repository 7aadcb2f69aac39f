"""The head of a task that has thresholds: a ridge regression, with the thresholds taken off its bias.

On tags it beat the logistic head by up to two points, since a text's features are near to a sum over its
tags. Its outputs also keep their scale while the encoder learns, so thresholds can be chosen beforehand.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from autoaug import defaults
from autoaug.data.tasks import Task
from autoaug.policy.augmented import AugmentedRows
from autoaug.training.ridge import Ridge


@dataclass(frozen=True)
class ThresholdedHead:
    penalty: float
    thresholds: np.ndarray

    @classmethod
    def chosen(
        cls,
        task: Task,
        rows: AugmentedRows,
        features: np.ndarray,
        groups: Sequence[int],
        balanced: bool,
        fine_tuned: bool = False,
    ) -> Self:
        """From the pretrained encoder's `features`, with each labelled row predicted by the others.

        A fine-tuned encoder knows its rows by heart. A row's copies and the rest of its group would give it
        away too, so they have no part. `groups` has the group of each `source`.
        """
        originals = {
            groups[source]: row
            for row, source in enumerate(rows.source)
            if source is not None and rows.origins[row] == "original"
        }
        scored = list(originals.values())
        # Pseudo-labels spread a head's outputs, and so raise the thresholds that suit it.
        taught = scored + [
            row for row, each in enumerate(rows.origins) if each in ("class-name", "pseudo-label")
        ]
        targets, weights = np.array(rows.targets)[taught], np.array(rows.weights)[taught]
        fits = {
            penalty: Ridge(features[taught], weights, penalty).left_out(targets)[: len(scored)]
            for penalty in ([defaults.TUNED_TAG_PENALTY] if fine_tuned else defaults.FROZEN_TAG_PENALTIES)
        }
        penalty = min(fits, key=lambda each: np.square(fits[each] - targets[: len(scored)]).sum())
        true = task.truth([rows.labels[row] for row in scored])
        return cls(penalty, task.thresholds(true, fits[penalty], balanced))

    def fitted(self, rows: AugmentedRows, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights, with a column for each output, and the bias."""
        ridge = Ridge(features, np.array(rows.head_weights(balanced=False)), self.penalty)
        weights, bias = ridge.coefficients(np.array(rows.targets))
        return weights, bias - self.thresholds
