import pandas as pd
import pytest

from autoaug.api.files import augment_file
from autoaug.data.formats.reading import read_table
from autoaug.data.loading import load_dataset
from autoaug.data.options import DataOptions
from autoaug.errors import DataError
from autoaug.policy.added_rows import ExtraRows
from autoaug.policy.methods import NoAugmentation
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from tests.registry.samples import LEXICON, METHOD

PLAIN = Policy(Record(method=NoAugmentation()))
MORE = ([f"more text {letter}" for letter in "abcdefgh"], ["BUG", "billing"] * 4)


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(
        "text,label,origin\nthe invoice is late,billing,mail\nit froze,bug,chat\n"
    )


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
def test_extra_rows_come_last_with_their_origin_and_weight(output):
    policy = Policy(Record(method=METHOD.model_copy(update={"extra_rows": ExtraRows(weight=1)})), LEXICON)
    for _ in range(2):  # The output is known as augment's own, so it may be replaced.
        written = augment_file(policy, "in.csv", output, extra_rows=MORE)
    table, own = read_table(output), written.originals + written.copies
    assert (written.extra_rows, table["text"].tolist()[own:]) == (8, MORE[0])
    assert table["label"].tolist()[own:] == ["bug", "billing"] * 4
    assert set(table["augmented_origin"][:own]) == {"original", "copy"}
    assert set(table["augmented_origin"][own:]) == {"extra"}
    assert list(map(float, table["weight"])) == [1] * own + [0.25] * 8

    again = load_dataset(output, DataOptions())
    assert len(again.train) == own and any("give it with --extra-rows" in note for note in again.notes)


def test_the_share_of_the_policy_is_applied_and_told():
    policy = Policy(Record(method=NoAugmentation(extra_rows=ExtraRows(share=0.5))))
    written = augment_file(policy, "in.csv", "out.csv", extra_rows=MORE)
    assert written.extra_rows == 4 and "This policy uses 4 of the 8 extra rows." in written.notes


def test_extra_pairs_keep_their_scores(tmp_path):
    (tmp_path / "in.csv").write_text("text,text_pair,label\na cat,a dog,-0.5\nsun,rain,1.25\n")
    more = pd.DataFrame({"text": ["one", "two"], "text_pair": ["uno", "dos"], "label": [-1, 0.75]})
    augment_file(PLAIN, "in.csv", "out.jsonl", extra_rows=more)
    table = read_table("out.jsonl")[2:]
    assert (table["text_pair"].tolist(), table["target"].tolist()) == (["uno", "dos"], [-1, 0.75])


def test_the_file_of_extra_rows_is_never_replaced():
    augment_file(PLAIN, "in.csv", "more.csv")
    with pytest.raises(DataError, match="is the input too"):
        augment_file(PLAIN, "in.csv", "more.csv", extra_rows="more.csv")


def test_a_file_without_labels_takes_no_extra_rows(tmp_path):
    (tmp_path / "in.csv").write_text("text\nthe invoice is late\nit froze\n")
    with pytest.raises(DataError, match="has no labels"):
        augment_file(PLAIN, "in.csv", "out.csv", extra_rows=MORE)
