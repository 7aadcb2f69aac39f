"""From answers to rows: what is worth training on is kept, and the rest is counted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from autoaug.data.cleaning import normal_text
from autoaug.data.groups.similarity import plain
from autoaug.generation.lists import texts_in
from autoaug.generation.prompts import Prompt
from autoaug.generation.refusals import item_refuses
from autoaug.generation.replies import Answer

# Stricter than the test that groups rows for splitting, which rightly puts a paraphrase with its source.
_NEAR = 0.9  # The share of characters that a near copy leaves as they are.
_MOST_COMPARED = 20_000  # Of the user's rows. Beyond them only exact copies are found.
_COMPARED_CHARACTERS = 1000
_CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) ")

# Why a text or an answer is dropped.
REFUSED = "refusal"
CUT_OFF = "cut-off answer"
NO_LIST = "empty answer"
COPIED = "copied text"
REPEATED = "duplicate"
AMBIGUOUS = "ambiguous text"
RAMBLING = "rambling text"


@dataclass(frozen=True)
class GeneratedRow:
    text: str
    prompt: Prompt


def sift(
    prompts: Sequence[Prompt], answers: Mapping[Prompt, Answer], own_texts: Sequence[str]
) -> tuple[list[GeneratedRow], Counter[str]]:
    """The rows in the order of the prompts, and how many texts or answers each reason dropped."""
    dropped: Counter[str] = Counter()
    own = dict.fromkeys(map(plain, own_texts))
    compared = [text[:_COMPARED_CHARACTERS] for text in islice(own, _MOST_COMPARED)]
    longest = 2 * max(map(len, own_texts)) + 200
    found: dict[bytes, list[GeneratedRow]] = defaultdict(list)
    for prompt in filter(answers.__contains__, prompts):
        # A weak model repeats the instructions too.
        given = [plain(line)[:_COMPARED_CHARACTERS] for line in chain(prompt.shown, _sentences(prompt.text))]
        kept = 0
        for text in _texts(answers[prompt], dropped):
            words = plain(text)
            if item_refuses(text):
                dropped[REFUSED] += 1
            elif len(text) > longest or _loops(text):
                dropped[RAMBLING] += 1
            elif words in own or _is_near(words, given) or _is_near(words, compared):
                dropped[COPIED] += 1
            else:
                kept += words not in found
                found[words].append(GeneratedRow(text, prompt))
            if kept == prompt.rows:
                break
    rows = []
    for first, *others in found.values():
        if any(other.prompt.label != first.prompt.label for other in others):
            dropped[AMBIGUOUS] += 1 + len(others)
        else:
            dropped[REPEATED] += len(others)
            rows.append(first)
    return rows, +dropped


def _texts(answer: Answer, dropped: Counter[str]) -> Iterator[str]:
    texts = None if answer.ending == "refused" else texts_in(_CONTROL.sub("", answer.text))
    if texts is None:
        dropped[REFUSED] += 1
    elif answer.ending == "cut off":
        dropped[CUT_OFF] += 1
        texts = texts[:-1]  # Those before the last were finished.
    elif not texts:
        dropped[NO_LIST] += 1
    return filter(None, (normal_text(_CONTROL.sub("", text)) for text in texts or ()))


def _sentences(prompt: str) -> list[str]:
    return [*prompt.splitlines(), *_SENTENCE_END.split(prompt)]


def _loops(text: str) -> bool:
    """A weak model may say one sentence over and over."""
    times = Counter(sentence for sentence in _SENTENCE_END.split(text) if " " in sentence)
    return max(times.values(), default=0) > 2


def _is_near(words: bytes, others: list[bytes]) -> bool:
    start = words[:_COMPARED_CHARACTERS]
    return extractOne(start, others, scorer=OSA.normalized_similarity, score_cutoff=_NEAR) is not None
