"""Look at a data set as a search would read it."""

from collections.abc import Iterable, Sequence
from os import PathLike

from autoaug.config.files import validated
from autoaug.data.dataset import Splits
from autoaug.data.description import Description, describe
from autoaug.data.loading import load_dataset
from autoaug.data.options import DRAWING, DataOptions
from autoaug.data.splits.splitting import split_dataset
from autoaug.data.tasks import TaskName
from autoaug.errors import DataError


def describe_data(
    dataset: object,
    *,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    group: str | None = None,
    task: TaskName | None = None,
    encoding: str | None = None,
    validation: str | PathLike[str] | None = None,
    test: str | PathLike[str] | None = None,
    unlabeled: str | PathLike[str] | Iterable[str] | None = None,
    extra_rows: object = None,
    seed: int = 0,
    n: int | None = None,
    shots: int | None = None,
    imbalance: float | None = None,
    largest_class: int | None = None,
    folds: int | None = None,
    validation_rows: float | None = None,
) -> Description:
    """Rows, classes, groups and problems, and the labels that a search with these options would use.

    Args:
        dataset: A built-in name, a file, a folder of splits, a Hub id, or rows in memory.
        text: The column of texts, where it is not obvious.
        text_pair: The column of second texts, for pairs.
        label: The column of labels, where it is not obvious, or a list with a column for each tag.
        label_separator: The mark between the tags of one cell, such as "|".
        group: A column whose equal values mark rows that must stay on one side of every split.
        task: "classification", "multi-label" or "regression". By default it is told from the labels.
        encoding: The encoding of the files, such as "cp1250".
        validation: A file of rows that choose among trials.
        test: A file of rows that only measure the result.
        unlabeled: A file or a list of texts to learn from, besides the rows whose label is blank. "rest" adds
            the rows that a subset left, with their labels hidden. "none" uses no unlabelled text at all.
        extra_rows: More labelled rows, for training only: a file, a DataFrame or (texts, labels).
        seed: Decides which rows are drawn.
        n: Train on a subset of this many rows, with the classes in proportion.
        shots: Train on this many rows of each class.
        imbalance: Train on a subset whose largest class is this many times its smallest.
        largest_class: The rows of the largest class, with `imbalance`.
        folds: Cross-validate in this many folds, and use no validation rows.
        validation_rows: How many rows validate: a count, or a share of the training rows.
    """
    given = {name: value for name, value in locals().items() if name in DataOptions.model_fields}
    chosen = validated(DataOptions, given, "The options")
    read = load_dataset(dataset, chosen)
    try:
        splits = split_dataset(read, chosen, seed)
    except DataError as error:
        if chosen.model_dump(exclude_none=True, include={*DRAWING, "unlabeled", "extra_rows"}):
            raise
        # No split was asked for, and the figures show the user why there can be none.
        notes = (*read.notes, f"A search would stop here: {error}")
        splits = Splits(read.name, read.task, read.train.take([]), notes=notes)
    return describe(read, splits, chosen)
