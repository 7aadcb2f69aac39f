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
    help="""Get a better text classifier out of the few labels that you have.

    `search` finds the best policy for your file, which is a rule for adding training rows. `train` saves a
    model that is trained with that policy, and `predict` labels new texts with the model.

    To begin: autoaug search --dataset FILE
    """,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    data.data,
    searching.search,
    models.train,
    predict.predict,
    score.score,
    runs.status,
    runs.report,
    searching.resume,
    searching.evaluate,
    augment.preview,
    augment.augment,
    generate.generate,
    jobs.run,
    deleting.delete,
):
    # Typer would cut the sentence off at the end of a line.
    app.command(short_help=str(command.__doc__).splitlines()[0])(command)
app.add_typer(policy.app, name="policy")


def main() -> None:
    try:
        with explaining_disk_errors():
            app(prog_name="autoaug")
    except AutoaugError as error:
        complain(str(error))
        sys.exit(2)
