"""Choosing an encoder. A small real model stands against tiny random ones."""

import random
from dataclasses import replace

import numpy as np
import pytest

from autoaug import defaults
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.errors import ModelError
from autoaug.search.preparing import encoders as probe
from autoaug.training.ridge import left_out_fits
from tests.search.simulation import planned

LANGUAGES = {
    "German": ["Meine Rechnung ist leider schon wieder falsch", "Das Paket ist heute nicht angekommen"],
    "Spanish": ["Mi factura tiene un error otra vez", "El paquete no ha llegado hoy"],
    "Chinese": ["你好，我的发票又错了", "包裹还没到，请查一下"],
}


@pytest.fixture
def listed(monkeypatch):
    def install(english, multilingual=()):
        monkeypatch.setattr(defaults, "ENGLISH_ENCODERS", tuple(map(str, english)))
        monkeypatch.setattr(defaults, "MULTILINGUAL_ENCODERS", tuple(map(str, multilingual)))

    return install


def plan(rows, **options):
    return planned(rows, **options)[0]


def unrepeated_words():
    """No word comes twice, so only an encoder that knows what they mean can tell the classes."""
    classes = {
        "number": "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty",
        "country": "france spain italy germany china japan brazil india egypt peru kenya norway chile cuba",
        "colour": "red green blue yellow purple brown grey pink black white violet crimson scarlet golden",
    }
    rows = [(f"it is {word}", label) for label, words in classes.items() for word in words.split()]
    return [text for text, _ in rows], [label for _, label in rows]


def test_a_better_encoder_is_chosen_and_named(listed, tiny_models, small_model):
    listed([tiny_models["bert"], small_model])
    chosen = plan(unrepeated_words())
    assert chosen.model == str(small_model)
    assert any(f"Chose the encoder {small_model}" in note for note in chosen.notes)
    assert plan(unrepeated_words(), model=tiny_models["bert"]).model == str(tiny_models["bert"])


def test_the_same_rows_are_probed_once(listed, tiny_models, small_model, tickets, monkeypatch):
    listed([tiny_models["bert"], small_model])
    calls, encode = [], probe.frozen_features
    monkeypatch.setattr(probe, "frozen_features", lambda *arguments: calls.append(1) or encode(*arguments))
    for seed in (71, 71, 72):
        plan(tickets(30, seed))
    assert len(calls) == 4


def test_scores_are_probed_too(listed, tiny_models, small_model):
    listed([tiny_models["bert"], small_model])
    texts, labels = unrepeated_words()
    assert plan((texts, [0.5 + (label == "number") for label in labels]), task="regression").model == str(
        small_model
    )


def test_the_cheaper_wins_a_tie(listed, small_model, tmp_path):
    (twin := tmp_path / "twin").symlink_to(small_model)
    listed([twin, small_model])
    assert plan(unrepeated_words()).model == str(twin)


def test_a_tight_budget_keeps_to_the_cheapest(listed, tiny_models, small_model):
    listed([tiny_models["bert"], small_model])
    assert plan(unrepeated_words(), time_budget=35).model == str(tiny_models["bert"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_another_language_gets_the_multilingual_encoder(listed, tiny_models, small_model, tickets, language):
    listed([small_model], [tiny_models["roberta"]])
    texts = [f"{text} {number}" for number in range(10) for text in LANGUAGES[language]]
    assert plan((texts, ["a", "b"] * 10)).model == str(tiny_models["roberta"])
    assert plan(tickets(30)).model == str(small_model)


def test_an_encoder_that_cannot_be_had_is_left_out(listed, small_model, tickets, tmp_path):
    listed([tmp_path, small_model])
    chosen = plan(tickets(30))
    assert chosen.model == str(small_model)
    assert any(f"Left out {tmp_path}" in note for note in chosen.notes)
    listed([tmp_path])
    with pytest.raises(ModelError):
        plan(tickets(30))


def test_test_rows_have_no_part_in_the_probe(listed, tiny_models, small_model, tickets_folder):
    listed([tiny_models["bert"], small_model])
    splits = load_splits(tickets_folder, DataOptions(n=30), seed=0)
    scrambled = replace(splits.test, labels=random.Random(0).sample(splits.test.labels, len(splits.test)))
    candidates = probe.shortlist(splits)[0]
    assert probe.probe(candidates, splits) == probe.probe(candidates, replace(splits, test=scrambled))


def test_a_left_out_fit_does_not_see_its_own_target():
    generator = np.random.default_rng(0)
    features, targets = generator.normal(size=(20, 5)), generator.normal(size=(20, 2))
    changed = targets.copy()
    changed[3] += 10
    before, after = (left_out_fits(features, each) for each in (targets, changed))
    assert np.isclose(before, after).all(axis=1).nonzero()[0].tolist() == [3]
