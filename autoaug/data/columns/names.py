"""What people call their columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

TEXT = frozenset(
    """
    text texts sentence body message content review comment question query utterance tweet
    description document feedback sms input prompt premise texte texto testo tekst
    """.split()  # noqa: SIM905
)
LABEL = frozenset(
    """
    label labels class category target intent sentiment topic polarity emotion tag tags y gold_label
    klasse kategorie categorie categoria etiquette etiqueta
    """.split()  # noqa: SIM905
)
CLASS_NAME = ("label_text", "label_name")  # The words for a numeric `label`.
PAIRS = (
    ("text", "text_pair"),
    ("sentence1", "sentence2"),
    ("sentence_1", "sentence_2"),
    ("sentence_a", "sentence_b"),
    ("text1", "text2"),
    ("text_1", "text_2"),
    ("text_a", "text_b"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
)
# After the label in the file of `train --rows-out`. The last three are those of `augment`, so reading the
# file again keeps each row with its copies.
ADDED_BY_TRAIN = ("origin", "weight", "source", "op", "target")
KNOWN = TEXT | LABEL | {name for pair in PAIRS for name in pair}


def folded(name: object) -> str:
    """A column's name without what typing varies: `Text Pair ` and `textPair` give `text_pair`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    letters = "".join(c for c in unicodedata.normalize("NFKD", words) if not unicodedata.combining(c))
    return re.sub(r"[\s_-]+", "_", letters.strip()).casefold()


def is_known(cell: object) -> bool:
    """Whether a cell is a usual name for a column, such as `Text` or `ticket_text`."""
    if not isinstance(cell, str) or len(cell) >= 40:
        return False
    return folded(cell) in KNOWN or (cell.isidentifier() and folded(cell).endswith(("_text", "_label")))


def invented(position: int) -> str:
    """The name of a column that has none, by its position from 1."""
    return f"column{position}"


def is_invented(name: object) -> bool:
    """Such a name says nothing about another file, so it is never stored or carried over to one."""
    return bool(re.fullmatch(r"column\d+", str(name)))


def added_by_augment(columns: Iterable[object]) -> dict[str, str]:
    """The names of the `source`, `op` and `target` columns, if `augment` wrote the table. Else empty."""
    spelt = [str(name) for name in columns]
    roles = [re.sub(r"^(augmented_)+", "", name) for name in spelt]
    for at in reversed(range(len(roles))):
        for added in (
            ["source", "op", "target", "origin", "weight"],
            ["source", "op", "target"],
            ["source", "op"],
        ):
            if roles[at : at + len(added)] == added:
                return dict(zip(added, spelt[at:], strict=False))
    return {}


def ends_as_augment_writes(columns: Sequence[object]) -> bool:
    """Not so once the user has added a column of their own."""
    if not columns or are_as_train_writes(columns):
        return False
    return str(columns[-1]) in added_by_augment(columns).values()


def are_as_train_writes(columns: Sequence[object]) -> bool:
    """All of them count, since `augment` ends alike for a table whose last columns are origin and weight."""
    return tuple(name for name in columns if name != "text_pair") == ("text", "label", *ADDED_BY_TRAIN)


def ends_as_predict_writes(columns: Iterable[object]) -> bool:
    roles = [re.sub(r"^(new_)+", "", str(name)) for name in columns]
    plain = [role for role in roles if not role.startswith("probability_")]
    if len(roles) > 1 and roles[-1] == "prediction":  # Regression.
        return True
    return plain[-2:] == ["prediction", "confidence"] and roles[-1].startswith("probability_")
