"""Options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from autoaug.errors import ConfigError

Reference = Annotated[
    str,
    Argument(
        metavar="REF", help="A policy, such as tickets@best, tickets@3, an exported file or builtin:eda."
    ),
]
RegistryOption = Annotated[
    str | None,
    Option(
        "--registry", help="The folder or URL that stores policies. Default: AUTOAUG_REGISTRY, else your own."
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Text = Annotated[str | None, Option(metavar="COL", help="The text column, where it is not obvious.")]
TextPair = Annotated[
    str | None, Option(metavar="COL", help="The column of second texts, if each row is a pair.")
]
LabelColumn = Annotated[
    list[str] | None,
    Option(
        metavar="COL",
        help="The label column, where it is not obvious. Where each tag has a column, repeat it for each.",
    ),
]
LabelSeparator = Annotated[
    str | None, Option(metavar="MARK", help="The mark between the tags of one cell, such as '|'.")
]
Group = Annotated[
    str | None,
    Option(
        metavar="COL", help="Never train on one row and score another with the same value in this column."
    ),
]
Device = Annotated[
    str | None,
    Option(
        metavar="cpu|cuda|mps", help="Where to run. Default: CUDA if there is a GPU, and otherwise the CPU."
    ),
]
Encoding = Annotated[str | None, Option(metavar="E", help="The file's encoding, such as cp1252.")]
TaskOption = Annotated[
    str | None,
    Option(metavar="KIND", help="classification, multi-label or regression. Default: told from the labels."),
]
Validation = Annotated[
    str | None, Option(metavar="FILE", help="Labelled rows that choose the policy, and are not trained on.")
]
Test = Annotated[str | None, Option(metavar="FILE", help="Labelled rows that only measure the result.")]
Unlabeled = Annotated[
    str | None,
    Option(
        metavar="FILE|rest|none",
        help="More unlabelled texts to learn from, besides the rows whose label is blank. "
        "`rest` takes the rows that --n left out, and `none` uses no unlabelled texts.",
    ),
]
Teacher = Annotated[
    list[str] | None,
    Option(
        metavar="M|none",
        help="An encoder that helps the model's own to label the unlabelled texts. Repeatable. "
        "Default: the small ones that suit the language.",
    ),
]
ExtraRows = Annotated[
    str | None,
    Option(metavar="FILE", help="More labelled rows, such as paraphrases or old data, for training only."),
]
Dataset = Annotated[
    str,
    Option(
        "--dataset",
        metavar="DATASET",
        help="A file of texts and labels, a folder, a Hugging Face Hub id, or a built-in set such as trec.",
    ),
]
N = Annotated[
    int | None, Option("--n", metavar="N", help="Train on only N rows, with the classes in proportion.")
]
Shots = Annotated[int | None, Option(metavar="K", help="Train on K rows of each class.")]
Imbalance = Annotated[
    float | None, Option(metavar="RATIO", help="Make the largest class RATIO times the smallest.")
]
Folds = Annotated[int | None, Option(metavar="K", help="Cross-validate in K folds, and use no other labels.")]
Seed = Annotated[int | None, Option(metavar="S", help="Decides the subset, the trials and the training.")]
Model = Annotated[
    str | None,
    Option(
        metavar="M",
        help="The encoder, as a Hugging Face id or a folder. Default: a small one that suits your rows.",
    ),
]
OwnModel = Annotated[
    str | None,
    Option("--model", metavar="M", help="The encoder. Default: the one that the policy was found with."),
]
RecipeOption = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE", help="How to train: a YAML file, or `trainer` for a stock Hugging Face Trainer."
    ),
]
MaxLength = Annotated[
    int | None,
    Option(metavar="TOKENS", help="Cut texts after this many words or pieces of words. Default: 128."),
]
DndMode = Annotated[
    str | None, Option(metavar="learn|frozen|replay", help="How a DND policy is applied. Default: learn.")
]
Protect = Annotated[list[str] | None, Option(metavar="PHRASE", help="Never edit this phrase. Repeatable.")]
Synonyms = Annotated[
    str | None, Option(metavar="FILE", help="Your own synonyms, in place of the built-in ones.")
]
Run = Annotated[str, Argument(metavar="RUN", help="A run's id, its folder, or `latest`.")]


def given(context: Context) -> dict[str, Any]:
    """The command's options under their own names, which the Python interface shares."""
    return {name: value for name, value in context.params.items() if name != "as_json"}


def descriptions(entries: list[str]) -> dict[str, str]:
    for entry in entries:
        if "=" not in entry:
            raise ConfigError(f"--describe takes LABEL=TEXT, such as 3='a refund request', not {entry!r}.")
    return dict(entry.split("=", 1) for entry in entries)
