import json
import sys

import numpy as np
import pandas as pd
import pytest
import transformers

import autoaug
from autoaug.data.formats.reading import read_table
from autoaug.errors import DataError, ModelError
from autoaug.policy.methods import sources_of
from autoaug.search.trials.trial import train_final
from autoaug.training import added
from autoaug.training.calibration import saved_logits
from autoaug.training.card import read_card
from autoaug.training.card_words import pipeline_call
from autoaug.training.committee import Committee
from tests.search.simulation import drive, guessing, prepare

QUICK = {"steps": 6, "learning_rate": 5e-4, "head": "logistic", "max_length": 16}


def flat(inputs, spec):
    facts = {"steps": 30, "epoch_steps": 2, "truncated": 0, "max_length": 128, "seconds": 1.0}
    return {"score": 0.0, "validation": [0.5] * len(inputs.evaluation.scored_rows(spec.fold)), **facts}


def piped(folder, inputs, **options):
    """By the very call that `train` prints."""
    return eval(pipeline_call(read_card(folder), str(folder)), {"transformers": transformers})(
        inputs, **options
    )


@pytest.mark.parametrize(
    ("architecture", "recipe"),
    [
        ("bert", QUICK),
        ("bert", QUICK | {"pooling": "unit-mean", "head": "logistic", "loss": "both"}),
        ("roberta", QUICK | {"pooling": "first", "head": "pooler"}),
        ("deberta-v3", QUICK | {"head": "mlp"}),
    ],
)
def test_pipeline_and_predict_agree_on_short_and_long_texts(
    tiny_models, tickets, tmp_path, architecture, recipe
):
    texts, labels = tickets(30)
    autoaug.train_model(
        "builtin:aeda", (texts, labels), tmp_path, model=tiny_models[architecture], recipe=recipe
    )
    texts = [*texts[:5], " ".join(texts * 3)]
    ours = autoaug.predict(tmp_path, texts)
    for (_, row), ranked in zip(ours.iterrows(), piped(tmp_path, texts, top_k=None), strict=True):
        assert row["prediction"] == ranked[0]["label"]
        for each in ranked:
            assert row[f"probability_{each['label']}"] == pytest.approx(each["score"], abs=1e-4)


def test_the_saved_model_has_the_score_that_training_reported(small_model, tickets_folder, tmp_path):
    saved = autoaug.train_model(
        "builtin:aeda", tickets_folder, tmp_path, model=small_model, recipe=QUICK, n=9
    )
    labelled = autoaug.predict(tmp_path, tickets_folder / "test.jsonl")
    assert 1 > saved.card.scores["test"] == (labelled["prediction"] == labelled["label"]).mean()


def test_labels_keep_their_type_and_a_file_keeps_its_rows_and_columns(small_model, tickets, tmp_path):
    texts, labels = tickets(30)
    numbers = [{"billing": 1, "bug": 2, "shipping": 5}[label] for label in labels]
    autoaug.train_model("builtin:aeda", (texts, numbers), tmp_path / "model", model=small_model, recipe=QUICK)
    rows = [{"id": "007", "text": texts[2], "prediction": "old"}, {"id": "008", "text": "", "prediction": ""}]
    (tmp_path / "new.json").write_text(json.dumps(rows))

    assert autoaug.predict_file(tmp_path / "model", tmp_path / "new.json", tmp_path / "out.json") == 2
    written = json.loads((tmp_path / "out.json").read_text())
    assert [{name: row[name] for name in rows[0]} for row in written] == rows
    assert [repr(row["new_prediction"]) for row in written] == ["5", "None"]


def test_regression_on_pairs_keeps_its_scale(small_model, tickets, tmp_path):
    texts, labels = tickets(30)
    table = pd.DataFrame(
        {"text": "Note:", "text_pair": texts, "label": [100.5 * len(name) for name in labels]}
    )
    autoaug.train_model(
        "builtin:aeda",
        table,
        tmp_path,
        model=small_model,
        task="regression",
        recipe=QUICK | {"max_length": 32},
    )
    predicted = autoaug.predict(tmp_path, table)["prediction"]
    assert (predicted - table["label"]).abs().mean() < 100
    assert piped(tmp_path, {"text": "Note:", "text_pair": texts[0]})["score"] == pytest.approx(
        predicted[0], abs=0.05
    )


