"""Finding a model's files, without importing torch, so that a wrong name is refused at once."""

import json
from dataclasses import dataclass
from pathlib import Path

from autoaug.errors import ModelError

_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_OTHER_FILES = ("*.json", "*.txt", "*.model")


@dataclass(frozen=True)
class Checkpoint:
    name: str  # The Hub id, or the absolute folder.
    folder: Path
    layers: int
    parameters: int
    layer_parameters: int  # Those that every token passes through, which leaves out the embeddings.

    @property
    def files(self) -> list[Path]:
        return _weights(self.folder) + [path for kind in _OTHER_FILES for path in self.folder.glob(kind)]


def find_checkpoint(model: str) -> Checkpoint:
    """A folder, or a Hub id. The Hub is contacted only for a model that is not in the cache."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        folder = folder.absolute()
        model = str(folder)
    else:
        folder = _cached(model) or _download(model)
    if missing := _missing(folder):
        raise ModelError(f"{model} has no {missing}. Give a text encoder, as `save_pretrained` writes one.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise ModelError(f"The config.json of {model} is damaged ({error}). Save the model again.") from None
    if config.get("is_encoder_decoder") or "vocab_size" not in config:
        raise ModelError(f"{model} is not a text encoder. Choose one such as google-bert/bert-base-cased.")
    half = config.get("dtype", config.get("torch_dtype")) in ("float16", "bfloat16")
    parameters = sum(path.stat().st_size for path in _weights(folder)) // (2 if half else 4)
    embeddings = config["vocab_size"] * config.get("hidden_size", config.get("dim", 0))
    layers = config.get("num_hidden_layers", config.get("n_layers", 0))
    return Checkpoint(model, folder, layers, parameters, max(parameters - embeddings, 1))


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(kind)) for kind in _WEIGHTS)), [])


def _missing(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not _weights(folder):
        return "weights"
    return None if any(any(folder.glob(kind)) for kind in _VOCABULARIES) else "tokenizer"


def _cached(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(model, "config.json")
    except HFValidationError:
        raise ModelError(f"The model {model!r} is neither a folder nor a Hub id. Check the path.") from None
    return Path(config).parent if isinstance(config, str) and not _missing(Path(config).parent) else None


def _download(model: str) -> Path:
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        names = [Path(name) for name in list_repo_files(model) if "/" not in name]
        weights = next((kind for kind in _WEIGHTS if any(name.match(kind) for name in names)), _WEIGHTS[0])
        wanted = [name.name for name in names if any(name.match(kind) for kind in (weights, *_OTHER_FILES))]
        return Path(snapshot_download(model, allow_patterns=wanted))
    except Exception as error:  # The Hub client raises its own errors and those of its HTTP library.
        raise ModelError(
            f"The model {model!r} is not a folder, is not in the cache, and could not be downloaded from the "
            f"Hugging Face Hub ({type(error).__name__}). Check the name and your connection."
        ) from None
