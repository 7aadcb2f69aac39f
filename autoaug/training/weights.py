"""Making sure that a checkpoint holds every weight of its model, since transformers invents missing ones."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from autoaug.errors import AutoaugError
from autoaug.storage import cache, write_atomically
from autoaug.training.sentence_settings import read_settings

# These name and shape their weights alike.
BERT_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
# In the config.json of a stock classifier that `train` saved, this key says how it was trained to pool.
SAVED_BY_AUTOAUG = "autoaug"


def check_weights(
    folder: Path, config: dict[str, Any], weights: Sequence[Path], files: Sequence[Path]
) -> None:
    """Only loading a model tells for sure. That imports torch, so it is done once, and only in doubt."""
    if _is_a_whole_bert(config, weights) and not read_settings(folder).dense_weights:
        return
    identity = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files)]
    mark = cache() / "loaded" / hashlib.sha256(repr([version("transformers"), identity]).encode()).hexdigest()
    if mark.exists():
        return

    from autoaug.training.encoder import load_encoder

    load_encoder.__wrapped__(folder, "cpu")  # Not kept: this process may only plan the trials.
    with suppress(OSError, AutoaugError):  # Without the mark, the next run checks again.
        write_atomically(mark, "")


def _is_a_whole_bert(config: dict[str, Any], weights: Sequence[Path]) -> bool:
    """Judged by the names and shapes in the header of a safetensors file."""
    if config.get("model_type") not in BERT_FAMILY or config.get("add_cross_attention") or len(weights) != 1:
        return False
    try:
        with safe_open(weights[0], "numpy") as file:
            held = {_plain(name): file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
        return all(held.get(name) == shape for name, shape in _bert_shapes(config))
    except (SafetensorError, OSError, KeyError, TypeError):
        return False


def _plain(name: str) -> str:
    """Without the prefix that a model with a head adds, and with today's names for a LayerNorm's weights."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _bert_shapes(config: dict[str, Any]) -> Iterator[tuple[str, list[int]]]:
    width, inner = config["hidden_size"], config["intermediate_size"]
    yield "embeddings.word_embeddings.weight", [config["vocab_size"], width]
    yield "embeddings.position_embeddings.weight", [config["max_position_embeddings"], width]
    yield "embeddings.token_type_embeddings.weight", [config["type_vocab_size"], width]
    layer = {
        **{f"attention.self.{part}": [width, width] for part in ("query", "key", "value")},
        "attention.output.dense": [width, width],
        "attention.output.LayerNorm": [width],
        "intermediate.dense": [inner, width],
        "output.dense": [width, inner],
        "output.LayerNorm": [width],
    }
    parts = {"embeddings.LayerNorm": [width]}
    for index in range(config["num_hidden_layers"]):
        parts |= {f"encoder.layer.{index}.{name}": shape for name, shape in layer.items()}
    for name, shape in parts.items():
        yield f"{name}.weight", shape
        yield f"{name}.bias", shape[:1]
