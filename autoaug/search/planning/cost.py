"""The one cost model. Work is counted in forward passes of a row, whose time is guessed, then measured."""

import functools
import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from autoaug import defaults
from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.policy.methods import Family, family, text_operations
from autoaug.runs.evaluation import Evaluation
from autoaug.runs.trials import Trial, TrialSpec
from autoaug.training.checkpoints import Checkpoint

# A backward pass costs two forward ones, and a second view repeats both.
_PASSES_A_ROW: dict[Family, int] = {"text": 3, "perturbation": 7, "dnd": 9}
_FROZEN_PASSES_A_ROW = 2  # The row, and its share of the copies.
_FINAL_PASSES_A_ROW = 2  # A final training is scored in full precision.
_TEACHER_TRAININGS = 1.7  # The fine-tuned teacher, and the two short trainings that score it.
_OPERATIONS_AROUND_A_PASS = 2.5e7  # Python's time. For a tiny encoder on short texts it is most of a pass.
_SECONDS_AROUND_A_TRIAL = 0.3
_SECONDS_TO_MEASURE = 0.1
_CHARACTERS_A_TOKEN = 4.5
_PROCESS_BYTES = 1_300_000_000  # Python, torch, a batch's activations and what trials share.
# The weights, their pristine and bfloat16 copies, gradients, Adam's two moments and the best epoch.
_BYTES_A_PARAMETER = 32
OPERATIONS_A_GPU_SECOND = 5e12


class Cost:
    def __init__(self, evaluation: Evaluation, checkpoint: Checkpoint, max_length: int, speed: float) -> None:
        """`speed` is a guess at one worker's operations a second, which serves until a trial is timed."""
        self._evaluation = evaluation
        self._layers = max(checkpoint.layers, 1)
        operations = 2 * work_of_a_row(evaluation.splits.train, checkpoint, max_length)
        self._guess = (operations + _OPERATIONS_AROUND_A_PASS) / speed
        self._paces: dict[str, float] = {}  # Seconds a pass, by the kind of trial.

    @property
    def is_measured(self) -> bool:
        return bool(self._paces.keys() - {"screen"})

    def observe(self, trial: Trial) -> None:
        if trial.outcome:
            kind, pace = _kind(trial.spec), trial.outcome.seconds / self._passes(trial.spec)
            # The newest trial counts for half, since the load on a machine changes.
            self._paces[kind] = (self._paces.get(kind, pace) + pace) / 2

    def seconds(self, spec: TrialSpec) -> float:
        """Of one worker. Plain trainings are timed most often, so they are the first to show a new load."""
        kinds = ["screen"] if spec.stage == "screen" else [_kind(spec), "text"]
        paces = [self._paces[kind] for kind in kinds if kind in self._paces]
        return self._passes(spec) * max(paces, default=self._guess) + _SECONDS_AROUND_A_TRIAL

    def wall_time(
        self, specs: Iterable[TrialSpec], slots: int, running: Iterable[tuple[TrialSpec, float]] = ()
    ) -> float:
        """Until all have ended. `running` pairs each started trial with the seconds that it has left."""
        trials = list(running)
        for spec, alike in groupby(specs):
            trials += [(spec, self.seconds(spec))] * len(list(alike))
        longest: dict[str, float] = {}
        for spec, seconds in trials:
            stage = "confirm" if spec.final else spec.stage
            longest[stage] = max(longest.get(stage, 0.0), seconds)
        # At the end one worker is busy while the others have nothing left. And each stage waits for the last.
        work = sum(seconds for _, seconds in trials) + max(longest.values(), default=0.0) * (slots - 1)
        return max(work / slots, sum(longest.values()))

    def _passes(self, spec: TrialSpec) -> float:
        evaluation, splits = self._evaluation, self._evaluation.splits
        if spec.stage == "screen":  # The first ones also read the rows that later ones find encoded.
            shared = (evaluation.rows, splits.extra, splits.unlabeled) * (
                spec.number < defaults.FEWEST_TRIALS
            )
            return len(splits.train) * _FROZEN_PASSES_A_ROW + sum(len(rows or ()) for rows in shared)
        if spec.final:
            scored = len(evaluation.unseen or ()) + len(splits.validation or ())
            return self._training(spec, spec.recipe, len(splits.train)) + _FINAL_PASSES_A_ROW * scored
        recipe, fits = evaluation.recipe_of_a_fit(spec.recipe), evaluation.fits(spec.fold)
        return sum(self._training(spec, recipe, len(fit.trained)) + len(fit.scored) for fit in fits)

    def _training(self, spec: TrialSpec, recipe: Recipe, rows: int) -> float:
        a_row: float = _PASSES_A_ROW[family(spec.method)]
        if family(spec.method) == "text":  # Only an edited row goes through the frozen layers again.
            frozen = min(recipe.frozen_layers / self._layers, 1)
            a_row = a_row * (1 - frozen) + frozen * bool(text_operations(spec.method))
        passes = recipe.steps_in_all(rows, rows) * recipe.batch_size * a_row
        if settings := spec.method.unlabeled:
            passes *= _TEACHER_TRAININGS + settings.steps_factor
            rows += len(self._evaluation.splits.unlabeled or ())
        return passes + rows * _FROZEN_PASSES_A_ROW


def _kind(spec: TrialSpec) -> str:
    """Trials that share it take the same time for a pass."""
    if spec.stage == "screen":
        return "screen"
    traits = {"frozen": spec.recipe.steps == 0, "final": spec.final, "unlabeled": spec.method.unlabeled}
    return " ".join([family(spec.method), *(name for name, has_it in traits.items() if has_it)])


def mean_tokens(rows: Rows, max_length: int = 128) -> float:
    """A guess that needs no tokenizer."""
    lengths = np.array([len(text) for text in rows.texts]) + [len(text) for text in rows.pairs or [""]]
    return float(np.minimum(lengths / _CHARACTERS_A_TOKEN + 2, max_length).mean())


def work_of_a_row(rows: Rows, checkpoint: Checkpoint, max_length: int = 128) -> float:
    """Tokens times the parameters that each passes through."""
    return mean_tokens(rows, max_length) * checkpoint.layer_parameters


def memory_of_a_trial(checkpoint: Checkpoint) -> int:
    return _PROCESS_BYTES + _BYTES_A_PARAMETER * checkpoint.parameters


@dataclass(frozen=True)
class Machine:
    cores: int
    operations_a_second: float  # Of one core.
    crowding: float  # How many times as long a program takes as it would with a core to itself.


@functools.cache
def this_machine() -> Machine:
    """Under its present load. Two threads measure it, since a search's processes also crowd each other."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor() as threads:
        operations, seconds = np.mean(
            list(threads.map(_multiply, [_SECONDS_TO_MEASURE] * min(cores, 2))), axis=0
        )
    return Machine(cores, float(operations / seconds), float(seconds / _SECONDS_TO_MEASURE))


def _multiply(core_seconds: float) -> tuple[float, float]:
    """The operations that one thread gets done in that much of a core's time, and how long that took."""
    matrices = np.ones((64, 64, 64), dtype=np.float32)  # So small that no more threads are started for them.
    started, worked, products = time.perf_counter(), time.thread_time(), 0
    while time.thread_time() - worked < core_seconds:
        products += len(matrices @ matrices)
    return 2 * 64**3 * products, time.perf_counter() - started
