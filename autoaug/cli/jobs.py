"""`autoaug run`."""

from typing import Annotated

from typer import Argument, Exit, Option

from autoaug.cli.options import Json
from autoaug.cli.output import say, say_json
from autoaug.cli.searching import Address
from autoaug.cli.summary import say_summary
from autoaug.terminal import note


def run(
    job: Annotated[str, Argument(metavar="JOB.yaml", help="A job file, or the name of a shipped one.")],
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="DIR", help="The folder for a grid's results. Default: in AUTOAUG_HOME."
        ),
    ] = None,
    address: Address = None,
    as_json: Json = False,
) -> None:
    """Run the searches that a YAML file describes.

    A file may describe one search, or a grid that compares methods over data sets and seeds. Each
    combination is called a cell. If you run a grid again, its finished cells are skipped.
    """
    from autoaug.api.jobs import JobResults, run_job

    results = run_job(job, output, address=address)
    if not isinstance(results, JobResults):
        say_summary(results, as_json)
        return
    if as_json:
        rows = results.table.astype(object).where(results.table.notna(), None).to_dict("records")
        counts = {"cells": results.cells, "skipped": results.skipped, "failed": results.failed}
        say_json({"folder": str(results.folder), **counts, "results": rows})
    else:
        say(results.markdown)
        say(f"{results.cells} cells, {results.skipped} of them finished before.")
        say(f"Wrote {results.folder / 'results.md'} and {results.folder / 'results.csv'}.")
    if results.failed:
        note(f"{results.failed} cells failed and are not in the table. Run the job again to retry them.")
        raise Exit(1)
