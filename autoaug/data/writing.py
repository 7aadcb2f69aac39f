"""Writing a table chunk by chunk, in the format that the file's ending names."""

import csv
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from autoaug import storage
from autoaug.data.cells import as_json, as_text, cells_of
from autoaug.data.tables import local_path
from autoaug.errors import DataError

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
_NESTED = {list, tuple, dict, bytes}


def write_chunks(path: str | os.PathLike, chunks: Iterable[pd.DataFrame]) -> int:
    """Write one or more tables with the same columns as one file, and return the number of rows.

    The file appears whole or not at all. A format that has no lists gets them as JSON text.
    """
    target = local_path(path)
    suffix = target.suffix.lower()
    if suffix not in SUFFIXES:
        raise DataError(f"Can't write {target.name}. End the name with one of {', '.join(SUFFIXES)}.")
    if target.is_dir():
        raise DataError(f"{target} is a folder. Name a file to write.")
    remaining = iter(chunks)
    first = next(remaining)
    header = [str(name) for name in first.columns]
    count = 0

    def tables() -> Iterator[pd.DataFrame]:
        nonlocal count
        for chunk in chain([first], remaining):
            if set(chunk.columns) != set(first.columns):
                raise ValueError("every chunk must have the columns of the first")
            count += len(chunk)
            yield chunk[first.columns]

    try:
        with storage.replacing(target) as draft:
            if suffix == ".parquet":
                from autoaug.data.parquet import write_parquet

                write_parquet(draft, tables())
            elif suffix == ".xlsx":
                from autoaug.data.workbook import write_workbook

                write_workbook(draft, chain([header], _rows(tables(), flat=True)))
            elif suffix in (".json", ".jsonl"):
                _write_json(draft, header, _rows(tables(), flat=False), as_array=suffix == ".json")
            else:
                _write_delimited(draft, header, _rows(tables(), flat=True), "\t" if suffix == ".tsv" else ",")
    except OSError as error:
        raise DataError(f"Can't write {target}: {error.strerror or error}.") from None
    return count


def _rows(tables: Iterable[pd.DataFrame], flat: bool) -> Iterator[tuple]:
    for table in tables:
        columns = [cells_of(column) for _, column in table.items()]
        yield from zip(*(map(_flattened, columns) if flat else columns), strict=True)


def _flattened(cells: list[Any]) -> list[Any]:
    if _NESTED.isdisjoint(map(type, cells)):
        return cells
    return [as_text(cell) if type(cell) in _NESTED else cell for cell in cells]


def _write_delimited(path: Path, header: list[str], rows: Iterable[tuple], separator: str) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        # The standard line end, which is also what makes the writer quote both \r and \n inside a cell.
        csv.writer(file, delimiter=separator, lineterminator="\r\n").writerows(chain([header], rows))


def _write_json(path: Path, header: list[str], rows: Iterable[tuple], as_array: bool) -> None:
    lines = (as_json(dict(zip(header, row, strict=True))) for row in rows)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if as_array:
            file.write("[")
            file.writelines(f"{',' if number else ''}\n{line}" for number, line in enumerate(lines))
            file.write("\n]\n")
        else:
            file.writelines(f"{line}\n" for line in lines)
