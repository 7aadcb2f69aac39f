"""Reading CSV, TSV and delimited text, with every cell as it was typed."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from autoaug.data import grid, names
from autoaug.data.decoding import find_encoding, open_text
from autoaug.data.limits import MOST_CHARACTERS, MOST_COLUMNS
from autoaug.errors import DataError

CHUNK_ROWS = 10_000
CHUNK_CHARACTERS = 4_000_000
_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\uffff"  # Not a character, so each line is one cell.
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_CODE_FENCE = re.compile(r"```\w*\s*")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False  # A space follows each separator.


def read_delimited(path: Path, encoding: str | None) -> Iterator[pd.DataFrame]:
    encoding, notes = find_encoding(path, encoding)
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MOST_CHARACTERS))
    dialect = _find_dialect(path, encoding)
    sample = [row for _, row in islice(_rows(path, encoding, dialect), grid.SAMPLE_ROWS)]
    if not sample:
        raise DataError(f"{path} is empty. Export it again.")
    if max(map(len, sample)) > MOST_COLUMNS:
        raise DataError(f"{path} has more than {MOST_COLUMNS:,} columns. Save one row to a line.")
    layout = grid.find_layout(sample)
    header = None if layout.header is None else sample[layout.header]
    width = len(layout.columns)
    if header is not None and len(header) < width:
        width = len(header)  # In text, a cell more than the header has is a stray separator.

    def frame(rows: list[list[str]]) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=layout.columns[:width], dtype=object)
        table.attrs = {"notes": notes + layout.notes(path.name), "untyped": True}
        return table

    chunk: list[list[str]] = []
    characters = 0
    for line, row in islice(
        _rows(path, encoding, dialect), 0 if layout.header is None else layout.header + 1, None
    ):
        if row == header:  # Exports joined end to end repeat it.
            continue
        if len(row) != width:
            if grid.extent(row) > width:
                raise DataError(
                    f"Line {line} of {path} has {grid.extent(row)} cells, but the table has {width} columns. "
                    f"Put double quotes around a text that holds {dialect.separator!r}."
                )
            row = (row + [""] * width)[:width]
        if len(chunk) == CHUNK_ROWS or characters > CHUNK_CHARACTERS:
            yield frame(chunk)
            chunk, characters = [], 0
        chunk.append(row)
        characters += sum(map(len, row))
    yield frame(chunk)


def _rows(path: Path, encoding: str, dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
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
                if line > 1 or not _EXCEL_HINT.fullmatch(dialect.separator.join(row)):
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


def _find_dialect(path: Path, encoding: str) -> _Dialect:
    with open_text(path, encoding, newline=None) as file:
        head = file.read(1 << 15)
        lines = [line for line in (head + file.readline(MOST_CHARACTERS)).split("\n") if line.strip()]
    if sum(head.count(chr(code)) for code in range(9)) * 20 > len(head):
        raise DataError(
            f"{path} is not a text file. Export it as CSV, or give it its real ending, such as .xlsx."
        )
    separator = _stated_separator(lines[:20]) or _detected_separator(lines[:100])
    if separator == _NO_SEPARATOR:
        return _Dialect(separator, quoted=path.suffix.lower() != ".txt")
    parted = [line for line in lines if separator in line]
    padded = separator != "\t" and all(f"{separator} " in line for line in parted[:20])
    padded = padded and bool(parted) and parted[0].count(separator) == parted[0].count(f"{separator} ")
    return _Dialect(separator, _uses_quotes(path, encoding, separator, parted), padded)


def _stated_separator(lines: list[str]) -> str | None:
    """The separator that the file gives away: in Excel's hint, or between names of columns that we know."""
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        return hint[1]
    for line in lines:
        for separator in _SEPARATORS:
            if sum(names.is_known(cell.strip(' "')) for cell in line.split(separator)) > 1:
                return separator
    if lines and names.folded(lines[0].strip('"')) in names.TEXT and not _is_title(lines):
        return _NO_SEPARATOR
    return None


def _is_title(lines: list[str]) -> bool:
    """Whether a header of several columns follows the first line."""
    return len(lines) > 1 and bool(re.fullmatch(r"\w+([\t;,|]\w+)+", lines[1]))


def _detected_separator(lines: list[str]) -> str:
    import clevercsv

    # Lines without any separator, such as titles, say nothing about which one it is.
    sample = "\n".join(line for line in lines if any(mark in line for mark in _SEPARATORS))
    dialect = sample and clevercsv.Detector().detect(
        sample, delimiters=list(_SEPARATORS), method="consistency"
    )
    if not dialect or not dialect.delimiter:
        return _NO_SEPARATOR
    # Commas in a plain list of sentences make no table.
    widths = [len(row) for row in csv.reader(lines, delimiter=dialect.delimiter)]
    usual = max(set(widths), key=widths.count)
    return dialect.delimiter if usual > 1 and widths.count(usual) >= 0.6 * len(widths) else _NO_SEPARATOR


def _uses_quotes(path: Path, encoding: str, separator: str, first_lines: list[str]) -> bool:
    """Whether quotes enclose cells, or belong to the text, as in most TSV files that programs write."""
    counts = [line.count(separator) for line in first_lines if '"' not in line]
    if not counts:
        counts = [len(row) - 1 for row in csv.reader(first_lines[:1], delimiter=separator)] or [0]
    usual = max(set(counts), key=counts.count)
    needed = separator != "\t" or all('"' in line for line in first_lines)
    stray = False
    with open_text(path, encoding) as file:
        for line in file:
            if '"' not in line:
                continue
            if line.count(separator) != usual:
                return True  # Only quoting can explain a separator or a line break inside a cell.
            for cell in map(str.strip, line.split(separator)):
                if _QUOTED_CELL.fullmatch(cell):
                    needed = needed or '""' in cell or "," in cell
                elif cell.startswith('"') or (separator == "\t" and '"' in cell):
                    stray = True
    return needed and not stray
