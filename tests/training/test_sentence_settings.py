import json
import shutil

import huggingface_hub
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification, Regression
from autoaug.errors import ModelError
from autoaug.training.card import read_card
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.classifier import Classifier
from autoaug.training.encoder import load_encoder
from autoaug.training.loop import train
from autoaug.training.saving import load_model, save_model
from autoaug.training.sentence_settings import read_settings
from tests.training.test_checkpoints import edit_json
from tests.training.test_loop import CLASSES, PLAIN
from tests.training.test_saving import card_for

TEXTS = ["The invoice is wrong", "My parcel is STILL late since Monday, and nobody answers", "Hi"]


def sentence_model(base, folder, pooling, *layers, **options):
    torch.manual_seed(0)
    parts = [modules.Transformer(str(base)), modules.Pooling(32, pooling), *layers]
    model = SentenceTransformer(modules=parts, device="cpu", **options)
    model.save(str(folder), create_model_card=False)
    return model


def features(folder, pooling="own"):
    recipe = Recipe(steps=1, pooling=pooling, precision="float32")
    return Classifier(load_encoder(folder), Regression(), recipe).features(TEXTS, None).cpu()


@pytest.fixture(scope="module")
def elaborate(tiny_models, tmp_path_factory):
    """With a setting of every kind."""
    folder = tmp_path_factory.mktemp("elaborate")
    dense = modules.Dense(64, 24), modules.Dense(24, 8, bias=False, activation_function=None)
    layers = dense[0], modules.Normalize(), dense[1], modules.Normalize()
    prompts = {"prompts": {"query": "find: ", "sort": "sort this: "}, "default_prompt_name": "sort"}
    sentence_model(tiny_models["bert"], folder, ("lasttoken", "cls"), *layers, **prompts)
    return folder


@pytest.mark.parametrize("pooling", modules.Pooling.POOLING_MODES)
def test_each_pooling_gives_the_librarys_vectors(tiny_models, tmp_path, pooling):
    theirs = sentence_model(tiny_models["bert"], tmp_path, pooling).encode(TEXTS, convert_to_tensor=True)
    torch.testing.assert_close(features(tmp_path), theirs, atol=1e-4, rtol=0)


def test_layers_and_the_prompt_give_the_librarys_vectors_from_the_listed_files_alone(elaborate, tmp_path):
    for file in find_checkpoint(str(elaborate)).files:
        name = file.relative_to(elaborate)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(file, tmp_path / name)
    theirs = SentenceTransformer(str(elaborate), device="cpu").encode(TEXTS, convert_to_tensor=True)
    torch.testing.assert_close(features(tmp_path, "unit-own"), theirs, atol=1e-4, rtol=0)
    assert features(tmp_path, "mean").shape == (3, 32)


def test_the_older_flags_and_lower_casing_are_followed(tiny_models, tmp_path):
    sentence_model(tiny_models["bert"], tmp_path, "mean")
    flags = {
        "pooling_mode_mean_tokens": True,
        "pooling_mode_cls_token": True,
        "pooling_mode_max_tokens": False,
    }
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"word_embedding_dimension": 32, **flags}))
    edit_json(tmp_path / "tokenizer_config.json", do_lower_case=False)
    edit_json(tmp_path / "sentence_bert_config.json", do_lower_case=True)
    theirs = SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS, convert_to_tensor=True)
    torch.testing.assert_close(features(tmp_path), theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("pooling", "head"), [("unit-own", "logistic"), ("own", "pooler"), ("mean", "gelu")])
def test_a_saved_model_keeps_the_settings_in_predict_and_pipeline(
    elaborate, tickets, tmp_path, pooling, head
):
    recipe = Recipe(steps=3, pooling=pooling, head=head, precision="float32", head_rate=0.02)
    model = train(
        load_encoder(elaborate), Rows(*tickets(12)), Classification(CLASSES), PLAIN, recipe, seed=0
    ).model
    save_model(model, card_for(model), tmp_path, Rows(*tickets(12)))
    loaded = load_model(tmp_path, read_card(tmp_path))
    pipeline = transformers.pipeline("text-classification", str(tmp_path), trust_remote_code=True)
    for pairs in (None, TEXTS[::-1]):
        expected = model.logits(TEXTS, pairs).softmax(dim=1)
        torch.testing.assert_close(loaded.logits(TEXTS, pairs).softmax(dim=1), expected, atol=1e-3, rtol=0)
        inputs = [{"text": a, "text_pair": b} for a, b in zip(TEXTS, pairs, strict=True)] if pairs else TEXTS
        scores = [each["score"] for each in pipeline(inputs, batch_size=3)]
        assert scores == pytest.approx(expected.amax(dim=1).tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("file", "changes", "cause"),
    [
        ("1_Pooling/config.json", {"include_prompt": False}, "left out of the pooling"),
        ("1_Pooling/config.json", {"pooling_mode": "median"}, "median"),
        ("2_Dense/config.json", {"activation_function": "mine.Swish"}, "mine.Swish"),
        ("2_Dense/config.json", {"out_features": 5}, "can't be loaded"),
        ("2_Dense/model.safetensors", None, "is missing"),
        ("1_Pooling/config.json", None, "is missing"),
    ],
)
def test_what_cannot_be_followed_is_refused(elaborate, tmp_path, file, changes, cause):
    folder = shutil.copytree(elaborate, tmp_path / "model")
    edit_json(folder / file, **changes) if changes else (folder / file).unlink()
    with pytest.raises(ModelError, match=cause):
        find_checkpoint(str(folder))


@pytest.mark.parametrize(
    ("change", "cause"), [({"type": "mine.Dense"}, "mine.Dense"), ({"path": ".."}, "outside")]
)
def test_a_foreign_module_is_refused(elaborate, tmp_path, change, cause):
    folder = shutil.copytree(elaborate, tmp_path / "model")
    listed = json.loads((folder / "modules.json").read_text())
    listed[2] |= change
    (folder / "modules.json").write_text(json.dumps(listed))
    with pytest.raises(ModelError, match=cause):
        find_checkpoint(str(folder))


def test_a_model_that_was_cached_without_its_sub_folders_works_offline(
    elaborate, tmp_path, monkeypatch, capsys
):
    repository, commit = tmp_path / "models--some--encoder", "a" * 40
    shutil.copytree(elaborate, repository / "snapshots" / commit, ignore=shutil.ignore_patterns("[0-9]_*"))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    folder = find_checkpoint("some/encoder").folder
    assert "without 1_Pooling/config.json" in capsys.readouterr().err
    assert read_settings(folder).pooling == "mean"
    assert features(folder).shape == (3, 32)
