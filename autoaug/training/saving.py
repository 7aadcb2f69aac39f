"""A trained model as a folder that both `transformers.pipeline` and `autoaug predict` load."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers.initialization import no_init_weights

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.errors import ModelError
from autoaug.training import pooled_classifier, stock
from autoaug.training.calibration import saved_logits
from autoaug.training.card import (
    CARD,
    ONNX,
    README,
    Card,
    check_files,
    checksum,
    current_model,
    damaged,
    files_of_model,
    read_task,
)
from autoaug.training.card_words import readme
from autoaug.training.classifier import Classifier
from autoaug.training.devices import find_device
from autoaug.training.encoder import Encoder, loading_options
from autoaug.training.model_folder import replacing_model
from autoaug.training.onnx_export import write_onnx
from autoaug.training.sentence_settings import SentenceSettings
from autoaug.training.weights import SAVED_BY_AUTOAUG

_CODE = Path(pooled_classifier.__file__)
_WEIGHTS = "model.safetensors"
_MOST_SPARE_TOKENS = 1024  # Some models round their table of embeddings up to a size that GPUs prefer.
_CHECKED_ROWS = 16
_MOST_LOGIT_ERROR = 0.008  # It moves a probability by 0.004 at most.


def save_model(model: Classifier, card: Card, folder: Path, sample: Rows, onnx: bool = False) -> Card:
    """Whole or not at all. Each form of the model is checked on `sample`. Returns the card as it is saved."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        model.encoder.tokenizer.name_or_path,
        model_max_length=model.encoder.length_limit(model.recipe.max_length),
    )
    tokenizer.chat_template = None  # A classifier has no use for one.
    spread = range(0, len(sample), -(-len(sample) // (2 * _CHECKED_ROWS)))
    check, guide = _Check(model, card, sample.take(spread[::2])), sample.take(spread[1::2])
    config, weights = _config(model), _weights(model, card)
    if not (own_code := stock.obstacle(config)):
        rewritten = stock.to_stock(config, weights, model.features(guide.texts, guide.pairs).cpu())
        if check.passes(_served(*rewritten)(**check.inputs).logits):
            config, weights = rewritten
        else:
            own_code = "a stock classifier did not give the same answers"
    try:
        with replacing_model(folder) as draft:
            _write(config, weights, draft)
            tokenizer.save_pretrained(draft)
            checksums = {file.name: checksum(file) for file in sorted(draft.iterdir())}
            if onnx and not check.passes(write_onnx(_served(config, weights), check.inputs, draft / ONNX)):
                raise ModelError("The ONNX file did not give this model's answers. Train without --onnx.")
            exports = tuple(sorted({file.name for file in draft.iterdir()} - set(checksums)))
            card = card.model_copy(update={"own_code": own_code, "checksums": checksums, "exports": exports})
            if README in files_of_model(folder) or not os.path.lexists(folder / README):
                (draft / README).write_text(readme(card, tokenizer.model_max_length), encoding="utf-8")
                card = card.model_copy(update={"readme": checksum(draft / README)})
            (draft / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")
    except (OSError, SafetensorError) as error:
        raise ModelError(f"Can't save the model in {folder}: {error}. Choose another place.") from None
    return card


class _Check:
    """A batch of texts as the tokenizer gives it, and the trained model's answers to it."""

    def __init__(self, model: Classifier, card: Card, rows: Rows) -> None:
        tokens = model.tokenize(rows.texts, rows.pairs)
        named = {"input_ids": tokens.ids, "token_type_ids": tokens.types, "attention_mask": tokens.mask}
        self.inputs = {name: value.cpu().long() for name, value in named.items() if value is not None}
        self._logits = saved_logits(model, rows) / _temperature(card)
        self._has_classes = model.task.has_classes

    def passes(self, logits: torch.Tensor) -> bool:
        scale = 1 if self._has_classes else self._logits.abs().max()  # Scores may be in any unit.
        return bool((logits - self._logits).abs().max() <= _MOST_LOGIT_ERROR * scale)


def _temperature(card: Card) -> float:
    return card.calibration.temperature if card.calibration else 1.0


def _weights(model: Classifier, card: Card) -> stock.Weights:
    weights = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    names = [f"head.{len(model.head) - 1}.{name}" for name in ("weight", "bias")]
    last = model.task.saved_head(*(weights[name] for name in names))
    return weights | {name: value / _temperature(card) for name, value in zip(names, last, strict=True)}


def _served(config: stock.Config, weights: stock.Weights) -> torch.nn.Module:
    """The model that `transformers` makes of these."""
    if SAVED_BY_AUTOAUG in config:
        kind, settings = getattr(transformers, config["architectures"][0]), _transformers_config(config)
    else:
        kind, settings = pooled_classifier.PooledClassifier, pooled_classifier.PooledConfig(**config)
    with torch.random.fork_rng(devices=[]), no_init_weights():
        network = kind(settings)
    network.load_state_dict(weights, assign=True)
    return network.eval().requires_grad_(False)


def _transformers_config(config: stock.Config) -> Any:
    return transformers.AutoConfig.for_model(**config)


def _write(config: stock.Config, weights: stock.Weights, folder: Path) -> None:
    (folder / "config.json").write_text(json.dumps(config, indent=1), encoding="utf-8")
    save_file({name: value.clone() for name, value in weights.items()}, folder / _WEIGHTS, {"format": "pt"})
    (folder / _WEIGHTS).chmod((folder / "config.json").stat().st_mode)  # safetensors ignores the umask.
    if "auto_map" in config:
        shutil.copyfile(_CODE, folder / _CODE.name)


def _config(model: Classifier) -> dict[str, Any]:
    names = model.task.output_names
    backbone = json.loads(model.network.config.to_json_string(use_diff=False))
    settings = model.encoder.settings
    return {
        "model_type": pooled_classifier.PooledConfig.model_type,
        "architectures": ["PooledClassifier"],
        "auto_map": {
            "AutoConfig": f"{_CODE.stem}.PooledConfig",
            "AutoModelForSequenceClassification": f"{_CODE.stem}.PooledClassifier",
        },
        "custom_pipelines": {
            "text-classification": {
                "impl": f"{_CODE.stem}.TruncatingPipeline",
                "pt": ["AutoModelForSequenceClassification"],
            }
        },
        "problem_type": model.task.problem_type,
        "id2label": dict(enumerate(names)),
        "label2id": {name: index for index, name in enumerate(names)},
        "dtype": "float32",
        "pooling": model.pooling,
        "projection": settings.projection if len(model.projection) else (),
        "prompt": settings.prompt,
        "lower_case": settings.lower_case,
        "head": model.recipe.head,
        "backbone": {key: value for key, value in backbone.items() if key != "_name_or_path"},
    }


def load_model(folder: Path, card: Card, device: str | None = None) -> Classifier:
    """On the packed path, and without a layer that only pools. Code in the folder is not run."""
    place, folder = find_device(device), current_model(folder)
    try:
        check_files(folder, card)
        config, weights = json.loads((folder / "config.json").read_bytes()), load_file(folder / _WEIGHTS)
        if SAVED_BY_AUTOAUG in config:
            config, weights = stock.from_stock(config, weights)
        backbone = _transformers_config(config["backbone"])
        with torch.random.fork_rng(devices=[]):
            network = transformers.AutoModel.from_config(backbone, **loading_options(place))
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, config=backbone)
            shape = {
                "pooling": "unit-own" if config["pooling"].startswith("unit-") else "own",
                "head": config["head"],
            }
            recipe = Recipe(steps=1, precision="float32", max_length=tokenizer.model_max_length, **shape)
            task = read_task(folder, card)
            model = Classifier(Encoder(tokenizer, network, place, _settings(config)), task, recipe)
        unused = {name: value for name, value in model.state_dict().items() if ".pooler." in name}
        model.load_state_dict(unused | weights)
        # Format 1 has no checksums, so these are its only signs of a file from another model.
        if tuple(config["id2label"].values()) != task.output_names:
            raise damaged(folder, f"config.json and {CARD} name different classes")
        if not card.checksums and abs(backbone.vocab_size - len(tokenizer)) > _MOST_SPARE_TOKENS:
            raise damaged(folder, "its tokenizer is another model's")
    except ModelError:
        raise
    except Exception as error:  # transformers, tokenizers and safetensors raise many kinds for a bad file.
        raise damaged(folder, " ".join(str(error).split())[:200]) from None
    return model


def _settings(config: dict[str, Any]) -> SentenceSettings:
    """Models of format 1 have only the pooling."""
    return SentenceSettings(
        pooling=config["pooling"].removeprefix("unit-"),
        projection=tuple(config.get("projection", ())),
        prompt=config.get("prompt", ""),
        lower_case=config.get("lower_case", False),
    )
