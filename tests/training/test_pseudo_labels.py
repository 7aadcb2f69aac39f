"""The committee's labels, and training on added rows."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification
from autoaug.policy.added_rows import ExtraRows, PseudoLabels
from autoaug.policy.methods import Edit, NoAugmentation, SoftEda, sources_of
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.search.preparing.teachers import frozen_features
from autoaug.training.added import pseudo_labelled, train_with_sources
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.classifier import Classifier
from autoaug.training.committee import Committee, vote_for
from autoaug.training.encoder import load_encoder
from autoaug.training.feed import Feed
from autoaug.training.pool import Pool, side_by_side
from autoaug.training.ridge import Ridge
from tests.training.test_loop import CLASSES, PLAIN

TASK = Classification(CLASSES)
FROZEN = Recipe(steps=0, head="logistic")


def policy_with(**sources):
    return Policy(Record(method=NoAugmentation(**sources)))


def clouds(seed, pool_sizes, strangers=0):
    """A committee for ten labelled points a class, and the true class of each point of the pool."""
    random = np.random.default_rng(seed)
    centres = 0.4 * random.normal(size=(4, 60))
    classes = np.repeat([0, 1, 2, 0, 1, 2, 3], [10, 10, 10, *pool_sizes, strangers])
    features = centres[classes] * np.where(classes == 3, 3, 1)[:, None] + random.normal(
        size=(len(classes), 60)
    )
    texts = list(map(str, range(len(classes))))
    places = {(text, None): place for place, text in enumerate(texts)}
    pool = Pool(Rows(texts[30:], [""] * (len(texts) - 30)), places, side_by_side([features]))
    teaching = PLAIN.augment(texts[:30], [CLASSES[index] for index in classes[:30]], classes=TASK)
    first_fit = Ridge(features[:30]).predictions(np.eye(3)[classes[:30]], features).argmax(axis=1)
    return Committee(pool, TASK, teaching), classes, (first_fit == classes)[30:][classes[30:] < 3].mean()


def labelled_by(committee, opinion=None, **settings):
    policy = policy_with(unlabeled=PseudoLabels(**{"share": 1.0} | settings))
    return pseudo_labelled(policy, opinion or committee.opinion(), TASK, originals=30)


def accuracy(rows, classes):
    return np.mean(
        [
            CLASSES.index(label) == classes[int(text)]
            for text, label in zip(rows.texts, rows.labels, strict=True)
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_committee_labels_better_than_the_labels_alone_could(seed):
    committee, classes, alone = clouds(seed, [200, 200, 200])
    rows = labelled_by(committee, weight=3)
    assert accuracy(rows, classes) > alone + 0.02
    assert sum(rows.weights) == pytest.approx(90)
    assert all(sum(target) == pytest.approx(1, abs=1e-4) for target in rows.targets)
    surest = labelled_by(committee, share=0.4)
    assert len(surest) == pytest.approx(0.4 * len(rows), abs=3)
    assert accuracy(surest, classes) > accuracy(rows, classes)


@pytest.mark.parametrize("seed", range(4))
def test_a_pool_with_other_shares_is_not_forced_to_those_of_the_labels(seed):
    committee, classes, alone = clouds(seed, [500, 60, 60])
    rows = labelled_by(committee)
    assert accuracy(rows, classes) > alone - 0.08  # Even shares would get at most 53% right.
    weight_of_first = sum(
        w for w, label in zip(rows.weights, rows.labels, strict=True) if label == CLASSES[0]
    )
    assert weight_of_first / sum(rows.weights) < 0.55


@pytest.mark.parametrize("seed", range(4))
def test_texts_of_no_class_are_left_out(seed):
    committee, classes, _ = clouds(seed, [100, 100, 100], strangers=300)
    kept = Counter(classes[int(text)] == 3 for text in committee.texts.texts)
    assert kept[True] < 30 and kept[False] > 260


def test_the_fine_tuned_teacher_has_the_say_that_its_score_earns():
    committee, classes, _ = clouds(0, [100, 100, 100])
    wrong = torch.eye(3)[(classes[list(map(int, committee.texts.texts))] + 1) % 3]
    behind, ahead = (labelled_by(committee, committee.opinion(wrong, vote_for(lead))) for lead in (-0.1, 0.3))
    assert accuracy(behind, classes) > 0.8 and accuracy(ahead, classes) < 0.1


@pytest.mark.parametrize("shape", [(12, 30), (30, 5)])
def test_a_left_out_fit_is_near_a_fit_without_the_row(shape):
    random = np.random.default_rng(0)
    features, targets = random.normal(size=shape), random.normal(size=(shape[0], 2))
    without = Ridge(features[1:]).predictions(targets[1:], features[:1])
    assert Ridge(features).left_out(targets)[0] == pytest.approx(without[0], abs=0.03)


def test_light_rows_are_drawn_as_often_as_their_weight_says(small_model, tickets):
    rows, (texts, labels) = Rows(*tickets(16)), tickets(64, 1)
    texts = [f"extra {number}" for number in range(len(texts))]
    added = policy_with(extra_rows=ExtraRows(weight=1)).extra_rows(texts, labels, originals=16, classes=TASK)
    model = Classifier(load_encoder(small_model), TASK, Recipe(steps=8))
    batches = zip(range(8), Feed(rows, PLAIN, model, 0, added), strict=False)
    seen = Counter(text for _, batch in batches for text in batch.texts)
    assert {seen[text] for text in texts} == {1}
    assert seen.total() == 128


@pytest.mark.parametrize("edited", [0.0, 0.5, 1.0])
def test_an_edited_view_of_an_unlabelled_text_keeps_the_label_of_its_clean_view(small_model, tickets, edited):
    method = SoftEda(probability=0, operations={"aeda": Edit()}, unlabeled=PseudoLabels(edited=edited))
    assert sources_of(method) == ("unlabeled",)
    rows, texts = Rows(*tickets(16)), [f"text number {number}" for number in range(48)]
    added = PLAIN.augment(texts, [CLASSES[number % 3] for number in range(48)], classes=TASK)
    added = replace(added, origins=["pseudo-label"] * 48)
    model = Classifier(load_encoder(small_model), TASK, Recipe(steps=4, batch_size=64))
    batch = next(iter(Feed(rows, Policy(Record(method=method)), model, 0, added)))
    views = {
        text: target for text, target in zip(batch.texts, batch.targets, strict=True) if "number" in text
    }
    assert set(batch.texts).difference(views) == set(rows.texts)
    assert len(views.keys() - texts) / 48 == pytest.approx(edited, abs=0.2)
    assert all(target.argmax() == int(re.search(r"\d+", text)[0]) % 3 for text, target in views.items())


@pytest.mark.parametrize(("steps", "sampling", "taken"), [(0, "shuffled", 0), (4, "long-tail", 6)])
def test_the_student_learns_from_the_unlabelled_texts(small_model, tickets, steps, sampling, taken):
    rows, recipe = Rows(*tickets(12)), Recipe(steps=steps, head="logistic", sampling=sampling)

    def trained_with(seed):
        texts = list(dict.fromkeys(rows.texts + tickets(30, seed)[0]))
        features = frozen_features(find_checkpoint(str(small_model)), Rows(texts, texts), TASK, FROZEN)
        places = {(text, None): place for place, text in enumerate(texts)}
        pool = Pool(Rows(texts[12:], [""] * len(texts[12:])), places, side_by_side([features]))
        policy = policy_with(unlabeled=PseudoLabels(steps_factor=1.5))
        trained = train_with_sources(load_encoder(small_model), rows, TASK, policy, recipe, 0, pool=pool)
        assert trained.steps == taken and "pseudo-label" in trained.rows.origins
        return trained.model.logits(rows.texts, None)

    assert torch.equal(trained_with(1), trained_with(1))
    assert not torch.allclose(trained_with(1), trained_with(2))
