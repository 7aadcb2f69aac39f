"""Which labelled rows an unlabelled text or an extra row belongs with.

Only a row's own links count. Following one added row to the next would join every row that any prompt showed.
"""

from collections.abc import Container, Sequence
from itertools import chain

from autoaug.data.dataset import AddedRows, Dataset
from autoaug.data.groups.grouping import copied_groups
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task


def related_groups(added: AddedRows, among: Container[int], dataset: Dataset) -> list[frozenset[int]]:
    """For each added row, the labelled groups that it copies, derives from or shares a --group value with.

    Texts are compared with the groups `among` alone, but with all their rows, also those that no split took.
    """
    parts = (
        rows.take(row for row, group in enumerate(rows.group_ids) if group in among)
        for rows in filter(None, (dataset.train, dataset.validation, dataset.test))
    )
    labelled = list(filter(None, parts))
    sources = _source_groups(added, labelled, dataset.task)
    return [
        copied.union(added.mates.get(row, ()), *(sources[text] for text in added.made_from.get(row, ())))
        for row, copied in enumerate(copied_groups(added.rows, labelled, dataset.task))
    ]


def _source_groups(added: AddedRows, labelled: Sequence[Rows], task: Task) -> dict[str, frozenset[int]]:
    """The groups of each text that a row was made from. It may be either text of a pair."""
    texts = list(dict.fromkeys(chain.from_iterable(added.made_from.values())))
    if not texts:
        return {}
    sides = [
        Rows(side, rows.labels, None, rows.group_ids)
        for rows in labelled
        for side in (rows.texts, rows.pairs)
        if side is not None
    ]
    return dict(zip(texts, copied_groups(Rows(texts, [""] * len(texts)), sides, task), strict=True))
