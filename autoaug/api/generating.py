"""Ask a language model for more rows, and write them for `--extra-rows`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from autoaug.config.files import Model, validated
from autoaug.data.loading import load_dataset
from autoaug.data.options import NO_UNLABELED, DataOptions
from autoaug.data.splits.splitting import split_dataset
from autoaug.data.tasks import TaskName
from autoaug.data.wording import counted
from autoaug.generation import defaults
from autoaug.generation.address import Address, find_address
from autoaug.generation.asking import Answers, ask_for_missing
from autoaug.generation.cache import Cache
from autoaug.generation.client import Client, ServerError
from autoaug.generation.options import GenerationOptions
from autoaug.generation.output import replaceable_output, write_rows
from autoaug.generation.prompts import Prompt, plan_prompts
from autoaug.generation.sifting import CUT_OFF, sift
from autoaug.storage import explaining_disk_errors
from autoaug.terminal import note


@dataclass
class Generated:
    output: Path | None  # None after a dry run.
    server: str
    prompts: list[str]  # Those that were sent or, in a dry run, would be.
    texts_sent: int  # How many of the user's texts those prompts show.
    cached: int  # Prompts that an earlier run had an answer to.
    new_rows: int = 0
    paraphrases: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # Texts or answers, by the reason.
    notes: list[str] = field(default_factory=list)


def generate_rows(
    dataset: object,
    output: str | PathLike[str],
    *,
    llm: str,
    llm_url: str | None = None,
    llm_key: str | None = None,
    new_rows: int = defaults.NEW_ROWS,
    paraphrases: int = defaults.PARAPHRASES,
    paraphrased_rows: int = defaults.PARAPHRASED_ROWS,
    examples: int = defaults.MOST_EXAMPLES,
    about: str | None = None,
    describe: Mapping[Any, str] | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    group: str | None = None,
    task: TaskName | None = None,
    encoding: str | None = None,
    validation: str | PathLike[str] | None = None,
    test: str | PathLike[str] | None = None,
    seed: int = 0,
    n: int | None = None,
    shots: int | None = None,
    imbalance: float | None = None,
    largest_class: int | None = None,
    folds: int | None = None,
    validation_rows: float | None = None,
    temperature: float = defaults.TEMPERATURE,
    max_tokens: int = defaults.MAX_TOKENS,
    parallel: int = defaults.PARALLEL,
    timeout: float = defaults.TIMEOUT,
    fresh: bool = False,
    dry_run: bool = False,
    quiet: bool = False,
) -> Generated:
    """Send some training texts to a language model, and write the new rows and paraphrases that it gives.

    Answers are cached as they arrive, so the same call goes on where an interrupted one stopped.

    Args:
        dataset: A built-in name, a file, a folder of splits, a Hub id, or rows in memory.
        output: The file to write, whose ending names its format. It appears whole or not at all, and
            replaces only an unchanged output of this function.
        llm: The model, as the server calls it.
        llm_url: The address of an OpenAI-compatible server. By default it is OPENAI_BASE_URL, and else
            that of Ollama on this computer.
        llm_key: The server's key. By default it is OPENAI_API_KEY, but only for the server at
            OPENAI_BASE_URL or, where that is not set, for OpenAI's.
        new_rows: How many new rows to ask for in each class.
        paraphrases: How many paraphrases to ask for of each row that is paraphrased.
        paraphrased_rows: The most rows of each class to paraphrase.
        examples: The most rows that a prompt for new rows shows: 0, 1 or 2.
        about: What the texts are, such as "emails to a bank, in German".
        describe: Words for each class whose label says nothing.
        text: The column of texts, where it is not obvious.
        text_pair: The column of second texts. Pairs are refused.
        label: The column of labels, where it is not obvious, or a list with a column for each tag.
        label_separator: The mark between the tags of one cell, such as "|".
        group: A column whose equal values mark rows that must stay on one side of every split.
        task: The kind of labels, such as "classification". By default it is told from the labels.
        encoding: The encoding of the files, such as "cp1250".
        validation: A file of rows that choose among a search's trials. None of them is sent.
        test: A file of rows that only measure a search's result. None of them is sent.
        seed: Decides the subset, as in a search, and the rows that each prompt shows.
        n: Show only the subset of this many rows that a search with the same options trains on.
        shots: The same, for a subset with this many rows of each class.
        imbalance: The same, for a subset whose largest class is this many times its smallest.
        largest_class: The rows of the largest class, with `imbalance`.
        folds: The number of folds that the search will have.
        validation_rows: How many rows the search sets aside to validate: a count, or a share.
        temperature: How freely the model chooses its words, from 0 to 2.
        max_tokens: The longest answer, with any reasoning before it.
        parallel: How many requests are under way at once.
        timeout: The seconds to wait for one answer.
        fresh: Ask again, though the cache has answers.
        dry_run: Send nothing and write nothing. The result holds the prompts that would be sent.
        quiet: Print nothing. Otherwise stderr is told what goes where before it is sent, and the progress.
    """
    describe = {str(name): words for name, words in (describe or {}).items()}
    given = locals() | {"unlabeled": NO_UNLABELED}
    reading, options = _among(given, DataOptions), _among(given, GenerationOptions)
    tell = (lambda _: None) if quiet else note
    address = find_address(llm_url, llm_key)
    cache = Cache(address, options)
    with explaining_disk_errors():
        inputs = [dataset, validation, test]
        replaceable_output(output, inputs, cache)
        read = load_dataset(dataset, reading)
        splits = split_dataset(read, reading, options.seed)
        prompts, notes = plan_prompts(splits, options)
        cached = {} if fresh else {prompt: found for prompt in prompts if (found := cache.find(prompt))}
        answers = Answers(prompts, cached)
        missing = answers.missing
        result = Generated(
            None, address.base, [prompt.text for prompt in missing], _shown(missing), len(cached)
        )
        result.notes = [*splits.notes, *notes]
        for sentence in (*result.notes, _announcement(result, address, options.llm, dry_run)):
            tell(sentence)
        if dry_run:
            return result

        cache.open()
        if missing:
            ask_for_missing(answers, Client(address, options, tell), cache, options.parallel, tell)
        parts = (splits.train, read.validation, read.test, read.train)
        rows, dropped = sift(prompts, answers.given, [own for part in parts if part for own in part.texts])
        losses = _losses(dropped, answers.rejected, options)
        if not rows:
            cause = f"{options.llm!r} gave no usable row, so nothing was written."
            raise ServerError(" ".join([cause, *losses, "Try another model, or --fresh to ask again."]))
        result.output = replaceable_output(output, inputs, cache)  # A file may have appeared meanwhile.
        write_rows(result.output, rows, options.llm, cache)

    kinds = Counter(row.prompt.kind for row in rows)
    result.new_rows, result.paraphrases, result.dropped = kinds["new"], kinds["paraphrase"], dict(dropped)
    for sentence in losses:
        result.notes.append(sentence)
        tell(sentence)
    return result


def _among(arguments: Mapping[str, Any], model: type[Model]) -> Model:
    return validated(
        model, {name: arguments[name] for name in arguments if name in model.model_fields}, "The options"
    )


def _shown(prompts: Sequence[Prompt]) -> int:
    return len({text for prompt in prompts for text in prompt.shown})


def _announcement(result: Generated, address: Address, llm: str, dry_run: bool) -> str:
    if not result.prompts:
        return f"The cache has an answer to every prompt, so nothing is sent to {address}."
    cached = f" The cache has the answers to {result.cached:,} more." * bool(result.cached)
    return (
        f"{'Would send' if dry_run else 'Sending'} {result.texts_sent:,} of your texts, in "
        f"{counted(len(result.prompts), 'prompt')}, to {llm} at {address.route}.{cached}"
    )


def _losses(dropped: Counter[str], rejected: list[str], options: GenerationOptions) -> list[str]:
    sentences = []
    if dropped:
        counts = (counted(count, reason) for reason, count in dropped.most_common())
        sentences.append(f"Dropped: {', '.join(counts)}.")
    if dropped[CUT_OFF]:
        sentences.append(
            f"To ask again where an answer was cut off, raise --max-tokens from {options.max_tokens}."
        )
    if rejected:
        sentences.append(f"The server would not take {counted(len(rejected), 'prompt')} ({rejected[0]}).")
    return sentences
