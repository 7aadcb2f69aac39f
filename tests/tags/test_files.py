"""Tags are read alike from every shape, and written back in the shape that they came in."""

import json
import random
from collections import Counter

import pandas as pd
import pytest
from typer.testing import CliRunner

import autoaug
from autoaug.api.rows_out import checked_rows_file, write_rows
from autoaug.api.scored_rows import read_scored_rows
from autoaug.api.scoring import _common_task
from autoaug.cli import app
from autoaug.data.loading import load_dataset, load_splits
from autoaug.data.options import DataOptions
from autoaug.errors import ConfigError, DataError
from autoaug.training.card import Card
from tests.tags.samples import TAGS, tag_policy, tagged, write_csv

TEXTS, LABELS = tagged(13)
LABELS[-1] = None


def joined(path, mark):
    cells = ["" if tags is None else mark.join(tags) or "[]" for tags in LABELS]
    return write_csv(path / "rows.csv", ["text", "label"], zip(TEXTS, cells, strict=True))


def in_columns(path):
    marks = [["" if tags is None else "yes" if tag in tags else "no" for tag in TAGS] for tags in LABELS]
    return write_csv(path / "rows.csv", ["text", *TAGS], [[t, *m] for t, m in zip(TEXTS, marks, strict=True)])


def as_lists(path, ending):
    table, file = pd.DataFrame({"text": TEXTS, "label": LABELS}), path / f"rows.{ending}"
    table.to_parquet(file) if ending == "parquet" else table.to_json(file, orient="records", lines=True)
    return file


SHAPES = {
    "bars": (lambda path: joined(path, "|"), {}),
    "commas": (lambda path: joined(path, ","), {"label_separator": ","}),
    "columns": (in_columns, {"label": list(TAGS)}),
    "json": (lambda path: as_lists(path, "jsonl"), {}),
    "parquet": (lambda path: as_lists(path, "parquet"), {}),
}


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_tells_no_tags_from_no_label(shape, tmp_path):
    write, options = SHAPES[shape]
    found = load_dataset(write(tmp_path), DataOptions(**options))
    assert (found.task.name, found.task.classes) == ("multi-label", TAGS)
    assert found.train.labels == list(map(tuple, LABELS[:-1]))
    assert found.blank.rows.texts == TEXTS[-1:]


@pytest.mark.parametrize(
    "source", [(TEXTS, LABELS), pd.DataFrame({"text": TEXTS, "label": LABELS})], ids=["lists", "frame"]
)
def test_rows_in_memory_are_read_as_files_are(source):
    found = autoaug.describe_data(source)
    assert (found.classes, found.rows, found.unlabeled) == ({"card": 4, "login": 4, "refund": 6}, 12, 1)


def test_the_command_line_takes_a_separator_or_a_column_for_each_tag(tmp_path):
    separated = json.loads(run("data", joined(tmp_path, ","), "--label-separator", ",", "--json"))
    named = [word for tag in TAGS for word in ("--label", tag)]
    marked = json.loads(run("data", in_columns(tmp_path), *named, "--json"))
    assert separated["classes"] == marked["classes"] == {"card": 4, "login": 4, "refund": 6}
    assert separated["fingerprint"] == marked["fingerprint"]


def test_options_for_tags_and_for_one_class_do_not_mix(tmp_path):
    with pytest.raises(ConfigError, match="label_separator is for multi-label data"):
        autoaug.describe_data(joined(tmp_path, ","), label_separator=",", task="classification")
    with pytest.raises(DataError, match="Use --n"):
        autoaug.describe_data(joined(tmp_path, "|"), shots=2)


@pytest.mark.parametrize("shape", SHAPES)
def test_augment_writes_tags_as_they_came(shape, tmp_path):
    write, options = SHAPES[shape]
    source = write(tmp_path)
    output, extra = tmp_path / f"more{source.suffix}", (["a card refund", "hi"], [["card", "refund"], []])
    autoaug.augment_file(tag_policy(), source, output, extra_rows=extra, **options)
    readers = {
        ".csv": lambda: pd.read_csv(output, keep_default_na=False),
        ".jsonl": lambda: pd.read_json(output, lines=True),
        ".parquet": lambda: pd.read_parquet(output),
    }
    table = readers[source.suffix]()
    cells = table[list(TAGS)].to_numpy() if shape == "columns" else table["label"]
    cells = [cell if cell is None or isinstance(cell, str) else list(cell) for cell in cells]
    copy = table.index[table["op"] == "swap"][1]
    both, login, neither = {
        "bars": ("card|refund", "login", "[]"),
        "commas": ("card,refund", "login", "[]"),
        "columns": (["yes", "no", "yes"], ["no", "yes", "no"], ["no", "no", "no"]),
    }.get(shape, (["card", "refund"], ["login"], []))
    assert [cells[copy], *cells[-2:]] == [both, both, neither]
    assert cells[table.index[table["text"] == "login"][0]] == login
    target = table["target"][copy]
    assert list(json.loads(target) if isinstance(target, str) else target) == pytest.approx([0.9, 0.2, 0.9])
    assert load_dataset(output, DataOptions(**options)).task.classes == TAGS


