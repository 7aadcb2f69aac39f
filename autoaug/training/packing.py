"""Laying several short texts end to end in one row, so that no work is spent on padding."""

import heapq
from dataclasses import dataclass

import numpy as np
import torch

# Attention costs the square of a row's width, so several narrow rows beat one wide one.
_WIDTH = 56
# Matrix kernels are compiled for each shape, so widths are rounded up to keep the shapes few.
_WIDTH_STEP = 4


@dataclass(frozen=True)
class Packing:
    """How a padded batch of shape (texts, length) maps onto (packed rows, width), and back."""

    slots: torch.Tensor  # For each packed slot, its index in the flattened padded batch.
    positions: torch.Tensor  # For each packed slot, its position within its text.
    owners: torch.Tensor  # For each packed slot, its text, or -1 for filler.
    homes: torch.Tensor  # For each padded token, its index in the flattened packed batch.

    def pack(self, padded: torch.Tensor) -> torch.Tensor:
        return _gather(padded, self.slots)

    def unpack(self, packed: torch.Tensor) -> torch.Tensor:
        return _gather(packed, self.homes)

    @property
    def visible(self) -> torch.Tensor:
        """Shape (packed rows, width, width): true where one slot may attend to another."""
        return self.owners[:, :, None] == self.owners[:, None, :]


def plan_packing(mask: torch.Tensor) -> Packing:
    """Place the longest text first, each in the emptiest row. Tokens that `mask` hides are left out."""
    kept = mask.cpu().numpy().astype(bool)
    lengths = kept.sum(axis=1)
    count = int(min(len(kept), max(1, lengths.sum() // max(_WIDTH, lengths.max()))))
    rows = [(0, row) for row in range(count)]
    row_of, start_of = np.zeros((2, len(kept)), dtype=np.int64)
    for text in np.argsort(-lengths, kind="stable"):
        start_of[text], row_of[text] = rows[0]
        heapq.heapreplace(rows, (rows[0][0] + int(lengths[text]), rows[0][1]))
    width = -(-max(rows)[0] // _WIDTH_STEP) * _WIDTH_STEP

    homes = np.where(kept, (row_of * width + start_of)[:, None] + kept.cumsum(axis=1) - 1, 0)
    slots = np.full(count * width, -1)
    slots[homes[kept]] = np.flatnonzero(kept)
    owners = slots // kept.shape[1]
    slots = slots.clip(min=0)
    packed = torch.from_numpy(np.stack([slots, slots % kept.shape[1], owners])).to(mask.device)
    slot_rows, positions, owner_rows = packed.view(3, count, width)
    return Packing(slot_rows, positions, owner_rows, torch.from_numpy(homes).to(mask.device))


def _gather(source: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    return source.flatten(0, 1).index_select(0, index.flatten()).unflatten(0, index.shape)
