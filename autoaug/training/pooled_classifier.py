"""A text encoder with its pooling and a head, for `transformers.pipeline`.

This file is copied into each saved model that can't be a stock classifier, and so imports nothing from
autoaug.
"""

from collections.abc import Iterable
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel, TextClassificationPipeline
from transformers.modeling_outputs import SequenceClassifierOutput


def make_head(kind: str, width: int, outputs: int) -> torch.nn.Sequential:
    last = torch.nn.Linear(width, outputs)
    if kind in ("linear", "logistic"):
        return torch.nn.Sequential(last)
    first = torch.nn.Linear(width, width)
    if kind == "gelu":
        return torch.nn.Sequential(first, torch.nn.Dropout(0.2), torch.nn.GELU(), last)
    return torch.nn.Sequential(first, torch.nn.Tanh(), torch.nn.Dropout(0.1), last)


def mean_pool(hidden: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def make_projection(layers: Iterable[dict[str, Any]]) -> torch.nn.Sequential:
    """What a sentence-transformers model does to the pooled vector."""
    made: list[torch.nn.Module] = []
    for layer in layers:
        if layer["kind"] == "normalize":
            made.append(_Normalize())
        else:
            made.append(torch.nn.Linear(layer["in_features"], layer["out_features"], layer["bias"]))
            made.append(getattr(torch.nn, layer["activation"])())
    return torch.nn.Sequential(*made)


class _Normalize(torch.nn.Module):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(features)


def feature_width(kind: str, projection: torch.nn.Sequential, hidden_size: int) -> int:
    dense = [layer for layer in projection if isinstance(layer, torch.nn.Linear)]
    return dense[-1].out_features if dense else hidden_size * len(kind.split("+"))


def pool(kind: str, projection: torch.nn.Module, hidden: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """`kind` is one way to pool, or several joined by "+". After "unit-" the result has length 1."""
    parts = [_pool(part, hidden, mask) for part in kind.removeprefix("unit-").split("+")]
    features = projection(torch.cat(parts, dim=1))
    return torch.nn.functional.normalize(features) if kind.startswith("unit-") else features


def _pool(kind: str, hidden: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    if kind == "mean":
        return mean_pool(hidden, mask)
    if kind == "root-mean":
        return mean_pool(hidden, mask) * mask.sum(dim=1, keepdim=True).sqrt()
    if kind == "max":
        return hidden.masked_fill(mask[..., None] == 0, -torch.inf).amax(dim=1)
    # Counted from 1, and 0 for padding, which a pipeline may put on either side.
    positions = mask.long().cumsum(dim=1) * mask
    weights = {"first": positions == 1, "last": positions == positions.amax(dim=1, keepdim=True)}
    return mean_pool(hidden, positions if kind == "weighted-mean" else weights[kind])


def prepared(text: str, prompt: str, lower_case: bool) -> str:
    """The text as the tokenizer is given it."""
    return (prompt + text).lower() if lower_case else prompt + text


class PooledConfig(PreTrainedConfig):
    model_type = "autoaug-pooled"

    backbone: dict[str, Any] | None = None  # The encoder's own configuration.
    pooling: str = "mean"
    projection: list[dict[str, Any]] | None = None
    prompt: str = ""
    lower_case: bool = False
    head: str = "linear"


class PooledClassifier(PreTrainedModel):
    config_class = PooledConfig
    base_model_prefix = "network"

    def __init__(self, config: PooledConfig) -> None:
        super().__init__(config)
        self.network = AutoModel.from_config(AutoConfig.for_model(**config.backbone or {}))
        self.projection = make_projection(config.projection or ())
        width = feature_width(config.pooling, self.projection, self.network.config.hidden_size)
        self.head = make_head(config.head, width, len(config.id2label or ()))
        self.post_init()

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None = None, **inputs: Any
    ) -> SequenceClassifierOutput:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        hidden = self.network(input_ids=input_ids, attention_mask=mask, **inputs).last_hidden_state
        features = pool(self.config.pooling, self.projection, hidden, mask)
        return SequenceClassifierOutput(logits=self.head(features))


class TruncatingPipeline(TextClassificationPipeline):
    """Reads texts as training did: after the model's prompt, and cut at the same length."""

    def preprocess(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        prompt, lower_case = self.model.config.prompt, self.model.config.lower_case
        if isinstance(inputs, list) and len(inputs) == 1 and len(inputs[0]) == 2:  # The older form of a pair.
            inputs = dict(zip(("text", "text_pair"), inputs[0], strict=True))
        if isinstance(inputs, str):
            inputs = prepared(inputs, prompt, lower_case)
        elif isinstance(inputs, dict):
            prompts = {
                side: before
                for side, before in (("text", prompt), ("text_pair", ""))
                if inputs.get(side) is not None
            }
            inputs = inputs | {side: prepared(inputs[side], prompts[side], lower_case) for side in prompts}
        return super().preprocess(inputs, **{"truncation": True, **options})
