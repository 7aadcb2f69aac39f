"""A run folder as one HTML page, with no script and no request."""

import shlex
from collections import Counter
from collections.abc import Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autoaug.data.wording import counted, label_use
from autoaug.policy.methods import Dnd, Method
from autoaug.report import tables
from autoaug.report.histories import dnd_charts, trials_chart
from autoaug.report.importance import FEWEST_TRIALS, Importance, importance
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.runs.standings import Standings, best_first
from autoaug.runs.summary import CONTROL, EQUAL_STEPS, Details, Summary, duration
from autoaug.terminal import plain


def render(folder: RunFolder) -> str:
    summary, plan, trials = folder.summary(), folder.read(Plan), folder.trials()
    # A run that is being extended still holds the details of its last ending.
    details = folder.read(Details) if summary.state == "finished" else Details(arms={})
    standings = Standings(plan, trials)
    control = next((name for name in (EQUAL_STEPS, CONTROL) if name in details.arms), None)
    leader = summary.gain_of or next(iter(details.arms), None)
    policies = _policies(summary, details, leader) or _leading_trials(standings)
    methods = (*policies.values(), *(arm.method for arm in details.arms.values()))
    dnd = next((method for method in methods if isinstance(method, Dnd) and method.trajectory), None)
    template = _environment().get_template("page.html")
    return template.render(
        summary=summary,
        plan=plan,
        details=details,
        reference=shlex.quote(folder.reference),
        control=control,
        leader=leader,
        policies=policies,
        trials_chart=trials_chart(standings, trials),
        spaces=list(_spaces(standings)),
        classes=tables.class_rows(plan, details, leader, control if control != leader else None)
        if leader
        else [],
        dnd_charts=list(dnd_charts(dnd)) if dnd else [],
        stages=list(tables.stage_rows(trials)),
        failures=Counter(trial.failure for trial in trials if trial.failure).most_common(),
    )


def _policies(summary: Summary, details: Details, leader: str | None) -> dict[str, Method]:
    """By arm: the one that the loading lines load, any other that was published, and the verdict's."""
    published = sorted(summary.published, key=lambda arm: summary.published[arm] != summary.policy)
    return {name: details.arms[name].method for name in (*published, leader) if name in details.arms}


def _leading_trials(standings: Standings) -> dict[str, Method]:
    ranked = (best_first(standings.sampled(space)) for space in standings.plan.spaces)
    return {trials[0].spec.key: trials[0].method for trials in ranked if trials}


def _spaces(standings: Standings) -> Iterator[tuple[str, int, Importance | None]]:
    """Each space that has parameters, with its count of trials and what they tell."""
    for space in standings.plan.spaces:
        if space.dimensions and (trials := standings.sampled(space)):
            points = [space.defaults | trial.spec.parameters for trial in trials]
            yield space.name, len(trials), importance(points, [trial.merit for trial in trials])


def _value(value: object) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(_value, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.3g}" if isinstance(value, float) else str(value)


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
        "label_use": label_use,
        "marked": tables.marked,
        "settings": tables.settings,
        "value": _value,
        "score": lambda score: "–" if score is None else f"{score:.3f}",
        "points": lambda change: f"{100 * change:+z.1f}",
        "percent": lambda share, digits=0: f"{share:.{digits}%}",
    }
    environment.globals |= {"CONTROL": CONTROL, "FEWEST_TRIALS": FEWEST_TRIALS}
    return environment
