"""Deleting a version, and the synonym tables that only deleted versions used.

The version's file is replaced by a marker and never removed. So its number stays taken for every writer,
however late or old.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from autoaug.errors import RegistryError
from autoaug.policy.record import Record
from autoaug.registry import formats
from autoaug.registry.formats import DamagedError, Happening, Tombstone
from autoaug.registry.history import first_entry
from autoaug.registry.journal import Journal, now
from autoaug.registry.layout import MOST_ATTEMPTS, place, stuck, version_place
from autoaug.registry.references import parse
from autoaug.registry.store import Registry


@dataclass(frozen=True)
class DeletedPolicy:
    reference: str
    registry: str
    newest: str | None  # What the bare name means now. None where no version is left.
    synonym_tables: list[str] = field(default_factory=list)  # The hashes of those that went with it.
    notes: list[str] = field(default_factory=list)


def delete_version(
    registry: Registry, reference: str, check_unused: Callable[[str, Record | None], None]
) -> DeletedPolicy:
    """`check_unused` raises if something else uses the version. A damaged version has no record."""
    name, version = _chosen(registry, reference)
    reference, folder = f"{name}@{version}", registry.folder
    try:
        record = registry.record(reference)
    except DamagedError:
        record = None
    _check_no_alias(registry, name, version)
    check_unused(reference, record)
    folder.probe_replacing(place(name, "versions"))
    journal, deletion = _announce(registry, name, version)
    marker = Tombstone(
        deleted=deletion.at,
        stored=first_entry(registry, name, version, record, journal)[0],
        lexicon=record.lexicon if record else None,
    )
    folder.replace(version_place(name, version), formats.encode(marker))
    try:
        tables, notes = _remove_unused_tables(registry), []
    except RegistryError as error:
        tables, notes = [], [f"Synonym tables that may be unused were kept, to be safe. {error}"]
    newest = registry.newest(name)
    return DeletedPolicy(reference, registry.location, f"{name}@{newest}" if newest else None, tables, notes)


def _chosen(registry: Registry, reference: str) -> tuple[str, int]:
    stored = parse(reference)
    version = registry.resolve(stored)
    if stored.version is None and stored.alias is None:
        # Someone may mean the whole name, and a command that is run twice would delete two versions.
        raise RegistryError(
            f"Say which version to delete, such as {stored.name}@{version}, which is the newest. "
            f"To see them all: {registry.command('list', stored.name)}"
        )
    return stored.name, version


def _announce(registry: Registry, name: str, version: int) -> tuple[Journal, Happening]:
    """Write the journal's last entry. From then on, no alias can be given to the version."""
    for _ in range(MOST_ATTEMPTS):
        journal = Journal(registry.folder, name, version)
        for entry in journal.entries:
            if entry.alias and entry.move:
                registry.aliases(name).call_off(entry.alias, entry.move)
        _check_no_alias(registry, name, version)
        if begun := journal.find("deleted"):  # By a process that was killed, or is still at work.
            return journal, begun
        if journal.append(deletion := Happening(event="deleted", at=now())):
            return journal, deletion
    raise stuck(registry.location)


def _check_no_alias(registry: Registry, name: str, version: int) -> None:
    targets, problems = registry.targets(name)
    if problems:
        raise RegistryError(
            f"{name}@{version} was not deleted, because an alias that can't be read may point to it. "
            f"{problems[0]} autoaug policy promote sets it anew, and autoaug policy unalias removes it."
        )
    if aliases := [alias for alias, target in targets.items() if target == version]:
        subject, them = ("alias {} points", "it") if len(aliases) == 1 else ("aliases {} point", "them")
        commands = " && ".join(registry.command("unalias", f"{name}@{alias}") for alias in aliases)
        raise RegistryError(
            f"{name}@{version} was not deleted, because the {subject.format(' and '.join(aliases))} to it. "
            f"Move {them} to another version with autoaug policy promote, or remove {them}: {commands}"
        )


def _remove_unused_tables(registry: Registry) -> list[str]:
    """A table that no version ever named is left alone: a search may be about to publish with it."""
    if not (present := registry.lexicons.digests()):
        return []
    used, released = _tables(registry)
    return [
        digest
        for digest in sorted((present & released) - used)
        if registry.lexicons.remove(digest, is_needed=lambda each: each in _tables(registry)[0])
    ]


def _tables(registry: Registry) -> tuple[set[str], set[str]]:
    """The tables of versions, and those of deleted versions. It raises if a version can't be read."""
    places = [(name, version) for name in registry.names() for version in registry.versions(name)]
    used: set[str] = set()
    released: set[str] = set()
    for found in registry.folder.map(lambda each: registry.stored(*each), places):
        if found and found.lexicon:
            (released if isinstance(found, Tombstone) else used).add(found.lexicon)
    return used, released
