"""Showing a live run: a bar in a terminal, a line for each trial in a log, and a page."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from autoaug.errors import RunError
from autoaug.report.saving import save_report
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Progress, Summary
from autoaug.terminal import note


class Display:
    def __init__(self, quiet: bool = False, on_finish: Callable[[Summary], None] | None = None) -> None:
        self._quiet = quiet
        self._on_finish = on_finish
        self._shown: dict[str, tuple[Plan, Progress, float]] = {}
        self._reported: RunFolder | None = None
        self._closing = ExitStack()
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
        self._closing.close()

    def show_page(self, folder: RunFolder, save_at_end: bool = False) -> None:
        """Serve the run's live page until this display is left."""
        if self._quiet:
            return
        from autoaug.report.live import LivePage

        self._reported = folder if save_at_end else None
        try:
            page = LivePage(folder, is_saved_at_end=save_at_end)
        except OSError as error:
            self.tell(f"There is no live page, as no port could be opened: {error.strerror or error}.")
        else:
            self._closing.callback(page.close)
            self.tell(f"Watch it in a browser: {page.url}")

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
        if self._reported:  # While the cluster shuts down.
            self._closing.enter_context(ThreadPoolExecutor(1)).submit(self._save_report, self._reported)

    def gave_up(self, run: str, error: RunError) -> None:
        raise error

    def forget(self, run: str) -> None:
        self._shown.pop(run, None)
        if not self._shown:
            self._stop()

    def _save_report(self, folder: RunFolder) -> None:
        try:
            save_report(folder, folder.report)
        except Exception as error:  # The run's result is safe, so nothing here may fail it.
            self.tell(f"The report was not saved. {error}")
        else:
            self.tell(f"The report is in {folder.report}")

    def _stop(self) -> None:
        if self._live:
            self._live.stop()

    def _bars(self) -> Table:
        table = Table.grid(padding=(0, 1))
        for plan, progress, since in list(self._shown.values()):
            age = time.monotonic() - since
            words = Text(progress.line(plan.metric, age), no_wrap=True)
            table.add_row(ProgressBar(1, progress.share_done(age), width=16), words)
        return table
