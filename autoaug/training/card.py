"""What a saved model says about itself. Reading it needs no torch."""

import json
from pathlib import Path
from typing import Any

from autoaug.data.rows import Label
from autoaug.errors import ModelError
from autoaug.schema import Frozen

CARD = "autoaug.json"
MODEL_SCHEMA_VERSION = 1


class Card(Frozen):
    schema_version: int = MODEL_SCHEMA_VERSION
    classes: tuple[Label, ...]  # With their types, which `id2label` loses. Empty for regression.
    pairs: bool
    columns: dict[str, str]  # The training file's names for `text`, `text_pair` and `label`.
    policy: str
    model: str
    recipe: dict[str, Any]
    seed: int
    labels: dict[str, int]
    metric: str
    scores: dict[str, float]  # On whichever of `validation`, `held_back` and `test` there were.


def read_card(folder: Path) -> Card:
    try:
        content = json.loads((folder / CARD).read_bytes())
        if content["schema_version"] > MODEL_SCHEMA_VERSION:
            raise ModelError(f"The model in {folder} was saved by a newer autoaug. Upgrade to use it.")
        return Card.model_validate(content)
    except OSError:
        raise ModelError(f"{folder} holds no {CARD}. Give a folder that `autoaug train` wrote.") from None
    except (ValueError, KeyError, TypeError):
        raise ModelError(f"{folder / CARD} is damaged. Train the model again.") from None
