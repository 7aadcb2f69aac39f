"""Commands that the user can paste."""

import os
import shlex
import shutil
import sys
from collections.abc import Container, Mapping
from itertools import chain, count
from pathlib import Path

from autoaug.data.options import NO_UNLABELED, DataOptions
from autoaug.policy.added_rows import SourceName
from autoaug.registry.references import storable_name
from autoaug.registry.store import Registry
from autoaug.runs.plan import Plan

_NOT_ON_THE_COMMAND_LINE = {"largest_class", "validation_rows"}  # A policy's record restores them.
_MAY_BE_IN_MEMORY = ("unlabeled", "extra_rows")


def command(*words: object) -> str:
    return shlex.join([*_program(), *map(str, words)])


def train_command(
    plan: Plan, reference: str, sources: Container[SourceName], is_published: bool
) -> str | None:
    """It trains on the run's very rows, and on the added rows of these sources alone."""
    asked = plan.options
    more: dict[str, object] = {"folds": None}
    if not is_published:  # A policy that the run published knows how it was trained.
        more |= {"model": plan.model, "max_length": asked.max_length, "teacher": asked.teacher}
    if "extra-rows" not in sources:
        more["extra_rows"] = None
    if "unlabeled" not in sources:
        more |= {"unlabeled": NO_UNLABELED if "unlabeled" in plan.sources else None, "teacher": None}
    options = _options(plan, more)
    return command("train", reference, *options, "-o", free_folder(reference)) if options else None


def free_folder(reference: str) -> str:
    """For a new model. It is `model`, as in the manual, unless that would replace an earlier one."""
    own = f"{storable_name(Path(reference).name.removesuffix('.json'))}-model"
    names = chain(["model", own], (f"{own}-{number}" for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


def search_command(plan: Plan, with_extra_rows: bool) -> str | None:
    more = plan.options.model_dump(include={"model", "max_length", "teacher", "metric", "robust_to"})
    if not with_extra_rows:
        more["extra_rows"] = None
    return command("search", *options) if (options := _options(plan, more)) else None


def _options(plan: Plan, more: Mapping[str, object]) -> list[str] | None:
    """None where some of the rows were given in memory, so that no command can name them."""
    asked = plan.options
    data = asked.model_dump(include=set(DataOptions.model_fields) - _NOT_ON_THE_COMMAND_LINE) | dict(more)
    if plan.source is None or not all(isinstance(data.get(name), str | None) for name in _MAY_BE_IN_MEMORY):
        return None
    # AUTOAUG_HOME may have been set for one command alone, so the next one does not rely on it.
    registry = asked.registry or (Registry().location if os.environ.get("AUTOAUG_HOME") else None)
    others = {"seed": asked.seed or None, "device": asked.device, "registry": registry}
    return [
        word
        for name, given in {"dataset": plan.source, **data, **others}.items()
        for value in (given if isinstance(given, tuple | list) else [given])
        if value is not None
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]


def _program() -> list[str]:
    """The bare name only where the user's own shell found it, since `uv run` and its like lend a PATH."""
    script = Path(sys.argv[0]).absolute()
    if script.name != "autoaug":
        return [sys.executable, "-m", "autoaug"]
    # A shell puts the program that it starts in `_`.
    return ["autoaug" if shutil.which("autoaug") == os.environ.get("_") == str(script) else str(script)]