def test_a_frame_with_a_column_for_each_tag_keeps_them():
    frame = pd.DataFrame({"text": TEXTS[:2], "card": [1, 1], "login": [0, 0], "refund": [0, 1]})
    made = tag_policy().augment(frame, label=list(TAGS))
    assert list(made.columns) == [*frame.columns, "source", "op", "target"]
    assert made[list(TAGS)].to_numpy().tolist()[2:] == [[1, 0, 1], [1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_preview_shows_each_rows_tags(tmp_path):
    shown = run("preview", "builtin:soft-eda", joined(tmp_path, "|"), "--rows", 12)
    assert "(card 1, refund 1)" in shown and "(no tags)" in shown and "each other" in shown


@pytest.mark.parametrize("seed", range(5))
def test_subsets_and_folds_keep_rare_tags_and_groups(seed):
    generator = random.Random(seed)
    labels = [generator.sample("abcd", generator.randint(0, 2)) for _ in range(200)]
    for tag, rows in {"once": [0], "rare": [10, 20, 30]}.items():
        for row in rows:
            labels[row] = [*labels[row], tag]
    texts = [f"{generator.getrandbits(64):x} {generator.getrandbits(64):x}" for _ in labels]
    table = pd.DataFrame({"text": texts, "label": labels, "sender": [row // 2 for row in range(200)]})
    subset = load_splits(table, DataOptions(n=20, folds=2), seed).train
    assert {"once", "rare"} <= {tag for tags in subset.labels for tag in tags}
    whole = load_splits(table, DataOptions(group="sender", folds=3), seed)
    assert [sum("rare" in whole.train.labels[row] for row in fold) for fold in whole.folds] == [1, 1, 1]
    folds_of = Counter(group for fold in whole.folds for group in {whole.train.groups[row] for row in fold})
    assert set(folds_of.values()) == {1}


def test_a_few_tagged_rows_among_thousands_are_found_under_any_name(tmp_path):
    generator = random.Random(0)
    cells = ["|".join(generator.sample(["fee", "app", "loan", *TAGS], 2)) for _ in range(15)] + [
        "fee|app"
    ] * 2
    rows = [[row, f"ticket {row} came in", cells.pop() if row % 233 == 7 else ""] for row in range(3900)]
    found = load_dataset(write_csv(tmp_path / "rows.csv", ["Id", "Body", "Themes"], rows), DataOptions())
    assert (found.columns["label"], found.task.name, len(found.train)) == ("Themes", "multi-label", 17)


def test_a_full_column_is_not_taken_in_silence_beside_a_partly_labelled_one():
    teams = ["billing", "bug"] * 3 + [None] * 14
    table = pd.DataFrame({"text": tagged(20)[0], "Category": ["mail", "web"] * 10, "Team": teams})
    assert "and not from the partly filled 'Team'" in load_dataset(table, DataOptions()).notes[0]


def trained_rows(source, output):
    found = load_dataset(source, DataOptions())
    rows = autoaug.load_policy("builtin:none").augment(
        found.train.texts, found.train.labels, classes=found.task
    )
    write_rows(output, rows, found.task)
    return output


def test_trained_rows_with_no_tags_are_still_labelled_when_read_again(tmp_path):
    written = trained_rows(joined(tmp_path, "|"), tmp_path / "trained.csv")
    labels = load_dataset(written, DataOptions()).train.labels
    assert () in labels and labels == list(map(tuple, LABELS[:-1]))


def test_augment_and_train_replace_their_own_files_and_not_each_others(tmp_path):
    source, model = joined(tmp_path, "|"), tmp_path / "model"
    trained, augmented = trained_rows(source, tmp_path / "trained.csv"), tmp_path / "more.csv"
    assert checked_rows_file(trained, [], model) == trained
    with pytest.raises(DataError, match="not what `autoaug augment` writes"):
        autoaug.augment_file("builtin:none", source, trained)
    pd.read_csv(source).assign(id=1, origin="mail", weight=2).to_csv(source, index=False)
    for _ in range(2):
        autoaug.augment_file("builtin:none", source, augmented)
    with pytest.raises(DataError, match="not what `autoaug train --rows-out` writes"):
        checked_rows_file(augmented, [], model)


def test_models_are_scored_on_the_tag_columns_of_them_all(tmp_path):
    source, cards = in_columns(tmp_path), []
    (tmp_path / "config.json").write_text('{"problem_type": "multi_label_classification"}')
    for tags in (TAGS[:2], TAGS):
        found = load_dataset(source, DataOptions(label=tags))
        read = {"classes": tags, "pairs": False, "columns": found.columns, "label_shape": found.task.shape}
        trained = {"policy": "none", "model": "small", "recipe": {}, "seed": 0, "labels": {}}
        cards.append(Card(**read, **trained, metric="micro-f1", scores={}))
    task, given = (
        _common_task(["old", "new"], [tmp_path] * 2, cards),
        dict.fromkeys(["text", "text_pair", "label"]),
    )
    rows, _ = read_scored_rows(source, task, cards[0], given, None, None)
    assert rows.labels == list(map(tuple, LABELS[:-1]))
    with pytest.raises(DataError, match="--label card --label login"):
        read_scored_rows(pd.read_csv(source).drop(columns="refund"), task, cards[0], given, None, None)
