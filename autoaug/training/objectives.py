"""What the loop minimises. Methods differ only in this and in the rows that they feed it."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from autoaug.data.tasks import Task
from autoaug.policy.methods import Method
from autoaug.training.classifier import Classifier, Output
from autoaug.training.feed import Batch
from autoaug.training.model import Model


@dataclass(frozen=True)
class Scored:
    """The rows of one view of a batch, as a loss sees them."""

    features: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor | None = None  # None: all count 1.

    def weighted(self, values: torch.Tensor) -> torch.Tensor:
        """`values` has one entry for each row along its last dimension."""
        return values if self.weights is None else values * self.weights


class Objective(nn.Module):
    """Supervised training, which serves every text policy. Parameters of a subclass learn with the head."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def loss(self, model: Classifier, batch: Batch, progress: float) -> torch.Tensor:
        """`progress` is the share of training that is done."""
        return recipe_loss(model, model.read(batch.tokens), batch.targets, batch.weights)

    def after_step(self, model: Model, batch: Batch, progress: float) -> None:
        """Called once the model has been updated."""

    def learned(self) -> Method:
        """The policy as it stands after training."""
        return self.method


def recipe_loss(
    model: Model, output: Output, targets: torch.Tensor, weights: torch.Tensor | None = None
) -> torch.Tensor:
    """The loss of a batch whose rows count by `weights`, or else equally."""
    rows = Scored(output.features, targets, weights)
    return row_losses(model, output.logits, rows, partners=rows).mean()


def row_losses(model: Model, logits: torch.Tensor, rows: Scored, partners: Scored) -> torch.Tensor:
    """Each row's weighted part of the recipe's loss. The all-pairs term compares it with `partners`."""
    kind = model.recipe.loss
    if kind == "all-pairs":
        return all_pairs_losses(model.task, rows, partners)
    losses = rows.weighted(model.task.row_losses(logits, rows.targets))
    return losses + 2 * all_pairs_losses(model.task, rows, partners) if kind == "both" else losses


def all_pairs_losses(task: Task, rows: Scored, partners: Scored) -> torch.Tensor:
    """Pull the cosine of every two rows towards the likeness of their labels.

    The partners are the same rows, perhaps in another view. The mean of the result is the batch's loss.
    """
    cosines = functional.normalize(rows.features) @ functional.normalize(partners.features).T
    wanted, alike = task.likeness(rows.targets, partners.targets)
    errors = (cosines - wanted) ** 2
    different, same = ~alike, alike.clone().fill_diagonal_(False)
    # Averaged apart, or the many pairs of different classes would drown the few of one class.
    shares = same / same.sum().clamp(min=1) + different / different.sum().clamp(min=1)
    return len(errors) * rows.weighted(partners.weighted(errors * shares).sum(dim=1))
