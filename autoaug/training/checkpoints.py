"""Finding a model's files, so that a wrong name or an unusable model is refused before any work starts."""

import functools
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autoaug.errors import ModelError
from autoaug.storage import StorageError, explaining_disk_errors
from autoaug.terminal import note
from autoaug.training.sentence_settings import missing_settings, module_folders, read_settings
from autoaug.training.weights import BERT_FAMILY, SAVED_BY_AUTOAUG, check_weights

_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_OTHER_FILES = ("*.json", "*.txt", "*.model")
_HUB_SECONDS = 10


@dataclass(frozen=True)
class Checkpoint:
    name: str  # The Hub id, or the absolute folder.
    folder: Path
    layers: int
    parameters: int
    layer_parameters: int  # Those that every token passes through, which leaves out the embeddings.

    @property
    def files(self) -> list[Path]:
        """Some lie in sub-folders, so a copy must keep their paths within `folder`."""
        files = _weights(self.folder) + [path for kind in _OTHER_FILES for path in self.folder.glob(kind)]
        for place in module_folders(self.folder):
            files += [*place.glob("config.json"), *_weights(place)]
        return files


def find_checkpoint(model: str) -> Checkpoint:
    """A folder, or a Hub id. The Hub is contacted only for a model that is not in the cache."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        folder = folder.absolute()
        model = str(folder)
        if lacking := missing_settings(folder):
            raise ModelError(f"{lacking} is missing, which modules.json calls for. Copy the whole model.")
    else:
        folder = _cached(model) or _download(model)
        if missing_settings(folder):
            _complete(model, folder)
    if missing := _missing(folder):
        raise ModelError(f"{model} has no {missing}. Give a text encoder, as `save_pretrained` writes one.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise ModelError(f"The config.json of {model} is damaged ({error}). Save the model again.") from None
    if not isinstance(config, dict) or config.get("is_encoder_decoder") or "vocab_size" not in config:
        raise ModelError(f"{model} is not a text encoder. Choose one such as google-bert/bert-base-cased.")
    if SAVED_BY_AUTOAUG in config:  # Its last layer may only pool, and could not be trained.
        raise ModelError(
            f"{model} is a finished classifier, which can't be trained further. Give the encoder that it "
            "was made from, and train on all your rows."
        )
    if config.get("model_type") in BERT_FAMILY and config.get("position_embedding_type") not in (
        None,
        "absolute",
    ):
        # transformers would run it with absolute positions all the same.
        raise ModelError(
            f"{model} needs code of its own for its {config['position_embedding_type']} positions, which "
            "autoaug never runs. Choose another model."
        )
    read_settings(folder)
    half = config.get("dtype", config.get("torch_dtype")) in ("float16", "bfloat16")
    parameters = sum(path.stat().st_size for path in _weights(folder)) // (2 if half else 4)
    embeddings = config["vocab_size"] * config.get("hidden_size", config.get("dim", 0))
    layers = config.get("num_hidden_layers") or config.get("n_layers") or 0
    checkpoint = Checkpoint(model, folder, layers, parameters, max(parameters - embeddings, 1))
    check_weights(folder, config, _weights(folder), checkpoint.files)
    return checkpoint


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


@functools.cache
def _complete(model: str, folder: Path) -> None:
    """Fetch the sub-folders of a model that was cached without them. Offline, it is used as it is."""
    with suppress(ModelError, StorageError):
        _download(model, revision=folder.name)
    if lacking := missing_settings(folder):
        note(
            f"{model} is in the cache without {lacking.relative_to(folder)}, which could not be downloaded. "
            "Until it can be, a text's vector is the mean of its tokens."
        )


def _download(model: str, revision: str | None = None) -> Path:
    from huggingface_hub import model_info, snapshot_download

    def fetch(names: list[Path]) -> Path:
        wanted = [name.as_posix() for name in names]
        return Path(snapshot_download(model, revision=revision, allow_patterns=wanted))

    try:
        with explaining_disk_errors("HF_HOME"):
            listed = model_info(model, revision=revision, timeout=_HUB_SECONDS).siblings or ()
            names = [Path(each.rfilename) for each in listed]
            wanted = _wanted(names, Path(), _OTHER_FILES)
            folder = fetch(wanted)
            # Only modules.json tells which sub-folders matter. Others hold the model in other formats.
            places = [place.relative_to(folder) for place in module_folders(folder)]
            inner = [name for place in places for name in _wanted(names, place, ("config.json",))]
            return fetch(wanted + inner) if inner else folder
    except (ModelError, StorageError):
        raise
    except Exception as error:  # The Hub client raises its own errors and those of its HTTP library.
        raise ModelError(
            f"The model {model!r} is not a folder, is not in the cache, and could not be downloaded from the "
            f"Hugging Face Hub ({type(error).__name__}). Check the name and your connection."
        ) from None


def _wanted(names: list[Path], place: Path, others: tuple[str, ...]) -> list[Path]:
    """The files in one folder of a repository: its weights in one format, and those of the other kinds."""
    here = [name for name in names if name.parent == place]
    weights = next((kind for kind in _WEIGHTS if any(name.match(kind) for name in here)), _WEIGHTS[0])
    return [name for name in here if any(name.match(kind) for kind in (weights, *others))]
