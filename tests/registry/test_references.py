from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.errors import RegistryError
from autoaug.registry.references import Stored, check_name, is_file, parse, storable_name


@pytest.mark.parametrize(
    ("reference", "stored"),
    [
        ("trec-100", Stored("trec-100")),
        ("trec-100@12", Stored("trec-100", version=12)),
        ("v1.2_final@best-dnd", Stored("v1.2_final", alias="best-dnd")),
        ("問い合わせ@v2", Stored("問い合わせ", alias="v2")),
    ],
)
def test_references_are_parsed(reference, stored):
    assert not is_file(reference)
    assert parse(reference) == stored


@pytest.mark.parametrize("reference", ["", "@1", "a@", "a@-1", "a@b@c", "a@..", "a@²", "a@" + "9" * 5000])
def test_malformed_references_are_refused(reference):
    with pytest.raises(RegistryError, match="can't be"):
        parse(reference)


@pytest.mark.parametrize(
    "name", ["..", "a/b", "a\\b", ".a", "-a", "a.", "a b", "a\n", "a\0", "a:b", "a@1", "a.json", "é" * 51]
)
def test_names_that_could_not_be_stored_or_loaded_are_refused(name):
    with pytest.raises(RegistryError, match=f"such as '{storable_name(name)}'"):
        check_name(name)


def test_files_are_told_by_their_spelling():
    assert all(map(is_file, ["policy.json", "P.JSON", "./policy", Path("policy")]))


@settings(derandomize=True, max_examples=200, database=None)
@given(st.text(max_size=150) | st.text("a./@ -json", max_size=150))
def test_any_text_gives_a_name_that_reads_back_as_itself(text):
    name = storable_name(text)
    assert parse(name) == Stored(name)
    assert storable_name(name) == name
