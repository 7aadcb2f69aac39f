"""A policy in SetFit's `Trainer`."""

import warnings
from typing import Any

from autoaug.errors import PolicyError
from autoaug.integrations.corpus import are_soft
from autoaug.integrations.datasets import augment_dataset, open_dataset
from autoaug.policy.policy import Policy
from autoaug.registry.references import Location, PolicyReference

__all__ = ["apply_policy"]


def apply_policy(
    policy: PolicyReference | Policy,
    trainer: Any,
    *,
    classes: Any = None,
    seed: int | None = None,
    text_only: bool = False,
    registry: Location = None,
) -> Any:
    """Augment the trainer's training rows, once, and return it. SetFit can use hard labels only."""
    table, columns = open_dataset(trainer.train_dataset, "text", None, "label")
    if columns.text_pair is not None:
        raise PolicyError("SetFit classifies single texts, not pairs. Use Trainer or a PyTorch loop.")
    dataset = augment_dataset(
        policy,
        trainer.train_dataset,
        text="text",
        label="label",
        classes=trainer.model.labels if classes is None else classes,
        seed=trainer.args.seed if seed is None else seed,
        text_only=text_only,
        registry=registry,
    )
    targets = list(dataset["augmented_target" if "target" in table.column_names else "target"])
    if not isinstance(targets[0], list):
        raise PolicyError("SetFit needs classes, and these labels are scores. Use Trainer or a PyTorch loop.")
    if are_soft(targets):
        warnings.warn(
            "SetFit can't use soft labels, so it gets this policy's rows with hard ones.", stacklevel=2
        )
    trainer.train_dataset = dataset
    return trainer
