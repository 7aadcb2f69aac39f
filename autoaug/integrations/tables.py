"""Augmented rows as Arrow tables, which Hugging Face `datasets` and Ray Data both hold."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from autoaug.data.columns.finding import Columns, find_columns, in_python_terms
from autoaug.errors import DataError, PolicyError
from autoaug.policy.augmented import AugmentedRows

SAMPLE_ROWS = 2000


def find_roles(sample: pa.Table, text: str | None, text_pair: str | None, label: str | None) -> Columns:
    """The columns that are named, and the obvious ones for the rest."""
    if {"target", "op"} <= set(sample.column_names):
        raise PolicyError(
            "These rows are augmented already: they have `target` and `op`. Pass the originals."
        )
    # The libraries train on these columns, even where another one spells the classes out.
    label = label or next((name for name in ("label", "labels") if name in sample.column_names), None)
    plain = [
        field.name for field in sample.schema if field.name == label or not pa.types.is_nested(field.type)
    ]
    try:
        return find_columns(
            sample.select(plain).to_pandas(), text, text_pair, label, source="the training data"
        )
    except DataError as error:
        raise in_python_terms(error) from None


def read_roles(table: pa.Table, columns: Columns) -> list[Any]:
    """The texts, the labels, and the pairs or None."""
    names = (columns.text, columns.label, columns.text_pair)
    return [None if name is None else table[name].to_pylist() for name in names]


def refuse_tokens(names: Iterable[str]) -> None:
    if "input_ids" in names:
        raise PolicyError(
            "These rows are tokenized, so each copy would keep the tokens of its original. Augment first, or "
            "use autoaug.integrations.transformers.apply_policy with a Trainer."
        )


def augmented_table(table: pa.Table, columns: Columns, rows: AugmentedRows) -> pa.Table:
    """Copies keep their row's other columns, and rows from class names leave them empty."""
    taken = table.take(pa.array(rows.source, pa.int64()))
    result = dict(zip(taken.column_names, taken.columns, strict=True))
    labels: list[Any] = rows.labels
    if pa.types.is_nested(table.schema.field(columns.label).type):  # Plain classes may come as lists of one.
        labels = [label if isinstance(label, list | tuple) else [label] for label in labels]
    for name, values in (
        (columns.text, rows.texts),
        (columns.text_pair, rows.pairs),
        (columns.label, labels),
    ):
        if name is not None:
            result[name] = pa.array(values, table.schema.field(name).type)
    targets = pa.array(rows.targets, pa.list_(pa.float64()) if rows.classes else pa.float64())
    augmented = with_column(pa.table(result), "target", targets)
    return with_column(augmented, "op", pa.array(rows.ops, pa.string()))


def with_column(table: pa.Table, name: str, values: pa.Array) -> pa.Table:
    """The user's own column of that name is kept."""
    return (
        with_column(table, f"augmented_{name}", values)
        if name in table.column_names
        else table.append_column(name, values)
    )
