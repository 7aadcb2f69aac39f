"""Slips of typing: misspelt words, and capitals in the wrong places."""

import re
from collections.abc import Iterable, Iterator

from autoaug.edits.draws import SPAN, Draw, draws
from autoaug.edits.eda import T, choose, how_many
from autoaug.edits.guards import carries_meaning
from autoaug.edits.offensive import is_offensive
from autoaug.edits.text import Text

NOISE_SHARE = 0.3  # Of the longer words, in `with_typos`.
_FEWEST_LETTERS = 4  # A slip in a shorter word mostly makes another word.
_TRIES = 8
_NOISE_EPOCH = -1  # No training copy is drawn in it.
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# A letter that carries a separate accent is left alone, or the accent would land on its neighbour.
_PLAIN_LETTER = re.compile("[A-Za-z](?![\u0300-\u036f])")
_WORD = re.compile(r"\S+")
_CASES = (str.lower, str.upper, str.capitalize)


def _keys_beside(row: int, column: int) -> str:
    """Each row of a keyboard starts a little to the right of the row above it."""
    steps = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
    places = ((row + down, column + right) for down, right in steps)
    return "".join(
        _KEY_ROWS[y][x] for y, x in places if 0 <= y < len(_KEY_ROWS) and 0 <= x < len(_KEY_ROWS[y])
    )


_NEIGHBOURS = {
    case(key): case(_keys_beside(row, column))
    for row, keys in enumerate(_KEY_ROWS)
    for column, key in enumerate(keys)
    for case in (str.lower, str.upper)
}


def typo(text: Text, magnitude: float, draw: Draw) -> str:
    """One slip each in this share of the longer words that are not protected."""
    pieces = text.pieces.copy()
    pool = [
        place for place in range(len(pieces)) if _is_longer(text.word(place).core) and text.is_movable(place)
    ]
    # Rounding by chance keeps the share true of short texts too.
    for place in _some(pool, int(magnitude * len(pool) + draw() / SPAN) or 1, draw):
        word = text.word(place)
        pieces[place] = word.lead + _misspelt(word.core, draw) + word.trail
    return "".join(pieces)


def casing(text: Text, magnitude: float, draw: Draw) -> str:
    """Words go into lower case, into capitals, or get a first capital: one of the three for a whole copy."""
    pieces = text.pieces.copy()
    cores = {place: text.word(place).core for place in filter(text.is_movable, range(len(pieces)))}
    for case in _some([*_CASES], len(_CASES), draw):
        if pool := [place for place, core in cores.items() if _differs_only_in_case(core, case(core))]:
            for place in _some(pool, how_many(text, magnitude), draw):
                word = text.word(place)
                pieces[place] = word.lead + case(word.core) + word.trail
            break
    return "".join(pieces)


def with_typos(texts: Iterable[str], seed: int) -> list[str]:
    """The fixed noise that robustness is scored on. Like a real typist, it knows of no protections.

    A text's typos depend on the seed and that text alone, so every model and fold meets the same ones.
    """
    return [_noised(text, draws(seed, _NOISE_EPOCH, f"typos {text!a}")) for text in texts]


def _noised(text: str, draw: Draw) -> str:
    def maybe_misspelt(found: re.Match[str]) -> str:
        word = found[0]
        return _misspelt(word, draw) if _is_longer(word) and draw() < NOISE_SHARE * SPAN else word

    return _WORD.sub(maybe_misspelt, text)


def _is_longer(word: str) -> bool:
    """Only the letters of the keyboard count, so words in other scripts never do."""
    return len(word) >= _FEWEST_LETTERS and len(_PLAIN_LETTER.findall(word)) >= _FEWEST_LETTERS


def _misspelt(word: str, draw: Draw) -> str:
    """The word with one slip after its first letter. `note` never becomes `not`."""
    places = [letter.start() for letter in _PLAIN_LETTER.finditer(word)][1:]
    for _ in range(_TRIES):
        place = choose(places, draw)
        before, letter, after = word[:place], word[place], word[place + 1 :]
        slips = [choose(_NEIGHBOURS[letter], draw) + after, after, letter + letter + after]
        if place + 1 in places:
            slips.append(after[0] + letter + after[1:])
        new = before + choose(slips, draw)
        if new != word and not _says_something_else(new, word):
            return new
    return word


def _says_something_else(new: str, old: str) -> bool:
    return any(test(new) and not test(old) for test in (carries_meaning, is_offensive))


def _differs_only_in_case(old: str, new: str) -> bool:
    """`ß` has no capital of its own, and the Turkish dotless i would come back with a dot."""
    return new != old and new.lower() == old.lower()


def _some(pool: list[T], count: int, draw: Draw) -> Iterator[T]:
    """Takes this many from the pool at random, or all of them."""
    for _ in range(min(count, len(pool))):
        yield pool.pop(draw() % len(pool))