def test_a_policy_trains_on_its_own_columns_and_on_another_models_layers(
    tiny_models, small_model, tickets, tmp_path
):
    texts, labels = tickets(30)
    table = pd.DataFrame({"text": texts, "label": labels, "stars": [len(label) for label in labels]})
    recipe = {"steps": 30, "frozen_layers": 2}
    drive(*prepare(table, small_model, label="stars", task="regression", recipe=recipe, trials=1), flat)
    card = autoaug.train_model("simulated", table, tmp_path, model=tiny_models["bert"]).card
    assert (card.columns["label"], card.classes, card.recipe["frozen_layers"]) == ("stars", (), 0)


def test_a_damaged_or_newer_model_says_so(small_model, tickets, tmp_path):
    autoaug.train_model("builtin:aeda", tickets(12), tmp_path, model=small_model, recipe=QUICK)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="damaged"):
        autoaug.predict(tmp_path, ["text"])
    (tmp_path / "autoaug.json").write_text('{"schema_version": 99}')
    with pytest.raises(ModelError, match="newer autoaug"):
        autoaug.predict(tmp_path, ["text"])


def test_calibration_changes_no_prediction_and_never_sees_test_rows(
    small_model, tickets, tmp_path, monkeypatch
):
    texts, labels = tickets(120)
    recipe = {"steps": 6, "head_rate": 0.005, "max_length": 16}
    train, test = (texts[:60], labels[:60]), texts[60:]

    def trained(name, test_labels):
        data = {"train": train, "test": (test, test_labels)}
        card = autoaug.train_model(
            "builtin:aeda", data, tmp_path / name, model=small_model, recipe=recipe
        ).card
        return card.calibration, autoaug.predict(tmp_path / name, test)

    (calibration, ours), (misled, _) = trained("a", labels[60:]), trained("b", labels[59:-1])
    assert calibration == misled and calibration.rows == 60
    monkeypatch.setattr("autoaug.api.held_out.HeldOut.from_folds", lambda *_: None)
    plain = trained("c", labels[60:])[1]
    chances = plain.filter(like="probability_") ** (1 / calibration.temperature)
    assert abs(calibration.temperature - 1) > 0.1 and ours["prediction"].equals(plain["prediction"])
    assert ours["confidence"].tolist() == pytest.approx(
        (chances.max(axis=1) / chances.sum(axis=1)).tolist(), abs=1e-3
    )


@pytest.fixture
def partly_labelled(tickets, tmp_path):
    """Paths: 30 labelled rows among 60 without a label, 12 extra rows, and 30 test rows."""
    texts, labels = tickets(132)
    texts = [f"Case {7919 * row}: {text}" for row, text in enumerate(texts)]
    table = pd.DataFrame({"text": texts, "label": labels[:30] + [""] * 60 + labels[90:]})
    parts = {"dataset": table[:90], "extra_rows": table[90:102], "test": table[102:]}
    for name, rows in parts.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    return {name: tmp_path / f"{name}.csv" for name in parts}


def test_a_winner_with_added_rows_is_trained_again_from_its_files(small_model, partly_labelled, tmp_path):
    (space := tmp_path / "space.yaml").write_text(
        "method: {kind: none, extra_rows: {}, unlabeled: {weight: {choice: [1.0]}}}"
    )
    options = {"recipe": QUICK, "teacher": "none", "space": space, "confirmation_seeds": 2}
    finals = []

    def favouring_sources(inputs, spec):
        if not (spec.final and spec.method.unlabeled and spec.method.extra_rows):
            return guessing(lambda _: 0.2 + 0.4 * len(sources_of(spec.method)))(inputs, spec)
        outcome, trained = train_final(inputs, spec.method, spec.recipe, spec.seed)
        finals.append((spec.seed, trained.rows))
        return outcome.model_dump(mode="json")

    summary = drive(*prepare(model=small_model, **partly_labelled, **options), favouring_sources)
    policy, output = autoaug.load_policy(summary.published["searched"]), tmp_path / "model"
    card = autoaug.train_model(
        policy, output=output, rows_out=tmp_path / "rows.jsonl", **partly_labelled
    ).card
    assert card.scores["test"] == policy.record.provenance.seed_scores[card.seed].test
    written, used = read_table(tmp_path / "rows.jsonl", None), dict(finals)[card.seed]
    assert (list(written["text"]), list(written["origin"])) == (used.texts, used.origins)
    assert np.allclose(list(written["target"]), used.targets, atol=1e-5)
    assert np.allclose(list(written["weight"]), used.weights, atol=1e-5)
    read_again = autoaug.describe_data(tmp_path / "rows.jsonl")
    assert read_again.rows == 30 and sum("Left out" in note for note in read_again.notes) == 2
    guessed = card.added["pseudo-label"]
    assert f"30 labelled texts, 12 extra rows and {guessed} unlabelled" in (output / "README.md").read_text()

    heard = []
    table = pd.read_csv(partly_labelled["dataset"]).dropna()
    card = autoaug.train_model(policy, table, output, on_note=heard.append).card
    assert card.added == {} and sum("will score lower without" in note for note in heard) == 2
    assert [note for note in heard if " fold " in note] == [f"Training on fold {n} of 3." for n in (1, 2, 3)]


