import json
import random

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from autoaug import defaults
from autoaug.data import added
from autoaug.data.formats.writing import write_chunks
from autoaug.data.groups import relatives
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.errors import DataError
from tests.data.groups.test_groups import COPIES, sentences

TEXTS, NEW = sentences(400), sentences(300, seed=1)
LABELS = ["billing", "bug"] * 200
FEW = (TEXTS[:40], LABELS[:40])


def split(source, seed=0, **options):
    return load_splits(source, DataOptions(**options), seed)


def saved(path, **columns):
    write_chunks(path, [pd.DataFrame(columns, dtype=object)])
    return path


def partly_labelled(blanks, texts=TEXTS[:40], labels=LABELS[:40]):
    return [*texts, *blanks], [*labels, *(["", "TODO", None] * len(blanks))[: len(blanks)]]


def test_rows_with_no_label_are_the_pool_and_are_not_called_dropped():
    splits = split(partly_labelled(NEW[:30]))
    assert sorted(splits.unlabeled.texts) == sorted(NEW[:30])
    assert not any("Dropped" in note for note in splits.notes)


def test_none_turns_the_pool_off():
    splits = split(partly_labelled(NEW[:30]), unlabeled="none")
    assert (splits.unlabeled, splits.added_fingerprint) == (None, None)
    assert "Dropped 30 training rows with no label." in splits.notes


def test_a_file_adds_to_the_blank_rows_even_if_it_is_called_rest(tmp_path):
    file = saved(tmp_path / "rest.csv", text=NEW[30:50])
    assert sorted(split(partly_labelled(NEW[:30]), unlabeled=file).unlabeled.texts) == sorted(NEW[:50])
    assert DataOptions(unlabeled=file).files == {"unlabeled": str(file)}
    assert DataOptions(unlabeled="rest", extra_rows=FEW).files == {}


def test_blank_rows_of_the_test_split_are_not_used():
    assert (
        split({"train": FEW, "test": partly_labelled(NEW[:9], TEXTS[40:60], LABELS[:20])}).unlabeled is None
    )


def test_blank_rows_are_never_an_error():
    assert split(partly_labelled(NEW[:9], labels=[row / 7 for row in range(40)])).unlabeled is None
    assert split(partly_labelled(TEXTS[:9])).unlabeled is None


def test_rest_is_what_no_split_took_with_its_labels_hidden():
    splits = split((TEXTS, LABELS), n=40, validation_rows=100, unlabeled="rest")
    taken = {*splits.train.texts, *splits.validation.texts, *splits.held_back.texts}
    assert set(splits.unlabeled.texts) == set(TEXTS) - taken
    assert set(splits.unlabeled.labels) == {""} and splits.unlabeled.groups is None


@pytest.mark.parametrize(("options", "fix"), [({}, "--n or --shots"), ({"n": 40}, "Pass --folds")])
def test_rest_says_why_nothing_is_left(options, fix):
    with pytest.raises(DataError, match=fix):
        split((TEXTS, LABELS), unlabeled="rest", **options)


def test_a_large_pool_is_sampled_by_the_seed_and_only_the_sample_is_compared(monkeypatch):
    monkeypatch.setattr(defaults, "MOST_UNLABELED_ROWS", 20)
    compared, compare = [], relatives.copied_groups
    monkeypatch.setattr(
        relatives, "copied_groups", lambda rows, *rest: compared.append(len(rows)) or compare(rows, *rest)
    )
    first, again, other = (split(partly_labelled(NEW), seed).unlabeled.texts for seed in (0, 0, 1))
    assert len(first) == 20 and first == again != other
    assert max(compared) < 40


def test_the_pool_is_filled_though_most_texts_are_near_copies(monkeypatch):
    monkeypatch.setattr(defaults, "MOST_UNLABELED_ROWS", 20)
    copies = [f"{text} #{number}" for text in TEXTS[:40] for number in range(10)]
    pool = split(partly_labelled([*copies, *NEW[:25]])).unlabeled.texts
    assert len(pool) == 20 and set(pool) <= set(NEW)


