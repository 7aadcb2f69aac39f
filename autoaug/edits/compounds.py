"""Compounds such as `credit card`, and names that need no capital, such as `new york`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from autoaug.edits import wordlists
from autoaug.edits.languages import FUNCTION_WORDS
from autoaug.edits.spelling import AROUND, OPENING, SPACES

LONGEST = 3  # Words.
_HEAD = OPENING + SPACES
_TAIL = AROUND + "sS"  # Plurals and possessives count as the word itself.
_PLURAL = "s'’"
_PART = "+"  # Marks, in a stored table, two words that are only part of a longer compound.


@dataclass(frozen=True, slots=True)
class Index:
    """Sets, because a phrase that is absent, as most are, takes a third of the memory reads of a dict."""

    phrases: frozenset[str]
    parts: frozenset[str]  # Those of `phrases` that are only two words of a longer compound.
    names: frozenset[str]  # Those of one word.


def index_keys(phrases: Iterable[str]) -> set[str]:
    """Phrases in lower case, as an index holds them."""
    keys = set()
    for phrase in phrases:
        words = phrase.split()
        if 1 < len(words) <= LONGEST:
            keys.add(phrase.rstrip(_TAIL))
            if phrase.endswith(("y", "x", "ch", "sh")):  # `stories` and `boxes`, without their last letter.
                keys.add(phrase[:-1] + "ie" if phrase[-1] == "y" else phrase + "e")
        if len(words) == LONGEST:
            pairs = (pair for pair in pairwise(words) if not FUNCTION_WORDS.issuperset(pair))
            keys.update(" ".join(pair).rstrip(_TAIL) + _PART for pair in pairs)
    return keys


def index_of(keys: Iterable[str]) -> Index:
    """An index of these keys and of the everyday compounds."""
    every = {*keys, *index_keys(wordlists.entries("compounds"))}
    marked = {key for key in every if key[-1:] == _PART}
    parts = frozenset(key[:-1] for key in marked) - every
    phrases = parts | (every - marked)
    return Index(phrases, parts, frozenset(phrase for phrase in phrases if " " not in phrase))


def joins(index: Index, pieces: Sequence[str], place: int) -> bool:
    """Whether this word and the one before it belong to one compound."""
    if not 0 < place < len(pieces):
        return False
    pair = f"{pieces[place - 1].strip(_HEAD)} {pieces[place].rstrip(_TAIL)}".lower()
    return pair in index.phrases and (pair not in index.parts or _joins_three(index, pieces, place))


def _joins_three(index: Index, pieces: Sequence[str], place: int) -> bool:
    for start in (place - 2, place - 1):
        run = " ".join(map(str.strip, pieces[max(start, 0) : start + LONGEST]))
        if (key := run.lstrip(_HEAD).rstrip(_TAIL).lower()) in index.phrases and key not in index.parts:
            return True
    return False


def holds(index: Index, pieces: Sequence[str], place: int, core: str) -> bool:
    """Whether this word, whose letters are in lower case, belongs to a compound with either neighbour."""
    before, after = pieces[place - 1].strip(_HEAD), pieces[place + 1 - len(pieces)].rstrip(_TAIL)
    # Nearly every word ends here, at half the cost of asking `joins` twice.
    phrases = index.phrases
    if f"{before.lower()} {core.rstrip(_PLURAL)}" not in phrases and f"{core} {after.lower()}" not in phrases:
        return False
    return joins(index, pieces, place) or joins(index, pieces, place + 1)


@cache
def everyday() -> Index:
    return index_of(())
