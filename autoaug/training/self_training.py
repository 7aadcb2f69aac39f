"""Soft labels for unlabelled texts, from a model that was trained without them."""

import math
from collections import Counter

import torch

from autoaug.config.recipe import SelfTraining
from autoaug.data.rows import Rows
from autoaug.policy.augmented import AugmentedRows
from autoaug.training.classifier import Classifier

GUESSED = "guessed"  # The operation of such a row.
_ALIGNMENT_ROUNDS = 10


def guessed_rows(
    teacher: Classifier, labelled: Rows, unlabeled: Rows, settings: SelfTraining
) -> AugmentedRows:
    classes, sizes = teacher.task.classes, Counter(labelled.labels)
    logits = teacher.logits(unlabeled.texts, unlabeled.pairs).cpu() / settings.temperature
    targets = aligned(logits, torch.tensor([float(sizes[label]) for label in classes]))
    sureness, guesses = targets.max(dim=1)
    kept: list[int] = []
    surest_first = sureness.argsort(descending=True, stable=True)
    # Class by class, or the easy classes would crowd out the others.
    for guess in guesses.unique():
        members = surest_first[guesses[surest_first] == guess]
        kept += members[: math.ceil(settings.share * len(members))].tolist()
    rows = unlabeled.take(kept)
    return AugmentedRows(
        texts=rows.texts,
        pairs=rows.pairs or [None] * len(rows),
        targets=targets[kept].tolist(),
        labels=[classes[index] for index in guesses[kept].tolist()],
        source=[None] * len(rows),
        ops=[GUESSED] * len(rows),
        classes=classes,
    )


def aligned(logits: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    """Probabilities with the labels' class shares, so that a model's bias does not feed itself."""
    shares = logits.log_softmax(dim=1)
    for _ in range(_ALIGNMENT_ROUNDS):
        shares = (shares + sizes.clamp(min=1e-3).log() - shares.logsumexp(dim=0)).log_softmax(dim=1)
    return shares.exp()
