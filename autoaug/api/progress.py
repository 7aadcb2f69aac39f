"""Showing a live run on stderr: a bar in a terminal, and a line for each trial in a log."""

import time
from collections.abc import Callable
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from autoaug.errors import RunError
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress, Summary
from autoaug.terminal import note


class Display:
    def __init__(self, quiet: bool = False, on_finish: Callable[[Summary], None] | None = None) -> None:
        self._quiet = quiet
        self._on_finish = on_finish
        self._shown: dict[str, tuple[Plan, Progress, float]] = {}
        console = Console(stderr=True)
        self._live = None
        if (console.is_interactive or console.is_jupyter) and not quiet:
            self._live = Live(
                console=console,
                get_renderable=self._bars,
                transient=True,
                refresh_per_second=1,
                redirect_stdout=False,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def tell(self, message: str) -> None:
        if not self._quiet:
            note(message)

    def progressed(self, plan: Plan, progress: Progress) -> None:
        before = self._shown.get(plan.id)
        self._shown[plan.id] = plan, progress, time.monotonic()
        if self._live:
            self._live.start()
        elif before and before[1].done != progress.done:
            self.tell(f"{plan.name or plan.id}: {progress.line(plan.metric)}")

    def finished(self, summary: Summary) -> None:
        self.forget(summary.run)
        if self._on_finish:
            self._on_finish(summary)

    def gave_up(self, run: str, error: RunError) -> None:
        raise error

    def forget(self, run: str) -> None:
        self._shown.pop(run, None)
        if not self._shown:
            self._stop()

    def _stop(self) -> None:
        if self._live:
            self._live.stop()

    def _bars(self) -> Table:
        table = Table.grid(padding=(0, 1))
        for plan, progress, since in list(self._shown.values()):
            words = progress.line(plan.metric, age=time.monotonic() - since)
            table.add_row(ProgressBar(progress.total, progress.done, width=16), Text(words, no_wrap=True))
        return table
