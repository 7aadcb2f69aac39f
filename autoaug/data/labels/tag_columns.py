"""A column for each tag, whose cells say whether a row has it."""

from collections.abc import Sequence

import pandas as pd

from autoaug.data.columns.cells import cells_of, is_filled
from autoaug.data.labels.placeholders import may_be_placeholder
from autoaug.data.labels.spelling import label_key
from autoaug.data.wording import listed
from autoaug.errors import DataError

YES = frozenset({"1", "true", "t", "yes", "y", "x", "✓", "✔"})
NO = frozenset({"0", "false", "f", "no", "n", "-"})


def with_tag_lists(table: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The table with one column of lists in the place of the tags' columns, and that column's name.

    A row that is blank in all of them has no label, and nor has one with a mark such as `?` in any.
    """
    marks = [_marks(table[column], column) for column in columns]
    lists = [
        None
        if "unknown" in row or not any(row)
        else [str(column) for column, mark in zip(columns, row, strict=True) if mark == "yes"]
        for row in zip(*marks, strict=True)
    ]
    name = ", ".join(map(str, columns))
    joined = table.drop(columns=list(columns))
    joined[name] = pd.Series(lists, table.index, dtype=object)
    joined.attrs = table.attrs | {"tag_columns": {name: tuple(map(str, columns))}, "labels": [name]}
    return joined, name


def _marks(column: pd.Series, name: str) -> list[str | None]:
    cells = [str(cell) if is_filled(cell) else None for cell in cells_of(column)]
    marks: dict[str | None, str | None] = {None: None}
    for cell in sorted(set(filter(None, cells))):
        key = label_key(cell)
        if key in YES or key in NO:
            marks[cell] = "yes" if key in YES else "no"
        elif key == "-1" or may_be_placeholder(cell):
            marks[cell] = "unknown"
        else:
            raise DataError(
                f"With several --label columns, each says whether a row has one tag, but {name!r} holds "
                f"{listed([cell])}. Write 1 or 0 there, or give --label once."
            )
    return [marks[cell] for cell in cells]
