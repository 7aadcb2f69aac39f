"""Which rows a saved model was trained on.

Hashes show whether a text was in the data, so they stay in the trainer's own autoaug home, and never go into
the model's folder, which gets shared.
"""

from pathlib import Path

from autoaug.data.rows import Rows, digest
from autoaug.storage import home, write_atomically
from autoaug.training.card import Card


def remember(card: Card, rows: Rows) -> None:
    _file(card).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(_file(card), "\n".join(sorted(set(map(digest, rows.identities())))))


def were_trained_on(card: Card, rows: Rows) -> list[bool] | None:
    """None for a model that was trained somewhere else, or by an earlier version."""
    try:
        seen = set(_file(card).read_text(errors="replace").split())
    except OSError:
        return None
    return [digest(identity) in seen for identity in rows.identities()]


def _file(card: Card) -> Path:
    """Named after the weights, so that the model's folder may be moved."""
    return home() / "trained-rows" / digest(card.checksums.get("model.safetensors"))
