"""Writing a table chunk by chunk, in the format that the file's ending names."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from autoaug import storage
from autoaug.data.formats.decoding import create_text, ending, is_packed
from autoaug.data.formats.delimited import delimited_text
from autoaug.data.formats.layout import Layout
from autoaug.data.formats.reading import local_path, read_chunks
from autoaug.data.formats.records import write_json
from autoaug.errors import DataError

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")


def write_chunks(
    path: str | os.PathLike,
    chunks: Iterable[pd.DataFrame],
    layout: Layout | None = None,
    raw_cells: bool = False,
) -> int:
    """Write one or more tables with the same columns as one file, and return the number of rows.

    The file appears whole or not at all. A format that has no lists gets them as JSON text. `layout` is that
    of the file that the rows came from, and their index is then their place in it. With `raw_cells`,
    delimited text gets no apostrophe before a text that a spreadsheet would run.
    """
    target, layout = _writable(path), layout or Layout()
    suffix = ending(target)
    remaining = iter(chunks)
    first = next(remaining)
    count = 0

    def tables() -> Iterator[pd.DataFrame]:
        nonlocal count
        for chunk in chain([first], remaining):
            if set(chunk.columns) != set(first.columns):
                raise ValueError("every chunk must have the columns of the first")
            count += len(chunk)
            table = layout.with_answers(chunk[first.columns])
            yield table if suffix == ".parquet" else layout.with_class_names(table)

    try:
        with storage.replacing(target) as draft:
            _write(draft, suffix, tables(), layout, raw_cells)
    except OSError as error:
        raise DataError(f"Can't write {target}: {error.strerror or error}.") from None
    return count


def _write(path: Path, suffix: str, tables: Iterable[pd.DataFrame], layout: Layout, raw_cells: bool) -> None:
    if suffix == ".parquet":
        from autoaug.data.formats.parquet import write_parquet

        write_parquet(path, tables, layout)
    elif suffix == ".xlsx":
        from autoaug.data.formats.workbook_writing import write_workbook

        write_workbook(path, tables, layout)
    elif suffix in (".json", ".jsonl"):
        write_json(path, tables, as_array=suffix == ".json")
    else:
        if suffix == ".tsv":
            layout = replace(layout, separator="\t", states_separator=False)
        with create_text(path, layout.encoding) as file:
            file.writelines(delimited_text(tables, layout, raw_cells))


def _writable(path: str | os.PathLike) -> Path:
    target = local_path(path)
    if ending(target) not in SUFFIXES or (is_packed(target) and ending(target) in (".parquet", ".xlsx")):
        raise DataError(f"Can't write {target.name}. End the name with one of {', '.join(SUFFIXES)}.")
    if target.is_dir():
        raise DataError(f"{target} is a folder. Name a file to write.")
    return target


def checked_output(
    output: str | os.PathLike,
    inputs: Iterable[object],
    command: str,
    is_own: Callable[[Sequence[str]], bool],
    option: str = "-o",
) -> Path:
    """The path to write, unless that would lose a file. `is_own` knows the command's output by its header."""
    target = _writable(output)
    if not target.exists():
        return target
    read = (local_path(given) for given in inputs if isinstance(given, str | os.PathLike))
    if any(source.exists() and source.samefile(target) for source in read):
        raise DataError(
            f"The output {target} is the input too, which would be lost. Name another with {option}."
        )
    try:
        is_empty = target.is_file() and not target.stat().st_size
        replaceable = is_empty or is_own(list(next(read_chunks(target)).columns))
    except DataError:
        replaceable = False
    if not replaceable:
        raise DataError(
            f"{target} exists and is not what `autoaug {command}` writes, so it would be lost. "
            f"Name another file with {option}, or delete it first."
        )
    return target
