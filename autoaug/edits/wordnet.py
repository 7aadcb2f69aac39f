"""Turning WordNet into a table of likely synonyms, inflected forms included."""

import gc
import re
import warnings
from collections import defaultdict
from typing import Any, NamedTuple

from autoaug.data.corpora import corpus_path
from autoaug.edits.inflection import Inflector

_MOST_SYNONYMS = 6
_RAREST_SENSE = 0.04  # As shares of the word's uses.
_RAREST_PART_OF_SPEECH = 0.3
_WEAKEST_SYNONYM = 0.2  # As a share of the best one's score.
_SIMILAR = 0.3  # The weight of a similar adjective against a true synonym,
_PHRASE = 0.2  # and of a phrase against a single word.
_UNWANTED_USAGES = (
    "obscenity.n.02",
    "ethnic_slur.n.01",
    "disparagement.n.01",
    "slang.n.02",
    "trade_name.n.01",
)
# WordNet marks only some offensive words as such.
_SLURS = re.compile(
    r"\b(negr[oe]|nigg|colou?red\b|queer|fag|homo\b|dyke|retard|cretin|mongol|spastic|cripple|gyp"
    r"|oriental|squaw\b|bitch|whor(?!l)|slut|bastard|fuck|shit|piss|cunt)"
)
# The languages most easily taken for English. Words in other scripts are unknown to WordNet anyway.
_NEIGHBOURS = (
    *("french", "spanish", "portuguese", "italian", "romanian", "german", "dutch"),
    *("danish", "norwegian", "swedish", "finnish", "hungarian", "turkish", "indonesian"),
)
# Function words that NLTK's list lacks. WordNet knows them as something else, such as `may`, a hawthorn.
_FUNCTION_WORDS = """
    may might must could would shall us also please yes ok okay like else every upon via whether since unless
    although non among toward towards per something anything everything someone anyone everyone
    anybody everybody
"""


class Sense(NamedTuple):
    word: str
    pos: str
    uses: float  # How often the word has this sense in tagged text, smoothed.
    synset: list["Sense"]
    similar: list[list["Sense"]]


def open_wordnet() -> Any:
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages' wordnets need the mapping, and it takes seconds."""

    folder = corpus_path("wordnet")
    if (root := str(folder.parent.parent)) not in nltk.data.path:
        nltk.data.path.append(root)  # NLTK opens no file outside this list.
    with warnings.catch_warnings(action="ignore"):
        return Reader(str(folder), None)


def stop_words(language: str) -> list[str]:
    return (corpus_path("stopwords") / language).read_text(encoding="utf-8").split()


def read_wordnet() -> tuple[dict[str, list[str]], dict[str, int], set[str]]:
    """Each word's synonyms, its weight as evidence that a text is English, and the words that are names."""
    collecting = gc.isenabled()
    gc.disable()  # Collecting among millions of small objects would double the time.
    try:
        return _read(open_wordnet())
    finally:
        if collecting:
            gc.enable()


def _read(wordnet: Any) -> tuple[dict[str, list[str]], dict[str, int], set[str]]:
    senses, names = _senses(wordnet)
    inflector = Inflector(wordnet)
    totals = {word: sum(sense.uses for sense in found) for word, found in senses.items()}
    readings: dict[str, list[tuple[Sense, str]]] = defaultdict(list)
    for word, found in senses.items():
        if word.replace("-", "").isalpha():
            for sense in found:
                readings[word.lower()].append((sense, ""))
                for ending, form in inflector.forms(word.lower(), sense.pos):
                    readings[form].append((sense, ending))

    synonyms: dict[str, list[str]] = {}
    evidence: dict[str, int] = {}
    for form, ways in readings.items():
        uses = sum(_uses(*way) for way in ways)
        evidence[form] = 2 if uses >= 2 else 1
        synonyms[form] = _likeliest(form, ways, uses, totals, inflector)
        if sum(sense.uses for sense, ending in ways if not ending and not sense.word.islower()) >= uses / 8:
            names.add(form)

    english = {*stop_words("english"), *_FUNCTION_WORDS.split()}
    foreign = {word for language in _NEIGHBOURS for word in stop_words(language)}
    for word in foreign - english:
        evidence[word] = 0 if evidence.get(word) == 2 and len(word) > 2 else -5
    for word in english:
        evidence[word] = 0 if word in foreign or len(word) == 1 else 3
        synonyms.pop(word, None)
    return synonyms, evidence, names


def _senses(wordnet: Any) -> tuple[dict[str, list[Sense]], set[str]]:
    """Each word's senses, and the words that are people's names."""
    # One pass over the sense index is much quicker than `Lemma.count`, which searches a file each time.
    uses = {}
    with wordnet.open("index.sense") as index:
        for key, _, rank, count in map(str.split, index.read().splitlines()):
            uses[key] = int(count) + 1 / int(rank) ** 2
    unwanted = {member for usage in _UNWANTED_USAGES for member in wordnet.synset(usage).in_usage_domains()}
    senses = defaultdict(list)
    members: dict[Any, list[Sense]] = defaultdict(list)
    names = set()
    for synset in wordnet.all_synsets():
        # A head adjective such as `bad` is often alone in its synset; its satellites hold `awful` and `poor`.
        similar = [members[other] for other in synset.similar_tos()] if synset.pos() == "a" else []
        spellings = [lemma.name().replace("_", " ") for lemma in synset.lemmas()]
        for word, lemma in zip(spellings, synset.lemmas(), strict=True):
            sense = Sense(
                word, synset.pos().replace("s", "a"), uses.get(lemma.key(), 0.1), members[synset], similar
            )
            senses[word].append(sense)
            if word.islower() and synset not in unwanted and not _SLURS.search(word):
                members[synset].append(sense)
            if word.istitle() and synset.lexname() == "noun.person" and word.split()[-1] in spellings:
                names.add(word.split()[0].lower())
    return senses, names


def _uses(sense: Sense, ending: str) -> float:
    """A word's uses are spread over its forms."""
    return sense.uses / 4 if ending else sense.uses


def _likeliest(
    form: str, ways: list[tuple[Sense, str]], uses: float, totals: dict[str, float], inflector: Inflector
) -> list[str]:
    """A good synonym shares a sense that is a common one for both words."""
    by_part: dict[str, float] = defaultdict(float)
    for sense, ending in ways:
        by_part[sense.pos] += _uses(sense, ending) / uses
    scores: dict[str, float] = defaultdict(float)
    for sense, ending in ways:
        share = _uses(sense, ending) / uses
        rare = share < _RAREST_SENSE or by_part[sense.pos] < _RAREST_PART_OF_SPEECH
        if rare or not sense.word.islower() or len(form) < 3:
            continue
        near = [other for synset in sense.similar for other in synset if other.uses > 2]
        for others, closeness in ((sense.synset, 1.0), (near, _SIMILAR)):
            for other in others:
                spelt_out = len(other.word) > 2 and other.word.replace(" ", "").replace("-", "").isalpha()
                if spelt_out and (new := inflector.inflect(other.word, sense.pos, ending)):
                    familiarity = min(other.uses, 8) * (1 if other.word.isalpha() else _PHRASE)
                    scores[new] += share * closeness * familiarity * other.uses / totals[other.word]
    # Rounded, so that the order in which NLTK lists related synsets can't break a tie.
    scores = {word: round(score, 9) for word, score in scores.items() if word != form}
    best = sorted(scores, key=lambda word: (-scores[word], word))[:_MOST_SYNONYMS]
    return [word for word in best if scores[word] >= _WEAKEST_SYNONYM * scores[best[0]]]
