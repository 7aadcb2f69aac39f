"""Reading the rows that serve for training only: unlabelled texts, and extra labelled rows."""

from dataclasses import astuple, replace

import pandas as pd

from autoaug.data.cleaning import unlabelled_rows, with_text
from autoaug.data.columns import names
from autoaug.data.columns.cells import columns_table
from autoaug.data.columns.finding import Columns
from autoaug.data.dataset import AddedRows
from autoaug.data.formats.reading import read_table
from autoaug.data.groups.ties import TieReader, made_from, source_text_column, without_appended_rows
from autoaug.data.labels.reading import Labelling
from autoaug.data.limits import MOST_EXTRA_ROWS
from autoaug.data.matching import check_pairs, matched_rows, same_columns
from autoaug.data.options import DataOptions
from autoaug.errors import DataError


def read_unlabeled(options: DataOptions, trained: Columns, ties: TieReader, notes: list[str]) -> AddedRows:
    """The file or the list of `--unlabeled`. Any labels that the file has are not read."""
    given = options.unlabeled
    where = given if isinstance(given, str) else "the list"
    whole = read_table(given, options.encoding) if isinstance(given, str) else pd.DataFrame({"text": given})
    table = whole = _tidied(whole, "unlabelled", notes)
    if not table.empty:
        # The place where training texts happened to be found says nothing: here that column may hold ids.
        is_guessed = options.text is None and names.is_invented(trained.text)
        known = () if is_guessed else astuple(trained)
        table = _without_sources(whole, trained)
        columns = replace(same_columns(table, "unlabelled", known, ()), label=None)
        check_pairs(columns, "unlabelled", trained)
        table = with_text(table, columns, "unlabelled", notes)
    if table.empty:
        raise DataError(f"--unlabeled: {where} has no texts. Give some, or leave it out.")
    if isinstance(given, str):
        ties.read_group(whole, "unlabeled", table.index)
    rows = unlabelled_rows(table, columns)
    return AddedRows(rows, made_from(whole, columns, table.index))


def read_extra_rows(
    options: DataOptions, trained: Columns, labelling: Labelling, ties: TieReader, notes: list[str]
) -> AddedRows:
    """The rows of `--extra-rows`, in the classes of the training rows."""
    given = options.extra_rows
    assert given is not None
    where = given if isinstance(given, str) else "the table"
    whole = read_table(given, options.encoding) if isinstance(given, str) else columns_table(given)
    if len(whole) > MOST_EXTRA_ROWS:
        raise DataError(
            f"--extra-rows: {where} has {len(whole):,} rows, and the limit is {MOST_EXTRA_ROWS:,}. "
            "Give a sample of them."
        )
    whole = _tidied(whole, "extra", notes)
    table = _without_sources(whole, trained)
    found = matched_rows(table, "extra", trained, labelling, notes)
    if not (found and found[0]):
        raise DataError(
            f"--extra-rows: {where} has no labelled rows. Put their labels in a column named label. "
            "Texts without labels are for --unlabeled."
        )
    rows, places = found
    ties.read_group(whole, "extra", places)
    columns = same_columns(table, "extra", astuple(trained), labelling.task.classes)
    return AddedRows(rows, made_from(whole, columns, places))


def _tidied(table: pd.DataFrame, split: str, notes: list[str]) -> pd.DataFrame:
    notes += table.attrs.get("notes", [])
    return without_appended_rows(table.reset_index(drop=True), split, notes)


def _without_sources(table: pd.DataFrame, trained: Columns) -> pd.DataFrame:
    """The texts that rows were made from must not be taken for the rows' own."""
    column = source_text_column(table, trained)
    return table if column is None or len(table.columns) == 1 else table.drop(columns=column)
