"""Which rows belong together, and so must stay on one side of every split."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from autoaug.data.dataset import Dataset
from autoaug.data.groups.near_copies import NO_LABEL, joined, near_copies
from autoaug.data.groups.similarity import plain
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task

# A value for each row of a split, or None. Rows with equal values belong together, in whichever splits.
Ties = Mapping[str, Sequence[Hashable]]

# Near copies that fill so much of their classes are how those classes are written: "Order 17 is late".
_TEMPLATE_SHARE = 0.4
_FEWEST_TEMPLATE_TEXTS = 8
_MOST_SHARE = 2 / 3  # A group with more of the rows leaves too few to split.
_BRIDGED = (
    "Texts that many groups share would join nearly all the rows into one group. So near copies count only "
    "within a group here, and two groups on different sides of a split may both hold a common text."
)


def grouped(dataset: Dataset, ties: Sequence[Ties] = ()) -> Dataset:
    """The data set with `groups` on all its rows, numbered alike in every split."""
    parts = {name: rows for name in ("train", "validation", "test") if (rows := getattr(dataset, name))}
    sets = _copies(list(parts.values()), dataset.task)
    for tie in ties:
        values = chain.from_iterable(tie.get(name, [None] * len(rows)) for name, rows in parts.items())
        numbers = _numbered(values)
        tied = _tied(sets, numbers)
        if _swallows(tied) and not _swallows(alone := _tied(_paired(sets, numbers + 1), numbers)):
            dataset, tied = replace(dataset, notes=(*dataset.notes, _BRIDGED)), alone
        sets = tied
    ends = pairwise(np.cumsum([0, *map(len, parts.values())]))
    for (name, rows), (start, end) in zip(parts.items(), ends, strict=True):
        parts[name] = replace(rows, groups=sets[start:end].tolist())
    added = {
        name: replace(rows, mates=_mates(name, parts, ties))
        for name in ("blank", "unlabeled", "extra")
        if (rows := getattr(dataset, name))
    }
    return replace(dataset, **parts, **added)


def copied_groups(added: Rows, labelled: Sequence[Rows], task: Task) -> list[frozenset[int]]:
    """For each added row, the groups of the labelled rows that it is a near copy of.

    This comparison is apart from that of the labelled rows, whose groups therefore stay as they were.
    """
    groups = np.concatenate([rows.group_ids for rows in labelled])
    sides = _sides([*labelled, added])
    sets = _alike(sides, np.full(len(sides[0]), NO_LABEL))
    # Only labelled rows can show a template. Many added copies of one row are copies all the more.
    filling = _filling(sets[: len(groups)], labelled, task)
    templates = [sets[rows[0]] for rows in filling if len(set(groups[rows])) > 1]
    sets = _without_templates(sets, _rows_of(sets, templates), sides).tolist()
    found: dict[int, set[int]] = {}
    for its_set, group in zip(sets, groups.tolist(), strict=False):
        found.setdefault(its_set, set()).add(group)
    shared = {its_set: frozenset(its_groups) for its_set, its_groups in found.items()}
    return [shared.get(its_set, frozenset()) for its_set in sets[len(groups) :]]


def _mates(added: str, parts: Mapping[str, Rows], ties: Sequence[Ties]) -> dict[int, frozenset[int]]:
    """For each added row that shares a value with labelled rows, the groups of those."""
    mates: dict[int, frozenset[int]] = {}
    for tie in (tie for tie in ties if added in tie):
        groups: dict[Hashable, frozenset[int]] = {}
        for name in parts.keys() & tie.keys():
            for value, group in set(zip(tie[name], parts[name].group_ids, strict=True)):
                groups[value] = groups.get(value, frozenset()) | {group}
        groups.pop(None, None)
        mates |= {row: groups[value] for row, value in enumerate(tie[added]) if value in groups}
    return mates


def _copies(parts: Sequence[Rows], task: Task) -> np.ndarray:
    """A number for each row of these parts, which its near copies share. The training rows come first."""
    sides = _sides(parts)
    sets = _alike(sides, _numbered([*parts[0].labels, *[None] * sum(map(len, parts[1:]))]))
    return _without_templates(sets, _filling(sets, parts, task), sides)


def _sides(parts: Sequence[Rows]) -> list[list[str]]:
    sides = [list(chain.from_iterable(rows.texts for rows in parts))]
    if parts[0].pairs is not None:
        sides.append(list(chain.from_iterable(rows.pairs or () for rows in parts)))
    return sides


def _alike(sides: list[list[str]], labels: np.ndarray) -> np.ndarray:
    sets = near_copies(sides[0], labels)
    if len(sides) == 2:  # Two pairs are copies when both their sides are, or when the sides changed places.
        sets = _paired(sets, near_copies(sides[1], labels))
        sets = _tied(sets, _numbered(frozenset(map(plain, pair)) for pair in zip(*sides, strict=True)))
    return sets


def _without_templates(sets: np.ndarray, filling: list[np.ndarray], sides: list[list[str]]) -> np.ndarray:
    """Within a template, only rows with the same words and numbers stay together."""
    for rows in filling:
        exact = _numbered(tuple(plain(side[row], numbers=True) for side in sides) for row in rows.tolist())
        if exact.max() + 1 >= _FEWEST_TEMPLATE_TEXTS or len(rows) > _TEMPLATE_SHARE * len(sets):
            sets[rows] = len(sets) + rows[np.unique(exact, return_index=True)[1]][exact]
    return pd.factorize(sets)[0]


def _filling(sets: np.ndarray, parts: Sequence[Rows], task: Task) -> list[np.ndarray]:
    """The rows of each set that holds a large share of its classes, in the first part that has the set."""
    part_of = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    classes = _paired(part_of, np.concatenate([task.strata(rows.labels) for rows in parts]))
    table = pd.DataFrame({"set": sets, "class": classes, "part": part_of})[np.bincount(sets)[sets] > 1]
    table = table[table["part"] == table.groupby("set")["part"].transform("min")]
    cells = table.value_counts(sort=False).reset_index()
    cells["room"] = np.bincount(classes)[cells["class"]]
    totals = cells.groupby("set")[["count", "room"]].sum()
    return _rows_of(sets, totals.index[totals["count"] > _TEMPLATE_SHARE * totals["room"]].tolist())


def _rows_of(sets: np.ndarray, wanted: list[int]) -> list[np.ndarray]:
    rows = np.flatnonzero(np.isin(sets, wanted))
    return [rows[places] for places in pd.Series(rows).groupby(sets[rows]).indices.values()]


def _swallows(sets: np.ndarray) -> bool:
    return np.bincount(sets).max() > _MOST_SHARE * len(sets)


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One number for rows that agree in both."""
    return pd.factorize(first.astype(np.int64) * (second.max() + 1) + second)[0]


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    """Equal values get one number, from 0 up. None gets -1."""
    numbers: dict[Hashable, int] = {None: NO_LABEL}
    return np.fromiter((numbers.setdefault(value, len(numbers) - 1) for value in values), np.int32)


def _tied(sets: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The sets, joined wherever two rows have the same number, other than -1."""
    rows = np.flatnonzero(numbers >= 0)
    _, first, which = np.unique(numbers[rows], return_index=True, return_inverse=True)
    return joined(sets, rows, rows[first][which])
