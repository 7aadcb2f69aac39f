"""A text as edits see it: its words, and which of them may change, given their neighbours.

An edit touches few words, so a word is examined only when chance leads to it, and the answer is kept.
"""

import re
import string
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import compress, repeat
from typing import TYPE_CHECKING

from autoaug.edits.compounds import holds, joins
from autoaug.edits.guards import ABBREVIATIONS, NEGATIONS
from autoaug.edits.languages import FUNCTION_WORDS, TELLTALES, joined_negations
from autoaug.edits.spelling import AROUND, OPENING, Word

if TYPE_CHECKING:
    from autoaug.edits.words import Reader

_SURELY_ENGLISH = 4
_SHORTEST_TITLE = 4
_FEWEST_WEIGHED = 7  # Three words can be English by chance, as in the Polish `Ten film jest`.
_FIXED, _MOVABLE = 1, 2
_OPENING_WORDS = 100  # What is asked again for each word is judged on the start of a long text.
_BEFORE_A_SENTENCE = re.compile(r"[.!?:…\n]\W*$|^@|^\W+$")
_NEGATING = frozenset(f"{form} " for word in NEGATIONS for form in (word, word.capitalize(), word.upper()))
_ZEROS = repeat(0)
_LOWER_CASE = bytes(range(256)).lower()
_NOT_LETTERS = ("".join(set(string.punctuation) - set("-@#")) + "\t\r\n").encode()


