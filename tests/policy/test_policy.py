import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from autoaug.edits.lexicon import Lexicon
from autoaug.errors import PolicyError
from autoaug.policy.builtin import BUILTIN_METHODS, builtin_policy
from autoaug.policy.methods import (
    Dnd,
    Edit,
    NoAugmentation,
    Perturbation,
    Snapshot,
    SoftEda,
    Stage,
    Step,
    TextAutoAugment,
    needs_lexicon,
)
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

TEXTS = ["the movie was slow", "my card was declined", "a bad phone"]
LABELS = ["film", "bank", "film"]
SWAP = {"swap": Edit()}


def policy(method, **record):
    return Policy(Record(method=method, **record))


def test_originals_and_copies_get_their_own_smoothing():
    method = SoftEda(operations=SWAP, copies=2, original_smoothing=0.1, copy_smoothing=0.4)
    rows = policy(method).augment(TEXTS, LABELS)
    assert (len(rows), rows.classes) == (9, ("bank", "film"))
    assert rows.texts[::3] == TEXTS
    assert rows.labels == ["film"] * 3 + ["bank"] * 3 + ["film"] * 3
    assert rows.pairs == [None] * 9
    np.testing.assert_allclose(rows.targets[:4], [[0.05, 0.95], [0.2, 0.8], [0.2, 0.8], [0.95, 0.05]])
    assert rows.targets[1] is not rows.targets[2]


def test_labels_are_optional_and_so_are_rows():
    rows = builtin_policy("eda").augment(TEXTS)
    assert rows.targets == rows.labels == [None] * 6
    assert len(builtin_policy("eda").augment([], [])) == 0


def test_the_operation_is_drawn_once_a_row_by_probability_and_weight():
    operations = {"swap": Edit(weight=3), "delete": Edit(weight=1), "aeda": Edit(weight=0)}
    rows = policy(SoftEda(operations=operations, probability=0.8, copies=3)).augment(TEXTS[:1] * 3000)
    by_row = Counter((source, op) for source, op in zip(rows.source, rows.ops, strict=True) if op)
    assert set(by_row.values()) == {3}
    assert Counter(op for _, op in by_row) == pytest.approx({"swap": 1800, "delete": 600}, abs=80)


def test_the_order_of_operations_in_a_file_changes_nothing():
    one, other = ({name: Edit() for name in names} for names in (["swap", "aeda"], ["aeda", "swap"]))
    assert policy(SoftEda(operations=one)).augment(TEXTS) == policy(SoftEda(operations=other)).augment(TEXTS)


@pytest.mark.parametrize(
    "method",
    [
        NoAugmentation(),
        SoftEda(),
        SoftEda(operations={"swap": Edit(weight=0)}),
        SoftEda(operations=SWAP, probability=0),
    ],
)
def test_a_policy_may_make_no_copies(method):
    rows = policy(method).augment(TEXTS, LABELS)
    assert (rows.texts, rows.targets) == (TEXTS, [[0, 1], [1, 0], [0, 1]])


@pytest.mark.parametrize("name", BUILTIN_METHODS)
def test_batches_give_the_same_rows_as_one_call(name, tickets):
    texts, labels = tickets(30)
    options = {"seed": 5, "epoch": 2, "classes": sorted(set(labels))}
    whole = builtin_policy(name).augment(texts, labels, **options)
    parts = [
        builtin_policy(name).augment(
            texts[at : at + 2], labels[at : at + 2], row_ids=np.arange(at, at + 2), **options
        )
        for at in range(0, 30, 2)
    ]
    joined = sum([*parts[1:], builtin_policy(name).class_rows(classes=options["classes"])], parts[0])
    assert (joined.texts, joined.targets, joined.ops) == (whole.texts, whole.targets, whole.ops)


def test_seeds_and_epochs_give_fresh_edits(tickets):
    texts, _ = tickets(20)
    eda = builtin_policy("eda")
    assert len({tuple(eda.augment(texts, seed=s, epoch=e).texts) for s in (0, 1) for e in (0, 1)}) == 4
    assert eda.augment(texts, seed=np.int64(1)) == eda.augment(texts, seed=1)


@pytest.mark.parametrize("container", [tuple, iter, np.array, lambda rows: pd.Series(rows, index=[7, 3, 5])])
def test_any_kind_of_column_is_accepted(container):
    eda = builtin_policy("eda")
    rows = eda.augment(container(TEXTS), container([np.int64(2), np.int64(5), np.int64(2)]))
    assert rows == eda.augment(TEXTS, [2, 5, 2])
    assert {type(label) for label in rows.labels} == {int}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"texts": "one text"}, r"not one string. Write \['one text'\]"),
        ({"texts": None}, "must be a list"),
        ({"texts": {"text": TEXTS}}, "not dict"),
        ({"texts": np.array([TEXTS])}, "one column"),
        ({"texts": ["a", None]}, r"texts\[1\] is None"),
        ({"texts": pd.Series(["a", None])}, r"texts\[1\] is nan"),
        ({"labels": LABELS[:2]}, "3 texts but 2 labels"),
        ({"pairs": TEXTS[:1]}, "3 texts but 1 pairs"),
        ({"row_ids": [0]}, "3 texts but 1 row_ids"),
        ({"labels": [1, float("nan"), 2]}, r"labels\[1\] is nan"),
        ({"labels": [["a"], [], ["a"]]}, "one label"),
        ({"seed": None}, "whole number"),
        ({"text": "body"}, "DataFrame"),
    ],
)
def test_bad_input_gets_its_cause(arguments, cause):
    with pytest.raises(PolicyError, match=cause):
        builtin_policy("aeda").augment(**{"texts": TEXTS} | arguments)