def test_many_copies_of_the_only_test_row_of_a_class_are_no_template():
    copies = [f"{TEXTS[50]} #{number}" for number in range(60)]
    source = {"train": FEW, "test": (TEXTS[50:54], ["billing", "bug", "bug", "bug"])}
    splits = split(source, unlabeled=[*copies, NEW[0]], extra_rows=([*copies, NEW[1]], ["billing"] * 61))
    assert (splits.unlabeled.texts, splits.extra.texts) == ([NEW[0]], [NEW[1]])


@pytest.mark.parametrize("form", [".csv", ".jsonl", ".parquet", ".xlsx", "frame", "lists"])
def test_extra_rows_in_any_form_are_matched_to_the_classes_and_tied(tmp_path, form):
    columns = {
        "text": [*NEW[:5], TEXTS[7].upper()],
        "label": ["BUG", "billing", "login", "login", None, "bug"],
        "source_text": [TEXTS[3], json.dumps([TEXTS[0], "unknown", f"{TEXTS[2]}!"]), *[None] * 4],
    }
    forms = {"frame": pd.DataFrame(columns), "lists": (columns["text"], columns["label"])}
    rows = forms[form] if form in forms else saved(tmp_path / f"more{form}", **columns)
    stored = DataOptions.model_validate_json(DataOptions(extra_rows=rows).model_dump_json())
    splits = load_splits(FEW, stored, 0)
    assert (splits.extra.texts[:2], splits.extra.labels) == (NEW[:2], ["bug", "billing", "bug"])
    assert splits.extra_ties == (((), (), (7,)) if form == "lists" else ((3,), (0, 2), (7,)))
    assert "Dropped 2 extra rows whose label no training row has: 'login'." in splits.notes
    assert len(set(splits.train.groups)) == 40


def test_the_source_text_is_not_taken_for_the_text():
    rows = {"paraphrase": NEW[:4], "label": LABELS[:4], "source_text": TEXTS[:4]}
    assert split(FEW, extra_rows=rows).extra.texts == NEW[:4]


def test_extra_pairs_with_scores_are_tied_by_either_text():
    source = (TEXTS[:40], TEXTS[40:80], [row / 7 for row in range(40)])
    rows = {
        "text": [NEW[0], TEXTS[45], NEW[1]],
        "text_pair": [NEW[2], TEXTS[5], NEW[3]],
        "label": ["0,5", 1, 2.5],
        "source_text": [TEXTS[41], None, [[TEXTS[2], TEXTS[42]]]],
    }
    splits = split(source, extra_rows=rows)
    assert (splits.extra.labels, splits.extra_ties) == ([0.5, 1.0, 2.5], ((1,), (5,), (2,)))
    assert splits.extra.pairs == rows["text_pair"]


def test_a_paraphrase_of_a_row_that_was_not_drawn_is_just_an_extra_row():
    rows = {"text": NEW, "label": LABELS[:300], "source_text": TEXTS[:300]}
    splits = split((TEXTS[:300], LABELS[:300]), n=40, folds=2, extra_rows=rows)
    place = {text: (row,) for row, text in enumerate(splits.train.texts)}
    assert list(splits.extra_ties) == [place.get(text, ()) for text in TEXTS[:300]]


@pytest.mark.parametrize("with_originals", [True, False])
def test_the_output_of_augment_is_tied_by_its_own_columns(tmp_path, with_originals):
    rows = [(text, label, source, None) for source, (text, label) in enumerate(zip(*FEW, strict=True))]
    close = [(f"{text}!", label, source, "aeda") for text, label, source, _ in rows]
    far = [(NEW[source], label, source, "back-translation") for _, label, source, _ in rows]
    table = pd.DataFrame(
        [*(rows if with_originals else close), *far], columns=["text", "label", "source", "op"]
    )
    write_chunks(tmp_path / "more.csv", [table.assign(target="[0.5, 0.5]")])
    source = {"train": (TEXTS[:30], LABELS[:30]), "test": (TEXTS[30:40], LABELS[30:40])}
    splits = split(source, extra_rows=tmp_path / "more.csv")
    assert splits.extra.texts[30:] == NEW[:30]
    assert splits.extra_ties == tuple((row,) for row in range(30)) * 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ((NEW[:4], [0, 1, 0, 1]), "labels 0, 1, but the training rows have 'billing', 'bug'. Spell"),
        ({"text": NEW[:4]}, "no labelled rows.*--unlabeled"),
        ((NEW[:4], NEW[4:8], LABELS[:4]), "pairs"),
        ((TEXTS[40:44], LABELS[:4]), "Every row of --extra-rows copies"),
        ((NEW[:11], LABELS[:11]), "the limit is 10"),
    ],
)
def test_unusable_extra_rows_name_their_fix(monkeypatch, rows, message):
    monkeypatch.setattr(added, "MOST_EXTRA_ROWS", 10)
    with pytest.raises(DataError, match=message):
        split({"train": FEW, "test": (TEXTS[40:50], LABELS[:10])}, extra_rows=rows)


