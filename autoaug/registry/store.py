"""A registry: immutable versions of named policies, their aliases, and their synonym tables."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from autoaug import storage
from autoaug.edits.lexicon import Lexicon
from autoaug.errors import offer
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.registry import formats
from autoaug.registry.aliases import Aliases
from autoaug.registry.folders import open_folder
from autoaug.registry.formats import (
    DamagedError,
    DeletedError,
    Happening,
    MissingError,
    Move,
    Removal,
    Tombstone,
    TooNewError,
)
from autoaug.registry.journal import Journal, now
from autoaug.registry.layout import MOST_ATTEMPTS, place, stuck, version_place
from autoaug.registry.lexicons import Lexicons
from autoaug.registry.ranking import contest
from autoaug.registry.references import Location, Stored, check_alias, check_name, is_name, parse

BEST = "best"  # People load it unread, so no search gives it to a policy that hurts.


@dataclass(frozen=True)
class Publication:
    name: str
    version: int
    alias: str | None = None
    has_alias: bool = False  # Whether the alias now points to this version.
    note: str | None = None  # Why the alias stayed on, or left, another version.

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class Registry:
    def __init__(self, location: Location = None) -> None:
        chosen = location or os.environ.get("AUTOAUG_REGISTRY") or storage.home() / "registry"
        self.folder = open_folder(os.fspath(chosen))
        self.location = self.folder.location
        self.lexicons = Lexicons(self.folder)
        self._options = ("--registry", self.location) if location else ()

    def command(self, *words: str) -> str:
        """An `autoaug policy` command for this registry, ready to paste."""
        return shlex.join(("autoaug", "policy", *words, *self._options))

    def names(self) -> list[str]:
        return sorted(filter(is_name, self.folder.names("policies")))

    def versions(self, name: str) -> list[int]:
        """Every number that was given out, those of deleted versions included."""
        return self.folder.numbers(place(name, "versions"))

    def newest(self, name: str) -> int | None:
        """The highest version that was not deleted."""
        for version in reversed(self.versions(name)):
            with suppress(DamagedError, TooNewError):
                if isinstance(self.stored(name, version), Tombstone):
                    continue
            return version
        return None

    def aliases(self, name: str) -> Aliases:
        return Aliases(self.folder, name)

    def targets(self, name: str) -> tuple[dict[str, int], list[str]]:
        return self.aliases(name).targets()

    def resolve(self, stored: Stored) -> int:
        """The number that a reference stands for."""
        if stored.version is not None:
            return stored.version
        if stored.alias is not None:
            return self._pointing(stored.name, stored.alias)[1].version
        if (newest := self.newest(stored.name)) is None:
            raise self.missing(stored.name)
        return newest

    def record(self, reference: str) -> Record:
        """The record at `name`, `name@3` or `name@alias`."""
        stored = parse(reference)
        if stored == Stored(stored.name):  # Unlike `resolve`, this reads the newest version only once.
            for version in reversed(self.versions(stored.name)):
                if isinstance(found := self.stored(stored.name, version), Record):
                    return found
        version = self.resolve(stored)
        if (record := self.read(stored.name, version)) is None:
            raise self.missing(stored.name, version, stored.alias)
        return record

    def read(self, name: str, version: int) -> Record | None:
        """None for a version that was deleted, or never was."""
        return found if isinstance(found := self.stored(name, version), Record) else None

    def stored(self, name: str, version: int) -> Record | Tombstone | None:
        path = version_place(name, version)
        content = self.folder.read(path, formats.LARGEST_RECORD + 1)
        if content is None:
            return None
        found = formats.decode_version(content, f"{name}@{version} ({self.location}/{path})")
        return (
            found.model_copy(update={"name": name, "version": version})
            if isinstance(found, Record)
            else found
        )

    def lexicon(self, digest: str) -> Lexicon:
        return self.lexicons.read(digest)

    def check_writable(self, name: str | None = None) -> None:
        """Try what publishing will do, so that a search fails at its start and not at its end."""
        places = ["policies"]
        if name is not None:  # On a shared disk, its folders may belong to someone else.
            inner = ["versions", "journal", *(f"aliases/{alias}" for alias in self.aliases(name).names())]
            places += filter(self.folder.names, (place(name, part) for part in inner))
        for each in places:
            self.folder.probe(each)

    def publish(self, name: str, policy: Policy, alias: str | None = None) -> Publication:
        """Store a search's policy, once however often its run asks, and move the alias if it earns it."""
        if alias is not None:
            check_alias(alias)
        found = policy.record.provenance
        why = f"The run {found.run} found it." if found else "It was published."
        record = self._store(name, policy, why, once=found is not None)
        assert record.version is not None
        if alias is None:
            return Publication(name, record.version)
        return Publication(name, record.version, alias, *self._offer_alias(name, alias, record))

    def add(self, name: str, policy: Policy, why: str = "It was imported.") -> Record:
        """Store a policy as the newest version, whatever is there already."""
        return self._store(name, policy, why, once=False)

    def promote(self, reference: str, alias: str, why: str | None = None) -> Record:
        """Point an alias at a version. No search moves it from there."""
        check_alias(alias)
        record = self.record(reference)
        if record.lexicon:
            self.lexicon(record.lexicon)  # An alias must not lead to what can't be loaded.
        aliases, move = self.aliases(record.name or ""), Move(version=record.version, promoted=True)
        for _ in range(MOST_ATTEMPTS):
            if aliases.move(alias, aliases.count(alias) + 1, move, why or "It was set with policy promote."):
                return record
        raise stuck(self.location)

    def unpin(self, name: str, alias: str) -> int:
        """Let searches move an alias again. Gives the version that it points to."""
        for _ in range(MOST_ATTEMPTS):
            count, last = self._pointing(name, alias)
            move, why = Move(version=last.version, promoted=False), "It was freed with policy unpin."
            if not last.promoted or self.aliases(name).move(alias, count + 1, move, why):
                return last.version
        raise stuck(self.location)

    def unalias(self, name: str, alias: str) -> int | None:
        """Remove an alias. Gives the version that it pointed to, unless the alias was damaged."""
        aliases = self.aliases(name)
        for _ in range(MOST_ATTEMPTS):
            count, version = aliases.count(alias), None
            with suppress(DamagedError):
                count, last = self._pointing(name, alias)
                version = last.version
            if aliases.remove(alias, count + 1):
                return version
        raise stuck(self.location)

    def _pointing(self, name: str, alias: str) -> tuple[int, Move]:
        count, last = self.aliases(name).last(alias)
        if isinstance(last, Removal):
            raise DeletedError(
                f"The alias {name}@{alias} was removed on {formats.in_utc(last.removed)}. "
                f"To see where it pointed: {self.command('history', name)}"
            )
        if last is None:
            raise self.missing(name, alias=alias)
        return count, last

    def _store(self, name: str, policy: Policy, why: str, once: bool) -> Record:
        check_name(name)
        record, lexicon = formats.pinned(policy)
        record = record.model_copy(update={"name": name})
        # A version can't be put right later, so prove first that it can be read.
        record = formats.decode(Record, formats.encode(record), "The policy to store")
        if lexicon is not None:
            self.lexicons.store(lexicon)
        elif record.lexicon:
            lexicon = self.lexicon(record.lexicon)
        seen: set[int] = set()
        for _ in range(MOST_ATTEMPTS):
            versions = self.versions(name)
            if once and (stored := self._find(name, record, set(versions) - seen)):
                return stored
            seen.update(versions)
            version = max(versions, default=0) + 1
            record = record.model_copy(update={"version": version})
            if self.folder.create(version_place(name, version), formats.encode(record)):
                if lexicon is not None:
                    self.lexicons.put_back(lexicon)  # A deletion may have found it unused a moment ago.
                Journal(self.folder, name, version).append(Happening(event="stored", at=now(), why=why))
                return record
        raise stuck(self.location)

    def _find(self, name: str, record: Record, versions: set[int]) -> Record | None:
        """The version in which the same run has already stored the same result."""
        wanted = _result(record)

        def matching(version: int) -> Record | None:
            with suppress(DamagedError, TooNewError):
                stored = self.read(name, version)
                return stored if stored and _result(stored) == wanted else None
            return None

        return next(filter(None, self.folder.map(matching, sorted(versions))), None)

    def _offer_alias(self, name: str, alias: str, record: Record) -> tuple[bool, str | None]:
        if alias == BEST and record.hurts:
            return False, f"{name}@{record.version} does not get the alias {alias}, as its verdict is hurts."
        aliases, move = self.aliases(name), Move(version=record.version, promoted=False)
        for _ in range(MOST_ATTEMPTS):
            try:
                count, last = aliases.last(alias)
                if not isinstance(last, Move):
                    wins, note = True, None
                elif last.version == record.version:
                    return True, None
                else:
                    wins, note = self._challenge(name, alias, last, record)
                why = note or "A search set it, as no version had it."
                if not wins or aliases.move(alias, count + 1, move, why):
                    return wins, note
            except (DamagedError, TooNewError) as error:
                fix = f"To move it: autoaug policy promote {name}@{record.version} {alias}"
                return False, f"The alias {alias} was left alone. {error} {fix}"
            except DeletedError as error:
                return False, f"The alias {alias} was left alone. {error}"
        raise stuck(self.location)

    def _challenge(self, name: str, alias: str, last: Move, record: Record) -> tuple[bool, str]:
        held = f"{name}@{last.version}"
        if last.promoted:
            return False, f"The alias {alias} stays on {held}, where promote put it."
        try:
            holder = self.read(name, last.version)
        except DamagedError:
            return True, f"The alias {alias} moved from {held}, which is damaged."
        if holder is None:
            return True, f"The alias {alias} moved from {held}, which is missing."
        return contest(alias, holder, record)

    def missing(self, name: str, version: int | None = None, alias: str | None = None) -> MissingError:
        """The error for what is not there, with what is."""
        if not self.versions(name):
            names = [other for other in self.names() if other != name and self.newest(other)]
            hint = (
                offer(name, names) if names else "It holds none yet: run autoaug search, or use builtin:eda."
            )
            return MissingError(f"There is no policy {name!r} in the registry at {self.location}. {hint}")
        left = self.newest(name)
        newest = f"The newest version is {name}@{left}." if left else "Run autoaug search to publish another."
        if version is not None:
            what = f"{name}@{version}" + (f", to which the alias {alias} points," if alias else "")
            if isinstance(marker := self.stored(name, version), Tombstone):
                return DeletedError.of(what, marker.deleted, newest)
            return MissingError(f"{what} is missing from {self.location}. {newest}")
        if not left:
            return DeletedError(f"Every version of {name} was deleted. {newest}")
        aliases = self.targets(name)[0]
        hint = offer(alias or "", aliases) if aliases else "Set one with autoaug policy promote."
        return MissingError(f"{name} has no alias {alias!r}. {newest} {hint}")


def _result(record: Record) -> tuple[Any, ...] | None:
    """What a run found, without what depends on when it was stored, or by which release."""
    if (found := record.provenance) is None:
        return None
    setting = (found.run, found.fingerprint, found.model, found.metric)
    return (*setting, record.method, found.scores, found.gain, found.verdict)
