"""Tune's own TensorBoard and MLflow callbacks, pointed at a run's folder."""

import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autoaug.errors import ConfigError, offer

_PACKAGES = {"tensorboard": "tensorboardX", "mlflow": "mlflow"}


def check_loggers(names: Sequence[str]) -> None:
    """Needs no Ray, so that a mistake is found before it starts."""
    for name in names:
        if name not in _PACKAGES:
            raise ConfigError(f"There is no logger {name!r}. {offer(name, _PACKAGES)}")
        if not importlib.util.find_spec(_PACKAGES[name]):
            raise ConfigError(f"The {name} logger needs a package: pip install {_PACKAGES[name]}")


def logger_callbacks(names: Sequence[str], folder: Path) -> list[Any]:
    check_loggers(names)
    makers = {"tensorboard": _tensorboard, "mlflow": _mlflow}
    return [makers[name](folder.absolute()) for name in dict.fromkeys(names)]


def _tensorboard(folder: Path) -> Any:
    from ray.tune.logger import TBXLoggerCallback
    from tensorboardX import SummaryWriter

    class InRunFolder(TBXLoggerCallback):
        def log_trial_start(self, trial: Any) -> None:
            # Tune would write into its own temporary folder.
            place = str(folder / "tensorboard" / str(trial))
            self._summary_writer_cls = lambda _, **options: SummaryWriter(place, **options)
            super().log_trial_start(trial)

    return InRunFolder()


def _mlflow(folder: Path) -> Any:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    from ray.air.integrations.mlflow import MLflowLoggerCallback

    folder.mkdir(parents=True, exist_ok=True)
    return MLflowLoggerCallback(
        tracking_uri=os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{folder / 'mlflow.db'}",
        experiment_name=os.environ.get("MLFLOW_EXPERIMENT_NAME") or "autoaug",
    )
