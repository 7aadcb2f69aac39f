"""A run while it is live: it hands out trials, logs each as it ends, and publishes when none is left."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from autoaug import defaults
from autoaug.errors import FailedTrialsError
from autoaug.policy.methods import sources_of
from autoaug.runs import tally
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress, Summary
from autoaug.runs.trials import Outcome, Stage, Trial, TrialSpec
from autoaug.search.cluster import Slots, Work
from autoaug.search.planning import cost
from autoaug.search.planning.budget import deadline, must_skip
from autoaug.search.planning.planner import Planner
from autoaug.search.planning.standings import Standings
from autoaug.search.results.conclusion import conclude
from autoaug.search.trials.inputs import Inputs

_ACTIVITY: dict[Stage, str] = {
    "control": "choosing how to train",
    "screen": "screening policies",
    "policy": "training policies",
    "arm": "training policies",
    "confirm": "confirming the result",
}


@dataclass(frozen=True)
class Ready:
    """A run that has been checked, and whose folder this process holds."""

    folder: RunFolder
    plan: Plan
    inputs: Inputs
    started: float  # On the monotonic clock.


class Session:
    def __init__(
        self, ready: Ready, slots: Slots, dashboard: str | None, watch: Callable[[Progress], None]
    ) -> None:
        self.folder, self.plan, self.inputs = ready.folder, ready.plan, ready.inputs
        self.done = False
        self._activity = "starting"  # That of the trial which started last.
        self._slots = slots
        self._dashboard = dashboard
        self._watch = watch
        self._running: dict[str, tuple[TrialSpec, float]] = {}  # With the time at which each started.
        logged = self.folder.trials()
        self._clock_zero = ready.started - max((trial.elapsed for trial in logged), default=0.0)
        self._standings = Standings(self.plan, self.inputs.evaluation, self._still_valid(logged))
        speed = (
            cost.OPERATIONS_A_GPU_SECOND
            if slots.gpus
            else cost.this_machine().operations_a_second * slots.cpus
        )
        length = self.plan.recipes[0].max_length
        self._cost = cost.Cost(self.inputs.evaluation, self.inputs.checkpoint, length, speed)
        for trial in self._trials:
            self._cost.observe(trial)
        self._report()

    def next_work(self) -> Work | None:
        """Where there is none and none is running, the session is `done`."""
        while not self._hopeless() and (spec := self._planner.next_trial(self._running)):
            running = self._seconds_left()
            if not must_skip(spec, self._standings, self._cost, running, self._slots.count, self._elapsed):
                return self._start(spec.model_copy(update={"threads": self._slots.cpus}))
            self._log(Trial(spec=spec, skipped=True, elapsed=self._elapsed))
        self.done = not self._running
        return None

    def cut_off(self) -> bool:
        """At the deadline it gives up the trials that still run, unless the verdict needs one. True if so."""
        if self._elapsed < deadline(self.plan) or self._planner.outlook(only_needed=True):
            return False
        while self._running:
            self._log(Trial(spec=self._running.popitem()[1][0], skipped=True, elapsed=self._elapsed))
        return self.next_work() is None

    def record(self, key: str, log: str, result: dict[str, Any] | None, failure: str | None) -> None:
        spec, _ = self._running.pop(key)
        self.folder.write_file(f"logs/trials/{key}.log", log.encode(errors="replace"))
        outcome = None if result is None else Outcome.model_validate(result)
        self._log(Trial(spec=spec, outcome=outcome, failure=failure, elapsed=self._elapsed))
        self._report()

    def conclude(self) -> Summary:
        if failed := self._hopeless():
            raise FailedTrialsError(
                f"Every {failed[0].spec.stage} trial so far has failed ({len(failed)}), the last with: "
                f"{failed[-1].failure}\nPut that right, then start again or run "
                f"`autoaug resume {self.folder.reference}`."
            )
        return conclude(self.folder, self._standings, self.inputs, self._elapsed)

    def figures(self) -> dict[str, float]:
        counts, best = tally.count_policies(self._trials).model_dump(), tally.best_policy_score(self._trials)
        return counts if best is None else counts | {"best_score": best}

    @property
    def _trials(self) -> list[Trial]:
        return list(self._standings.trials.values())

    @property
    def _planner(self) -> Planner:
        return Planner(self._standings, min(self._slots.count + 1, defaults.LONGEST_LAG))

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._clock_zero

    def _still_valid(self, logged: list[Trial]) -> list[Trial]:
        """Where no trial of a kind ever worked, their surroundings may have been at fault. They run again.

        So do those that a time budget skipped, once it is lifted. A skipped recipe stays so if policies were
        trained meanwhile, or it might win and flatter the later ones.
        """
        worked = {_kind(trial.spec) for trial in logged if trial.outcome}
        has_budget = self.plan.options.time_budget is not None
        has_recipe = any(trial.outcome and trial.spec.stage not in ("control", "screen") for trial in logged)

        def stays(trial: Trial) -> bool:
            if trial.skipped:
                return has_budget or (has_recipe and trial.spec.stage == "control")
            return _kind(trial.spec) in worked

        return list(filter(stays, logged))

    def _log(self, trial: Trial) -> None:
        self.folder.append(trial)
        self._standings = Standings(self.plan, self.inputs.evaluation, [*self._trials, trial])
        self._cost.observe(trial)

    def _start(self, spec: TrialSpec) -> Work:
        self._running[spec.key], self._activity = (spec, time.monotonic()), _ACTIVITY[spec.stage]
        progress = self._report()
        place = f"trial {progress.done + len(self._running)} of about {progress.total}"
        title = f"{self.plan.name or self.plan.dataset} {spec.key} ({place}): {_describe(spec)}"
        return Work(f"{self.plan.id}/{spec.key}", title, self.inputs, spec.model_dump(mode="json"))

    def _seconds_left(self) -> list[tuple[TrialSpec, float]]:
        now, running = time.monotonic(), self._running.values()
        return [(spec, max(0.0, started + self._cost.seconds(spec) - now)) for spec, started in running]

    def _hopeless(self) -> list[Trial]:
        """The trials of a stage in which the first few failed alike, or all the recipes did."""
        for stage in get_args(Stage):
            peers = [trial for trial in self._trials if trial.spec.stage == stage and not trial.skipped]
            if peers and not any(trial.outcome for trial in peers):
                causes = {str(trial.failure).split(":")[0] for trial in peers}
                alike = len(peers) >= defaults.ALIKE_FAILURES and len(causes) == 1
                if alike or (stage == "control" and len(peers) >= len(self.plan.recipes)):
                    return peers
        return []

    def _report(self) -> Progress:
        running = self._seconds_left()
        done = sum(not trial.skipped for trial in self._trials)
        expected = self._planner.outlook([spec for spec, _ in running])
        left = self._cost.wall_time(expected, self._slots.count, running)
        if budget := self.plan.options.time_budget:
            left = min(left, max(0.0, budget - self._elapsed))
        progress = Progress(
            stage=self._activity if running or expected else "concluding",
            done=done,
            total=done + len(running) + len(expected),
            best_score=tally.best_policy_score(self._trials),
            control_score=tally.control_score(self._trials),
            seconds_spent=round(self._elapsed, 1),
            seconds_left=round(left, 1),
            running=tuple(self._running),
            dashboard=self._dashboard,
        )
        self.folder.write(progress)
        self._watch(progress)
        return progress


def _describe(spec: TrialSpec) -> str:
    """What sets a trial apart: its point in the search space, or else its recipe and seed."""
    point = spec.parameters or spec.recipe.model_dump(exclude_defaults=True) | {"seed": spec.seed}
    values = (f"{name}={value:{'.3g' if isinstance(value, float) else ''}}" for name, value in point.items())
    kind = spec.method.kind if sources_of(spec.method) else "plain training"
    return ", ".join([kind, *values]).replace("operations.", "")


def _kind(spec: TrialSpec) -> tuple[str, str]:
    return spec.stage, spec.method.kind if spec.stage in ("screen", "policy") else spec.contender
