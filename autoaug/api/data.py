"""Look at a data set as a search would read it."""

from typing import Any

from autoaug.config.files import validated
from autoaug.data.description import Description, describe
from autoaug.data.loading import load_dataset
from autoaug.data.options import DataOptions
from autoaug.data.rows import Splits
from autoaug.data.splitting import split_dataset
from autoaug.errors import DataError

_READING_OPTIONS = {"text", "text_pair", "label", "validation", "test", "task", "encoding"}


def describe_data(dataset: object, *, seed: int = 0, **options: Any) -> Description:
    """Rows, classes, lengths and problems, and the labels that a search with these options would use."""
    chosen = validated(DataOptions, options, "The options")
    read = load_dataset(dataset, chosen)
    try:
        splits = split_dataset(read, chosen, seed)
    except DataError as error:
        if chosen.model_dump(exclude_none=True, exclude=_READING_OPTIONS):
            raise
        # No split was asked for, and the figures show the user why there can be none.
        notes = (*read.notes, f"A search would stop here: {error}")
        splits = Splits(read.name, read.task, read.classes, read.train.take([]), notes=notes)
    return describe(read, splits)
