"""Labels that keep their spelling and type, and the matching of another file's labels to them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pandas as pd

from autoaug.data.cells import cells_of
from autoaug.data.rows import Label, Task
from autoaug.data.wording import listed
from autoaug.errors import DataError

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})(?:[.,]0{1,2}|\.0+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)([.,]\d*)?|\.\d+)((?<=[.,\d])[eE][-+]?\d+)?", re.ASCII)
_WRITTEN_LIST = re.compile(r"""\[\s*(['"].*['"]|[-\d., ]*)\s*\]""")
_FAILED_FORMULAS = frozenset({"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"})
# Among numbers these mean "no label". Among words they are labels like any other.
_GAPS = frozenset({"na", "n/a", "nan", "null", "none", "-", "?"})


@dataclass(frozen=True)
class Labelling:
    task: Task
    classes: tuple[Label, ...]
    labels: list[Label | None]  # None where a row has no label.
    notes: list[str]


def read_labels(table: pd.DataFrame, column: str, task: Task | None = None) -> Labelling:
    """The labels of training rows, which decide the task and the classes."""
    cells = _label_cells(table, column)
    counts = Counter(cell for cell in cells if cell is not None)
    words = {cell for cell in counts if _number(cell) is None}
    gaps = {cell for cell in words if str(cell).casefold() in _GAPS}
    if gaps == words and len(counts) - len(gaps) > 1:
        words = set()
    elif len(words) == len(counts) - 1 > 1 and -1 in map(_number, counts):
        gaps = {cell for cell in counts if _number(cell) == -1}
    else:
        gaps = set()
    counts = Counter({cell: count for cell, count in counts.items() if cell not in gaps})

    fractional = [cell for cell in counts if (_number(cell) or 0) % 1]
    if task == "regression" or (task is None and len(fractional) > 3 * len(words - set(fractional))):
        if task is None:
            _refuse_unclear_commas(fractional, column)
        return Labelling("regression", (), match_labels(table, column, ()), [])

    spellings: dict[str, list[Any]] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], str(cell))):
        spellings.setdefault(_key(cell), []).append(cell)
    commonest = [found[0] for found in spellings.values()]
    classes = dict(zip(spellings, _typed(commonest, table.attrs.get("untyped", False)), strict=True))
    notes = [
        f"Merged the labels {listed(found)} into {classes[key]!r}."
        for key, found in spellings.items()
        if len(found) > 1 and _number(found[0]) is None
    ]
    class_of = {cell: classes[key] for key, found in spellings.items() for cell in found}
    ordered = tuple(sorted(classes.values(), key=_order))
    return Labelling("classification", ordered, [class_of.get(cell) for cell in cells], notes)


def match_labels(table: pd.DataFrame, column: str, classes: Sequence[Label]) -> list[Label | None]:
    """Each row's label as one of `classes`, or as a number if there are none. Chunks give the same.

    A row without a label gets None. So does one whose label is no class: see `unknown_labels`.
    """
    cells = _label_cells(table, column, classes)
    if not classes:
        numbers = {cell: _number(cell) for cell in set(cells) - {None}}
        if words := [cell for cell, number in numbers.items() if number is None and not _is_gap(cell)]:
            raise DataError(
                f"Regression needs numbers, but the column {column!r} holds "
                f"{listed(sorted(words, key=str))}. Correct those labels, or pass --task classification."
            )
        return [numbers.get(cell) for cell in cells]
    exact = {str(label): label for label in classes}
    near = {_key(label): label for label in classes}
    class_of = {cell: exact.get(str(cell), near.get(_key(cell))) for cell in set(cells) - {None}}
    return [class_of.get(cell) for cell in cells]


def unknown_labels(table: pd.DataFrame, column: str, classes: Sequence[Label]) -> Counter[Label]:
    """The count of each label that is none of `classes` and no mark for "no label", such as -1."""
    if not classes:
        return Counter()
    known = {_key(label) for label in classes}
    counts = Counter(cell for cell in _label_cells(table, column, classes) if cell is not None)
    strange = [
        cell for cell in counts if _key(cell) not in known and not _is_gap(cell) and _number(cell) != -1
    ]
    return Counter({cell: counts[cell] for cell in strange})


