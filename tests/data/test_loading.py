import datasets
import numpy as np
import pandas as pd
import pytest

from autoaug.data.rows import Rows
from autoaug.errors import DataError

TEXTS = ["the bill is wrong", "the app froze", "charged me twice", "the menu broke"]
LABELS = ["billing", "bug"] * 2
COLUMNS = {"text": TEXTS, "label": LABELS}
CSV = pd.DataFrame(COLUMNS).to_csv(index=False)
OTHER = "text,label\nno receipt came,billing\nit keeps crashing,bug\n"


@pytest.mark.parametrize(
    "source",
    [
        (TEXTS, LABELS),
        [np.array(TEXTS), pd.Series(LABELS, index=[9, 8, 7, 6], dtype="category")],
        COLUMNS,
        list(zip(TEXTS, LABELS, strict=True)),
        pd.DataFrame(COLUMNS).to_dict("records"),
        pd.DataFrame(COLUMNS, index=[3, 3, 1, 1]),
        pd.DataFrame(zip(TEXTS, LABELS, strict=True)),
        {"train": pd.DataFrame(COLUMNS).convert_dtypes()},
        datasets.Dataset.from_dict(COLUMNS).with_format("numpy"),
    ],
    ids=lambda source: type(source).__name__,
)
def test_rows_in_memory_read_alike(load, source):
    assert load(source).train == Rows(TEXTS, LABELS)


def test_the_users_frame_is_left_as_it_was(load):
    frame = pd.DataFrame({"text": [" padded text ", None, *TEXTS], "label": ["Bug", "bug", *LABELS]})
    before = frame.copy()
    assert load(frame).train.texts == ["padded text", *TEXTS]
    assert frame.equals(before)


def test_a_dataset_dict_gives_its_splits_and_class_names(load):
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["bug", "billing"])
    )
    splits = {
        "train": datasets.Dataset.from_dict({"text": TEXTS, "label": [1, 0] * 2}, features).select([1, 2, 3]),
        "test": datasets.Dataset.from_dict({"text": ["one", "two"], "label": [0, -1]}, features),
    }
    dataset = load(datasets.DatasetDict(splits))
    assert (dataset.train, dataset.test) == (Rows(TEXTS[1:], LABELS[1:]), Rows(["one"], ["bug"]))


def test_each_side_of_a_pair_stays_apart(load):
    dataset = load(([*TEXTS, "alone"], [*TEXTS[::-1], ""], [*LABELS, "bug"]))
    assert dataset.train == Rows(TEXTS, LABELS, TEXTS[::-1])
    assert dataset.notes == ("Dropped 1 training row with no text.",)


def test_what_saving_does_to_a_text_is_undone(load):
    texts = ["cafe\u0301\xa0noir\0", "one\r\ntwo", 404, "half \ud83d"]
    assert load((texts, LABELS)).train.texts == ["café noir", "one\ntwo", "404", "half ?"]


def test_a_row_of_totals_is_no_class(load):
    dataset = load(([*TEXTS, "Total"], [1, 2, 1, 2, 6]))
    assert dataset.task.classes == (1, 2)
    assert "total" in dataset.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "dev.csv", "test.csv"),
        ("Tickets_Train.csv", "tickets-val.txt", "tickets.test.csv"),
        (
            "data/train-00000-of-00001.csv",
            "data/validation-00000-of-00001.csv",
            "data/test-00000-of-00001.csv",
        ),
        ("train/0.csv", "validation/0.csv", "test/0.csv"),
    ],
)
def test_a_folder_gives_its_splits(load, save, tmp_path, names):
    for name, content in zip(names, (CSV, OTHER, OTHER + "it is slow,bug\n"), strict=True):
        save(content, f"my tickets/{name}")
    save("x", "my tickets/latest.csv")
    dataset = load(tmp_path / "my tickets")
    assert (dataset.name, len(dataset.train), len(dataset.validation), len(dataset.test)) == (
        "my-tickets",
        4,
        2,
        3,
    )


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("train.csv", "train.tsv"), "several train files"),
        (("a.csv", "b.csv"), "no training file .* 'a.csv', 'b.csv'"),
        (("en/train.csv", "de/train.csv"), "the parts 'de', 'en'"),
    ],
)
def test_an_unclear_folder_is_refused(load, save, tmp_path, names, message):
    for name in names:
        save(CSV, name)
    with pytest.raises(DataError, match=message):
        load(tmp_path)


