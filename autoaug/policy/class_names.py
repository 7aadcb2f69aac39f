"""Training rows made from what the classes are called."""

import math
import re
from collections.abc import Mapping, Sequence

from autoaug.data.rows import Label
from autoaug.policy.methods import ClassNames

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_SEPARATORS = re.compile(r"[\s_./:|\\-]+")
_OPAQUE = re.compile(r"(?:label|class|category|cat|group|topic|type)(?: [a-z]| ?\d+)|[\W\d]*(?:[a-z][\d ]*)?")


def in_words(label: Label, descriptions: Mapping[str, str]) -> str | None:
    """`direct_deposit` is "direct deposit". A label such as 3 or LABEL_0 says nothing unless described."""
    if str(label) in descriptions:
        return descriptions[str(label)]
    if not isinstance(label, str):
        return None
    words = " ".join(_SEPARATORS.split(_CAMEL_HUMP.sub(" ", label.removeprefix("__label__")))).strip().lower()
    return None if _OPAQUE.fullmatch(words) or words in ("true", "false") else words


def name_rows(
    settings: ClassNames, classes: Sequence[Label], descriptions: Mapping[str, str]
) -> list[tuple[str, int]]:
    """Each row's text, and the index of its class."""
    templates = settings.templates
    count = settings.weight and max(settings.weight, math.ceil(settings.at_least / max(len(classes), 1)))
    return [
        (templates[row % len(templates)].replace("{name}", words), index)
        for index, label in enumerate(classes)
        if (words := in_words(label, descriptions))
        for row in range(count)
    ]
