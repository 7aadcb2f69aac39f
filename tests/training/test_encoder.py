import random

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.errors import ConfigError, ModelError
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.encoder import Encoder, load_encoder
from autoaug.training.packing import plan_packing

ARCHITECTURES = ["bert", "roberta", "deberta-v3"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 130), min_size=1, max_size=40))
def test_packing_keeps_every_token_and_lets_none_see_another_text(lengths):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    values = torch.arange(mask.numel()).view(mask.shape)
    packing = plan_packing(mask)

    assert torch.equal(packing.unpack(packing.pack(values))[mask], values[mask])
    real = packing.owners >= 0
    assert torch.equal(packing.visible.sum(dim=2)[real], torch.tensor(lengths)[packing.owners[real]])
    assert torch.equal(packing.unpack(packing.positions)[mask], (values % max(lengths))[mask])


def test_packing_wastes_little_on_short_texts():
    lengths = torch.randint(5, 25, (32,), generator=torch.Generator().manual_seed(0))
    packing = plan_packing(torch.arange(24) < lengths[:, None])
    assert packing.slots.numel() < 1.15 * lengths.sum()


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_packed_rows_give_the_outputs_and_gradients_of_padded_ones(
    tiny_models, tickets, architecture, paired
):
    encoder = load_encoder(tiny_models[architecture])
    encoder.reset()
    encoder.network.eval()
    texts = [text * (1 + row % 3) for row, text in enumerate(tickets(12)[0])]
    tokens = encoder.tokenize(texts, texts[::-1] if paired else None, 128)
    probe = torch.randn(int(tokens.mask.sum()), encoder.width, generator=torch.Generator().manual_seed(0))

    def through(path):
        encoder.network.zero_grad()
        hidden = path(encoder.embed(tokens.ids), tokens.mask, tokens.types)[tokens.mask]
        (hidden.cpu() * probe).sum().backward()
        return hidden, [
            value.grad.clone() for value in encoder.network.parameters() if value.grad is not None
        ]

    assert encoder.packs
    torch.testing.assert_close(through(encoder.packed), through(encoder.padded), atol=1e-3, rtol=1e-3)


def test_a_model_that_mixes_neighbours_is_padded(small_model):
    config = transformers.DebertaV2Config(
        vocab_size=30522, hidden_size=32, num_hidden_layers=1, num_attention_heads=2, conv_kernel_size=3
    )
    config.initializer_range = 0.2
    tokenizer = transformers.AutoTokenizer.from_pretrained(small_model)
    assert not Encoder(tokenizer, transformers.AutoModel.from_config(config), torch.device("cpu")).packs


def test_long_texts_are_cut_to_what_the_model_can_take_and_counted(tiny_models):
    encoder = load_encoder(tiny_models["roberta"])
    texts = ["word " * 600, "word " * 14, "word " * 15]
    assert encoder.tokenize(texts, None, 4096).ids.shape == (3, 511)
    assert encoder.count_truncated(texts, None, 16) == 2


@pytest.mark.parametrize(
    ("kept", "cause"),
    [
        ([], "no config.json"),
        (["config.json"], "no weights"),
        (["config.json", "model.safetensors"], "no tokenizer"),
    ],
)
def test_an_incomplete_model_folder_is_named_for_what_it_lacks(small_model, tmp_path, kept, cause):
    for name in kept:
        (tmp_path / name).symlink_to(small_model / name)
    with pytest.raises(ModelError, match=cause):
        find_checkpoint(str(tmp_path))


def test_a_device_is_used_by_name_and_a_missing_one_is_refused(small_model):
    assert load_encoder(small_model, "cpu").device.type == "cpu"
    missing = "mps" if torch.cuda.is_available() else "cuda"
    with pytest.raises(ConfigError, match=f"no {missing} device"):
        load_encoder(small_model, missing)
    with pytest.raises(ConfigError, match="Choose from: cpu, cuda, mps"):
        load_encoder(small_model, "gpu")


@pytest.mark.parametrize("architecture", ["real", "roberta"])
@pytest.mark.parametrize("has_pairs", [False, True])
@torch.no_grad()
def test_reading_without_padding_matches_the_networks_own_pass(
    small_model, tiny_models, architecture, has_pairs
):
    encoder, generator = load_encoder(tiny_models.get(architecture, small_model)), random.Random(0)
    words = ["late", "parcel", "invoice", "wrong", "the"]
    texts = [" ".join(generator.choices(words, k=generator.choice([1, 2, 30]))) for _ in range(24)]
    tokens = encoder.tokenize(texts, texts[::-1] if has_pairs else None, 48)
    expected = encoder.padded(encoder.embed(tokens.ids), tokens.mask, tokens.types)
    torch.testing.assert_close(
        encoder.unpadded(tokens)[tokens.mask], expected[tokens.mask], atol=1e-4, rtol=0
    )
