"""From a source to clean, labelled rows."""

import os
from collections import Counter
from dataclasses import asdict

import pandas as pd

from autoaug.data.added import read_extra_rows, read_unlabeled
from autoaug.data.cleaning import labelled_rows, unlabelled_rows, with_text
from autoaug.data.columns import names
from autoaug.data.columns.finding import Columns, find_columns, other_labelled_columns, with_one_label_column
from autoaug.data.dataset import AddedRows, Dataset, Splits
from autoaug.data.formats.reading import read_table
from autoaug.data.groups.grouping import Ties, grouped
from autoaug.data.groups.ties import TieReader, made_from, without_appended_rows
from autoaug.data.labels.reading import Labelling, read_labels
from autoaug.data.matching import matched_rows
from autoaug.data.options import NO_UNLABELED, UNLABELED_WORDS, DataOptions
from autoaug.data.rows import Rows
from autoaug.data.sources.resolving import open_source
from autoaug.data.splits.splitting import split_dataset
from autoaug.data.wording import counted, listed
from autoaug.errors import DataError


def load_splits(source: object, options: DataOptions, seed: int) -> Splits:
    return split_dataset(load_dataset(source, options), options, seed)


def load_dataset(source: object, options: DataOptions) -> Dataset:
    """Read a built-in name, a file, a folder of splits, a Hub id, or rows held in memory."""
    return grouped(*_read(source, options))  # By now the tables are gone, and their memory is free.


def _read(source: object, options: DataOptions) -> tuple[Dataset, list[Ties]]:
    opened = open_source(source, options.encoding)
    given = {split: path for split in ("validation", "test") if (path := getattr(options, split)) is not None}
    tables = opened.tables | {split: read_table(path, options.encoding) for split, path in given.items()}
    notes = opened.notes + [note for table in tables.values() for note in table.attrs.get("notes", [])]

    tables = {
        split: without_appended_rows(
            table.reset_index(drop=True), "training" if split == "train" else split, notes
        )
        for split, table in tables.items()
    }
    whole = tables.pop("train")
    where = str(source) if isinstance(source, str | os.PathLike) else "the training data"
    if whole.empty:
        raise DataError(f"There are no rows in {where}. Export it again.")
    ties = TieReader(options.group, notes)
    whole, label = with_one_label_column(whole, options.label, source=where)
    columns = _training_columns(
        whole, (options.text, options.text_pair, label), ties.column_in(whole, "train"), where
    )
    assert columns.label is not None
    if options.label is None and columns.label not in whole.attrs.get("labels", ()):
        notes += _notes_on_guess(whole, columns)
    # Rows without text must have no say in the classes.
    table = with_text(whole, columns, "training", notes)
    labelling = read_labels(table, columns.label, options.task, options.label_separator)
    notes += labelling.notes
    train, places = labelled_rows(table, columns, labelling.labels)
    notes += _check_labels(train, labelling, columns.label)
    ties.read(whole, "train", places)

    blank, without_label = None, table.drop(places)
    if options.unlabeled == NO_UNLABELED or not labelling.task.takes_pseudo_labels:
        if len(without_label):
            notes.append(f"Dropped {counted(len(without_label), 'training row')} with no label.")
    elif len(without_label):
        ties.read_group(whole, "blank", without_label.index)
        blank = AddedRows(
            unlabelled_rows(without_label, columns), made_from(whole, columns, without_label.index)
        )

    others = {}
    for split, other in tables.items():
        found = matched_rows(other, split, columns, labelling, notes)
        if found and found[0]:
            others[split] = found[0]
            ties.read(other, split, found[1])
        elif split in given:
            raise DataError(f"--{split}: {given[split]} has no labelled rows. Label them, or leave it out.")
        else:
            notes.append(f"The {split} split has no labelled rows, so it is not used.")
    unlabeled = extra = None
    if options.unlabeled not in (None, *UNLABELED_WORDS):
        unlabeled = read_unlabeled(options, columns, ties, notes)
    if options.extra_rows is not None:
        extra = read_extra_rows(options, columns, labelling, ties, notes)
    dataset = Dataset(
        opened.name,
        labelling.task,
        train,
        others.get("validation"),
        others.get("test"),
        tuple(dict.fromkeys(notes)),
        {role: str(name) for role, name in asdict(columns).items() if name is not None},
        without_label=len(without_label),
        blank=blank,
        unlabeled=unlabeled,
        extra=extra,
    )
    return dataset, list(ties.found.values())


def _training_columns(
    table: pd.DataFrame, given: tuple[str | None, str | None, str | None], group: str | None, where: str
) -> Columns:
    """A column of groups is not guessed to be the text or the label, unless its name says so."""
    named = {"label", *(names.KNOWN - names.LABEL), *(names.folded(name) for name in given if name)}
    if group is not None and names.folded(group) not in named and len(table.columns) > 2:
        table = table.drop(columns=group)
    columns = find_columns(table, *given, source=where)
    if group is not None and columns.label == group:
        raise DataError(
            f"The column {group!r} holds the labels, and groups and labels need different columns. "
            "Name another with --group or --label."
        )
    return columns


def _notes_on_guess(table: pd.DataFrame, columns: Columns) -> list[str]:
    name, took = names.folded(columns.label), f"Took the labels from the column {columns.label!r}"
    if name != "label" and (others := other_labelled_columns(table, columns)):
        return [f"{took}, and not from the partly filled {listed(others)}. To use another, pass --label."]
    return [] if name in (*names.LABEL, *names.CLASS_NAME) else [f"{took}. To use another, pass --label."]


def _check_labels(train: Rows, labelling: Labelling, column: str) -> list[str]:
    """Refuse labels that nothing can be learnt from, and return notes on doubtful ones."""
    sizes = Counter(train.labels)
    fix = "Name another column with --label"
    if not sizes:
        raise DataError(f"No row has both a text and a label in the column {column!r}. {fix} or --text.")
    if len(sizes) == 1:
        cause = f"Every row has the label {listed(sizes)} in the column {column!r}. {fix}, or add rows."
        raise DataError(" ".join([cause, *labelling.notes]))
    return labelling.task.check(sizes, column)
