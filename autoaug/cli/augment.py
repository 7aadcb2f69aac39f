"""`autoaug augment` and `autoaug preview`: a policy applied to a file."""

from collections.abc import Callable
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from autoaug.cli.options import (
    Encoding,
    ExtraRows,
    LabelColumn,
    LabelSeparator,
    Reference,
    RegistryOption,
    TaskOption,
    Text,
    TextPair,
)
from autoaug.cli.output import note, plain, say

if TYPE_CHECKING:
    import rich.text

    from autoaug.data.tasks import Task
    from autoaug.policy.augmented import AugmentedRows

MOST_WORDS_SHOWN = 200

InputFile = Annotated[
    str, Argument(metavar="FILE", help="CSV, text, JSON, Parquet, .xlsx, or a labelling tool's export.")
]
RawCells = Annotated[
    bool,
    Option("--raw-cells", help="In CSV, put no apostrophe before a text that a spreadsheet would run."),
]


def _file_options(
    text: Text = None,
    text_pair: TextPair = None,
    label: LabelColumn = None,
    label_separator: LabelSeparator = None,
    task: TaskOption = None,
    encoding: Encoding = None,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same edits.")] = 0,
    protect: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="Never edit this phrase. May be repeated.")
    ] = None,
    synonyms: Annotated[
        str | None, Option(metavar="FILE", help="Your own synonyms, in place of the policy's.")
    ] = None,
    own_classes: Annotated[
        bool, Option("--own-classes", help="Use the file's classes, not the policy's.")
    ] = False,
    text_only: Annotated[
        bool, Option("--text-only", help="Apply only the text edits of a policy that acts inside the model.")
    ] = False,
    registry: RegistryOption = None,
) -> None:
    """The options that both commands take."""


def _with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the shared options in the place of the command's `**options`."""
    *own, _ = signature(command).parameters.values()
    vars(command)["__signature__"] = Signature([*own, *signature(_file_options).parameters.values()])
    return command


@_with_file_options
def augment(
    reference: Reference,
    path: InputFile,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="The file to write, such as rows.csv.")
    ],
    raw_cells: RawCells = False,
    extra_rows: ExtraRows = None,
    **options: Any,
) -> None:
    """Write a file's rows with their edited copies and soft labels."""
    from autoaug.api.files import augment_file

    written = augment_file(reference, path, output, raw_cells=raw_cells, extra_rows=extra_rows, **options)
    for sentence in written.notes:
        note(sentence)
    appended = {"from class names": written.class_rows, "from --extra-rows": written.extra_rows}
    others = " and ".join(f"{count:,} {origin}" for origin, count in appended.items() if count)
    named = f", and {others}" if others else ""
    say(f"Wrote {written.output}: {written.originals:,} original and {written.copies:,} copied rows{named}.")
    if written.classes:
        more = ", ..." * (len(written.classes) > 30)
        say(f"Each target gives the probabilities of: {', '.join(map(str, written.classes[:30]))}{more}")


@_with_file_options
def preview(
    reference: Reference,
    path: InputFile,
    rows: Annotated[int, Option(metavar="K", help="How many rows to show.")] = 8,
    **options: Any,
) -> None:
    """Show a policy's edits of a few rows, their soft labels, and the share of rows that it can change."""
    from autoaug.api.files import preview_policy

    shown = preview_policy(reference, path, rows, **options)
    for sentence in shown.notes:
        note(sentence)
    _print_rows(shown.rows, shown.task, most_named=rows)
    among = f"a sample of {shown.sampled:,} of the " if shown.sampled < shown.total else "the "
    say(f"\nThis policy can change {shown.changeable_share:.0%} of {among}{shown.total:,} rows.")


def _print_rows(rows: "AugmentedRows", task: "Task | None", most_named: int) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    names = [op or f"row {(source or 0) + 1}" for op, source in zip(rows.ops, rows.source, strict=True)]
    width = max(map(len, names))
    first_named = len(rows) - rows.origins.count("class-name")
    distinct_named = {text: index for index, text in reversed(list(enumerate(rows.texts))[first_named:])}
    original = 0
    for index in [*range(first_named), *sorted(distinct_named.values())[:most_named]]:
        is_copy = rows.origins[index] == "copy"
        if not is_copy:
            original = index
        if index and not is_copy and index <= first_named:
            console.print()
        sides = [
            _marked(side[original], side[index], coloured=console.is_terminal and not console.no_color)
            for side in (rows.texts, rows.pairs)
            if side[index] is not None
        ]
        target = rows.targets[index]
        console.print(
            Text.assemble(
                (f"{names[index]:<{width}}  ", "dim" if is_copy else "bold"),
                Text("  ||  ").join(sides),
                ("" if task is None else _one_line(f"  ({task.in_words(target)})"), "cyan"),
            )
        )


def _marked(before: str, after: str, coloured: bool) -> "rich.text.Text":
    """The text after an edit. In colour, new words are green, and those that went are red and struck out."""
    from rich.text import Text

    from autoaug.edits.changes import changes

    styles = {"kept": "", "added": "bold green", "removed": "red strike"}
    pieces = changes(before, after, MOST_WORDS_SHOWN)
    return Text.assemble(
        *((_one_line(piece), styles[kind]) for kind, piece in pieces if coloured or kind != "removed")
    )


def _one_line(text: str) -> str:
    # Half an emoji, which JSON can hold, can't be printed.
    return plain(text).replace("\n", "\\n").encode(errors="backslashreplace").decode()
