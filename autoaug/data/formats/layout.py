"""What a reader is asked for, and what it remembers so that a writer can give the file back as it came."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from autoaug.data.columns.cells import cells_of


@dataclass(frozen=True)
class Request:
    path: Path
    encoding: str | None = None
    streamed: bool = False  # The rows will be written back, so blank ones are kept.
    named: tuple[str, ...] = ()  # Columns that the user named. A row that holds one is a header.


@dataclass(frozen=True, eq=False)
class Layout:
    """Whatever is kept for each row is found by the row's place in the file, which is a table's index."""

    header: Mapping[str, str] = field(default_factory=dict)  # Each column's name as the file spells it.
    # Delimited text
    separator: str | None = None
    states_separator: bool = False  # In a first line such as `sep=;`.
    encoding: str = "utf-8"  # To write in. It includes any byte-order mark.
    line_end: str = "\n"
    # Workbooks: by column and row
    number_formats: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    formulas: Mapping[str, Mapping[int, tuple[str, str]]] = field(default_factory=dict)  # With its address.
    # Parquet
    metadata: Mapping[bytes, bytes] = field(default_factory=dict)
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Labelling tools
    answers: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # Cells that lists of labels replaced.
    tags: Sequence[str] = ()  # Columns of such lists that the reader added.

    def __deepcopy__(self, _: object) -> Self:
        return self  # pandas copies a table's `attrs` at every step.

    def with_answers(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with the tool's own cells. A row that is not from the file has a negative index."""
        for name in self.tags:
            table = _with_column(table, name, list(map(_unlisted, cells_of(table[name]))))
        for name, original in self.answers.items():
            cells = cells_of(table[name])
            if table.index.min() < 0 and not any(isinstance(cell, list) for cell in original):
                cells = list(map(_unlisted, cells))
            rows = zip(table.index, cells, strict=True)
            table = _with_column(table, name, [cell if row < 0 else original[row] for row, cell in rows])
        return table

    def with_class_names(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with names for its numbered classes, for a format that can't store them apart."""
        for name, classes in self.class_names.items():
            known = dict(enumerate(classes))
            named = [
                [known.get(tag, tag) for tag in cell] if isinstance(cell, list) else known.get(cell, cell)
                for cell in cells_of(table[name])
            ]
            table = _with_column(table, name, named)
        return table


def layout_of(table: pd.DataFrame) -> Layout:
    return table.attrs.get("layout") or Layout()


def _unlisted(cell: Any) -> Any:
    return cell[0] if isinstance(cell, list) and len(cell) == 1 else cell


def _with_column(table: pd.DataFrame, name: str, cells: list[Any]) -> pd.DataFrame:
    changed = table.copy(deep=False)
    changed[name] = pd.Series(cells, table.index, dtype=object)
    return changed
