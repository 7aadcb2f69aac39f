"""What the planner and the executor say to each other. Neither needs to know the other's business."""

import importlib.util
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from autoaug.errors import ConfigError


@dataclass(frozen=True)
class Slots:
    """How many trials run at once, and what each one is given."""

    count: int
    cpus: int
    gpus: float = 0.0
    memory: int = 0  # bytes


@dataclass(frozen=True)
class Work:
    """One trial: a worker calls its function with `shared` and `config`."""

    key: str  # Unique in one experiment, such as "trec-100-a1b2/policy-07".
    title: str  # The name in the dashboard.
    shared: Any  # Big, and common to many trials. It is told apart by identity, and reaches each worker once.
    config: dict[str, Any]  # The whole trial, as JSON.

    @property
    def heading(self) -> str:
        """The start of its log."""
        return "".join(f"{name}: {json.dumps(value)}\n" for name, value in self.config.items())


class Schedule(Protocol):
    """Decides what runs next. Its methods are called one at a time, from the thread that runs Tune."""

    figures: dict[str, dict[str, float]]  # For each run, its trials by state and its `best_score`.

    def next_work(self) -> Work | None:
        """Asked when a slot is free. None: wait for a running trial to end or, if none runs, all is done."""

    def keep_time(self) -> None:
        """Called once a second, even while every slot is busy. Raising stops the running trials."""

    def succeeded(self, work: Work, result: dict[str, Any], log: str) -> None: ...

    def failed(self, work: Work, cause: str, log: str) -> None: ...


def check_loggers(names: Sequence[str]) -> None:
    """Needs no Ray, so that a mistake is found before it starts."""
    if "mlflow" in names and not importlib.util.find_spec("mlflow"):
        raise ConfigError("--log-to mlflow needs a package that is not installed: pip install mlflow")
