"""Reading CSV, TSV and delimited text, with every cell as it was typed."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import mode

import pandas as pd

from autoaug.data import grid
from autoaug.data.decoding import find_encoding, open_text
from autoaug.data.dialect import EXCEL_HINT, Dialect, find_dialect
from autoaug.data.limits import CHUNK_CHARACTERS, CHUNK_ROWS, MOST_CHARACTERS, MOST_COLUMNS
from autoaug.errors import DataError

_CODE_FENCE = re.compile(r"```\w*\s*")


def read_delimited(path: Path, encoding: str | None) -> Iterator[pd.DataFrame]:
    encoding, notes = find_encoding(path, encoding)
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MOST_CHARACTERS))
    dialect = find_dialect(path, encoding)
    sample = [row for _, row in islice(_rows(path, encoding, dialect), grid.SAMPLE_ROWS)]
    if not sample:
        raise DataError(f"{path} is empty. Export it again.")
    if max(map(len, sample)) > MOST_COLUMNS:
        raise DataError(f"{path} has more than {MOST_COLUMNS:,} columns. Save one row to a line.")
    at = grid.find_header(sample)
    header = [] if at is None else sample[at]
    # A row with more cells than the others holds a stray separator, and must not widen the table.
    usual = len(header) or mode(map(len, sample))
    width = max(grid.extent(row) for row in sample[at or 0 :] if len(row) == usual)
    columns = grid.column_names(header, width)

    def frame(rows: list[list[str]]) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=columns, dtype=object)
        table.attrs = {"notes": notes + grid.header_notes(at, path.name), "untyped": True}
        return table

    chunk: list[list[str]] = []
    characters = 0
    for line, row in islice(_rows(path, encoding, dialect), 0 if at is None else at + 1, None):
        if row == header and width > 1:  # Exports joined end to end repeat it.
            continue
        if len(row) != width:
            if grid.extent(row) > width:
                raise DataError(
                    f"Line {line} of {path} has {grid.extent(row)} cells, but the table has {width} columns. "
                    f"Put double quotes around a text that holds {dialect.separator!r}."
                )
            row = grid.fitted(row, width, "")
        if len(chunk) == CHUNK_ROWS or characters > CHUNK_CHARACTERS:
            yield frame(chunk)
            chunk, characters = [], 0
        chunk.append(row)
        characters += sum(map(len, row))
    yield frame(chunk)


def _rows(path: Path, encoding: str, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its last line."""
    with open_text(path, encoding) as file:
        reader = csv.reader(
            file,
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                if not "".join(row).strip():
                    continue
                if len(row) == 1 and _CODE_FENCE.fullmatch(row[0]):
                    continue
                if line > 1 or not EXCEL_HINT.fullmatch(dialect.separator.join(row)):
                    yield line, row
        except csv.Error as error:
            if "field limit" in str(error):
                cause = (
                    f"has a cell of more than {MOST_CHARACTERS:,} characters, or a quote that never closes"
                )
            else:
                cause = "has a quote that does not close at the end of its cell"
            raise DataError(
                f"Line {line + 1} of {path} {cause}. "
                "Put double quotes around the whole cell, and write each quote inside it twice."
            ) from None
