"""Opening a text file in its own encoding."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from autoaug.errors import DataError

# Single-byte code pages can't be told apart on mostly ASCII text, so only the commonest is guessed.
_CANDIDATES = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_FIX = "Save it as UTF-8, or name its encoding with --encoding, such as cp1251 or shift_jis."


def find_encoding(path: Path, given: str | None) -> tuple[str, list[str]]:
    """The encoding to use, and a note for the user if it is a guess other than UTF-8."""
    if given is not None:
        try:
            "".encode(given)
        except LookupError:
            raise DataError(f"There is no encoding {given!r}. Try utf-8, utf-16 or cp1252.") from None
        return given, []
    with path.open("rb") as file:
        block = file.read(1 << 16)
        wide = block.count(0) * 10 > len(block)
        while block and block.isascii() and not wide:
            block = file.read(1 << 16)
        read = codecs.getincrementaldecoder("utf-8")("replace").decode(block + file.read(4))
    # UTF-8 with a damaged spot stays UTF-8, so that the spot is reported and the rest is not garbled.
    if not wide and 2 * read.count("\ufffd") <= sum(not character.isascii() for character in read):
        return "utf-8", []

    from charset_normalizer import from_bytes

    best = from_bytes(block, cp_isolation=_CANDIDATES).best()
    if best is None:
        raise DataError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_FIX}")
    name = codecs.lookup(best.encoding).name
    return name, [f"{path.name} was read as {name}. If its letters look wrong, pass --encoding."]


@contextmanager
def open_text(path: Path, encoding: str, newline: str | None = "") -> Iterator[TextIO]:
    """The file's text after any byte-order mark."""
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError as error:
        spot = ""
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(0, error.start - 30) : error.end + 10].decode(encoding, "replace")
            spot = f" near {near!r}"
        raise DataError(f"{path} is not valid {encoding}{spot}. {_FIX}") from None
