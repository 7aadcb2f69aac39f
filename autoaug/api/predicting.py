"""Label texts with a model that `train_model` saved."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from autoaug.api.files import checked_output
from autoaug.api.streaming import File
from autoaug.data.cells import texts_of
from autoaug.data.columns import find_columns
from autoaug.data.loading import normal_text
from autoaug.data.tables import read_chunks
from autoaug.data.writing import write_chunks
from autoaug.errors import DataError
from autoaug.training.card import Card, read_card

if TYPE_CHECKING:
    from autoaug.training.classifier import Classifier


def predict(model: File, source: Any, **options: Any) -> pd.DataFrame:
    """The rows of a file, a DataFrame or a list of texts, with `prediction` and the probabilities added."""
    return pd.concat(predictions(model, source, **options))


def predict_file(model: File, path: File, output: File, **options: Any) -> int:
    """Write what `predict` gives, in flat memory, and return the number of rows."""
    return write_chunks(checked_output(output, inputs=[path]), predictions(model, path, **options))


def predictions(
    model: File,
    source: Any,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str | None = None,
) -> Iterator[pd.DataFrame]:
    """What `predict` gives, a part at a time."""
    folder = Path(model).expanduser()
    card = read_card(folder)
    chunks = _chunks(source, encoding)
    first = next(chunks)
    sides = _text_columns(first, card, text, text_pair)

    from autoaug.training.saving import load_model

    classifier = load_model(folder, card)
    for chunk in chain([first], chunks):
        added = _predicted(
            classifier, [[normal_text(text) for text in texts_of(chunk[side])] for side in sides]
        )
        # A file that was labelled before keeps its old columns.
        while any(name in chunk.columns for name in added.columns):
            added = added.add_prefix("new_")
        yield pd.concat([chunk, added.set_axis(chunk.index)], axis=1)


def _chunks(source: Any, encoding: str | None) -> Iterator[pd.DataFrame]:
    if isinstance(source, str | os.PathLike):
        return read_chunks(source, encoding)
    return iter([source if isinstance(source, pd.DataFrame) else pd.DataFrame({"text": list(source)})])


def _text_columns(table: pd.DataFrame, card: Card, text: str | None, text_pair: str | None) -> list[str]:
    if table.empty:
        raise DataError("There are no rows to label. Export the file again.")
    known = {role: name for role, name in card.columns.items() if name in table.columns}
    text, text_pair = text or known.get("text"), text_pair or known.get("text_pair")
    columns = find_columns(table, text, text_pair, need_label=False, classes=card.classes)
    if not card.pairs:
        return [columns.text]
    if columns.text_pair is None:
        raise DataError("This model was trained on pairs of texts. Name the second column with --text-pair.")
    return [columns.text, columns.text_pair]


def _predicted(classifier: "Classifier", sides: list[list[str]]) -> pd.DataFrame:
    """A row with no text gets no prediction."""
    count = len(sides[0])
    kept = [row for row in range(count) if all(side[row] for side in sides)]
    texts, *pairs = ([side[row] for row in kept] for side in sides)
    logits = classifier.logits(texts, pairs[0] if pairs else None).cpu().double()
    if classes := classifier.task.classes:
        chances = logits.softmax(dim=1).numpy().round(6)
        table = pd.DataFrame(chances, kept, [f"probability_{label}" for label in classes])
        labels = pd.Series([classes[index] for index in logits.argmax(dim=1).tolist()], kept, dtype=object)
        table = pd.concat(
            [pd.DataFrame({"prediction": labels, "confidence": chances.max(axis=1)}), table], axis=1
        )
    else:
        table = pd.DataFrame({"prediction": logits[:, 0].numpy().round(6)}, kept)
    return table.reindex(range(count))
