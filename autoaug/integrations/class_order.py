"""Which class each position of a target stands for, when a data set or a model has its own order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from autoaug.data.labels.spelling import ClassMatcher
from autoaug.data.labels.tags import are_flags, has_several
from autoaug.data.rows import Label
from autoaug.data.tasks import MultiLabel, task_of
from autoaug.errors import PolicyError
from autoaug.policy import inputs
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.policy import Policy


@dataclass(frozen=True)
class ClassOrder:
    classes: tuple[Label, ...] | None  # As `classes=` takes them. None leaves the order to the policy.
    tagged: bool = False  # Each label is a list of tags.
    ids: bool = False  # Labels are positions in `classes`, even where the classes are called "1" to "5".

    def augment(self, policy: Policy, texts: Any, labels: list[Label], **options: Any) -> AugmentedRows:
        named = self._named(labels)
        return self._numbered(policy.augment(texts, named, classes=self.classes, **options))

    def class_rows(self, policy: Policy, labels: list[Label]) -> AugmentedRows:
        return self._numbered(policy.class_rows(self._named(labels), classes=self.classes))

    def plain(self, labels: Sequence[Label]) -> list[Label]:
        """Unless the labels are tags, a list of one is that label."""
        return list(labels) if self.tagged else list(map(_only_label, labels))

    def _named(self, labels: list[Label]) -> list[Label]:
        labels = self.plain(labels)
        if not self.ids:
            return labels
        names: dict[Label, Label] = dict(enumerate(self.classes or ()))
        try:
            return [names[label] for label in labels]
        except KeyError as error:
            raise PolicyError(
                f"The label {error.args[0]!r} is not a class id from 0 to {len(names) - 1}. "
                "Drop the rows that have no label, and number the classes from 0."
            ) from None

    def _numbered(self, rows: AugmentedRows) -> AugmentedRows:
        if not self.ids:
            return rows
        ids = {name: index for index, name in enumerate(rows.classes)}
        return replace(rows, labels=[ids[label] for label in rows.labels])


def class_order(
    policy: Policy,
    labels: Sequence[Label],
    classes: Any = None,
    *,
    feature: Any = None,
    model: Any = None,
) -> ClassOrder:
    """From `classes`, a `ClassLabel` feature and a Hugging Face model, which must not disagree."""
    given = None if classes is None else tuple(inputs.as_labels(classes, "classes"))
    config = getattr(model, "config", None)
    width = getattr(config, "num_labels", None)
    problem_type = getattr(config, "problem_type", None)
    tagged = are_tags(policy, labels, problem_type)
    _refuse_another_task(problem_type, tagged)
    feature = getattr(feature, "feature", feature)  # That of a list's items.
    if width == 1 and not given and not tagged:
        return ClassOrder(())

    in_data = _meaningful(getattr(feature, "names", ()))
    in_model = _meaningful([name for _, name in sorted((getattr(config, "id2label", None) or {}).items())])
    sources = {"classes=": given, "the ClassLabel column": in_data, "the model's id2label": in_model}
    known = [(source, names) for source, names in sources.items() if names is not None]
    for source, other in known[1:]:
        _refuse_another_order(*known[0], source, other)
    if tagged:
        return ClassOrder(known[0][1] if known else _tags(policy, labels, width), tagged=True)
    numbers = not any(isinstance(_only_label(label), str) for label in labels)
    if not known and width and numbers:
        return ClassOrder(_unnamed(policy, width), ids=True)
    if not known:
        return (
            ClassOrder(_unnamed(policy, len(feature.names)), ids=True)
            if _has_ids(feature)
            else ClassOrder(None)
        )

    _, names = known[0]
    return ClassOrder(names, ids=bool(names) and numbers and (bool(width) or _has_ids(feature)))


def are_tags(policy: Policy, labels: Sequence[Label], problem_type: str | None = None) -> bool:
    """Lists are, if some row has two, or if the model or the policy is multi-label."""
    lists = {tuple(label) for label in labels if isinstance(label, list | tuple)}
    is_expected = problem_type == MultiLabel.problem_type or isinstance(policy.record.task, MultiLabel)
    return bool(lists) and (is_expected or are_flags(lists) or any(map(has_several, lists)))


def _only_label(label: Label) -> Label:
    if not isinstance(label, list | tuple):
        return label
    if not label:
        raise PolicyError(
            "A row has an empty list of labels. No row has two, so these are plain classes, and that row has "
            "no label. Drop such rows, or use a multi-label policy or model."
        )
    return label[0]


def check_width(classes: Sequence[Label], model: Any) -> None:
    width = getattr(getattr(model, "config", None), "num_labels", None)
    needed = task_of(classes).outputs
    if width not in (None, needed):
        what = f"There are {needed} classes" if classes else "The labels are scores"
        raise PolicyError(f"{what}, but the model has {width} outputs. Load it with num_labels={needed}.")


def _refuse_another_task(problem_type: str | None, tagged: bool) -> None:
    if problem_type == MultiLabel.problem_type and not tagged:
        raise PolicyError("The model is multi-label, and each row has one label. Give lists of tags.")
    if tagged and problem_type not in (None, MultiLabel.problem_type):
        raise PolicyError(
            f"The labels are lists of tags. Load the model with problem_type={MultiLabel.problem_type!r}."
        )


def _tags(policy: Policy, labels: Sequence[Any], width: int | None) -> tuple[Label, ...]:
    """Where nothing names them in order."""
    if are_flags(labels):
        return _unnamed(policy, len(labels[0]))
    tags = list(dict.fromkeys(tag for label in labels for tag in label))
    if width and not any(isinstance(tag, str) for tag in tags):
        return _unnamed(policy, width)
    return policy.class_rows(tags).classes


def _has_ids(feature: Any) -> bool:
    return hasattr(feature, "names")


def _meaningful(names: Sequence[Label]) -> tuple[Label, ...] | None:
    """None for the names that the libraries make up when they are given a count."""
    made_up = all(name in (f"LABEL_{index}", str(index)) for index, name in enumerate(names))
    return None if made_up else tuple(names)


def _unnamed(policy: Policy, count: int) -> tuple[Label, ...]:
    """Smoothing treats all classes alike, so bare ids will do, unless rows are made from the names."""
    ids = tuple(range(count))
    if {*map(str, policy.classes)} != {*map(str, ids)} and policy.classes and policy.class_rows():
        raise PolicyError(
            "This policy adds rows made from class names, and nothing says which id is which class. "
            f"Pass classes=[...] with {list(policy.classes)[:30]} in the order of your ids."
        )
    return ids


def _refuse_another_order(first: str, names: Sequence[Label], second: str, others: Sequence[Label]) -> None:
    matcher = ClassMatcher(names)
    moved = any(matcher.index(name) not in (None, index) for index, name in enumerate(others))
    if moved or len(names) != len(others):
        raise PolicyError(
            f"The classes are {list(names)[:30]} in {first}, but {list(others)[:30]} in {second}. "
            "Give both the same classes in the same order."
        )
