"""Training rows held in memory, with a policy that is fitted to them."""

import itertools
import random
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from autoaug.data.rows import Label
from autoaug.errors import PolicyError
from autoaug.integrations.class_order import check_width, class_order
from autoaug.policy import inputs
from autoaug.policy.augmented import COLUMNS, AugmentedRows
from autoaug.policy.policy import Policy


class Corpus:
    def __init__(
        self,
        policy: Policy,
        texts: Any,
        labels: Any,
        pairs: Any = None,
        *,
        seed: int = 0,
        epoch: int = 0,
        classes: Any = None,
        feature: Any = None,
        model: Any = None,
        text_only: bool = False,
    ) -> None:
        self.texts = inputs.as_texts(texts, "texts")
        self.pairs = None if pairs is None else inputs.as_texts(pairs, "pairs", len(self.texts))
        labels = inputs.as_labels(labels, "labels", len(self.texts))
        if not self.texts:
            raise PolicyError("There are no training rows to augment.")
        self._order = class_order(policy, labels, classes, feature=feature, model=model)
        self.labels: list[Label] = self._order.plain(labels)
        self._seed, self._epoch, self._text_only = seed, epoch, text_only
        self._policy = policy.fit(self.texts, self.pairs)
        self.first = self._augment(epoch)
        check_width(self.first.classes, model)

    @property
    def is_soft(self) -> bool:
        return bool(self.first.classes) and are_soft(self.first.targets)

    @property
    def is_tagged(self) -> bool:
        return self._order.tagged

    def epoch(self, epoch: int) -> AugmentedRows:
        """Fresh copies in the places of the first epoch's, because loaders and schedules ask for one length.

        Where the policy copies rows by chance, spare copies are left out and missing ones drawn again.
        """
        if epoch == self._epoch:
            return self.first
        places = _copies(self.first)
        chance = random.Random(f"{self._seed} {epoch}")
        columns = {name: list(getattr(self.first, name)) for name in COLUMNS}
        for attempt in itertools.count():
            if not places:
                break
            rows = self._augment(epoch + (attempt << 32))
            drawn = _copies(rows)
            if len(drawn) > len(places):
                drawn = sorted(chance.sample(drawn, len(places)))
            for name, column in columns.items():
                values = getattr(rows, name)
                for place, index in zip(places, drawn, strict=False):
                    column[place] = values[index]
            places = places[len(drawn) :]
        return replace(self.first, **columns)  # type: ignore[arg-type]

    def _augment(self, epoch: int) -> AugmentedRows:
        options = {"pairs": self.pairs, "seed": self._seed, "epoch": epoch, "text_only": self._text_only}
        return self._order.augment(self._policy, self.texts, self.labels, **options)


def are_soft(targets: Iterable[Iterable[float]]) -> bool:
    return any(0 < share < 1 for target in targets for share in target)


def _copies(rows: AugmentedRows) -> list[int]:
    return [index for index, origin in enumerate(rows.origins) if origin == "copy"]
