"""The word operations of EDA and AEDA. Each returns the text as it was when it can't act."""

from collections.abc import Callable, Sequence

from autoaug.edits.draws import SPAN, Draw
from autoaug.edits.words import Reader, Word

Operation = Callable[[list[Word], float, Draw], str]
EDA = ("synonym", "insert", "swap", "delete")
_MARKS = ".;?:!,"


def synonym(reader: Reader, words: list[Word], magnitude: float, draw: Draw) -> str:
    return replace_some(words, reader.synonyms(words), magnitude, draw)


def insert(reader: Reader, words: list[Word], magnitude: float, draw: Draw) -> str:
    options = reader.synonyms(words)
    additions = []
    for _ in range(how_many(words, magnitude) if options else 0):
        additions.append(choose(options[draw() % len(options)][1], draw))
    return inserted(words, additions, draw)


def swap(words: list[Word], magnitude: float, draw: Draw) -> str:
    pieces = [word.raw for word in words]
    places = editable(words)
    if len(places) > 1:
        cores: dict[int, str] = {}
        for _ in range(how_many(words, magnitude)):
            first = draw() % len(places)
            one, other = places[first], places[first - 1 - draw() % (len(places) - 1)]
            cores[one], cores[other] = cores.get(other, words[other].core), cores.get(one, words[one].core)
        for place, core in cores.items():
            pieces[place] = words[place].lead + core + words[place].trail
    return "".join(pieces)


def delete(words: list[Word], magnitude: float, draw: Draw) -> str:
    pieces = [word.raw for word in words]
    places = editable(words)
    chance = magnitude * SPAN
    doomed = [place for place in places if draw() < chance]
    if doomed and len(doomed) == len(places):
        doomed.pop(draw() % len(doomed))
    before = -1  # The nearest earlier word that is still there.
    for place in doomed:
        word = words[place]
        if place and pieces[place - 1]:
            before = place - 1
        # One space goes with the word: the next, or else the one before. Punctuation and line breaks stay.
        if word.trail[:1] == " ":
            pieces[place] = word.lead + word.trail[1:]
            continue
        pieces[place] = word.lead + word.trail
        if before >= 0 and not word.lead and (words[before].trail == " " or not word.trail.strip()):
            pieces[before] = pieces[before].removesuffix(" ")
    return "".join(pieces)


def aeda(words: list[Word], magnitude: float, draw: Draw) -> str:
    count = 1 + draw() % (int(magnitude * len(words)) + 1)
    return inserted(words, [choose(_MARKS, draw) for _ in range(count)], draw)


def how_many(words: list[Word], magnitude: float) -> int:
    return int(magnitude * len(words)) or 1


def editable(words: list[Word]) -> list[int]:
    return [place for place, word in enumerate(words) if word.core]


def choose(choices: Sequence[str], draw: Draw) -> str:
    return choices[draw() % len(choices)]


def replace_some(
    words: list[Word], options: list[tuple[int, Sequence[str]]], magnitude: float, draw: Draw
) -> str:
    """Replace words in different places, each with one of that place's options, which are used up."""
    replacements = []
    for _ in range(min(how_many(words, magnitude), len(options))):
        index = draw() % len(options)
        options[index], options[-1] = options[-1], options[index]
        place, choices = options.pop()
        replacements.append((place, choose(choices, draw)))
    return replaced(words, replacements)


def replaced(words: list[Word], replacements: list[tuple[int, str]]) -> str:
    """Put new words in the given places, each with the capitalisation of the word that was there."""
    pieces = [word.raw for word in words]
    for place, new in replacements:
        word = words[place]
        if word.core[0].isupper():
            new = new.upper() if len(word.core) > 1 and word.core.isupper() else new[0].upper() + new[1:]
        pieces[place] = word.lead + new + word.trail
    return "".join(pieces)


def inserted(words: list[Word], additions: list[str], draw: Draw) -> str:
    """Put each addition before a random word. A protected first word, such as `Who`, stays first."""
    pieces = [word.raw for word in words]
    first = 0 if words and words[0].core else 1
    if len(words) > first:
        for addition in additions:
            place = first + draw() % (len(words) - first)
            pieces[place] = f"{addition} {pieces[place]}"
    return "".join(pieces)
