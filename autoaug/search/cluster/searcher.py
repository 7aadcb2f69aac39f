"""The Tune `Searcher` that suggests a schedule's work, and the scheduler that keeps Tune's actors."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ray
from ray.exceptions import RayError
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.tune.search import Searcher
from ray.util.metrics import Gauge

from autoaug.errors import RunError
from autoaug.search.cluster.sizing import capacity
from autoaug.search.cluster.work import Schedule, Work
from autoaug.search.cluster.workers import Report, WarmActors

SECONDS_TO_WAIT_FOR_A_NODE = 120


class ActorKeeper(FIFOScheduler):
    """Holds a finished trial's actor until a new trial can take it over.

    Tune keeps only one idle actor, and each new one takes two seconds to import Tune.
    """

    def __init__(self) -> None:
        super().__init__()
        self._finished: list[Trial] = []
        self.more_to_come = True
        self.heir: Trial | None = None  # The trial for which an actor has just been freed.

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        if not result["report"].failure:
            self._finished.append(trial)
            return TrialScheduler.NOOP
        if not result["report"].worker_died:
            trial.max_failures = 0  # It would only raise again.
        return TrialScheduler.CONTINUE

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        if self._finished and not trial.num_failures:  # An idle actor may have died with the failed one.
            tune_controller.stop_trial(self._finished.pop(0))
            self.heir = trial

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        while self._finished and not self.more_to_come:
            tune_controller.stop_trial(self._finished.pop())
        heir, self.heir = self.heir, None
        return heir


class ScheduleSearcher(Searcher):
    """Tune wraps or swallows errors in the other methods, so only `suggest` calls the schedule."""

    def __init__(self, schedule: Schedule, workers: WarmActors, check_interrupt: Callable[[], None]) -> None:
        super().__init__()
        self.scheduler = ActorKeeper()
        self.running: dict[str, Work] = {}  # By Tune's trial id.
        self._schedule, self._workers, self._check_interrupt = schedule, workers, check_interrupt
        self._stored: dict[int, tuple[Any, Any]] = {}  # By its id, each shared object and its reference.
        self._reports: dict[str, Report] = {}
        self._ended: deque[str] = deque()
        self._unheard: deque[Work] = deque()  # Tune lost these trials' actors before they could report.
        self._unheard_in_a_row = 0
        self._at_barrier = False
        self._last_look = self._last_able_to_run = time.monotonic()
        self._trials = Gauge("autoaug_trials", "Trials of a run, by state", ("run", "state"))
        self._best_score = Gauge("autoaug_best_score", "A run's best validation score so far", ("run",))

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its searcher for `Tuner.restore`, but a run resumes from its own log."""
        return {}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        self._reports[trial_id] = result["report"]
        if not result["report"].failure:
            self._ended.append(trial_id)

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        if error:
            self._ended.append(trial_id)

    def suggest(self, trial_id: str) -> Any:
        try:
            self._tell_schedule()
            self._look_at_cluster()
            if work := self._next_work():
                self.running[trial_id] = work
                ray.get(self._workers.pool.expect.remote(self.running))
                return work.config
        except BaseException as error:
            self._workers.close()  # Or Tune would wait for the running trials.
            raise StoppedError from error
        return None if self.scheduler.more_to_come else Searcher.FINISHED

    def _next_work(self) -> Work | None:
        if self.scheduler.heir or len(self.running) >= self._workers.slots.count:
            return None
        if self._unheard:
            return self._unheard.popleft()
        if not self._at_barrier and (work := self._schedule.next_work()):
            return replace(work, shared=self._store(work.shared))
        self._at_barrier, self.scheduler.more_to_come = True, bool(self.running)
        return None

    def _store(self, shared: Any) -> Any:
        """`tune.with_parameters` needs its objects at the start, but a grid prepares each run in its turn."""
        if id(shared) not in self._stored:
            in_use = {work.shared for work in self.running.values()}
            self._stored = {key: pair for key, pair in self._stored.items() if pair[1] in in_use}
            self._stored[id(shared)] = shared, ray.put(shared)
        return self._stored[id(shared)][1]

    def _tell_schedule(self) -> None:
        while self._ended:
            trial_id = self._ended.popleft()
            if not (work := self.running.pop(trial_id, None)):
                continue  # Tune can report a dead actor twice.
            if not (report := self._reports.pop(trial_id, None)):
                self._unheard.append(work)
            elif report.result:
                self._schedule.succeeded(work, report.result, f"{report.log}{report.last_line}\n")
            else:
                self._check_interrupt()  # The signal may be what ended the worker.
                self._schedule.failed(work, report.failure, f"{report.log}{report.last_line}\n")
            self._unheard_in_a_row = 0 if report else self._unheard_in_a_row + 1
            self._at_barrier = False
            self._export_figures()
        self._check_interrupt()

    def _look_at_cluster(self) -> None:
        """A busy cluster is worth waiting for, but one that has lost its nodes for good is not."""
        if self._unheard_in_a_row > self._workers.slots.count + 1:
            raise RayError("Tune's actors keep dying")
        if (now := time.monotonic()) - self._last_look < 1:
            return
        self._last_look = now
        self._workers.check()
        self._schedule.keep_time()
        self._export_figures()
        if capacity([node["Resources"] for node in ray.nodes() if node["Alive"]], self._workers.slots):
            self._last_able_to_run = now
        elif now - self._last_able_to_run > SECONDS_TO_WAIT_FOR_A_NODE:
            raise RunError("The cluster has no node left that can run a trial. Add one, then resume the run.")

    def _export_figures(self) -> None:
        for run, figures in self._schedule.figures.items():
            for name, value in figures.items():
                if name == "best_score":
                    self._best_score.set(value, {"run": run})
                else:
                    self._trials.set(value, {"run": run, "state": name})


class StoppedError(Exception):
    """Carries what stopped the search through Tune, which tidies up only after an `Exception`."""
