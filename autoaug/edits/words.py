"""Cutting a text into words that join back into exactly that text."""

import re

from autoaug.edits import compounds
from autoaug.edits.guards import Spans
from autoaug.edits.languages import english_evidence, plain_signs
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.settings import Editing
from autoaug.edits.spelling import Entry, Word, spelt
from autoaug.edits.text import Text

_CHUNKS = re.compile(r"\S+\s*|\s+")
_REMEMBERED_WORDS = 60_000
_REMEMBERED_LENGTH = 40
_WORDS_OF_REMEMBERED_TEXTS = 150_000  # About 10 MB.


class Reader(dict[str, Word]):
    """Reads texts. It remembers a bounded number of words, and of texts, which come again in each epoch."""

    # Without slots, the attributes of a dict's subclass are slow to read.
    __slots__ = (
        "_lexicon",
        "_phrases",
        "has_own_synonyms",
        "plain_signs",
        "protections",
        "spans",
        "texts",
        "whole",
        "words_with_synonyms",
    )

    def __init__(self, editing: Editing, lexicon: Lexicon | None) -> None:
        self.protections = editing.protections
        self.spans = Spans(editing.protect, editing.protections)
        self._phrases = bool(editing.protect)
        self._lexicon = lexicon
        self.has_own_synonyms = lexicon is not None and not lexicon.is_built_in
        built_in = None if self.has_own_synonyms else lexicon
        self.words_with_synonyms = built_in.words if built_in else frozenset()
        self.whole = built_in.whole if built_in else compounds.everyday()
        self.plain_signs = plain_signs()
        self.texts = _Texts(self)

    def split(self, text: str) -> list[str]:
        """Each word with the whitespace after it. A protected span is one word: nothing lands inside it."""
        if text.isprintable() and "  " not in text and text[-1:] > " ":
            words = text.replace(" ", " \0").split("\0")  # The same as below, in a third of the time.
        else:
            words = _CHUNKS.findall(text)
        spans = self.spans.may_be_in(text) and self.spans.find(text)
        return _joined(text, words, spans) if spans else words

    def read(self, text: str) -> list[Word]:
        return [self[raw] for raw in self.split(text)]

    def knows_language(self, words: list[str]) -> bool:
        """Whether the lexicon may suit this text: the German `war` is no conflict."""
        return self.has_own_synonyms or sum(self.entry(raw)[0] for raw in words) >= 0

    def entry(self, raw: str) -> Entry:
        word = self[raw]
        if word.entry is None:
            if not word.spelling:
                word.entry = 0, False, ()
            elif self._lexicon is None or self.has_own_synonyms:
                own = self._lexicon.synonyms(word.spelling) if self._lexicon else ()
                word.entry = english_evidence(word.spelling), False, own
            else:
                word.entry = self._lexicon.look_up(word.spelling)
        return word.entry

    def __missing__(self, raw: str) -> Word:
        if raw[0] in "@#" and self.protections:  # Mentions and hashtags are many, and seldom come again.
            return Word(raw)
        word = Word(raw) if self._phrases and self.spans.find(raw) else spelt(raw, self.protections)
        if len(raw) <= _REMEMBERED_LENGTH:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[raw] = word
        return word


class _Texts(dict[str, Text]):
    __slots__ = ("_reader", "_room")

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._room = _WORDS_OF_REMEMBERED_TEXTS

    def __missing__(self, raw: str) -> Text:
        text = Text(raw, self._reader.split(raw), self._reader)
        if self._room > 0:
            self._room -= 8 + len(raw) // 5  # Counted by length, since one word can be long.
            self[raw] = text
        return text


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
