"""What a saved model says about itself. Reading it needs no torch."""

import hashlib
import json
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import Any

from autoaug.data.columns.names import is_invented
from autoaug.data.labels.shape import LabelShape
from autoaug.data.rows import Label
from autoaug.data.tasks import TASKS, Task
from autoaug.errors import ModelError
from autoaug.schema import Frozen

CARD = "autoaug.json"
README, ONNX = "README.md", "model.onnx"
INCOMING = ".incoming-model"  # A whole new model, whose files are being copied into the folder above.
MODEL_SCHEMA_VERSION = 2
SURE_ACCURACY = 0.95  # How often predictions must be right to go unchecked.
_NEEDED_FILES = ("config.json", "model.safetensors", "tokenizer_config.json")
_VOCABULARIES = ("tokenizer.json", "*.model")


class Sure(Frozen):
    """The predictions that can go unchecked."""

    threshold: float  # Their least confidence.
    share: float  # Of the held-out rows, those that reached it.
    accuracy: float  # Of those, the ones that were right.


class Calibration(Frozen):
    rows: int  # Held-out rows: the validation rows, or else those of the folds.
    temperature: float  # The logits were divided by it. The saved weights include it.
    sure: Sure | None  # None where the rows did not show one.


class FoldScore(Frozen):
    """Of models that were trained like the saved one, but each without the rows that scored it."""

    score: float
    rows: int


class Card(Frozen):
    schema_version: int = MODEL_SCHEMA_VERSION
    classes: tuple[Label, ...]  # With their types, which `id2label` loses. Empty for regression.
    pairs: bool
    columns: dict[str, str]  # The training file's names for `text`, `text_pair` and `label`.
    label_shape: LabelShape = LabelShape()  # How that file wrote its tags, so that `predict` can do the same.
    tag_threshold: float | None = None  # A multi-label model gives each tag whose probability is above it.
    policy: str
    model: str
    recipe: dict[str, Any]
    seed: int
    labels: dict[str, int]
    added: dict[str, int] = {}  # The other rows that it trained on, by origin. Copies are those of one pass.
    metric: str
    scores: dict[str, float]  # On whichever of `validation`, `held_back` and `test` there were.
    cross_validated: FoldScore | None = None
    calibration: Calibration | None = None  # None for regression, and in format 1.
    # Saving fills these in. Format 1 has none of them.
    own_code: str | None = None  # Why `transformers` needs the code in the folder, where it does.
    readme: str | None = None  # The SHA-256 of the README.md that was written. An edited one is the user's.
    checksums: dict[str, str] = {}  # The SHA-256 of each of the model's files.
    exports: tuple[str, ...] = ()  # Files made from this model, which go when it is replaced.

    def columns_among(self, present: Container[str]) -> dict[str, str]:
        """Older models stored such names as column1, which may be a column of ids in another file."""
        return {
            role: name for role, name in self.columns.items() if name in present and not is_invented(name)
        }


def current_model(folder: Path) -> Path:
    """The folder to read a saved model from, which is another only after an interrupted save."""
    return folder / INCOMING if (folder / INCOMING).is_dir() else folder


def read_card(folder: Path) -> Card:
    try:
        content = json.loads((current_model(folder) / CARD).read_bytes())
        if content["schema_version"] > MODEL_SCHEMA_VERSION:
            raise ModelError(f"The model in {folder} was saved by a newer autoaug. Upgrade to use it.")
        return Card.model_validate(content)
    except OSError:
        raise ModelError(f"{folder} holds no {CARD}. Give a folder that `autoaug train` wrote.") from None
    except (ValueError, KeyError, TypeError):
        raise ModelError(f"{folder / CARD} is damaged. Train the model again.") from None


def read_task(folder: Path, card: Card) -> Task:
    try:
        problem_type = json.loads((current_model(folder) / "config.json").read_bytes())["problem_type"]
        return {kind.problem_type: kind for kind in TASKS.values()}[problem_type](
            card.classes, card.label_shape
        )
    except (OSError, ValueError, KeyError, TypeError):
        raise damaged(folder, "config.json can't be read") from None


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def check_files(folder: Path, card: Card) -> None:
    """transformers makes do with what it finds, and the model would then give confident nonsense."""
    for name in card.checksums or _NEEDED_FILES:
        if not (folder / name).is_file():
            raise damaged(folder, f"{name} is missing")
        if card.checksums and checksum(folder / name) != card.checksums[name]:
            raise damaged(folder, f"{name} is not the file that was saved")
    if not card.checksums and not any(any(folder.glob(kind)) for kind in _VOCABULARIES):
        raise damaged(folder, "tokenizer.json is missing")


def damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(
        f"The model in {folder} is damaged ({cause}). Copy the folder again, or train it again."
    )


def files_of_model(folder: Path) -> set[str]:
    """The names that belong to the model in this very folder, and not to the user. They need not exist."""
    names = {CARD, *_NEEDED_FILES, "tokenizer.json", "pooled_classifier.py"}
    with suppress(OSError, ValueError):
        card = Card.model_validate_json((folder / CARD).read_bytes())
        names |= {*card.checksums, *card.exports} & {file.name for file in folder.iterdir() if file.is_file()}
        if checksum(folder / README) == card.readme:
            names.add(README)
    return names
