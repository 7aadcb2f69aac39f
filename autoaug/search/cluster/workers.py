"""The Ray actors that do the training, and the pool that hands each trial to a free one.

Tune ends a trial's actor when the trial fails, and can't start one ahead of its first trial. Importing torch
takes longer than most trials, so it is done in these actors, which outlive Tune's.
"""

import asyncio
import gc
import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from autoaug.search.cluster.work import Slots, Work

Function = Callable[[Any, dict[str, Any]], dict[str, Any]]  # Of a work's `shared` and `config`.
_LONGEST_CAUSE = 300
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_INTRODUCTION = """Each trial is listed here when it ends. Press REFRESH for new ones.
The state above turns to DEAD when the search is over.
The page of the job has each log, in its Task Table. Its bar counts only the trials that have started."""


@dataclass
class Report:
    """How a trial ended."""

    result: dict[str, Any] | None = None
    failure: str = ""  # One line, such as "ValueError: ...".
    log: str = ""
    worker_died: bool = False

    @property
    def last_line(self) -> str:
        if not self.result:
            return f"Failed: {self.failure}"
        return "Finished" if self.result["score"] is None else f"Score: {self.result['score']:.4f}"


class Worker:
    """Runs one trial after another."""

    def __init__(self, function: Function, warm_up: Callable[[], object]) -> None:
        self._function = function
        self._reference = self._shared = None
        self._rays_log = os.dup(2)
        gc.disable()  # Searching torch's modules for garbage would take a quarter of their import's time.
        warm_up()
        gc.freeze()
        gc.enable()

    def answer(self) -> None:
        """Shows that the worker is alive and free."""

    def run(self, work: Work, config: dict[str, Any]) -> Report:
        """`work.shared` is a reference. A failure is raised, so that the dashboard shows it as one."""
        print(work.heading, file=sys.stderr)
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            _print_to(output.fileno())
            report = self._try(work.shared, config)
            _print_to(self._rays_log)
            output.seek(0)
            report.log = output.read()
        print(report.log + report.last_line, file=sys.stderr)
        if report.failure:
            raise RuntimeError(report)
        return report

    def _try(self, reference: Any, config: dict[str, Any]) -> Report:
        try:
            if reference != self._reference:
                self._reference = self._shared = None  # Free the last before the next is read.
                self._reference, self._shared = reference, ray.get(reference)
            return Report(self._function(self._shared, config))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            cause = "out of memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
            return Report(failure=" ".join(cause.split())[:_LONGEST_CAUSE])


def _print_to(descriptor: int) -> None:
    """Native libraries print too, so replacing `sys.stdout` is not enough. Ray leaves it unbuffered."""
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


class Pool:
    """A queue of trials. Workers that are busy, or waiting for room on a node, take nothing from it."""

    def __init__(self) -> None:
        self._works: dict[str, Work] = {}
        self._queue: asyncio.Queue[tuple[Work, dict[str, Any], asyncio.Future[Report]]] = asyncio.Queue()

    async def introduce(self) -> str:
        """Its page in the dashboard opens on its log, which lists the trials. Returns the page's path."""
        ids = ray.get_runtime_context()
        print(_INTRODUCTION, file=sys.stderr)
        return f"#/jobs/{ids.get_job_id()}/actors/{ids.get_actor_id()}"

    async def expect(self, works: dict[str, Work]) -> None:
        self._works = works

    async def run(self, trial_id: str, config: dict[str, Any]) -> Report:
        work, ended = self._works[trial_id], asyncio.Future[Report]()
        await self._queue.put((work, config, ended))
        report = await ended
        print(f"{report.last_line:<14} {work.title}", file=sys.stderr)
        return report

    async def feed(self, worker: Any) -> None:
        """Ends only by raising, when the worker can't start."""
        while True:
            await worker.answer.options(max_task_retries=-1).remote()  # Waits for a start or a restart.
            work, config, report = waiting = await self._queue.get()
            try:
                await worker.answer.remote()
            except RayError:  # It died while idle, which is no fault of the trial's.
                await self._queue.put(waiting)
                continue
            listed = worker.run.options(name=work.title, enable_task_events=True)  # Its row in the dashboard.
            try:
                report.set_result(await listed.remote(work, config))
            except RayTaskError as error:
                cause = error.cause.args[0]
                report.set_result(cause if isinstance(cause, Report) else Report(failure=repr(error.cause)))
            except RayError as error:
                cause = "out of memory" if "low on memory" in str(error) else "worker died (out of memory?)"
                report.set_result(Report(failure=cause, log=f"{error}\n", worker_died=True))


class WarmActors:
    """Starts a worker for each slot, and their pool. Nothing here waits for them to be up."""

    def __init__(self, slots: Slots, function: Function, warm_up: Callable[[], object]) -> None:
        assert ray.is_initialized(), "Ray would start itself, at its defaults."
        self.slots = slots
        worker: Any = ray.remote(Worker).options(
            num_cpus=slots.cpus,
            num_gpus=slots.gpus,
            memory=slots.memory,
            max_restarts=-1,
            runtime_env={"env_vars": _variables(slots)},
            enable_task_events=False,
        )
        workers = [worker.remote(function, warm_up) for _ in range(slots.count)]
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        pool: Any = ray.remote(Pool).options(num_cpus=0, scheduling_strategy=here, enable_task_events=False)
        self.pool = pool.remote()
        self._feeding = [self.pool.feed.remote(each) for each in workers]
        self._actors = [*workers, self.pool]

    def page(self) -> str:
        """The path of the dashboard's page that lists the trials."""
        return str(ray.get(self.pool.introduce.remote()))

    def check(self) -> None:
        """Raises Ray's error if a worker can't start."""
        ray.get(ray.wait(self._feeding, timeout=0)[0])

    def close(self) -> None:
        while self._actors:
            ray.kill(self._actors.pop())


def _variables(slots: Slots) -> dict[str, str]:
    variables = dict.fromkeys(_THREAD_VARIABLES, str(slots.cpus)) | {
        "TOKENIZERS_PARALLELISM": "false",
        "RAY_ENABLE_RECORD_ACTOR_TASK_LOGGING": "1",  # The dashboard then shows each trial's own lines.
        # Or glibc hands each step's tensors back to the system, and the next step faults them in again.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    }
    if not slots.gpus:
        variables["CUDA_VISIBLE_DEVICES"] = ""  # Ray hides GPUs only from a worker that is given some.
    return variables