class Text:
    """`pieces` are the words with their punctuation and spacing. A place is a position among them."""

    __slots__ = (
        "_english",
        "_negations",
        "_telltale",
        "_verdicts",
        "_with_synonyms",
        "pieces",
        "raw",
        "reader",
    )

    def __init__(self, raw: str, pieces: list[str], reader: "Reader") -> None:
        self.raw = raw
        self.pieces = pieces
        self.reader = reader
        self._verdicts = bytearray(len(pieces))  # 0 until the word is examined.
        self._english: int | None = None
        self._negations: re.Pattern[str] | None = None
        self._telltale: bool | None = None
        self._with_synonyms: Sequence[int] | None = None

    def word(self, place: int) -> Word:
        return self.reader[self.pieces[place]]

    def is_movable(self, place: int) -> bool:
        """Whether nothing protects this word, and it is no part of a name or a compound."""
        if verdict := self._verdicts[place]:
            return verdict == _MOVABLE
        reader, pieces = self.reader, self.pieces
        if not reader.protections:
            return bool(reader[pieces[place]].core)
        core, whole = pieces[place][0] not in "@#" and reader[pieces[place]].core, reader.whole
        if not core or core in whole.names:
            is_free = False
        elif core[0].isupper():
            is_free = not (self._is_name(place) or self.continues(place) or self.continues(place + 1))
        else:
            is_free = not holds(whole, pieces, place, core)
        self._verdicts[place] = _MOVABLE if is_free else _FIXED
        return is_free

    def is_removable(self, place: int) -> bool:
        """Any unknown word may be a negation, unless the text is in a language whose negations are listed."""
        if not self.is_movable(place):
            return False
        reader = self.reader
        if not reader.protections or (self.pieces[place] in reader.plain_signs and self._has_telltale()):
            return True
        english = self.english()
        if english >= _SURELY_ENGLISH and self.word(place).core.isascii():
            return True
        if english > 0:
            return self.reader.entry(self.pieces[place])[0] >= 0
        self._negations = self._negations or joined_negations([reader[raw].spelling for raw in self.pieces])
        return not self._negations.search(self.word(place).core)

    def swap_test(self) -> Callable[[int], bool]:
        """Tells which words a swap may move: no negation, nor a word beside one, which it may negate."""
        if not self.reader.protections:
            return self.is_movable
        is_english, pieces = self._has_telltale(), self.pieces
        if is_english and _NEGATING.isdisjoint(pieces) and "'t" not in self.raw and "’t" not in self.raw:
            return self.is_movable
        is_free = self.is_movable if is_english else self.is_removable
        # The neighbours are asked first, as that is cheaper.
        return lambda place: (
            not any(map(_negates, pieces[place and place - 1 : place + 2])) and is_free(place)
        )

    def synonyms(self, place: int) -> tuple[str, ...]:
        """A user's own synonyms apply wherever their words stand."""
        word = self.reader[self.pieces[place]]
        is_free = word.core if self.reader.has_own_synonyms else self.is_movable(place)
        return (word.entry or self.reader.entry(word.raw))[2] if is_free else ()

    def may_have_synonyms(self) -> Sequence[int]:
        """The places worth asking `synonyms` about. The German `war` is no conflict."""
        if self.reader.has_own_synonyms:
            return range(len(self.pieces))
        if self._with_synonyms is None:
            bare = _bare_words(self.raw)
            if len(bare) != len(self.pieces):  # Other spacing, or a span of several words.
                bare = _bare_words(" ".join(piece.replace(" ", "") for piece in self.pieces))
            are_known = map(self.reader.words_with_synonyms.__contains__, bare)
            places = (*compress(range(len(self.pieces)), are_known),)
            self._with_synonyms = places if places and (self._has_telltale() or self.english() > 0) else ()
        return self._with_synonyms

    def english(self) -> int:
        """The evidence that the text is English, or that it is not when below 1."""
        if self._english is None:
            signs = sum(map(self.reader.plain_signs.get, self.pieces, _ZEROS))
            self._english = signs if signs > _SURELY_ENGLISH + len(self.pieces) // 4 else self._weigh_words()
        return self._english

    def continues(self, place: int) -> bool:
        """Whether this word continues a name or a compound, so that nothing may land before it."""
        pieces = self.pieces
        if not (0 < place < len(pieces) and self.reader.protections):
            return False
        if pieces[place][0].isupper() and pieces[place - 1].lstrip(OPENING)[:1].isupper():
            before = self.word(place - 1)
            if before.core and before.trail == " " and self._is_name(place):
                return True
        return joins(self.reader.whole, pieces, place)

    def _has_telltale(self) -> bool:
        """A quick sign of English, which spares weighing the words of most texts."""
        if self._telltale is None:
            self._telltale = not TELLTALES.isdisjoint(self.pieces[:_OPENING_WORDS])
        return self._telltale

    def _weigh_words(self) -> int:
        """Clear cases end early."""
        balance, enough, entry = 0, _SURELY_ENGLISH + len(self.pieces) // 4, self.reader.entry
        fewest = 0 if self._has_telltale() else _FEWEST_WEIGHED
        for place, piece in enumerate(self.pieces):
            if piece[0] not in "@#":
                balance += entry(piece)[0]
                if balance >= enough and place >= fewest:
                    break
        return balance

    def _is_name(self, place: int) -> bool:
        """A capital makes a name. Where any word would have one, all but common words are names."""
        lower = self.word(place).spelling.lower()
        if lower[:2] in ("i", "i'", "i’"):
            return False
        if place and not _ends_sentence(self.word(place - 1)):
            start = self.raw[: 8 * _OPENING_WORDS]
            if not (start.isupper() or (len(self.pieces) >= _SHORTEST_TITLE and start.istitle())):
                return True
        if lower in FUNCTION_WORDS:
            return False
        evidence, is_name, _ = self.reader.entry(self.pieces[place])
        return is_name or evidence <= 0


@lru_cache(maxsize=4096)
def _negates(piece: str) -> bool:
    lower = piece.rstrip(AROUND).lower()
    return lower in NEGATIONS or lower.endswith(("'t", "’t"))


def _bare_words(text: str) -> list[bytes]:
    """Each word's ASCII letters, in lower case. Bytes let one call tidy them all."""
    return text.encode("ascii", "ignore").translate(_LOWER_CASE, _NOT_LETTERS).split(b" ")


def _ends_sentence(word: Word) -> bool:
    if word.trail == " " or word.spelling.lower() in ABBREVIATIONS:
        return False
    is_initial = word.raw[-3:-2].isupper() and word.raw[-2:] == ". "  # As in `U.S. Open`.
    return not is_initial and _BEFORE_A_SENTENCE.search(word.raw[-40:]) is not None
