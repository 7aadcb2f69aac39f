"""A synonym table that is searched as it lies in memory, so that loading it parses nothing."""

import hashlib
import re
import sys
import zlib
from bisect import bisect_right
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from autoaug import storage
from autoaug.edits.guards import carries_meaning
from autoaug.errors import DataError, PolicyError

Entry = tuple[int, tuple[str, ...]]  # Evidence that a text is in the table's language, and synonyms.

# After the header come sorted lines: a word, its evidence for the language, and its synonyms, between tabs.
_HEADER = b"autoaug-lexicon 1 "
_ENGLISH, _ANY_LANGUAGE = _HEADER + b"english\n", _HEADER + b"any\n"
_NAME = "!"
_PAGE = 512
_MAX_BYTES = 64 * 2**20
_WORDNET_FILE = "wordnet-1.lexicon"  # A change to how the table is built needs a new number.


class Lexicon:
    def __init__(self, table: bytes) -> None:
        self._table = table
        self._english = table.startswith(_ENGLISH)

    @classmethod
    def from_synonyms(
        cls,
        synonyms: Mapping[str, Iterable[str]],
        english: Mapping[str, int] | None = None,
        names: Container[str] = (),
    ) -> "Lexicon":
        """`english` weighs each word as evidence of English. With it, other languages get no synonyms.

        Words are in lower case. Those in `names` have no synonyms when capitalised: `Bill` is no invoice.
        """
        evidence = english or {}
        lines = []
        for word in synonyms.keys() | evidence.keys():
            safe = dict.fromkeys(s for s in synonyms.get(word, ()) if s != word and not carries_meaning(s))
            marks = f"{evidence.get(word, 0)}{_NAME if word in names else ''}"
            lines.append("\t".join([word, marks, *safe]).encode() + b"\n")
        return cls((_ENGLISH if english else _ANY_LANGUAGE) + b"".join(sorted(lines)))

    @classmethod
    def wordnet(cls) -> "Lexicon":
        """WordNet's synonyms. Only the first call on a machine needs NLTK."""
        path = storage.cache() / "lexicons" / _WORDNET_FILE
        if cached := cls._cached(path):
            return cached
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if cached := cls._cached(path):
                return cached
            print("Building the synonym table from WordNet (first use only)...", file=sys.stderr)
            from autoaug.edits.wordnet import read_wordnet

            lexicon = cls.from_synonyms(*read_wordnet())
            storage.write_atomically(path, lexicon.to_bytes())
            return lexicon

    @classmethod
    def _cached(cls, path: Path) -> "Lexicon | None":
        try:
            return cls.from_bytes(path.read_bytes())
        except (FileNotFoundError, PolicyError):
            return None

    @classmethod
    def from_file(cls, path: str | Path) -> "Lexicon":
        """Read the user's own synonyms: a line `big, large, huge` is a group, and `tv => telly` one way."""
        from autoaug.edits.synonym_file import read_synonyms

        lexicon = cls.from_synonyms(read_synonyms(Path(path).expanduser()))
        if len(lexicon._table) > _MAX_BYTES:
            raise DataError(f"{path} gives over {_MAX_BYTES // 2**20} MB of synonyms. Use smaller groups.")
        return lexicon

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Lexicon":
        unpacker = zlib.decompressobj()
        try:
            table = unpacker.decompress(packed, _MAX_BYTES + 1)
        except zlib.error:
            table = b""
        if not (unpacker.eof and table.startswith((_ENGLISH, _ANY_LANGUAGE))):
            raise PolicyError("The synonym table is damaged, or is from a newer autoaug. Fetch it again.")
        lexicon = cls(table)
        lexicon._packed = packed
        return lexicon

    def to_bytes(self) -> bytes:
        return self._packed

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(self._table)

    @cached_property
    def digest(self) -> str:
        """A hash of the table itself, whichever zlib packed it."""
        return hashlib.sha256(self._table).hexdigest()

    def synonyms(self, word: str) -> tuple[str, ...]:
        return self.look_up(word)[1]

    def look_up(self, word: str) -> Entry:
        lower = word.lower()
        key = f"\n{lower}\t".encode()
        firsts, starts = self._pages
        page = bisect_right(firsts, key)
        start = self._table.find(key, starts[page - 1], starts[page]) if page else -1
        if start >= 0:
            line = self._table[start + len(key) : self._table.index(b"\n", start + 1)]
            evidence, *synonyms = line.decode().split("\t")
            if evidence[-1] != _NAME:
                return int(evidence), tuple(synonyms)
            return int(evidence[:-1]), tuple(synonyms) if word == lower else ()
        if not self._english or (word.isascii() and not word.isalpha()):
            return 0, ()
        # An unknown word counts against English: most with an accent, least when it may be a name.
        return (-4 if not word.isascii() else -2 if lower == word else -1), ()

    @cached_property
    def _pages(self) -> tuple[list[bytes], list[int]]:
        """The first word of each page, and where the pages start."""
        pages = list(re.finditer(rb"(\n[^\t\n]+\t)(?s:.{0,%d})" % _PAGE, self._table))
        return [page[1] for page in pages], [*(page.start() for page in pages), len(self._table)]

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return Lexicon.from_bytes, (self.to_bytes(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and self._table == other._table

    def __hash__(self) -> int:
        return hash(self._table)

    def __repr__(self) -> str:
        words = self._table.count(b"\n") - 1
        return f"Lexicon({words} words, {self.digest[:12]})"
