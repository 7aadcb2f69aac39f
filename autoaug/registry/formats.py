"""The stored formats: versions, moves of aliases, journals, synonym tables and exported policies."""

import base64
import json
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar

from pydantic import AwareDatetime, PositiveInt, ValidationError
from pydantic_core import from_json

from autoaug.edits.lexicon import Lexicon
from autoaug.errors import AutoaugError, RegistryError
from autoaug.policy.methods import needs_lexicon
from autoaug.policy.policy import Policy
from autoaug.policy.record import SCHEMA_VERSION, Record
from autoaug.schema import Frozen, problems

MEGABYTE = 2**20
LARGEST_RECORD = 8 * MEGABYTE
LARGEST_LEXICON = 64 * MEGABYTE
LARGEST_EXPORT = 96 * MEGABYTE  # A record, and a lexicon in base64.
_EMBEDDED_LEXICON = "lexicon_base64"

Model = TypeVar("Model", bound=Frozen)


class MissingError(RegistryError):
    """What was asked for is not there."""


class DeletedError(MissingError):
    """What was asked for was there, until someone deleted it."""

    @classmethod
    def of(cls, what: str, at: datetime, fix: str) -> Self:
        return cls(f"{what} was deleted on {in_utc(at)}. {fix}")


class DamagedError(RegistryError):
    """A file is there, but is not what it should be."""

    def __init__(self, what: str, cause: str = "") -> None:
        fix = "Correct it, restore it from a copy, or use another."
        # With one argument it is a whole message, as when it is sent between processes.
        super().__init__(f"{what} is damaged: {cause.rstrip('.')}. {fix}" if cause else what)


class TooNewError(RegistryError):
    """A later autoaug wrote the file."""


class Move(Frozen):
    """One entry in the history of an alias. The last one says where it points."""

    schema_version: int = 1
    version: PositiveInt
    promoted: bool  # Whether it is pinned, so that no search moves it.


class Removal(Frozen):
    """A move after which an alias points nowhere."""

    schema_version: int = 2
    removed: AwareDatetime


class Happening(Frozen):
    """One entry in a version's journal."""

    schema_version: int = 2
    event: Literal["stored", "alias", "deleted"]
    at: AwareDatetime
    why: str = ""
    # The move that is about to be written. Its writer may lose the race for that number, or be killed.
    alias: str | None = None
    move: PositiveInt | None = None
    promoted: bool | None = None


class Tombstone(Frozen):
    """What takes the place of a deleted version."""

    schema_version: int = 2
    deleted: AwareDatetime
    stored: Happening
    lexicon: str | None


def in_utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d at %H:%M} UTC"


def encode(content: Frozen, **extra: str) -> bytes:
    fields = content.model_dump(mode="json", exclude={"provenance": {"chosen_on"}})
    return json.dumps(fields | extra, indent=2).encode() + b"\n"


def decode(model: type[Model], content: bytes, what: str) -> Model:
    return _validate(model, _fields(content, what, LARGEST_RECORD), what)


def decode_version(content: bytes, what: str) -> Record | Tombstone:
    fields = _fields(content, what, LARGEST_RECORD)
    return _validate(Tombstone, fields, what) if "deleted" in fields else _validate(Record, fields, what)


def decode_move(content: bytes, what: str) -> Move | Removal:
    fields = _fields(content, what, LARGEST_RECORD)
    return _validate(Removal, fields, what) if "removed" in fields else _validate(Move, fields, what)


def decode_lexicon(content: bytes, digest: str | None, what: str) -> Lexicon:
    _check_size(content, what, LARGEST_LEXICON)
    try:
        lexicon = Lexicon.from_bytes(content)
    except (AutoaugError, ValueError) as error:
        raise DamagedError(what, "it can't be read as a synonym table") from error
    if lexicon.digest != digest:
        raise DamagedError(what, "its content does not match its hash")
    return lexicon


def pinned(policy: Policy) -> tuple[Record, Lexicon | None]:
    """The record as it is written today, and its table. It must not rely on its reader's WordNet."""
    record, lexicon = policy.record.model_copy(update={"schema_version": SCHEMA_VERSION}), policy.lexicon
    if lexicon is None and record.lexicon is None and needs_lexicon(record.method):
        lexicon = Lexicon.wordnet()
    return (record.model_copy(update={"lexicon": lexicon.digest}) if lexicon else record), lexicon


def encode_export(policy: Policy) -> bytes:
    record, lexicon = pinned(policy)
    if lexicon is None:
        return encode(record)
    return encode(record, **{_EMBEDDED_LEXICON: base64.b64encode(lexicon.to_bytes()).decode()})


def decode_export(content: bytes, what: str) -> tuple[Record, Lexicon | None]:
    """A record on its own is read too; it comes back with no lexicon."""
    fields = _fields(content, what, LARGEST_EXPORT)
    embedded = fields.pop(_EMBEDDED_LEXICON, None)
    record = _validate(Record, fields, what)
    if embedded is None:
        return record, None
    try:
        table = base64.b64decode(embedded)
    except (TypeError, ValueError) as error:
        raise DamagedError(what, f"{_EMBEDDED_LEXICON} is not base64") from error
    return record, decode_lexicon(table, record.lexicon, f"The synonym table in {what}")


def is_export(content: bytes) -> bool:
    """Whether a file holds a policy, even one that is too new to be read."""
    try:
        fields = _parse(content, "", LARGEST_EXPORT)
    except DamagedError:
        return False
    method = fields.get("method")
    return isinstance(method, dict) and "kind" in method


def _check_size(content: bytes, what: str, limit: int) -> None:
    if len(content) > limit:
        raise DamagedError(what, f"it is over the limit of {limit // MEGABYTE} MB")


def _parse(content: bytes, what: str, limit: int) -> dict[str, Any]:
    _check_size(content, what, limit)
    try:
        # This parser stops at 200 levels of nesting.
        fields = from_json(content.decode(json.detect_encoding(content)), allow_inf_nan=False)
    except ValueError as error:
        cause = "it is nested over 200 deep" if "recursion" in str(error) else f"it is not JSON ({error})"
        raise DamagedError(what, cause) from error
    if not isinstance(fields, dict):
        raise DamagedError(what, "it is not a JSON object")
    return fields


def _fields(content: bytes, what: str, limit: int) -> dict[str, Any]:
    fields = _parse(content, what, limit)
    schema = fields.get("schema_version", SCHEMA_VERSION)
    if type(schema) is not int or schema < 1:
        raise DamagedError(what, "schema_version is not a whole number from 1 up")
    if schema > SCHEMA_VERSION:
        raise TooNewError(
            f"{what} is too new: a newer autoaug wrote it, with schema version {schema}, and this one reads "
            f"up to {SCHEMA_VERSION}. Upgrade autoaug."
        )
    return fields


def _validate(model: type[Model], fields: dict[str, Any], what: str) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise DamagedError(what, "; ".join(line.rstrip(".") for line in problems(error)[:5])) from error
