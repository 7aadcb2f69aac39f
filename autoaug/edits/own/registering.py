"""The users' own operations that this process knows, by name."""

import os
import re
import runpy
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from autoaug.edits.operations import NAMES
from autoaug.edits.own.calling import UsersFunction
from autoaug.edits.own.operation import OwnOperation
from autoaug.errors import PolicyError, offer

FILES_VARIABLE = "AUTOAUG_OPERATIONS"
_NAME = re.compile(r"\w[\w.-]{0,63}")
_TAKEN = frozenset({*NAMES, "class_name"})  # `AugmentedRows.ops` marks the rows from class names with it.

_registered: dict[str, OwnOperation] = {}


def register_operation(name: str, function: Any) -> None:
    """Make your own edit of text an operation, which any search space or policy can then name.

    Args:
        name: Up to 64 letters, digits, `_`, `-` and `.`. Registering a name again replaces its function.
        function: A function from a text to an edited text, or to a list of them. It may also take
            `magnitude` (from 0 to 1), `rng` (a `random.Random`) or `seed`. An object with a method
            `augment`, such as an nlpaug augmenter, works too.
    """
    try:
        checked_name(name)
    except ValueError as error:
        raise PolicyError(f"{error}. Call register_operation(name, function).") from None
    if name in _TAKEN:
        raise PolicyError(f"autoaug already uses the name {name!r}. Choose another, such as 'my_{name}'.")
    _registered[name] = OwnOperation(name, UsersFunction(name, function))


def checked_name(name: object) -> str:
    """A record may name an operation that is not registered here, so only the name's form is checked."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ValueError(f"An operation's name is up to 64 letters, digits, _, - and ., not {name!r:.80}")
    return name


def registered(names: Iterable[str]) -> dict[str, OwnOperation]:
    """Those of these operations that the user has registered. A name is looked up, and never imported."""
    own = sorted(set(names).difference(NAMES))
    if not _registered.keys() >= set(own):
        for file in filter(None, os.environ.get(FILES_VARIABLE, "").split(os.pathsep)):
            _run(Path(os.path.expanduser(file)).absolute())  # noqa: PTH111  Path's own can raise.
    return {name: _registered[name] for name in own if name in _registered}


def unknown(names: Iterable[str]) -> list[str]:
    """Those of these names that are neither built in nor registered."""
    own = set(names).difference(NAMES)
    return sorted(own.difference(registered(own)))


def required(names: Iterable[str], subject: str = "This policy") -> dict[str, OwnOperation]:
    """As `registered`, but none may be missing."""
    names = set(names)
    if missing := unknown(names):
        needs = " and ".join(map(repr, missing[:5]))
        plural, verb = ("s", "are") if missing[1:] else ("", "is")
        raise PolicyError(
            f"{subject} needs the operation{plural} {needs}, which {verb} not registered. "
            f"{_how_to_register(missing[0])}{_if_misspelt(missing[0])}"
        )
    return registered(names)


def no_such_operation(name: str) -> str:
    """For a name that the user has just written, and so has more likely misspelt."""
    return f"There is no operation {name!r}. {offer(name, [*NAMES, *_registered])} {_how_to_register(name)}"


def _how_to_register(name: str) -> str:
    return (
        f"For an operation of your own, first call autoaug.register_operation({name!r}, function), "
        f"or set {FILES_VARIABLE} to a Python file that does."
    )


def _if_misspelt(name: str) -> str:
    nearest = get_close_matches(name, [*NAMES, *_registered], n=1, cutoff=0.8)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


@cache
def _run(file: Path) -> None:
    if not os.path.isfile(file):  # noqa: PTH113  Path's own raises on a name that is too long.
        raise PolicyError(f"{FILES_VARIABLE} names {file}, which is not a file. Check the path.")
    sys.path.append(str(file.parent))  # It may import the files beside it, as a script may.
    try:
        runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        raise PolicyError(
            f"{FILES_VARIABLE} names {file}, which raised {type(error).__name__}: {error}. Correct the file."
        ) from error
