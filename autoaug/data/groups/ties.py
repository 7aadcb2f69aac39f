"""The columns of a table that say which rows belong together: the user's, and those that autoaug adds."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from autoaug.data.cleaning import normal_text
from autoaug.data.columns import names
from autoaug.data.columns.cells import as_text, texts_of
from autoaug.data.columns.finding import Columns
from autoaug.data.formats.answers import Export
from autoaug.data.labels.spelling import whole_number
from autoaug.data.wording import counted
from autoaug.errors import DataError, offer

SOURCE_TEXT = "source_text"
_FROM_NAMES = (
    "that autoaug augment made from the names of classes. They are not real examples, and a policy that "
    "uses such rows makes its own."
)
# By the op of a row that has no source.
_WHY_LEFT_OUT = {
    "extra": "that autoaug took from a file of extra rows. To train on them, give it with --extra-rows.",
    "pseudo_label": "whose labels autoaug had only guessed. To learn from them, give them with --unlabeled.",
}


@dataclass
class TieReader:
    """Collects, split by split, the values that `groups.grouped` takes as ties."""

    group: str | None
    notes: list[str]
    found: dict[str, dict[str, list[Hashable]]] = field(default_factory=dict)

    def read(self, table: pd.DataFrame, split: str, kept: pd.Index) -> None:
        """`kept` are the rows of `table` that became the split."""
        self.read_group(table, split, kept)
        for source in (added["source"] for added in _added_columns(table)):
            # Each file counts its source rows from 0, so these tie no row to another file's.
            self.found[f"{split} {source}"] = {split: _values(table.loc[kept, source])}
            self.notes.append(f"autoaug augment wrote these rows, so those with one {source!r} are a group.")

    def read_group(self, table: pd.DataFrame, split: str, kept: pd.Index) -> None:
        if (column := self.column_in(table, split)) is not None:
            self.found.setdefault("group", {})[split] = _values(table.loc[kept, column])

    def column_in(self, table: pd.DataFrame, split: str) -> str | None:
        """The user's column of groups, as this table spells it."""
        if self.group is None or self.group in table.columns:
            return self.group
        for name in table.columns:
            if names.folded(name) == names.folded(self.group):
                return str(name)
        if split == "train":
            raise DataError(
                f"--group: the training data has no column {self.group!r}. "
                f"{offer(self.group, map(str, table.columns))}"
            )
        self.notes.append(f"The {split} rows have no column {self.group!r}, so only their texts group them.")
        return None


def source_text_column(table: pd.DataFrame, columns: Columns) -> str | None:
    """The column that names the texts from which each row was made, unless it holds the rows' own texts."""
    if SOURCE_TEXT in map(names.folded, (columns.text, columns.text_pair)):
        return None
    return next((name for name in table.columns if names.folded(name) == SOURCE_TEXT), None)


def made_from(table: pd.DataFrame, columns: Columns, kept: pd.Index) -> dict[int, tuple[str, ...]]:
    """The texts that the `kept` rows derive from, by their place among those rows."""
    found: dict[int, tuple[str, ...]] = {}
    if (column := source_text_column(table, columns)) is not None:
        for row, cell in enumerate(Export(table.loc[kept, [column]]).cells(column)):
            if named := tuple(filter(None, _texts_in(cell))):
                found[row] = named
    for added in _added_columns(table):
        sides = [texts_of(table[side]) for side in (columns.text, columns.text_pair) if side is not None]
        originals: dict[Hashable, list[str]] = {}
        copies: dict[Hashable, list[str]] = {}
        for source, op, *texts in zip(
            _values(table[added["source"]]), texts_of(table[added["op"]]), *sides, strict=True
        ):
            (copies if op.strip() else originals).setdefault(source, []).extend(map(normal_text, texts))
        # Where the original was removed, any of its copies may be the one that shows what it was.
        families = {source: tuple(filter(None, texts)) for source, texts in (copies | originals).items()}
        for row, source in enumerate(_values(table.loc[kept, added["source"]])):
            if source is not None:
                found[row] = found.get(row, ()) + families[source]
    return found


def _texts_in(cell: object) -> Iterator[str]:
    """A cell holds one text or a list of them. In a list, a pair is a list of its two texts."""
    for item in cell if isinstance(cell, list) else [cell]:
        yield from (normal_text(as_text(text)) for text in (item if isinstance(item, list) else [item]))


def without_appended_rows(table: pd.DataFrame, split: str, notes: list[str]) -> pd.DataFrame:
    """Without the rows that `augment` made from no row of its input, since scoring them would mislead."""
    reasons = np.full(len(table), "", object)
    for added in _added_columns(table):
        cells = zip(texts_of(table[added["source"]]), texts_of(table[added["op"]]), strict=True)
        for row, (source, op) in enumerate(cells):
            if op.strip() and not source.strip():
                reasons[row] = _WHY_LEFT_OUT.get(op.strip(), _FROM_NAMES)
    left_out = Counter(filter(None, reasons))
    notes += (f"Left out {counted(rows, f'{split} row')} {reason}" for reason, rows in left_out.items())
    return table[reasons == ""].reset_index(drop=True) if left_out else table


def _added_columns(table: pd.DataFrame) -> list[dict[str, str]]:
    """The columns that `augment` added, for each time that it wrote this table."""
    columns, found = list(table.columns), []
    while added := names.added_by_augment(columns):
        if _lists_copies(table, added):
            found.append(added)
        columns = columns[: columns.index(added["source"])]
    return found


def _lists_copies(table: pd.DataFrame, added: dict[str, str]) -> bool:
    """Sources are row numbers. Each has one original, which has no op, unless the originals were removed."""
    sources = _values(table[added["source"]])
    if not all(isinstance(value, int) for value in set(sources) - {None}):
        return False
    ops = texts_of(table[added["op"]])
    if originals := [value for value, op in zip(sources, ops, strict=True) if not op.strip()]:
        return 2 * len(set(originals)) >= len(originals)
    return "target" in added and texts_of(table[added["target"]].head(1))[0].startswith("[")


def _values(column: pd.Series) -> list[Hashable]:
    """Ids are the same in every format, and whatever their case. An empty cell ties nothing."""
    texts = texts_of(column)
    value_of: dict[str, Hashable] = {}
    for text in set(texts):
        number = whole_number(text.strip())
        value_of[text] = (text.strip().casefold() or None) if number is None else number
    return [value_of[text] for text in texts]
