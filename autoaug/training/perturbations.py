"""Operations on padded word embeddings. A baseline gives them a constant magnitude, and DND a parameter."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

Random = np.random.Generator


@dataclass(frozen=True)
class View:
    embeddings: torch.Tensor  # (texts, length, width)
    mask: torch.Tensor
    types: torch.Tensor | None
    reworded: bool = False  # Its tokens no longer stand where the batch's do.

    def take(self, rows: torch.Tensor) -> "View":
        types = None if self.types is None else self.types[rows]
        return View(self.embeddings[rows], self.mask[rows], types, self.reworded)

    def padded_to(self, length: int) -> "View":
        extra = (0, length - self.mask.shape[1])
        types = None if self.types is None else functional.pad(self.types, extra)
        embeddings = functional.pad(self.embeddings, (0, 0, *extra))
        return View(embeddings, functional.pad(self.mask, extra), types, self.reworded)

    def shifted(self, change: torch.Tensor) -> "View":
        return replace(self, embeddings=self.embeddings + change)


def cutoff(view: View, magnitude: torch.Tensor, blank: torch.Tensor, random: Random) -> View:
    """Blank out one span of each text, never its first or last token."""
    inner = (view.mask.sum(dim=1, keepdim=True) - 2).clamp(min=0)
    rounding, offset = _uniform((2, len(inner), 1), view, random)
    # Rounded at random, so that short texts also lose the right share on average.
    length = (magnitude.detach() * inner + rounding).floor().minimum(inner)
    start = 1 + (offset * (inner - length + 1)).floor().minimum(inner - length)
    place = view.mask.cumsum(dim=1) - 1
    span = view.mask & (place >= start) & (place < start + length)
    # The factor is 1. It is there to give the magnitude a gradient, which a span's length can't.
    return view.shifted(magnitude / magnitude.detach() * span[..., None] * (blank - view.embeddings))


def noise(view: View, magnitude: torch.Tensor, random: Random) -> View:
    return view.shifted(magnitude * (2 * _uniform(view.embeddings.shape, view, random) - 1))


def adversarial(view: View, magnitude: torch.Tensor, slope: torch.Tensor) -> View:
    """Move every token by `magnitude` up `slope`, the gradient of the loss."""
    return view.shifted(magnitude * functional.normalize(slope, dim=-1, eps=1e-20))


def mixup(view: View, targets: torch.Tensor, alpha: float, random: Random) -> tuple[View, torch.Tensor]:
    """Mix each text and its target with those of another row."""
    distance = int(random.integers(1, max(len(targets), 2)))
    others = torch.arange(len(targets), device=targets.device).roll(distance)
    share = targets.new_tensor(random.beta(alpha, alpha, len(targets)))
    other = view.take(others)
    own, theirs = (each.embeddings * each.mask[..., None] for each in (view, other))
    types = None if other.types is None or view.types is None else view.types.where(view.mask, other.types)
    mixed = View(theirs.lerp(own, share[:, None, None]), view.mask | other.mask, types)
    return mixed, targets[others].lerp(targets, share if targets.dim() == 1 else share[:, None])


def gated(before: View, after: View, gate: torch.Tensor) -> View:
    """`after` for the rows whose gate is 1, `before` where it is 0, with a gradient for the gate."""
    length = max(before.mask.shape[1], after.mask.shape[1])
    before, after = before.padded_to(length), after.padded_to(length)
    is_open = gate[:, None] > 0
    return View(
        before.embeddings + gate[:, None, None] * (after.embeddings - before.embeddings),
        after.mask.where(is_open, before.mask),
        None if before.types is None or after.types is None else after.types.where(is_open, before.types),
        after.reworded,
    )


def _uniform(shape: tuple[int, ...], view: View, random: Random) -> torch.Tensor:
    """Drawn on the CPU, so that a seed gives the same views on every device."""
    return torch.from_numpy(random.random(shape, dtype=np.float32)).to(view.mask.device)
