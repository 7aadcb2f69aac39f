"""Reading and writing .xlsx."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell

from autoaug.data import grid, names
from autoaug.data.limits import check_size
from autoaug.errors import DataError

_MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
# XML can't hold these characters, so the format spells them as _x000D_.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_SPELT = re.compile(r"_x(00[01][0-9A-F])_")


def read_workbook(path: Path) -> Iterator[pd.DataFrame]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and other parts that are not read.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            samples = {sheet: list(islice(_rows(sheet), 20)) for sheet in sheets}
            filled = [sheet for sheet in sheets if samples[sheet]]
            if not filled:
                raise DataError(f"{path} is empty. Export it again.")
            chosen = max(filled, key=lambda sheet: _likeness_to_data(samples[sheet]))
            table = grid.grid_table(_rows(chosen), path.name)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise DataError(
            f"{path} is not a readable .xlsx workbook ({error}). Save it again without a password, or as CSV."
        ) from None
    if len(filled) > 1:
        table.attrs["notes"].append(
            f"Read only the sheet {chosen.title!r} of the {len(filled)} in {path.name}."
        )
    yield table


def _rows(sheet: Any) -> Iterator[list]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and rows past it would be lost.
    for row in sheet.iter_rows(values_only=True):
        if width := grid.extent(row):
            yield [
                _SPELT.sub(lambda code: chr(int(code[1], 16)), cell) if isinstance(cell, str) else cell
                for cell in row[:width]
            ]


def _likeness_to_data(sample: list[list]) -> tuple[int, bool, int]:
    known = max(sum(map(names.is_known, row)) for row in sample)
    return min(known, 2), mode(map(len, sample)) > 1, len(sample)


def write_workbook(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        for number, row in enumerate(rows, 1):
            if number > _MOST_ROWS:
                raise DataError(f"A sheet holds at most {_MOST_ROWS:,} rows. Write .csv or .parquet instead.")
            sheet.append([_cell(sheet, value) for value in row])
    finally:
        book.save(path)  # Also after a failure, because only saving removes openpyxl's temporary file.


def _cell(sheet: Any, value: Any) -> Any:
    # Excel keeps 15 digits and no time zone, so what it would alter goes in as text.
    if (isinstance(value, int) and abs(value) >= 10**15) or (isinstance(value, datetime) and value.tzinfo):
        value = str(value)
    if not isinstance(value, str):
        return value
    value = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if len(value) > _MOST_CHARACTERS:
        raise DataError(
            f"A cell holds at most {_MOST_CHARACTERS:,} characters. Write .csv or .parquet instead."
        )
    cell = WriteOnlyCell(sheet, value)
    cell.data_type = "s"  # Or "=1+1" would be a formula.
    return cell
