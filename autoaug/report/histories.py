"""What changed over time: scores over a search, and DND's policy over a training."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import get_args

from autoaug.policy.methods import Dnd, DndOperation, Family, Snapshot, family
from autoaug.report.charts import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, Chart, Series, draw
from autoaug.runs import tally
from autoaug.runs.trials import Stage, Trial

_FAMILIES: dict[Family, tuple[str, str]] = {
    "text": ("text policy", BLUE),
    "dnd": ("DND", ORANGE),
    "perturbation": ("perturbation", GREEN),
}
_COLOURS = dict(zip(get_args(DndOperation), (BLUE, ORANGE, GREEN, PINK, SKY, RED), strict=True))
_GATE = "gate"

Course = dict[float, float]  # A value by the share of training that was done.


def trial_charts(trials: list[Trial], metric: str) -> Iterator[Chart]:
    """Screens and trainings have a chart each, since their scores can't be compared."""
    if screened := tally.scored(trials, "screen"):
        series = [Series("screened", SKY, "dots", *_scores(screened)), *_failed(trials, "screen")]
        yield draw(f"Validation {metric} in the screens", series, "policy trial")
    if not (trained := tally.scored(trials, "policy")):
        return
    series = []
    for kind, (name, colour) in _FAMILIES.items():
        if own := [trial for trial in trained if family(trial.spec.method) == kind]:
            best = tally.best_policy_score(own)
            series.append(Series(f"{name} (best {best:.3f})", colour, "dots", *_scores(own)))
    if (control := tally.control_score(trials)) is not None:
        ends = [0.6, max(_scores(screened + trained)[0]) + 0.4]
        series.append(Series(f"plain training ({control:.3f})", GREY, "dashes", ends, [control] * 2))
    series += _failed(trials, "policy")
    yield draw(f"Validation {metric} of the policies trained in full", series, "policy trial")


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


def _failed(trials: list[Trial], stage: Stage) -> list[Series]:
    failed = [trial.spec.number + 1 for trial in trials if trial.spec.stage == stage and trial.failure]
    return [Series("failed", RED, "crosses", failed, [0.03] * len(failed))] if failed else []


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
