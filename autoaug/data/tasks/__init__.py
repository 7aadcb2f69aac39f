"""The kinds of task. A new one is one module here and one line in `TASKS`."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import PydanticKnownError

from autoaug.data.rows import Label
from autoaug.data.tasks.base import Task
from autoaug.data.tasks.classification import Classification
from autoaug.data.tasks.multi_label import MultiLabel
from autoaug.data.tasks.regression import Regression

__all__ = ["TASKS", "Classification", "Metric", "MultiLabel", "Regression", "Task", "TaskName", "task_of"]

TASKS: dict[str, type[Task]] = {
    Classification.name: Classification,
    MultiLabel.name: MultiLabel,
    Regression.name: Regression,
}


def task_of(classes: Sequence[Label]) -> Task:
    """What `classes=` means in a public call, where an empty list asks for regression."""
    return Classification(tuple(classes)) if classes else Regression()


def _one_of(name: str, names: Iterable[str]) -> str:
    *others, last = known = dict.fromkeys(names)
    if name not in known:
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(map(repr, others))} or {last!r}"})
    return name


def _metric(name: str) -> str:
    return _one_of(name, (metric for kind in TASKS.values() for metric in kind.metrics))


# For options and stored records.
TaskName = Annotated[str, AfterValidator(lambda name: _one_of(name, TASKS))]
Metric = Annotated[str, AfterValidator(_metric)]
