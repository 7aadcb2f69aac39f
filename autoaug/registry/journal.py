"""What has happened to one version, in order.

The journal gives `policy history` its times and reasons, which can't go into an alias's own files, since
autoaug 0.1 would take those for damaged. It also settles a race between giving the version an alias and
deleting it: each writes the next entry before it acts, and nothing follows a deletion.
"""

from contextlib import suppress
from datetime import UTC, datetime

from autoaug.registry import formats
from autoaug.registry.folders import Folder
from autoaug.registry.formats import DamagedError, Happening
from autoaug.registry.layout import place


def now() -> datetime:
    return datetime.now(UTC)


class Journal:
    """The entries as they were when it was opened."""

    def __init__(self, folder: Folder, name: str, version: int) -> None:
        self._folder, self._place = folder, place(name, f"journal/{version}")
        numbers = folder.numbers(self._place)
        self._count = max(numbers, default=0)
        self.entries: list[Happening] = []
        for number in numbers:
            path = f"{self._place}/{number}.json"
            content = folder.read(path, formats.LARGEST_RECORD + 1) or b""
            with suppress(DamagedError):  # It loses a line of history, and must not lock the version.
                self.entries.append(formats.decode(Happening, content, f"{folder.location}/{path}"))

    def find(self, event: str) -> Happening | None:
        return next((entry for entry in self.entries if entry.event == event), None)

    def append(self, entry: Happening) -> bool:
        """False if another writer has added an entry since the journal was opened."""
        return self._folder.create(f"{self._place}/{self._count + 1}.json", formats.encode(entry))
