"""Every text operation by name, under one policy's settings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from autoaug.edits import generated, operations
from autoaug.edits.draws import Draw, draws
from autoaug.edits.operations import EDA, Operation
from autoaug.edits.settings import Editing
from autoaug.edits.tfidf import TfIdf
from autoaug.edits.words import Reader

Copy = tuple[str, str | None, str]  # A text, its pair, and the operation that made them.
TFIDF = frozenset({"tfidf_insert", "tfidf_substitute"})
NEED_FITTING = TFIDF | {"masked_lm", "back_translation"}


@dataclass(frozen=True)
class Fitted:
    """What was prepared from a corpus. It holds no model, and serves any magnitude."""

    tfidf: TfIdf | None = None
    fillers: dict[str, generated.Fillers] = field(default_factory=dict)
    translations: dict[str, list[str]] = field(default_factory=dict)

    def covering(self, texts: Sequence[str], needed: Iterable[str], editing: Editing) -> "Fitted":
        """This state, with whatever it lacks for these operations on these texts."""
        fitted, needed = self, set(needed)
        if needed & TFIDF and self.tfidf is None:
            fitted = replace(fitted, tfidf=TfIdf(map(Reader(editing, None).read, texts)))
        if "masked_lm" in needed and (new := [text for text in texts if text not in self.fillers]):
            fitted = replace(fitted, fillers=self.fillers | generated.fillers(new, editing.masked_lm))
        if "back_translation" in needed and (
            new := [text for text in texts if text not in self.translations]
        ):
            made = generated.translations(new, editing.translator)
            fitted = replace(fitted, translations=self.translations | made)
        return fitted


class Editor:
    def __init__(self, editing: Editing, reader: Reader, fitted: Fitted) -> None:
        self._reader = reader
        self._operations: dict[str, Operation] = {
            "synonym": operations.synonym,
            "insert": operations.insert,
            "swap": operations.swap,
            "delete": operations.delete,
            "aeda": operations.aeda,
            "masked_lm": partial(generated.fill, fitted.fillers),
            "back_translation": partial(generated.translate, fitted.translations),
        }
        if fitted.tfidf:
            self._operations["tfidf_insert"] = fitted.tfidf.insert
            self._operations["tfidf_substitute"] = fitted.tfidf.substitute
        if editing.editor == "textaugment":
            from autoaug.edits import textaugment_adapter

            self._operations |= {name: partial(textaugment_adapter.edit, name) for name in EDA}

    def copies(
        self, text: str, pair: str | None, operation: str, magnitude: float, draw: Draw, count: int = 1
    ) -> list[Copy]:
        """Each side of a pair is edited alone. `eda` is one of its four operations at random."""
        edit = self._operations[operations.choose(EDA, draw) if operation == "eda" else operation]
        reader = self._reader
        words, pair_words = reader.split(text), None if pair is None else reader.split(pair)
        made = []
        for _ in range(count):
            edited = edit(reader, words, magnitude, draw)
            edited_pair = None if pair_words is None else edit(reader, pair_words, magnitude, draw)
            made.append((edited, edited_pair, operation))
        return made

    def can_change(self, text: str, operation: str) -> bool:
        """Tries a few times, because one try may swap two equal words or draw the word that was there."""
        magnitude = 1.0 if operation == "delete" else 0.0
        return any(
            copy[0] != text for copy in self.copies(text, None, operation, magnitude, draws(0, 0, 0), 8)
        )
