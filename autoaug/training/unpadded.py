"""Reading texts with a BERT on a CPU, in little more time than its linear layers take. It can't train.

The tokens of all the texts lie in one list, so no linear layer is given padding. Neighbours of one length
form a block, whose attention needs no mask and spends nothing on the tokens of other texts.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch.nn import functional

_LEAST_FUSED_LENGTH = 20  # On shorter texts, torch's fused attention is slower than its three steps.


@torch.no_grad()
def through_layers(layers: Iterable[Any], hidden: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """`hidden` has shape (tokens, width), and holds texts of these lengths one after another."""
    blocks = list(
        zip(*(each.tolist() for each in lengths.unique_consecutive(return_counts=True)), strict=True)
    )
    for layer in layers:
        hidden = _added(layer.attention.output, _attended(layer.attention.self, hidden, blocks), hidden)
        hidden = _added(layer.output, layer.intermediate(hidden), hidden)
    return hidden


def _attended(attention: Any, hidden: torch.Tensor, blocks: list[tuple[int, int]]) -> torch.Tensor:
    """Each block is a length, and the number of its texts."""
    parts = [part(hidden) for part in (attention.query, attention.key, attention.value)]
    sizes = [length * texts for length, texts in blocks]
    for (length, texts), *block in zip(blocks, *(part.split(sizes) for part in parts), strict=True):
        shape = texts, length, attention.num_attention_heads, -1
        query, key, value = (each.view(shape).transpose(1, 2) for each in block)
        if length >= _LEAST_FUSED_LENGTH:
            query.copy_(functional.scaled_dot_product_attention(query, key, value))
        else:
            query.copy_((query @ key.mT).mul_(query.shape[-1] ** -0.5).softmax(dim=-1) @ value)
    return parts[0]  # The answers have taken the places of the queries.


def _added(output: Any, update: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
    return output.LayerNorm(output.dense(update).add_(residual))
