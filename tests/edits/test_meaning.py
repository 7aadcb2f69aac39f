"""Edits add nothing offensive, and keep names, compounds and negations."""

import pickle
import re
import subprocess
import sys
import zlib

import pytest

from autoaug.data.sources.corpora import corpus_path
from autoaug.edits.articles import with_article_for
from autoaug.edits.editor import Fitted
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.offensive import is_offensive
from autoaug.policy.builtin import builtin_policy
from autoaug.policy.methods import Edit, SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

ROOSTERS = b"rooster\t2\tcock\tcockerel\nroosters\t2\tCocks\tfighting cocks\tcockerels\nthe\t3\n"
STORED = Lexicon.from_bytes(zlib.compress(b"autoaug-lexicon 1 english\n" + ROOSTERS))
OWN = Lexicon.from_bytes(zlib.compress(b"autoaug-lexicon 1 any\n" + ROOSTERS))
WITHOUT_SYNONYMS = ("swap", "delete", "aeda", "tfidf_insert", "tfidf_substitute")


def copies(operation, texts, fitted=None, lexicon=None):
    method = SoftEda(operations={operation: Edit(magnitude=0.5)}, copies=32)
    return set(Policy(Record(method=method), lexicon, fitted).augment(texts).texts)


@pytest.mark.parametrize("text", ["the rooster is loud", "she is a dwarf", "the chick has hatched"])
def test_no_synonym_offends(edits, text):
    added = {word for edited in edits(text, "synonym", "insert") for word in edited.split()}
    assert added <= {*text.split(), "noisy"}


def test_every_word_that_wordnet_marks_as_a_slur_or_obscene_is_listed():
    files = [corpus_path("wordnet") / f"data.{part}" for part in ("noun", "verb", "adj", "adv")]
    lines = [line.partition(" | ")[0] for file in files for line in file.read_text().splitlines()]
    domains = [
        line[:8] for line in lines if re.match(r"\d+ 10 n \w+ (obscenity|ethnic_slur|disparagement) ", line)
    ]
    marked = [line.split() for line in lines if " ;u " in line and any(f";u {at}" in line for at in domains)]
    words = {
        word.partition("(")[0] for fields in marked for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]
    }
    assert len(words) > 100
    assert [word for word in words if not is_offensive(word)] == []


def test_a_stored_table_is_filtered_and_a_users_own_is_not(edits):
    assert edits("the rooster", "synonym", lexicon=STORED) == {"the cockerel"}
    assert edits("the roosters", "insert", lexicon=STORED) >= {"the cockerels roosters"}
    assert not any("cocks" in text.lower() for text in edits("the roosters", "insert", lexicon=STORED))
    assert edits("the rooster", "synonym", lexicon=OWN) == {"the cock", "the cockerel"}


def test_filtering_a_stored_table_needs_no_corpus(tmp_path):
    policy = Policy(Record(method=SoftEda(operations={"synonym": Edit()}), lexicon=STORED.digest), STORED)
    script = (
        f"import os, pickle, sys; os.environ['AUTOAUG_CACHE'] = {str(tmp_path)!r};"
        "print(pickle.load(sys.stdin.buffer).augment(['the rooster']).texts[1], 'nltk' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(policy), capture_output=True)
    assert done.stdout.decode().strip() == "the cockerel False"
    assert not list(tmp_path.iterdir())


def test_generated_variants_and_the_corpus_add_nothing_offensive():
    text = "the food was bad"
    assert copies("masked_lm", [text], Fitted(fillers={text: {13: ["shitty", "poor"]}})) == {
        *(text, "the food was poor")
    }
    made = Fitted(translations={text: ["the food was damn bad", "the meal was bad"]})
    assert copies("back_translation", [text], made) == {text, "the meal was bad"}
    assert not any("was shit" in copy for copy in copies("tfidf_substitute", [text, *["shit"] * 20]))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I flew to New York with a big bag", "New York"),
        ("i flew to new york with a big bag", "new york"),
        ("We met Sandy Great at the big show", "Sandy Great"),
        ("Great Western sold me a bad ticket", "Great Western"),
        ("Zelenka sold me a bad ticket", "Zelenka"),
        ("they lost my credit card, and that is bad", "credit card"),
        ('all of my "Credit cards" are very old', "Credit cards"),
        ("the tech support representative was rude", "tech support"),
        ("that is a very bad point of view", "point of view"),
        ("Ich war mit Anna Berger sehr zufrieden", "Anna Berger"),
    ],
)
def test_names_and_compounds_stay_whole_with_or_without_a_table(edits, text, kept):
    results = edits(text) | edits(text, *WITHOUT_SYNONYMS, lexicon=None)
    assert len(results) > 10
    assert [edited for edited in results if kept not in edited] == []


@pytest.mark.parametrize("kept", ["great white shark", "police dogs", "paris"])
def test_the_built_in_table_knows_more_names_and_compounds(edits, kept):
    assert all(kept in edited for edited in edits(f"we saw the {kept} from a small boat"))


