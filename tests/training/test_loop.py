import random
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from autoaug.config.recipe import Recipe, load_recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification, Regression
from autoaug.policy.methods import Edit, NoAugmentation, SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.training.classifier import Classifier
from autoaug.training.encoder import load_encoder
from autoaug.training.feed import Feed
from autoaug.training.loop import train
from autoaug.training.objectives import Objective, Scored, all_pairs_losses

CLASSES = ("billing", "bug", "shipping")
PLAIN = Policy(Record(method=NoAugmentation()))
SWAPS = Policy(Record(method=SoftEda(operations={"swap": Edit(magnitude=0.3)}, copies=2, copy_smoothing=0.3)))


@pytest.fixture
def rows(tickets):
    return Rows(*tickets(48))


def accuracy(model, rows):
    return model.task.score("accuracy", model.task.truth(rows.labels), model.predict(rows))


def batches(encoder, rows, policy, recipe, count):
    feed = Feed(rows, policy, Classifier(encoder, Classification(CLASSES), recipe), seed=0)
    return list(islice(feed, count))


@pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta-v3"])
def test_each_architecture_learns_its_rows(tiny_models, rows, architecture):
    recipe = Recipe(steps=60, learning_rate=5e-3, train_embeddings=True, dropout=False)
    trained = train(
        load_encoder(tiny_models[architecture]), rows, Classification(CLASSES), SWAPS, recipe, seed=0
    )
    assert accuracy(trained.model, rows) > 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {"steps": 30, "head_rate": 5e-3},
        {"steps": 20, "loss": "both", "head": "logistic"},
        {"steps": 20, "loss": "both", "head": "logistic", "pooling": "unit-mean", "sampling": "balanced"},
        {"steps": 20, "loss": "all-pairs", "head": "logistic"},
        {"steps": 0, "head": "logistic"},
        {"epochs": 15, "pooling": "first", "head": "pooler", "head_rate": 3e-3},
    ],
)
def test_each_kind_of_recipe_generalises(small_model, tickets, settings):
    everything = Rows(*tickets(120))
    seen, unseen = everything.take(range(60)), everything.take(range(60, 120))
    trained = train(
        load_encoder(small_model),
        seen,
        Classification(CLASSES),
        PLAIN,
        Recipe(learning_rate=6e-4, **settings),
        0,
    )
    assert accuracy(trained.model, unseen) > 0.65


@pytest.mark.parametrize(("loss", "starts_fitted"), [("both", True), ("task", False)])
def test_only_both_losses_start_from_a_fitted_head(small_model, rows, monkeypatch, loss, starts_fitted):
    right, plain_loss = [], Objective.loss

    def watched(self, model, batch, progress):
        right.append((model.read(batch.tokens).logits.argmax(1) == batch.targets.argmax(1)).float().mean())
        return plain_loss(self, model, batch, progress)

    monkeypatch.setattr(Objective, "loss", watched)
    recipe = Recipe(steps=1, batch_size=48, loss=loss, head="logistic", dropout=False)
    train(load_encoder(small_model), rows, Classification(CLASSES), PLAIN, recipe, seed=0)
    assert (right[0] > 0.8) == starts_fitted


@pytest.mark.parametrize("sampling", ["shuffled", "balanced"])
def test_copies_that_change_nothing_leave_a_frozen_encoders_head_as_it_is(small_model, rows, sampling):
    rows = Rows([text.replace(" ", "-") for text in rows.texts], rows.labels)  # One word: nothing to swap.
    copying = Policy(Record(method=SoftEda(operations={"swap": Edit()}, probability=0.5, copies=8)))
    recipe = Recipe(steps=0, head="logistic", sampling=sampling, precision="float32")
    plain, copied = (
        train(load_encoder(small_model), rows, Classification(CLASSES), each, recipe, seed=0).model.logits(
            rows.texts, None
        )
        for each in (PLAIN, copying)
    )
    torch.testing.assert_close(copied, plain, atol=0.1, rtol=0)


