import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.edits.changes import changes
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.settings import Editing
from autoaug.edits.words import Reader
from autoaug.policy.methods import SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

WORDS = [f"{first}{second}a" for first in "bcdf" for second in "aeiou"]
TEXT = " ".join(WORDS)
LEXICON = Lexicon.from_synonyms({word: [word + "x"] for word in WORDS})
OPERATIONS = [
    "synonym",
    "insert",
    "swap",
    "delete",
    "aeda",
    "typo",
    "casing",
    "tfidf_insert",
    "tfidf_substitute",
]
PIECES = [*WORDS[:4], "Baa", "not", "42", "[a b]", "`", "'s", "猫", *" " * 8, *"\n\t\0.,?(\"'"]
TEXTS = st.one_of(st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
quickly = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def variants(texts, operation, magnitude, **editing):
    policy = Policy(Record(method=SoftEda(), editing=Editing(**editing)), LEXICON)
    return policy.variants(texts, None, operation, magnitude)[0]


@pytest.mark.parametrize(("magnitude", "count"), [(0, 1), (0.04, 1), (0.1, 2), (0.27, 5), (1, 20)])
def test_replacement_and_insertion_change_the_floor_of_the_share_and_at_least_one(magnitude, count):
    for operation, length in (("synonym", 20), ("insert", 20 + count)):
        for text in variants([TEXT] * 10, operation, magnitude):
            assert (text.count("x"), len(text.split())) == (count, length)


def test_a_swap_exchanges_two_words_and_reaches_every_pair():
    pairs = Counter(
        tuple(old for old, new in zip(WORDS[:4], text.split(), strict=True) if old != new)
        for text in variants([" ".join(WORDS[:4])] * 1200, "swap", 0.1, protections=False)
    )
    assert [len(pair) for pair in pairs] == [2] * 6
    assert all(160 < count < 240 for count in pairs.values())


def test_deletion_drops_each_word_with_the_magnitude_as_its_probability():
    kept = Counter(" ".join(variants([TEXT] * 1000, "delete", 0.3, protections=False)).split())
    assert all(650 < kept[word] < 750 for word in WORDS)


def test_aeda_adds_marks_and_nothing_else():
    added = [re.findall(r"[.;?:!,] ", text) for text in variants([TEXT] * 200, "aeda", 0.1)]
    assert {len(marks) for marks in added} == {1, 2, 3}
    assert {mark[0] for marks in added for mark in marks} == set(".;?:!,")
    assert {re.sub(r"[.;?:!,] ", "", text) for text in variants([TEXT] * 50, "aeda", 0.3)} == {TEXT}


def test_tfidf_repeats_informative_words_and_replaces_the_others():
    corpus = [f"the {word}" for word in WORDS] * 10
    longer = variants(corpus, "tfidf_insert", 0.1)
    assert sum(text.count("the") == 1 and len(text.split()) == 3 for text in longer) > 170
    substituted = variants(corpus, "tfidf_substitute", 0.1)
    assert sum(new.split()[1] == old.split()[1] for old, new in zip(corpus, substituted, strict=True)) > 170
    assert substituted != corpus


@quickly
@given(TEXTS, st.booleans())
def test_words_join_back_into_the_text(text, protections):
    words = Reader(Editing(protections=protections, protect=["baa bea"]), None).read(text)
    assert "".join(word.raw for word in words) == text
    assert all(word.lead + word.core + word.trail == word.raw for word in words if word.core)


@quickly
@given(st.lists(st.sampled_from([*WORDS[:3], "Baa", "Not", "iOS", "who", "Mr", "I"]), min_size=1))
def test_the_quick_reading_of_plain_words_matches_the_full_one(plain):
    reader = Reader(Editing(), None)
    quick, full = (reader.read(gap.join([*plain, "end"])) for gap in (" ", "\t"))
    assert [(word.core, word.spelling) for word in quick] == [(word.core, word.spelling) for word in full]


@quickly
@given(TEXTS, st.sampled_from(OPERATIONS), st.floats(0, 1))
def test_no_edit_empties_a_text_or_loses_digits_or_line_breaks(text, operation, magnitude):
    (edited,) = variants([text], operation, magnitude)
    assert bool(edited.strip()) == bool(text.strip())
    assert re.findall(r"[\d\n]", edited) == re.findall(r"[\d\n]", text)


@quickly
@given(TEXTS, TEXTS)
def test_changes_spell_out_both_texts(original, edited):
    found = changes(original, edited)
    assert "".join(piece for kind, piece in found if kind != "added") == original
    assert "".join(piece for kind, piece in found if kind != "removed") == edited


def test_changes_mark_whole_words():
    expected = [("kept", "a "), ("removed", "slow"), ("added", "sluggish"), ("kept", " film.")]
    assert changes("a slow film.", "a sluggish film.") == expected


def test_a_stream_of_new_words_fills_no_more_than_a_bounded_memory():
    reader = Reader(Editing(), None)
    reader.read(" ".join(map(str, range(70_000))) + " " + "x" * 100)
    assert 0 < len(reader) <= 60_000
    assert "x" * 100 not in reader
