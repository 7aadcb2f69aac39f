"""Which spellings mean one label. Files, policies and models all match labels here, without pandas."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from autoaug.data.rows import Label

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})(?:[.,]0{1,2}|\.0+)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)([.,]\d*)?|\.\d+)((?<=[.,\d])[eE][-+]?\d+)?", re.ASCII)
# Next to a letter and inside the label, so that the grade A-, the range 1-2 and the number -1 keep theirs.
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2012\u2013\u2014\u2212", "-"))


class ClassMatcher:
    """Finds a label among classes: as it is written, or else as the only class that is spelt like it."""

    def __init__(self, classes: Sequence[Label]) -> None:
        self._exact: dict[Label, int] = {str(name): index for index, name in enumerate(classes)}
        self._exact |= {name: index for index, name in enumerate(classes)}
        self._classes = classes

    def index(self, label: Label) -> int | None:
        exact = self._exact.get(label, self._exact.get(str(label)))
        return self._alike.get(label_key(label)) if exact is None else exact

    @cached_property
    def _alike(self) -> dict[str, int]:
        """Made on demand: a policy matches each batch anew, and its labels are nearly always exact."""
        keys = [label_key(name) for name in self._classes]
        uses = Counter(keys)
        return {key: index for index, key in enumerate(keys) if uses[key] == 1}


def label_key(label: Label) -> str:
    """The same for every way of typing one label."""
    text = unicodedata.normalize("NFKC", visible(str(label))).casefold().translate(_DASHES)
    text = " ".join(text.split())
    whole = whole_number(text)
    return _BETWEEN_WORDS.sub(" ", re.sub(r"(?<=\w)\.$", "", text)) if whole is None else str(whole)


def visible(text: str) -> str:
    """Without zero-width spaces, soft hyphens and the like."""
    return text if text.isascii() else "".join(c for c in text if unicodedata.category(c) != "Cf")


def number_of(label: Label) -> float | None:
    """The value of a plainly written number. `007` is a code, not a number."""
    if not isinstance(label, str):
        return None if isinstance(label, bool | tuple) else float(label)
    text = unicodedata.normalize("NFKC", visible(label)).replace("\u2212", "-")
    if not _NUMBER.fullmatch(text) or re.fullmatch(r"\d+[eE]\d+", text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def whole_number(text: str) -> int | None:
    """The value of 12, 12.0 or 1.2E+01."""
    if found := _WHOLE.fullmatch(text):
        return int(found[1])
    number = number_of(text) if "e+" in text.lower() else None
    return int(number) if number is not None and number.is_integer() else None
