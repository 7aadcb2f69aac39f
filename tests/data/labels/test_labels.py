import pandas as pd
import pytest

from autoaug.data.formats.writing import SUFFIXES, write_chunks
from autoaug.data.labels.reading import match_labels, unknown_labels
from autoaug.data.tasks import Classification
from autoaug.errors import DataError


def rows(labels):
    texts = [f"some text number {at}" for at in range(len(labels))]
    return pd.DataFrame({"text": texts, "label": pd.Series(labels, dtype=object)})


@pytest.fixture
def saved(tmp_path):
    def write(labels, suffix=".csv"):
        write_chunks(tmp_path / f"rows{suffix}", [rows(labels)])
        return tmp_path / f"rows{suffix}"

    return write


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "classes",
    [
        ("billing", "bug"),
        (1, 2, 5, 10),
        ("007", "NA", "None"),
        ("7", "007"),
        (False, True),
        ("=1+1", "[red]"),
    ],
    ids=str,
)
def test_labels_come_back_unchanged_in_one_order(load, saved, classes, suffix):
    labels = [*classes[::-1], *classes]
    dataset = load(saved(labels, suffix))
    assert repr((dataset.task.classes, dataset.train.labels)) == repr((classes, labels))
    assert dataset.train.fingerprint == load(rows(labels)).train.fingerprint


def test_digits_stay_text_where_the_format_says_so_but_sort_alike(load, saved):
    assert load(saved(["10", "2"] * 2, ".jsonl")).task.classes == ("2", "10")


@pytest.mark.parametrize("spelt", [[1.0, 2.0], ["1.0", "2"], ["1.000e+00", "2.000e+00"]])
def test_whole_numbers_with_a_point_are_classes(load, saved, spelt):
    assert repr(load(saved(spelt * 2)).task.classes) == "(1, 2)"


def test_spellings_of_one_label_are_one_class_with_a_note(load, saved):
    dataset = load(saved(["Spam", "spam", "spam ", "ham", "ham", "SPAM."]))
    assert dataset.train.labels == ["spam", "spam", "spam", "ham", "ham", "spam"]
    assert dataset.notes == ("Merged the labels 'spam', 'SPAM.', 'Spam' into 'spam'.",)


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        (["a", "b", None, " ", "#N/A", "a"], ["a", "b", "a"]),
        ([0, 1, "NA", float("nan"), "n/a", 0], [0, 1, 0]),
        (["a", "b", -1, -1, -1, "a"], ["a", "b", "a"]),
        ([0.5, 1, "NaN", "", None, 2], [0.5, 1.0, 2.0]),
    ],
)
def test_rows_without_a_label_are_dropped_and_counted(load, saved, labels, kept):
    dataset = load(saved(labels), unlabeled="none")
    assert dataset.train.labels == kept
    assert "Dropped 3 training rows with no label." in dataset.notes


def test_minus_one_among_numbers_is_a_class(load):
    assert load(rows([-1, 1] * 2)).task.classes == (-1, 1)


@pytest.mark.parametrize("labels", [[3.8, 5, 0.25], ["3,8", "5", "0,25"]])
def test_numbers_that_are_not_all_whole_mean_regression(load, saved, labels):
    dataset = load(saved(labels))
    assert (dataset.task.name, dataset.task.classes, dataset.train.labels) == (
        "regression",
        (),
        [3.8, 5.0, 0.25],
    )


def test_the_task_can_be_stated(load, saved):
    assert repr(load(saved([1, 2, 3]), task="regression").train.labels) == "[1.0, 2.0, 3.0]"
    assert load(saved([0.5, 1.5] * 2), task="classification").task.classes == (0.5, 1.5)
    assert set(load(saved(["1.1", "1.10"] * 2), task="classification").task.classes) == {"1.1", "1.10"}


