"""How a user's table writes a row's tags, so that they can be written back in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autoaug.data.rows import Name


@dataclass(frozen=True)
class LabelShape:
    """With neither field set, a cell holds one label or a list of tags."""

    separator: str | None = None  # Between the tags of one cell.
    columns: tuple[str, ...] = ()  # One for each tag, which says whether a row has it.

    def cell(self, tags: Sequence[Name]) -> Any:
        return list(tags) if self.separator is None else self.separator.join(map(str, tags))
