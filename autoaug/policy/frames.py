"""`augment` for a DataFrame."""

from collections.abc import Callable, Sequence

import pandas as pd

from autoaug.data.columns.finding import find_columns, in_python_terms, with_one_label_column
from autoaug.data.formats.reading import read_export
from autoaug.data.labels.tag_columns import without_tag_lists
from autoaug.data.rows import Label
from autoaug.errors import DataError
from autoaug.policy.augmented import AugmentedRows


def augment_frame(
    augment: Callable[..., AugmentedRows],
    frame: pd.DataFrame,
    classes: Sequence[Label],
    text: str | None,
    text_pair: str | None,
    label: str | Sequence[str] | None,
) -> pd.DataFrame:
    """Copies keep their row's other columns. `source` is that row's position in `frame`."""
    width = len(frame.columns)
    try:
        frame, label = with_one_label_column(frame, label, source="the DataFrame")
        columns = find_columns(
            frame, text, text_pair, label, need_label=False, classes=classes, source="the DataFrame"
        )
    except DataError as error:
        raise in_python_terms(error) from None
    if (
        columns.label is not None
        and label is None
        and (found := read_export(frame.copy()))
        and found[1].left_out
    ):
        raise DataError(
            f"This DataFrame is an export of {found[0]}, and not every answer in it was accepted. Pass the "
            "file to autoaug.augment_file, or keep the accepted rows and name the column with label=."
        )
    rows = augment(
        frame[columns.text],
        None if columns.label is None else frame[columns.label],
        pairs=None if columns.text_pair is None else frame[columns.text_pair],
    )

    result = frame.reset_index(drop=True)
    if None in rows.source:  # Empty cells would turn whole numbers into floats, which round long ids.
        whole = result.select_dtypes(["integer", "bool"]).columns
        result[whole] = result[whole].convert_dtypes()
    result = result.reindex([-1 if index is None else index for index in rows.source]).reset_index(drop=True)
    result[columns.text] = rows.texts
    if columns.text_pair is not None:
        result[columns.text_pair] = rows.pairs
    added = {"source": pd.array(rows.source, dtype="Int64"), "op": pd.Series(rows.ops, dtype=object)}
    if columns.label is not None:
        if None in rows.source:
            result[columns.label] = rows.labels
        added["target"] = pd.Series(rows.targets)
    if len(frame.columns) > width:
        new = [index is None for index in rows.source]
        result = without_tag_lists(result, str(label), frame.attrs["shapes"][label], new)
    for name, values in added.items():
        while name in result.columns:
            name = f"augmented_{name}"
        result[name] = values
    result.attrs["classes"] = list(rows.classes)
    return result
