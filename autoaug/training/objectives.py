"""What the loop minimises. Methods differ only in this and in the rows that they feed it."""

import torch
from torch import nn
from torch.nn import functional

from autoaug.policy.methods import Method
from autoaug.training.classifier import Classifier, Output
from autoaug.training.feed import Batch
from autoaug.training.model import Model


class Objective(nn.Module):
    """Supervised training, which serves every text policy. Parameters of a subclass learn with the head."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def loss(self, model: Classifier, batch: Batch, progress: float) -> torch.Tensor:
        """`progress` is the share of training that is done."""
        return recipe_loss(model, model.read(batch.tokens), batch.targets)

    def after_step(self, model: Model, batch: Batch, progress: float) -> None:
        """Called once the model has been updated."""

    def learned(self) -> Method:
        """The policy as it stands after training."""
        return self.method


def recipe_loss(model: Model, output: Output, targets: torch.Tensor) -> torch.Tensor:
    kind = model.recipe.loss
    if kind == "all-pairs":
        return all_pairs_loss(output.features, targets)
    loss = model.task.row_losses(output.logits, targets).mean()
    return loss + 2 * all_pairs_loss(output.features, targets) if kind == "both" else loss


def all_pairs_loss(features: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Pull the cosine of every two rows towards the chance that they share a class."""
    unit = functional.normalize(features)
    errors = (unit @ unit.T - targets @ targets.T) ** 2
    classes = targets.argmax(dim=1)
    different = classes[:, None] != classes
    same = (~different).fill_diagonal_(False)
    # Averaged apart, or the many pairs of different classes would drown the few of one class.
    return torch.stack([(errors * kind).sum() / kind.sum().clamp(min=1) for kind in (same, different)]).sum()
