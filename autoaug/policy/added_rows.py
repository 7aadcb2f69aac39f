"""How a policy of any kind uses the rows that a user has besides their labelled ones."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from autoaug.schema import Fraction, Frozen

# In the order in which a search tries them: a later source is judged on top of the earlier ones.
SourceName = Literal["class-names", "copies", "extra-rows", "unlabeled"]
ADDED_SOURCES: tuple[SourceName, ...] = ("extra-rows", "unlabeled")  # `Policy.augment` lacks their rows.
Share = Annotated[float, Field(gt=0, le=1)]


class ExtraRows(Frozen):
    """Labelled rows that serve for training only, such as paraphrases, weak labels or old data."""

    share: Share = 1.0  # Of the rows, drawn by their texts.
    weight: PositiveFloat = 2.0  # Of them all, in multiples of the labelled rows. No row counts more than 1.
    smoothing: Fraction = 0.0


class PseudoLabels(Frozen):
    """Unlabelled texts, with the soft labels that a committee of teachers gives them."""

    share: Share = 1.0  # The surest of each class's texts are kept.
    weight: PositiveFloat = 8.0  # As that of extra rows.
    temperature: PositiveFloat = 0.7  # Below 1 sharpens the soft labels.
    edited: Fraction = 0.0  # How often the student reads a text with one of a soft-eda policy's edits.
    steps_factor: PositiveFloat = 2.5  # The student's most steps, as a multiple of the recipe's.


class WithAddedRows(Frozen):
    extra_rows: ExtraRows | None = Field(None, exclude_if=lambda settings: settings is None)
    unlabeled: PseudoLabels | None = Field(None, exclude_if=lambda settings: settings is None)


def weight_of_a_row(weight: float, rows: int, originals: int) -> float:
    return min(1.0, weight * originals / rows) if rows and originals else 1.0
