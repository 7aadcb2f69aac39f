import json
import pickle

import pytest

from autoaug.edits import generators
from autoaug.edits.editor import Fitted
from autoaug.edits.settings import Editing, Translator
from autoaug.errors import ModelError
from autoaug.policy.methods import Edit, SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

TEXTS = ["The delivery was not very fast, and order AB-12 is late.", "Who built the railway?", "", "404"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOAUG_CACHE", str(tmp_path))
    return tmp_path


def policy(operation, fitted=None, magnitude=0.3, **editing):
    method = SoftEda(operations={operation: Edit(magnitude=magnitude)}, copies=4)
    return Policy(Record(method=method, editing=Editing(**editing)), fitted=fitted)


@pytest.fixture
def masked(small_model):
    return lambda **options: policy("masked_lm", masked_lm=str(small_model), **options)


def forbid_models(monkeypatch):
    monkeypatch.setattr(generators, "_load", lambda *_: pytest.fail("loaded a model"))


def test_a_model_that_a_policy_names_can_not_run_its_own_code(tmp_path, monkeypatch):
    (folder := tmp_path / "model").mkdir()
    config = {"model_type": "planted", "auto_map": {"AutoConfig": "planted.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    with pytest.raises(ModelError, match="custom code"):
        policy("masked_lm", masked_lm=str(folder)).augment(TEXTS)
    assert not (tmp_path / "ran").exists()


def test_masked_lm_replaces_its_share_of_whole_unprotected_words(masked):
    before = TEXTS[0].split()
    rows = masked().augment(TEXTS)
    for text in rows.texts[1:5]:
        changed = {old: new for old, new in zip(before, text.split(), strict=True) if old != new}
        assert len(changed) == 3
        assert changed.keys().isdisjoint({"not", "AB-12"})
        assert all(new.rstrip(".,").isalpha() for new in changed.values())
    assert rows.texts[10:] == [""] * 5 + ["404"] * 5


def test_every_word_of_a_long_text_with_a_literal_mask_gets_fillers(masked):
    text = "The [MASK] train was late again today. " * 40
    offsets = masked().fit([text]).fitted.fillers[text]
    assert len(offsets) == 6 * 40
    assert all(text[offset].isalpha() and text[offset - 1] == " " for offset in offsets)


def test_variants_are_made_once_for_all_magnitudes(masked, monkeypatch):
    first = masked().augment(TEXTS).texts
    forbid_models(monkeypatch)
    assert masked().augment(TEXTS).texts == first
    assert masked().augment(TEXTS[1:2], row_ids=[1]).texts == first[5:10]
    assert masked(magnitude=0.9).augment(TEXTS).texts != first


def test_a_fitted_policy_needs_neither_the_model_nor_the_cache(masked, cache, monkeypatch):
    fitted = masked().fit(TEXTS[:1], TEXTS[1:2])
    monkeypatch.setenv("AUTOAUG_CACHE", str(cache / "another machine"))
    forbid_models(monkeypatch)
    rows = pickle.loads(pickle.dumps(fitted)).augment(TEXTS[:1], pairs=TEXTS[1:2])
    assert rows.texts[1] != TEXTS[0]
    assert rows.pairs[1] != TEXTS[1]


def test_the_cache_tells_models_apart(masked, tiny_models):
    other = policy("masked_lm", masked_lm=str(tiny_models["bert"]))
    assert masked().fit(TEXTS).fitted.fillers != other.fit(TEXTS).fitted.fillers


def test_a_model_without_a_trained_head_is_refused(small_model, tmp_path):
    import transformers

    transformers.AutoModel.from_pretrained(small_model).save_pretrained(tmp_path / "bare")
    transformers.AutoTokenizer.from_pretrained(small_model).save_pretrained(tmp_path / "bare")
    with pytest.raises(ModelError, match="no trained masked language model"):
        policy("masked_lm", masked_lm=str(tmp_path / "bare")).augment(TEXTS)
    with pytest.raises(ModelError, match="Can't load"):
        policy("masked_lm", masked_lm=str(tmp_path / "absent")).augment(TEXTS)


def test_a_damaged_cache_is_named(masked, cache):
    (cache / "variants-1.sqlite").write_text("not a database, " * 20)
    with pytest.raises(ModelError, match=r"Delete .*variants-1"):
        masked().augment(TEXTS)


def test_back_translation_rewords_each_sentence(monkeypatch):
    translator = Translator(
        forward="google/flan-t5-small",
        backward="google/flan-t5-small",
        forward_prompt="translate English to German: {text}",
        backward_prompt="translate German to English: {text}",
    )
    texts = ["My card was declined.\nPlease help me!", ""]
    rows = policy("back_translation", translator=translator).augment(texts)
    assert all(text != texts[0] and "card" in text and text.count("\n") == 1 for text in rows.texts[1:5])
    assert rows.texts[5:] == [""] * 5
    forbid_models(monkeypatch)
    assert policy("back_translation", translator=translator).augment(texts) == rows


def test_a_round_trip_that_changes_something_protected_is_passed_over():
    made = {
        "Order 12 is not here.": ["Order 12 is here.", "Order 21 is not here.", "Not here is order 12"],
        "It works.": ["It does not work."],
    }
    rows = policy("back_translation", Fitted(translations=made)).augment(list(made))
    assert set(rows.texts[1:5]) == {"Not here is order 12"}
    assert set(rows.texts[5:]) == {"It works."}
