"""The files in golden/ are what schema version 1 stored. They must load for good: never write them again."""

import json
import shutil
from pathlib import Path

import pytest

from autoaug.registry import formats
from autoaug.registry.formats import DamagedError, TooNewError
from autoaug.registry.loading import load
from autoaug.registry.store import Registry
from tests.registry.samples import LEXICON, searched

GOLDEN = Path(__file__).parent / "golden"
NONE = '"method": {"kind": "none"}'


def holds(whole, part):
    """Whether all that was stored is still there. Later fields may have been added."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize(
    ("version", "kind"), list(enumerate(["soft-eda", "text-autoaugment", "perturbation", "dnd", "none"], 1))
)
def test_every_kind_of_golden_version_loads_with_all_its_fields(version, kind):
    record = load(f"tickets@{version}", GOLDEN / "registry").record
    stored = json.loads((GOLDEN / f"registry/policies/tickets/versions/{version}.json").read_text())
    assert record.method.kind == kind
    assert holds(json.loads(formats.encode(record)), stored)


def test_the_golden_export_and_lexicon_load(tmp_path):
    exported, stored = load(GOLDEN / "export.json", tmp_path), load("tickets@best", GOLDEN / "registry")
    assert exported.record == stored.record
    assert exported.lexicon == stored.lexicon == LEXICON
    assert stored.lexicon.synonyms("large") == ("big", "huge")


def test_golden_aliases_keep_their_rules(tmp_path):
    registry = Registry(shutil.copytree(GOLDEN / "registry", tmp_path / "registry"))
    assert not registry.publish("tickets", searched(0.99), "production").has_alias
    assert registry.publish("tickets", searched(0.99), "best").has_alias
    assert registry.targets("tickets") == ({"best": 6, "best-dnd": 4, "production": 2}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("text,label\nhello,1\n", "not JSON"),
        ("[]", "not a JSON object"),
        ("{}", "method: Field required"),
        ('{"method": {"kind": "soft-eda", "operations": {}, "copies": 1000000}}', "copies"),
        ('{"method": {"kind": "soft-eda", "operations": {}, "probability": NaN}}', "not JSON"),
        (f'{{{NONE}, "schema_version": "1"}}', "schema_version"),
        (f'{{{NONE}, "clases": []}}', "clases: no such field"),
        (f'{{{NONE}, "lexicon_base64": 7}}', "not base64"),
        (f'{{{NONE}, "lexicon_base64": "AAAA"}}', "synonym table"),
        pytest.param("[" * 100_000, "nested over 200 deep", id="deep"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(text, cause):
    with pytest.raises(DamagedError, match=cause):
        formats.decode_export(text.encode(), "It")


def test_a_later_schema_is_told_from_damage():
    with pytest.raises(TooNewError, match=r"schema version 99.*Upgrade"):
        formats.decode_export(b'{"schema_version": 99, "unheard": "of"}', "It")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    text = (GOLDEN / "export.json").read_text()
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert formats.decode_export(saved, "It") == formats.decode_export(text.encode(), "It")


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(DamagedError, match="limit of 96 MB"):
        load(tmp_path / "huge.json")


def test_what_could_not_be_read_back_is_not_stored(tmp_path):
    with pytest.raises(DamagedError, match="limit of 8 MB"):
        Registry(tmp_path).publish("tickets", searched(dataset="x" * formats.LARGEST_RECORD))
    assert list(tmp_path.iterdir()) == []
