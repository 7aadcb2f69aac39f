"""How a user's table writes a row's tags, so that they can be written back in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autoaug.data.rows import Label, Name


@dataclass(frozen=True)
class LabelShape:
    """By default a cell holds one label, or a list of tags."""

    separator: str | None = None  # Between the tags of one cell.
    columns: tuple[str, ...] = ()  # One for each tag, which says whether a row has it.
    flags: bool = False  # A cell is a list that says so for each tag.
    yes: Name = 1
    no: Name = 0

    def cell(self, tags: Sequence[Label], classes: Sequence[Label]) -> Any:
        if self.flags:
            return [self.mark(tag in tags) for tag in classes]
        return list(tags) if self.separator is None else self.separator.join(map(str, tags))

    def label_cell(self, tags: Sequence[Label], classes: Sequence[Label]) -> Any:
        """For a column of labels, where a blank cell would say that a row with no tags has no label."""
        cell = self.cell(tags, classes)
        return "[]" if cell == "" else cell

    def mark(self, has_tag: bool) -> Name:
        return self.yes if has_tag else self.no
