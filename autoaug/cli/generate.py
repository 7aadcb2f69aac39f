"""`autoaug generate`: more rows from a language model."""

import os
from typing import Annotated

from typer import Argument, Context, Option

from autoaug.cli import options as shared
from autoaug.cli.output import say, say_json
from autoaug.errors import ConfigError
from autoaug.generation import defaults


def generate(
    context: Context,
    dataset: Annotated[
        str, Argument(metavar="DATASET", help="A built-in name, a file, a folder of splits, or a Hub id.")
    ],
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="The file to write, such as rows.csv.")
    ],
    llm: Annotated[str, Option(metavar="MODEL", help="The language model, as its server calls it.")],
    llm_url: Annotated[
        str | None,
        Option(metavar="URL", help="The server. Default: OPENAI_BASE_URL, else Ollama on this computer."),
    ] = None,
    llm_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the server's key.")
    ] = None,
    new_rows: Annotated[int, Option(metavar="K", help="New rows for each class.")] = defaults.NEW_ROWS,
    paraphrases: Annotated[int, Option(metavar="K", help="Paraphrases of a row.")] = defaults.PARAPHRASES,
    paraphrased_rows: Annotated[
        int, Option(metavar="K", help="The most rows of each class to paraphrase.")
    ] = defaults.PARAPHRASED_ROWS,
    examples: Annotated[
        int, Option(metavar="0|1|2", help="The most rows that a prompt for new rows shows.")
    ] = defaults.MOST_EXAMPLES,
    about: Annotated[
        str | None, Option(metavar="TEXT", help="What the texts are, such as 'emails to a bank'.")
    ] = None,
    describe: Annotated[
        list[str] | None,
        Option(metavar="LABEL=TEXT", help="What a label means, where its name does not say. Repeatable."),
    ] = None,
    text: shared.Text = None,
    text_pair: Annotated[str | None, Option(hidden=True)] = None,  # To say why pairs are refused.
    label: shared.LabelColumn = None,
    label_separator: shared.LabelSeparator = None,
    group: shared.Group = None,
    encoding: shared.Encoding = None,
    task: shared.TaskOption = None,
    seed: Annotated[int, Option(metavar="S", help="Decides the subset, and the rows that are shown.")] = 0,
    n: shared.N = None,
    shots: shared.Shots = None,
    imbalance: shared.Imbalance = None,
    validation: shared.Validation = None,
    folds: shared.Folds = None,
    test: shared.Test = None,
    temperature: Annotated[
        float, Option(metavar="T", help="How freely the model chooses its words.")
    ] = defaults.TEMPERATURE,
    max_tokens: Annotated[
        int, Option(metavar="TOKENS", help="The longest answer, with any reasoning.")
    ] = defaults.MAX_TOKENS,
    parallel: Annotated[int, Option(metavar="K", help="Requests under way at once.")] = defaults.PARALLEL,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for one answer.")
    ] = defaults.TIMEOUT,
    fresh: Annotated[bool, Option("--fresh", help="Ask again, though the cache has answers.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the prompts, and send nothing.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Send some training texts to a language model, and write its new rows for --extra-rows."""
    from autoaug.api.generating import generate_rows
    from autoaug.data.wording import counted

    options = shared.given(context)
    options["describe"] = shared.descriptions(describe or [])
    made = generate_rows(llm_key=_key(options.pop("llm_key_env")), **options)
    if as_json:
        say_json(vars(made) | {"output": made.output and str(made.output)})
    elif dry_run:
        for number, prompt in enumerate(made.prompts, 1):
            say(f"--- Prompt {number:,} of {len(made.prompts):,} ---\n{prompt}\n")
    else:
        rows = f"{counted(made.new_rows, 'new row')} and {counted(made.paraphrases, 'paraphrase')}"
        say(f"Wrote {made.output}: {rows}.")
        say("Pass it to autoaug search with --extra-rows, which uses the rows only if they help.")


def _key(variable: str | None) -> str | None:
    """A key is never an argument, which the shell's history and the list of processes would show."""
    if variable is None:
        return None
    if not os.environ.get(variable, "").strip():  # The message leaves out the name, which may be the key.
        raise ConfigError(
            "The variable that --llm-key-env names is empty or not set. Export the key first, and give the "
            "variable's name without a $, as in --llm-key-env MY_KEY."
        )
    return os.environ[variable]
