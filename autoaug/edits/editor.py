"""Every text operation by name, under one policy's settings."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec

from autoaug.edits import generated
from autoaug.edits.draws import Draw, draws
from autoaug.edits.eda import choose
from autoaug.edits.operations import EDA, NEED_FITTING, OPERATIONS, Edit
from autoaug.edits.own.operation import OwnOperation
from autoaug.edits.own.registering import required
from autoaug.edits.settings import Editing
from autoaug.edits.text import Text
from autoaug.edits.tfidf import TfIdf
from autoaug.edits.words import Reader
from autoaug.errors import PolicyError


@dataclass(frozen=True)
class Fitted:
    """What was prepared from a corpus. It serves any magnitude, and goes to workers with its policy."""

    tfidf: TfIdf | None = None
    fillers: dict[str, generated.Fillers] = field(default_factory=dict)
    translations: dict[str, list[str]] = field(default_factory=dict)
    own: dict[str, OwnOperation] = field(default_factory=dict)  # Workers have registered none.

    def covering(self, texts: Sequence[str], needed: Set[str], editing: Editing) -> "Fitted":
        """This state, with whatever it lacks for these operations on these texts."""
        if editing.editor == "textaugment" and find_spec("textaugment") is None:
            raise PolicyError(
                "This policy edits with textaugment, which is not installed, and can't be on Python 3.14 or "
                "later. Use Python 3.13 or older, or set `editor: autoaug`."
            )
        fitted, needs = self, {OPERATIONS[name].needs for name in needed if name in OPERATIONS}
        if own := required(needed - self.own.keys()):
            fitted = replace(fitted, own=self.own | own)
        if "tfidf" in needs and self.tfidf is None:
            fitted = replace(fitted, tfidf=TfIdf(map(Reader(editing, None).read, texts)))
        if "fillers" in needs and (new := [text for text in texts if text not in self.fillers]):
            fitted = replace(fitted, fillers=self.fillers | generated.fillers(new, editing.masked_lm))
        if "translations" in needs and (new := [text for text in texts if text not in self.translations]):
            made = generated.translations(new, editing.translator)
            fitted = replace(fitted, translations=self.translations | made)
        return fitted


class Editor:
    def __init__(self, editing: Editing, reader: Reader, fitted: Fitted) -> None:
        self.texts = reader.texts
        self._edits: dict[str, Edit] = {
            name: partial(operation.edit, getattr(fitted, str(operation.needs)))
            if name in NEED_FITTING
            else operation.edit
            for name, operation in OPERATIONS.items()
        }
        self.own = fitted.own
        self._edits |= fitted.own
        if editing.editor == "textaugment":
            from autoaug.edits import textaugment_adapter

            self._edits |= {name: partial(textaugment_adapter.edit, name) for name in EDA}

    def edit(self, operation: str) -> Edit:
        return self._eda if operation == "eda" else self._edits[operation]

    def variant(
        self, text: str, pair: str | None, operation: str, magnitude: float, draw: Draw
    ) -> tuple[str, str | None]:
        """Each side of a pair is edited alone. `eda` is one of its four operations, the same for both."""
        edit = self._edits[choose(EDA, draw) if operation == "eda" else operation]
        return edit(self.texts[text], magnitude, draw), pair and edit(self.texts[pair], magnitude, draw)

    def can_change(self, text: str, operation: str) -> bool:
        """Tries a few times, because one try may swap two equal words or draw the word that was there."""
        magnitude, draw = 1.0 if operation == "delete" or operation in self.own else 0.0, draws(0, 0, 0)
        return any(self._edits[operation](self.texts[text], magnitude, draw) != text for _ in range(8))

    def _eda(self, text: Text, magnitude: float, draw: Draw) -> str:
        return self._edits[choose(EDA, draw)](text, magnitude, draw)
