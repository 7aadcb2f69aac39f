"""`autoaug status` and `autoaug report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from autoaug.cli.options import Json, Run
from autoaug.cli.output import note, say, say_json, say_table
from autoaug.cli.summary import say_summary

if TYPE_CHECKING:
    from autoaug.api.runs import RunListing
    from autoaug.runs.summary import Summary


def status(
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="A run's id, its folder, or `latest`. Default: list all.")
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Follow the run, by default the latest, here and on a live page.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List runs, or show one run's result or progress."""
    from autoaug.api.runs import list_runs, run_status

    if run is None and not watch:
        _say_listing(list_runs(), as_json)
        return
    summary = run_status(run or "latest", watch=watch)
    if as_json or summary.state == "finished":
        say_summary(summary, as_json)
    else:
        _say_progress(summary)
    if not as_json:
        note(f"For the run as a web page: {_command_on(summary, 'report')}")


def report(
    run: Run,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Default: report.html in the run's folder.")
    ] = None,
) -> None:
    """Write a run as one HTML page that works offline, and print its path."""
    from autoaug.api.runs import write_report

    say(str(write_report(run, output)))


def _say_listing(listing: "RunListing", as_json: bool) -> None:
    from autoaug.runs.summary import duration

    if as_json:
        say_json(vars(listing) | {"runs": [run.model_dump(mode="json") for run in listing.runs]})
    elif listing.runs:
        rows = (
            (
                run.run,
                run.state,
                run.trials.finished + run.trials.pruned,
                duration(run.seconds),
                run.policy or "-",
                _result(run),
            )
            for run in listing.runs
        )
        say_table(("run", "state", "policies", "time", "policy", "result"), rows)
        if any(run.state == "stopped" for run in listing.runs):
            note("A stopped run has no process. `autoaug resume RUN` goes on with it.")
    elif not listing.problems:
        note(f"There are no runs in {listing.folder} yet. autoaug search starts one.")
    for problem in listing.problems:
        note(f"Warning: {problem}")


def _result(summary: "Summary") -> str:
    from autoaug.registry.result_words import gain_in_points

    if summary.progress:
        return summary.progress.line(summary.metric)
    if gain := summary.gain:
        whose = "" if summary.gain_of in ("searched", "policy") else f" for {summary.gain_of}"
        return f"{summary.verdict}: {gain_in_points(gain)} of {summary.metric}{whose}"
    return "no gain measured"


def _say_progress(summary: "Summary") -> None:
    from autoaug.runs.summary import Progress, duration

    progress, trials = summary.progress or Progress(), summary.trials
    say(f"Run {summary.run} is {summary.state}: {summary.dataset}, with {summary.model}.")
    say(f"Progress: {progress.line(summary.metric)}")
    say(f"So far: {trials.in_words}, in {duration(summary.seconds)}")
    if progress.running:
        say(f"Training now: {', '.join(progress.running)}")
    if progress.dashboard:
        say(f"Ray dashboard: {progress.dashboard}")
    if summary.state == "stopped":
        say(f"Stopped by: {progress.stopped_by or 'the end of its process, which left no cause'}")
        say(f"No finished trial is lost. Go on with: {_command_on(summary, 'resume')}")


def _command_on(summary: "Summary", verb: str) -> str:
    from autoaug.report.commands import command
    from autoaug.runs.folder import RunFolder

    return command(verb, RunFolder(Path(summary.folder)).reference)
