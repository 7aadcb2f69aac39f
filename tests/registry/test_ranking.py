"""Which of two searches under one name keeps `best`."""

import csv
import random

import pytest

from autoaug.data.dataset import Splits
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification
from autoaug.policy.methods import Dnd, NoAugmentation
from autoaug.registry.ranking import labels_fingerprint
from autoaug.registry.store import Registry
from tests.registry.samples import searched

FILE = {"labels": {"train": 120, "validation": 0, "test": 0}, "split": {"seed": 0}}
SCHEMA_1 = FILE | {"fingerprint": "all", "train_fingerprint": "train"}
TODAY = SCHEMA_1 | {"labels_fingerprint": "labels"}
OTHER_ROWS = {"fingerprint": "other", "train_fingerprint": "other", "labels_fingerprint": "other"}


def publish(*policies):
    return [Registry().publish("tickets", policy, "best") for policy in policies][-1]


@pytest.mark.parametrize("holder", [SCHEMA_1, TODAY], ids=["schema 1", "today"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"model": "tiny", "recipe": {"steps": 1}}, id="model and recipe"),
        pytest.param({"fingerprint": "other"}, id="unlabelled texts"),
        pytest.param({"fingerprint": "other", "split": {"seed": 1, "folds": 5}}, id="folds"),
        pytest.param({"fingerprint": "other", "train_fingerprint": "other"}, id="order"),
        pytest.param(
            {
                "fingerprint": "other",
                "train_fingerprint": "other",
                "labels": {"train": 90, "validation": 15, "held_back": 15, "test": 0},
            },
            id="validation rows",
        ),
    ],
)
@pytest.mark.parametrize("score", [0.7, 0.8, 0.9, None])
def test_on_the_same_labels_best_moves_only_up(holder, change, score):
    publication = publish(searched(0.8, **holder), searched(score, run="later", **TODAY | change))
    assert (publication.version, publication.has_alias) == (2, score == 0.9)


@pytest.mark.parametrize("score", [0.7, 0.9])
def test_another_seeds_subset_counts_as_the_same_labels(score):
    first, second = ({"split": {"n": 120, "seed": seed}} for seed in (0, 1))
    publication = publish(searched(0.8, **TODAY | first), searched(score, **TODAY | OTHER_ROWS | second))
    assert publication.has_alias == (score == 0.9)


@pytest.mark.parametrize(("holder", "count"), [(SCHEMA_1, 160), (TODAY, 160), (TODAY, 120)])
def test_more_or_corrected_labels_take_best_whatever_the_score(holder, count):
    later = TODAY | OTHER_ROWS | {"labels": {"train": count}}
    publication = publish(searched(0.8, **holder), searched(0.6, **later))
    assert (publication.has_alias, "the data changed" in publication.note) == (True, True)


@pytest.mark.parametrize(
    ("holder", "challenger", "cause"),
    [
        ({"split": {"seed": 0, "group": "sender"}}, {}, "--group sender"),
        ({}, {"labels_fingerprint": "other"}, "different validation rows"),
        ({"robust_to": "typos"}, {}, "only that version was scored with --robust-to typos"),
        ({}, {"robust_to": "typos"}, "only the new version was scored with --robust-to typos"),
    ],
)
def test_an_easier_measurement_does_not_take_best(holder, challenger, cause):
    publication = publish(searched(0.5, **TODAY | holder), searched(0.9, **TODAY | challenger))
    assert not publication.has_alias
    assert cause in publication.note
    assert "autoaug policy promote tickets@2 best" in publication.note


@pytest.mark.parametrize("score", [0.7, 0.9])
def test_two_searches_against_the_same_noise_are_ranked(score):
    robust = TODAY | {"robust_to": "typos"}
    assert publish(searched(0.8, **robust), searched(score, **robust)).has_alias == (score == 0.9)


@pytest.mark.parametrize(
    ("count", "options"), [(60, {}), (150, {"n": 60, "validation_rows": 40}), (90, {"shots": 5})]
)
def test_a_pool_or_extra_rows_leave_the_labels_the_same(tickets, tmp_path, count, options):
    def write(name, rows):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        return str(tmp_path / name)

    def found(score, path, **added):
        splits = load_splits(path, DataOptions(**options, **added), 0)
        assert bool(splits.unlabeled or splits.extra) == (path != plain or bool(added))
        return searched(
            score,
            fingerprint=splits.fingerprint,
            train_fingerprint=splits.train.fingerprint,
            labels_fingerprint=labels_fingerprint(splits),
            labels=splits.label_counts,
            split={"seed": 0} | options,
        )

    rows, others = (list(zip(*tickets(size, seed), strict=True)) for size, seed in [(count, 0), (60, 1)])
    others += [(f"Something else entirely, {word}", rows[0][1]) for word in ("rain", "music and dancing")]
    plain, extra = write("plain.csv", rows), write("extra.csv", others)
    mixed = write("mixed.csv", [*((text, "") for text, _ in others), *rows])
    changes = [(mixed, {}), (plain, {"unlabeled": extra}), (plain, {"extra_rows": extra})]
    publish(found(0.8, plain))
    for step, (path, added) in enumerate(changes + [(plain, {"unlabeled": "rest"})] * ("n" in options)):
        assert "against 0.1" in publish(found(0.1 + step / 100, path, **added)).note
        assert "rose from" in publish(found(0.9 + step / 100, path, **added)).note


@pytest.mark.parametrize("earlier", [[], [searched(0.5)], [searched(0.5, fingerprint="other")]])
def test_a_policy_that_hurts_gets_a_version_and_never_best(earlier):
    publication = publish(*earlier, searched(0.9, verdict="hurts"))
    assert (publication.version, publication.has_alias) == (len(earlier) + 1, False)
    assert Registry().targets("tickets")[0] == ({"best": 1} if earlier else {})
    assert publish(searched(method=NoAugmentation(), verdict="hurts", gain_of="the loser")).has_alias
    assert Registry().publish("tickets", searched(method=Dnd(), verdict="hurts"), "best-dnd").has_alias


@pytest.mark.parametrize("seed", range(5))
def test_the_fingerprint_of_labels_ignores_order_and_split_but_no_label(tickets, seed):
    def fingerprint(train, validation=None):
        return labels_fingerprint(Splits("tickets", Classification(), train, validation))

    generator, rows = random.Random(seed), Rows(*tickets(30))
    order, cut = generator.sample(range(30), 30), generator.randrange(1, 30)
    assert fingerprint(rows.take(order[:cut]), rows.take(order[cut:])) == fingerprint(rows)
    relabelled = [*rows.labels[:cut], "other", *rows.labels[cut + 1 :]]
    assert fingerprint(Rows(rows.texts, relabelled)) != fingerprint(rows)
