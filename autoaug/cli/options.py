"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Reference = Annotated[
    str, Argument(metavar="REF", help="name, name@3, name@alias, a JSON file, or builtin:eda.")
]
RegistryOption = Annotated[
    str | None, Option("--registry", help="A folder or URL. Default: AUTOAUG_REGISTRY, else your own.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Text = Annotated[str | None, Option(metavar="COL", help="The text column, where it is not obvious.")]
TextPair = Annotated[str | None, Option(metavar="COL", help="The second text of a sentence pair.")]
LabelColumn = Annotated[str | None, Option(metavar="COL", help="The label column, where it is not obvious.")]
Encoding = Annotated[str | None, Option(metavar="E", help="The file's encoding, such as cp1252.")]
TaskOption = Annotated[
    str | None, Option(metavar="classification|regression", help="Default: told from the labels.")
]
Validation = Annotated[str | None, Option(metavar="FILE", help="Rows that choose among trials.")]
Test = Annotated[str | None, Option(metavar="FILE", help="Rows that choose nothing and measure the gain.")]
