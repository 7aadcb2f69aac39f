import csv
import json
import random
import shutil
import sys

import pandas as pd
import pytest

import autoaug
from autoaug.cli import main
from autoaug.data.columns.cells import texts_of
from autoaug.data.formats import delimited, parquet, records
from autoaug.data.formats.reading import read_chunks
from autoaug.data.formats.writing import SUFFIXES, write_chunks
from autoaug.errors import DataError

AWKWARD = ["", "Thanks", "feedback, question", "=1+1", "- late", '"open', 'a 15"', "two\nlines", "a;b", "404"]


@pytest.fixture(scope="module")
def model(small_model, tickets, tmp_path_factory):
    folder, recipe = tmp_path_factory.mktemp("model"), {"steps": 2, "max_length": 16}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTOAUG_HOME", str(tmp_path_factory.mktemp("home")))
        autoaug.train_model("builtin:aeda", tickets(12), folder, model=small_model, recipe=recipe)
    return folder


@pytest.fixture
def run(model, tmp_path, monkeypatch, capsysbinary):
    """Run `predict` on a file with this content. Gives stdout as bytes, and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(content, *options, status=0):
        (tmp_path / "in.csv").write_bytes(content)
        monkeypatch.setattr(sys, "argv", ["autoaug", "predict", str(model), "in.csv", *options])
        with pytest.raises(SystemExit) as end:
            main()
        assert end.value.code == status
        out, err = capsysbinary.readouterr()
        return out, err.decode()

    return run


@pytest.mark.parametrize("seed", range(18))
def test_one_row_comes_out_for_each_row_that_goes_in(model, tickets, tmp_path, monkeypatch, seed):
    for reader in (delimited, parquet, records):
        monkeypatch.setattr(reader, "CHUNK_ROWS", 7)
    generator = random.Random(seed)
    texts = [*generator.choices([*AWKWARD, *tickets(5)[0]], k=generator.randrange(20)), "The last text"]
    others = {name: generator.choices(AWKWARD, k=len(texts)) for name in ("note", "by")[: seed // 6]}
    source, output = tmp_path / f"in{SUFFIXES[seed % 6]}", tmp_path / f"out{generator.choice(SUFFIXES)}"
    write_chunks(source, [pd.DataFrame({**others, "text": texts})])

    assert autoaug.predict_file(model, source, output) == len(texts)
    table = pd.concat(read_chunks(output))
    assert {name: texts_of(table[name]) for name in (*others, "text")} == {**others, "text": texts}
    expected = autoaug.predict(model, texts)["confidence"].fillna(0).tolist()
    assert [float(cell or 0) for cell in texts_of(table["confidence"])] == pytest.approx(expected, abs=1e-4)


def test_an_invented_name_in_an_old_card_is_not_trusted(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "old")
    card = json.loads((folder / "autoaug.json").read_text())
    (folder / "autoaug.json").write_text(
        json.dumps(card | {"columns": {"text": "column1", "label": "column2"}})
    )
    texts = ["Late again", "The parcel was not delivered", "Please refund my order"]
    (tmp_path / "in.csv").write_text("".join(f"{101 + at},{text}\n" for at, text in enumerate(texts)))
    table = autoaug.predict(folder, tmp_path / "in.csv")
    assert table["confidence"].tolist() == autoaug.predict(model, texts)["confidence"].tolist()
    assert "'column2'" in table.attrs["notes"][-1]


def test_only_earlier_predictions_are_replaced(model, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("text\nIt was late\n")
    assert [autoaug.predict_file(model, source, output) for _ in range(2)] == [1, 1]
    output.write_text("text,label\nIt broke,bug\n")
    with pytest.raises(DataError, match="is not what `autoaug predict` writes"):
        autoaug.predict_file(model, source, output)
    assert output.read_text() == "text,label\nIt broke,bug\n"


def test_standard_output_is_what_a_file_would_hold(run, tmp_path):
    content = "id;text\r\n007;=1+1 is wrong\r\n8;\r\n".encode("utf-8-sig")
    out, err = run(content, "--device", "cpu")
    run(content, "-o", "out.csv")
    assert out == (tmp_path / "out.csv").read_bytes()
    assert out.startswith(b"\xef\xbb\xbfid;text;prediction;") and b"\r\n007;'=1+1 is wrong;" in out
    assert "1 row with no text" in err
    assert b"\r\n007;=1+1 is wrong;" in run(content, "--raw-cells")[0]


@pytest.mark.parametrize("options", [(), ("-o", "out.jsonl")])
def test_the_readers_notes_are_printed(run, options):
    assert "--encoding" in run("text\nDie Größe ist falsch\n".encode("cp1252"), *options)[1]


def test_a_list_of_texts_gets_a_header(run):
    rows = list(csv.reader(run(b"Thanks\n\nIt was late\n")[0].decode().splitlines()))
    assert [row[0] for row in rows] == ["column1", "Thanks", "", "It was late"]


def test_an_unknown_device_is_one_message(run):
    out, err = run(b"text\nIt was late\n", "--device", "tpu", status=2)
    assert (out, len(err.splitlines()), "tpu" in err) == (b"", 1, True)


@pytest.mark.parametrize("threshold", [None, "the median"])
def test_rows_below_the_cards_threshold_are_marked(model, tickets, tmp_path, threshold):
    folder, texts = shutil.copytree(model, tmp_path / "model"), [*tickets(20)[0], ""]
    threshold = threshold and autoaug.predict(model, texts)["confidence"].median()
    card = json.loads((folder / "autoaug.json").read_text())
    card["calibration"]["sure"] = threshold and {"threshold": threshold, "share": 0.5, "accuracy": 0.97}
    (folder / "autoaug.json").write_text(json.dumps(card))
    table = autoaug.predict(folder, texts, mark_unsure=True)
    expected = [confidence < (threshold or 2) for confidence in table["confidence"][:-1]]
    assert table["needs_review"].tolist() == [*expected, True] and any(expected)
    assert ("too few rows" in table.attrs["notes"][0]) == (threshold is None)


def test_a_confidence_of_ones_own_marks_rows_in_a_file_that_can_be_written_again(run, tmp_path):
    for _ in range(2):
        run(b"id,text\n1,It was late\n2,\n", "--min-confidence", "0", "-o", "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["needs_review"].tolist() == [False, True]
    assert "from 0 to 1" in run(b"text\nLate\n", "--min-confidence", "95", status=2)[1]