@pytest.mark.parametrize(
    ("labels", "suffix", "message"),
    [
        (["a", "b", "c", "d"], ".csv", "4 of the 4 values .* are different"),
        ([11, 12, 13, 14], ".csv", "--task regression"),
        (["a", "A", "a"], ".csv", "Every row has the label 'a'"),
        ([0.5, 1.5, 2.5, 3.5, "about 2"], ".csv", "holds 'about 2'"),
        (["1,234", "5"] * 2, ".csv", "what the comma means"),
        (["1,2", "1", "2,3"] * 2, ".csv", "what the comma means"),
        (list(range(10_001)) * 2, ".csv", "the limit is 10,000"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused_with_the_cause(load, saved, labels, suffix, message):
    with pytest.raises(DataError, match=message):
        load(saved(labels, suffix))


def test_placeholders_are_no_classes(load, saved):
    marks = ["N/A", "n/a", "?", "-", "TODO", "tbd", "None", "nan", "NULL", "<NA>", "unlabeled", "\u200b"]
    dataset = load(saved(["billing", "bug"] * 2 + marks))
    assert (dataset.task.classes, dataset.without_label) == (("billing", "bug"), len(marks))
    assert "'TODO'" in dataset.notes[0]


@pytest.mark.parametrize("classes", [("+", "-", "0"), ("doing", "done", "todo"), ("A", "A+", "A-")])
def test_a_mark_among_its_like_is_a_class(load, saved, classes):
    assert set(load(saved([*classes] * 2)).task.classes) == set(classes)


def test_a_label_that_may_be_a_placeholder_is_asked_about(load, saved):
    labels = ["mild", "severe", "None"] * 2
    assert "Is 'None' a class?" in load(saved(labels)).notes[0]
    with pytest.raises(DataError, match=r"whether 'None' means that too.* --task classification"):
        load(saved([*labels, "?"]))
    assert load(saved([*labels, "?"]), task="classification").task.classes == ("None", "mild", "severe")


def test_what_stands_between_words_and_what_cannot_be_seen_make_no_class(load, saved):
    labels = ["feature request", "feature request", "feature_request", "Feature-Request"]
    dataset = load(saved([*labels, "bug", "bug", "\u200bbug", "b\xadug"]))
    assert dataset.train.labels == ["feature request"] * 4 + ["bug"] * 4
    assert len(dataset.notes) == 2


@pytest.mark.parametrize(
    "labels",
    [["1.1", "1.2", "1.10", "2.1"] * 3, [0, 1] * 8 + [0.5], [f"1.{at}" for at in range(1, 30)] * 2],
)
def test_decimals_that_may_be_codes_ask_for_the_task(load, saved, labels):
    with pytest.raises(DataError, match=r"--task classification .* --task regression"):
        load(saved(labels))
    assert len(load(saved(labels), task="classification").task.classes) == len(set(labels))
    assert load(saved(labels), task="regression").task.name == "regression"


@pytest.mark.parametrize(
    "labels",
    [
        [["a"], ["b"], [], ["a", "a"]],
        ["['a']", '["b"]', "[]", "('a',)"],
        [{"choices": ["a"]}, "b", {"choices": []}, '{"choices": ["a"]}'],
    ],
)
def test_a_list_of_one_label_is_that_label(load, labels):
    dataset = load(rows(labels))
    assert (dataset.train.labels, dataset.without_label) == (["a", "b", "a"], 1)


@pytest.mark.parametrize(
    "cell", ["a|z", "a, b", "a,z", "a#b", "a; b", "y|z", "[a, b]", "{a,b}", "a/b", "A + B", "a b"]
)
def test_joined_labels_are_refused_unless_they_are_said_to_be_names(load, saved, cell):
    path = saved(["a", "b", cell] * 2)
    with pytest.raises(DataError, match=r"multi-label.*--task classification"):
        load(path)
    assert cell in load(path, task="classification").task.classes


def test_marks_that_are_part_of_names_are_read(load, saved):
    names = {"Food, drink", "Sci/Tech", "C", "C#", "C++", "good", "very good", "R&D", "[red]"}
    assert set(load(saved([*names] * 2)).task.classes) == names


def test_another_files_labels_map_onto_stored_classes():
    table = rows(["Spam ", "ham", "", "eggs", -1])
    assert match_labels(table, "label", Classification(("ham", "spam"))) == ["spam", "ham", None, None, None]
    assert unknown_labels(table, "label", Classification(("ham", "spam"))) == {"eggs": 1}
    assert match_labels(rows(["5", 1.0, "005"]), "label", Classification((1, 5))) == [5, 1, None]
    assert match_labels(rows([5, "TRUE"]), "label", Classification(("5", "true"))) == ["5", "true"]
