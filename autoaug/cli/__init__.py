"""The command line. Each command parses, calls one function of the Python interface, and prints."""

import sys

import typer

from autoaug.cli import (
    augment,
    data,
    deleting,
    generate,
    jobs,
    models,
    policy,
    predict,
    runs,
    score,
    searching,
)
from autoaug.cli.output import complain
from autoaug.errors import AutoaugError
from autoaug.storage import explaining_disk_errors

app = typer.Typer(
    help="Search for a text augmentation policy, and hand it to your training code.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    searching.search,
    jobs.run,
    searching.resume,
    runs.status,
    runs.report,
    deleting.delete,
    data.data,
    augment.preview,
    augment.augment,
    generate.generate,
    searching.evaluate,
    models.train,
    predict.predict,
    score.score,
):
    app.command()(command)
app.add_typer(policy.app, name="policy")


def main() -> None:
    try:
        with explaining_disk_errors():
            app(prog_name="autoaug")
    except AutoaugError as error:
        complain(str(error))
        sys.exit(2)
