"""Finding the table in a grid of cells: its header if it has one, below any title, without blank rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import pandas as pd

from autoaug.data import names
from autoaug.data.wording import counted

SAMPLE_ROWS = 300
_MOST_TITLE_ROWS = 20

Row = Sequence[Any]


def is_filled(cell: object) -> bool:
    return cell is not None and not (isinstance(cell, str) and not cell.strip())


def extent(row: Row) -> int:
    """The number of cells up to the last that holds something."""
    return next((index for index in range(len(row), 0, -1) if is_filled(row[index - 1])), 0)


def grid_table(cells: Iterable[Row], file: str) -> pd.DataFrame:
    """The table in a grid whose cells can't have slipped sideways, so that every one of them is kept."""
    rows = [row for row in cells if extent(row)]
    at = find_header(rows[:SAMPLE_ROWS])
    header = [] if at is None else rows[at]
    body = [row for row in rows[at or 0 :] if row != header]
    width = max(map(extent, (header, *body)))
    table = pd.DataFrame(
        [fitted(row, width, None) for row in body], columns=column_names(header, width), dtype=object
    )
    table.attrs = {"notes": header_notes(at, file)}
    return table


def fitted(row: Row, width: int, blank: Any) -> list:
    return [*row, *[blank] * (width - len(row))][:width]


def header_notes(at: int | None, file: str) -> list[str]:
    if at is None:
        return [f"{file} has no header, so its columns are called column1, column2 and so on."]
    return [f"Skipped {counted(at, 'row')} above the header of {file}."] if at else []


def column_names(header: Row, width: int) -> list[str]:
    """Names that differ from each other. A column without one is called by its position."""
    found: dict[str, None] = {}
    for position, cell in enumerate(fitted(header, width, None), 1):
        name = str(cell).strip() if is_filled(cell) else f"column{position}"
        while name in found:
            name = f"{name}.{position}"
        found[name] = None
    return list(found)


def find_header(sample: Sequence[Row]) -> int | None:
    """The header's place among the first rows that are not blank, if there is one."""
    top = range(min(len(sample), _MOST_TITLE_ROWS))
    filled = [sum(map(is_filled, row)) for row in sample]
    known = [_known_names(sample, at) for at in top]
    if max(known) > 1:
        return known.index(max(known))
    if sum(count > 1 for count in filled) * 2 < len(filled) and filled[0] == 1:
        return 0 if known[0] or _is_lone_name(sample) else None
    # A title fills one cell. So does a header whose first column, of row numbers, has no name.
    wide = [at for at in top if filled[at] > 1 or (known[at] and not is_filled(sample[at][0]))]
    wide = [at for at in wide if not str(sample[at][0]).startswith("# ")]
    if wide and known[wide[0]]:
        return wide[0]
    # Details of the export may come first, but no row that is like the data.
    unlike = list(takewhile(lambda at: _heads(sample, at), wide))
    return next((at for at in unlike if known[at]), unlike[0] if unlike else None)


def _below(sample: Sequence[Row], index: int) -> list[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells under it. A repeat of the row is left out."""
    rows = [row for row in sample[index + 1 :] if row != sample[index]]
    return [
        (_lowered(cell), [_lowered(row[at]) for row in rows if at < len(row) and is_filled(row[at])])
        for at, cell in enumerate(sample[index])
        if is_filled(cell)
    ]


def _lowered(cell: object) -> str:
    return str(cell).strip().casefold()


def _known_names(sample: Sequence[Row], index: int) -> int:
    # A word such as "question" that comes again in its column is a label.
    if not any(map(names.is_known, sample[index])):
        return 0
    above = [row for row in sample[:index] if sum(map(is_filled, row)) > 1]
    columns = _below([sample[index], *above, *sample[index + 1 :]], 0)
    return sum(names.is_known(cell) and cell not in others for cell, others in columns)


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
    return bool(re.fullmatch(r"\w+", first, re.ASCII)) and all(" " in text for text in others[:5])


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d+([.,]\d+)?", cell))
