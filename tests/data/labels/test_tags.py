"""Every way of writing a row's tags gives the same labels."""

import pandas as pd
import pytest

from autoaug.data.labels.reading import match_labels, read_labels, unknown_labels
from autoaug.data.labels.tag_columns import with_tag_lists
from autoaug.data.tasks import MultiLabel
from autoaug.errors import DataError

TAGS = [("card",), ("card", "refund"), ("refund",), (), None]


def column(cells):
    return pd.DataFrame({"label": pd.Series(cells, dtype=object)})


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([["card"], ["refund", "card", "Card"], ["refund", ""], [], None], {}),
        (["card", "['card', 'refund']", '["refund"]', "[]", ""], {}),
        (["card", "['card' 'refund']", "refund", "[]", "N/A"], {}),
        (["card", '{"choices": ["card", "refund"]}', "refund", '{"choices": []}', ["TODO"]], {}),
        (["{'card'}", "{'refund', 'card'}", "{'refund'}", "set()", ""], {}),
        (["card", "refund | card", "refund|", "[]", " "], {}),
        (["card", "card, refund", "refund", ",", None], {"separator": ","}),
        (["{card}", "{card,refund}", "{refund}", "{}", None], {"separator": ","}),
        (["card", "card;refund", "refund", "[]", None], {"task": "multi-label"}),
    ],
)
def test_lists_and_joined_tags_are_read_alike(cells, options):
    found = read_labels(column(cells), "label", **options)
    assert (found.task, found.labels) == (MultiLabel(("card", "refund")), TAGS)
    assert match_labels(column(cells), "label", found.task) == TAGS


def test_lists_of_flags_and_of_ids_take_the_sources_names():
    for cells in ([[1, 0], [1, 1], [0, 1], [0, 0], None], [[0], [0, 1], [1], [], None]):
        table = column(cells)
        assert read_labels(table, "label").labels == [(0,), (0, 1), (1,), (), None]
        table.attrs["class_names"] = {"label": ["card", "refund"]}
        assert read_labels(table, "label").labels == TAGS


def test_a_column_for_each_tag_tells_no_tags_from_no_label():
    table = pd.DataFrame({"refund": ["", "TRUE", 1.0, 0, None, 1], "card": ["x", "yes", "no", "0", "", "?"]})
    found = read_labels(*with_tag_lists(table, ["refund", "card"]))
    assert found.labels == [*TAGS, None]
    assert found.task.shape.columns == ("refund", "card")
    with pytest.raises(DataError, match=r"'card' holds 'often'. Write 1 or 0"):
        with_tag_lists(table.assign(card="often"), ["refund", "card"])


def test_lists_without_two_tags_are_classes_unless_the_task_is_given():
    table = column([["a"], ["b", "b"], []])
    assert read_labels(table, "label").task.name == "classification"
    assert read_labels(table, "label", "multi-label").labels == [("a",), ("b",), ()]


@pytest.mark.parametrize("cell", ["a, b", "a|z", "a;b", "a/b"])
def test_a_mark_that_may_be_part_of_a_name_is_asked_about(cell):
    with pytest.raises(DataError, match=r"--label-separator '.'.*--task classification"):
        read_labels(column(["a", "b", cell]), "label")


def test_a_separator_leaves_other_marks_in_the_names():
    found = read_labels(column(["Food, drink|Sci/Tech", "Food, drink"]), "label", separator="|")
    assert found.task.classes == ("Food, drink", "Sci/Tech")


def test_a_task_of_one_label_refuses_a_row_with_two():
    with pytest.raises(DataError, match="--task multi-label"):
        read_labels(column([["a"], ["a", "b"]]), "label", "classification")


def test_known_tags_are_found_in_any_shape_and_an_unknown_one_is_named():
    task, table = MultiLabel(("a", "b", "x, y")), column(["b; a", "x, y", ["a", "c"], "?"])
    assert match_labels(table, "label", task) == [("a", "b"), ("x, y",), None, None]
    assert unknown_labels(table, "label", task) == {"c": 1}


@pytest.mark.parametrize(("gap", "read"), [("", None), ("?", None), ("#N/A", None), ("-1", None), ("[]", ())])
def test_a_gap_among_lists_of_flags_does_not_make_them_ids(gap, read):
    table, labels = column([gap, "[1, 0, 1]", "[0, 1, 0]"]), [read, (0, 2), (1,)]
    found = read_labels(table, "label")
    assert (found.labels, found.task.shape.flags) == (labels, True)
    assert match_labels(table, "label", found.task) == labels


@pytest.mark.parametrize("odd", ["[1, 0]", "[1]", "[0, 0, 0, 1]", "skip"])
def test_lists_of_flags_must_all_be_as_long(odd):
    with pytest.raises(DataError, match="a list of the same length"):
        read_labels(column(["[1, 0, 1]", "[0, 1, 0]", odd]), "label")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["[1 0 1]", "[0 1\n 0]"], [(0, 2), (1,)]),
        (["[1. 0. 1.]", "[0. 1. 0.]"], [(0, 2), (1,)]),
        (["[ True False  True]", "[False  True False]"], [(0, 2), (1,)]),
        (["[ 2 17]", "[5]", "[]"], [(2, 17), (5,), ()]),
    ],
)
def test_arrays_of_numbers_are_read_as_numpy_prints_them(cells, labels):
    assert read_labels(column(cells), "label").labels == labels


def test_ids_joined_by_commas_are_not_taken_for_scores():
    table = column([*map(str, range(28)), "2,17", "8,20", "0,15", "3,10"])
    with pytest.raises(DataError, match="--label-separator ','"):
        read_labels(table, "label")
    assert read_labels(table, "label", separator=",").task.name == "multi-label"


@pytest.mark.parametrize(("top", "steps"), [(5, 5), (10, 2), (10, 10), (100, 10), (30, 100)])
def test_scores_with_decimal_commas_are_read_though_their_parts_are_scores_too(top, steps):
    scores = [step / steps for step in range(top * steps + 1)]
    found = read_labels(column([f"{score:g}".replace(".", ",") for score in scores]), "label")
    assert (found.task.name, found.labels) == ("regression", scores)
