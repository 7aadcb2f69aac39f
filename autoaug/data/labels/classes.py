"""Finding the classes in a column of labels. They keep their spelling and type."""

from collections import Counter
from typing import Any

from autoaug.data.labels.spelling import label_key, number_of, whole_number
from autoaug.data.limits import MOST_CLASSES
from autoaug.data.rows import Label
from autoaug.data.wording import listed, plural
from autoaug.errors import DataError


def find_classes(
    counts: Counter[Label], untyped: bool
) -> tuple[tuple[Label, ...], dict[Label, Label], list[str]]:
    """The classes in order, each cell's class, and notes on the spellings that were merged."""
    spellings: dict[str, list[Any]] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], str(cell))):
        spellings.setdefault(label_key(cell), []).append(cell)
    commonest = [found[0] for found in spellings.values()]
    classes = dict(zip(spellings, _typed(commonest, untyped), strict=True))
    notes = [
        f"Merged the labels {listed(found)} into {classes[key]!r}."
        for key, found in spellings.items()
        if len(found) > 1 and number_of(found[0]) is None
    ]
    class_of = {cell: classes[key] for key, found in spellings.items() for cell in found}
    ordered = tuple(sorted(classes.values(), key=_order))
    return ordered, class_of, notes


def check_classes(classes: tuple[Label, ...], sizes: Counter[Label], column: str, noun: str) -> list[str]:
    nouns = plural(noun)
    fix = "Name another column with --label"
    if all(isinstance(label, int | float) for label in sizes):
        fix += ", or pass --task regression if these are scores"
    lone = [label for label in classes if sizes[label] == 1]
    if len(lone) >= 0.9 * sizes.total():
        raise DataError(
            f"{len(lone):,} of the {sizes.total():,} values in the column {column!r} are different "
            f"({listed(lone, 3)}), so they are not {nouns}. {fix}."
        )
    if len(sizes) > MOST_CLASSES:
        raise DataError(
            f"The column {column!r} has {len(sizes):,} {nouns}; the limit is {MOST_CLASSES:,}. {fix}."
        )
    notes = []
    if lone:
        notes.append(
            f"{nouns.capitalize()} with only one row: {listed(lone)}. A model will often miss such a {noun}, "
            "so label more rows of it, or correct the label if it is a slip."
        )
    if -1 in sizes and {0, 1} <= sizes.keys():
        notes.append('The label -1 is a class here. If it means "no label", empty those cells.')
    return notes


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
        return [number_of(label) for label in classes]
    return [
        str(number if isinstance(label, float) else label)
        for label, number in zip(classes, numbers, strict=True)
    ]


def _spelt_number(label: Label) -> int | float | None:
    """The label as a number, unless that would lose its spelling, as with 1.10."""
    whole, number = whole_number(str(label)), number_of(label)
    return whole if whole is not None else number if str(number) == str(label) else None


def _order(label: Label) -> tuple[bool, float, str]:
    """Numbers by value even where they are text, so that every format gives one order."""
    number = number_of(label)
    return number is None, number or 0, str(label)
