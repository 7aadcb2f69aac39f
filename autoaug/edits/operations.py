"""The table of text operations. A new one is a function and one entry here."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from autoaug.edits import eda, generated, typos
from autoaug.edits.draws import Draw
from autoaug.edits.text import Text
from autoaug.edits.tfidf import TfIdf

Edit = Callable[[Text, float, Draw], str]  # From a text, a magnitude and random numbers to the edited text.


class Operation(NamedTuple):
    """`edit` is an `Edit`. Any need but synonyms names a field of `Fitted`, which it then takes first."""

    edit: Callable[..., str]
    needs: Literal["synonyms", "tfidf", "fillers", "translations"] | None = None


OPERATIONS = {
    "synonym": Operation(eda.synonym, needs="synonyms"),
    "insert": Operation(eda.insert, needs="synonyms"),
    "swap": Operation(eda.swap),
    "delete": Operation(eda.delete),
    "aeda": Operation(eda.aeda),
    "typo": Operation(typos.typo),
    "casing": Operation(typos.casing),
    "tfidf_insert": Operation(TfIdf.insert, needs="tfidf"),
    "tfidf_substitute": Operation(TfIdf.substitute, needs="tfidf"),
    "masked_lm": Operation(generated.fill, needs="fillers"),
    "back_translation": Operation(generated.translate, needs="translations"),
}
EDA = ("synonym", "insert", "swap", "delete")
NAMES = (*OPERATIONS, "eda")  # `eda` stands for one of its four, drawn for each row.


def spelt_out(names: Iterable[str]) -> frozenset[str]:
    """These names, with the four operations of EDA in place of `eda`."""
    return frozenset(each for name in names for each in (EDA if name == "eda" else (name,)))


def _needing(*needs: str) -> frozenset[str]:
    return frozenset(name for name, operation in OPERATIONS.items() if operation.needs in needs)


NEED_SYNONYMS = _needing("synonyms") | {"eda"}
TFIDF = _needing("tfidf")
GENERATED = _needing("fillers", "translations")  # Made from the original text, ahead of time.
NEED_FITTING = TFIDF | GENERATED
