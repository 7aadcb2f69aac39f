from types import SimpleNamespace

import pyarrow as pa
import pytest

from autoaug.errors import PolicyError
from autoaug.integrations import tables
from autoaug.integrations.corpus import Corpus
from tests.tags.samples import TAGS, tag_policy

TEXTS = ["my parcel is very late", "the invoice is wrong again", "the screen went dark"]
SHUFFLED = ["shipping", "billing", "bug"]


def model(names, problem_type=None):
    config = SimpleNamespace(
        num_labels=len(names), id2label=dict(enumerate(names)), problem_type=problem_type
    )
    return SimpleNamespace(config=config)


def column(names):
    return SimpleNamespace(names=names)


UNNAMED = model(["LABEL_0", "LABEL_1", "LABEL_2"])


@pytest.mark.parametrize(
    "source",
    [
        {"classes": SHUFFLED},
        {"feature": column(SHUFFLED)},
        {"model": model(SHUFFLED)},
        {"feature": column(SHUFFLED), "model": UNNAMED},
        {"feature": column(["0", "1", "2"]), "model": model(SHUFFLED)},
    ],
)
def test_ids_take_their_names_from_the_data_or_the_model(make_policy, source):
    rows = Corpus(make_policy(), TEXTS, [0, 1, 2], **source).first
    assert (rows.texts[-3:], rows.labels[-3:]) == (SHUFFLED, [0, 1, 2])
    assert [target.index(max(target)) for target in rows.targets] == rows.labels


def test_names_follow_the_models_order(make_policy):
    rows = Corpus(make_policy(), TEXTS, SHUFFLED, model=model(SHUFFLED)).first
    assert (rows.labels[0], rows.targets[0]) == ("shipping", [1, 0, 0])


def test_ids_stay_positions_where_the_names_are_digits(make_policy):
    rows = Corpus(make_policy((0, 1, 2)), TEXTS, [0, 1, 2], feature=column(["2", "1", "0"])).first
    assert (rows.labels[0], rows.targets[0]) == (0, [1, 0, 0])


def test_bare_ids_serve_a_policy_that_needs_no_names(make_policy):
    rows = Corpus(make_policy(class_names=None), TEXTS, [2, 0, 1], model=UNNAMED).first
    assert rows.targets[1] == pytest.approx([0.1, 0.1, 0.8])


def test_a_model_with_one_output_makes_whole_numbers_scores(make_policy):
    rows = Corpus(make_policy(class_names=None), TEXTS, [5, 1, 3], model=model(["LABEL_0"])).first
    assert rows.targets[:4] == [5, 5, 5, 1]


@pytest.mark.parametrize(
    ("labels", "source", "message"),
    [
        ([0, 1, 2], {}, "order of your ids"),
        ([0, 1, 2], {"model": UNNAMED}, "which id is which class"),
        ([0, 1, 2], {"feature": column(sorted(SHUFFLED)), "model": model(SHUFFLED)}, "same order"),
        ([0, 1, -1], {"feature": column(SHUFFLED)}, "-1 is not a class id"),
        ([["bug"], ["billing"], []], {}, "that row has no label"),
        (SHUFFLED, {"model": model(["LABEL_0", "LABEL_1"])}, "num_labels=3"),
        ([0, 1, 2], {"model": model(SHUFFLED, "multi_label_classification")}, "multi-label"),
    ],
)
def test_an_order_that_could_be_wrong_is_refused(make_policy, labels, source, message):
    with pytest.raises(PolicyError, match=message):
        Corpus(make_policy(), TEXTS, labels, **source)


@pytest.mark.parametrize(
    ("labels", "source"),
    [
        (SHUFFLED, {}),
        (SHUFFLED, {"classes": SHUFFLED}),
        ([0, 1, 2], {"model": model(SHUFFLED, "single_label_classification")}),
    ],
)
def test_lists_of_one_label_are_plain_classes_and_stay_lists_in_a_table(make_policy, labels, source):
    table = pa.table({"text": TEXTS, "label": [[label] for label in labels]})
    corpus = Corpus(make_policy(), TEXTS, table["label"].to_pylist(), **source)
    plain = Corpus(make_policy(), TEXTS, labels, **source).first
    assert (corpus.is_tagged, corpus.first) == (False, plain)
    written = tables.augmented_table(table, tables.find_roles(table, None, None, None), corpus.first)
    assert written["label"].to_pylist() == [[label] for label in plain.labels]


def test_lists_are_tags_if_a_row_has_two_or_the_model_or_policy_is_multi_label(make_policy):
    ones, tagger = [["bug"], ["billing"], []], model(SHUFFLED, "multi_label_classification")
    assert Corpus(make_policy(), TEXTS, [*ones[:2], ["bug", "billing"]], classes=SHUFFLED).is_tagged
    assert Corpus(make_policy(), TEXTS, ones, model=tagger).is_tagged
    assert Corpus(tag_policy(), TEXTS, [[tag] for tag in TAGS]).is_tagged
