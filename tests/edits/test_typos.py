import unicodedata
from collections import Counter

import pytest
from rapidfuzz.distance import OSA

from autoaug.edits.offensive import is_offensive
from autoaug.edits.settings import Editing
from autoaug.edits.typos import with_typos
from autoaug.policy.methods import SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

TEXT = "the slow parcel came to our house with broken glass in it"  # Seven of its words are longer ones.
GUARDED = (
    "Why does order AB-1234 never reach [FIRST NAME] in New York, see https://example.com/help or @helpdesk"
)


def variants(texts, operation, magnitude, **editing):
    return Policy(Record(method=SoftEda(), editing=Editing(**editing))).variants(
        texts, None, operation, magnitude
    )[0]


def changed_words(original, copies):
    pairs = (pair for copy in copies for pair in zip(original.split(), copy.split(), strict=True))
    return [(old, new) for old, new in pairs if old != new]


@pytest.mark.parametrize(("magnitude", "words"), [(0, 1), (0.3, 2.1), (0.5, 3.5), (1, 7)])
def test_the_magnitude_is_the_share_of_longer_words_with_one_slip_each(magnitude, words):
    changed = changed_words(TEXT, variants([TEXT] * 300, "typo", magnitude))
    assert len(changed) / 300 == pytest.approx(words, abs=0.1)
    assert all(len(old) >= 4 and OSA.distance(old, new) == 1 and old[0] == new[0] for old, new in changed)


def test_the_slips_are_neighbouring_keys_and_swapped_dropped_and_doubled_letters():
    neighbours = (
        {f"p{key}um" for key in "kop"} | {f"pl{key}m" for key in "yihj"} | {f"plu{key}" for key in "njk"}
    )
    others = {"pulm", "plmu", "pum", "plm", "plu", "pllum", "pluum", "plumm"}
    assert set(variants(["plum"] * 600, "typo", 1)) == neighbours | others
    assert all(copy.isupper() for copy in variants(["PLUM"] * 50, "typo", 1, protections=False))


def test_a_slip_makes_no_negation_number_or_offensive_word():
    text = "note once shot shirt count"
    made = {new for _, new in changed_words(text, variants([text] * 600, "typo", 1))}
    assert len(made) > 50
    assert not {"not", "one"} & made
    assert not any(map(is_offensive, made))


@pytest.mark.parametrize("operation", ["typo", "casing"])
def test_protections_hold(operation):
    changed = changed_words(GUARDED, variants([GUARDED] * 60, operation, 1, protect=["reach"]))
    assert {old for old, _ in changed} - {"in", "see", "or"} == {"does", "order"}


@pytest.mark.parametrize(
    "text", ["配送が遅いです", "Посылка опоздала", "पार्सल देर से आया", "👩‍👩‍👧‍👦 🎉", "", " a\n"]
)
def test_typos_leave_other_scripts_alone(text):
    assert set(variants([text] * 20, "typo", 1, protections=False) + with_typos([text], 0)) == {text}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_stay_on_their_letters(form):
    word = unicodedata.normalize(form, "préférence")
    copies = set(variants([word] * 100, "typo", 1))
    assert word not in copies
    assert all(unicodedata.normalize("NFC", copy).count("é") == 2 for copy in copies)


def test_casing_uses_one_style_a_copy_and_changes_nothing_else():
    text = "The parcel,  was (very) late."
    assert set(variants([text] * 40, "casing", 1)) == {
        text.lower(),
        text.upper(),
        "The Parcel,  Was (Very) Late.",
    }
    assert Counter(len(changed_words(TEXT, [copy])) for copy in variants([TEXT] * 30, "casing", 0.25)) == {
        3: 30
    }
    assert set(variants(["straße"] * 20, "casing", 1)) == {"Straße"}


def test_the_noise_hits_three_in_ten_longer_words_whether_protected_or_not():
    texts = [f"never Paris parcel to {number}" for number in range(1000)]
    hits = Counter(
        old
        for text, new in zip(texts, with_typos(texts, 0), strict=True)
        for old, _ in changed_words(text, [new])
    )
    assert hits.keys() == {"never", "Paris", "parcel"}
    assert all(260 < count < 340 for count in hits.values())


def test_the_noise_depends_on_the_seed_and_the_text_alone():
    texts = [f"{TEXT}  {number}\n" for number in range(20)]
    noised = with_typos(texts, 3)
    assert with_typos(texts[::-1], 3) == noised[::-1] != with_typos(texts[::-1], 4)
    assert all(new.endswith(f" in it  {number}\n") for number, new in enumerate(noised))
