"""The kinds of policy. A field has the same name here, in a search space and in the stored JSON."""

from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from autoaug.edits.operations import GENERATED, NEED_SYNONYMS
from autoaug.edits.own.registering import checked_name
from autoaug.policy.added_rows import ExtraRows, PseudoLabels, SourceName, WithAddedRows
from autoaug.schema import Fraction, Frozen

TextOperation = Annotated[str, AfterValidator(checked_name)]  # Built in, or a user's own.
Copies = Annotated[int, Field(ge=1, le=32)]


class Edit(Frozen):
    weight: NonNegativeFloat = 1.0  # Relative to the other operations.
    magnitude: Fraction = 0.1


class NoAugmentation(WithAddedRows):
    """It makes no rows of its own. With no added rows either, it is plain training."""

    kind: Literal["none"] = "none"


class ClassNames(Frozen):
    """Rows made from what each class is called."""

    templates: tuple[str, ...] = Field(("{name}", "This is about {name}.", "It was {name}."), min_length=1)
    weight: int = Field(3, ge=0, le=64)  # Rows for each class. They take the templates in turn.
    at_least: int = Field(0, ge=0, le=1024)  # Rows in all: few classes get more each, unless `weight` is 0.
    smoothing: Fraction = 0.0

    @field_validator("templates")
    @classmethod
    def _hold_the_name(cls, templates: tuple[str, ...]) -> tuple[str, ...]:
        for template in templates:
            if "{name}" not in template:
                raise ValueError(f"the template {template!r} needs {{name}} where the class's name goes")
        return templates


class SoftEda(WithAddedRows):
    """Choi et al. 2024: copies made by one operation, with smoothed targets."""

    kind: Literal["soft-eda"] = "soft-eda"
    probability: Fraction = 1.0
    copies: Copies = 1
    operations: dict[TextOperation, Edit] = Field(default_factory=dict)  # With none there are no copies.
    original_smoothing: Fraction = 0.0
    copy_smoothing: Fraction = 0.0
    class_names: ClassNames | None = None


class Step(Frozen):
    operation: TextOperation
    probability: Fraction
    magnitude: Fraction


class TextAutoAugment(WithAddedRows):
    """Ren et al. 2021: each copy goes through the steps of one sub-policy."""

    kind: Literal["text-autoaugment"] = "text-autoaugment"
    copies: Copies = 1
    sub_policies: tuple[tuple[Step, ...], ...] = Field(min_length=1)

    @field_validator("sub_policies")
    @classmethod
    def _generate_first(cls, sub_policies: tuple[tuple[Step, ...], ...]) -> tuple[tuple[Step, ...], ...]:
        for step in (step for steps in sub_policies for step in steps[1:]):
            if step.operation in GENERATED:
                raise ValueError(
                    f"{step.operation} is made from the original text, so it must be a first step"
                )
        return sub_policies


class Perturbation(WithAddedRows):
    """A second view of each batch, made on its word embeddings."""

    kind: Literal["perturbation"] = "perturbation"
    operation: Literal["cutoff", "adversarial", "noise", "mixup"]
    magnitude: PositiveFloat
    loss: Literal["task", "consistency"] = "task"
    after: TextOperation | None = None  # An edit of the text that comes first.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.operation == "cutoff" and self.magnitude > 1:
            raise ValueError("cutoff's magnitude is a share of the tokens, so it can't be above 1")
        if self.operation == "mixup" and self.loss == "consistency":
            raise ValueError("mixup changes a row's target, so its loss must be task")
        return self


DndOperation = Literal["cutoff", "adversarial", "noise", "eda", "masked_lm", "back_translation"]
ON_WORDS = frozenset({"eda", "masked_lm", "back_translation"})
# The operations on embeddings, each with its magnitude's lowest value, the paper's start, and highest value.
MAGNITUDES: dict[DndOperation, tuple[float, float, float]] = {
    "cutoff": (0.05, 0.3, 0.5),
    "adversarial": (0.01, 0.1, 5.0),
    "noise": (1e-6, 1e-5, 0.1),
}


class Stage(Frozen):
    probabilities: dict[DndOperation, Fraction]
    magnitudes: dict[DndOperation, PositiveFloat]
    gate: Fraction  # The chance that a row gets the operation that was drawn for its batch.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(self.probabilities.values()):
            raise ValueError("a stage needs an operation whose probability is above 0")
        if missing := sorted(self.probabilities.keys() - ON_WORDS - self.magnitudes.keys()):
            raise ValueError(f"{missing[0]} needs a magnitude")
        return self


class Snapshot(Frozen):
    progress: Fraction  # The share of training that was done.
    sub_policies: tuple[Annotated[tuple[Stage, ...], Field(min_length=1)], ...] = Field(min_length=1)


