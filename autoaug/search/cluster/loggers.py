"""Tune's own TensorBoard and MLflow callbacks, pointed at a run's folder."""

import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from ray.tune.experiment import Trial
from ray.tune.logger import LoggerCallback, TBXLoggerCallback

from autoaug.search.cluster.process_state import environment


class Loggers(LoggerCallback):
    """Gives loggers a trial's numbers without its predictions, and then ends the trial's record at once."""

    def __init__(self, loggers: list[LoggerCallback]) -> None:
        self._loggers = loggers

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks for `Tuner.restore`, which is never used."""
        return {}

    def log_trial_start(self, trial: Trial) -> None:
        for logger in self._loggers:
            if not isinstance(logger, TBXLoggerCallback):  # A stopped trial would leave its file open.
                logger.log_trial_start(trial)

    def log_trial_result(self, iteration: int, trial: Trial, result: dict[str, Any]) -> None:
        if outcome := result.pop("report").result:  # The searcher has it, and Tune would keep it to the end.
            numbers = {name: value for name, value in outcome.items() if isinstance(value, int | float)}
            for logger in self._loggers:
                logger.log_trial_result(iteration, trial, numbers | {"training_iteration": 1})
                logger.log_trial_end(trial)

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self.log_trial_start(trial)  # Its actor may have died before it started.
        for logger in self._loggers:
            logger.log_trial_end(trial, failed=True)


@contextmanager
def open_loggers(names: Sequence[str], folder: Path) -> Iterator[Loggers]:
    with _mlflow(folder.absolute()) if "mlflow" in names else nullcontext() as mlflow:
        tensorboard = _TensorBoard(folder.absolute()) if "tensorboard" in names else None
        yield Loggers([logger for logger in (tensorboard, mlflow) if logger])


class _TensorBoard(TBXLoggerCallback):
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "tensorboard"
        # tensorboardX imports torch if it can, for a type annotation: seconds, and hundreds of megabytes.
        torch = sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
        try:
            super().__init__()
        finally:
            if torch is None:
                del sys.modules["torch"]

    def log_trial_end(self, trial: Trial, failed: bool = False) -> None:
        trial.evaluated_params = {  # One list among them would make tensorboardX drop them all.
            name: json.dumps(value) if isinstance(value, list | tuple) else value
            for name, value in trial.evaluated_params.items()
        }
        super().log_trial_end(trial, failed)
        if not failed:
            others = shutil.ignore_patterns("error.*")
            shutil.copytree(
                str(trial.local_path), self._folder / str(trial), ignore=others, dirs_exist_ok=True
            )


@contextmanager
def _mlflow(folder: Path) -> Iterator[LoggerCallback]:
    with environment(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_LOGGING_LEVEL="WARNING"):
        import mlflow
        from ray.air.integrations.mlflow import MLflowLoggerCallback

        chosen = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        uri, search = chosen or f"sqlite:///{folder / 'mlflow.db'}", uuid.uuid4().hex
        experiment = os.environ.get("MLFLOW_EXPERIMENT_NAME", "autoaug")
        folder.mkdir(parents=True, exist_ok=True)
        logger = MLflowLoggerCallback(uri, experiment_name=experiment, tags={"search": search})
        try:
            logger.setup()
            yield logger
        finally:
            mlflow.set_tracking_uri(chosen)  # type: ignore[arg-type]
            if experiment_id := logger.mlflow_util.experiment_id:
                client, dropped = mlflow.MlflowClient(uri), f"tags.search = '{search}' AND status = 'RUNNING'"
                for run in client.search_runs([experiment_id], dropped):
                    client.set_terminated(run.info.run_id, "KILLED")
