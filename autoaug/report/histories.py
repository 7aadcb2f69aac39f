"""What changed over time: scores over a search, and DND's policy over a training."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import get_args

from autoaug.policy.methods import Dnd, DndOperation, Family, Snapshot, family
from autoaug.report.charts import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, Chart, Series, draw
from autoaug.runs import tally
from autoaug.runs.trials import Trial

_FAMILIES: dict[Family, tuple[str, str]] = {
    "text": ("text policy", BLUE),
    "dnd": ("DND", ORANGE),
    "perturbation": ("perturbation", GREEN),
}
_COLOURS = dict(zip(get_args(DndOperation), (BLUE, ORANGE, GREEN, PINK, SKY, RED), strict=True))
_GATE = "gate"

Course = dict[float, float]  # A value by the share of training that was done.


def trials_chart(trials: list[Trial], metric: str) -> Chart | None:
    screened, trained = tally.scored(trials, "screen"), tally.scored(trials, "policy")
    if not (screened or trained):
        return None
    series = [Series("screened", SKY, "dots", *_scores(screened))] if screened else []
    for kind, (name, colour) in _FAMILIES.items():
        if own := [trial for trial in trained if family(trial.spec.method) == kind]:
            best = tally.best_policy_score(own)
            series.append(Series(f"{name}, trained in full (best {best:.3f})", colour, "dots", *_scores(own)))
    if (control := tally.control_score(trials)) is not None:
        ends = [0.6, max(_scores(screened + trained)[0]) + 0.4]
        series.append(Series(f"plain training ({control:.3f})", GREY, "dashes", ends, [control] * 2))
    if failed := [t.spec.number + 1 for t in trials if t.spec.stage in ("screen", "policy") and t.failure]:
        series.append(Series("failed", RED, "crosses", failed, [0.03] * len(failed)))
    return draw(f"Validation {metric} of each policy", series, "policy trial")


def dnd_charts(method: Dnd) -> Iterator[Chart]:
    """For each stage, its probabilities and its magnitudes, as means over the sub-policies."""
    for place in range(max(len(stages) for each in method.trajectory for stages in each.sub_policies)):
        chances = _courses(method.trajectory, place, lambda stage: {**stage.probabilities, _GATE: stage.gate})
        series = [_line(name, course) for name, course in chances.items()]
        yield draw(f"Stage {place + 1}: probabilities", series, "training done")
        if magnitudes := _courses(method.trajectory, place, lambda stage: stage.magnitudes):
            # Noise starts four orders of magnitude below cutoff, so no one axis shows both move.
            series = [_line(name, course, relative=True) for name, course in magnitudes.items()]
            yield draw(
                f"Stage {place + 1}: magnitudes, relative to their first value", series, "training done"
            )


def _scores(trials: list[Trial]) -> tuple[list[int], list[float]]:
    return [trial.spec.number + 1 for trial in trials], [trial.score or 0.0 for trial in trials]


def _courses(
    trajectory: tuple[Snapshot, ...], place: int, values_of: Callable[..., Mapping[str, float]]
) -> dict[str, Course]:
    courses: dict[str, Course] = defaultdict(dict)
    for snapshot in trajectory:
        stages = [values_of(each[place]) for each in snapshot.sub_policies if place < len(each)]
        for name in dict.fromkeys(name for stage in stages for name in stage):
            courses[name][snapshot.progress] = fmean(stage[name] for stage in stages if name in stage)
    return courses


def _line(name: str, course: Course, relative: bool = False) -> Series:
    values = list(course.values())
    legend = f"{name} {values[0]:.3g} → {values[-1]:.3g}"
    heights = [value / values[0] for value in values] if relative else values
    return Series(
        legend, _COLOURS.get(name, GREY), "dashes" if name == _GATE else "line", list(course), heights
    )