class Dnd(WithAddedRows):
    """Kim et al. 2022: a policy learned together with the model."""

    kind: Literal["dnd"] = "dnd"
    mode: Literal["learn", "frozen", "replay"] = "learn"
    pool: tuple[DndOperation, ...] = Field(("cutoff", "adversarial", "noise", "eda"), min_length=1)
    update_interval: PositiveInt = 1
    policy_rate: PositiveFloat = 1e-3
    difficulty_weight: NonNegativeFloat = 1.0
    similarity_weight: NonNegativeFloat = 0.5
    similarity_loss_weight: NonNegativeFloat = 1.0  # In the model's loss; the two above are in the reward.
    reconstruction_weight: NonNegativeFloat = 0.05
    reweight: bool = True
    word_magnitude: Fraction = 0.15  # Of EDA and masked-language-model replacement, which is not learned.
    start_magnitudes: dict[DndOperation, PositiveFloat] = Field(default_factory=dict)  # Default: the paper's.
    trajectory: tuple[Snapshot, ...] = ()  # What was learned; the last entry is the final policy.

    @field_validator("start_magnitudes")
    @classmethod
    def _start_in_range(cls, magnitudes: dict[DndOperation, float]) -> dict[DndOperation, float]:
        for operation, magnitude in magnitudes.items():
            if operation not in MAGNITUDES:
                raise ValueError(f"{operation} edits words, so its magnitude is word_magnitude")
            low, _, high = MAGNITUDES[operation]
            if not low < magnitude < high:
                raise ValueError(f"{operation} must start above {low:g} and below {high:g}")
        return magnitudes

    @model_validator(mode="after")
    def _check_trajectory(self) -> Self:
        progress = [snapshot.progress for snapshot in self.trajectory]
        if progress != sorted(progress):
            raise ValueError("the trajectory must be in order of progress")
        for first, *later in (stages for snapshot in self.trajectory for stages in snapshot.sub_policies):
            later_names = {name for stage in later for name in stage.probabilities}
            if unknown := sorted(later_names.union(first.probabilities).difference(self.pool)):
                raise ValueError(f"the trajectory uses {unknown[0]}, so the pool must hold it")
            if misplaced := sorted(later_names & ON_WORDS):
                raise ValueError(f"{misplaced[0]} edits words, so it must be in a first stage")
        return self


Method = Annotated[
    NoAugmentation | SoftEda | TextAutoAugment | Perturbation | Dnd, Field(discriminator="kind")
]
Family = Literal["text", "perturbation", "dnd"]


def family(method: Method) -> Family:
    """`augment` applies the text family in full. The others act inside the training loop."""
    return method.kind if isinstance(method, Perturbation | Dnd) else "text"


def text_operations(method: Method) -> frozenset[str]:
    """The edits of text that the method can call for. `eda` stands for one of its four at random."""
    match method:
        case SoftEda():
            chosen = (name for name, edit in method.operations.items() if edit.weight)
            edits_texts = method.probability or (method.unlabeled and method.unlabeled.edited)
            return frozenset(chosen if edits_texts else ())
        case TextAutoAugment():
            return frozenset(step.operation for steps in method.sub_policies for step in steps)
        case Perturbation(after=str(operation)):
            return frozenset({operation})
        case Dnd():
            return ON_WORDS.intersection(method.pool)
    return frozenset()


def needs_lexicon(method: Method) -> bool:
    return not text_operations(method).isdisjoint(NEED_SYNONYMS)


def sources_of(method: Method) -> tuple[SourceName, ...]:
    """Where its rows come from, besides the labelled ones. A second view of a row counts as a copy."""
    names = method.class_names if isinstance(method, SoftEda) else None
    may_copy = method.probability if isinstance(method, SoftEda) else True
    used: dict[SourceName, object] = {
        "class-names": names and names.weight,
        "copies": (may_copy and text_operations(method)) or family(method) != "text",
        "extra-rows": method.extra_rows,
        "unlabeled": method.unlabeled,
    }
    return tuple(source for source, is_used in used.items() if is_used)


def with_only(method: Method, sources: Container[SourceName]) -> Method:
    """The same method with its other sources turned off."""
    if not any(source in sources for source in sources_of(method)):
        return NoAugmentation()
    added: dict[str, Any] = {
        "extra_rows": method.extra_rows if "extra-rows" in sources else None,
        "unlabeled": method.unlabeled if "unlabeled" in sources else None,
    }
    if not isinstance(method, SoftEda):
        return method.model_copy(update=added) if "copies" in sources else NoAugmentation(**added)
    own = {
        "class_names": method.class_names if "class-names" in sources else None,
        "probability": method.probability if "copies" in sources else 0.0,
    }
    return method.model_copy(update=added | own)


def with_sources_on(
    method: Method, sources: Container[SourceName], pseudo_labels: PseudoLabels | None = None
) -> Method:
    """Where the method has no settings for the extra or unlabelled rows among `sources`, it gets defaults."""
    added: dict[str, Any] = {}
    if "extra-rows" in sources:
        added["extra_rows"] = method.extra_rows or ExtraRows()
    if "unlabeled" in sources:
        added["unlabeled"] = method.unlabeled or pseudo_labels or PseudoLabels()
    return method.model_copy(update=added)
