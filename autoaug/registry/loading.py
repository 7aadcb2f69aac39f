"""From any reference to a policy: stored, built in, or a file."""

import os
from pathlib import Path

from autoaug.edits.lexicon import Lexicon
from autoaug.edits.own.registering import required
from autoaug.errors import RegistryError
from autoaug.policy.builtin import builtin_policy
from autoaug.policy.methods import text_operations
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.registry import formats
from autoaug.registry.references import BUILTIN, Location, PolicyReference, is_builtin, is_file
from autoaug.registry.store import Registry


def load(reference: PolicyReference | Policy, registry: Location = None) -> Policy:
    """A policy that is ready to apply: the user has registered each operation of theirs that it needs."""
    policy = load_stored(reference, registry)
    name = "This policy" if isinstance(reference, Policy) else f"The policy {reference}"
    required(text_operations(policy.method) - policy.fitted.own.keys(), name)
    return policy


def load_stored(reference: PolicyReference | Policy, registry: Location = None) -> Policy:
    """A policy to copy from one place to another, for which none of its operations need be registered."""
    if isinstance(reference, Policy):
        return reference
    if is_builtin(reference):
        return builtin_policy(os.fspath(reference).removeprefix(BUILTIN))
    if is_file(reference):
        record, lexicon = _read_file(reference)
    else:
        record, lexicon = Registry(registry).record(os.fspath(reference)), None
    if lexicon is None and record.lexicon is not None:
        lexicon = Registry(registry).lexicon(record.lexicon)
    return Policy(record, lexicon)


def load_record(reference: PolicyReference | Policy, registry: Location = None) -> Record:
    """The record alone, which can be read even when its synonym table can't."""
    if isinstance(reference, Policy) or is_builtin(reference):
        return load(reference).record
    if is_file(reference):
        return _read_file(reference)[0]
    return Registry(registry).record(os.fspath(reference))


def _read_file(path: PolicyReference) -> tuple[Record, Lexicon | None]:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(formats.LARGEST_EXPORT + 1)
    except FileNotFoundError:
        raise formats.MissingError(
            f"There is no policy file {path}. Check the path; autoaug policy export makes such a file."
        ) from None
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise RegistryError(f"Can't read the policy file {path}: {cause}. Check the path.") from error
    return formats.decode_export(content, f"The policy file {path}")
