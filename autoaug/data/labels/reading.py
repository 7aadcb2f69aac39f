"""A column of labels, which decides the task, and the matching of another file's to it."""

import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import pandas as pd

from autoaug.data.columns.cells import cells_of, is_filled
from autoaug.data.labels.placeholders import may_be_placeholder, placeholders
from autoaug.data.labels.shape import LabelShape
from autoaug.data.labels.spelling import ClassMatcher, label_key, number_of, visible
from autoaug.data.labels.tags import (
    are_flags,
    find_separator,
    flagged,
    has_several,
    joining_mark,
    listed_tags,
)
from autoaug.data.rows import Label, names_in
from autoaug.data.tasks import TASKS, MultiLabel, Task, TaskName
from autoaug.data.wording import counted, listed
from autoaug.errors import DataError

_FAILED_FORMULAS = frozenset({"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"})
_SLIPS = 0.005  # The share of different cells that may name one id twice by mistake.
_MOST_CODES = 20  # So few different decimals, each used again and again, may be codes as well as scores.


@dataclass(frozen=True)
class Labelling:
    task: Task
    labels: list[Label | None]  # None where a row has no label.
    notes: list[str]


def read_labels(
    table: pd.DataFrame, column: str, task: TaskName | None = None, separator: str | None = None
) -> Labelling:
    """The labels of training rows, which decide the task and the classes. `separator` parts a cell's tags."""
    notes = []
    if column in table.attrs.get("shapes", {}):
        task = task or MultiLabel.name
    cells = _label_cells(table, column, separator=separator)
    if separator is None and (separator := _guess_separator(dict.fromkeys(cells), column, task)):
        cells = _label_cells(table, column, separator=separator)
        notes.append(
            f"Read {separator!r} as the mark between tags. If it is not, pass --task classification."
        )
    if task is None and any(map(has_several, set(cells))):
        task, stated = MultiLabel.name, False
    else:
        stated = task is not None
    if task != MultiLabel.name:
        cells = _single(cells, column)
    counts = Counter(cell for cell in cells if cell is not None)
    notes += _drop_placeholders(counts, column, stated)
    kind = TASKS[task or _guess_task(counts, column)]
    found, label_of, more_notes = kind.from_cells(counts, column, table.attrs.get("untyped", False))
    found = in_shape_of(table, column, found, separator)
    return Labelling(found, [label_of.get(cell) for cell in cells], notes + more_notes)


def match_labels(table: pd.DataFrame, column: str, task: Task) -> list[Label | None]:
    """Each row's label, for a task that is known already. Chunks give the same.

    A row without a label gets None. So does one whose label is no class: see `unknown_labels`.
    """
    cells = _cells_for(table, column, task)
    label_of = task.match_cells(set(cells) - {None}, column)
    return [label_of.get(cell) for cell in cells]


def unknown_labels(table: pd.DataFrame, column: str, task: Task) -> Counter[Label]:
    """The count of each label that the task lacks and that is no mark for "no label", such as -1."""
    counts = Counter(cell for cell in _cells_for(table, column, task) if cell is not None)
    known = task.match_cells(counts, column)
    unknown: Counter[Label] = Counter()
    for cell in (cell for cell in counts if cell not in known):
        name = next(name for name in names_in(cell) if not task.match_cells([name], column))
        if not _means_no_label(name):
            unknown[name] += counts[cell]
    return unknown


def in_shape_of(table: pd.DataFrame, column: str, task: Task, separator: str | None) -> Task:
    """The task, knowing how this table writes its labels. Only tags have more than one way."""
    is_tagged = isinstance(task, MultiLabel)
    return replace(task, shape=_shape(table, column, task, separator)) if is_tagged else task


def _shape(table: pd.DataFrame, column: str, task: Task, separator: str | None) -> LabelShape:
    if shape := table.attrs.get("shapes", {}).get(column):
        return shape
    cells: list[Any] = [listed_tags(cell, column) for cell in cells_of(table[column]) if is_filled(cell)]
    if flags := _flag_lists(dict.fromkeys(cells), column, task.outputs):
        kind = type(flags[0][0])
        return LabelShape(flags=True, yes=kind(1), no=kind(0))
    texts = {cell for cell in cells if isinstance(cell, str)}
    if separator is None and texts and not any(map(has_several, cells)):
        separator = joining_mark(texts, ClassMatcher(task.classes))
    return LabelShape(separator)


def _cells_for(table: pd.DataFrame, column: str, task: Task) -> list[Any]:
    cells = _label_cells(table, column, task.classes, task.shape.separator)
    return cells if isinstance(task, MultiLabel) else _single(cells, column)


def _single(cells: list[Any], column: str) -> list[Any]:
    """For a task with one label a row: a list of one is that label, and an empty list is none."""
    lists = [cell for cell in dict.fromkeys(cells) if isinstance(cell, tuple)]
    if several := next(filter(has_several, lists), None):
        raise DataError(
            f"The column {column!r} holds several labels in one row, such as {listed(several)}. That is "
            "multi-label data, and this task, policy or model is for one label a row. Keep one label in "
            "each row, or search these rows with --task multi-label."
        )
    only = {cell: cell[0] if cell else None for cell in lists}
    return [only.get(cell, cell) for cell in cells] if only else cells


def _drop_placeholders(counts: Counter[Label], column: str, stated: bool) -> list[str]:
    """Take out the cells that mean "no label", and return notes."""
    names = dict.fromkeys(name for cell in counts for name in names_in(cell))
    gaps, notes = placeholders(names, column, stated)
    # Beside another tag it is a tag itself, since that row has been labelled.
    tags = {name for cell in counts if has_several(cell) for name in names_in(cell)}
    if gaps := [gap for gap in gaps if gap not in tags]:
        rows = counted(sum(counts.pop(gap, 0) + counts.pop(names_in(gap), 0) for gap in gaps), "row")
        notes.append(f'Read {listed(gaps, 10)} as "no label" in {rows}. To make one a class, rename it.')
    return notes


