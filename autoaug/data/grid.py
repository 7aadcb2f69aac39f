"""Finding the table in a grid of cells: its header if it has one, below any title, without blank rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from autoaug.data import names

SAMPLE_ROWS = 300
_MOST_TITLE_ROWS = 20

Row = Sequence[Any]


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    header: int | None  # Its index among the rows that are not blank.

    def notes(self, file: str) -> list[str]:
        if self.header is None:
            return [f"{file} has no header, so its columns are called {', '.join(self.columns[:5])}."]
        return [f"Skipped what stands above the header of {file}."] if self.header else []


def is_filled(cell: object) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())


def extent(row: Row) -> int:
    """The number of cells up to the last that holds something."""
    return next((index for index in range(len(row), 0, -1) if is_filled(row[index - 1])), 0)


def usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(map(extent, rows))
    return max(counts, key=lambda width: (counts[width], width))


def find_layout(sample: Sequence[Row]) -> Layout:
    """The layout of a grid, from its first rows that are not blank."""
    header = _find_header(sample)
    if header is None:
        return Layout(column_names([""] * usual_width(sample)), None)
    # The header may stop short of columns that nearly every row fills.
    width = max(extent(sample[header]), usual_width(sample[header:]))
    return Layout(column_names([*sample[header], *[""] * width][:width]), header)


def grid_table(cells: Iterable[Row]) -> tuple[pd.DataFrame, Layout]:
    """The table in a grid whose cells can't have slipped sideways, so that every one of them is kept."""
    rows = [row for row in cells if extent(row)]
    layout = find_layout(rows[:SAMPLE_ROWS])
    header = [] if layout.header is None else rows[layout.header]
    body = [row for row in rows[(layout.header or 0) :] if row != header]
    blank = [None] * max(map(extent, (header, *body)))
    columns = column_names([*header, *blank][: len(blank)])
    return pd.DataFrame([[*row, *blank][: len(blank)] for row in body], columns=columns, dtype=object), layout


def column_names(cells: Row) -> list[str]:
    """Names that differ from each other. A column without one is called by its position."""
    found: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = str(cell).strip() if is_filled(cell) else f"column{position}"
        while name in found:
            name = f"{name}.{position}"
        found[name] = None
    return list(found)


def _find_header(sample: Sequence[Row]) -> int | None:
    top = sample[:_MOST_TITLE_ROWS]
    filled = [sum(map(is_filled, row)) for row in sample]
    is_wide = sum(count > 1 for count in filled) * 2 >= len(filled)
    tables = [
        index
        for index, row in enumerate(top)
        if filled[index] > 1 or not is_wide or (not is_filled(row[0]) and names.is_known(row[-1]))
    ]
    if not is_wide:
        # One column, or rows that mostly lack their label.
        named = [index for index in tables[:4] if any(map(names.is_known, top[index]))]
        return named[0] if named else 0 if _is_lone_name(sample) else None
    known = {index: _known_names(sample, index) for index in tables}
    first = next((index for index in tables if not str(top[index][0]).startswith("# ")), None)
    best = max(known, key=known.__getitem__, default=None)
    if best is not None and known[best] and (known[best] > 1 or best == first or _heads(sample, best)):
        return best
    return first if first is not None and _heads(sample, first) else None


def _below(sample: Sequence[Row], index: int) -> list[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells under it. A repeat of the row is left out."""
    rows = [row for row in sample[index + 1 :] if row != sample[index]]
    return [
        (str(cell).strip(), [str(row[at]).strip() for row in rows if at < len(row) and is_filled(row[at])])
        for at, cell in enumerate(sample[index])
        if is_filled(cell)
    ]


def _known_names(sample: Sequence[Row], index: int) -> int:
    # A word such as "question" that comes again further down is a label.
    if not any(map(names.is_known, sample[index])):
        return 0
    return sum(names.is_known(cell) and cell not in under for cell, under in _below(sample, index))


def _heads(sample: Sequence[Row], index: int) -> bool:
    """Whether a row is unlike the rows under it."""
    columns = [(cell, under) for cell, under in _below(sample, index) if under]
    if [cell for cell, _ in columns] == [str(at) for at in range(len(columns))]:
        return True  # What pandas writes for columns without names.
    numeric = [cell for cell, under in columns if all(map(_is_number, under))]
    if any(cell in under for cell, under in columns) or any(map(_is_number, numeric)):
        return False
    if numeric or all(len(cell.split()) <= 3 and cell[-1] not in ".?!。" for cell, _ in columns):
        return True
    # Over a column of a few values, a value that never comes again is a name.
    return index == 0 and any(len(set(under)) * 10 <= len(under) for _, under in columns)


def _is_lone_name(sample: Sequence[Row]) -> bool:
    first, *others = (" ".join(str(cell) for cell in row if is_filled(cell)) for row in sample)
    if sum(map(is_filled, sample[0])) > 1:
        return _heads(sample, 0)
    return bool(re.fullmatch(r"\w+", first, re.ASCII)) and all(" " in text for text in others[:5])


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d+([.,]\d+)?", cell))
