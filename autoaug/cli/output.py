"""Printing: results go to stdout, everything else to stderr, and users' text stays text."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from autoaug.terminal import note, plain

_WIDEST = 100  # Longer lines are hard to read.


def say(text: str = "") -> None:
    print(plain(text))


def say_wrapped(text: str, bullet: str = "") -> None:
    """Broken between words in a terminal. In a pipe it stays one line, which `grep` can find."""
    lines = [bullet + plain(text)]
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, _WIDEST)
        lines = textwrap.wrap(
            lines[0],
            width,
            subsequent_indent=" " * len(bullet),
            break_long_words=False,
            break_on_hyphens=False,
        )
    print(*lines, sep="\n")


def complain(text: str) -> None:
    note(f"Error: {text}")


def say_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut or wrapped, so that any cell can be copied."""
    from rich.cells import cell_len

    lines = [[plain(cell).replace("\n", "\\n") for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(padded).rstrip())
