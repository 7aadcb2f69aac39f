"""The kinds of policy. A field has the same name here, in a search space and in the stored JSON."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from autoaug.schema import Fraction, Frozen

TextOperation = Literal[
    "synonym",
    "insert",
    "swap",
    "delete",
    "aeda",
    "tfidf_insert",
    "tfidf_substitute",
    "masked_lm",
    "back_translation",
]
Copies = Annotated[int, Field(ge=1, le=32)]


class Edit(Frozen):
    weight: NonNegativeFloat = 1.0  # Relative to the other operations.
    magnitude: Fraction = 0.1


class NoAugmentation(Frozen):
    kind: Literal["none"] = "none"


class SoftEda(Frozen):
    """Choi et al. 2024: copies made by one operation, with smoothed targets."""

    kind: Literal["soft-eda"] = "soft-eda"
    probability: Fraction = 1.0
    copies: Copies = 1
    operations: dict[TextOperation, Edit]
    original_smoothing: Fraction = 0.0
    copy_smoothing: Fraction = 0.0


class Step(Frozen):
    operation: TextOperation
    probability: Fraction
    magnitude: Fraction


class TextAutoAugment(Frozen):
    """Ren et al. 2021: each copy goes through the steps of one sub-policy."""

    kind: Literal["text-autoaugment"] = "text-autoaugment"
    copies: Copies = 1
    sub_policies: tuple[tuple[Step, ...], ...] = Field(min_length=1)


class Perturbation(Frozen):
    """A second view of each batch, made on its word embeddings."""

    kind: Literal["perturbation"] = "perturbation"
    operation: Literal["cutoff", "adversarial", "noise", "mixup"]
    magnitude: PositiveFloat
    loss: Literal["task", "consistency"] = "task"
    after: TextOperation | None = None  # An edit of the text that comes first.


DndOperation = Literal["cutoff", "adversarial", "noise", "eda", "masked_lm", "back_translation"]


class Stage(Frozen):
    probabilities: dict[DndOperation, Fraction]
    magnitudes: dict[DndOperation, PositiveFloat]
    gate: Fraction


class Snapshot(Frozen):
    progress: Fraction  # The share of training that was done.
    sub_policies: tuple[tuple[Stage, ...], ...]


class Dnd(Frozen):
    """Kim et al. 2022: a policy learned together with the model."""

    kind: Literal["dnd"] = "dnd"
    mode: Literal["learn", "frozen", "replay"] = "learn"
    pool: tuple[DndOperation, ...] = Field(("cutoff", "adversarial", "noise", "eda"), min_length=1)
    update_interval: PositiveInt = 1
    policy_rate: PositiveFloat = 1e-3
    difficulty_weight: NonNegativeFloat = 1.0
    similarity_weight: NonNegativeFloat = 0.5
    reconstruction_weight: NonNegativeFloat = 0.05
    reweight: bool = True
    word_magnitude: Fraction = 0.15  # Of EDA and masked-language-model replacement, which is not learned.
    trajectory: tuple[Snapshot, ...] = ()  # What was learned; the last entry is the final policy.


Method = Annotated[
    NoAugmentation | SoftEda | TextAutoAugment | Perturbation | Dnd, Field(discriminator="kind")
]
Family = Literal["text", "perturbation", "dnd"]


def family(method: Method) -> Family:
    """`augment` applies the text family in full. The others act inside the training loop."""
    return method.kind if isinstance(method, Perturbation | Dnd) else "text"
