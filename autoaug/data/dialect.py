"""How a delimited file separates and quotes its cells."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

from autoaug.data import names
from autoaug.data.decoding import open_text
from autoaug.data.limits import MOST_CHARACTERS
from autoaug.errors import DataError

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\uffff"  # Not a character, so each line is one cell.
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_BARE_HEADER = re.compile(r"\w[\w ]*([\t;,|]\w[\w ]*)+")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False  # A space follows each separator.


def find_dialect(path: Path, encoding: str) -> Dialect:
    with open_text(path, encoding, newline=None) as file:
        head = file.read(1 << 15)
        lines = [line for line in (head + file.readline(MOST_CHARACTERS)).split("\n") if line.strip()]
    if sum(head.count(chr(code)) for code in range(9)) * 20 > len(head):
        raise DataError(
            f"{path} is not a text file. Export it as CSV, or give it its real ending, such as .xlsx."
        )
    separator = _stated_separator(lines[:20]) or _detected_separator(lines[:100])
    if separator == _NO_SEPARATOR:
        return Dialect(separator, quoted=path.suffix.lower() != ".txt")
    parted = [line for line in lines if separator in line]
    padded = separator != "\t" and all(f"{separator} " in line for line in parted[:20])
    padded = padded and bool(parted) and parted[0].count(separator) == parted[0].count(f"{separator} ")
    return Dialect(separator, _uses_quotes(path, encoding, separator, parted), padded)


def _stated_separator(lines: list[str]) -> str | None:
    """The separator that the file gives away: in Excel's hint, or between names of columns that we know."""
    if lines and (hint := EXCEL_HINT.fullmatch(lines[0])):
        return hint[1]
    for line in lines:
        present = [separator for separator in _SEPARATORS if separator in line]
        if len(present) == 1 and sum(names.is_known(cell.strip(' "')) for cell in line.split(present[0])) > 1:
            return present[0]
    is_title = len(lines) > 1 and _BARE_HEADER.fullmatch(lines[1])
    if lines and names.folded(lines[0].strip('"')) in names.TEXT and not is_title:
        return _NO_SEPARATOR
    return None


def _detected_separator(lines: list[str]) -> str:
    """Prose is full of commas, which mislead the detector, so it is offered only the separators that fit."""
    fit = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best = [separator for separator, share in fit.items() if share == max(fit.values()) > 0]
    if len(best) < 2:
        return best[0] if best else _NO_SEPARATOR

    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(lines).replace("\0", ""), delimiters=best)
    return dialect.delimiter if dialect and dialect.delimiter else best[0]


def _fit(lines: list[str], separator: str) -> float:
    """The share of rows with the usual number of cells, halved for a mark that is spaced as in prose."""
    share = 0.0
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        widths = list(
            map(len, csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True))
        )
        if widths and (usual := mode(widths)) > 1:
            share = max(share, widths.count(usual) / len(widths))
    sample = "\n".join(lines)
    if separator != "\t" and sample.count(f"{separator} ") > 0.9 * sample.count(separator):
        return share / 2 if share >= 0.9 else 0
    return share if share >= 0.6 else 0


def _uses_quotes(path: Path, encoding: str, separator: str, first_lines: list[str]) -> bool:
    """Whether quotes enclose cells, or belong to the text, as in most TSV files that programs write."""
    counts = [line.count(separator) for line in first_lines if '"' not in line]
    if not counts:
        counts = [len(row) - 1 for row in csv.reader(first_lines[:1], delimiter=separator)] or [0]
    usual = mode(counts)
    needed = separator != "\t" or all('"' in line for line in first_lines)
    stray = False
    with open_text(path, encoding) as file:
        for line in file:
            if '"' not in line:
                continue
            if line.count(separator) != usual:
                return True  # Only quoting can explain a separator or a line break inside a cell.
            for cell in map(str.strip, line.split(separator)):
                if _QUOTED_CELL.fullmatch(cell):
                    needed = needed or '""' in cell or "," in cell
                elif cell.startswith('"') or (separator == "\t" and '"' in cell):
                    stray = True
    return needed and not stray
