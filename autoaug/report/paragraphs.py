"""Words that the terminal and the report both show, each in its own way."""

import textwrap
from dataclasses import dataclass

_LONGEST_QUOTE = 70


@dataclass(frozen=True)
class Paragraph:
    text: str
    items: tuple[str, ...] = ()  # A list that the text leads into.
    code: str | None = None  # To paste, so never wrapped.
    is_stressed: bool = False


def label_text(label: object) -> str:
    return ", ".join(map(str, label)) or "no tags" if isinstance(label, tuple | list) else str(label)


def quoted(text: object) -> str:
    """On one line. A text with no spaces is cut too."""
    lines = textwrap.wrap(" ".join(label_text(text).split()), _LONGEST_QUOTE, max_lines=2) or [""]
    return f'"{lines[0]}{"..." * (len(lines) > 1)}"'
