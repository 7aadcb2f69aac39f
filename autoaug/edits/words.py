"""Cutting a text into words that join back into exactly that text."""

import re
import unicodedata
from dataclasses import dataclass

from autoaug.edits.guards import ABBREVIATIONS, GUARDED, Spans, carries_meaning
from autoaug.edits.lexicon import Entry, Lexicon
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
    spelling: str = ""  # The letters, of a protected word too; empty for an id, a number or a symbol.
    entry: Entry | None = None  # What the lexicon says of it, once an edit has asked.


class Reader(dict[str, Word]):
    """Reads texts, and remembers a bounded number of the words that it has met."""

    def __init__(self, editing: Editing, lexicon: Lexicon | None) -> None:
        self._protections = editing.protections
        self._spans = Spans(editing.protect, editing.protections)
        self._phrases = bool(editing.protect)
        self._lexicon = lexicon

    def split(self, text: str) -> list[str]:
        """Each word with the whitespace after it. A protected span is one word: nothing lands inside it."""
        if text.isprintable() and "  " not in text and text[-1:] > " ":
            words = text.replace(" ", " \0").split("\0")  # The same as below, in a third of the time.
        else:
            words = _CHUNKS.findall(text)
        spans = self._spans.find(text)
        return _joined(text, words, spans) if spans else words

    def read(self, text: str) -> list[Word]:
        return [self[raw] for raw in self.split(text)]

    def core(self, raw: str) -> str:
        return self[raw].core

    def synonyms(self, raw: str) -> tuple[str, ...]:
        word = self[raw]
        return (word.entry or self._look_up(word))[1] if word.core else ()

    def knows_language(self, words: list[str]) -> bool:
        """Whether the lexicon suits this text: the German `war` is no conflict. Clear cases end early."""
        balance, enough = 0, 3 + len(words) // 2
        for raw in words:
            word = self[raw]
            balance += (word.entry or self._look_up(word))[0]
            if balance >= enough:
                return True
        return balance >= 0

    def _look_up(self, word: Word) -> Entry:
        word.entry = self._lexicon.look_up(word.spelling) if word.spelling and self._lexicon else (0, ())
        return word.entry

    def __missing__(self, raw: str) -> Word:
        letters = raw[:-1]
        if self._phrases and self._spans.find(raw):
            word = Word(raw)
        elif raw[-1] == " " and letters.isalpha() and letters.isascii() and letters[1:].islower():
            guarded = self._protections and letters.lower() in GUARDED  # Most words need no closer look.
            word = Word(raw, spelling=letters) if guarded else Word(raw, "", letters, " ", letters)
        else:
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
        if self._protections and _is_protected(core, trail):
            return Word(raw, spelling=core)
        return Word(raw, raw[: len(raw) - len(opened)], core, trail, core)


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


def _joined(text: str, words: list[str], spans: list[tuple[int, int]]) -> list[str]:
    result = []
    ahead = spans[::-1]
    start = end = reach = 0
    for raw in words:
        end += len(raw)
        while ahead and ahead[-1][0] < end:
            reach = max(reach, ahead.pop()[1])
        if reach <= end:
            result.append(text[start:end])
            start = end
    return result
