"""An encoder, its pooling and a head."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import nn

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task
from autoaug.data.tasks.base import Prediction
from autoaug.training.devices import gains_from_bfloat16
from autoaug.training.encoder import Encoder
from autoaug.training.frozen import FrozenOutputs, frozen_outputs, hidden_above_frozen
from autoaug.training.pooled_classifier import feature_width, make_head, pool
from autoaug.training.tokens import Tokens

_TEXTS_AT_ONCE = 4096

Texts = tuple[Sequence[str], Sequence[str] | None]  # With the second texts of pairs, if there are any.


@dataclass(frozen=True)
class Output:
    logits: torch.Tensor  # (texts, outputs)
    features: torch.Tensor  # (texts, `Classifier.width`), what the head was given.
    hidden: torch.Tensor  # (texts, length, the encoder's width)


class Classifier(nn.Module):
    def __init__(self, encoder: Encoder, task: Task, recipe: Recipe) -> None:
        super().__init__()
        self.encoder = encoder
        self.task = task
        self.recipe = recipe
        self.network = encoder.network
        self.tokenizer = encoder.tokenizer
        self.pooling = _pooling(recipe, encoder)
        self.projection = encoder.projection if recipe.pooling.endswith("own") else nn.Sequential()
        self.width = feature_width(self.pooling, self.projection, encoder.width)
        self.head = _head(recipe, encoder, self.width, task.outputs).to(encoder.device)
        self._known: FrozenOutputs = {}
        self.mixed_precision = recipe.precision == "auto" and gains_from_bfloat16(encoder.device)

    def tokenize(self, texts: Sequence[str], pairs: Sequence[str] | None) -> Tokens:
        return self.encoder.tokenize(texts, pairs, self.recipe.max_length)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encoder.embed(ids)

    def forward(self, embeddings: torch.Tensor, mask: torch.Tensor, types: torch.Tensor | None) -> Output:
        with self.precision():
            return self._output(self.encoder.hidden(embeddings, mask, types), mask)

    def read(self, tokens: Tokens) -> Output:
        return self._read(tokens, self._known)

    def _read(self, tokens: Tokens, known: FrozenOutputs) -> Output:
        only_reads = not (self.training or self.mixed_precision or torch.is_grad_enabled())
        if only_reads and self.encoder.is_cpu_bert and not known:
            return self._output(self.encoder.unpadded(tokens), tokens.mask)
        if not known or self.training:  # With dropout, even frozen layers give something new each time.
            return self(self.embed(tokens.ids), tokens.mask, tokens.types)
        with self.precision():
            return self._output(hidden_above_frozen(self.encoder, tokens, known), tokens.mask)

    def _output(self, hidden: torch.Tensor, mask: torch.Tensor) -> Output:
        with torch.autocast(self.encoder.device.type, enabled=False):
            hidden = hidden.float()
            features = pool(self.pooling, self.projection, hidden, mask)
            return Output(self.head(features), features, hidden)

    @contextmanager
    def rereading(self, sets: Iterable[Texts]) -> Iterator[None]:
        """Inside, `read` skips the frozen layers for the texts of these sets."""
        self.eval()
        with self.precision():
            for texts, pairs in sets if self.encoder.frozen_depth else ():
                distinct, _ = _distinct(texts, pairs)
                if len(distinct[0]) <= _TEXTS_AT_ONCE:
                    self._known |= frozen_outputs(self.encoder, self.tokenize(*distinct))
        try:
            yield
        finally:
            self._known = {}

    def precision(self) -> torch.autocast:
        """A block whose passes run in bfloat16, where the recipe and the hardware allow it."""
        return torch.autocast(self.encoder.device.type, torch.bfloat16, enabled=self.mixed_precision)

    @torch.no_grad()
    def features(self, texts: Sequence[str], pairs: Sequence[str] | None) -> torch.Tensor:
        """Without dropout. A text that occurs several times is read once."""
        self.eval()
        (texts, pairs), order = _distinct(texts, pairs)
        features = torch.empty(len(texts), self.width, device=self.encoder.device)
        with self.precision(), self.encoder.kernels.keeping_rounded_weights():
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                part = slice(start, start + _TEXTS_AT_ONCE)
                tokens = self.tokenize(texts[part], pairs and pairs[part])
                features[part] = self._features(tokens, whole_set=len(texts) <= _TEXTS_AT_ONCE)
        return features[order]

    def _features(self, tokens: Tokens, whole_set: bool) -> torch.Tensor:
        def compute(known: FrozenOutputs) -> torch.Tensor:
            features = torch.empty(len(tokens), self.width, device=self.encoder.device)
            for batch in tokens.batches():
                features[batch] = self._read(tokens.take(batch), known).features
            return features

        if self.encoder.untrained:
            what, size = ("features", self.pooling, len(self.projection)), len(tokens) * self.width * 4
            return self.encoder.memory.recall(what, tokens, size, lambda: compute({}))
        # The parts of a larger set would only push each other out of the memory.
        return compute(frozen_outputs(self.encoder, tokens) if whole_set else {})

    @torch.no_grad()
    def logits(self, texts: Sequence[str], pairs: Sequence[str] | None) -> torch.Tensor:
        logits = self.head(self.features(texts, pairs))
        if not logits.isfinite().all():
            raise FloatingPointError("the model's outputs are NaN or infinite")
        return logits

    def predict(self, rows: Rows) -> list[Prediction]:
        return self.task.predictions(self.logits(rows.texts, rows.pairs))


def _distinct(texts: Sequence[str], pairs: Sequence[str] | None) -> tuple[Texts, list[int]]:
    """The rows without their repeats, and each row's place among them."""
    places: dict[tuple[str, str], int] = {}
    rows = zip(texts, pairs or [""] * len(texts), strict=True)
    order = [places.setdefault(row, len(places)) for row in rows]
    return ([text for text, _ in places], [second for _, second in places] if pairs else None), order


def _pooling(recipe: Recipe, encoder: Encoder) -> str:
    """As `pool` takes it."""
    if recipe.pooling == "first" and encoder.causal:
        return "last"  # The only token that has seen the whole text, and the one that stock classifiers take.
    return recipe.pooling.replace("own", encoder.settings.pooling)


def _head(recipe: Recipe, encoder: Encoder, width: int, outputs: int) -> nn.Sequential:
    head = make_head(recipe.head, width, outputs)
    if len(head) == 1:
        # A random head would spend the first of very few steps pushing noise into the encoder.
        for value in head.parameters():
            nn.init.zeros_(value)
    elif (
        recipe.head == "pooler"
        and width == encoder.width
        and (pooler := getattr(encoder.network, "pooler", None))
    ):
        head[0].load_state_dict(getattr(pooler, "dense", pooler).state_dict())
    return head
