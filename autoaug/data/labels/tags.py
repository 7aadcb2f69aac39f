"""Cells that hold several labels, which are called tags."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from autoaug.data.labels.spelling import ClassMatcher, label_key
from autoaug.data.rows import Label, names_in
from autoaug.data.wording import listed
from autoaug.errors import DataError

_BRACKETED = re.compile(r"\[.*\]|\(.*\)|\{.*\}", re.DOTALL)
_INNER = re.compile(r".[\[\]{}].")  # As in [red]|[blue], where the brackets belong to the tags.
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_BARE_ITEM = re.compile(r"\d+\.?\d*|True|False", re.ASCII)  # NumPy puts only spaces between these.
_LONGEST_WRITTEN_LIST = 10_000
_BRACKETS = "[]{}()"  # Around a list without quotes, as PostgreSQL writes {a,b}.
# Marks that may stand between tags. The likelier one is in a name, the more it takes to suspect it.
_RARE_IN_NAMES = "|;#\n"
_COMMAS = ",，、"
_COMMON_IN_NAMES = "/+& "
_MARKS = _RARE_IN_NAMES + _COMMAS + _COMMON_IN_NAMES


def listed_tags(cell: object, column: str, separator: str | None = None) -> object:
    """A cell's tags as a tuple, if it holds a list or a separator parts it. Any other cell as it is."""
    tags = _written(cell.strip()) if isinstance(cell, str) else cell
    if isinstance(tags, dict) and tags.keys() == {"choices"}:  # As Label Studio writes them.
        tags = tags["choices"]
    if isinstance(tags, dict) and not tags:  # PostgreSQL's empty list.
        return ()
    if isinstance(tags, list | tuple) and len(tags) == 1 and separator and separator in str(tags[0]):
        tags = tags[0]  # The readers of exports put each cell in a list.
    if (
        isinstance(tags, str)
        and separator
        and tags[:1] + tags[-1:] in ("[]", "{}")
        and not _INNER.search(tags)
    ):
        return tuple(tags[1:-1].split(separator))
    if isinstance(tags, str) and separator and separator in tags:
        return tuple(tags.split(separator))
    if not isinstance(tags, list | tuple | set | dict):
        return tags
    if isinstance(tags, dict) or any(isinstance(tag, list | tuple | dict) for tag in tags):
        raise DataError(
            f"The column {column!r} holds objects such as {listed([str(cell)])}, and not a label or a list "
            "of tags for each row. Spans are not supported. Name another column with --label."
        )
    return tuple(tags)


def are_flags(labels: Collection[Any], width: int | None = None) -> bool:
    """Whether every list has a 1 or a 0 for each tag, as in scikit-learn. `width` counts the tags."""
    lists = [label for label in labels if isinstance(label, list | tuple)]
    widths = set(map(len, lists))
    if len(lists) < len(labels) or len(widths) != 1 or min(widths) < 2:
        return False
    if widths == {2} and width not in (None, 2):  # Then [0, 1] is two ids.
        return False
    return all(flag in (0, 1) for flags in lists for flag in flags)


def flagged(flags: Sequence[Any]) -> tuple[int, ...]:
    return tuple(place for place, flag in enumerate(flags) if flag)


def has_several(label: Label) -> bool:
    return isinstance(label, tuple) and len(label) > 1 and len(set(map(label_key, label))) > 1


def tag_places(label: Label, matcher: ClassMatcher) -> set[int] | None:
    """The places of a row's tags among known ones, or None if one is not. A text may join several."""
    readings: list[Sequence[Label]] = [names_in(label)]
    if isinstance(label, str):
        readings += [label.split(mark) for mark in _MARKS if mark in label]
    for tags in readings:
        places = [matcher.index(tag) for tag in tags if str(tag).strip()]
        if None not in places:
            return {place for place in places if place is not None}
    return None


def joining_mark(texts: Collection[str], matcher: ClassMatcher) -> str:
    """The mark that joins known tags in these texts, or the usual one where none does."""
    joined = [text for text in texts if matcher.index(text) is None]
    marks = (
        mark
        for mark in _MARKS
        if any(mark in text and tag_places(tuple(text.split(mark)), matcher) for text in joined)
    )
    return next(marks, "|")


def _written(text: str) -> object:
    """The list that a text spells out, as JSON, Python or NumPy write one. Any other text stays as it is."""
    if text == "set()":
        return []
    if len(text) > _LONGEST_WRITTEN_LIST or not _BRACKETED.fullmatch(text):
        return text
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if not _QUOTED.sub("", text[1:-1]).strip(", \n"):  # Python would read ['a' 'b'] as one label.
            return [ast.literal_eval(tag) for tag in _QUOTED.findall(text)]
        if text[0] == "[" and all(map(_BARE_ITEM.fullmatch, items := text[1:-1].split())):
            return list(map(ast.literal_eval, items))
        if isinstance(found := ast.literal_eval(text), list | dict):
            return found
    return text


def find_separator(labels: Collection[str], column: str, stated: bool) -> str | None:
    """The mark between tags, where that is plain. `stated` if the user said that the data is multi-label.

    Where it is not plain the user is asked, or each combination of tags would become a class.
    """
    if not (joined := joined_tags(labels)):
        return None
    label, mark = joined
    parted = [[label_key(part) for part in each.split(mark) if part.strip()] for each in labels]
    if (mark == "|" and not _are_paths(parted)) or (stated and mark not in _COMMON_IN_NAMES):
        return mark
    fix = (
        "If it is one tag, pass --label-separator '|'"
        if stated
        else "If it is one class, pass --task classification"
    )
    raise DataError(
        f"The label {listed([label])} in the column {column!r} may be several tags joined by {mark!r}. "
        f"If so, this is multi-label data: pass --label-separator {mark!r}. {fix}."
    )


def _are_paths(parted: Sequence[Sequence[str]]) -> bool:
    """As billing|refund may be. Most later parts of paths never come first, and have one parent."""
    first = {parts[0] for parts in parted if parts}
    parents = Counter(part for _, part in {pair for parts in parted for pair in pairwise(parts)})
    return 2 * sum(part in first or count > 1 for part, count in parents.items()) < len(parents)


def joined_tags(labels: Collection[str]) -> tuple[str, str] | None:
    """The first label that looks like several, with the mark that joins them."""
    alone = {label_key(label.strip(_BRACKETS)) for label in labels}
    for mark in _MARKS:
        joined = {label_key(label): label for label in labels if mark in label}
        parts = {label: _parts(label, mark) for label in joined.values()}
        uses = Counter(tag for tags in parts.values() for tag in tags)
        for label, tags in parts.items():
            if mark in _COMMAS:
                suspect = any(tag in alone or uses[tag] > 1 for tag in tags)
            else:
                suspect = mark in _RARE_IN_NAMES or tags <= alone
            if suspect and len(tags) > 1:
                return label, mark
    return None


def _parts(label: str, mark: str) -> set[str]:
    return {label_key(part) for part in label.strip(_BRACKETS).split(mark)} - {""}
