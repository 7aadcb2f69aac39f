"""Labelled texts as plain lists, which every layer can use without pandas."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

Name = str | bool | int | float
Label = Name | tuple[Name, ...]  # A class, a score, or all the tags of a row, which may be none.
_SKETCHED_ROWS = 24


@dataclass(frozen=True)
class Rows:
    texts: list[str]
    labels: list[Label]
    pairs: list[str] | None = None
    # Rows with one id belong together, as a text and its near copies do. See `group_ids`.
    groups: list[int] | None = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, indices: Iterable[int]) -> "Rows":
        chosen = list(indices)
        pairs = None if self.pairs is None else [self.pairs[i] for i in chosen]
        groups = None if self.groups is None else [self.groups[i] for i in chosen]
        return Rows([self.texts[i] for i in chosen], [self.labels[i] for i in chosen], pairs, groups)

    @property
    def group_ids(self) -> list[int]:
        """Each row's group. Where no groups were looked for, a group is the exact copies of one text."""
        if self.groups is not None:
            return self.groups
        first_row: dict[str, int] = {}
        return [first_row.setdefault(identity, row) for row, identity in enumerate(self.identities())]

    def identities(self) -> list[str]:
        """The same for copies of one text, whatever their case and spacing."""
        return list(self._identities())

    def copy_keys(self) -> list[int]:
        """Numbers that serve as `identities` do, in far less memory. They differ between processes."""
        return list(map(hash, self._identities()))

    def _identities(self) -> Iterator[str]:
        texts = self.texts if self.pairs is None else map("{} \0 {}".format, self.texts, self.pairs)
        return (" ".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in texts)

    @property
    def sketch(self) -> str:
        """Short hashes of a few texts: enough to know these rows again among others, whatever their order."""
        return " ".join(sorted(self._hashes())[:_SKETCHED_ROWS])

    def overlaps(self, sketch: str) -> bool:
        # One hash this short may match by chance.
        return len(self._hashes().intersection(sketch.split())) > 1

    def _hashes(self) -> set[str]:
        return {digest(identity)[:8] for identity in self.identities()}

    @property
    def fingerprint(self) -> str:
        """Depends on the texts and on how the labels are spelt, so every file format gives the same."""
        return digest([self.texts, self.pairs, [_spelt(label) for label in self.labels]])


def _spelt(label: Label) -> str | list[str]:
    return list(map(str, label)) if isinstance(label, tuple) else str(label)


def names_in(label: Label) -> tuple[Name, ...]:
    """A row's tags, or its one class."""
    return label if isinstance(label, tuple) else (label,)


def label_text(label: Label) -> str:
    """For people to read."""
    return ", ".join(map(str, names_in(label))) or "no tags"


def digest(content: object) -> str:
    digest = hashlib.sha256()
    for piece in json.JSONEncoder().iterencode(content):  # In pieces, as the whole may be a gigabyte.
        digest.update(piece.encode())
    return digest.hexdigest()[:16]
