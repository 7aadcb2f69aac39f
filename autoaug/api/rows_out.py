"""The rows that a model was trained on, as a file for other trainers."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from autoaug.data.columns.names import ADDED_BY_TRAIN, are_as_train_writes
from autoaug.data.formats.writing import checked_output, write_chunks
from autoaug.data.tasks import Task
from autoaug.errors import DataError
from autoaug.policy.augmented import AugmentedRows


def checked_rows_file(path: str | os.PathLike[str], inputs: Sequence[object], folder: Path) -> Path:
    """Refuse, before any training, a path that can't be written or that would cost a file."""
    target = checked_output(path, inputs, "train --rows-out", are_as_train_writes, "--rows-out")
    place = target.resolve()
    folders = [Path(each).expanduser() for each in inputs if isinstance(each, str | os.PathLike)]
    if target.exists() and any(place.is_relative_to(each.resolve()) for each in folders):
        raise DataError(f"{target} is a part of the data, and would be lost. Name another with --rows-out.")
    if place.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(place):
        raise DataError(
            f"--rows-out would put your texts into the model's folder {folder}, and so hand them to "
            "everyone who gets the model. Name a file outside it."
        )
    try:
        tempfile.TemporaryFile(dir=next(each for each in place.parents if each.exists())).close()
    except OSError as error:
        raise DataError(f"Can't write {target}: {error.strerror}. Name another with --rows-out.") from None
    return target


def write_rows(target: Path, rows: AugmentedRows, task: Task) -> None:
    labels = [
        task.shape.label_cell(each, task.classes) if isinstance(each, tuple | list) else each
        for each in rows.labels
    ]
    pairs = {"text_pair": rows.pairs} if any(rows.pairs) else {}
    # An extra row's number is in another file, and would tie it to a labelled row that has the same.
    sources = [None if each == "extra" else row for row, each in zip(rows.source, rows.origins, strict=True)]
    added = [rows.origins, rows.weights, pd.array(sources, dtype="Int64"), rows.ops, rows.targets]
    columns = {"text": rows.texts, **pairs, "label": labels, **dict(zip(ADDED_BY_TRAIN, added, strict=True))}
    write_chunks(target, [pd.DataFrame(columns)])
