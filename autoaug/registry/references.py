"""The ways to name a policy, and the names that a registry can store."""

import os
import re
from dataclasses import dataclass

from autoaug.errors import RegistryError

BUILTIN = "builtin:"
LONGEST_NAME = 100  # In bytes, as file systems count.
_NAME = re.compile(r"\w([\w.-]*[\w-])?")

PolicyReference = str | os.PathLike[str]
Location = str | os.PathLike[str] | None  # Of a registry; None is the default one.


@dataclass(frozen=True)
class Stored:
    """A place in a registry. With neither version nor alias, it is the newest version."""

    name: str
    version: int | None = None
    alias: str | None = None


def is_builtin(reference: PolicyReference) -> bool:
    return isinstance(reference, str) and reference.startswith(BUILTIN)


def is_file(reference: PolicyReference) -> bool:
    """Told from the spelling alone, so that a stray file never stands in for a stored policy."""
    if not isinstance(reference, str):
        return True
    return reference.lower().endswith(".json") or "/" in reference or os.sep in reference


def parse(reference: str) -> Stored:
    name, at, choice = reference.partition("@")
    check_name(name)
    if not at:
        return Stored(name)
    if re.fullmatch(r"[0-9]{1,18}", choice):
        return Stored(name, version=int(choice))
    check_alias(choice)
    return Stored(name, alias=choice)


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and len(text.encode()) <= LONGEST_NAME and not is_file(text)


def storable_name(text: str) -> str:
    """The nearest name that can be stored, for a default that comes from a file's name."""
    words = re.sub(r"[^\w.-]+", "-", text).encode()[:LONGEST_NAME].decode(errors="ignore").strip(".-")
    return re.sub(r"(?i)\.(json)$", r"-\1", words) or "policy"


def check_name(name: str, role: str = "a policy's name") -> None:
    if not is_name(name):
        raise RegistryError(
            f"{name[: LONGEST_NAME + 20]!r} can't be {role}. Use up to {LONGEST_NAME} letters, digits, "
            f"'_', '-' and '.', with no '.json' at the end, such as {storable_name(name)!r}."
        )


def check_alias(alias: str) -> None:
    check_name(alias, "an alias")
    if alias.isdigit():
        raise RegistryError(f"{alias!r} can't be an alias, since it reads as a version. Try 'v{alias}'.")
