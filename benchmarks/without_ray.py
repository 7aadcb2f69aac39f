"""Whole searches in one process each. Where several run at once, Ray has no work to do."""

import contextlib
import multiprocessing
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace
from unittest import mock

from autoaug.search.cluster import Slots
from autoaug.search.running import Opening, Runs, Watcher
from autoaug.search.trials import trial


def side_by_side(processes: int) -> ProcessPoolExecutor:
    os.environ["OMP_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))  # CUDA can't be forked.


@contextlib.contextmanager
def without_ray() -> Iterator[None]:
    """The planner, the samplers, the trials and the verdict are the product's own."""
    workers = contextlib.nullcontext(SimpleNamespace(run=run_in_turn))
    with (
        mock.patch("autoaug.api.launching.start_workers", return_value=workers),
        mock.patch("autoaug.api.jobs.start_workers", return_value=workers),
    ):
        yield


def run_in_turn(runs: Iterable[Opening], watcher: Watcher, *_: object) -> None:
    slots = Slots(count=2, cpus=1)  # TPE sees the scores that it would see on two cores.
    schedule = Runs(runs, slots, None, watcher, ship_model=False)
    while work := schedule.next_work():
        schedule.succeeded(work, trial.work(work.shared, work.config))
