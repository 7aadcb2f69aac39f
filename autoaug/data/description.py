"""What was read, in figures."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from autoaug.data.dataset import Dataset, Splits
from autoaug.data.options import NO_UNLABELED, DataOptions
from autoaug.data.rows import Rows
from autoaug.data.splits.added import offered_texts
from autoaug.data.tasks import TaskName

_EXAMPLE_TEXTS = 3


@dataclass(frozen=True)
class Description:
    """Unless a field says otherwise, it is about all the training rows, before any subset is drawn."""

    name: str
    task: TaskName
    rows: int  # With a label.
    without_label: int  # Rows with a text and no label, which `rows` leaves out.
    unlabeled: int  # Those, and the texts that --unlabeled adds. 0 with `--unlabeled none`.
    unlabeled_used: int  # The sample of them that a search would use.
    extra_rows: int  # Those of --extra-rows that have a text and a known label.
    extra_rows_used: int  # Those that belong with no validation or test row.
    classes: dict[str, int]  # The rows of each class or tag, in the stored order.
    fingerprint: str
    columns: dict[str, str]
    splits: dict[str, int]  # Rows read for `train`, `validation` and `test`.
    words: dict[str, float]  # The `min`, `median` and `max` of a row.
    scores: dict[str, float] | None  # The `min`, `mean` and `max` of a regression's labels.
    duplicates: int  # Rows whose text came before.
    conflicts: int  # Texts that have more than one label.
    groups: int  # A row that belongs with no other is a group of one.
    grouped_rows: int  # Rows that share their group with another.
    largest_group: int  # Its rows.
    group_example: list[str]  # A few texts of one group; empty if no rows belong together.
    test_overlap: int  # Test rows whose text is also a training text.
    test_left_out: int  # Test rows that a search would not score, as it trains on a row of their group.
    labels: dict[str, int]  # What a search would use for `train`, `validation`, `held_back` and `test`.
    subset: dict[str, int]  # The classes of the rows that it would train on.
    folds: int  # 0 where it would have validation rows.
    notes: tuple[str, ...]


def describe(dataset: Dataset, splits: Splits, options: DataOptions) -> Description:
    train = dataset.train
    keys = train.copy_keys()
    group_sizes = Counter(train.group_ids)
    labels_of_text = Counter(key for key, _ in set(zip(keys, train.labels, strict=True)))
    words = [len(text.split()) for text in train.texts]
    if train.pairs is not None:
        words = [count + len(pair.split()) for count, pair in zip(words, train.pairs, strict=True)]

    def class_sizes(rows: Rows) -> dict[str, int]:
        sizes = dataset.task.class_sizes(Counter(rows.labels))
        return {str(label): sizes[label] for label in dataset.task.classes}

    return Description(
        name=dataset.name,
        task=dataset.task.name,
        rows=len(train),
        without_label=dataset.without_label,
        unlabeled=_unlabeled(dataset, splits, options),
        unlabeled_used=len(splits.unlabeled or ()),
        extra_rows=len(dataset.extra or ()),
        extra_rows_used=len(splits.extra or ()),
        classes=class_sizes(train),
        fingerprint=train.fingerprint,
        columns=dataset.columns,
        splits={split: len(getattr(dataset, split) or ()) for split in ("train", "validation", "test")},
        words={"min": min(words), "median": median(words), "max": max(words)},
        scores=dataset.task.label_range(train.labels),
        duplicates=len(train) - len(labels_of_text),
        conflicts=sum(count > 1 for count in labels_of_text.values()),
        groups=len(group_sizes),
        grouped_rows=sum(size for size in group_sizes.values() if size > 1),
        largest_group=max(group_sizes.values()),
        group_example=_example(train, group_sizes),
        test_left_out=len(dataset.test or ()) - len(splits.test or ()) if splits.train else 0,
        test_overlap=sum(text in labels_of_text for text in dataset.test.copy_keys()) if dataset.test else 0,
        labels=splits.label_counts,
        subset=class_sizes(splits.train),
        folds=len(splits.folds),
        notes=splits.notes,
    )


def _unlabeled(dataset: Dataset, splits: Splits, options: DataOptions) -> int:
    if options.unlabeled == NO_UNLABELED:
        return 0
    return sum(map(len, offered_texts(splits, dataset, options).values())) or dataset.without_label


def _example(rows: Rows, sizes: Counter[int]) -> list[str]:
    """From the largest group, where a wrong grouping would do most harm."""
    [(largest, size)] = sizes.most_common(1)
    group = rows.take(row for row, its_group in enumerate(rows.group_ids) if its_group == largest)
    texts = group.texts if group.pairs is None else map("{} | {}".format, group.texts, group.pairs)
    return list(dict.fromkeys(texts))[:_EXAMPLE_TEXTS] if size > 1 else []
