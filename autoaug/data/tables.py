"""Reading a file as a table, by its ending. Cells are left as they are.

A table's `attrs` may hold `notes` for the user, `untyped` where the format stores every cell as text, and
`class_names`: for each column of integer labels, the names that the source gives them.
"""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd

from autoaug.data.delimited import read_delimited
from autoaug.data.limits import check_size
from autoaug.data.records import read_json
from autoaug.errors import DataError, offer

_JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".txt", *_JSON, ".parquet", ".xlsx")


def read_table(path: str | os.PathLike, encoding: str | None = None) -> pd.DataFrame:
    chunks = list(_read(_existing(path), encoding, whole=True))
    table = pd.concat(chunks, ignore_index=True) if len(chunks) > 1 else chunks[0]
    table.attrs = chunks[0].attrs
    return table


def read_chunks(path: str | os.PathLike, encoding: str | None = None) -> Iterator[pd.DataFrame]:
    """At least one table, all with the same columns, indexed by their rows' places in the file.

    Memory stays flat for delimited text, JSON Lines and Parquet. Other formats come as one table.
    """
    file = _existing(path)
    chunks = _read(file, encoding, whole=False)
    first = next(chunks)
    columns = list(first.columns)
    if file.suffix.lower() in _JSON and (second := next(chunks, None)) is not None:
        # A key may first appear on the last line.
        columns = list({name: None for chunk in chain([first, second], chunks) for name in chunk.columns})
        chunks = _read(file, encoding, whole=False)
        first = next(chunks)
    start = 0
    for chunk in chain([first], chunks):
        for name in set(columns) - set(chunk.columns):
            chunk[name] = None
        yield chunk[columns].set_axis(pd.RangeIndex(start, start + len(chunk)))
        start += len(chunk)


def _existing(path: str | os.PathLike) -> Path:
    file = local_path(path)
    if file.is_file():
        return file
    if file.exists():
        raise DataError(f"{file} is a folder or a pipe. Name a file.")
    nearby = sorted(found.name for found in file.parent.glob("*") if found.suffix.lower() in SUFFIXES)
    raise DataError(f"There is no file {file}. {offer(file.name, nearby) if nearby else 'Check the path.'}")


def local_path(given: str | os.PathLike) -> Path:
    """The path with ~ spelt out, or a message where the system would not even look for it."""
    try:
        path = Path(given).expanduser()
        path.exists()
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "no such home folder"
        raise DataError(f"Can't use {os.fspath(given)[:80]!r} as a path: {cause}.") from None
    return path


def _read(path: Path, encoding: str | None, whole: bool) -> Iterator[pd.DataFrame]:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise DataError(f"Can't read {path.name}. Save it as one of {', '.join(SUFFIXES)}.")
    try:
        if whole:
            check_size(path, path.stat().st_size)
        if suffix == ".xlsx":
            from autoaug.data.workbook import read_workbook

            yield from read_workbook(path)
        elif suffix == ".parquet":
            from autoaug.data.parquet import read_parquet

            yield from read_parquet(path, whole)
        else:
            yield from (read_json if suffix in _JSON else read_delimited)(path, encoding)
    except OSError as error:
        raise DataError(f"Can't read {path}: {error.strerror or error}.") from None
