"""Reading another table in the columns and the classes of the training rows."""

from collections.abc import Sequence

import pandas as pd

from autoaug.data.cleaning import labelled_rows, with_text
from autoaug.data.columns import names
from autoaug.data.columns.finding import Columns, find_columns, with_one_label_column
from autoaug.data.labels.reading import Labelling, match_labels, unknown_labels
from autoaug.data.rows import Label, Rows
from autoaug.data.wording import counted, listed
from autoaug.errors import DataError


def same_columns(
    table: pd.DataFrame, split: str, known: Sequence[str | None], classes: tuple[Label, ...]
) -> Columns:
    present = {names.folded(name) for name in table.columns}
    same = [name if name is not None and names.folded(name) in present else None for name in known]
    return find_columns(table, *same, need_label=False, classes=classes, source=f"the {split} split")


def check_pairs(columns: Columns, split: str, trained: Columns) -> None:
    if (columns.text_pair is None) != (trained.text_pair is None):
        raise DataError(
            f"Only one of the training and {split} splits has pairs of texts. Give both the same columns."
        )


def matched_rows(
    whole: pd.DataFrame, split: str, trained: Columns, labelling: Labelling, notes: list[str]
) -> tuple[Rows, pd.Index] | None:
    """Validation, test or extra rows, and their places in the table. None if it has no column of labels."""
    if whole.empty:
        return None
    task, classes = labelling.task, labelling.task.classes
    whole, tags = with_one_label_column(whole, None, task, f"the {split} split")
    columns = same_columns(whole, split, (trained.text, trained.text_pair, tags or trained.label), classes)
    if columns.label is None:
        return None
    check_pairs(columns, split, trained)
    table = with_text(whole, columns, split, notes)
    labels = match_labels(table, columns.label, task)
    # -1 is the usual mark of a hidden label, unless it fits among the training labels.
    if set(labels) == {-1} or not any(isinstance(x, int | float) and x < 0 for x in labelling.labels):
        labels = [None if label == -1 else label for label in labels]
    rows, places = labelled_rows(table, columns, labels)
    if unknown := unknown_labels(table, columns.label, task):
        # Old data may be mostly of classes that are gone. A score on a minority of its file would mislead.
        if not rows or (split != "extra" and unknown.total() > len(rows)):
            raise DataError(
                f"The {split} rows have the labels {listed(unknown)}, but the training rows have "
                f"{listed(classes)}. Spell them alike in both."
            )
        dropped = counted(unknown.total(), f"{split} row")
        notes.append(f"Dropped {dropped} whose label no training row has: {listed(unknown)}.")
    if (missing := len(table) - len(rows) - unknown.total()) > 0:
        notes.append(f"Dropped {counted(missing, f'{split} row')} with no label.")
    return rows, places
