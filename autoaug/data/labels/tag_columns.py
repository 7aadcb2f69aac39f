"""A column for each tag, whose cells say whether a row has it."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd

from autoaug.data.columns.cells import cells_of, is_filled
from autoaug.data.labels.placeholders import may_be_placeholder
from autoaug.data.labels.shape import LabelShape
from autoaug.data.labels.spelling import label_key
from autoaug.data.wording import listed
from autoaug.errors import DataError

_YES = frozenset({"1", "true", "t", "yes", "y", "x", "✓", "✔"})
_NO = frozenset({"0", "false", "f", "no", "n", "-"})


def with_tag_lists(table: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The table with one more column, which lists each row's tags, and that column's name.

    A row that is blank in all of the columns has no label, and nor has one with a mark such as `?` in any.
    """
    cells = [cells_of(table[column]) for column in columns]
    marks = list(map(_marks, cells, columns))
    lists = [
        None
        if "unknown" in row or not any(row)
        else [str(column) for column, mark in zip(columns, row, strict=True) if mark == "yes"]
        for row in zip(*marks, strict=True)
    ]
    written = dict(zip(chain(*marks), chain(*cells), strict=True))
    yes = written.get("yes", 1)
    no = written.get("no", "" if isinstance(yes, str) else type(yes)())
    name, wider = ", ".join(map(str, columns)), table.copy(deep=False)
    wider[name] = pd.Series(lists, table.index, dtype=object)
    wider.attrs = table.attrs | {
        "shapes": {name: LabelShape(columns=tuple(map(str, columns)), yes=yes, no=no)},
        "bookkeeping": [*table.attrs.get("bookkeeping", ()), *columns],
    }
    return wider, name


def without_tag_lists(table: pd.DataFrame, name: str, shape: LabelShape, new: Sequence[bool]) -> pd.DataFrame:
    """The reverse. Only the `new` rows are marked from their lists, and the others keep their own cells."""
    narrower, lists = table.drop(columns=name), cells_of(table[name])
    for column in [each for each in narrower.columns if str(each) in shape.columns and any(new)]:
        key = label_key(column)
        cells = [
            shape.mark(key in map(label_key, tags)) if is_new else cell
            for cell, tags, is_new in zip(cells_of(table[column]), lists, new, strict=True)
        ]
        narrower[column] = pd.Series(cells, table.index, dtype=object).convert_dtypes()
    return narrower


def could_be_tag_column(filled: Sequence[Any]) -> bool:
    marks = set(map(_mark, set(map(str, filled))))
    return None not in marks and bool(marks - {"unknown"})


def _mark(cell: str) -> str | None:
    key = label_key(cell)
    if key in _YES or key in _NO:
        return "yes" if key in _YES else "no"
    return "unknown" if key == "-1" or may_be_placeholder(cell) else None


def _marks(column: list[Any], name: str) -> list[str | None]:
    cells = [str(cell) if is_filled(cell) else None for cell in column]
    marks: dict[str | None, str | None] = {None: None}
    for cell in sorted(set(filter(None, cells))):
        marks[cell] = _mark(cell)
        if marks[cell] is None:
            raise DataError(
                f"Several --label columns are multi-label data, with a column for each tag, but {name!r} "
                f"holds {listed([cell])}. Write 1 or 0 there, or give --label once."
            )
    return [marks[cell] for cell in cells]
