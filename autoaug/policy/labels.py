"""The task of one call to a policy, with the user's labels matched to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autoaug.data.labels.placeholders import placeholders
from autoaug.data.labels.tags import are_flags, has_several, joined_tags
from autoaug.data.rows import Label
from autoaug.data.tasks import MultiLabel, Regression, Task, task_of
from autoaug.data.wording import listed
from autoaug.errors import PolicyError


@dataclass(frozen=True)
class Labelling:
    task: Task
    labels: list[Label]  # As the task writes them.
    spellings: list[Any]  # For each class, the label of a row that has it, as this user writes labels.


def match(labels: Sequence[Any], stored: Task | None, given: Task | None, batch: bool) -> Labelling:
    """The caller's task, else the policy's, else the one that the labels show."""
    task = given or stored
    if not {list, tuple}.isdisjoint(map(type, labels)):
        task = _task_of_lists(labels, task, given is not None, batch)
        if not isinstance(task, MultiLabel):
            return _lists_of_one(labels, task, batch)
    task = task or _infer(labels, batch)
    return Labelling(task, *task.match_given(labels, by_caller=given is not None))


def _task_of_lists(labels: Sequence[Any], task: Task | None, by_caller: bool, batch: bool) -> Task | None:
    """With `classes=`, lists are tags whatever one batch holds. Without, some row must have two."""
    if isinstance(task, MultiLabel):
        return task
    if task and by_caller and task.classes:
        return MultiLabel(task.classes)
    rows = [_tags(label) for label in labels]
    if task is None and are_flags(rows):
        return MultiLabel(tuple(range(len(rows[0]))))
    if task is None and any(map(has_several, rows)):
        return MultiLabel(_infer([tag for row in rows for tag in row], batch).classes)
    return task


def _lists_of_one(labels: Sequence[Any], task: Task | None, batch: bool) -> Labelling:
    rows = [_tags(label) for label in labels]
    if (odd := next((row for row in rows if len(row) != 1), None)) is not None:
        raise PolicyError(
            f"A row has the labels {list(odd)!r:.60}, where one label is needed. "
            "To apply this policy to multi-label data, name all the tags with classes=[...]."
        )
    found = match([label for (label,) in rows], task, None, batch)
    return Labelling(found.task, found.labels, [[name] for name in found.spellings])


def _tags(label: Any) -> tuple[Any, ...]:
    return tuple(label) if isinstance(label, list | tuple) else (label,)


def _infer(labels: Sequence[Label], batch: bool) -> Task:
    distinct = set(labels)
    texts = [label for label in distinct if isinstance(label, str)]
    if not texts and any(isinstance(label, float) and not label.is_integer() for label in distinct):
        return Regression()
    if batch and distinct:
        raise PolicyError(
            "This policy stores no classes, and one batch may not show them all. "
            "With row_ids=, pass classes=[...] too, or classes=[] for regression."
        )
    if 0 < len(texts) < len(distinct):
        number = next(label for label in labels if not isinstance(label, str))
        raise PolicyError(f"The labels mix text ({min(texts)!r}) and numbers ({number!r}). Use one type.")
    if gaps := placeholders(sorted(texts), "labels", stated=True)[0]:
        raise PolicyError(
            f'The labels {listed(gaps)} look like marks for "no label". Drop those rows or, if they are '
            "classes, name all the classes with classes=[...]."
        )
    if joined := joined_tags(sorted(texts)):
        raise PolicyError(
            f"The label {listed(joined[:1])} looks like several tags in one. For multi-label data, give "
            "each row a list of tags. If it is one class, pass classes=[...]."
        )
    return task_of(sorted(distinct))
