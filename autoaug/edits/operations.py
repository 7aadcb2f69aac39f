"""The word operations of EDA and AEDA. Each returns the text as it was when it can't act.

They take a text as `Reader.split` cuts it, and examine only the words that chance leads them to.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from autoaug.edits.draws import SPAN, Draw
from autoaug.edits.words import Reader, Word

T = TypeVar("T")
Operation = Callable[[Reader, list[str], float, Draw], str]
EDA = ("synonym", "insert", "swap", "delete")
_MARKS = ".;?:!,"


def synonym(reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
    pieces = words.copy()
    pool = list(range(len(words))) if reader.knows_language(words) else []
    for _ in range(how_many(words, magnitude)):
        if (place := take(pool, words, reader.synonyms, draw)) is not None:
            pieces[place] = reworded(reader[words[place]], choose(reader.synonyms(words[place]), draw))
    return "".join(pieces)


def insert(reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
    additions = []
    pool = list(range(len(words))) if reader.knows_language(words) else []
    for _ in range(how_many(words, magnitude)):
        if (place := take(pool, words, reader.synonyms, draw)) is not None:
            additions.append(choose(reader.synonyms(words[place]), draw))
            pool.append(place)
    return inserted(reader, words, additions, draw)


def swap(reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
    """Words change places, and punctuation stays where it is."""
    pieces = words.copy()
    pool = list(range(len(words)))
    cores: dict[int, str] = {}
    for _ in range(how_many(words, magnitude)):
        one, other = take(pool, words, reader.core, draw), take(pool, words, reader.core, draw)
        if one is None or other is None:
            break
        pool += one, other
        first, second = reader[words[one]], reader[words[other]]
        cores[one], cores[other] = cores.get(other, second.core), cores.get(one, first.core)
        pieces[one] = first.lead + cores[one] + first.trail
        pieces[other] = second.lead + cores[other] + second.trail
    return "".join(pieces)


def delete(reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
    chance = int(magnitude * SPAN)
    doomed = {place: reader[raw] for place, raw in enumerate(words) if draw() < chance and reader[raw].core}
    if not doomed:
        return "".join(words)
    if not any(place not in doomed and reader[raw].core for place, raw in enumerate(words)):
        del doomed[list(doomed)[draw() % len(doomed)]]
    pieces = words.copy()
    before = -1  # The nearest earlier word that is still there.
    for place, word in doomed.items():
        if place and pieces[place - 1]:
            before = place - 1
        # One space goes with the word: the next, or else the one before. Punctuation and line breaks stay.
        if word.trail[:1] == " ":
            pieces[place] = word.lead + word.trail[1:]
            continue
        pieces[place] = word.lead + word.trail
        if before >= 0 and not word.lead and (reader[words[before]].trail == " " or not word.trail.strip()):
            pieces[before] = pieces[before].removesuffix(" ")
    return "".join(pieces)


def aeda(reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
    count = 1 + draw() % (int(magnitude * len(words)) + 1)
    return inserted(reader, words, [choose(_MARKS, draw) for _ in range(count)], draw)


def how_many(words: list[str], magnitude: float) -> int:
    return int(magnitude * len(words)) or 1


def choose(choices: Sequence[str], draw: Draw) -> str:
    return choices[draw() % len(choices)]


def take(pool: list[int], items: Sequence[T], wanted: Callable[[T], object], draw: Draw) -> int | None:
    """Take random places out of the pool until one holds a wanted item."""
    while pool:
        index = draw() % len(pool)
        place = pool[index]
        pool[index] = pool[-1]
        pool.pop()
        if wanted(items[place]):
            return place
    return None


def reworded(word: Word, new: str) -> str:
    """Another word in this one's place, with its capitalisation and punctuation."""
    if word.core[0].isupper():
        new = new.upper() if len(word.core) > 1 and word.core.isupper() else new[0].upper() + new[1:]
    return word.lead + new + word.trail


def inserted(reader: Reader, words: list[str], additions: list[str], draw: Draw) -> str:
    """Put each addition before a random word. A protected first word, such as `Who`, stays first."""
    pieces = words.copy()
    first = 0 if words and reader[words[0]].core else 1
    if len(words) > first:
        for addition in additions:
            place = first + draw() % (len(words) - first)
            pieces[place] = f"{addition} {pieces[place]}"
    return "".join(pieces)
