"""Everything that a registry holds. What can't be read is listed with its cause, beside the rest."""

from collections import defaultdict
from dataclasses import dataclass, field

from autoaug.errors import RegistryError
from autoaug.registry.formats import Tombstone
from autoaug.registry.method_words import method_in_brief
from autoaug.registry.store import Registry


@dataclass(frozen=True)
class Entry:
    reference: str
    name: str
    version: int
    aliases: list[str]
    kind: str
    does: str  # In a few words, such as "class names".
    dataset: str | None = None
    model: str | None = None
    metric: str | None = None
    validation: float | None = None
    test: float | None = None
    verdict: str | None = None
    created: str | None = None
    gain_of: str | None = None  # The other policy that the verdict is about, if any.
    robust_to: str | None = None  # The noise on half of the rows behind `validation`, if any.


@dataclass(frozen=True)
class Listing:
    registry: str
    policies: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def list_registry(registry: Registry, name: str | None = None) -> Listing:
    listing = Listing(registry.location)
    if name is not None and not registry.versions(name):
        raise registry.missing(name)
    for stored in registry.names() if name is None else [name]:
        try:
            _add_versions(listing, registry, stored)
        except RegistryError as error:
            listing.problems.append(str(error))
    return listing


def _add_versions(listing: Listing, registry: Registry, name: str) -> None:
    targets, problems = registry.targets(name)
    listing.problems.extend(problems)
    aliases = defaultdict(list)
    for alias, version in targets.items():
        aliases[version].append(alias)
    versions = registry.versions(name)  # After the aliases, which never point to a version yet to come.
    gaps = {version - 1 for version in versions} | set(aliases)
    for version in sorted(gaps - {0, *versions}):
        pointing = f", and the alias {' and '.join(aliases[version])} points to it" * bool(aliases[version])
        listing.problems.append(f"{name}@{version} is missing{pointing}.")
    for found in registry.folder.map(lambda each: _entry(registry, name, each, aliases[each]), versions):
        if isinstance(found, Entry):
            listing.policies.append(found)
        elif found:
            listing.problems.append(found)


def _entry(registry: Registry, name: str, version: int, aliases: list[str]) -> Entry | str | None:
    """A sentence for a version that can't be used, and None for one that was deleted."""
    try:
        record = registry.stored(name, version)
    except RegistryError as error:
        return str(error)
    if record is None:
        return f"{name}@{version} is missing."
    if isinstance(record, Tombstone):
        return f"{name}@{version} was deleted, and the alias {aliases[0]} points to it." if aliases else None
    basics = (f"{name}@{version}", name, version, aliases, record.method.kind, method_in_brief(record.method))
    if (found := record.provenance) is None:
        return Entry(*basics)
    scores = (found.metric, found.scores.validation, found.scores.test)
    remarks = (found.verdict, found.created, found.gain_of, found.robust_to)
    return Entry(*basics, found.dataset, found.model, *scores, *remarks)
