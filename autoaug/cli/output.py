"""Printing: results go to stdout, everything else to stderr, and users' text stays text."""

import json
from collections.abc import Iterable, Sequence

from autoaug.terminal import note, plain


def say(text: str = "") -> None:
    print(plain(text))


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
