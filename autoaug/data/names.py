"""What people call their columns."""

import re
import unicodedata

TEXT = frozenset(
    """
    text texts sentence body message content review comment question query utterance tweet
    description document feedback sms input prompt premise texte texto testo tekst
    """.split()  # noqa: SIM905
)
LABEL = frozenset(
    """
    label labels class category target intent sentiment topic polarity emotion tag y gold_label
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
KNOWN = TEXT | LABEL | {name for pair in PAIRS for name in pair}


def folded(name: object) -> str:
    """A column's name without what typing varies: `Text Pair ` and `textPair` give `text_pair`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    letters = "".join(c for c in unicodedata.normalize("NFKD", words) if not unicodedata.combining(c))
    return re.sub(r"[\s_-]+", "_", letters.strip()).casefold()


def is_known(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) < 40 and folded(cell) in KNOWN
