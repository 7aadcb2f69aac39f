"""A policy in a PyTorch loop: a dataset with fresh edits each epoch, its collator and its loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch.nn import functional

from autoaug.data.rows import Label
from autoaug.errors import PolicyError
from autoaug.integrations.corpus import Corpus
from autoaug.integrations.epochs import EpochClock
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.policy import Policy
from autoaug.registry.loading import load
from autoaug.registry.references import Location, PolicyReference

if TYPE_CHECKING:
    from autoaug.integrations.policy_loss import PolicyLoss

__all__ = ["AugmentedDataset", "Collator", "PolicyLoss", "soft_loss"]

_USUAL_MAX_LENGTH = 512  # Some tokenizers have no limit set.

Row = dict[str, Any]


class EpochDataset(torch.utils.data.Dataset):
    """A corpus, one epoch at a time. Subclasses say what a row looks like."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._clock = EpochClock(len(corpus.first))
        self._held: tuple[int | None, list[Row]] = None, []

    @property
    def classes(self) -> tuple[Label, ...]:
        """The class at each position of a target. Empty for regression."""
        return self._corpus.first.classes

    def set_epoch(self, epoch: int) -> None:
        """Stay at this epoch until the next call. Without any call, each pass over the rows is an epoch."""
        self._clock.set(epoch)

    def __len__(self) -> int:
        return len(self._corpus.first)

    def __getitem__(self, index: int) -> Row:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[Row]:
        epoch = self._clock.read(indices)
        if self._held[0] != epoch:
            self._held = epoch, self._rows(self._corpus.epoch(epoch))
        return [dict(self._held[1][index]) for index in indices]

    def _rows(self, rows: AugmentedRows) -> list[Row]:
        raise NotImplementedError


class AugmentedDataset(EpochDataset):
    """Every original, fresh copies each epoch, and the rows from class names once. Its length never changes.

    A row has `text`, `target`, `label`, and `text_pair` for pairs. Targets follow the order of `classes`,
    else that of a Hugging Face `model`, else the policy's. `classes=[]` means regression.
    """

    def __init__(
        self,
        policy: PolicyReference | Policy,
        texts: Any,
        labels: Any,
        *,
        pairs: Any = None,
        classes: Any = None,
        model: Any = None,
        seed: int = 0,
        text_only: bool = False,
        registry: Location = None,
    ) -> None:
        feature = getattr(labels, "features", None)  # A column of a `datasets.Dataset` knows its names.
        options = {"classes": classes, "feature": feature, "model": model, "text_only": text_only}
        super().__init__(Corpus(load(policy, registry), texts, labels, pairs, seed=seed, **options))

    def _rows(self, rows: AugmentedRows) -> list[Row]:
        return [
            {"text": text, "target": target, "label": label} | ({} if pair is None else {"text_pair": pair})
            for text, pair, target, label in zip(
                rows.texts, rows.pairs, rows.targets, rows.labels, strict=True
            )
        ]


@dataclass(frozen=True)
class Collator:
    """Turns rows into `(inputs, targets)`, padded to the longest row.

    Targets stay out of the inputs: a Hugging Face model would take them for a multi-label task.
    """

    tokenizer: Any
    max_length: int | None = None

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> tuple[Any, torch.Tensor]:
        pairs = [row["text_pair"] for row in rows] if "text_pair" in rows[0] else None
        inputs = self.tokenizer(
            [row["text"] for row in rows],
            pairs,
            padding=True,
            truncation=True,
            max_length=self.max_length or length_limit(self.tokenizer),
            return_tensors="pt",
        )
        return inputs, torch.tensor([row["target"] for row in rows], dtype=torch.float32)


def soft_loss(logits: torch.Tensor, targets: torch.Tensor, *, multi_label: bool = False) -> torch.Tensor:
    """Mean cross-entropy against distributions or class ids, or mean squared error for a single output.

    With `multi_label`, it is the mean binary cross-entropy over the tags.
    """
    if multi_label:
        return functional.binary_cross_entropy_with_logits(logits.float(), targets.float())
    if logits.ndim == 1 or logits.shape[1] == 1:
        return functional.mse_loss(logits.float().reshape(-1), targets.float().reshape(-1))
    refuse_tags(targets, "Pass multi_label=True.")
    return functional.cross_entropy(logits.float(), targets)


def refuse_tags(targets: torch.Tensor, fix: str) -> None:
    """A loss for classes would take the targets of tags without complaint."""
    if targets.ndim == 2 and ((targets.float().sum(dim=1) - 1).abs() > 0.1).any():
        raise PolicyError(f"A row's targets don't add up to 1, so they are those of tags, not classes. {fix}")


def length_limit(tokenizer: Any) -> int:
    return tokenizer.model_max_length if tokenizer.model_max_length < 1e9 else _USUAL_MAX_LENGTH


def __getattr__(name: str) -> Any:
    """`PolicyLoss` needs transformers, which a loader's spawned workers should not wait for."""
    if name != "PolicyLoss":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from autoaug.integrations.policy_loss import PolicyLoss

    return PolicyLoss
