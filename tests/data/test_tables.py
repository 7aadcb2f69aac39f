import csv
import io
import json

import openpyxl
import pandas as pd
import pytest

from autoaug.data import limits
from autoaug.data.rows import Rows
from autoaug.data.tables import read_chunks, read_table
from autoaug.errors import DataError

ROWS = [
    ['"fine", I guess\nand more', "bug"],
    ["Are you sûr that it’s paid; really?", "billing"],
    ["The menu freezes, then closes", "bug"],
    ["My card was charged twice", "billing"],
    ["Nothing happens when I click", "bug"],
    ["Where is my 5 € refund?", "billing"],
]
HEADER = ["text", "label"]
CLEAN = Rows(*map(list, zip(*ROWS, strict=True)))


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


GRIDS = {
    "clean": [HEADER, *ROWS],
    "no header": ROWS,
    "other names": [["What they wrote", "Team"], *ROWS],
    "title": [["Tickets, March"], [], HEADER, *ROWS],
    "title that is a column's name": [["Feedback"], ["Ticket", "Team"], *ROWS],
    "padded title over other names": [["March", ""], ["", ""], ["body", "team"], *ROWS],
    "export details": [["Exported", "2024-03-01"], ["By", "ops"], HEADER, *ROWS],
    "blank rows": [[], HEADER, *ROWS[:2], [], ["", ""], [" "], *ROWS[2:], [], []],
    "empty last column": [[*row, ""] for row in (HEADER, *ROWS)],
    "unnamed last column": [[*HEADER, ""], [*ROWS[0], "checked"], *([*row, ""] for row in ROWS[1:])],
    "row numbers": [["", *HEADER], *([str(at), *row] for at, row in enumerate(ROWS))],
    "label first": [row[::-1] for row in (HEADER, *ROWS)],
    "two exports joined": [HEADER, *ROWS[:3], HEADER, *ROWS[3:]],
}


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("grid", GRIDS)
def test_a_saved_grid_gives_the_clean_rows(load, save, grid, separator):
    assert load(save(written(GRIDS[grid], delimiter=separator))).train == CLEAN


@pytest.mark.parametrize("grid", GRIDS)
def test_a_workbook_gives_the_clean_rows(load, tmp_path, grid):
    assert load(workbook(tmp_path / "rows.xlsx", data=GRIDS[grid])).train == CLEAN


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings_and_line_ends_give_the_clean_rows(load, save, encoding, line_end):
    dataset = load(save(written(GRIDS["clean"]).replace("\n", line_end), encoding=encoding))
    assert dataset.train == CLEAN
    assert any(encoding in note for note in dataset.notes) == (encoding != "utf-8-sig")


@pytest.mark.parametrize(
    "content",
    [
        written(GRIDS["clean"], quoting=csv.QUOTE_ALL),
        written(GRIDS["clean"], quoting=csv.QUOTE_ALL, delimiter="\t"),
        written(GRIDS["clean"], quoting=csv.QUOTE_ALL).replace('","', '", "'),
        "sep=;\n" + written(GRIDS["clean"], delimiter=";"),
        "```csv\n" + written(GRIDS["clean"]) + "```\n",
    ],
)
def test_other_dialects_give_the_clean_rows(load, save, content):
    assert load(save(content, "rows.TXT")).train == CLEAN


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_each_json_form_of_pandas_gives_the_clean_rows(load, save, orient):
    assert load(save(pd.DataFrame(ROWS, columns=HEADER).to_json(orient=orient), "rows.json")).train == CLEAN


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
def test_json_lines_with_a_byte_order_mark_and_blank_lines(load, save, name):
    lines = "\r\n\r\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS)
    assert load(save(lines, name, "utf-8-sig")).train == CLEAN


def test_the_sheet_with_the_data_is_chosen_and_named(load, tmp_path):
    dataset = load(
        workbook(tmp_path / "rows.xlsx", about=[["Read me"], ["By", "ops"]], tickets=GRIDS["clean"])
    )
    assert dataset.train == CLEAN
    assert "'tickets'" in dataset.notes[0]


def test_an_accent_far_down_decides_the_encoding(save):
    table = read_table(save("text,label\n" + "plain words,a\n" * 9000 + "sûr,b", encoding="cp1252"))
    assert table["text"].iloc[-1] == "sûr"


