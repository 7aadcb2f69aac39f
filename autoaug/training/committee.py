"""The teachers that label unlabelled texts: a linear head on frozen encoders, and the fine-tuned model."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from autoaug import defaults
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task
from autoaug.policy.augmented import AugmentedRows
from autoaug.training.pool import Pool, texts_with_pairs
from autoaug.training.ridge import Ridge


@dataclass(frozen=True)
class Opinion:
    """The committee's, on the texts of the pool that are like the labelled ones."""

    rows: Rows
    logits: torch.Tensor  # Standardised.
    shares: torch.Tensor  # Of each class among these texts, as far as that can be told.
    labelled_shares: torch.Tensor


class Committee:
    def __init__(self, pool: Pool, task: Task, teaching: AugmentedRows) -> None:
        """`teaching` are the labelled rows of one training. No other label reaches the committee."""
        self._task = task
        texts = texts_with_pairs(teaching.texts, teaching.pairs)
        known = teaching.take(
            row for row, text in enumerate(texts) if teaching.origins[row] != "copy" and text in pool.places
        )
        self._features = pool.features_of(known.texts, known.pairs)
        self._targets = torch.tensor(known.targets)
        self._weights, self._origins = np.array(known.weights), np.array(known.origins)
        self._originals = np.flatnonzero(self._origins == "original")
        self._shares = torch.tensor(task.targets([known.labels[row] for row in self._originals], 0)).mean(
            dim=0
        )
        features = pool.features_of(pool.rows.texts, pool.rows.pairs)
        familiar = _familiar(self._features[self._originals], features)
        self.texts, self._pool = pool.rows.take(familiar), features[familiar]

    def held_out_logits(self, trained: list[int], scored: list[int]) -> torch.Tensor:
        """The frozen head's for some of the labelled rows, from the others and the classes' names."""
        rows = np.concatenate([self._originals[trained], np.flatnonzero(self._origins == "class-name")])
        head = Ridge(self._features[rows], penalty=defaults.TEACHER_PENALTY)
        return self._logits(head, self._targets[rows], self._features[self._originals[scored]])

    def opinion(self, fine_tuned: torch.Tensor | None = None, vote: float = 0.0) -> Opinion:
        """`fine_tuned` are that model's logits for `texts`, and `vote` is its share of the say.

        The head is fitted again and again to the committee's own labels. That spreads them over similar
        texts, and gains more than its first fit could show.
        """
        task = self._task

        def joined(logits: torch.Tensor) -> torch.Tensor:
            if fine_tuned is not None:
                logits = (1 - vote) * task.standardised(logits) + vote * task.standardised(fine_tuned)
            return task.standardised(logits)

        head = Ridge(self._features, self._weights, defaults.TEACHER_PENALTY)
        logits = self._logits(head, self._targets, self._pool)
        left_out = head.left_out(task.head_targets(self._targets).numpy())[self._originals]
        shares = self._pool_shares(torch.from_numpy(left_out).float(), logits)
        each = min(1.0, defaults.POOL_WEIGHT * len(self._originals) / len(self._pool))
        weights = np.concatenate([self._weights, np.full(len(self._pool), each)])
        head = Ridge(np.vstack([self._features, self._pool]), weights, defaults.TEACHER_PENALTY)
        for _ in range(defaults.LABELLING_ROUNDS):
            guessed = soft_labels(task, defaults.SHARPNESS * joined(logits), shares)
            logits = self._logits(head, torch.cat([self._targets, guessed]), self._pool)
        return Opinion(self.texts, joined(logits), shares, self._shares)

    def _logits(self, head: Ridge, targets: torch.Tensor, features: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(head.predictions(self._task.head_targets(targets).numpy(), features)).float()

    def _pool_shares(self, labelled: torch.Tensor, pool: torch.Tensor) -> torch.Tensor:
        """The labels' shares, unless the head answers differently in the pool by more than luck allows."""
        task = self._task
        chances = task.probabilities(defaults.SHARPNESS * task.standardised(torch.cat([labelled, pool])))
        ours, theirs = chances[: len(labelled)], chances[len(labelled) :]
        floor = 0.2 / task.outputs  # Or a class that is never answered would decide it all.
        shift = (theirs.mean(dim=0) + floor).log() - (ours.mean(dim=0) + floor).log()
        luck = ours.var(dim=0, correction=0) / len(ours) / (ours.mean(dim=0) + floor) ** 2
        real = (1 - luck.mean() / shift.square().mean().clamp(min=1e-9)).clamp(min=0)
        shares = self._shares * (defaults.SHIFT_CORRECTION * real * shift).exp()
        return shares * self._shares.sum() / shares.sum().clamp(min=1e-9)


def soft_labels(task: Task, logits: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    """Aligned to the shares. A few texts can't be expected to keep to them, so they are moved less."""
    pull = len(logits) / (len(logits) + task.outputs)
    return task.aligned(logits, pull * shares + (1 - pull) * task.probabilities(logits).mean(dim=0))


def vote_for(lead: float) -> float:
    """The fine-tuned model's, from how far its held-out score is ahead of the frozen head's."""
    return 1 / (1 + math.exp((defaults.LEAD_FOR_HALF_THE_VOTE - lead) / defaults.VOTE_SCALE))


def _familiar(labelled: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """The places of the texts that a linear model can't tell from the labelled ones."""
    counts = [len(labelled), len(pool)]
    weights, sides = np.repeat([1, counts[0] / counts[1]], counts), np.repeat([[1.0], [0.0]], counts, axis=0)
    likeness = Ridge(np.vstack([labelled, pool]), weights, defaults.STRANGER_PENALTY).left_out(sides)[:, 0]
    least = np.quantile(likeness[: counts[0]], defaults.STRANGER_QUANTILE)
    return np.flatnonzero(likeness[counts[0] :] >= min(least, likeness[counts[0] :].max()))
