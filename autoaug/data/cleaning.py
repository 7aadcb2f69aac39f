"""From a table's cells to rows of clean texts."""

import unicodedata

import pandas as pd

from autoaug.data.columns.cells import texts_of
from autoaug.data.columns.finding import Columns
from autoaug.data.limits import MOST_CHARACTERS
from autoaug.data.rows import Label, Rows
from autoaug.data.wording import counted
from autoaug.errors import DataError

_LEFT_BY_SAVING = str.maketrans({"\r": "\n", "\xa0": " ", "\0": "", "\ufeff": ""})
_TOTALS = ("total", "totals", "grand total", "sum")


def with_text(table: pd.DataFrame, columns: Columns, split: str, notes: list[str]) -> pd.DataFrame:
    """The rows that have text, with the differences that saving a file brings about taken out of it."""
    sides = [name for name in (columns.text, columns.text_pair) if name is not None]
    kept = table[[name for name in (*sides, columns.label) if name is not None]]
    for name in sides:
        texts = [normal_text(text) for text in texts_of(table[name])]
        if (longest := max(map(len, texts), default=0)) > MOST_CHARACTERS:
            raise DataError(
                f"One {split} text has {longest:,} characters, "
                f"and the limit is {MOST_CHARACTERS:,}. Shorten it."
            )
        kept[name] = pd.Series(texts, index=table.index, dtype=object)
    has_text = (kept[sides] != "").all(axis="columns")
    if missing := len(kept) - int(has_text.sum()):
        notes.append(f"Dropped {counted(missing, f'{split} row')} with no text.")
    if columns.label is not None and len(kept) > 1 and kept[columns.text].iloc[-1].casefold() in _TOTALS:
        *others, last = texts_of(kept[columns.label])
        if last[-1:].isdigit() and last not in others:
            notes.append(f"Dropped the last {split} row, which holds a total.")
            has_text.iloc[-1] = False
    return kept[has_text]


def normal_text(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.strip()
    # Encoding replaces half an emoji, which JSON can hold and a tokenizer can't.
    whole = text.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", whole).replace("\r\n", "\n").translate(_LEFT_BY_SAVING).strip()


def labelled_rows(table: pd.DataFrame, columns: Columns, labels: list[Label | None]) -> tuple[Rows, pd.Index]:
    """The rows that have a label, and their places in the table."""
    kept = table.loc[[label is not None for label in labels]]
    return _rows(kept, columns, [label for label in labels if label is not None]), kept.index


def unlabelled_rows(table: pd.DataFrame, columns: Columns) -> Rows:
    return _rows(table, columns, [""] * len(table))


def _rows(table: pd.DataFrame, columns: Columns, labels: list[Label]) -> Rows:
    pairs = None if columns.text_pair is None else table[columns.text_pair].tolist()
    return Rows(table[columns.text].tolist(), labels, pairs)
