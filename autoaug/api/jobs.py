"""Run a job file."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from autoaug.api.progress import Display
from autoaug.api.searching import run_search
from autoaug.api.settings import search_options
from autoaug.config.files import refuse
from autoaug.config.job import read_job
from autoaug.config.options import SearchOptions
from autoaug.data.formats.writing import write_chunks
from autoaug.errors import RunError
from autoaug.runs.job_results import as_markdown, tabulate
from autoaug.runs.summary import Summary
from autoaug.search.preparing.jobs import PlannedCell, plan_cells
from autoaug.search.running import start_workers
from autoaug.storage import home, write_atomically

_FAILED_CELLS_TO_STOP = 3


@dataclass(frozen=True)
class JobResults:
    folder: Path  # Holds results.md, results.csv and a run folder for each cell.
    table: pd.DataFrame
    markdown: str
    cells: int
    skipped: int  # Finished before.
    failed: int


def run_job(
    job: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    address: str | None = None,
    quiet: bool = False,
) -> JobResults | Summary:
    """Run a grid's unfinished cells and tabulate them all. A job with no grid is one search."""
    read = read_job(os.fspath(job))
    cells = plan_cells(read)
    asked = cells[0].cell.options
    options = search_options(asked.for_search.model_dump() | {"address": address or asked.address})
    if not read.is_grid:
        if extra := asked.model_fields_set - SearchOptions.model_fields.keys() - {"dataset"}:
            raise refuse(
                read.path, [f"{name}: only a grid takes this. Put it under `arms`." for name in extra]
            )
        return run_search(asked.dataset, quiet=quiet, **dict(options))

    folder = Path(output).expanduser().absolute() if output else home() / "jobs" / read.path.stem
    for table in (folder / "results.csv", folder / "results.md"):
        if table.exists() and not (folder / "cells").is_dir():
            raise RunError(
                f"{table} was not written by a job, and would be lost. Name another folder with -o."
            )
    distinct = {each.plan.id: each for each in cells}.values()
    owed = [each for each in distinct if not each.folder(folder).has(Summary)]
    if owed:
        with _GridDisplay(len(distinct), len(distinct) - len(owed), quiet) as display:
            display.tell(f"{read.path.stem}: {len(owed)} of {len(distinct)} cells to run, in {folder}")
            notes = (f"{each.plan.dataset}: {note}" for each in owed for note in each.plan.notes)
            for note in dict.fromkeys(notes):
                display.tell(note)
            # This also caches generated variants. Later, making them would hold up the cluster.
            checkpoints = [each.inputs().checkpoint for each in owed]
            largest = max(checkpoints, key=lambda checkpoint: checkpoint.parameters)
            try:
                with start_workers(options, largest) as workers:
                    workers.run((each.opened(folder) for each in owed), display, folder / "logs")
            except KeyboardInterrupt:
                display.tell("Stopped. No finished trial is lost: run the job again to go on.")
                raise
    return _results(cells, folder, skipped=len(distinct) - len(owed))


def _results(cells: list[PlannedCell], folder: Path, skipped: int) -> JobResults:
    finished = [
        (each.cell, each.folder(folder).summary()) for each in cells if each.folder(folder).has(Summary)
    ]
    table = tabulate(finished)
    markdown = as_markdown(table)
    write_chunks(folder / "results.csv", [table])
    write_atomically(folder / "results.md", markdown)
    return JobResults(folder, table, markdown, len(cells), skipped, len(cells) - len(finished))


class _GridDisplay(Display):
    """One cell that fails does not stop the others."""

    def __init__(self, cells: int, finished: int, quiet: bool) -> None:
        super().__init__(quiet)
        self._cells = cells
        self._finished = finished
        self._failed = 0

    def finished(self, summary: Summary) -> None:
        super().finished(summary)
        self._finished += 1
        self.tell(f"Cell {self._finished + self._failed} of {self._cells} is done: {summary.run}")

    def gave_up(self, run: str, error: RunError) -> None:
        self._failed += 1
        if not self._finished and self._failed >= min(self._cells, _FAILED_CELLS_TO_STOP):
            raise error
        self.forget(run)
        self.tell(f"Cell {run} failed. {error}")