@pytest.mark.parametrize("text", ["It broke. Awful film", "WHAT AN AWFUL FILM", "An Awful Film For Children"])
def test_a_capital_that_any_word_would_have_makes_no_name(edits, text):
    assert any("awful" not in edited.lower() for edited in edits(text, "synonym"))


def test_a_users_synonyms_apply_to_words_with_capitals(edits):
    own = Lexicon.from_synonyms({"paket": ["Päckchen"]})
    assert edits("Mein Paket ist da", "synonym", lexicon=own) == {"Mein Päckchen ist da"}


@pytest.mark.parametrize("text", ["an awful film", "A terrible film", "it was a huge error", "AN AWFUL FILM"])
def test_the_article_follows(edits, text):
    results = {edited.lower() for edited in edits(text, "synonym", "insert", "swap", "delete")}
    assert len(results) > 5
    assert [edited for edited in results if re.search(r"\ba [aeiou]|\ban [^aeiou]", edited)] == []


@pytest.mark.parametrize("text", ["The parcel had a huge dent", 'it was "an awful film" to the end'])
def test_no_word_is_inserted_before_an_article(edits, text):
    def before_articles(text):
        return re.findall(r'(^|\w+ )"?\b(?:an?|[Tt]he)\b', text)

    results = edits(text, "insert")
    assert len(results) > 5
    assert all(before_articles(edited) == before_articles(text) for edited in results)


def test_the_article_follows_the_sound_and_only_in_english(edits):
    words = ["honest", "useful", "unique", "unimportant", "European", "ugly", "one-time"]
    assert [with_article_for(word, "a ") for word in words] == ["an ", "a ", "a ", "an ", "a ", "an ", "a "]
    own = Lexicon.from_synonyms({"casa": ["escola"]})
    assert edits("ela vendeu a casa", "synonym", lexicon=own) == {"ela vendeu a escola"}


@pytest.mark.parametrize("has_table", [True, False])
@pytest.mark.parametrize(
    ("text", "negation"),
    [
        ("Filmen var inte bra", "inte"),
        ("Makanan ini tidak enak", "tidak"),
        ("Das ist gar nicht gut", "nicht"),
        ("यह फिल्म अच्छी नहीं है", "नहीं"),
        ("Ürün bugün gelmedi ve çok kızgınım", "gelmedi"),
        ("Это было очень неплохо сделано", "неплохо"),
        ("Ten film jest bardzo niedobry", "niedobry"),
        ("o filme na\u0303o foi muito bom", "na\u0303o"),
    ],
)
def test_a_listed_language_loses_other_words_but_never_its_negation(edits, text, negation, has_table):
    table = {} if has_table else {"lexicon": None}
    assert len(edits(text, "delete", **table)) > 1
    assert all(negation in edited.split() for edited in edits(text, *WITHOUT_SYNONYMS, **table))


@pytest.mark.parametrize("has_table", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        *("Ten film nebyl dobrý", "Para iadesi yapılmadı", "Sipendi chakula hiki", "Man nepatiko filmas"),
        *("Dydy'r bwyd ddim yn dda", "Filma ez da ona", "음식이 맛있지 않아요", "Ruoka ei ole hyvää"),
        "Film The Matrix nebyl dobrý",
    ],
)
def test_nothing_is_removed_or_moved_in_a_language_without_a_list(edits, text, has_table):
    assert edits(text, "delete", "swap", "tfidf_substitute", **({} if has_table else {"lexicon": None})) == {
        text
    }


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("the parcel was not delivered to my door", "was not delivered"),
        ("this old phone doesn't work in the garden", "phone doesn't work"),
        ("यह फिल्म मुझे अच्छी नहीं लगी", "अच्छी नहीं लगी"),
        ("Jag tycker att det fungerar inte.", "fungerar inte."),
    ],
)
def test_a_swap_leaves_a_negation_among_its_neighbours(edits, text, kept):
    results = edits(text, "swap")
    assert len(results) > 1
    assert {edited.split().index(kept.split()[0]) for edited in results} == {
        text.split().index(kept.split()[0])
    }
    assert all(kept in edited for edited in results)


@pytest.mark.parametrize("word", ["card", "support", "representative", "credit", "running", "mode", "bank"])
def test_a_word_without_a_dominant_sense_has_no_synonyms(word):
    assert Lexicon.wordnet().synonyms(word) == ()


def test_a_policy_without_synonyms_edits_alike_with_and_without_a_table():
    texts = ["we saw the police dogs in paris"]
    assert copies("delete", texts) == copies("delete", texts, lexicon=Lexicon.wordnet())


def test_what_a_policy_remembers_changes_no_copy(tickets):
    texts, _ = tickets(60)
    used = builtin_policy("eda")
    for epoch in range(4):
        assert used.augment(texts, epoch=epoch) == builtin_policy("eda").augment(texts, epoch=epoch)
