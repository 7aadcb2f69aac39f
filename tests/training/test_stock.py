import json
import shutil

import onnxruntime
import pytest
import torch
import transformers

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Classification, Regression
from autoaug.errors import ModelError
from autoaug.training.card import README, Calibration
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.encoder import load_encoder
from autoaug.training.loop import train
from autoaug.training.saving import load_model, save_model
from tests.training.test_loop import CLASSES, PLAIN
from tests.training.test_saving import card_for, trained

NEW = ["Hi", "Where is my parcel?", "猫 [SEP] 404", "The invoice is wrong and nobody answers. " * 80]


def answers_of_transformers(folder, texts, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    network, report = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, trust_remote_code=False, output_loading_info=True
    )
    assert not any(report.values())
    with torch.no_grad():
        return network(**tokenizer(texts, pairs, padding=True, truncation=True, return_tensors="pt")).logits


@pytest.mark.parametrize(
    ("base", "pooling", "head", "pairs"),
    [
        ("real", "unit-own", "logistic", False),
        ("real", "unit-own", "logistic", True),
        ("real", "own", "logistic", False),
        ("real", "first", "linear", False),
        ("real", "first", "pooler", True),
        ("roberta", "unit-mean", "logistic", False),
        ("roberta", "first", "mlp", False),
    ],
)
def test_a_stock_classifier_gives_the_trained_models_logits_over_its_temperature(
    small_model, tiny_models, tickets, tmp_path, base, pooling, head, pairs
):
    texts, labels = tickets(30)
    rows, seconds = Rows(texts, labels, texts[::-1] if pairs else None), NEW[::-1] if pairs else None
    recipe = Recipe(steps=3, pooling=pooling, head=head, precision="float32", head_rate=0.02, max_length=32)
    encoder = load_encoder(tiny_models.get(base, small_model))
    model = train(encoder, rows, Classification(CLASSES), PLAIN, recipe, seed=0).model
    calibration = Calibration(rows=30, temperature=0.5, sure=None)
    card = save_model(model, card_for(model).model_copy(update={"calibration": calibration}), tmp_path, rows)

    expected = 2 * model.logits(NEW, seconds)
    assert card.own_code is None and not list(tmp_path.glob("*.py"))
    torch.testing.assert_close(answers_of_transformers(tmp_path, NEW, seconds), expected, atol=5e-3, rtol=0)
    loaded = load_model(tmp_path, card)
    assert len(loaded.network.encoder.layer) == 2
    torch.testing.assert_close(loaded.logits(NEW, seconds), expected, atol=1e-5, rtol=0)


def test_scores_keep_their_scale_in_onnx_runtime(small_model, tickets, tmp_path):
    texts, labels = tickets(30)
    rows = Rows(texts, [1000.0 * len(label) for label in labels], texts[::-1])
    recipe = Recipe(steps=0, head="logistic", precision="float32")
    model = train(load_encoder(small_model), rows, Regression(), PLAIN, recipe, seed=0).model
    assert save_model(model, card_for(model), tmp_path, rows, onnx=True).own_code is None

    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    for some in (NEW, NEW[:1]):
        inputs = tokenizer(some, some[::-1], padding=True, truncation=True, return_tensors="np")
        expected = model.predict(Rows(some, [0] * len(some), some[::-1]))
        assert session.run(None, dict(inputs))[0][:, 0].tolist() == pytest.approx(expected, abs=1)


def test_another_architecture_keeps_its_own_code_and_says_why(tiny_models, tickets, tmp_path):
    rows = Rows(*tickets(12))
    model = trained(tiny_models["deberta-v3"], rows)
    assert "deberta-v2" in save_model(model, card_for(model), tmp_path, rows).own_code
    assert "trust_remote_code=True" in (tmp_path / README).read_text()


def test_a_head_too_wide_for_a_stock_classifier_keeps_its_own_code(tiny_models, tickets, tmp_path):
    texts = tickets(60)[0]
    rows, recipe = Rows(texts, list(range(60))), Recipe(steps=1, precision="float32")
    model = train(
        load_encoder(tiny_models["bert"]), rows, Classification(tuple(range(60))), PLAIN, recipe, 0
    ).model
    torch.nn.init.normal_(model.head[0].weight, generator=torch.Generator().manual_seed(0))
    assert "same answers" in save_model(model, card_for(model), tmp_path, rows).own_code
    assert "auto_map" in json.loads((tmp_path / "config.json").read_text())


def test_a_saved_model_is_no_encoder_and_an_edited_readme_is_the_users(tiny_models, tickets, tmp_path):
    rows = Rows(*tickets(12))
    model = trained(tiny_models["bert"], rows)
    for seed in (1, 2):
        save_model(model, card_for(model).model_copy(update={"seed": seed}), tmp_path / "a", rows)
        assert f"seed {seed}" in (tmp_path / "a" / README).read_text()
    with pytest.raises(ModelError, match="finished classifier"):
        find_checkpoint(str(tmp_path / "a"))

    folder = shutil.copytree(tmp_path / "a", tmp_path / "b")
    (folder / README).write_text("Mine")
    load_model(folder, save_model(model, card_for(model), folder, rows))
    assert (folder / README).read_text() == "Mine"
