"""The aliases of one name. Each is a numbered row of moves, and the last move says where it points."""

from autoaug.errors import RegistryError
from autoaug.registry import formats
from autoaug.registry.folders import Folder
from autoaug.registry.formats import DeletedError, Happening, Move, Removal
from autoaug.registry.journal import Journal, now
from autoaug.registry.layout import alias_place, place
from autoaug.registry.references import is_name


class Aliases:
    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self._name = folder, name

    def names(self) -> list[str]:
        """Removed aliases are among them."""
        return sorted(filter(is_name, self._folder.names(place(self._name, "aliases"))))

    def numbers(self, alias: str) -> list[int]:
        return self._folder.numbers(alias_place(self._name, alias))

    def count(self, alias: str) -> int:
        return max(self.numbers(alias), default=0)

    def path(self, alias: str, number: int) -> str:
        return f"{alias_place(self._name, alias)}/{number}.json"

    def read(self, alias: str, number: int) -> Move | Removal:
        what = f"The alias {self._name}@{alias} ({self._folder.location}/{self.path(alias, number)})"
        return formats.decode_move(self._content(alias, number), what)

    def last(self, alias: str) -> tuple[int, Move | Removal | None]:
        count = self.count(alias)
        return count, self.read(alias, count) if count else None

    def targets(self) -> tuple[dict[str, int], list[str]]:
        """The version that each alias points to, and a sentence for each alias that can't be read."""
        targets, problems = {}, []
        for alias in self.names():
            try:
                if isinstance(move := self.last(alias)[1], Move):
                    targets[alias] = move.version
            except RegistryError as error:
                problems.append(str(error))
        return targets, problems

    def move(self, alias: str, number: int, move: Move, why: str) -> bool:
        """Write the move with this number. False if another writer came first."""
        journal = Journal(self._folder, self._name, move.version)
        if deletion := journal.find("deleted"):
            raise DeletedError.of(f"{self._name}@{move.version}", deletion.at, "Choose another version.")
        entry = Happening(event="alias", at=now(), why=why, alias=alias, move=number, promoted=move.promoted)
        return journal.append(entry) and self._folder.create(self.path(alias, number), formats.encode(move))

    def remove(self, alias: str, number: int) -> bool:
        return self._folder.create(self.path(alias, number), formats.encode(Removal(removed=now())))

    def call_off(self, alias: str, number: int) -> None:
        """Make sure that a move which was announced, and has not been written, never is.

        Its number is taken by a copy of the move before. A writer that is still alive then looks again.
        """
        if (count := self.count(alias)) < number:
            if count:
                self._folder.create(self.path(alias, number), self._content(alias, count))
            else:
                self.remove(alias, number)

    def _content(self, alias: str, number: int) -> bytes:
        return self._folder.read(self.path(alias, number), formats.LARGEST_RECORD + 1) or b""