def test_no_teacher_or_student_sees_the_rows_that_calibrate(
    small_model, partly_labelled, tmp_path, monkeypatch
):
    trained_on, scored = [], []
    monkeypatch.setattr(
        added, "Committee", lambda *given: trained_on.append(given[2].texts) or Committee(*given)
    )
    monkeypatch.setattr(
        "autoaug.api.held_out.saved_logits",
        lambda model, rows: scored.append(rows.texts) or saved_logits(model, rows),
    )
    options = {"model": small_model, "recipe": {"steps": 0, "head": "logistic"}, "teacher": "none"}
    card = autoaug.train_model("builtin:none", partly_labelled["dataset"], tmp_path / "model", **options).card
    assert card.calibration.rows == 30 and len(trained_on) == 4
    assert all(set(rows).isdisjoint(taught) for rows, taught in zip(scored, trained_on[:3], strict=True))


def test_a_model_of_tags_is_a_stock_one_and_writes_them_as_they_came(small_model, tickets, tmp_path):
    texts, labels = tickets(45)
    tags = [
        label + "|urgent" * ("again" in text or "now" in text)
        for text, label in zip(texts, labels, strict=True)
    ]
    table, folder = pd.DataFrame({"text": texts, "label": tags}), tmp_path / "model"
    recipe = {"steps": 0, "head": "logistic", "pooling": "unit-own"}
    options = {"model": small_model, "recipe": recipe, "rows_out": tmp_path / "rows.csv"}
    card = autoaug.train_model("builtin:none", table, folder, label_separator="|", **options).card
    ours = autoaug.predict(folder, texts)["prediction"].tolist()
    theirs = [
        "|".join(sorted(each["label"] for each in scores if each["score"] > card.tag_threshold))
        for scores in piped(folder, texts)
    ]
    assert card.own_code is None and ours == theirs and any("|" in each for each in ours)
    assert list(read_table(tmp_path / "rows.csv", None)["label"]) == tags
    assert autoaug.score_models(folder, table.assign(label=ours)).models[0].score == 1


def test_the_rows_that_were_trained_on_are_written(small_model, tickets_csv, tmp_path):
    options = {"model": small_model, "recipe": QUICK, "n": 12, "rows_out": tmp_path / "rows.jsonl"}
    for _ in range(2):
        autoaug.train_model("builtin:aeda", tickets_csv, tmp_path / "model", **options)
    rows = read_table(tmp_path / "rows.jsonl", None)
    assert rows["origin"].tolist() == ["original", "copy"] * 12 and set(rows["weight"]) == {1}
    assert [("billing", "bug", "shipping")[target.index(1)] for target in rows["target"]] == list(
        rows["label"]
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("data/train.csv", "part of the data"),
        ("test.csv", "is the input too.*--rows-out"),
        ("notes.csv", "would be lost"),
        ("rows.txt", "End the name"),
        ("notes.csv/rows.csv", "Can't write"),
        ("model/rows.csv", "model's folder"),
    ],
)
def test_a_bad_place_for_the_rows_is_refused_before_anything_is_read(tmp_path, name, cause):
    (tmp_path / "data").mkdir()
    for each in ("data/train.csv", "test.csv"):
        (tmp_path / each).write_text(
            "text,label,origin,weight,source,op,target\nLate,bug,original,1,0,,[1]\n"
        )
    (tmp_path / "notes.csv").write_text("mine\n")
    with pytest.raises(DataError, match=cause):
        autoaug.train_model(
            "unknown",
            tmp_path / "data",
            tmp_path / "model",
            test=tmp_path / "test.csv",
            rows_out=tmp_path / name,
        )


def test_onnx_is_refused_before_anything_is_read_where_it_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(ModelError, match=r"needs onnxscript.*\[onnx\]"):
        autoaug.train_model("unknown", "missing.csv", tmp_path, onnx=True)
