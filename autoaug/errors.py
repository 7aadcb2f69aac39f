"""The errors that a user can put right. The command line prints them as one message and exits with 2."""

import difflib
from collections.abc import Iterable


class AutoaugError(Exception):
    """A mistake in the input or the set-up. The message gives the cause and the fix."""


class DataError(AutoaugError):
    """A data set can't be found, read or split as asked."""


class ConfigError(AutoaugError):
    """An option, a search space, a recipe or a job is wrong."""


class ModelError(AutoaugError):
    """A model can't be found or used."""


class PolicyError(AutoaugError):
    """A policy can't be applied as asked."""


class RegistryError(AutoaugError):
    """A policy can't be found, read or stored."""


class RunError(AutoaugError):
    """A run can't be found, started or continued."""


class FailedTrialsError(RunError):
    """So many of a run's trials failed that it has no result."""


def offer(given: str, known: Iterable[str]) -> str:
    """The sentence that ends a message about an unknown name: the nearest name, then the choices."""
    names = list(known)
    nearest = difflib.get_close_matches(given, names, n=1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    more = f" and {len(names) - 30} more" if len(names) > 30 else ""
    return f"{hint}Choose from: {', '.join(names[:30])}{more}."