def test_another_code_page_is_refused_until_it_is_named(save):
    path = save("text,label\n" + "Где мой заказ,доставка\n" * 30, encoding="cp1251")
    with pytest.raises(DataError, match="--encoding"):
        read_table(path)
    assert read_table(path, "cp1251")["label"][0] == "доставка"
    with pytest.raises(DataError, match="no encoding 'russian'"):
        read_table(path, "russian")


@pytest.mark.parametrize(
    "texts",
    [
        ['"fine", I guess', "plain"],
        ['"never closed', "plain", 'a 5" nail', 'ends in "'],
        ['"all of it quoted"', "plain"],
    ],
)
def test_quotes_in_a_raw_tsv_belong_to_the_text(save, texts):
    path = save("text\tlabel\n" + "plain\ta\n" * 5000 + "".join(f"{text}\ta\n" for text in texts), "rows.tsv")
    assert read_table(path)["text"].tolist()[5000:] == texts


@pytest.mark.parametrize("header", ["text\n", ""])
def test_a_list_of_texts_is_one_column(save, header):
    texts = ["Hi, where is it?", "that is the thing", "Well, no, thanks", '"quoted" start', "feedback"]
    table = read_table(save(header + "\n".join(texts), "rows.txt"))
    assert table.to_numpy().tolist() == [[text] for text in texts]


def test_commas_in_every_text_do_not_hide_the_separator(save):
    table = read_table(save("".join(f"well, so, thing {at};{'ab'[at % 2]}\n" for at in range(9))))
    assert table.iloc[0].tolist() == ["well, so, thing 0", "a"]


def test_a_first_label_that_is_a_columns_name_makes_no_header(load, save):
    rows = [["Who is it?", "question"], ["Nice one", "comment"], ["Why so?", "question"], ["Fine", "comment"]]
    assert len(load(save(written(rows))).train) == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nfine,a\nwell, then,b\nfine,a\n", "Line 3 .* 3 cells"),
        ("a.csv", 'text,label\nfine,a\n"open, never closed,b\nfine,a\n', "Line 3 .* quote"),
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\né à ü,a\n".encode() + b"bad \xe9,b\n", "not valid utf-8 near"),
        ("a.csv", bytes(range(256)) * 9, "not text|not a text file"),
        ("a.csv", "a," * 20_000, "more than 16,384 columns"),
        ("a.jsonl", '{"text": "a"}\n{"text": }\n', "Line 2 .* not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', "Line 2 .* not an object"),
        ("a.json", "[" * 100_000, "nests too deeply"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "one file to a split"),
        ("a.xlsx", "text,label", "not a readable .xlsx"),
        ("a.parquet", "text,label", "not a readable Parquet"),
        ("a.pdf", "x", "Save it as one of .csv"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_the_cause(save, name, content, message):
    with pytest.raises(DataError, match=message):
        read_table(save(content, name))


def test_a_mistyped_file_gets_the_nearest_name(save):
    with pytest.raises(DataError, match=r"Did you mean 'tickets\.csv'"):
        read_table(save("text", "tickets.csv").with_name("tikets.csv"))


def test_a_file_past_the_limit_is_refused_whole_but_streams(save, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 10)
    path = save(written(GRIDS["clean"]))
    with pytest.raises(DataError, match="the limit is"):
        read_table(path)
    assert sum(map(len, read_chunks(path))) == len(ROWS)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_chunks_are_bounded_and_join_into_the_table(tmp_path, suffix):
    path = tmp_path / f"rows{suffix}"
    frame = pd.DataFrame({"text": [f"row {at}" for at in range(limits.CHUNK_ROWS + 7)], "id": "007"})
    writers = {".csv": frame.to_csv, ".parquet": frame.to_parquet}
    writers.get(suffix, lambda path, index: frame.to_json(path, orient="records", lines=True))(
        path, index=False
    )
    chunks = list(read_chunks(path))
    assert [len(chunk) for chunk in chunks] == [limits.CHUNK_ROWS, 7]
    assert pd.concat(chunks).to_dict() == frame.to_dict() == read_table(path).to_dict()


def test_a_key_on_the_last_line_is_a_column_of_every_chunk(save):
    path = save('{"text": "a"}\n' * limits.CHUNK_ROWS + '{"late": 1, "text": "b"}', "rows.jsonl")
    assert [list(chunk.columns) for chunk in read_chunks(path)] == [["text", "late"]] * 2
