"""A policy in a stock Hugging Face `Trainer`."""

import inspect
from dataclasses import dataclass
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
    if any(isinstance(callback, _Epochs | _Views) for callback in trainer.callback_handler.callbacks):
        raise PolicyError("This Trainer has a policy already. Make a new Trainer for another one.")
    seed = trainer.args.seed if seed is None else seed
    tokenizer = trainer.processing_class or getattr(trainer.data_collator, "tokenizer", None)
    if family(policy.method) != "text" and not text_only:
        _refuse_own_loss(trainer, "Use PolicyLoss inside that loss, or pass text_only=True.")
        _apply_views(policy, trainer, tokenizer, (text, text_pair), mode, seed)
        return trainer

    table, columns = open_dataset(trainer.train_dataset, text, text_pair, None)
    feature = trainer.train_dataset.features[columns.label]  # type: ignore[union-attr]
    options = {"classes": classes, "feature": feature, "model": trainer.model, "text_only": text_only}
    corpus = Corpus(policy, *tables.read_roles(table, columns), seed=seed, **options)
    if isinstance(corpus.labels[0], str):
        raise PolicyError("Trainer needs class ids, not names. Use dataset.class_encode_column(...) first.")
    encode = retokenizer(table, columns, tokenizer, tokenize)
    soft = soft_labels and corpus.is_soft
    if soft:
        _refuse_own_loss(trainer, "Pass soft_labels=False to give it hard labels.")
    dataset = _TokenizedDataset(corpus, encode, soft)
    _refuse_lost_inputs(trainer, {*table.column_names} - {*dataset[0], columns.label})

    trainer.train_dataset = dataset
    trainer.add_callback(_Epochs(dataset))
    if soft:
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
        else:
            labels = rows.targets if self._soft else rows.labels
        columns = self._encode(rows.texts, rows.pairs) | {"labels": labels}
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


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


def _apply_views(
    policy: Policy,
    trainer: Trainer,
    tokenizer: Any,
    named: tuple[str | None, str | None],
    mode: Any,
    seed: int,
) -> None:
    if tokenizer is None:
        raise PolicyError("This policy needs the Trainer's tokenizer. Give it processing_class=tokenizer.")
    originals = {}
    if text_operations(policy.method):
        # Decoded ids have lost their case and spacing, and with them what protects a URL or an id.
        table, columns = open_dataset(trainer.train_dataset, *named, None)
        if "input_ids" in table.column_names:
            texts, _, pairs = tables.read_roles(table, columns)
            policy = policy.fit(texts, pairs)
            sides = zip(texts, pairs or [None] * len(texts), strict=True)
            originals = dict(zip(real_tokens(table), sides, strict=True))
    views = _Views(trainer, lambda model: PolicyLoss(policy, model, tokenizer, mode, seed), originals)
    trainer.add_callback(views)
    # `compute_loss_func` sees only outputs, and these policies run the model themselves.
    trainer.compute_loss = views.compute_loss  # type: ignore[method-assign]
    trainer.loss_is_scaled_for_ga = False


class _Views(TrainerCallback):
    def __init__(self, trainer: Trainer, make_loss: Any, originals: dict[tuple[int, ...], Any]) -> None:
        self._trainer, self._make_loss, self._originals = trainer, make_loss, originals
        self._plain_loss = trainer.compute_loss
        self._loss: PolicyLoss = make_loss(trainer.model)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._loss = self._make_loss(self._trainer.model)  # `model_init` makes a new model for each run.

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **options: Any) -> Any:
        if return_outputs or not model.training:
            return self._plain_loss(model, inputs, return_outputs, **options)
        texts = pairs = None
        if self._originals:
            tokens = real_tokens(inputs)
            if all(row in self._originals for row in tokens):  # A collator may have changed them.
                texts, pairs = zip(*(self._originals[row] for row in tokens), strict=True)
                pairs = None if pairs[0] is None else pairs
        labels, smoothing = inputs["labels"], self._trainer.args.label_smoothing_factor
        if smoothing and not labels.is_floating_point():
            count = self._trainer.model.config.num_labels  # type: ignore[union-attr]
            labels = functional.one_hot(labels, count) * (1 - smoothing) + smoothing / count
        progress = self._trainer.state.global_step / self._trainer.state.max_steps
        return self._loss({**inputs, "labels": labels}, progress, texts=texts, pairs=pairs, model=model)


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
