"""Writing to a terminal, where users' text must stay text."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", str(text))


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)
