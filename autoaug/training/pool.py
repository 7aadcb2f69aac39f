"""Unlabelled texts, as frozen encoders see them. It is worked out once, and every trial is given it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from autoaug.data.rows import Rows

Text = tuple[str, str | None]  # With its pair, where there are pairs.


@dataclass(frozen=True)
class Pool:
    rows: Rows
    places: dict[Text, int]  # In `features`, for these texts and for the labelled ones that teach.
    features: np.ndarray  # Every teaching encoder's, side by side.

    def features_of(self, texts: Sequence[str], pairs: Sequence[str | None] | None) -> np.ndarray:
        return self.features[[self.places[text] for text in texts_with_pairs(texts, pairs)]]


def texts_with_pairs(texts: Sequence[str], pairs: Sequence[str | None] | None) -> list[Text]:
    return list(zip(texts, pairs or repeat(None), strict=False))


def side_by_side(features: Sequence[np.ndarray]) -> np.ndarray:
    """Some encoders keep all texts within a narrow cone. Centred and scaled, each has the same say."""
    centred = [each - each.mean(axis=0) for each in features]
    scaled = [each / (np.sqrt(np.square(each).sum(axis=1).mean()) or 1) for each in centred]
    return np.hstack(scaled).astype(np.float32)
