"""The one cost model. Work is counted in forward passes of a row, whose time is guessed, then measured."""

import functools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.policy.added_rows import PseudoLabels
from autoaug.policy.methods import Family, Method, NoAugmentation, family, with_only, with_sources_on
from autoaug.runs.evaluation import Evaluation
from autoaug.runs.trials import Stage, Trial, TrialSpec
from autoaug.search.planning.planner import Planner, trials_of
from autoaug.search.planning.standings import Standings
from autoaug.training.checkpoints import Checkpoint

# A backward pass costs two forward ones, and a second view repeats both.
_PASSES_A_ROW: dict[Family, int] = {"text": 3, "perturbation": 7, "dnd": 9}
_FROZEN_PASSES_A_ROW = 2  # The row, and its share of the copies.
_FINAL_PASSES_A_ROW = 2  # A final training is scored in full precision.
_TEACHER_TRAININGS = 1.7  # The fine-tuned teacher, and the two short trainings that score it.
_SECONDS_AROUND_A_TRIAL = 0.3
_CHARACTERS_A_TOKEN = 4.5
_PROCESS_BYTES = 1_300_000_000  # Python, torch, a batch's activations and what trials share.
# The weights, their pristine and bfloat16 copies, gradients, Adam's two moments and the best epoch.
_BYTES_A_PARAMETER = 32
OPERATIONS_A_GPU_SECOND = 5e12


@dataclass(frozen=True)
class Expected:
    """Trials of one kind."""

    stage: Stage
    kind: Family
    recipe: Recipe
    count: float = 1  # One fold of three is a third of a trial.
    unlabeled: PseudoLabels | None = None


class Cost:
    def __init__(self, evaluation: Evaluation, checkpoint: Checkpoint, max_length: int, speed: float) -> None:
        """`speed` is a guess at one worker's operations a second, which serves until a trial is timed."""
        self._evaluation = evaluation
        self._fits = evaluation.fits()
        self._guess = 2 * work_of_a_row(evaluation.splits.train, checkpoint, max_length) / speed
        self._timed: dict[str, tuple[float, float]] = {}

    @property
    def is_measured(self) -> bool:
        return bool(self._timed.keys() - {"screen"})

    def observe(self, trial: Trial) -> None:
        if trial.outcome:
            done = self.of(trial.spec)
            # Earlier trials count for half, since the load on a machine changes.
            seconds, passes = (total / 2 for total in self._timed.get(_pace_of(done), (0.0, 0.0)))
            self._timed[_pace_of(done)] = (
                seconds + trial.outcome.seconds,
                passes + self._passes(done) * done.count,
            )

    def of(self, spec: TrialSpec) -> Expected:
        share = 1 if spec.fold is None else 1 / len(self._fits)
        stage = "confirm" if spec.final else spec.stage
        unlabeled = None if stage == "screen" else spec.method.unlabeled
        return Expected(stage, family(spec.method), spec.recipe, share, unlabeled)

    def seconds(self, each: Expected) -> float:
        """Of one worker, for one whole trial."""
        seconds, passes = self._timed.get(_pace_of(each)) or self._timed.get("text") or (self._guess, 1.0)
        return self._passes(each) * seconds / passes + _SECONDS_AROUND_A_TRIAL

    def wall_time(self, expected: Iterable[Expected], slots: int, running: Iterable[float] = ()) -> float:
        """Until all have ended. `running` gives the seconds that each started trial has left."""
        trials = [(self.seconds(each) * min(each.count, 1), max(each.count, 1)) for each in expected]
        trials += [(seconds, 1) for seconds in running]
        longest = max((seconds for seconds, _ in trials), default=0.0)
        # At the end one worker is busy while the others have nothing left.
        return (sum(seconds * count for seconds, count in trials) + longest * (slots - 1)) / slots

    def _passes(self, each: Expected) -> float:
        splits = self._evaluation.splits
        if each.stage == "screen":
            return len(splits.train) * _FROZEN_PASSES_A_ROW
        if each.stage == "confirm":
            scored = len(splits.unseen or ()) + len(splits.validation or ())
            return self._training(each, each.recipe, len(splits.train)) + _FINAL_PASSES_A_ROW * scored
        recipe = self._evaluation.recipe_of_a_fit(each.recipe)
        return sum(self._training(each, recipe, len(fit.trained)) + len(fit.scored) for fit in self._fits)

    def _training(self, each: Expected, recipe: Recipe, rows: int) -> float:
        passes: float = recipe.steps_in_all(rows, rows) * recipe.batch_size * _PASSES_A_ROW[each.kind]
        if each.unlabeled:
            texts = len(self._evaluation.splits.unlabeled or ()) if passes else 0
            passes += passes * (_TEACHER_TRAININGS + each.unlabeled.steps_factor - 1) + 2 * texts
        return passes + rows * _FROZEN_PASSES_A_ROW


