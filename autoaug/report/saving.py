"""Writing a run's report to a file."""

from pathlib import Path

from autoaug.errors import RunError
from autoaug.runs.folder import RunFolder
from autoaug.storage import write_atomically

# Every release's report begins and ends in this way.
_START, _FOOTER, _END_BYTES = b"<!doctype html>", b"<footer>autoaug run ", 2000


def save_report(folder: RunFolder, path: Path) -> None:
    try:
        if path.is_dir():
            raise RunError(f"{path} is a folder. Give -o a file, such as {path / 'report.html'}.")
        if path.is_file() and path.stat().st_size and not _is_a_report(path):
            raise RunError(
                f"{path} exists and is not an autoaug report, so it stays as it is. Give -o another name."
            )

        from autoaug.report.page import render

        write_atomically(path, render(folder).encode(errors="backslashreplace"))
    except OSError as error:
        raise RunError(f"Can't write {path}: {error.strerror or error}. Give -o another place.") from None


def _is_a_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(len(_START))
        file.seek(max(0, path.stat().st_size - _END_BYTES))
        return start == _START and _FOOTER in file.read()
