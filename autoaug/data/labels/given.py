"""Matching the labels that are passed to a policy with its classes, or refusing them."""

from collections.abc import Sequence
from typing import Any

from autoaug.data.labels.spelling import ClassMatcher
from autoaug.data.labels.tags import are_flags, flagged, tag_places
from autoaug.data.rows import Label
from autoaug.errors import PolicyError, offer


def match_to_classes(
    labels: Sequence[Label], classes: tuple[Label, ...], by_caller: bool
) -> tuple[list[Label], list[Label]]:
    """Each label's class, and each class as these labels write it. Ids count in a caller's own classes."""
    # Spelling makes 1 and "1" one class; equality does the same for 1 and 1.0.
    if len(set(map(str, classes))) < len(classes) or len(set(classes)) < len(classes):
        raise PolicyError(f"classes= names a class twice: {list(classes)[:30]}.")
    distinct = dict.fromkeys(labels)
    spellings = list(classes)
    named = all(isinstance(name, str) and not name.lstrip("-").isdigit() for name in classes)
    ids = named and bool(labels) and all(type(label) is int for label in distinct)
    if ids and by_caller:
        spellings = list(range(len(classes)))
    elif labels and all(isinstance(label, str) for label in distinct):
        spellings = [str(name) for name in classes]

    matcher = ClassMatcher(spellings if ids and by_caller else classes)
    found = {}
    for label in distinct:
        index = matcher.index(label)
        if index is None:
            raise PolicyError(_unknown(label, classes, ids, by_caller))
        found[label] = classes[index]
        spellings[index] = label
    return [found[label] for label in labels], spellings


def match_to_tags(
    labels: Sequence[Any], tags: tuple[Label, ...], by_caller: bool
) -> tuple[list[set[int]], list[Any]]:
    """The places of each row's tags, and for each tag the label, in these labels' shape, of a row with it."""
    places = range(len(tags))
    if are_flags(labels, len(tags)):
        if len(labels[0]) != len(tags) or not (by_caller or tags == tuple(places)):
            raise PolicyError(
                f"Each row has a 1 or a 0 for {len(labels[0])} tags, and nothing says which of "
                f"{list(tags)[:30]} each is. Pass classes=[...] with the tags in the order of your columns."
            )
        flag = type(labels[0][0])
        return [set(flagged(row)) for row in labels], [[flag(tag == at) for at in places] for tag in places]
    if labels and all(isinstance(label, str) for label in labels):
        matcher = ClassMatcher(tags)
        found = {label: each for label in set(labels) if (each := tag_places(label, matcher)) is not None}
        if unknown := [label for label in labels if label not in found]:
            raise PolicyError(_unknown(unknown[0], tags, False, by_caller))
        return [found[label] for label in labels], list(map(str, tags))
    rows = [label if isinstance(label, list | tuple) else [label] for label in labels]
    names = list(dict.fromkeys(name for row in rows for name in row))
    matched, spellings = match_to_classes(names, tags, by_caller)
    place = dict(zip(tags, places, strict=True))
    place_of = {name: place[tag] for name, tag in zip(names, matched, strict=True)}
    kind = tuple if labels and isinstance(labels[0], tuple) else list
    return [{place_of[name] for name in row} for row in rows], [kind([name]) for name in spellings]


def _unknown(label: Label, classes: tuple[Label, ...], ids: bool, by_caller: bool) -> str:
    if ids and by_caller:
        return f"The label {label} is no position in classes=, which has {len(classes)} names counted from 0."
    if ids:
        return (
            f"The labels are numbers, but this policy's classes are names: {list(classes)[:30]}. "
            "If the numbers are ids, pass classes=[...] with the names in the order of your ids."
        )
    advice = "" if by_caller else " For data with other classes, pass classes=[...]."
    return f"The label {label!r} is not one of the classes. {offer(str(label), map(str, classes))}{advice}"
