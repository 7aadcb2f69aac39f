"""A user's function as an operation, which keeps the promises that every operation makes."""

import pickle
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any, Self

from autoaug.edits.draws import Draw
from autoaug.edits.eda import choose
from autoaug.edits.own.calling import UsersFunction
from autoaug.edits.text import Text
from autoaug.errors import PolicyError


class OwnOperation:
    def __init__(self, name: str, function: UsersFunction | bytes) -> None:
        """A worker is given bytes. It reads them when it first edits, where a fault can be told plainly."""
        self.name = name
        self._function = function

    def __call__(self, text: Text, magnitude: float, draw: Draw) -> str:
        """If the function harms a protected phrase, it gets each stretch between the phrases instead."""
        phrases_in = text.reader.spans.phrases_in
        edited = self._edited(text.raw, magnitude, draw)
        if Counter(phrases_in(text.raw)) <= Counter(phrases_in(edited)):
            return edited
        parts = []
        for is_protected, pieces in groupby(text.pieces, lambda piece: bool(phrases_in(piece))):
            part = "".join(pieces)
            if not is_protected and (words := part.strip()):
                part = part.replace(words, self._edited(words, magnitude, draw).strip())
            parts.append(part)
        return "".join(parts)

    def _edited(self, text: str, magnitude: float, draw: Draw) -> str:
        if not text.strip():
            return text
        function = self._unpacked()
        try:
            result = function(text, magnitude, draw())
        except Exception as error:
            raise PolicyError(
                f"The operation {self.name!r} raised {_in_words(error)} on the text {text!r:.80}. "
                "Correct its function."
            ) from error
        results: Sequence[Any] = result if isinstance(result, list | tuple) else [result]
        if not all(isinstance(each, str) for each in results):
            raise PolicyError(
                f"The operation {self.name!r} returned {result!r:.60} for the text {text!r:.80}. "
                "Its function must return a text, or a list of texts."
            )
        return str(choose([each for each in results if each.strip()] or [text], draw))

    def _unpacked(self) -> UsersFunction:
        function = self._function
        if isinstance(function, UsersFunction):
            return function
        try:
            self._function = unpacked = pickle.loads(function)
        except Exception as error:
            raise PolicyError(
                f"The operation {self.name!r} can't be set up in a worker: {_in_words(error)}. "
                "Install the packages that it uses on every machine."
            ) from error
        return unpacked

    def __reduce__(self) -> tuple[type[Self], tuple[str, bytes]]:
        from autoaug.edits.own.packing import packed

        try:
            content = self._function if isinstance(self._function, bytes) else packed(self._function)
        except Exception as error:
            raise PolicyError(
                f"The operation {self.name!r} can't be sent to workers: {_in_words(error)}. "
                "Have its function open files, connections and locks itself, when it is called."
            ) from error
        return type(self), (self.name, content)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _in_words(error: Exception) -> str:
    return f"{type(error).__name__} ({' '.join(str(error).split()):.120})"
