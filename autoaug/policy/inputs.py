"""What callers pass, as plain checked lists. Arrays and Series are known by `tolist`, not by an import."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from autoaug.errors import PolicyError


def as_texts(values: Any, name: str, length: int | None = None) -> list[str]:
    texts = _as_list(values, name, length)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise PolicyError(
                f"{name}[{index}] is {text!r:.60}, not a string. Drop the rows that have no text."
            )
    return texts


def as_labels(values: Any, name: str, length: int | None = None) -> list[Any]:
    """For each row a class, a number, or a list of tags. A table of 1s and 0s has a column for each tag."""
    shape: Sequence[int] = getattr(values, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        dense = next((way for way in ("toarray", "to_numpy") if hasattr(values, way)), None)
        values = (getattr(values, dense)() if dense else values).tolist()
    labels = _as_list(values, name, length)
    if {str, int}.issuperset(map(type, labels)):  # The usual case needs no closer look.
        return labels
    labels = _scalars(labels)
    for index, label in enumerate(labels):
        if _is_name(label):
            continue
        tags = sorted(label, key=str) if isinstance(label, set | frozenset) else label
        if not isinstance(tags, list | tuple) or not all(map(_is_name, plain := _scalars(list(tags)))):
            raise PolicyError(
                f"{name}[{index}] is {label!r:.60}, not a class, a number or a list of tags. "
                "Each row needs a label: drop the rows that have none."
            )
        labels[index] = tuple(plain) if isinstance(label, tuple) else plain
    return labels


def _is_name(label: object) -> bool:
    return isinstance(label, str | int | float) and label == label


def as_row_ids(values: Any, length: int) -> Sequence[object]:
    return range(length) if values is None else _scalars(_as_list(values, "row_ids", length))


def as_whole(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise PolicyError(f"{name} must be a whole number, not {value!r:.60}.") from None


def _as_list(values: Any, name: str, length: int | None) -> list[Any]:
    if isinstance(values, str | bytes):
        raise PolicyError(f"{name} must be a list, not one string. Write [{values[:40]!r}].")
    if isinstance(values, Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise PolicyError(f"{name} must be a list, an array or a column, not {type(values).__name__}.")
    if len(getattr(values, "shape", (0,))) != 1:
        raise PolicyError(f"{name} must be one column, with one value for each row.")
    listed = values.tolist() if hasattr(values, "tolist") else list(values)
    if length is not None and len(listed) != length:
        raise PolicyError(f"There are {length} texts but {len(listed)} {name}. Each row needs one of each.")
    return listed


def _scalars(values: list[Any]) -> list[Any]:
    if {str, int, float, bool}.issuperset(map(type, values)):
        return values
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]
