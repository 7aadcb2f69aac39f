"""Labelled rows, read in the terms of a model that is already trained."""

import os
from typing import Any

from autoaug.data.cleaning import normal_text
from autoaug.data.columns.cells import texts_of
from autoaug.data.columns.finding import find_columns, with_one_label_column
from autoaug.data.dataset import Dataset
from autoaug.data.groups.grouping import grouped
from autoaug.data.groups.ties import TieReader, without_appended_rows
from autoaug.data.labels.reading import match_labels, unknown_labels
from autoaug.data.rows import Rows
from autoaug.data.sources.resolving import open_source
from autoaug.data.tasks import Task
from autoaug.data.wording import counted, listed
from autoaug.errors import DataError
from autoaug.training.card import Card


def read_scored_rows(
    source: Any, task: Task, card: Card, given: dict[str, Any], group: str | None, encoding: str | None
) -> tuple[Rows, list[str]]:
    """With their groups, and with notes. `given` names the `text`, `text_pair` and `label` columns."""
    where = str(source) if isinstance(source, str | os.PathLike) else "the table"
    opened = open_source(source, encoding)
    split = next(name for name in ("test", "validation", "train") if name in opened.tables)
    notes = [*opened.notes, *opened.tables[split].attrs.get("notes", [])]
    if len(opened.tables) > 1:
        notes.append(f"Scored the {split} split. To score another, name its file.")
    table = without_appended_rows(opened.tables[split].reset_index(drop=True), "labelled", notes)
    if table.empty:
        raise DataError(f"There are no rows in {where}. Export it again.")

    known = card.columns_among(table.columns)
    text, pair, label = (given[role] or known.get(role) for role in ("text", "text_pair", "label"))
    table, label = with_one_label_column(table, label, task, where)
    columns = find_columns(table, text, pair, label, need_label=False, classes=task.classes, source=where)
    if columns.label is None:
        columns = find_columns(table, text, pair, source=where)
        notes.append(f"Took the labels from the column {columns.label!r}. To use another, pass --label.")
    if card.pairs and columns.text_pair is None:
        raise DataError("This model was trained on pairs of texts. Name the second column with --text-pair.")
    sides = [
        [normal_text(each) for each in texts_of(table[side])]
        for side in (columns.text, columns.text_pair)[: 1 + card.pairs]
    ]
    labels = match_labels(table, str(columns.label), task)
    kept = [row for row, each in enumerate(labels) if each is not None and all(side[row] for side in sides)]
    unknown = unknown_labels(table, str(columns.label), task)
    if unknown.total() > len(kept):
        raise DataError(
            f"The column {columns.label!r} of {where} holds {listed(unknown)}, but the model's labels are "
            f"{listed(task.classes)}. Spell them alike, or name another column with --label."
        )
    if not kept:
        raise DataError(f"No row of {where} has both a text and a label. Check --text and --label.")
    if unknown:
        notes.append(
            f"Left out {counted(unknown.total(), 'row')} whose label no model has: {listed(unknown)}."
        )
    if blank := len(table) - len(kept) - unknown.total():
        notes.append(f"Left out {counted(blank, 'row')} with no text or no label.")

    texts, *pairs = ([side[row] for row in kept] for side in sides)
    rows = Rows(
        texts, [each for row in kept if (each := labels[row]) is not None], pairs[0] if pairs else None
    )
    ties = TieReader(group, notes)
    ties.read(table, "train", table.index[kept])
    found = grouped(Dataset(opened.name, task, rows), list(ties.found.values()))
    return found.train, [*notes, *found.notes]
