"""Text AutoAugment's two operations, which tell informative words from the others by TF-IDF."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from autoaug.edits.draws import SPAN, Draw
from autoaug.edits.operations import how_many, inserted, reworded
from autoaug.edits.words import Reader, Word

_MAX_VOCABULARY = 100_000


class TfIdf:
    def __init__(self, corpus: Iterable[list[Word]]) -> None:
        frequencies: Counter[str] = Counter()
        rows = 0
        for words in corpus:
            frequencies.update({word.core.lower() for word in words if word.core})
            rows += 1
        common = sorted(frequencies.items(), key=lambda entry: (-entry[1], entry[0]))[:_MAX_VOCABULARY]
        self._idf = {word: math.log((1 + rows) / (1 + count)) + 1 for word, count in common}
        self._unseen_idf = math.log(1 + rows) + 1
        self._vocabulary = [word for word, _ in common]
        self._commonness = list(accumulate(count / self._idf[word] for word, count in common))

    def insert(self, reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
        """Repeat the text's informative words at random places."""
        scores = self._scores(reader, words)
        cores = [reader.core(words[place]) for place in scores]
        totals = list(accumulate(score**2 for score in scores.values()))
        count = how_many(words, magnitude) if cores else 0
        return inserted(reader, words, [cores[_pick(totals, draw)] for _ in range(count)], draw)

    def substitute(self, reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
        """Replace the text's uninformative words with uninformative words of the corpus."""
        scores = self._scores(reader, words) if self._vocabulary else {}
        # Sorting by exponential waiting times samples without replacement, the lowest scores likeliest.
        waits = {place: -math.log((draw() + 1) / SPAN) * score**2 for place, score in scores.items()}
        pieces = words.copy()
        for place in sorted(waits, key=waits.__getitem__)[: how_many(words, magnitude)]:
            pieces[place] = reworded(reader[words[place]], self._vocabulary[_pick(self._commonness, draw)])
        return "".join(pieces)

    def _scores(self, reader: Reader, words: list[str]) -> dict[int, float]:
        terms = {place: core.lower() for place, core in enumerate(map(reader.core, words)) if core}
        counts = Counter(terms.values())
        return {place: counts[term] * self._idf.get(term, self._unseen_idf) for place, term in terms.items()}


def _pick(running_totals: list[float], draw: Draw) -> int:
    return bisect_right(running_totals, draw() / SPAN * running_totals[-1])
