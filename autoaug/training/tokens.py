"""Texts as padded tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch


@dataclass(frozen=True)
class Tokens:
    """Each tensor has shape (texts, length), padded on the right."""

    ids: torch.Tensor
    mask: torch.Tensor  # Boolean.
    types: torch.Tensor | None  # Which side of a pair, for the models that take it.

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, indices: torch.Tensor) -> "Tokens":
        mask = self.mask[indices]
        length = int(mask.sum(dim=1).max())
        types = None if self.types is None else self.types[indices, :length]
        return Tokens(self.ids[indices, :length], mask[:, :length], types)


def tokenize(
    tokenizer: Any, texts: Sequence[str], pairs: Sequence[str] | None, max_length: int, device: torch.device
) -> Tokens:
    encoded = encode(tokenizer, texts, pairs, max_length)
    lengths = np.array([len(ids) for ids in encoded["input_ids"]])
    mask = np.arange(lengths.max()) < lengths[:, None]

    def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
        array = np.full(mask.shape, filler, dtype=np.int64)
        array[mask] = np.concatenate(rows)
        return torch.from_numpy(array).to(device)

    types = padded(encoded["token_type_ids"], 0) if "token_type_ids" in encoded else None
    ids = padded(encoded["input_ids"], tokenizer.pad_token_id or 0)
    return Tokens(ids, torch.from_numpy(mask).to(device), types)


def encode(tokenizer: Any, texts: Sequence[str], pairs: Sequence[str] | None, max_length: int) -> Any:
    second = None if pairs is None else list(pairs)
    return tokenizer(list(texts), second, truncation=True, max_length=max_length, return_attention_mask=False)
