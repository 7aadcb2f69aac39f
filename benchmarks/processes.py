"""Running a command, and watching the time and memory of its whole process tree."""

import contextlib
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Watched:
    seconds: float
    megabytes: list[float]  # Sampled from start to end.
    output: str


def autoaug(*arguments: object, every: float = 3.0) -> Watched:
    return watch(sys.executable, "-m", "autoaug", *arguments, every=every)


def watch(*command: object, every: float = 3.0) -> Watched:
    """Memory is the proportional set size, which counts a shared page once."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, megabytes = time.perf_counter(), []
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=errors)
        while process.returncode is None:
            try:
                process.wait(every)
            except subprocess.TimeoutExpired:
                megabytes.append(_tree_megabytes(process.pid))
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Watched(seconds, megabytes, output.read())


def _tree_megabytes(pid: int) -> float:
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in (root := psutil.Process(pid), *root.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
    return total / 1e6
