"""The Tune experiment. One serves every stage of a search, and every run of a grid."""

import shutil
import signal
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.exceptions import RayError

from autoaug.errors import RunError
from autoaug.search.cluster.loggers import open_loggers
from autoaug.search.cluster.process_state import deferred_interrupt, environment, handling
from autoaug.search.cluster.searcher import ScheduleSearcher, StoppedError
from autoaug.search.cluster.work import Schedule
from autoaug.search.cluster.workers import WarmActors

_SETTINGS = {
    "TUNE_MAX_PENDING_TRIALS_PG": str(10**6),  # So the searcher is asked at every step. It keeps the count.
    "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),  # Runs resume from their own log, not from Tune's snapshots.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "RAY_AIR_NEW_OUTPUT": "0",  # The new output prints a table even at verbosity 0.
}


def trainable(config: dict[str, Any], pool: Any) -> None:
    """Has a warm worker run the trial that `config` describes, and reports how it ended."""
    report = ray.get(pool.run.remote(tune.get_context().get_trial_id(), config))
    tune.report({"score": report.result and report.result["score"], "report": report})
    if report.failure:
        raise RuntimeError(report.failure)


def run_experiment(
    schedule: Schedule, workers: WarmActors, loggers: Sequence[str], log_folder: Path, rays_folder: Path
) -> None:
    """What the schedule raises reaches the caller unchanged. Ctrl-C acts between two of its calls."""
    name = f"autoaug-{uuid.uuid4().hex[:8]}"
    scratch = rays_folder / "artifacts"  # Where Tune puts its own files.
    with ExitStack() as stack:
        stack.callback(_remove_files, scratch, name)
        stack.enter_context(environment(**_SETTINGS))
        stack.enter_context(handling(signal.getsignal(signal.SIGUSR1), signal.SIGUSR1))  # Tune takes it over.
        searcher = ScheduleSearcher(schedule, workers, stack.enter_context(deferred_interrupt()))
        # The workers hold the cores and GPUs, but Tune insists that a trial asks for something.
        resources = tune.PlacementGroupFactory([{"memory": 1}])
        tuner = tune.Tuner(
            tune.with_resources(tune.with_parameters(trainable, pool=workers.pool), resources),
            tune_config=tune.TuneConfig(
                search_alg=searcher,
                scheduler=searcher.scheduler,
                num_samples=-1,
                reuse_actors=True,
                trial_name_creator=lambda trial: searcher.running[trial.trial_id].key,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=name,
                storage_path=str(scratch / "storage"),
                failure_config=tune.FailureConfig(max_failures=1),
                callbacks=[stack.enter_context(open_loggers(loggers, log_folder))],
                verbose=0,
            ),
        )
        try:
            tuner.fit()
            return
        except StoppedError as stopped:
            error = stopped.__cause__ or stopped
    if not isinstance(error, RayError):
        raise error
    cause = "out of memory" if "low on memory" in str(error) else str(error).strip().rpartition("\n")[2]
    raise RunError(f"Ray's workers can't start ({cause}). Each node needs free memory and the same autoaug.")


def _remove_files(scratch: Path, name: str) -> None:
    for folder in scratch.glob(f"*/{name}"):
        shutil.rmtree(folder, ignore_errors=True)
