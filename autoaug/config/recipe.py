"""How a model is trained, apart from how its rows are augmented."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from autoaug.config.files import locate, read_yaml, validated
from autoaug.policy.added_rows import PseudoLabels
from autoaug.schema import Fraction, Frozen

Sampling = Literal["shuffled", "balanced", "long-tail"]
Length = Annotated[int, Field(ge=8, le=8192)]


class Recipe(Frozen):
    steps: NonNegativeInt | None = None  # With 0, only a logistic head is fitted on the frozen encoder.
    fold_steps: PositiveInt | None = None  # In place of `steps` when a fold is held out.
    epochs: PositiveInt | None = None
    epoch_steps: PositiveInt | None = None  # Default: as many as the original rows fill.
    equal_steps: bool = True  # False lets copies lengthen an epoch, and so add steps.
    patience: PositiveInt | None = None  # Keep the best epoch, and stop after this many worse ones.
    batch_size: PositiveInt = 16
    drop_last: bool = False  # Leave out the short batch that ends a pass over the rows.
    learning_rate: PositiveFloat = 1.5e-4
    head_rate: PositiveFloat | None = None  # Default: the learning rate.
    schedule: Literal["linear", "constant"] = "linear"
    warmup: Fraction = 0.1
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat | None = 1.0
    dropout: bool = True
    loss: Literal["task", "all-pairs", "both"] = "task"
    # own: as the model's sentence-transformers settings say, or else the mean. unit: scaled to length 1.
    pooling: Literal["own", "unit-own", "mean", "unit-mean", "first"] = "own"
    head: Literal["linear", "logistic", "mlp", "gelu", "pooler"] = "linear"
    balanced_head: bool = False  # A logistic head weighs the classes or tags equally, whatever the sampling.
    train_embeddings: bool = False
    frozen_layers: NonNegativeInt = 0
    sampling: Sampling = "shuffled"
    fresh_edits: bool = True  # False makes the copies once, for all epochs.
    max_length: Length = 128
    precision: Literal["auto", "float32"] = "auto"  # auto: bfloat16 where the hardware gains from it.
    self_training: PseudoLabels | None = None  # Serves where the policy has no `unlabeled` settings.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either steps or epochs.")
        if self.fold_steps and not self.steps:
            raise ValueError("fold_steps needs steps above 0.")
        if self.head != "logistic" and (self.steps == 0 or self.loss == "all-pairs"):
            raise ValueError("this recipe never trains its head. Add `head: logistic`.")
        if self.head == "logistic" and self.patience:
            raise ValueError("a logistic head is fitted last, so no epoch can be scored. Remove patience.")
        return self

    def steps_in_epoch(self, originals: int, with_copies: int) -> int:
        batches = (originals if self.equal_steps else with_copies) / self.batch_size
        return self.epoch_steps or (max(1, math.floor(batches)) if self.drop_last else math.ceil(batches))

    def steps_in_all(self, originals: int, with_copies: int) -> int:
        return self.epochs * self.steps_in_epoch(originals, with_copies) if self.epochs else self.steps or 0

    @property
    def in_words(self) -> str:
        if self.steps == 0:
            return "a linear model on top of the encoder, which is left as it is"
        layers = f"all but the lowest {self.frozen_layers} layers" if self.frozen_layers else "all the layers"
        length = f"{self.epochs} epochs" if self.epochs else f"{self.steps} steps"
        return f"{layers} of the encoder, for {length} at a learning rate of {self.learning_rate:g}"

    def lengthened(self, factor: float) -> Self:
        length = "epochs" if self.epochs else "steps"
        return self.model_copy(update={length: math.ceil(factor * getattr(self, length))})

    @property
    def balances_head(self) -> bool:
        return self.balanced_head or self.sampling != "shuffled"

    @property
    def on_a_fold(self) -> Self:
        return self.model_copy(update={"steps": self.fold_steps or self.steps})

    @property
    def copies_add_steps(self) -> bool:
        return bool(self.epochs and not self.equal_steps and not self.epoch_steps)


def load_recipe(name: str) -> Recipe:
    """A shipped recipe by its name, or a user's YAML file."""
    path = locate(name, "jobs/recipes", "recipe")
    return validated(Recipe, read_yaml(path), path)