def test_a_seed_gives_one_model_whatever_the_worker_trained_before(small_model, rows):
    encoder, recipe = load_encoder(small_model), Recipe(steps=5, train_embeddings=True, head="mlp")

    def logits(seed):
        return train(encoder, rows, Classification(CLASSES), SWAPS, recipe, seed).model.logits(
            rows.texts, None
        )

    states = torch.get_rng_state(), random.getstate()
    first, other, again = logits(1), logits(2), logits(1)
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(states[0], torch.get_rng_state())
    assert states[1] == random.getstate()


def test_frozen_weights_stay_and_the_others_move(small_model, rows):
    encoder = load_encoder(small_model)
    encoder.reset()
    before = {name: value.clone() for name, value in encoder.network.state_dict().items()}
    train(encoder, rows, Classification(CLASSES), PLAIN, Recipe(steps=3, frozen_layers=1), seed=0)
    moved = {name for name, value in encoder.network.state_dict().items() if not value.equal(before[name])}
    assert moved
    assert all(name.startswith("encoder.layer.1.") for name in moved)


def test_copies_add_no_steps_unless_the_recipe_says_so(small_model, rows):
    def steps(policy, **settings):
        return train(
            load_encoder(small_model), rows, Classification(CLASSES), policy, Recipe(epochs=1, **settings), 0
        ).steps

    assert steps(PLAIN) == steps(SWAPS) == 3
    assert steps(SWAPS, equal_steps=False) == steps(PLAIN, epoch_steps=9) == 9


def test_a_recipe_can_drop_the_short_batch_that_ends_an_epoch(small_model, rows):
    def sizes(**settings):
        recipe = Recipe(epochs=2, **settings)
        fed = batches(load_encoder(small_model), rows, PLAIN, recipe, recipe.steps_in_all(48, 48))
        return [len(batch.texts) for batch in fed]

    assert sizes(batch_size=20) == [20, 20, 8] * 2
    assert sizes(batch_size=20, drop_last=True) == [20, 20] * 2
    assert sizes(batch_size=64, drop_last=True) == [48] * 2


def test_early_stopping_keeps_the_best_epoch(small_model, rows):
    scores, seen = iter([0.2, 0.9, 0.5, 0.4, 1.0]), []

    def judge(model):
        seen.append(model.logits(rows.texts, None))
        return next(scores)

    trained = train(
        load_encoder(small_model),
        rows,
        Classification(CLASSES),
        PLAIN,
        Recipe(epochs=9, patience=2),
        0,
        judge,
    )
    assert trained.steps == 4 * 3
    assert torch.equal(trained.model.logits(rows.texts, None), seen[1])


def test_the_feed_is_what_augment_gives_with_fresh_edits_each_epoch(small_model, rows):
    fed = batches(load_encoder(small_model), rows, SWAPS, Recipe(steps=18), 18)
    for epoch in (0, 1):
        expected = SWAPS.augment(rows.texts, rows.labels, seed=0, epoch=epoch)
        part = fed[9 * epoch : 9 * epoch + 9]
        assert sorted(text for batch in part for text in batch.texts) == sorted(expected.texts)
        peaks = Counter(round(peak, 3) for batch in part for peak in batch.targets.amax(dim=1).tolist())
        assert peaks == {1.0: 48, 0.8: 96}


def test_a_rows_weight_reaches_its_batch_and_the_head(small_model, rows, monkeypatch):
    recipe, plain_augment = Recipe(steps=0, head="logistic", precision="float32"), Policy.augment

    def logits(trained_on):
        model = train(
            load_encoder(small_model), trained_on, Classification(CLASSES), PLAIN, recipe, seed=0
        ).model
        return model.logits(rows.texts, None)

    def weighed(self, *arguments, **options):
        return replace(plain_augment(self, *arguments, **options), weights=[1.0] * 24 + [0.0] * 24)

    half, whole = logits(rows.take(range(24))), logits(rows)
    monkeypatch.setattr(Policy, "augment", weighed)
    assert (logits(rows) - half).abs().max() < (whole - half).abs().max() / 4
    (batch,) = batches(load_encoder(small_model), rows, PLAIN, Recipe(steps=1, batch_size=48), 1)
    assert batch.weights.tolist() == [rows.texts.index(text) < 24 for text in batch.texts]


