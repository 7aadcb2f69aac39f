"""Options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Context, Option

Reference = Annotated[
    str, Argument(metavar="REF", help="name, name@3, name@alias, a JSON file, or builtin:eda.")
]
RegistryOption = Annotated[
    str | None, Option("--registry", help="A folder or URL. Default: AUTOAUG_REGISTRY, else your own.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Text = Annotated[str | None, Option(metavar="COL", help="The text column, where it is not obvious.")]
TextPair = Annotated[str | None, Option(metavar="COL", help="The second text of a sentence pair.")]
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
    str | None, Option(metavar="COL", help="Rows that share a value here stay on one side of every split.")
]
Device = Annotated[
    str | None,
    Option(metavar="cpu|cuda|mps", help="Default: CUDA where there is one, and otherwise the CPU."),
]
Encoding = Annotated[str | None, Option(metavar="E", help="The file's encoding, such as cp1252.")]
TaskOption = Annotated[
    str | None,
    Option(metavar="KIND", help="classification, multi-label or regression. Default: told from the labels."),
]
Validation = Annotated[str | None, Option(metavar="FILE", help="Rows that choose among trials.")]
Test = Annotated[str | None, Option(metavar="FILE", help="Rows that choose nothing and measure the gain.")]
Unlabeled = Annotated[
    str | None,
    Option(
        metavar="FILE|rest|none",
        help="Texts without labels to learn from. rest: the rows that --n left. "
        "Default: the rows whose label is blank.",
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
    Option("--dataset", metavar="DATASET", help="A built-in name, a file, a folder of splits, or a Hub id."),
]
N = Annotated[int | None, Option("--n", metavar="N", help="Train on a stratified subset of N rows.")]
Shots = Annotated[int | None, Option(metavar="K", help="Train on K rows of each class.")]
Imbalance = Annotated[
    float | None, Option(metavar="RATIO", help="Make the largest class RATIO times the smallest.")
]
Folds = Annotated[int | None, Option(metavar="K", help="Cross-validate in K folds, and use no other labels.")]
Seed = Annotated[int | None, Option(metavar="S", help="Decides the subset, the trials and the training.")]
Model = Annotated[
    str | None, Option(metavar="M", help="A Hugging Face encoder or its folder. Default: chosen by a probe.")
]
OwnModel = Annotated[
    str | None, Option("--model", metavar="M", help="Default: the one that the policy was found with.")
]
RecipeOption = Annotated[
    str | None, Option(metavar="NAME|FILE", help="Train this way, such as `trainer` for a stock Trainer run.")
]
MaxLength = Annotated[int | None, Option(metavar="TOKENS", help="Cut longer texts. Default: 128.")]
DndMode = Annotated[
    str | None, Option(metavar="learn|frozen|replay", help="How a DND policy is applied. Default: learn.")
]
Protect = Annotated[list[str] | None, Option(metavar="PHRASE", help="Never edit this phrase. Repeatable.")]
Synonyms = Annotated[str | None, Option(metavar="FILE", help="Your own synonyms, in place of WordNet's.")]
Run = Annotated[str, Argument(metavar="RUN", help="A run's id, its folder, or `latest`.")]


def given(context: Context) -> dict[str, Any]:
    """The command's options under their own names, which the Python interface shares."""
    return {name: value for name, value in context.params.items() if name != "as_json"}
