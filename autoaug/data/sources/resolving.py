"""From whatever names or holds a data set to its tables, by split."""

import os
import re
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from autoaug.data.columns.cells import records_table
from autoaug.data.formats.decoding import ending
from autoaug.data.formats.reading import SUFFIXES, local_path, read_table, with_answers
from autoaug.data.sources.cards import CARD, read_configs
from autoaug.data.sources.catalog import BUILT_IN, Tables
from autoaug.data.sources.folders import choose_files
from autoaug.data.sources.split_names import SPLITS, stem
from autoaug.errors import DataError, offer

_HUB_ID = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_DEPTHS = ("*", "*/*", "*/*/*", "*/*/*/*")
_UNNAMED = "data"
_MOST_NAME_BYTES = 80


@dataclass(frozen=True)
class Source:
    name: str
    tables: Tables
    notes: list[str] = field(default_factory=list)


def open_source(source: object, encoding: str | None) -> Source:
    if isinstance(source, str) and source in BUILT_IN:
        shadowed = [f"Read the built-in {source}. For the folder of that name, pass ./{source}."]
        return Source(source, BUILT_IN[source](), shadowed if Path(source).is_dir() else [])
    if isinstance(source, str | os.PathLike):
        return _open_named(source, encoding)
    if isinstance(source, Mapping) and "train" in source:
        known = {SPLITS[name]: _table(rows) for name, rows in source.items() if name in SPLITS}
        return Source(
            _UNNAMED, known, [f"Ignored the split {name!r}." for name in source if name not in SPLITS]
        )
    return Source(_UNNAMED, {"train": _table(source)})


def _open_named(source: str | os.PathLike, encoding: str | None) -> Source:
    given = os.fspath(source)
    if not given.strip():
        raise DataError("The data set's name is empty. Pass a built-in name, a path or a Hub id.")
    path = local_path(given)
    if path.is_dir():
        return _open_folder(path, None, encoding)
    if "://" in given:
        raise DataError(
            f"Can't read from the address {given}. Download the file, or pass a Hub id as owner/name."
        )
    whole, _, part = (given, "", "") if path.exists() else given.rpartition(":")
    if whole and part and local_path(whole).is_dir():
        return _open_folder(local_path(whole), part, encoding)
    whole, part = (whole, part) if whole else (given, "")
    if path.exists() or (ending(path) in SUFFIXES and not (part and _HUB_ID.fullmatch(whole))):
        return Source(_safe_name(stem(path)), {"train": read_table(path, encoding)})
    # A mistyped path under a real folder is nothing to send to the Hub.
    if _HUB_ID.fullmatch(whole) and isinstance(source, str) and not Path(whole).parent.exists():
        from autoaug.data.sources.hub import fetch_splits

        files, notes = fetch_splits(whole, part or None)
        return _opened(whole.partition("/")[2], part, files, notes, encoding)
    if len(path.parts) > 1:
        raise DataError(f"There is no file or folder {path}. Check the path.")
    raise DataError(
        f"{given!r} is no file, folder or built-in data set, and a Hub id has the form owner/name. "
        f"{offer(given.lower(), BUILT_IN)}"
    )


def _open_folder(folder: Path, part: str | None, encoding: str | None) -> Source:
    found = (file for depth in _DEPTHS for file in folder.glob(depth) if file.is_file())
    names = (file.relative_to(folder).as_posix() for file in found)
    choice = choose_files(names, str(folder), part, read_configs(folder / CARD, str(folder)))
    files = {split: [folder / name for name in names] for split, names in choice.files.items()}
    return _opened(folder.resolve().name, part, files, choice.notes, encoding)


def _opened(
    name: str, part: str | None, files: dict[str, list[Path]], notes: list[str], encoding: str | None
) -> Source:
    tables = {split: _joined(paths, encoding) for split, paths in files.items()}
    if part and ending(file := Path(part)) in SUFFIXES:
        part = str(file.with_name(stem(file)))
    return Source(_safe_name(f"{name}-{part}" if part else name), tables, notes)


def _joined(shards: list[Path], encoding: str | None) -> pd.DataFrame:
    tables = [read_table(path, encoding) for path in shards]
    if len(tables) == 1:
        return tables[0]
    for path, table in zip(shards, tables, strict=True):
        # An id would otherwise take the name that the first file gives it.
        if table.attrs.get("class_names") != tables[0].attrs.get("class_names"):
            raise DataError(
                f"{shards[0].name} and {path.name} number their classes differently, so they can't be "
                "joined. Read one part at a time."
            )
    joined = pd.concat(tables, ignore_index=True)
    notes = [note for table in tables for note in table.attrs.get("notes", [])]
    joined.attrs = tables[0].attrs | {"notes": notes}
    return joined


def _safe_name(name: str) -> str:
    words = re.sub(r"(?i)[^\w.-]+|\.{2,}|\.(?=json$)", "-", unicodedata.normalize("NFC", name))
    return words.encode()[:_MOST_NAME_BYTES].decode(errors="ignore").strip(".-") or _UNNAMED


def _table(rows: Any) -> pd.DataFrame:
    return with_answers(_as_table(rows), "these rows")


def _as_table(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows.copy(deep=False)  # Reading a tool's answers sets columns.
    datasets = sys.modules.get("datasets")  # Whoever holds such an object has imported the library.
    if datasets is not None and isinstance(rows, datasets.Dataset):
        table = _columns_table(rows.with_format(None)[:])
        kinds = {name: getattr(kind, "feature", kind) for name, kind in rows.features.items()}  # Of a list.
        named = {name: kind for name, kind in kinds.items() if isinstance(kind, datasets.ClassLabel)}
        table.attrs = {"class_names": {name: kind.names for name, kind in named.items()}}
        return table
    if isinstance(rows, Mapping) and rows and all(map(_is_column, rows.values())):
        return _columns_table(rows)
    if isinstance(rows, Sequence) and rows:
        if all(isinstance(row, Mapping) for row in rows):
            return records_table([dict(row) for row in rows])
        fields = {2: ("text", "label"), 3: ("text", "text_pair", "label")}
        if all(map(_is_column, rows)):
            if len(rows) in fields:
                return _columns_table(dict(zip(fields[len(rows)], rows, strict=True)))
            if len(rows[0]) in fields and len(set(map(len, rows))) == 1:
                return _columns_table(dict(zip(fields[len(rows[0])], zip(*rows, strict=True), strict=True)))
    raise DataError(
        f"Can't read labelled texts from this {type(rows).__name__}. Pass (texts, labels), a list of dicts, "
        "a dict of columns, a DataFrame, a datasets.Dataset, a path or a built-in name."
    )


def _is_column(cells: object) -> bool:
    return hasattr(cells, "__len__") and not isinstance(cells, str | bytes | Mapping | set)


def _columns_table(columns: Mapping[str, Any]) -> pd.DataFrame:
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(cells):,}" for name, cells in columns.items())
        raise DataError(f"The columns differ in length: {lengths}. Give each text one label.")
    lists = {
        name: cells.tolist() if hasattr(cells, "tolist") else list(cells) for name, cells in columns.items()
    }
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in lists.items()})