def test_the_added_fingerprint_follows_texts_labels_and_ties():
    rows = {"text": NEW[:4], "label": LABELS[:4]}
    choices = [
        {"unlabeled": NEW[:4]},
        {"unlabeled": NEW[1:5]},
        {"extra_rows": rows},
        {"extra_rows": rows | {"label": LABELS[1:5]}},
        {"extra_rows": rows | {"source_text": TEXTS[:4]}},
    ]
    prints = [split(FEW, **options).added_fingerprint for options in choices * 2]
    assert len(set(prints)) == 5 and prints[:5] == prints[5:]


@settings(derandomize=True, max_examples=20, deadline=None, database=None, phases=[Phase.generate])
@given(
    st.integers(0, 999),
    st.sampled_from([{}, {"n": 40}, {"n": 60, "folds": 4}, {"shots": 9, "validation_rows": 40}]),
    st.sets(st.sampled_from(["validation", "test"])),
    st.booleans(),
)
def test_nothing_that_is_added_leaks_or_moves_a_labelled_row(seed, options, other_splits, by_sender):
    generator, originals, fresh = random.Random(seed), sentences(500, seed), iter(sentences(200, seed + 1000))
    family = (lambda number: number // 3) if by_sender else (lambda number: number)
    families = {text: {family(number)} for number, text in enumerate(originals)}

    def labelled(numbers):
        return [{"text": originals[n], "label": n % 2, "sender": n // 3} for n in numbers]

    def relative():
        """A near copy of a labelled row, a row that was made from some, or a row by the sender of one."""
        numbers = generator.sample(range(500), 2)
        kind = generator.choice(["number", "prefix", "case and marks", "made", *["sender"] * by_sender])
        if kind == "made":
            row = {"text": next(fresh), "source_text": json.dumps([originals[n] for n in numbers])}
        elif kind == "sender":
            row, numbers = {"text": next(fresh), "sender": numbers[0] // 3}, numbers[:1]
        else:
            row = {"text": COPIES[kind](originals[numbers[0]], generator.randrange(3), generator)}
            numbers = numbers[:1]
        families[row["text"]] = set(map(family, numbers))
        return row

    places = {"validation": range(420, 459), "test": range(459, 500)}
    source = {"train": labelled(range(420))} | {name: labelled(places[name]) for name in other_splits}
    options = options | {"group": "sender" if by_sender else None}
    plain = split(source, seed, **options)
    source["train"] = source["train"] + [relative() for _ in range(100)]
    splits = split(source, seed, **options, extra_rows=[relative() | {"label": 1} for _ in range(100)])

    def of(*parts):
        return {number for rows in parts if rows for text in rows.texts for number in families[text]}

    assert (splits.fingerprint, splits.train.groups) == (plain.fingerprint, plain.train.groups)
    held_out = of(splits.validation, splits.held_back, splits.test)
    assert of(splits.unlabeled).isdisjoint(held_out | of(splits.folds and splits.train))
    assert of(splits.extra).isdisjoint(held_out)
    for text, ties in zip(splits.extra.texts, splits.extra_ties, strict=True):
        assert ties == tuple(
            at for at, own in enumerate(splits.train.texts) if families[own] & families[text]
        )
