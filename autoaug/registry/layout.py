"""Where a registry keeps each thing.

    policies/NAME/versions/3.json         a version, or the marker that it was deleted
    policies/NAME/aliases/ALIAS/2.json    the second move of an alias; the last one counts
    policies/NAME/journal/3/1.json        the first thing that happened to version 3, with when and why
    lexicons/HASH                         a synonym table

Every write takes the next free number by an exclusive create, and the loser of a race looks again.
"""

import re

from autoaug.errors import RegistryError
from autoaug.registry.formats import DamagedError
from autoaug.registry.references import check_alias, check_name

MOST_ATTEMPTS = 1000  # Each failed attempt is another writer's success, unless the store is at fault.
LEXICONS = "lexicons"


def place(name: str, path: str) -> str:
    check_name(name)
    return f"policies/{name}/{path}"


def version_place(name: str, version: int) -> str:
    return place(name, f"versions/{version}.json")


def alias_place(name: str, alias: str) -> str:
    check_alias(alias)
    return place(name, f"aliases/{alias}")


def lexicon_place(digest: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{8,128}", digest):
        raise DamagedError("The policy", f"its lexicon, {digest[:80]!r}, is not a hash")
    return f"{LEXICONS}/{digest}"


def stuck(location: str) -> RegistryError:
    return RegistryError(f"The registry at {location} refused {MOST_ATTEMPTS} writes. Try again.")
