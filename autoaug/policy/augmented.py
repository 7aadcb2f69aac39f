"""The rows that a policy gives back."""

from dataclasses import dataclass, field
from typing import Any

from autoaug.data.rows import Label


@dataclass(frozen=True, repr=False)
class AugmentedRows:
    """Lists of equal length. Each original is followed by its copies, and rows from class names come last."""

    texts: list[str] = field(default_factory=list)
    pairs: list[Any] = field(default_factory=list)  # None for each row when there are no pairs.
    targets: list[Any] = field(default_factory=list)  # Probabilities by class, a score, or None.
    labels: list[Any] = field(default_factory=list)  # As they were passed, or None.
    source: list[int | None] = field(default_factory=list)  # An index into this call's input.
    ops: list[str | None] = field(default_factory=list)  # None for an original.
    classes: tuple[Label, ...] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "AugmentedRows") -> "AugmentedRows":
        return AugmentedRows(
            self.texts + other.texts,
            self.pairs + other.pairs,
            self.targets + other.targets,
            self.labels + other.labels,
            self.source + other.source,
            self.ops + other.ops,
            self.classes,
        )

    def __repr__(self) -> str:
        originals, named = self.ops.count(None), self.source.count(None)
        copies = len(self) - originals - named
        return f"AugmentedRows({originals} originals, {copies} copies, {named} rows from class names)"