def test_no_word_crosses_from_one_side_of_a_pair_to_the_other():
    method = SoftEda(operations={name: Edit(magnitude=0.5) for name in ("swap", "delete", "tfidf_insert")})
    rows = policy(method).augment(["red green blue"] * 40, pairs=["cat dog bird"] * 40)
    assert set(" ".join(rows.texts).split()) == {"red", "green", "blue"}
    assert set(" ".join(rows.pairs).split()) == {"cat", "dog", "bird"}
    assert min(len(set(rows.texts)), len(set(rows.pairs))) > 5


def test_text_autoaugment_takes_each_copy_through_one_sub_policy():
    def step(operation, probability):
        return Step(operation=operation, probability=probability, magnitude=0.3)

    chains = [[step("swap", 1), step("tfidf_insert", 0.5)], [step("delete", 0), step("aeda", 0.5)]]
    rows = policy(TextAutoAugment(sub_policies=chains, copies=2)).augment(TEXTS[:1] * 1000)
    expected = {None: 1000, "swap": 500, "swap+tfidf_insert": 500, "aeda": 500}
    assert Counter(rows.ops) == pytest.approx(expected, abs=60)
    both = [text for text, op in zip(rows.texts, rows.ops, strict=True) if op == "swap+tfidf_insert"]
    assert {len(text.split()) for text in both} == {5}
    with pytest.raises(ValidationError, match="first step"):
        TextAutoAugment(sub_policies=[[step("swap", 1), step("masked_lm", 1)]])


def test_tfidf_in_batches_needs_the_corpus_first(tickets):
    texts, _ = tickets(20)
    unfitted = policy(SoftEda(operations={"tfidf_substitute": Edit()}))
    whole = unfitted.augment(texts)
    with pytest.raises(PolicyError, match="fit"):
        unfitted.augment(texts[10:], row_ids=range(10, 20))
    fitted = pickle.loads(pickle.dumps(unfitted.fit(texts)))
    assert fitted.augment(texts[10:], row_ids=range(10, 20)).texts == whole.texts[20:]


@pytest.mark.parametrize("method", [Dnd(), Perturbation(operation="noise", magnitude=1)])
def test_a_policy_on_embeddings_names_its_adapters(method):
    with pytest.raises(PolicyError, match=r"integrations\.torch\.PolicyLoss.*integrations\.transformers"):
        policy(method).augment(TEXTS)


def test_text_only_applies_the_edit_before_a_perturbation():
    method = Perturbation(operation="adversarial", magnitude=2, after="swap")
    assert policy(method).augment(TEXTS, text_only=True).ops == [None, "swap"] * 3
    assert policy(method.model_copy(update={"after": None})).augment(TEXTS, text_only=True).texts == TEXTS


def test_text_only_applies_dnds_word_edits_as_often_as_it_finally_learned():
    def snapshot(*chances):
        stages = [
            Stage(probabilities={"eda": p, "noise": 1 - p}, magnitudes={"noise": 0.01}, gate=0.5)
            for p in chances
        ]
        return Snapshot(progress=1, sub_policies=[[stage] for stage in stages])

    method = Dnd(pool=["eda", "noise"], trajectory=[snapshot(0, 0), snapshot(0.9, 0.7)])
    rows = policy(method).augment(TEXTS * 1000, text_only=True)
    assert rows.ops.count("eda") == pytest.approx(1200, abs=80)


def test_variants_gives_exactly_one_for_each_row():
    texts, pairs = policy(Dnd()).variants(TEXTS * 20, TEXTS[::-1] * 20, "eda", 0.3, seed=1)
    assert len(texts) == len(pairs) == 60
    assert {len(text.split()) for text in texts[::3]} >= {3, 4, 5}
    assert policy(Dnd()).variants(TEXTS[2:], None, "eda", 0.3, seed=1, row_ids=[2]) == (texts[2:3], None)
    with pytest.raises(PolicyError, match="Did you mean 'swap'"):
        policy(Dnd()).variants(TEXTS, None, "swop", 0.3)


def test_only_synonyms_need_a_lexicon():
    methods = BUILTIN_METHODS | {"dnd": Dnd(), "noise": Dnd(pool=["noise"])}
    assert {name for name in methods if needs_lexicon(methods[name])} == {"eda", "soft-eda", "default", "dnd"}


def test_a_stored_policy_never_falls_back_on_another_lexicon():
    with pytest.raises(PolicyError, match="lacks its synonym table"):
        policy(BUILTIN_METHODS["eda"], lexicon="0" * 64).augment(TEXTS)


def test_an_unknown_builtin_gets_the_choices():
    with pytest.raises(PolicyError, match="Did you mean 'soft-eda'"):
        builtin_policy("softeda")


def test_reprs_say_what_is_inside():
    stored = policy(SoftEda(operations=SWAP), name="tickets", version=3, classes=["bank", "film"])
    assert repr(stored) == "Policy(tickets@3, soft-eda, swap, 2 classes)"
    assert repr(stored.augment(TEXTS)) == "AugmentedRows(3 originals, 3 copies, 0 rows from class names)"


def test_augmenting_imports_nothing_heavy():
    Lexicon.wordnet()
    script = (
        "import sys; from autoaug.policy.builtin import builtin_policy;"
        "builtin_policy('default').augment(['a slow movie'] * 9, ['a'] * 9);"
        "print({'numpy', 'pandas', 'nltk', 'torch', 'ray', 'textaugment'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
