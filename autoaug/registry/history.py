"""Everything that has happened under one name, and the command that takes each alias back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from autoaug.errors import RegistryError
from autoaug.policy.record import Record
from autoaug.registry.formats import Happening, Move, Removal, Tombstone
from autoaug.registry.journal import Journal
from autoaug.registry.layout import version_place
from autoaug.registry.references import check_name
from autoaug.registry.store import Registry


@dataclass(frozen=True)
class Event:
    at: str  # ISO 8601, in UTC.
    event: Literal["stored", "deleted", "moved", "pinned", "unpinned", "removed"]
    version: int | None  # None where an alias was removed.
    why: str
    alias: str | None = None
    previous: int | None = None  # The version that the alias pointed to before.
    estimated: bool = False  # No time was recorded, so `at` is the date of a file.


@dataclass(frozen=True)
class Rollback:
    alias: str
    version: int  # The latest other version that it pointed to, and that can still be read.
    command: str


@dataclass(frozen=True)
class History:
    name: str
    registry: str
    versions: list[int]  # Those that are there, and can be read.
    aliases: dict[str, int]  # Where each points now.
    events: list[Event]  # Oldest first.
    rollbacks: list[Rollback]
    problems: list[str]


def history_of(registry: Registry, name: str) -> History:
    check_name(name)
    if not registry.versions(name):
        raise registry.missing(name)
    return _Reader(registry, name).history()


def first_entry(
    registry: Registry, name: str, version: int, record: Record | None, journal: Journal
) -> tuple[Happening, bool]:
    """When and why a version was stored, and whether the time is an estimate. Older ones have no journal."""
    if entry := journal.find("stored"):
        return entry, False
    found = record.provenance if record else None
    why = f"The run {found.run} found it." if found else "It was imported." if record else ""
    try:
        created = datetime.fromisoformat(found.created if found else "").astimezone(UTC)
    except ValueError:
        return Happening(
            event="stored", at=registry.folder.modified(version_place(name, version)), why=why
        ), True
    return Happening(event="stored", at=created, why=why), False


Placed = tuple[datetime, Event]  # Clocks differ and files get copied, so events are sorted by a time of ours.


class _Reader:
    def __init__(self, registry: Registry, name: str) -> None:
        self._registry, self._name = registry, name
        self._problems: list[str] = []
        self._readable: list[int] = []
        self._journals: dict[int, Journal] = {}
        self._latest: dict[int, datetime] = {}  # Of each version: nothing else happened to it after this.
        self._stored: dict[int, datetime] = {}

    def history(self) -> History:
        registry, name = self._registry, self._name
        placed, deletions = self._version_events()
        targets, rollbacks = registry.targets(name)[0], []
        for alias in registry.aliases(name).names():
            moves = list(self._alias_events(alias))
            placed += moves
            earlier = (event.version for _, event in reversed(moves) if event.version != targets.get(alias))
            if back := next((version for version in earlier if version in self._readable), None):
                rollbacks.append(Rollback(alias, back, registry.command("promote", f"{name}@{back}", alias)))
        placed += [(max(at, self._latest[event.version or 0]), event) for at, event in deletions]
        events = [event for _, event in sorted(placed, key=lambda pair: pair[0])]
        return History(name, registry.location, self._readable, targets, events, rollbacks, self._problems)

    def _version_events(self) -> tuple[list[Placed], list[Placed]]:
        stored: list[Placed] = []
        deletions: list[Placed] = []
        versions = self._registry.versions(self._name)
        for version, (found, journal) in zip(
            versions, self._registry.folder.map(self._read, versions), strict=True
        ):
            self._journals[version] = journal
            if isinstance(found, Tombstone):
                entry, estimated = found.stored, False
                event = Event(_iso(found.deleted), "deleted", version, "It was deleted with policy delete.")
                deletions.append((found.deleted, event))
            else:
                entry, estimated = first_entry(self._registry, self._name, version, found, journal)
                self._readable += [version] if found else []
            order = self._stored[version] = self._latest[version] = max(
                [entry.at, *(at for at, _ in stored[-1:])]
            )
            stored.append((order, Event(_iso(entry.at), "stored", version, entry.why, estimated=estimated)))
        return stored, deletions

    def _read(self, version: int) -> tuple[Record | Tombstone | None, Journal]:
        journal = Journal(self._registry.folder, self._name, version)
        try:
            return self._registry.stored(self._name, version), journal
        except RegistryError as error:
            self._problems.append(str(error))
            return None, journal

    def _alias_events(self, alias: str) -> Iterator[Placed]:
        aliases, order = self._registry.aliases(self._name), datetime.min.replace(tzinfo=UTC)
        before: Move | None = None
        for number in aliases.numbers(alias):
            try:
                move = aliases.read(alias, number)
            except RegistryError as error:
                self._problems.append(str(error))
                continue
            after = None if isinstance(move, Removal) else move
            if after == before:
                continue
            at, event = self._alias_event(alias, number, before, move)
            order = max(order, at, self._stored.get(event.version or 0, at))
            for version in self._latest.keys() & {event.version or 0, event.previous or 0}:
                self._latest[version] = max(self._latest[version], order)
            before = after
            yield order, event

    def _alias_event(self, alias: str, number: int, before: Move | None, move: Move | Removal) -> Placed:
        previous = before.version if before else None
        if isinstance(move, Removal):
            why = "It was removed with policy unalias."
            return move.removed, Event(_iso(move.removed), "removed", None, why, alias, previous)
        entries = journal.entries if (journal := self._journals.get(move.version)) else []
        own = [
            each
            for each in entries
            if (each.alias, each.move, each.promoted) == (alias, number, move.promoted)
        ]
        if own:
            at, why = own[-1].at, own[-1].why
        else:
            at = self._registry.folder.modified(self._registry.aliases(self._name).path(alias, number))
            why = "It was set with policy promote." if move.promoted else "A search set it."
        kind: Literal["moved", "pinned", "unpinned"] = "moved"
        if previous == move.version:
            kind = "pinned" if move.promoted else "unpinned"
        return at, Event(_iso(at), kind, move.version, why, alias, previous, estimated=not own)


def _iso(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds")
