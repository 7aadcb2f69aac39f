"""Load policies, and look after a registry. Nothing here imports Ray, torch, pandas, NLTK or numpy."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoaug.errors import RegistryError
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.registry import formats
from autoaug.registry.history import History, history_of
from autoaug.registry.listing import Listing, list_registry
from autoaug.registry.loading import load, load_record, load_stored
from autoaug.registry.references import (
    BUILTIN,
    Location,
    PolicyReference,
    check_alias,
    is_builtin,
    is_file,
    parse,
    storable_name,
)
from autoaug.registry.store import Registry
from autoaug.storage import write_atomically


@dataclass(frozen=True)
class Difference:
    """A field, such as `method.copies`, and its value on each side. None stands for an absent field too."""

    field: str
    first: object
    second: object


def load_policy(reference: PolicyReference | Policy, registry: Location = None) -> Policy:
    """The policy at `name` (the newest), `name@3`, `name@alias`, a JSON file, or `builtin:eda`."""
    return load(reference, registry)


def show_policy(reference: PolicyReference | Policy, registry: Location = None) -> Record:
    """What is stored about a policy."""
    return load_record(reference, registry)


def list_policies(name: str | None = None, registry: Location = None) -> Listing:
    """Every version, or those of one name, and a sentence for each that can't be read."""
    return list_registry(Registry(registry), name)


def diff_policies(
    first: PolicyReference | Policy, second: PolicyReference | Policy, registry: Location = None
) -> list[Difference]:
    """The fields in which two policies differ, apart from their names, versions and stored formats."""
    ignored: Any = {"name": True, "version": True, "schema_version": True, "provenance": {"chosen_on"}}
    left, right = (
        dict(_leaves(load_record(side, registry).model_dump(mode="json", exclude=ignored)))
        for side in (first, second)
    )
    sections = list(Record.model_fields)
    return [
        Difference(field, left.get(field), right.get(field))
        for field in sorted(left | right, key=lambda field: sections.index(field.partition(".")[0]))
        if repr(left.get(field)) != repr(right.get(field))  # The labels 1 and True are not the same.
    ]


def policy_history(name: str, registry: Location = None) -> History:
    """Each version of a name and each move of its aliases, with when and why, and how to roll back."""
    if is_builtin(name) or is_file(name):
        raise RegistryError(f"{name} is not in the registry, so it has no history. Give a stored name.")
    return history_of(Registry(registry), parse(name).name)


def promote_policy(
    reference: str, alias: str, registry: Location = None, *, why: str | None = None
) -> Record:
    """Point an alias at a stored version, and pin it: no search moves it. `why` is kept for the history."""
    if is_builtin(reference) or is_file(reference):
        raise RegistryError(
            f"{reference} is not in the registry, so it can't have an alias. "
            f"Store it with one: autoaug policy import {reference} --alias {alias}"
        )
    return Registry(registry).promote(reference, alias, why)


def unpin_policy(reference: str, registry: Location = None) -> int:
    """Let searches move the alias in `name@alias` again. Returns the version that it points to."""
    return Registry(registry).unpin(*_name_and_alias(reference))


def unalias_policy(reference: str, registry: Location = None) -> int | None:
    """Remove the alias in `name@alias`. Returns the version that it pointed to, which stays.

    A damaged alias can be removed too, and gives None.
    """
    return Registry(registry).unalias(*_name_and_alias(reference))


def export_policy(
    reference: PolicyReference | Policy, output: str | os.PathLike[str], registry: Location = None
) -> Path:
    """Write one JSON file, synonym table included, that `load_policy` opens with no registry.

    It replaces an earlier export, and no other kind of file.
    """
    policy = load_stored(reference, registry)
    path = Path(os.path.expanduser(output))  # noqa: PTH111  Path's own raises on an unknown user.
    if os.path.isdir(path):  # noqa: PTH112  Path's own raises on a name that is too long.
        raise RegistryError(f"{path} is a folder. Name a file, such as {path / 'policy.json'}.")
    if path.resolve().is_relative_to(Path(Registry(registry).location, "policies").resolve()):
        raise RegistryError(f"{path} is among the registry's versions, which never change. Write elsewhere.")
    content = formats.encode_export(policy)
    try:
        _check_replaceable(path)
        write_atomically(path, content)
    except OSError as error:
        raise RegistryError(f"Can't write {path}: {error.strerror}. Choose another place.") from error
    return path


def import_policy(
    path: PolicyReference, name: str | None = None, alias: str | None = None, registry: Location = None
) -> Record:
    """Store an exported or built-in policy as the newest version of its own name, or of `name`."""
    if alias is not None:
        check_alias(alias)
    policy = load_stored(path if is_builtin(path) else Path(path), registry)
    if name is None:
        own = None if is_builtin(path) else policy.record.name
        name = storable_name((own or Path(path).stem).removeprefix(BUILTIN))
    store = Registry(registry)
    record = store.add(name, policy, f"It was imported from {Path(path).name}.")
    if alias is None:
        return record
    return store.promote(f"{name}@{record.version}", alias, "It was set with policy import --alias.")


def _name_and_alias(reference: str) -> tuple[str, str]:
    stored = None if is_builtin(reference) or is_file(reference) else parse(reference)
    if stored is None or stored.alias is None:
        raise RegistryError(
            f"{reference} names no alias. Write it as NAME@ALIAS, such as tickets@production."
        )
    return stored.name, stored.alias


def _check_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            content = file.read(formats.LARGEST_EXPORT + 1)
        if content and not formats.is_export(content):
            raise RegistryError(
                f"{path} exists and is not an exported policy, so it was left alone. Name another file."
            )


def _leaves(value: object, place: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{place}.{key}" if place else key)
    else:
        yield place, value