def _label_cells(table: pd.DataFrame, column: str, classes: Sequence[Label] = ()) -> list[Any]:
    """The cells without surrounding space, and by name where the source names its integer labels."""
    cells = cells_of(table[column])
    try:
        distinct = set(cells) - {None}
    except TypeError:
        raise _lists_error(column) from None
    lists = [
        c for c in distinct if isinstance(c, tuple) or (isinstance(c, str) and _WRITTEN_LIST.fullmatch(c))
    ]
    if 2 * len(lists) > len(distinct):
        raise _lists_error(column)
    names = table.attrs.get("class_names", {}).get(column)
    if names and (not classes or {_key(name) for name in names} & {_key(label) for label in classes}):
        cleaned = {cell: dict(enumerate(names)).get(cell) for cell in distinct}
    else:
        cleaned = {cell: _cleaned(cell) for cell in distinct}
    return [cleaned.get(cell) for cell in cells]


def _lists_error(column: str) -> DataError:
    return DataError(
        f"The column {column!r} holds lists, and a row can have only one label. "
        "Keep one label for each row, or name another column with --label."
    )


def _cleaned(cell: object) -> Label | None:
    if isinstance(cell, float | Decimal):
        return float(cell) if math.isfinite(cell) else None
    if isinstance(cell, bool | int):
        return cell
    text = unicodedata.normalize("NFC", str(cell)).encode(errors="replace").decode().strip()
    return None if not text or text in _FAILED_FORMULAS else text


def _is_gap(cell: Label) -> bool:
    return str(cell).casefold() in _GAPS


def _number(cell: Label) -> float | None:
    """The value of a plainly written number. `007` is a code, not a number."""
    if not isinstance(cell, str):
        return None if isinstance(cell, bool) else float(cell)
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if not _NUMBER.fullmatch(text) or re.fullmatch(r"\d+[eE]\d+", text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def _whole(text: str) -> int | None:
    """The value of 12, 12.0 or 1.2E+01."""
    if found := _WHOLE.fullmatch(text):
        return int(found[1])
    number = _number(text) if "e+" in text.lower() else None
    return int(number) if number is not None and number.is_integer() else None


def _key(cell: Label) -> str:
    """The same for every way of typing one label."""
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().replace("\u2212", "-").split())
    whole = _whole(text)
    return re.sub(r"(?<=\w)\.$", "", text) if whole is None else str(whole)


def _typed(classes: list[Any], untyped: bool) -> list[Any]:
    """One type for all classes. Text from a format without types gets the type that its spelling shows."""
    if not untyped and all(isinstance(label, str) for label in classes):
        return classes
    if {str(label) for label in classes} <= {"True", "False"}:
        return [str(label) == "True" for label in classes]
    numbers = [_spelt_number(label) for label in classes]
    if all(isinstance(number, int) for number in numbers):
        return numbers
    if None not in numbers:
        return [_number(label) for label in classes]
    return [
        str(number if isinstance(label, float) else label)
        for label, number in zip(classes, numbers, strict=True)
    ]


def _spelt_number(label: Label) -> int | float | None:
    """The label as a number, unless that would lose its spelling, as with 1.10."""
    whole, number = _whole(str(label)), _number(label)
    return whole if whole is not None else number if str(number) == str(label) else None


def _order(label: Label) -> tuple[bool, float, str]:
    """Numbers by value even where they are text, so that every format gives one order."""
    number = _number(label)
    return number is None, number or 0, str(label)


def _refuse_unclear_commas(fractional: Iterable[Label], column: str) -> None:
    parts = [cell.split(",") for cell in fractional if isinstance(cell, str) and "," in cell]
    thousands = all(len(after) == 3 for _, after in parts)
    two_labels = all(len(before) == len(after) and before < after for before, after in parts)
    if parts and (thousands or two_labels):
        raise DataError(
            f"Can't tell what the comma means in labels such as {','.join(parts[0])!r} (column {column!r}). "
            "Pass --task regression if it is a decimal comma, or --task classification."
        )