def test_long_tail_sampling_evens_the_classes_and_augments_the_rare_ones(small_model, tickets):
    everything = Rows(*tickets(120))
    rows = everything.take([*range(0, 120, 3), *range(1, 60, 3), *range(2, 12, 3)])  # 40, 20 and 4 rows.
    fed = batches(load_encoder(small_model), rows, SWAPS, Recipe(steps=99, sampling="long-tail"), 99)
    targets, viewed = (
        torch.cat([getattr(batch, name) for batch in fed]).cpu() for name in ("targets", "view_weights")
    )
    peaks, classes = targets.max(dim=1)
    for index, shortfall in enumerate([0.0, 0.5, 0.9]):
        own = classes == index
        assert own.float().mean() == pytest.approx(1 / 3, abs=0.04)
        assert (peaks[own] < 1).float().mean() == pytest.approx(shortfall, abs=0.07)
        assert viewed[own].mean() == pytest.approx(shortfall, abs=0.07)


def test_regression_on_pairs_predicts_on_the_labels_own_scale(small_model, rows):
    values = [1000.0 + 50 * CLASSES.index(label) for label in rows.labels]
    pairs = Rows(["A customer wrote:"] * len(rows), values, rows.texts)
    recipe = Recipe(steps=30, learning_rate=5e-4, head="logistic")
    predicted = train(load_encoder(small_model), pairs, Regression(), SWAPS, recipe, seed=0).model.predict(
        pairs
    )
    assert np.abs(np.array(predicted) - values).mean() < 20


def test_scoring_in_sorted_bfloat16_batches_matches_plain_scoring(small_model, tickets):
    encoder, rows = load_encoder(small_model), Rows(*tickets(200))
    model = train(
        encoder, rows, Classification(CLASSES), PLAIN, Recipe(steps=10, head_rate=1e-2), seed=0
    ).model
    model.mixed_precision = True
    fast = model.logits(rows.texts, None)
    model.mixed_precision = False
    exact = model.logits(rows.texts, None)
    inputs = encoder.tokenizer(rows.texts, padding=True, return_tensors="pt").to(encoder.device)
    mask = inputs["attention_mask"][..., None]
    plain = model.head((encoder.network(**inputs).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1))
    torch.testing.assert_close(exact, plain, atol=1e-4, rtol=0)
    torch.testing.assert_close(fast, plain, atol=0.03, rtol=0)


def test_training_that_diverges_is_an_error_and_not_a_score(small_model, rows):
    recipe = Recipe(steps=4, learning_rate=1e30, clip=None)
    model = train(load_encoder(small_model), rows, Classification(CLASSES), PLAIN, recipe, seed=0).model
    with pytest.raises(FloatingPointError):
        model.predict(rows)


def test_soft_labels_soften_the_all_pairs_loss():
    features, hard = torch.tensor([[1.0, 0], [1, 0], [0, 1]]), torch.tensor([[1.0, 0], [1, 0], [0, 1]])
    for targets, expected in [(hard, 0), (0.8 * hard + 0.1, 2 * 0.18**2)]:
        rows = Scored(features, targets)
        assert all_pairs_losses(Classification(), rows, rows).mean() == pytest.approx(expected)


def test_the_shipped_trainer_recipe_is_what_trainer_does_by_default(tmp_path):
    from transformers import TrainingArguments

    stock, recipe = TrainingArguments(tmp_path), load_recipe("trainer")
    assert (recipe.epochs, recipe.batch_size) == (stock.num_train_epochs, stock.per_device_train_batch_size)
    assert (recipe.learning_rate, recipe.weight_decay) == (stock.learning_rate, stock.weight_decay)
    assert (recipe.schedule, recipe.warmup) == (stock.lr_scheduler_type.value, stock.warmup_steps)
    assert recipe.clip == stock.max_grad_norm
