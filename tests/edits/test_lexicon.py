import hashlib
import pickle
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from autoaug.edits import wordnet
from autoaug.edits.guards import carries_meaning
from autoaug.edits.inflection import Inflector
from autoaug.edits.lexicon import Lexicon
from autoaug.errors import DataError, PolicyError
from autoaug.policy.methods import Edit, SoftEda
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record


@pytest.fixture(scope="module")
def english():
    return Lexicon.wordnet()


@pytest.mark.parametrize(
    ("word", "synonym"),
    [
        *(("movie", "film"), ("movies", "films"), ("running", "operating"), ("bought", "purchased")),
        *(("children", "kids"), ("stopped", "halted"), ("bad", "awful"), ("Quickly", "rapidly")),
    ],
)
def test_synonyms_come_from_common_senses_in_the_same_form(english, word, synonym):
    assert synonym in english.synonyms(word)[:3]


@pytest.mark.parametrize("word", ["John", "Bill", "Paris", "may", "us", "is", "zzzz"])
def test_names_and_function_words_have_no_synonyms(english, word):
    assert english.synonyms(word) == ()


def test_no_synonym_is_a_negation_a_number_or_a_slur(english):
    lines = zlib.decompress(english.to_bytes()).decode().splitlines()
    synonyms = {synonym for line in lines for synonym in line.split("\t")[2:]}
    assert len(synonyms) > 30_000
    assert not [synonym for synonym in synonyms if carries_meaning(synonym)]
    assert synonyms.isdisjoint({"no longer", "one", "two", "no-good", "negro", "nigger", "faggot", "retard"})


def test_endings_follow_the_exceptions_and_doubtful_forms_are_left_out():
    class Exceptions:
        def open(self, name):
            return (wordnet.corpus_path("wordnet") / name).open()

    inflect = Inflector(Exceptions()).inflect
    assert [inflect(word, "n", "s") for word in ("city", "box", "child", "sales man")] == [
        *("cities", "boxes", "children", "sales men")
    ]
    assert [inflect(word, "v", "ing") for word in ("make up", "stop", "see")] == [
        "making up",
        "stopping",
        "seeing",
    ]
    assert [inflect(word, "v", "ed") for word in ("try", "put", "go", "show")] == ["tried", "put", None, None]


def test_every_word_of_a_large_table_is_found():
    table = {f"w{number:x}é"[: 3 + number % 4]: ["x" * (1 + number % 700)] for number in range(5000)}
    lexicon = Lexicon.from_synonyms(table)
    assert all(list(lexicon.synonyms(word)) == synonyms for word, synonyms in table.items())
    assert [lexicon.synonyms(word) for word in ("a", "w", "z")] == [()] * 3


def test_the_table_is_built_once_and_again_if_damaged(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("AUTOAUG_CACHE", str(tmp_path))
    monkeypatch.setattr(wordnet, "read_wordnet", lambda: ({"big": ["large"]}, {"big": 2}, set()))
    with ThreadPoolExecutor(4) as pool:
        (lexicon,) = set(pool.map(lambda _: Lexicon.wordnet(), range(4)))
    assert capsys.readouterr().err.count("Building") == 1
    (stored,) = tmp_path.rglob("*.lexicon")
    stored.write_bytes(stored.read_bytes()[:-3])
    assert Lexicon.wordnet() == lexicon


def test_the_digest_depends_on_the_content_alone():
    lexicon = Lexicon.from_synonyms({"small": ["little"], "big": ["large", "huge"]})
    table = b"autoaug-lexicon 1 any\nbig\t0\tlarge\thuge\nsmall\t0\tlittle\n"
    assert lexicon.digest == hashlib.sha256(table).hexdigest()
    assert Lexicon.from_bytes(zlib.compress(table, 1)).digest == lexicon.digest


def test_it_travels_compactly(english):
    pickled = pickle.dumps(english)
    assert len(pickled) < 1_500_000
    assert pickle.loads(pickled).digest == english.digest


@pytest.mark.parametrize("content", [b"", b"junk", zlib.compress(b"autoaug-lexicon 2 any\n")])
def test_other_bytes_are_refused(content):
    with pytest.raises(PolicyError, match="damaged"):
        Lexicon.from_bytes(content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.txt", "# Mine\nlent, tardif, pas rapide\n\nHôtel => auberge, petit  hôtel\n"),
        ("s.csv", '\ufeff"lent";tardif;;\r\n;;\r\nhôtel=>auberge\tpetit hôtel'),
        ("s.json", '{"lent": ["tardif"], "tardif": ["lent", "2"], "hôtel": ["auberge", "petit hôtel"]}'),
    ],
)
def test_a_users_file_gives_synonyms_in_any_language(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    lexicon = Lexicon.from_file(tmp_path / name)
    found = [lexicon.synonyms(word) for word in ("lent", "tardif", "hôtel", "auberge")]
    assert found == [("tardif",), ("lent",), ("auberge", "petit hôtel"), ()]
    policy = Policy(Record(method=SoftEda(operations={"synonym": Edit()})), lexicon)
    assert policy.augment(["Le train est lent."]).texts[1] == "Le train est tardif."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.txt", None, "Can't read"),
        ("s.txt", b"", "gives no single word a synonym"),
        ("s.txt", b"big, large\nsmall little", "Line 2"),
        ("s.txt", b"big =>", "Line 1"),
        ("s.txt", "é, è".encode("cp1252"), "UTF-8"),
        ("s.txt", b",".join(b"w%d" % number for number in range(300)), "over 200 words"),
        ("s.json", b"{", "not valid JSON"),
        ("s.json", b"[]", "does not map"),
        ("s.json", b'{"big": "large"}', "the entry 'big'"),
    ],
    ids=range(9),
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=cause):
        Lexicon.from_file(tmp_path / name)