@pytest.mark.parametrize(
    ("file", "name"), [("März (2)@v1.csv", "März-2-v1"), ("..a..b.json.csv", "a-b-json"), ("$$.csv", "data")]
)
def test_the_name_is_fit_for_a_policy(load, save, file, name):
    assert load(save(CSV, file)).name == name


def test_test_rows_without_a_usable_label_are_counted_and_never_scored(load, save):
    test = save("Label,Text\nBUG,one\nbilling,two\n-1,three\n,four\nbug,\nlogin,five\n", "test.csv")
    dataset = load(COLUMNS, test=test)
    assert (dataset.task.classes, dataset.test) == (
        ("billing", "bug"),
        Rows(["one", "two"], ["bug", "billing"]),
    )
    assert set(dataset.notes) == {
        "Dropped 1 test row with no text.",
        "Dropped 2 test rows with no label.",
        "Dropped 1 test row whose label no training row has: 'login'.",
    }


@pytest.mark.parametrize("labels", [[0, 1, 0, 1], [-1, 1, -1, 1], [0.5, 1, 2, 3]])
@pytest.mark.parametrize("hidden", [{"label": [-1, -1]}, {"id": [7, 8]}])
def test_a_test_split_with_hidden_labels_is_not_used(load, labels, hidden):
    dataset = load({"train": (TEXTS, labels), "test": {"text": ["one", "two"]} | hidden})
    assert dataset.test is None
    assert "The test split has no labelled rows, so it is not used." in dataset.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\none,0\ntwo,1\n", "Spell them alike"),
        ("text\none\ntwo\n", "--test: .* no labelled rows"),
        ("text,text_pair,label\none,two,bug\n", "pairs of texts"),
    ],
)
def test_a_test_file_that_does_not_fit_is_refused(load, save, content, message):
    with pytest.raises(DataError, match=message):
        load(COLUMNS, test=save(content))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("TREC", "Did you mean 'trec'"),
        ("review50", "Bring it as a file"),
        ("exports/tickets.csv", "There is no file"),
        ("./tickets", "no file"),
        ("mine/tickets", "There is no file or folder"),
        ("https://example.com/a.csv", "Download the file"),
        ("", "name is empty"),
        ("a" * 300, "as a path"),
        ((TEXTS, LABELS[:3]), "text has 4, label has 3"),
        (TEXTS, "Pass \\(texts, labels\\)"),
        (([["a", "b"], ["c"]], ["x", "y"]), "holds lists or objects"),
        ((["a" * 1_000_001, *TEXTS[1:]], LABELS), "the limit is 1,000,000"),
        (pd.DataFrame(columns=["text", "label"]), "no rows"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else type(value).__name__,
)
def test_a_wrong_source_is_refused_with_the_cause(load, tmp_path, monkeypatch, source, message):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DataError, match=message):
        load(source)


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_rejected_answers_are_no_labels_in_memory_either(load, tickets, form):
    answers = ["accept", "reject"] * 12
    records = [
        {"text": text, "_input_hash": at, "_task_hash": at, "label": label, "answer": answers[at]}
        for at, (text, label) in enumerate(zip(*tickets(24), strict=True))
    ]
    given = form(records)
    assert load(given).train.texts == [record["text"] for record in records[::2]]
    assert pd.DataFrame(given).equals(pd.DataFrame(records))


def test_unlabelled_texts_are_not_taken_from_the_place_of_the_training_texts(load, tickets, tmp_path):
    (tmp_path / "train.csv").write_text("".join(map("{},{}\n".format, *tickets(30))))
    texts = ["Late again", "The parcel was not delivered", "Please refund my order"]
    (tmp_path / "more.csv").write_text("".join(map("{},{}\n".format, [101, 102, 103], texts)))
    assert load(tmp_path / "train.csv", unlabeled=str(tmp_path / "more.csv")).unlabeled.rows.texts == texts
