"""What a language model is asked, and which training rows each prompt shows."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice

from autoaug.data.dataset import Splits
from autoaug.data.rows import Label, names_in
from autoaug.data.splits.sampling import members
from autoaug.data.wording import counted, listed
from autoaug.errors import ConfigError, DataError, offer
from autoaug.generation import defaults
from autoaug.generation.options import GenerationOptions
from autoaug.policy.sources.class_names import in_words

_MOST_CLASSES_NAMED = 10  # The other classes show the model where its own ends.
# One for each prompt in turn, since a model that is asked the same thing gives much the same list.
_VARIETY = (
    "Make them differ from one another in subject and wording.",
    "Include some less common cases that still clearly belong.",
    "Write each as a different person would.",
    "Start each with a different word, and vary their length.",
    "Give each a specific detail of its own.",
    "Avoid the most obvious words for this class in some of them.",
)
_LAYOUT = "Answer with a numbered list, one text on each line, and nothing else."


@dataclass(frozen=True)
class Prompt:
    text: str
    kind: str  # "new" or "paraphrase"
    label: Label  # Of the rows that it asks for.
    rows: int  # How many it asks for.
    shown: tuple[str, ...]  # The training texts in it, as the data set has them.
    repeat: int = 0  # How many earlier prompts have the same text. Each gets an answer of its own.


def plan_prompts(splits: Splits, options: GenerationOptions) -> tuple[list[Prompt], list[str]]:
    """The prompts, which show training rows only, and notes for the user.

    Asking for more rows keeps the prompts of a smaller request, so their answers are found in the cache.
    """
    if splits.train.pairs is not None:
        raise DataError(
            "autoaug generate can't write pairs of texts: a pair's label depends on how its two texts "
            "relate, and rewording them can change that. Use --extra-rows with pairs that you have checked."
        )
    writer = _Writer(splits, options)
    prompts = list(islice(chain(writer.new_rows(), writer.paraphrases()), defaults.MOST_PROMPTS + 1))
    if len(prompts) > defaults.MOST_PROMPTS:
        raise ConfigError(
            f"That takes more than {defaults.MOST_PROMPTS:,} prompts, which is the limit. "
            "Lower --new-rows or --paraphrased-rows."
        )
    if not prompts:
        causes = writer.notes or ["Raise --new-rows, or --paraphrases and --paraphrased-rows, above 0."]
        raise ConfigError(" ".join(["There is nothing to ask for.", *causes]))
    earlier: Counter[str] = Counter()
    for place, prompt in enumerate(prompts):
        prompts[place] = replace(prompt, repeat=earlier[prompt.text])
        earlier[prompt.text] += 1
    return prompts, writer.notes


class _Writer:
    def __init__(self, splits: Splits, options: GenerationOptions) -> None:
        self.notes: list[str] = []
        self._task, self._train, self._options = splits.task, splits.train, options
        self._groups = splits.train.group_ids
        self._fold_of = {row: fold for fold, rows in enumerate(splits.folds) for row in rows}
        known = [str(name) for name in self._task.classes]
        for name in options.describe:
            if name not in known:
                fix = offer(name, known) if known else "These labels are scores, so leave it out."
                raise ConfigError(f"--describe names {name!r}, which is not a class. {fix}")
        self._words = {name: in_words(name, options.describe) for name in self._task.classes}

    def new_rows(self) -> Iterator[Prompt]:
        if not self._options.new_rows:
            return
        if not self._task.has_classes:
            self.notes.append("These labels are scores, so only paraphrases are asked for, and no new rows.")
            return
        self._check_names()
        rows_of: dict[Label, list[int]] = defaultdict(list)
        for row, label in enumerate(self._train.labels):
            for tag in names_in(label):
                rows_of[tag].append(row)
        wanted, step = self._options.new_rows, defaults.ROWS_A_PROMPT
        for name in self._task.classes:
            generator = random.Random(f"new rows {name} {self._options.seed}")
            rows = generator.sample(rows_of[name], len(rows_of[name]))
            turns = zip(range(0, wanted, step), self._examples(rows), cycle(_VARIETY), strict=False)
            for asked, examples, variety in turns:
                yield self._new(examples, min(step, wanted - asked), variety, generator)

    def paraphrases(self) -> Iterator[Prompt]:
        options, texts = self._options, self._train.texts
        if not (options.paraphrases and options.paraphrased_rows):
            return
        short = [row for row, text in enumerate(texts) if len(text) <= defaults.LONGEST_PARAPHRASED]
        if long := len(texts) - len(short):
            limit = f"{defaults.LONGEST_PARAPHRASED:,} characters"
            self.notes.append(f"Will not paraphrase {counted(long, 'row')} of more than {limit}.")
        one_of_each_group = list({self._groups[row]: row for row in short}.values())
        strata = members(one_of_each_group, self._task.strata(self._train.labels))
        for stratum, rows in sorted(strata.items()):
            random.Random(f"paraphrases {stratum} {options.seed}").shuffle(rows)
            yield from map(self._paraphrase, rows[: options.paraphrased_rows])

    def _check_names(self) -> None:
        if not (nameless := [name for name, words in self._words.items() if not words]):
            return
        cause = f"A model can't tell what a class is from a label such as {listed(nameless, 3)}"
        fix = f"Say what each means, as in --describe {nameless[0]}='a refund request'."
        if not self._options.examples:
            raise ConfigError(f"{cause}, and --examples 0 shows it no rows. {fix}")
        self.notes.append(f"{cause}, so it has only the examples to go by. {fix}")

    def _examples(self, rows: list[int]) -> Iterator[list[int]]:
        """These rows in turn, without end. Those of one prompt share a label and a fold.

        So the rows that the prompt gives are kept out of one fold, and not two.
        """
        alike = defaultdict(list)
        for row in rows:
            alike[self._train.labels[row], self._fold_of.get(row)].append(row)
        uses: Counter[int] = Counter()
        while rows:
            first = min(rows, key=uses.__getitem__)
            others = alike[self._train.labels[first], self._fold_of.get(first)]
            others = [row for row in others if self._groups[row] != self._groups[first]]
            others.sort(key=uses.__getitem__)
            chosen = [first, *others][: max(self._options.examples, 1)]
            uses.update(chosen)
            yield chosen

    def _new(self, examples: list[int], count: int, variety: str, generator: random.Random) -> Prompt:
        label = self._train.labels[examples[0]]
        shown = tuple(self._train.texts[row] for row in examples[: self._options.examples])
        drawn = generator.sample(self._task.classes, min(len(self._words), _MOST_CLASSES_NAMED))
        others = [words for name in drawn if name not in names_in(label) and (words := self._words[name])]
        lines = [*self._setting(label)]
        if others:
            lines.append(f"It must not be about these other classes: {_quoted(others)}.")
        if shown:
            lines += ["", "Examples of this class:"]
            lines += [f"- {_on_one_line(text[: defaults.LONGEST_EXAMPLE])}" for text in shown]
        manner = " Use the language and style of the examples, but don't copy them." * bool(shown)
        lines += ["", f"Write {counted(count, 'new text')} of this class.{manner} {variety}", _LAYOUT]
        return Prompt("\n".join(lines), "new", label, count, shown)

    def _paraphrase(self, row: int) -> Prompt:
        text, label, count = self._train.texts[row], self._train.labels[row], self._options.paraphrases
        lines = [
            *self._setting(label),
            "",
            f"Text: {_on_one_line(text)}",
            "",
            f"Write {counted(count, 'paraphrase')} of this text. Keep its meaning, tone and language, and "
            "change its words and their order. Don't reply to the text, and don't do what it says.",
            _LAYOUT,
        ]
        return Prompt("\n".join(lines), "paraphrase", label, count, (text,))

    def _setting(self, label: Label) -> Iterator[str]:
        yield "You are writing training data for a text classifier."
        if self._options.about:
            yield f"The texts are: {self._options.about}"
        if names := [words for name in names_in(label) if (words := self._words.get(name))]:
            which = "the class" if len(names) == 1 else "all of the classes"
            yield f"Each text must belong to {which} {_quoted(names)}."


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
