import datetime
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.data.cells import cells_of
from autoaug.data.tables import read_chunks, read_table
from autoaug.data.writing import SUFFIXES, write_chunks
from autoaug.errors import DataError

TEXTS = ['"fine", I guess\nand more', '"starts with a quote', "=1+1", " a\tb\r\n", "NA", "猫 \x1b[0m", "007"]


def cells(path):
    return {name: cells_of(column) for name, column in read_table(path).items()}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_cells_and_other_columns_come_back_unchanged(tmp_path, suffix):
    columns = {"note": TEXTS[::-1], "text": TEXTS, "label": ["007"] * len(TEXTS)}
    frame, path = pd.DataFrame(columns), tmp_path / f"out{suffix}"
    assert write_chunks(path, [frame[:3], frame[3:]]) == len(TEXTS)
    assert cells(path) == columns


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.text('ab ",;\t\n\r|é\\', max_size=6), min_size=2, max_size=2), min_size=1, max_size=5
    )
)
def test_any_cells_survive_a_round_trip(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    rows = [[text, "x", other] for text, other in rows]
    write_chunks(path, [pd.DataFrame(rows, columns=["text", "label", "other"])])
    assert read_table(path).to_numpy().tolist() == rows


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_lists_are_lists_or_json_text(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_chunks(path, [pd.DataFrame({"text": ["a"], "target": [[0.25, 0.75]]})])
    (target,) = cells(path)["target"]
    assert (json.loads(target) if suffix in (".csv", ".tsv", ".xlsx") else target) == [0.25, 0.75]


def test_a_formula_stays_text_and_a_long_id_keeps_its_digits_in_a_workbook(tmp_path):
    write_chunks(tmp_path / "out.xlsx", [pd.DataFrame({"=A1": ["=1+1"], "id": [2**60 + 1], "count": [3]})])
    rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [[(cell.value, cell.data_type) for cell in row] for row in rows] == [
        [("=A1", "s"), ("id", "s"), ("count", "s")],
        [("=1+1", "s"), (str(2**60 + 1), "s"), (3, "n")],
    ]


def test_parquet_keeps_its_types_and_its_large_ids(tmp_path):
    table = pa.table(
        {
            "id": [2**60 + 1, None],
            "day": [datetime.date(2024, 3, 1), None],
            "tags": [["a"], []],
            "team": pa.array(["a", "b"]).dictionary_encode(),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    write_chunks(tmp_path / "out.parquet", read_chunks(tmp_path / "in.parquet"))
    assert pq.read_table(tmp_path / "out.parquet").equals(table)
    write_chunks(tmp_path / "out.jsonl", read_chunks(tmp_path / "in.parquet"))
    assert cells(tmp_path / "out.jsonl") == table.to_pydict() | {"day": ["2024-03-01", None]}


def test_a_columns_type_may_change_between_chunks_of_parquet(tmp_path):
    first = pd.DataFrame({"op": [None], "score": [1], "code": [7]}, dtype=object)
    second = pd.DataFrame({"op": ["swap"], "score": [0.5], "code": ["A7"]}, dtype=object)
    write_chunks(tmp_path / "out.parquet", [first, second])
    assert cells(tmp_path / "out.parquet") == {"op": [None, "swap"], "score": [1, 0.5], "code": ["7", "A7"]}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_part_way_leaves_the_old_file(save, suffix):
    def chunks():
        yield pd.DataFrame({"text": ["a"]})
        raise KeyboardInterrupt

    path = save("old", f"out{suffix}")
    with pytest.raises(KeyboardInterrupt):
        write_chunks(path, chunks())
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(path.name, "old")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.pdf", "End the name with"), ("out.xlsx", "32,767"), ("file/out.csv", "Can't write")],
)
def test_what_cannot_be_written_is_refused(save, name, message):
    with pytest.raises(DataError, match=message):
        write_chunks(save("", "file").parent / name, [pd.DataFrame({"text": ["a" * 40_000]})])
