"""Taking one run or a whole grid of them through one cluster."""

import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

from autoaug.config.options import SearchOptions
from autoaug.errors import AutoaugError, FailedTrialsError, RunError
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress, Summary
from autoaug.search.cluster import Cluster, Slots, Work, open_cluster
from autoaug.search.cluster.process_state import wait_for_interrupt
from autoaug.search.cluster.sizing import size_slots
from autoaug.search.planning.cost import memory_of_a_trial
from autoaug.search.session import Ready, Session
from autoaug.search.trials import trial
from autoaug.training.checkpoints import Checkpoint

Opening = AbstractContextManager[Ready]
_SECONDS_TO_REPORT = 1.5  # A worker tells the dashboard of its trials once a second.


class Watcher(Protocol):
    def tell(self, message: str) -> None: ...

    def progressed(self, plan: Plan, progress: Progress) -> None: ...

    def finished(self, summary: Summary) -> None: ...

    def gave_up(self, run: str, error: RunError) -> None:
        """Raise to stop every run."""


class Workers:
    """A cluster's workers. They start at once, so that they load torch while the search is prepared."""

    def __init__(self, cluster: Cluster, options: SearchOptions, largest: Checkpoint) -> None:
        from autoaug.search.cluster.workers import WarmActors

        gpus = 0.0 if options.device in ("cpu", "mps") else options.gpus_per_trial
        slots = size_slots(cluster.nodes, memory_of_a_trial(largest), options.cpus_per_trial, gpus)
        if options.device == "cuda" and not slots.gpus:
            raise RunError("--device cuda needs a GPU, and Ray was given none. Leave out --device.")
        self._cluster, self._loggers = cluster, options.log_to
        self.actors = WarmActors(slots, trial.work, trial.import_libraries)

    def run(
        self, runs: Iterable[Opening], watcher: Watcher, logs: Path, keep_dashboard: bool = False
    ) -> None:
        from autoaug.search.cluster.tuner import run_experiment

        cluster = self._cluster
        dashboard = cluster.dashboard_url and f"{cluster.dashboard_url}/{self.actors.page()}"
        if dashboard:
            watcher.tell(
                f"Only to debug the workers, open Ray's dashboard: {dashboard} ({cluster.token_hint})"
            )
        schedule = Runs(runs, self.actors.slots, dashboard, watcher, ship_model=not cluster.is_local)
        try:
            with suppress(OutOfTimeError):
                run_experiment(schedule, self.actors, self._loggers, logs, cluster.folder)
        except BaseException as error:
            schedule.abandon("interrupted" if isinstance(error, KeyboardInterrupt) else str(error))
            raise
        kept = logs / "trials" if (logs / "trials").is_dir() else "logs/trials in its cell's folder"
        stays = dashboard and (keep_dashboard or not cluster.is_local)
        closes = "Ray's dashboard closes now. " if dashboard and not stays else ""
        watcher.tell(f"{closes}Each trial's log is in {kept}.")
        if stays:
            time.sleep(_SECONDS_TO_REPORT)
        if stays and cluster.is_local:
            self.actors.close()
            sys.modules["ray"].shutdown()  # Or the dashboard would show the job as still running.
            watcher.tell(f"The search is over. Ray's dashboard stays up until you press Ctrl-C: {dashboard}")
            wait_for_interrupt()


@contextmanager
def start_workers(options: SearchOptions, largest: Checkpoint) -> Iterator[Workers]:
    with open_cluster(options.address) as cluster:
        workers = Workers(cluster, options, largest)
        with closing(workers.actors):
            yield workers


class OutOfTimeError(Exception):
    """Every run has concluded, so the trials that still run are of no use."""


class Runs:
    """The schedule that Tune is given. A run is opened only when those before it can't fill the cluster."""

    def __init__(
        self, runs: Iterable[Opening], slots: Slots, dashboard: str | None, watcher: Watcher, ship_model: bool
    ) -> None:
        self.figures: dict[str, dict[str, float]] = {}
        self._unopened, self._slots, self._dashboard, self._watcher = deque(runs), slots, dashboard, watcher
        self._model_files = lru_cache(maxsize=1)(_model_files) if ship_model else None
        self._live: dict[str, tuple[Session, ExitStack]] = {}

    def next_work(self) -> Work | None:
        for session in self._sessions():
            if work := session.next_work():
                return work
            if session.done:
                self._conclude(session)
        return None

    def keep_time(self) -> None:
        for session, _ in list(self._live.values()):
            if session.cut_off():
                self._conclude(session)
                if not (self._live or self._unopened):
                    raise OutOfTimeError

    def succeeded(self, work: Work, result: dict[str, Any], log: str = "") -> None:
        self._record(work, log, result, None)

    def failed(self, work: Work, cause: str, log: str = "") -> None:
        self._watcher.tell(f"Trial {work.key} failed: {cause}")
        self._record(work, log, None, cause)

    def abandon(self, cause: str) -> None:
        """Leave word of why the live runs stopped, where the disk allows it, and let go of them."""
        for session, claim in self._live.values():
            with claim, suppress(AutoaugError):
                session.folder.write(session.folder.read(Progress).model_copy(update={"stopped_by": cause}))

    def _sessions(self) -> Iterator[Session]:
        yield from [session for session, _ in self._live.values()]
        while self._unopened:
            yield self._open(self._unopened.popleft())

    def _open(self, opening: Opening) -> Session:
        with ExitStack() as claim:
            ready = claim.enter_context(opening)
            if self._model_files:
                files = self._model_files(ready.inputs.checkpoint)
                ready = replace(ready, inputs=replace(ready.inputs, model_files=files))
            session = Session(
                ready, self._slots, self._dashboard, partial(self._watcher.progressed, ready.plan)
            )
            self._live[ready.plan.id] = session, claim.pop_all()
        return session

    def _record(self, work: Work, log: str, result: dict[str, Any] | None, failure: str | None) -> None:
        run, _, key = work.key.partition("/")
        if run in self._live:  # Or it was cut off.
            self._live[run][0].record(key, f"{work.heading}\n{log}", result, failure)
        self.figures = {run: session.figures() for run, (session, _) in self._live.items()}

    def _conclude(self, session: Session) -> None:
        try:
            self._watcher.finished(session.conclude())
        except FailedTrialsError as error:
            self._watcher.gave_up(session.plan.id, error)
        self._live.pop(session.plan.id)[1].close()


def _model_files(checkpoint: Checkpoint) -> dict[str, bytes]:
    return {path.relative_to(checkpoint.folder).as_posix(): path.read_bytes() for path in checkpoint.files}
