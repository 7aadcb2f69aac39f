import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from autoaug.api.models import train_model
from autoaug.api.predicting import predict
from autoaug.api.scoring import score_models
from autoaug.cli import main
from autoaug.data.rows import Rows, digest
from autoaug.errors import AutoaugError
from autoaug.runs.intervals import score_interval
from tests.training.test_saving import GOLDEN

FROZEN = {"steps": 0, "head": "logistic"}


@pytest.fixture(scope="module")
def trainers_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def table(tickets):
    """The models train on its first 60 rows."""
    texts, labels = tickets(150)
    return pd.DataFrame({"body": texts, "team": labels})


@pytest.fixture(scope="module")
def trained(small_model, table, trainers_home, tmp_path_factory):
    folder, first = tmp_path_factory.mktemp("models"), table[:60]
    data = {
        "good": first,
        "older": first[first["team"] != "bug"].assign(team=lambda rows: rows["team"].str.upper()),
        "numbers": first.assign(team=[len(text) + 0.5 for text in first["body"]]),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTOAUG_HOME", str(trainers_home))
        for name, rows in data.items():
            task = "regression" if name == "numbers" else None
            train_model("builtin:none", rows, folder / name, model=small_model, recipe=FROZEN, task=task)
    return folder


@pytest.fixture(autouse=True)
def among_the_models(home, trained, trainers_home, monkeypatch):
    monkeypatch.chdir(trained)
    monkeypatch.setenv("AUTOAUG_HOME", str(trainers_home))


def test_scores_are_those_of_predict_and_a_class_that_a_model_lacks_counts_against_it(table):
    new = table[60:]
    found = score_models(["older", "good", "older"], new)
    right = [
        (predict(name, new)["prediction"].str.lower() == new["team"]).mean() for name in ("older", "good")
    ]
    first, better, same = found.models
    assert (found.rows, [first.score, better.score]) == (90, pytest.approx(right))
    assert 0 < better.gain.low < better.gain.mean == pytest.approx(right[1] - right[0])
    assert (first.gain, same.gain.low, same.gain.high, first.trained_on) == (None, 0, 0, 0)


def test_one_model_has_an_interval_and_its_weakest_class_comes_first(table):
    (found,) = score_models("older", table[60:]).models
    margin = 1.96 * (found.score * (1 - found.score) / sum(each.rows for each in found.classes)) ** 0.5
    assert found.interval == pytest.approx((found.score - margin, found.score + margin), abs=0.04)
    weakest = score_models(["good", "older"], table[60:]).models[1].classes[0]
    assert (weakest.label, weakest.rows, weakest.score) == ("bug", 30, 0)


def test_a_perfect_score_on_few_rows_is_not_certain():
    true = np.arange(20) % 2
    interval = score_interval(lambda true, predicted: (true == predicted).mean(), true, range(20), true)
    assert interval == pytest.approx((0.8316, 1), abs=1e-4)  # Clopper and Pearson's exact one.


def test_copies_do_not_narrow_the_interval(table):
    once, often = (score_models(["older", "good"], pd.concat([table[60:]] * times)) for times in (1, 8))
    assert (often.rows, often.groups) == (8 * once.rows, once.groups)
    assert often.models[1].gain.low == pytest.approx(once.models[1].gain.low, abs=0.01)


def test_rows_that_were_trained_on_are_left_out_or_else_give_no_verdict(table):
    mixed = score_models("good", table.assign(body=table["body"].str.upper()))
    assert mixed.rows <= 90 and mixed.models[0].trained_on == 60
    old = score_models(["older", "good"], table[:60])
    assert old.models[1].gain is None and "too high" in old.notes[-1]


def test_a_shared_folder_does_not_show_its_rows(table, tmp_path, monkeypatch):
    folder = shutil.copytree("good", tmp_path / "shared")
    assert score_models(folder, table).models[0].trained_on == 60
    written = (folder / "autoaug.json").read_text() + (folder / "README.md").read_text()
    identities = Rows(table["body"].tolist(), []).identities()
    assert not any(digest(text)[:8] in written or text in written.casefold() for text in identities)
    monkeypatch.setenv("AUTOAUG_HOME", str(tmp_path / "another"))
    found = score_models([folder, GOLDEN], table)
    assert [each.trained_on for each in found.models] == [None, None] and "no record" in found.notes[-1]


def test_one_class_with_gaps_and_strays_is_scored(table):
    rows = table[60:][table["team"][60:] == "bug"].reset_index(drop=True)
    rows.loc[0, "team"], rows.loc[1, "team"], rows.loc[2, "body"] = "", "legal", ""
    found = score_models("good", rows)
    assert found.rows == 27 and "'legal'" in found.notes[0] and "2 rows with no text" in found.notes[1]


def test_a_model_of_scores_gets_its_own_metric(table):
    rows = table[60:].assign(team=lambda rows: rows["body"].str.len())
    expected = predict("numbers", rows)["prediction"].corr(rows["team"], method="spearman")
    assert score_models("numbers", rows).models[0].score == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("models", "change", "options", "cause"),
    [
        (["good", "numbers"], {}, {}, "Score them apart"),
        (["good", "missing"], {}, {}, "holds no autoaug.json"),
        (["good"], {}, {"metric": "pearson"}, "does not score"),
        (["good"], {"team": "other"}, {}, "Spell them alike"),
        (["good"], {"team": ""}, {}, "No row"),
        (["good"], {}, {"group": "sender"}, "no column 'sender'"),
    ],
)
def test_mistakes_name_their_cause(table, models, change, options, cause):
    with pytest.raises(AutoaugError, match=cause):
        score_models(models, table.assign(**change), **options)


def test_the_command_prints_a_verdict_or_json(table, tmp_path, monkeypatch, capsys):
    table[60:].to_csv(tmp_path / "new.csv", index=False)
    printed = []
    for options in ([], ["--json"]):
        arguments = ["score", "good", "older", "--dataset", str(tmp_path / "new.csv"), *options]
        monkeypatch.setattr(sys, "argv", ["autoaug", *arguments])
        with pytest.raises(SystemExit, match="0"):
            main()
        printed.append(capsys.readouterr().out)
    assert printed[0].endswith("older is worse than good.\n")
    assert "The weakest classes by recall" in printed[0] and "accuracy  95% interval" in printed[0]
    assert json.loads(printed[1])["models"][1]["gain"]["high"] < 0
