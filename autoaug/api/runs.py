"""Look at runs, from any process: list them, follow one, and write its report."""

import time
from dataclasses import dataclass
from pathlib import Path

from autoaug.errors import RunError
from autoaug.report.saving import save_report
from autoaug.runs.folder import all_runs, find_run, runs_root
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress, Summary

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class RunListing:
    folder: str
    runs: list[Summary]  # Newest first.
    problems: list[str]  # One for each run that can't be read.


def list_runs() -> RunListing:
    """Every run under AUTOAUG_HOME. A damaged one is named in `problems`, and hides no other."""
    runs, problems = [], []
    for folder in all_runs():
        try:
            runs.append(folder.summary())
        except (RunError, OSError) as error:
            problems.append(str(error))
    return RunListing(str(runs_root()), runs, problems)


def run_status(run: str | Path, *, watch: bool = False) -> Summary:
    """What a run found or, if it is `running` or `stopped`, how far it is.

    `run` is an id, a folder or "latest". `watch` shows progress on stderr and on a live page, until the
    run finishes or dies.
    """
    folder = find_run(run)
    if watch and folder.state == "running":
        from autoaug.api.progress import Display

        plan, shown = folder.read(Plan), None
        with Display() as display:
            display.tell(f"Following {plan.id}. Ctrl-C stops watching, not the run.")
            display.show_page(folder)
            while folder.state == "running":
                progress = folder.read(Progress) if folder.has(Progress) else Progress()
                if shown is None:
                    display.tell(f"Now: {progress.line(plan.metric)}")
                if progress != shown:
                    display.progressed(plan, shown := progress)
                time.sleep(_POLL_SECONDS)
    return folder.summary()


def write_report(run: str | Path, output: str | Path | None = None) -> Path:
    """Write a run, finished or not, as one HTML page. By default it is `report.html` in the run's folder."""
    folder = find_run(run)
    path = Path(output).expanduser().absolute() if output else folder.report
    save_report(folder, path)
    return path
