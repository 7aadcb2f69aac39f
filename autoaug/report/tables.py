"""The rows of the report's tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from autoaug.config.space import Point
from autoaug.data.rows import Label
from autoaug.edits.changes import Change, changes
from autoaug.policy.methods import Method, NoAugmentation, family
from autoaug.registry.method_words import amounts_in_brief
from autoaug.report.result import Result
from autoaug.runs.folder import RunFolder
from autoaug.runs.summary import Example
from autoaug.runs.trials import Stage, Trial

# These two keep the page of a very long search to about a megabyte.
_MOST_TRIALS = 300
_LOG_BYTES = 2000


@dataclass(frozen=True)
class ClassRow:
    label: Label
    rows: int
    score: float
    control: float | None

    @property
    def change(self) -> float:
        return 0.0 if self.control is None else self.score - self.control


@dataclass(frozen=True)
class StageRow:
    stage: Stage
    trials: int
    failed: int
    seconds: float


@dataclass(frozen=True)
class TrialRow:
    place: int
    trial: Trial
    brief: str
    parameters: Point
    log: str
    is_leader: bool


def class_rows(result: Result) -> list[ClassRow]:
    """The classes that moved most come first, then the weakest. One with no scored row is left out."""
    plan, details, arm = result.plan, result.details, result.chosen
    control = None if result.is_plain else result.control
    controls = details.arms[control].recalls if control else (None,) * len(plan.classes)
    columns = zip(plan.classes, details.class_rows, details.arms[arm].recalls, controls, strict=False)
    rows = [
        ClassRow(label, count, ours, theirs) for label, count, ours, theirs in columns if ours is not None
    ]
    return sorted(rows, key=lambda row: (-round(abs(row.change), 9), row.score))


def stage_rows(trials: list[Trial]) -> Iterator[StageRow]:
    for stage in get_args(Stage):
        if outcomes := [trial.outcome for trial in trials if trial.spec.stage == stage and not trial.skipped]:
            seconds = sum(outcome.seconds for outcome in outcomes if outcome)
            yield StageRow(stage, len(outcomes), outcomes.count(None), seconds)


def trial_rows(folder: RunFolder, trials: list[Trial], leader: Method | None) -> list[TrialRow]:
    ended = [trial for trial in trials if not trial.skipped]
    return [
        TrialRow(
            place,
            trial,
            _brief(trial),
            _parameters(trial),
            folder.end_of_log(trial.spec.key, _LOG_BYTES),
            is_leader=trial.method == leader != NoAugmentation(),
        )
        for place, trial in list(enumerate(ended, 1))[-_MOST_TRIALS:]
    ]


def _brief(trial: Trial) -> str:
    spec = trial.spec
    if spec.stage == "control":
        return f"plain training{' on one fold only' * (spec.fold is not None)}: {spec.recipe.in_words}"
    if trial.method == NoAugmentation():
        return "plain training"
    if family(trial.method) != "text" and spec.parameters:
        return ", ".join(f"{name} {value(each)}" for name, each in spec.parameters.items())
    return amounts_in_brief(trial.method)


def _parameters(trial: Trial) -> Point:
    """As they were trained. The search turns a policy's sources on one by one."""
    fields = dict(trial.spec.method)
    return {
        name: fields.get(name, drawn)
        for name, drawn in trial.spec.parameters.items()
        if fields.get(name.partition(".")[0], drawn) is not None
    }


def value(setting: object) -> str:
    if isinstance(setting, tuple | list):
        return ", ".join(map(value, setting))
    if isinstance(setting, bool):
        return str(setting).lower()
    return f"{setting:.3g}" if isinstance(setting, float) else str(setting)


def marked(example: Example) -> list[Change]:
    return changes(example.original, example.edited)


def settings(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested fields under the dotted names that a search space gives them."""
    for name, setting in values.items():
        if isinstance(setting, dict):
            yield from settings(setting, f"{prefix}{name}.")
        elif setting is not None:
            yield prefix + name, setting
