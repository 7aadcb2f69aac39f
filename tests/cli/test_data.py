import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from autoaug.cli import app

ROWS = (
    "body;team\nthe bill is wrong;billing\nThe bill is  wrong;bug\nthe app froze;bug\n"
    "charged me twice;billing\nthe menu broke again today;bug\nno label here;\n"
)


def data(*arguments):
    return CliRunner().invoke(app, ["data", *map(str, arguments)], catch_exceptions=False).stdout


def test_json_gives_rows_classes_and_problems(tmp_path):
    (tmp_path / "train.csv").write_text(ROWS)
    (tmp_path / "test.csv").write_text("body;team\nthe app froze;bug\nno receipt came;billing\n")
    shown = json.loads(data(tmp_path, "--json"))
    assert (shown["rows"], shown["classes"]) == (5, {"billing": 2, "bug": 3})
    assert (shown["duplicates"], shown["conflicts"], shown["test_overlap"]) == (1, 1, 1)
    assert (shown["groups"], shown["unlabeled"]) == (4, 1)
    assert shown["words"] == {"min": 3, "median": 4, "max": 5}
    assert shown["labels"] == {"train": 4, "validation": 0, "held_back": 0, "test": 2}
    assert shown["unlabeled_used"] == 1 and not any("Dropped" in note for note in shown["notes"])
    assert shown["fingerprint"] == json.loads(data(tmp_path / "train.csv", "--json"))["fingerprint"]


@pytest.mark.parametrize(
    ("options", "use"),
    [
        (["--n", 30], "30 labels to train, 210 to choose, 60 to test"),
        (["--shots", 4, "--folds", 2], "12 labels to train and to cross-validate in 2 folds, 60 to test"),
        (["--imbalance", 4, "--seed", 1], "140 labels to train and to cross-validate in 3 folds, 60 to test"),
    ],
)
def test_it_says_how_many_labels_serve_what(tickets_folder, options, use):
    assert use in data(tickets_folder, *options)


def test_it_counts_the_groups_and_shows_one(tmp_path):
    rows = [
        f"{text},{team},{sender}"
        for text, team, sender in [
            ("my bill is wrong", "billing", "ann"),
            ("Re: my bill is wrong [41]", "billing", "ann"),
            ("the app froze", "bug", "bo"),
            ("no receipt came", "billing", "cy"),
            ("a blank page", "bug", "di"),
        ]
    ]
    (tmp_path / "rows.csv").write_text("\n".join(["text,team,sender", *rows]))
    shown = data(tmp_path / "rows.csv", "--group", "sender")
    assert "4; 2 rows are in 1 group of two or more" in shown and "Re: my bill is wrong [41]" in shown


def test_data_that_cannot_be_searched_is_still_shown(tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\n" + "the same text,a\nanother text,b\n" * 2)
    shown = data(tmp_path / "rows.csv")
    assert "4 train" in shown and "A search would stop here: Cross-validation needs" in shown


def test_labels_stay_text_in_the_terminal(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS.replace("billing", "[red]").replace("bug", "\x1b[2J"))
    shown = data(tmp_path / "rows.csv")
    assert "[red]" in shown and "\\x1b[2J" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("options", "message"), [(["--text", "body"], "text, label"), (["--n", 0], "greater than 0")]
)
def test_a_mistake_is_one_message_and_exit_2(run_autoaug, tickets_csv, options, message):
    result = run_autoaug("data", tickets_csv, *options)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_a_plain_file_needs_no_slow_library(tickets_csv):
    script = f"import sys, autoaug; autoaug.describe_data({str(tickets_csv)!r}, n=30); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert {"sklearn", "torch", "nltk", "huggingface_hub", "openpyxl"}.isdisjoint(modules.split())


def test_it_counts_unlabelled_texts_and_extra_rows(tickets_folder, tmp_path):
    (tmp_path / "more.csv").write_text("text,label\nwhy two charges,billing\nzebra,animals\n")
    options = [tickets_folder, "--n", 30, "--folds", 2, "--extra-rows", tmp_path / "more.csv"]
    shown = json.loads(data(*options, "--unlabeled", "rest", "--json"))
    assert (shown["without_label"], shown["unlabeled"], shown["extra_rows"]) == (0, 210, 1)
    assert "1 of the 1 extra row" in data(*options)
