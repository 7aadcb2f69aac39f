"""The word operations of EDA and AEDA. Each returns the text as it was when it can't act."""

import math
from collections.abc import Sequence
from typing import TypeVar

from autoaug.edits.articles import ALL_ARTICLES, ARTICLES, with_article_for
from autoaug.edits.draws import SPAN, Draw
from autoaug.edits.text import Text

T = TypeVar("T")
_MARKS = ".;?:!,"
_LEAST_CHANCE = 1 / SPAN
_LONGEST_NAME = 8  # How many words an insertion steps back over, to land before a name or a compound.


def synonym(text: Text, magnitude: float, draw: Draw) -> str:
    pool = [*text.may_have_synonyms()]
    if not pool:
        return text.raw
    pieces, left = text.pieces.copy(), how_many(text, magnitude)
    while pool and left:
        place = pool.pop(draw() % len(pool))
        if choices := text.synonyms(place):
            replace(text, pieces, place, choices[draw() % len(choices)])
            left -= 1
    return "".join(pieces)


def insert(text: Text, magnitude: float, draw: Draw) -> str:
    pool = [*text.may_have_synonyms()]
    if not pool:
        return text.raw
    pieces, left = text.pieces.copy(), how_many(text, magnitude)
    while pool and left:
        index = draw() % len(pool)
        if choices := text.synonyms(pool[index]):
            add(text, pieces, choices[draw() % len(choices)], draw)
            left -= 1
        else:
            del pool[index]
    return "".join(pieces)


def swap(text: Text, magnitude: float, draw: Draw) -> str:
    """Words change places, and punctuation stays where it is."""
    pieces, reader, may_move = text.pieces.copy(), text.reader, text.swap_test()
    pool, left = [*range(len(pieces))], how_many(text, magnitude)
    cores: dict[int, str] = {}  # Of the places that have changed.
    one = -1  # The first word of a pair, once there is one.
    while pool and left:
        other = pool.pop(draw() % len(pool))
        if not may_move(other):
            continue
        if one < 0:
            one = other
            continue
        first, second = reader[text.pieces[one]], reader[text.pieces[other]]
        cores[one], cores[other] = cores.get(other, second.core), cores.get(one, first.core)
        pieces[one] = f"{first.lead}{cores[one]}{first.trail}"
        pieces[other] = f"{second.lead}{cores[other]}{second.trail}"
        pool += one, other
        one, left = -1, left - 1
    for place in cores:
        if pieces[place] in ARTICLES:
            _mend_for_next(text, pieces, place, place + 1)
        if place and pieces[place - 1] in ARTICLES:
            _mend_for_next(text, pieces, place - 1, place)
    return "".join(pieces)


def delete(text: Text, magnitude: float, draw: Draw) -> str:
    doomed = _removable_by_chance(text, magnitude, draw)
    if not doomed:
        return text.raw
    if not _keeps_a_word(text, doomed):
        del doomed[draw() % len(doomed)]
    pieces = text.pieces.copy()
    before = -1  # The nearest earlier word that is still there.
    for place in doomed:
        word = text.word(place)
        if place and pieces[place - 1]:
            before = place - 1
        # One space goes with the word: the next, or else the one before. Punctuation and line breaks stay.
        if word.trail[:1] == " ":
            pieces[place] = word.lead + word.trail[1:]
            if before >= 0 and not pieces[place] and pieces[before] in ARTICLES:
                _mend_for_next(text, pieces, before, place + 1)
            continue
        pieces[place] = word.lead + word.trail
        if before >= 0 and not word.lead and (_ends_in_its_core(text, before) or not word.trail.strip()):
            pieces[before] = pieces[before].removesuffix(" ")
    return "".join(pieces)


def aeda(text: Text, magnitude: float, draw: Draw) -> str:
    pieces = text.pieces.copy()
    for _ in range(1 + draw() % (int(magnitude * len(pieces)) + 1)):
        add(text, pieces, choose(_MARKS, draw), draw)
    return "".join(pieces)


def how_many(text: Text, magnitude: float) -> int:
    return int(magnitude * len(text.pieces)) or 1


def choose(choices: Sequence[T], draw: Draw) -> T:
    return choices[draw() % len(choices)]


def replace(text: Text, pieces: list[str], place: int, new: str) -> None:
    """Put another word in this one's place, with its capitalisation and punctuation."""
    word = text.reader[text.pieces[place]]
    if word.core[0].isupper():
        new = new.upper() if len(word.core) > 1 and word.core.isupper() else new[0].upper() + new[1:]
    pieces[place] = f"{word.lead}{new}{word.trail}"
    if place and text.pieces[place - 1] in ARTICLES:
        _mend_article(text, pieces, place - 1, new)


def add(text: Text, pieces: list[str], new: str, draw: Draw) -> None:
    """Put a word or mark before a random word. A protected first word, such as `Who`, stays first."""
    first = 0 if pieces and text.reader[text.pieces[0]].core else 1
    if len(pieces) <= first:
        return
    place = first + draw() % (len(pieces) - first)
    earliest = max(first, place - _LONGEST_NAME)
    while text.continues(place):
        if place == earliest:
            return
        place -= 1
    if text.pieces[place] in ALL_ARTICLES and new[0].isalpha() and _is_article(text, place):
        place += 1  # `a big dog`, and never `big a dog`.
        if place == len(pieces) or text.continues(place):
            return
    pieces[place] = f"{new} {pieces[place]}"
    if place and text.pieces[place - 1] in ARTICLES and new[0].isalpha():
        _mend_article(text, pieces, place - 1, new)


def _removable_by_chance(text: Text, chance: float, draw: Draw) -> list[int]:
    """Each place with this chance. Drawing the gaps between them takes far fewer draws than one a place."""
    if not _LEAST_CHANCE <= chance < 1:
        return [*filter(text.is_removable, range(len(text.pieces)))] if chance >= 1 else []
    places, place, count, scale = [], -1, len(text.pieces), 1 / math.log1p(-chance)
    while (place := place + 1 + int(math.log((draw() + 1) / SPAN) * scale)) < count:
        if text.is_removable(place):
            places.append(place)
    return places


def _is_article(text: Text, place: int) -> bool:
    """Without protections, an insertion is plain EDA, which lands anywhere."""
    return text.reader.protections and (text.pieces[place] not in ARTICLES or _is_indefinite(text, place))


def _mend_for_next(text: Text, pieces: list[str], article: int, following: int) -> None:
    """Without protections, a swap or a deletion is plain EDA, which rewrites no word."""
    if text.reader.protections and following < len(pieces) and pieces[following][:1].isalpha():
        _mend_article(text, pieces, article, pieces[following])


def _mend_article(text: Text, pieces: list[str], place: int, following: str) -> None:
    mended = with_article_for(following, pieces[place])
    if mended != pieces[place] and _is_indefinite(text, place):
        pieces[place] = mended


def _is_indefinite(text: Text, place: int) -> bool:
    """The `A` of `plan A` is part of a name, and the `a` of other languages has no second form."""
    return text.english() > 0 and (text.pieces[place].islower() or text.is_movable(place))


def _keeps_a_word(text: Text, doomed: list[int]) -> bool:
    gone = set(doomed)
    for place, piece in enumerate(text.pieces):  # noqa: SIM110 (`any` takes twice as long)
        if place not in gone and text.reader[piece].core:
            return True
    return False


def _ends_in_its_core(text: Text, place: int) -> bool:
    """Punctuation may join such a word, but not an address or a number."""
    return bool(text.word(place).core) and text.word(place).trail == " "
