"""Cutting a text into words that join back into exactly that text."""

import re
import unicodedata
from dataclasses import dataclass

from autoaug.edits.guards import ABBREVIATIONS, Spans, carries_meaning
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.settings import Editing

_CHUNKS = re.compile(r"\S+\s*|\s+")
_OPENING = "\"'(“‘„«¿¡"
_CLOSING = "\"')”’“».,;:!?…،؟।"
# Thai, Lao, Burmese, Khmer, Japanese and Chinese, where what lies between two spaces is a whole clause.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_REMEMBERED_WORDS = 60_000
_REMEMBERED_LENGTH = 40


@dataclass(slots=True)
class Word:
    """What lies between two runs of whitespace, with the run that follows it."""

    raw: str
    lead: str = ""  # Opening quotes and brackets.
    core: str = ""  # The part that edits may touch: empty when the word is protected.
    trail: str = ""  # Closing punctuation and whitespace.
    synonyms: tuple[str, ...] = ()
    fit: int = 0  # Evidence that the text is in the lexicon's language, or against it when negative.


class Reader(dict[str, Word]):
    """Reads texts, and remembers a bounded number of the words that it has met."""

    def __init__(self, editing: Editing, lexicon: Lexicon | None) -> None:
        self._protections = editing.protections
        self._spans = Spans(editing.protect, editing.protections)
        self._lexicon = lexicon

    def read(self, text: str) -> list[Word]:
        words = list(map(self.__getitem__, _CHUNKS.findall(text)))
        spans = self._spans.find(text)
        return _sealed(text, words, spans) if spans else words

    def __missing__(self, raw: str) -> Word:
        word = self._examine(raw)
        if len(raw) <= _REMEMBERED_LENGTH:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[raw] = word
        return word

    def _examine(self, raw: str) -> Word:
        opened = raw.lstrip(_OPENING)
        core = opened.rstrip().rstrip(_CLOSING)
        if not _is_spelt_out(core):
            whole = "" if self._protections else raw.rstrip()
            return Word(raw, "", whole, raw[len(whole) :])
        trail = opened[len(core) :]
        fit, synonyms = self._lexicon.look_up(core) if self._lexicon else (0, ())
        if self._protections and _is_protected(core, trail):
            return Word(raw, fit=fit)
        return Word(raw, raw[: len(raw) - len(opened)], core, trail, synonyms, fit)


def _is_spelt_out(core: str) -> bool:
    """Numbers, ids, addresses, mentions, hashtags, placeholders, emoji and most code all fail this."""
    if core.isalpha():
        return True
    return (
        core[:1].isalpha()
        and not core.endswith("-")
        and all(letter in "'’-" or unicodedata.category(letter)[0] in "LM" for letter in core)
    )


def _is_protected(core: str, trail: str) -> bool:
    if carries_meaning(core):
        return True
    if trail[:1] == "." and (len(core) == 1 or core.lower() in ABBREVIATIONS):
        return True
    if core.isascii():  # iOS and getUser are names or code.
        return not (core.islower() or core.istitle() or core.isupper()) and core[1:] != core[1:].lower()
    return _UNSPACED.search(core) is not None


def _sealed(text: str, words: list[Word], spans: list[tuple[int, int]]) -> list[Word]:
    """Join the words that a span touches into one protected word, so that nothing lands inside it."""
    result = []
    ahead = spans[::-1]
    start = end = reach = fit = 0
    for word in words:
        end += len(word.raw)
        fit += word.fit
        while ahead and ahead[-1][0] < end:
            reach = max(reach, ahead.pop()[1])
        if reach <= end:
            result.append(Word(text[start:end], fit=fit) if reach > start else word)
            start, fit = end, 0
    return result
