"""A run folder as one HTML page. Only the live one has a script or makes a request."""

import secrets
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autoaug.config.space import Space
from autoaug.data.wording import counted, label_use
from autoaug.policy.methods import Dnd, Method, family
from autoaug.registry.method_words import glossary, method_in_words
from autoaug.registry.result_words import points
from autoaug.report import tables
from autoaug.report.commands import command
from autoaug.report.importance import FEWEST_TRIALS, Importance, importance
from autoaug.report.opening import opening
from autoaug.report.paragraphs import label_text
from autoaug.report.parameter_words import parameter_in_words
from autoaug.report.result import Result
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.runs.summary import NEARLY_DONE, Progress, duration
from autoaug.runs.tally import scored
from autoaug.runs.trials import Stage, Trial
from autoaug.terminal import plain

Shown = tuple[str, str, Method]  # A policy's name, its part in the run, and what it does.


def render(folder: RunFolder, live: bool = False, is_saved_at_end: bool = False) -> str:
    summary, plan, trials = folder.summary(), folder.read(Plan), folder.trials()
    # A run that is being extended still holds the details of its last ending.
    result = Result.read(folder) if summary.state == "finished" else None
    policies = _policies(result) if result else _leading_policy(plan, trials)
    # Charts would take time from the trials.
    charts = {} if live and summary.state == "running" else _charts(plan, trials, result)
    as_of = folder.written_at(Progress)
    template = _environment().get_template("page.html")
    return template.render(
        {"trial_charts": (), "dnd_charts": ()} | charts,
        summary=summary,
        plan=plan,
        result=result,
        opening=result and opening(result),
        classes=result and tables.class_rows(result),
        policies=policies,
        trials=tables.trial_rows(folder, trials, policies[0][2] if policies else None),
        stages=list(tables.stage_rows(trials)),
        failures=Counter(trial.failure for trial in trials if trial.failure).most_common(),
        as_of=as_of,
        age=max(0.0, time.time() - as_of.timestamp()) if as_of else 0.0,
        reference=folder.reference,
        nonce=live and secrets.token_urlsafe(),
        saved=result and is_saved_at_end and folder.report,
    )


def _charts(plan: Plan, trials: list[Trial], result: Result | None) -> dict[str, Any]:
    from autoaug.report.histories import dnd_charts, trial_charts

    ours = [arm.method for arm in result.details.arms.values()] if result else []
    others = (trial.method for trial in sorted(trials, key=lambda trial: -trial.merit))
    dnd = next((each for each in (*ours, *others) if isinstance(each, Dnd) and each.trajectory), None)
    return {
        "trial_charts": list(trial_charts(trials, plan.metric)),
        "spaces": list(_spaces(plan, trials)),
        "dnd_charts": list(dnd_charts(dnd)) if dnd else [],
    }


def _policies(result: Result) -> list[Shown]:
    """The one to use, then the one that the verdict is about, and any other that was published."""
    summary, arms = result.summary, result.details.arms

    def part(key: str) -> str:
        if key == result.chosen:
            return "the winner" if result.plan.spaces else ""
        if key == summary.gain_of and summary.verdict == "hurts":
            return "does harm"
        return "stored for comparison" if key in summary.published else "not chosen, and not stored"

    keys = dict.fromkeys((result.chosen, summary.gain_of, *summary.published))
    return [(result.name(key), part(key), arms[key].method) for key in keys if key and key in arms]


def _leading_policy(plan: Plan, trials: list[Trial]) -> list[Shown]:
    # A screen's score is left out, or the leader would seem to get worse once it is trained.
    parts: dict[Stage, str] = {
        "policy": "the best of those trained in full, with {:.3f}",
        "screen": "the best in a quick test, and not trained yet",
    }
    for stage, part in parts.items():
        tried = _of(plan.spaces[0], trials, stage) if plan.spaces else []
        if leader := max(tried, key=lambda trial: trial.merit, default=None):
            return [(leader.spec.key, part.format(leader.score), leader.method)]
    return []


def _spaces(plan: Plan, trials: list[Trial]) -> Iterator[tuple[str, int, Importance | None]]:
    """Each space that has parameters, with its count of policies and what their scores tell."""
    for space in plan.spaces:
        tried = _of(space, trials, "screen") or _of(space, trials, "policy")
        if space.dimensions and tried and (space is plan.spaces[0] or len(tried) >= FEWEST_TRIALS):
            settings = [space.defaults | trial.spec.parameters for trial in tried]
            yield space.name, len(tried), importance(settings, [trial.merit for trial in tried])


def _of(space: Space, trials: list[Trial], stage: Stage) -> list[Trial]:
    kind = space.family
    return [trial for trial in scored(trials, stage) if family(trial.method) == kind]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("autoaug.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
    )
    environment.filters |= {
        "counted": counted,
        "duration": duration,
        "glossary": glossary,
        "label_text": label_text,
        "label_use": label_use,
        "in_words": method_in_words,
        "marked": tables.marked,
        "parameter_in_words": parameter_in_words,
        "settings": tables.settings,
        "value": tables.value,
        "score": lambda score: "–" if score is None else f"{score:.3f}",
        "points": points,
        "percent": lambda share, digits=0: f"{share:.{digits}%}",
    }
    environment.globals |= {"command": command, "FEWEST_TRIALS": FEWEST_TRIALS, "NEARLY_DONE": NEARLY_DONE}
    return environment
