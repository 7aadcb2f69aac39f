"""The run folder: the only link from a search to `resume`, `status` and `report`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from autoaug.errors import RunError, offer
from autoaug.runs.plan import RUN_SCHEMA_VERSION, Plan
from autoaug.runs.review import Review
from autoaug.runs.summary import STANDARD_ARMS, Arm, Details, Progress, State, Summary
from autoaug.runs.tally import count_policies
from autoaug.runs.trials import Trial
from autoaug.schema import problems
from autoaug.storage import home, write_atomically

Stored = TypeVar("Stored", bound=BaseModel)
_FILE_OF: dict[type[BaseModel], str] = {
    Plan: "plan.json",
    Progress: "progress.json",
    Summary: "summary.json",
    Details: "details.json",
    Review: "review.json",
}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.report = path / "report.html"
        self._log = path / "trials.jsonl"

    def has(self, kind: type[BaseModel]) -> bool:
        return (self.path / _FILE_OF[kind]).is_file()

    def read(self, kind: type[Stored]) -> Stored:
        file = self.path / _FILE_OF[kind]
        try:
            content = file.read_bytes()
            if kind is Plan and json.loads(content).get("schema_version", 0) > RUN_SCHEMA_VERSION:
                raise RunError(f"The run in {self.path} was made by a newer autoaug. Upgrade to open it.")
            return kind.model_validate_json(content)
        except (OSError, ValueError, AttributeError, TypeError) as error:
            cause = problems(error)[0] if isinstance(error, ValidationError) else error
            raise RunError(f"{file} is damaged ({cause}). Restore it, or start a new search.") from None

    def written_at(self, kind: type[BaseModel]) -> datetime | None:
        """In local time."""
        try:
            return datetime.fromtimestamp((self.path / _FILE_OF[kind]).stat().st_mtime).astimezone()
        except FileNotFoundError:
            return None

    def write(self, content: BaseModel) -> None:
        self.write_file(_FILE_OF[type(content)], content.model_dump_json(indent=1).encode())

    def write_file(self, name: str, content: bytes) -> None:
        with self._writing():
            write_atomically(self.path / name, content)

    def trials(self) -> list[Trial]:
        """The last word on each trial. A last line that was cut short is one that never finished."""
        lines = self._log.read_bytes().split(b"\n")[:-1] if self._log.exists() else []
        trials = {}
        for number, line in enumerate(lines, 1):
            try:
                trial = Trial.model_validate_json(line)
            except ValidationError:
                raise RunError(
                    f"Line {number} of {self._log} is damaged. Delete it, and `resume` runs that trial again."
                ) from None
            trials[trial.spec.key] = trial
        return list(trials.values())

    def end_of_log(self, key: str, most_bytes: int) -> str:
        """What a trial printed. It is empty for a trial that left no log."""
        try:
            with (self.path / "logs" / "trials" / f"{Path(key).name}.log").open("rb") as log:
                start = log.seek(max(0, log.seek(0, os.SEEK_END) - most_bytes))
                return "... " * bool(start) + log.read().decode(errors="replace")
        except OSError:
            return ""

    def append(self, trial: Trial) -> None:
        with self._writing(), self._log.open("ab") as log:
            log.write(trial.model_dump_json().encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def reopen(self) -> None:
        """Make the folder ready for more trials."""
        with self._writing():
            (self.path / _FILE_OF[Summary]).unlink(missing_ok=True)
            if self._log.exists():
                os.truncate(self._log, self._log.read_bytes().rfind(b"\n") + 1)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the run for this process. The system lets go when the process dies, however it dies."""
        with self._writing():
            # It will hold some of the user's texts, which may come from a private file.
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            # The wait outlasts a `status` that is testing the lock.
            lock = self._lock().acquire(timeout=1)
        except Timeout:
            raise RunError(
                f"Another process is running {self.path.name}. "
                f"Follow it with `autoaug status {self.reference} --watch`, or stop it first."
            ) from None
        with lock:
            yield

    @property
    def reference(self) -> str:
        """What to give as RUN."""
        return self.path.name if self.path.parent == runs_root() else str(self.path)

    @property
    def state(self) -> State:
        if self.has(Summary):
            return "finished"
        try:
            with self._lock().acquire(timeout=0.05, poll_interval=0.01):
                return "finished" if self.has(Summary) else "stopped"
        except Timeout:
            return "running"
        except OSError:  # A copy that can't be written to is not being run.
            return "stopped"

    def summary(self) -> Summary:
        """What was found or, for an unfinished run, how far it is."""
        state = self.state
        if state == "finished":
            return self.read(Summary).model_copy(update={"folder": str(self.path)})
        progress = self.read(Progress) if self.has(Progress) else Progress()
        if state == "stopped":
            progress = progress.model_copy(update={"running": (), "dashboard": None, "seconds_left": None})
        outline = self.outline(self.read(Plan), self.trials())
        return outline.model_copy(update={"state": state, "progress": progress})

    def outline(self, plan: Plan, trials: list[Trial]) -> Summary:
        """The part of a summary that needs no result."""
        return Summary(
            run=plan.id,
            state="finished",
            folder=str(self.path),
            dataset=plan.dataset,
            model=plan.model,
            metric=plan.metric,
            labels=plan.labels,
            folds=plan.folds,
            arms=dict.fromkeys(STANDARD_ARMS if plan.name else (), Arm()),
            trials=count_policies(trials),
            seconds=max((trial.elapsed for trial in trials), default=0.0),
        )

    def _lock(self) -> FileLock:
        return FileLock(self.path / "lock", thread_local=False)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(
                f"Can't write to {self.path}: {error.strerror or error}. Make room or set AUTOAUG_HOME. "
                "Trials that were saved are safe, and `autoaug resume` goes on from them."
            ) from None


def runs_root() -> Path:
    return home() / "runs"


def all_runs() -> list[RunFolder]:
    """Newest first. An id starts with the time of its run."""
    return [RunFolder(plan.parent) for plan in sorted(runs_root().glob("*/plan.json"), reverse=True)]


def find_run(run: str | Path) -> RunFolder:
    """A run by its id, its folder or the word `latest`."""
    for path in (runs_root() / run, Path(run).expanduser()):
        if RunFolder(path).has(Plan):
            return RunFolder(path.resolve() if path.parent != runs_root() else path)
    known = all_runs()
    if not known:
        raise RunError(f"There are no runs in {runs_root()}. Start one with `autoaug search`.")
    if run == "latest":
        return known[0]
    raise RunError(
        f"There is no run {str(run)!r}. {offer(str(run), [each.path.name for each in known[:10]])}"
    )
