"""The batches of a training run: what `Policy.augment` hands to any user, shuffled."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from autoaug.data.rows import Rows
from autoaug.policy.augmented import AugmentedRows, Origin
from autoaug.policy.methods import NoAugmentation, SoftEda, family
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.training.classifier import Classifier, Texts
from autoaug.training.tokens import Tokens

_Row = tuple[str, str | None, object, float, bool]  # Text, second text, target, weight, and second view.


@dataclass(frozen=True)
class Batch:
    tokens: Tokens
    targets: torch.Tensor  # (texts, classes), or (texts,) for regression.
    texts: list[str]
    pairs: list[str] | None
    view_weights: torch.Tensor  # 0 for a row that gets no second view, else 1.
    weights: torch.Tensor | None = None  # How much each row counts in the loss. None: all count 1.


class Feed:
    """A pass goes once through the rows, with new edits. An epoch is the steps between two scorings.

    They differ where copies lengthen a pass but add no steps, or where the recipe sets `epoch_steps`.
    """

    def __init__(
        self, rows: Rows, policy: Policy, model: Classifier, seed: int, added: AugmentedRows | None = None
    ) -> None:
        """`added` rows are often many and light. A row of weight 0.2 joins every fifth pass, and counts 1."""
        self.rows = rows
        self._added = added or AugmentedRows()
        self._phases = np.random.default_rng([seed, 1]).random(len(self._added))
        self._policy = policy if family(policy.method) == "text" else Policy(Record(method=NoAugmentation()))
        self._model = model
        self._seed = seed
        self._first_own = self._augment(0)
        self.first_pass = self._first_own + self._added
        recipe, sizes = model.recipe, (len(rows), len(self._first_own))
        self.steps = recipe.steps_in_all(*sizes)
        self.epoch_steps = recipe.steps_in_epoch(*sizes)

    def __iter__(self) -> Iterator[Batch]:
        recipe = self._model.recipe
        random = np.random.default_rng(self._seed)
        waiting: list[_Row] = []
        for number in itertools.count():
            own = self._augment(number) if number and recipe.fresh_edits else self._first_own
            rows = own + self._added_to(number)
            drawn = list(zip(*self._draw(rows, random), strict=True))
            # Rows that fill less than one batch are kept, or nothing would be trained.
            if recipe.drop_last and len(drawn) > recipe.batch_size:
                del drawn[len(drawn) - len(drawn) % recipe.batch_size :]
            waiting += [
                (rows.texts[i], rows.pairs[i], rows.targets[i], rows.weights[i], view) for i, view in drawn
            ]
            # Where the recipe counts epochs, a pass ends on a short batch, as in most trainers.
            while len(waiting) >= (1 if recipe.epochs and not recipe.epoch_steps else recipe.batch_size):
                yield self._batch(waiting[: recipe.batch_size])
                del waiting[: recipe.batch_size]

    def by_origin(self) -> dict[Origin, list[int]]:
        """The indices of the first pass's rows. Each origin but `copy` has the same rows in every pass."""
        indices: dict[Origin, list[int]] = {}
        for index, origin in enumerate(self.first_pass.origins):
            indices.setdefault(origin, []).append(index)
        return indices

    def texts(self, indices: list[int]) -> Texts:
        """Of the first pass."""
        rows = self.first_pass
        return [rows.texts[i] for i in indices], self.rows.pairs and [rows.pairs[i] for i in indices]

    def _augment(self, pass_number: int) -> AugmentedRows:
        rows, task = self.rows, self._model.task
        return self._policy.augment(
            rows.texts, rows.labels, pairs=rows.pairs, seed=self._seed, epoch=pass_number, classes=task
        )

    def _added_to(self, pass_number: int) -> AugmentedRows:
        weights = np.array(self._added.weights)
        before, after = (
            np.floor(self._phases + passes * weights) for passes in (pass_number, pass_number + 1)
        )
        due = np.flatnonzero(after > before)
        return self._edited(replace(self._added.take(due), weights=[]), due, pass_number)

    def _edited(self, rows: AugmentedRows, places: np.ndarray, pass_number: int) -> AugmentedRows:
        """An edited view of an unlabelled text is trained towards the label that its clean view got."""
        policy, method = self._policy, self._policy.method
        if not (isinstance(method, SoftEda) and method.unlabeled and method.unlabeled.edited and rows):
            return rows
        method = method.model_copy(update={"probability": method.unlabeled.edited, "copies": 1})
        viewer = Policy(policy.record.model_copy(update={"method": method}), policy.lexicon, policy.fitted)
        ids, seconds = len(self.rows) + places, self.rows.pairs and rows.pairs
        views = viewer.augment(rows.texts, pairs=seconds, seed=self._seed, epoch=pass_number, row_ids=ids)
        texts, pairs = rows.texts.copy(), rows.pairs.copy()
        for text, pair, row in zip(views.texts, views.pairs, views.source, strict=True):
            if rows.origins[row] == "pseudo-label":
                texts[row], pairs[row] = text, pair  # A copy follows its original, and so replaces it.
        return replace(rows, texts=texts, pairs=pairs)

    def _draw(self, rows: AugmentedRows, random: np.random.Generator) -> tuple[list[int], list[bool]]:
        """One pass's order of rows, and whether each may get a second view."""
        sampling, count = self._model.recipe.sampling, len(rows)
        if sampling == "shuffled":
            return random.permutation(count).tolist(), [True] * count
        sizes = Counter(self.rows.labels)
        # Kim et al. 2022, appendix A.1: augment as often as a class falls short of the largest.
        shortfall = 1 - np.array([sizes[label] for label in rows.labels]) / max(sizes.values())
        copied = np.array([origin in ("copy", "class-name") for origin in rows.origins])
        groups = list(zip(rows.labels, copied if sampling == "long-tail" else [False] * count, strict=True))
        group_sizes = Counter(groups)
        chances = 1 / np.array([group_sizes[group] for group in groups])
        if sampling == "long-tail":
            has_copies = np.array([(label, True) in group_sizes for label in rows.labels])
            chances *= np.where(copied, shortfall, 1 - shortfall * has_copies)
        order = random.choice(count, count, p=chances / chances.sum())
        viewed = random.random(count) < (shortfall[order] if sampling == "long-tail" else 1)
        return order.tolist(), viewed.tolist()

    def _batch(self, rows: list[_Row]) -> Batch:
        texts, seconds, targets, weights, viewed = (list(column) for column in zip(*rows, strict=True))
        pairs = None if self.rows.pairs is None else seconds
        device = self._model.encoder.device
        return Batch(
            self._model.tokenize(texts, pairs),
            torch.tensor(targets, dtype=torch.float32, device=device),
            texts,
            pairs,
            torch.tensor(viewed, dtype=torch.float32, device=device),
            torch.tensor(weights, dtype=torch.float32, device=device),
        )