def _pace_of(each: Expected) -> str:
    """Trials that share it take the same time for a pass."""
    return "screen" if each.stage == "screen" or each.recipe.steps == 0 else each.kind


def still_expected(
    standings: Standings, started: Iterable[TrialSpec], fewest_policies: int | None = None
) -> list[Expected]:
    """The trials that a run has yet to start. With `fewest_policies`, only those that a verdict needs."""
    left: dict[Expected, float] = defaultdict(float)
    for each in _all_trials(standings, fewest_policies):
        left[replace(each, count=1)] += each.count
    for spec in started:
        kind = spec.stage, family(spec.method), spec.stage != "screen" and bool(spec.method.unlabeled)
        for each in (each for each in left if (each.stage, each.kind, bool(each.unlabeled)) == kind):
            left[each] -= 1 if spec.fold is None else 1 / len(standings.evaluation.folds)
    return [replace(each, count=count) for each, count in left.items() if count > 0.01]


def _all_trials(standings: Standings, fewest_policies: int | None) -> Iterator[Expected]:
    """Of the stages that are still open, as far as they can be foreseen."""
    plan, evaluation, planner = standings.plan, standings.evaluation, Planner(standings)
    is_least, seeds = fewest_policies is not None, len(standings.sure_seeds)

    def trials(stage: Stage, method: Method, count: float = 1) -> Expected:
        kind, unlabeled = family(method), None if stage == "screen" else method.unlabeled
        return Expected(stage, kind, standings.recipe_for(kind), count, unlabeled)

    if not planner.is_tuned:
        yield trials("control", NoAugmentation(), 1 if is_least else 2)
    arms = list(plan.arms.values())
    if not evaluation.final_training_validates:
        yield from (trials("arm", arm) for arm in arms)
        yield trials("arm", NoAugmentation(), plan.control and len(plan.recipes) == 1)
    for space in plan.spaces[:1] if is_least else plan.spaces:
        is_first, method = space is plan.spaces[0], space.at({})
        if not planner.is_searched(space):
            count = min(trials_of(plan, space), fewest_policies or plan.trials)
            yield trials("screen" if standings.is_raced(space) else "policy", method, count)
            rungs = _rungs(standings, method) if is_first else []
            yield from (trials("policy", rung) for rung in rungs[: plan.raced if is_least else None])
            if is_least:  # It goes as far as the ladder has come.
                method = standings.subject.method if standings.subject else rungs[0] if plan.raced else method
            elif rungs:
                method = rungs[-1]
        elif best := standings.best(space):
            method = best.method
        if is_first or not evaluation.final_training_validates:
            arms.insert(0 if is_first else len(arms), method)
    if evaluation.confirms:
        yield from (trials("confirm", arm, 1 if place else seeds) for place, arm in enumerate(arms))
        yield trials(
            "confirm", NoAugmentation(), seeds * plan.control * (1 + standings.recipe.copies_add_steps)
        )


def _rungs(standings: Standings, method: Method) -> list[Method]:
    """If every source were to stay."""
    plan = standings.plan
    whole = with_sources_on(method, plan.sources, standings.recipe.self_training)
    sources = standings.sources(whole)
    first = 0 if plan.raced else len(standings.sources(method))
    return [with_only(whole, sources[: count + 1]) for count in range(first, len(sources))] or [
        whole
    ] * plan.raced


def mean_tokens(rows: Rows, max_length: int = 128) -> float:
    """A guess that needs no tokenizer."""
    lengths = np.array([len(text) for text in rows.texts]) + [len(text) for text in rows.pairs or [""]]
    return float(np.minimum(lengths / _CHARACTERS_A_TOKEN + 2, max_length).mean())


def work_of_a_row(rows: Rows, checkpoint: Checkpoint, max_length: int = 128) -> float:
    """Tokens times the parameters that each passes through."""
    return mean_tokens(rows, max_length) * checkpoint.layer_parameters


def memory_of_a_trial(checkpoint: Checkpoint) -> int:
    return _PROCESS_BYTES + _BYTES_A_PARAMETER * checkpoint.parameters


@functools.cache
def operations_a_second() -> float:
    """Of all this machine's cores under their present load, measured in a fraction of a second."""
    matrix = np.ones((768, 768), dtype=np.float32)
    np.matmul(matrix, matrix)
    started, products = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < 0.05:
        np.matmul(matrix, matrix)
        products += 1
    return 2 * len(matrix) ** 3 * products / seconds
