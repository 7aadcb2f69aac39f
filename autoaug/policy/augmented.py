"""The rows that a policy gives back."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from autoaug.data.rows import Label

Origin = Literal["original", "copy", "class-name", "extra", "pseudo-label"]


@dataclass(frozen=True, repr=False)
class AugmentedRows:
    """Lists of equal length. Each original is followed by its copies, and rows from class names come last.

    Rows that are built without `origins` are originals, and without `weights` they weigh 1.
    """

    texts: list[str] = field(default_factory=list)
    pairs: list[Any] = field(default_factory=list)  # None for each row when there are no pairs.
    targets: list[Any] = field(default_factory=list)  # Probabilities by class, a score, or None.
    labels: list[Any] = field(default_factory=list)  # As they were passed, or None.
    source: list[int | None] = field(default_factory=list)  # An index into this call's input.
    ops: list[str | None] = field(default_factory=list)  # None for an original.
    classes: tuple[Label, ...] = ()
    origins: list[Origin] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)  # How much each row counts in the loss.

    def __post_init__(self) -> None:
        if not self.origins:
            object.__setattr__(self, "origins", ["original"] * len(self))
        if not self.weights:
            object.__setattr__(self, "weights", [1.0] * len(self))

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, indices: Iterable[int]) -> "AugmentedRows":
        chosen = list(indices)
        columns = {name: getattr(self, name) for name in COLUMNS}
        taken: dict[str, Any] = {name: [column[i] for i in chosen] for name, column in columns.items()}
        return AugmentedRows(**taken, classes=self.classes)

    def head_weights(self, balanced: bool) -> list[float]:
        """For fitting a linear head. With `balanced`, every class weighs the same.

        A row shares its weight with its copies, or their number alone would weaken the head's penalty.
        """
        rows = [
            source if origin in ("original", "copy") else None
            for source, origin in zip(self.source, self.origins, strict=True)
        ]
        versions = Counter(rows)
        weights = [
            weight if row is None else weight / versions[row]
            for weight, row in zip(self.weights, rows, strict=True)
        ]
        if not balanced:
            return weights
        classes, sizes = (
            [target.index(max(target)) for target in self.targets],
            defaultdict[int, float](float),
        )
        for index, weight in zip(classes, weights, strict=True):
            sizes[index] += weight
        even = sum(weights) / len(sizes)
        return [weight * even / sizes[index] for index, weight in zip(classes, weights, strict=True)]

    def __add__(self, other: "AugmentedRows") -> "AugmentedRows":
        joined = {name: getattr(self, name) + getattr(other, name) for name in COLUMNS}
        return AugmentedRows(**joined, classes=self.classes)

    def __repr__(self) -> str:
        count = Counter(self.origins)
        parts = [
            f"{count.pop('original', 0)} originals",
            f"{count.pop('copy', 0)} copies",
            f"{count.pop('class-name', 0)} rows from class names",
            *(f"{rows} {origin} rows" for origin, rows in count.items()),
        ]
        return f"AugmentedRows({', '.join(parts)})"


COLUMNS = tuple(column.name for column in fields(AugmentedRows) if column.name != "classes")
