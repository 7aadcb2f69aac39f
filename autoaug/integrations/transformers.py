"""A policy in a stock Hugging Face `Trainer`."""

import inspect
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import torch
from torch.nn import functional
from transformers import Trainer, TrainerCallback

from autoaug.errors import PolicyError
from autoaug.integrations import tables
from autoaug.integrations.corpus import Corpus
from autoaug.integrations.datasets import open_dataset
from autoaug.integrations.policy_loss import PolicyLoss
from autoaug.integrations.retokenizing import Retokenizer, Tokenize, real_tokens, retokenizer
from autoaug.integrations.torch import EpochDataset, Row
from autoaug.integrations.trainer_views import TrainerViews
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.methods import family, text_operations
from autoaug.policy.policy import Policy
from autoaug.registry.loading import load
from autoaug.registry.references import Location, PolicyReference

__all__ = ["apply_policy"]


def apply_policy(
    policy: PolicyReference | Policy,
    trainer: Trainer,
    *,
    text: str | None = None,
    text_pair: str | None = None,
    classes: Any = None,
    tokenize: Tokenize | None = None,
    soft_labels: bool = True,
    mode: Literal["frozen", "replay", "learn"] = "frozen",
    seed: int | None = None,
    text_only: bool = False,
    registry: Location = None,
) -> Trainer:
    """Make `trainer` train with the policy, and return it. Evaluation and prediction stay as they are.

    Its `train_dataset` is a `datasets.Dataset` that still has its text. `mode` is that of `PolicyLoss`.
    """
    policy = load(policy, registry)
    if any(isinstance(callback, _Epochs | TrainerViews) for callback in trainer.callback_handler.callbacks):
        raise PolicyError("This Trainer has a policy already. Make a new Trainer for another one.")
    seed = trainer.args.seed if seed is None else seed
    tokenizer = trainer.processing_class or getattr(trainer.data_collator, "tokenizer", None)
    if family(policy.method) != "text" and not text_only:
        _refuse_own_loss(trainer, "Use PolicyLoss inside that loss, or pass text_only=True.")
        if tokenizer is None:
            raise PolicyError("This policy needs a tokenizer. Give the Trainer processing_class=tokenizer.")
        # After a script's own tokenizing, only the decoded ids show the text that the model gets.
        originals = {}
        if text_operations(policy.method) and tokenize is None:
            table, columns = open_dataset(trainer.train_dataset, text, text_pair, None)
            texts, _, pairs = tables.read_roles(table, columns)
            policy = policy.fit(texts, pairs)
            tokens = real_tokens(retokenizer(table, columns, tokenizer, None)(texts, pairs))
            originals = dict(zip(tokens, zip(texts, pairs or [None] * len(texts), strict=True), strict=True))
        make_loss = partial(PolicyLoss, policy, tokenizer=tokenizer, mode=mode, seed=seed)
        TrainerViews(trainer, make_loss, originals).attach()
        return trainer

    table, columns = open_dataset(trainer.train_dataset, text, text_pair, None)
    feature = trainer.train_dataset.features[columns.label]  # type: ignore[union-attr]
    options = {"classes": classes, "feature": feature, "model": trainer.model, "text_only": text_only}
    corpus = Corpus(policy, *tables.read_roles(table, columns), seed=seed, **options)
    if isinstance(corpus.labels[0], str):
        raise PolicyError("Trainer needs class ids, not names. Use dataset.class_encode_column(...) first.")
    encode = retokenizer(table, columns, tokenizer, tokenize)
    soft = soft_labels and corpus.is_soft
    own_loss = soft and not corpus.is_tagged  # A multi-label model's own loss takes soft targets.
    if own_loss:
        _refuse_own_loss(trainer, "Pass soft_labels=False to give it hard labels.")
    dataset = _TokenizedDataset(corpus, encode, soft)
    _refuse_lost_inputs(trainer, {*table.column_names} - {*dataset[0], columns.label})

    trainer.train_dataset = dataset
    trainer.add_callback(_Epochs(dataset))
    if own_loss:
        trainer.compute_loss_func = _SoftLoss(trainer.args.label_smoothing_factor)
    return trainer


class _TokenizedDataset(EpochDataset):
    """Rows as the script's own collator expects them."""

    def __init__(self, corpus: Corpus, encode: Retokenizer, soft: bool) -> None:
        super().__init__(corpus)
        self._encode, self._soft = encode, soft
        self.set_epoch(0)

    def _rows(self, rows: AugmentedRows) -> list[Row]:
        labels: list[Any]
        if not rows.classes:
            labels = [float(target) for target in rows.targets]
        elif self._corpus.is_tagged:
            labels = rows.targets if self._soft else list(map(_unsmoothed, rows.targets))
        else:
            labels = rows.targets if self._soft else rows.labels
        columns = self._encode(rows.texts, rows.pairs) | {"labels": labels}
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _unsmoothed(target: list[float]) -> list[float]:
    top = max(target)
    return [float(0 < share == top) for share in target]


@dataclass(eq=False)
class _Epochs(TrainerCallback):
    dataset: EpochDataset

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.dataset.set_epoch(int(state.epoch or 0))  # A fraction when training resumes.


@dataclass(frozen=True)
class _SoftLoss:
    """Given float labels, the model's own loss would silently be that of a multi-label task."""

    smoothing: float

    def __call__(self, outputs: Any, labels: torch.Tensor, num_items_in_batch: Any = None) -> torch.Tensor:
        logits = outputs["logits"] if isinstance(outputs, dict) else outputs[0]
        losses = functional.cross_entropy(
            logits.float(), labels, reduction="sum", label_smoothing=self.smoothing
        )
        # Trainer counts the cells of one optimiser step's labels, and a soft label has one for each class.
        cells = labels.numel() if num_items_in_batch is None else num_items_in_batch
        return losses * (labels.numel() / len(labels)) / cells


def _refuse_own_loss(trainer: Trainer, fix: str) -> None:
    if (
        trainer.compute_loss_func
        or getattr(trainer.compute_loss, "__func__", None) is not Trainer.compute_loss
    ):
        raise PolicyError(f"This Trainer has a loss of its own, which the policy's would replace. {fix}")


def _refuse_lost_inputs(trainer: Trainer, dropped: set[Any]) -> None:
    if lost := sorted(dropped & {*inspect.signature(trainer.model.forward).parameters}):  # type: ignore[union-attr]
        raise PolicyError(
            f"The model reads the column {lost[0]!r}, which edited rows would lack. "
            "Pass tokenize= a function that makes it from the text."
        )
