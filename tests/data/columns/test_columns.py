import pandas as pd
import pytest

from autoaug.data.columns.finding import Columns, find_columns
from autoaug.errors import DataError

CONTENT = {
    "prose": [f"the parcel number {at} is late" for at in range(12)],
    "japanese": [f"配送が遅いです{at}" for at in range(12)],
    "class": ["bug", "billing"] * 6,
    "digit": [0, 1] * 6,
    "id": list(range(12)),
    "date": ["2024-03-01", "2024-03-02"] * 6,
    "score": [at / 8 for at in range(12)],
}


def table(**kinds):
    return pd.DataFrame({name: CONTENT[kind] for name, kind in kinds.items()})


@pytest.mark.parametrize(
    ("kinds", "found"),
    [
        ({"body": "prose", "team": "class"}, ("body", None, "team")),
        ({"Label ": "class", "Text": "prose", "source": "class"}, ("Text", None, "Label ")),
        ({"id": "id", "day": "date", "wrote": "prose", "team": "class"}, ("wrote", None, "team")),
        ({"id": "id", "本文": "japanese", "分類": "class"}, ("本文", None, "分類")),
        ({"subject": "prose", "Review Text": "prose", "stars": "score"}, ("Review Text", None, "stars")),
        ({"said": "prose", "review": "class"}, ("said", None, "review")),
        ({"text": "prose", "text_pair": "prose", "label": "class"}, ("text", "text_pair", "label")),
        ({"hypothesis": "prose", "premise": "prose", "label": "digit"}, ("premise", "hypothesis", "label")),
        ({"text": "prose", "label": "digit", "label_text": "class"}, ("text", None, "label_text")),
        ({"text": "prose", "label": "class", "fine_label": "id"}, ("text", None, "label")),
    ],
)
def test_obvious_columns_are_found(kinds, found):
    assert find_columns(table(**kinds)) == Columns(*found)


@pytest.mark.parametrize(
    ("kinds", "options", "message"),
    [
        ({"subject": "prose", "story": "prose", "label": "class"}, {}, "--text.*subject, story, label"),
        ({"body": "prose", "team": "class", "urgent": "digit"}, {}, "--label.*body, team, urgent"),
        ({"body": "prose", "team": "class"}, {"text": "bdy"}, "Did you mean 'body'.*body, team"),
        ({"body": "prose", "team": "class"}, {"text": "body", "label": "Body"}, "different columns"),
        ({"body": "prose"}, {}, "no label column.*'body'"),
    ],
)
def test_otherwise_the_message_lists_the_real_columns(kinds, options, message):
    with pytest.raises(DataError, match=message):
        find_columns(table(**kinds), **options)


def test_an_optional_label_is_found_only_by_name_or_by_known_classes():
    rows = table(body="prose", team="class", urgent="digit")
    assert find_columns(rows, need_label=False).label is None
    assert find_columns(rows, need_label=False, classes=("billing", "bug")).label == "team"
    coded = table(text="prose", label="digit", label_text="class")
    assert find_columns(coded, need_label=False, classes=(0, 1)).label == "label"


def test_every_column_that_could_be_a_tags_is_suggested():
    tags = {"card": [1.0, 0.0, None] * 4, "login": ["1", "0", "?"] * 4, "refund": [0, 1] * 6}
    with pytest.raises(DataError, match=r"name them all: --label card --label login --label refund$"):
        find_columns(table(text="prose", team="class").assign(**tags, notes="?"))
