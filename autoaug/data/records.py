"""Reading JSON and JSON Lines, with every value in its own type."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

import pandas as pd

from autoaug.data import grid
from autoaug.data.decoding import find_encoding, open_text
from autoaug.data.limits import CHUNK_CHARACTERS, CHUNK_ROWS, check_size
from autoaug.errors import DataError

_EXAMPLE = '{"text": "...", "label": "..."}'


def read_json(path: Path, encoding: str | None) -> Iterator[pd.DataFrame]:
    """The content tells the two forms apart, because files often carry the other's ending."""
    encoding, notes = find_encoding(path, encoding)
    if _is_one_per_line(path, encoding):
        tables = _line_tables(path, encoding)
    else:
        check_size(path, path.stat().st_size)
        with open_text(path, encoding) as file:
            tables = iter([_document_table(_parse(file.read(), path), path)])
    for table in tables:
        table.attrs["notes"] = notes + table.attrs.get("notes", [])
        yield table


def _parse(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DataError(
            f"Line {line} of {path} is not valid JSON ({error.msg.lower()}, column {error.colno}). "
            f"A row looks like {_EXAMPLE}."
        ) from None
    except (RecursionError, ValueError):
        raise DataError(
            f"{path} nests too deeply or holds a huge number. A row looks like {_EXAMPLE}."
        ) from None


def _is_one_per_line(path: Path, encoding: str) -> bool:
    with open_text(path, encoding) as file:
        lines = (line for line in iter(lambda: file.readline(1 << 24), "") if line.strip())
        first, second = next(lines, "").strip(), next(lines, None)
    if not first:
        raise DataError(f"{path} is empty. Export it again.")
    if not (first.startswith("{") and first.endswith("}")):
        return False
    return second is not None or any(isinstance(value, str) for value in _parse(first, path).values())


def _line_tables(path: Path, encoding: str) -> Iterator[pd.DataFrame]:
    done = 0
    with open_text(path, encoding, newline=None) as file:
        while lines := file.readlines(CHUNK_CHARACTERS):
            for start in range(0, len(lines), CHUNK_ROWS):
                if records := _records(lines[start : start + CHUNK_ROWS], path, done + start + 1):
                    yield records_table(records)
            done += len(lines)


def _records(lines: list[str], path: Path, first_line: int) -> list[dict]:
    # One call for all lines is several times as fast. Going line by line finds the one at fault.
    with suppress(ValueError, RecursionError):
        records = json.loads(f"[{','.join(filterfalse(str.isspace, lines))}]")
        if _are(records, dict):
            return records
    records = []
    for number, line in enumerate(lines, first_line):
        if not line.isspace():
            records.append(_parse(line.rstrip().removeprefix("\ufeff"), path, number))
            if not isinstance(records[-1], dict):
                raise DataError(f"Line {number} of {path} is not an object such as {_EXAMPLE}.")
    return records


def records_table(records: list[dict]) -> pd.DataFrame:
    keys = {key: None for record in records for key in record}
    return _table({key: [record.get(key) for record in records] for key in keys})


def _table(columns: dict[Any, list]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})


def _document_table(content: Any, path: Path) -> pd.DataFrame:
    if isinstance(content, dict):
        values = list(content.values())
        lists = [
            value for value in values if value and isinstance(value, list) and isinstance(value[0], dict)
        ]
        if len(lists) == 1:  # Rows under one key, beside facts about the export.
            content = lists[0]
        elif {"columns", "data"} <= content.keys() and isinstance(content["data"], list):
            content = [content["columns"], *content["data"]]
        elif not lists and _are(values, list) and len({len(value) for value in values}) == 1:
            return _table(content)
        elif _are(values, dict):  # pandas writes columns by row number, or rows by row number.
            if all(key.isdigit() for key in content):
                return records_table(values)
            return _table({name: [cells.get(row) for row in values[0]] for name, cells in content.items()})
    if isinstance(content, list) and _are(content, dict):
        return records_table(content)
    if isinstance(content, list) and _are(content, str):
        return _table({"text": content})
    if isinstance(content, list) and _are(content, list) and any(map(grid.extent, content)):
        return grid.grid_table(content, path.name)
    raise DataError(
        f"{path} does not hold one list of rows. Save it as [{_EXAMPLE}, ...], one file to a split."
    )


def _are(values: list, kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)
