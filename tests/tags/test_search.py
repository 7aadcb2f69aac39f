"""Real searches and trainings on tags, without Ray."""

import numpy as np
import pandas as pd
import transformers

import autoaug
from tests.tags.samples import FROZEN, TAGS, search, tag_policy, tagged, write_csv

SHORT = {"steps": 4, "head": "logistic", "loss": "both", "pooling": "unit-own", "dropout": False}


def test_a_partly_tagged_file_goes_through_search_train_and_predict(small_model, tmp_path):
    texts, labels = tagged(90)
    cells = ["|".join(tags) or "[]" for tags in labels[:47]] + ["card|fraud"] + [""] * 42
    rows = write_csv(tmp_path / "tagged.csv", ["text", "label"], zip(texts, cells, strict=True))
    folder, summary = search(rows, small_model, recipe=SHORT, race=True, trials=3, extra_rows=tagged(12, 5))
    trials = folder.trials()
    assert (summary.metric, [trial.failure for trial in trials if trial.failure]) == ("micro-f1", [])
    assert any(trial.spec.method.kind == "dnd" and trial.score > 0.7 for trial in trials)
    assert any(trial.spec.method.unlabeled and trial.score > 0.7 for trial in trials)
    page = autoaug.write_report(folder.path, tmp_path / "report.html").read_text()
    assert "F1" in page and "fraud" in page

    autoaug.train_model(summary.policy, rows, tmp_path / "model")
    predicted = autoaug.predict(tmp_path / "model", texts[48:])["prediction"].tolist()
    assert np.mean(np.array(predicted) == ["|".join(tags) for tags in labels[48:]]) > 0.7
    stock = transformers.pipeline("text-classification", str(tmp_path / "model"), top_k=None)
    given = [sorted(tag["label"] for tag in row if tag["score"] > 0.5) for row in stock(texts[48:])]
    assert list(map("|".join, given)) == predicted


def test_a_model_of_tag_columns_predicts_a_column_for_each(small_model, tmp_path):
    texts, labels = tagged(36)
    table = pd.DataFrame({"text": texts, **{tag: [tag in tags for tags in labels] for tag in TAGS}})
    options = {"label": list(TAGS), "model": small_model, "recipe": FROZEN}
    autoaug.train_model(tag_policy(), table, tmp_path / "model", **options)
    predicted = autoaug.predict(tmp_path / "model", table)
    for tag in TAGS:
        assert set(map(type, predicted[f"prediction_{tag}"])) == {bool}
        assert (predicted[f"prediction_{tag}"] == table[tag]).mean() > 0.9
    assert autoaug.score_models(tmp_path / "model", table).models[0].score > 0.9