def _guess_separator(cells: Collection[Label | None], column: str, task: TaskName | None) -> str | None:
    """None where lists show the tags already. A comma between two digits may be a decimal comma."""
    stated = task == MultiLabel.name
    labels = [cell for cell in cells if cell is not None]
    if (task and not stated) or any(map(has_several, labels)):
        return None
    names = [name for label in labels for name in names_in(label)]
    texts = [str(name) for name in names if stated or "," not in str(name) or number_of(name) is None]
    has_words = any(isinstance(name, str) and number_of(name) is None for name in names)
    return find_separator(texts, column, stated) if has_words or stated else None


def _guess_task(counts: Counter[Label], column: str) -> TaskName:
    """Words and whole numbers are classes, and many different decimals are scores. Anything else is asked."""
    numbers = {cell: number for cell in counts if (number := number_of(cell)) is not None}
    words = counts.keys() - numbers.keys()
    decimals = [cell for cell, number in numbers.items() if number % 1]
    # A few words among decimals are slips in a column of scores, which the task will name.
    if len(decimals) <= 3 * len(words):
        return "classification"
    commas = [cell.split(",") for cell in decimals if isinstance(cell, str) and "," in cell]
    thousands = all(len(after) == 3 for _, after in commas)
    two_labels = all(len(before) == len(after) and before < after for before, after in commas)
    if commas and (thousands or two_labels or _may_join_ids(commas, counts)):
        raise DataError(
            f"Can't tell what the comma means in labels such as {','.join(commas[0])!r} (column {column!r}). "
            "Pass --task regression if it is a decimal comma, or --task classification if it is part of a "
            "name. If it parts two labels, this is multi-label data: pass --label-separator ','."
        )
    # 1.1 beside 1.10, as sections are numbered.
    numbered = any(
        isinstance(cell, str) and cell.endswith(".1") and f"{cell}0" in counts for cell in decimals
    )
    if (numbered or len(counts) <= _MOST_CODES) and counts.total() >= 2 * len(counts):
        raise DataError(
            f"The column {column!r} holds only {len(counts):,} different values, with decimals such as "
            f"{listed(decimals, 3)}. Pass --task classification if they are classes, or --task regression if "
            "they are scores. If a decimal is a slip, correct it."
        )
    return "regression"


def _may_join_ids(commas: Sequence[Sequence[str]], labels: Collection[Label]) -> bool:
    """Whether the numbers on both sides of most commas are also labels by themselves."""
    alone = set(map(label_key, labels))
    joined = sum(alone.issuperset(parts) for parts in commas)
    # That is true of many scores too. But some scores are like 3,3 or 3,05, which join no two ids.
    only_scores = sum(before == after or after.startswith("0") for before, after in commas)
    return 2 * joined > len(commas) and only_scores <= _SLIPS * len(commas)


def _label_cells(
    table: pd.DataFrame, column: str, classes: Sequence[Label] = (), separator: str | None = None
) -> list[Any]:
    """For each row one label, a tuple of tags, or None. By name where the source names its integer labels."""
    cells = cells_of(table[column])
    if not {list, dict, set, tuple}.isdisjoint(map(type, cells)):
        cells = [cell if isinstance(cell, str) else listed_tags(cell, column) for cell in cells]
    read = {cell: listed_tags(cell, column, separator) for cell in dict.fromkeys(cells) if cell is not None}
    if _flag_lists(read.values(), column, len(classes) or None):
        read = {cell: flagged(found) if isinstance(found, tuple) else None for cell, found in read.items()}
    names = table.attrs.get("class_names", {}).get(column)
    is_named = names and (not classes or set(map(label_key, names)) & set(map(label_key, classes)))
    clean: Any = dict(enumerate(names)).get if is_named else _cleaned
    cleaned = {
        cell: tuple(tag for tag in map(clean, found) if tag is not None)
        if isinstance(found, tuple)
        else clean(found)
        for cell, found in read.items()
    }
    return [cleaned.get(cell) for cell in cells]


def _flag_lists(cells: Collection[Any], column: str, width: int | None) -> list[tuple[Any, ...]]:
    """The lists with a 1 or a 0 for each tag, if that is how the column is written. Gaps have no say."""
    lists = [cell for cell in cells if isinstance(cell, tuple) and cell]
    if not lists or any(flag not in (0, 1) for flags in lists for flag in flags):
        return []
    plain = (_cleaned(cell) for cell in cells if not isinstance(cell, tuple))
    others = [cell for cell in plain if cell is not None and not _means_no_label(cell)]
    if not others and are_flags(lists, width):
        return lists
    # A list of ids names none of them twice.
    sure = next((flags for flags in lists if len(set(flags)) < len(flags)), None)
    if sure and (odd := [list(flags) for flags in lists if len(flags) != len(sure)] or others):
        raise DataError(
            f"The column {column!r} holds lists with a 1 or a 0 for each tag, such as {list(sure)}, but "
            f"also {listed([str(odd[0])])}. Give every labelled row a list of the same length, and leave "
            "the other cells blank."
        )
    return []


def _means_no_label(label: Label) -> bool:
    return may_be_placeholder(label) or number_of(label) == -1


def _cleaned(cell: object) -> Label | None:
    if isinstance(cell, float | Decimal):
        return float(cell) if math.isfinite(cell) else None
    if cell is None or isinstance(cell, bool | int):
        return cell
    text = unicodedata.normalize("NFC", str(cell)).encode(errors="replace").decode().strip()
    return None if not visible(text).strip() or text in _FAILED_FORMULAS else text
