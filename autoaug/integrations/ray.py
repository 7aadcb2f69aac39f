"""A policy on a Ray Data `Dataset`. Workers are sent all that they need: no registry, and no WordNet."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import ray.data

from autoaug.data.columns.finding import Columns
from autoaug.edits.operations import NEED_FITTING
from autoaug.errors import PolicyError, offer
from autoaug.integrations import tables
from autoaug.integrations.class_order import ClassOrder, are_tags, check_width, class_order
from autoaug.policy import inputs
from autoaug.policy.methods import text_operations
from autoaug.policy.policy import Policy
from autoaug.registry.loading import load
from autoaug.registry.references import Location, PolicyReference

__all__ = ["augment_dataset"]

_BATCH_ROWS = 4096


def augment_dataset(
    policy: PolicyReference | Policy,
    dataset: ray.data.Dataset,
    *,
    epochs: int | range = 1,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    row_id: str | None = None,
    classes: Any = None,
    model: Any = None,
    seed: int = 0,
    text_only: bool = False,
    registry: Location = None,
) -> ray.data.Dataset:
    """Each of `epochs` with its own edits, with the columns `target`, `op` and `epoch` added.

    A row's edits depend on its `row_id` column, or else on its text, and never on its block or its worker.
    Targets follow the order of `classes`, else that of a Hugging Face `model`, else the policy's.
    """
    policy = load(policy, registry)
    epochs = epochs if isinstance(epochs, range) else range(inputs.as_whole(epochs, "epochs"))
    if not epochs:
        raise PolicyError("epochs must be at least 1.")
    sample = next(_batches(dataset.limit(tables.SAMPLE_ROWS)), None)
    if sample is None:
        raise PolicyError("There are no training rows to augment.")
    tables.refuse_tokens(sample.column_names)
    if row_id not in (None, *sample.column_names):
        raise PolicyError(
            f"row_id=: there is no column {row_id!r}. {offer(str(row_id), sample.column_names)}"
        )
    columns = tables.find_roles(sample, text, text_pair, label)
    texts, labels, pairs = tables.read_roles(sample, columns)
    labels = inputs.as_labels(labels, "labels")

    # Lists of one label are tags after all if a later row has two.
    may_be_tags = any(isinstance(label, list | tuple) for label in labels) and not are_tags(policy, labels)
    are_known = (policy.classes or classes is not None) and not may_be_tags
    is_enough = len(sample) < tables.SAMPLE_ROWS or are_known
    seen = labels if is_enough else _distinct(dataset, str(columns.label))
    order = class_order(policy, seen, classes, model=model)
    if order.classes is None:
        order = ClassOrder(policy.class_rows(order.plain(seen)).classes)
    check_width(order.classes or (), model)
    # Trying the policy here shows a mistake before any worker starts, and loads its synonym table.
    order.augment(policy, texts[:0], labels[:0], text_only=text_only)
    named = order.class_rows(policy, labels)
    if text_operations(policy.method) & NEED_FITTING:
        sides = [columns.text] if pairs is None else [columns.text, str(columns.text_pair)]
        batches = _batches(dataset.select_columns(sides))
        corpus = [text for batch in batches for side in batch.columns for text in side.to_pylist()]
        policy = policy.fit(sorted(inputs.as_texts(corpus, "texts")))

    augment = _Augment(policy, order, columns, row_id, epochs, seed, text_only)
    augmented = dataset.map_batches(augment.batch, batch_size=_BATCH_ROWS, batch_format="pyarrow")
    if pairs is not None or not named:
        return augmented
    extra = tables.augmented_table(sample, columns, named)
    return augmented.union(ray.data.from_arrow(pa.concat_tables(_dated(extra, epoch) for epoch in epochs)))


@dataclass(frozen=True)
class _Augment:
    policy: Policy
    order: ClassOrder
    columns: Columns
    row_id: str | None
    epochs: range
    seed: int
    text_only: bool

    def batch(self, table: pa.Table) -> Iterator[pa.Table]:
        texts, labels, pairs = tables.read_roles(table, self.columns)
        contents = (
            texts if pairs is None else [f"{text}\0{pair}" for text, pair in zip(texts, pairs, strict=True)]
        )
        ids = contents if self.row_id is None else table[self.row_id].to_pylist()
        options = {"pairs": pairs, "row_ids": ids, "seed": self.seed, "text_only": self.text_only}
        for epoch in self.epochs:
            rows = self.order.augment(self.policy, texts, labels, epoch=epoch, **options)
            yield _dated(tables.augmented_table(table, self.columns, rows), epoch)


def _dated(table: pa.Table, epoch: int) -> pa.Table:
    return tables.with_column(table, "epoch", pa.repeat(epoch, len(table)))


def _batches(dataset: ray.data.Dataset) -> Iterator[pa.Table]:
    return iter(dataset.iter_batches(batch_size=_BATCH_ROWS, batch_format="pyarrow"))


def _distinct(dataset: ray.data.Dataset, column: str) -> list[Any]:
    batches = _batches(dataset.select_columns([column]))
    return list({repr(label): label for batch in batches for label in batch[column].to_pylist()}.values())
