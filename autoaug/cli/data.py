"""`autoaug data`: show what was read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from autoaug.cli.options import Encoding, Json, LabelColumn, TaskOption, Test, Text, TextPair, Validation
from autoaug.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from autoaug.data.description import Description

_MOST_CLASSES_SHOWN = 30


def data(
    dataset: Annotated[
        str, Argument(metavar="DATASET", help="A built-in name, a file, a folder of splits, or a Hub id.")
    ],
    text: Text = None,
    text_pair: TextPair = None,
    label: LabelColumn = None,
    validation: Validation = None,
    test: Test = None,
    task: TaskOption = None,
    encoding: Encoding = None,
    n: Annotated[
        int | None, Option("--n", metavar="N", help="Train on a stratified subset of N rows.")
    ] = None,
    shots: Annotated[int | None, Option(metavar="K", help="Train on K rows of each class.")] = None,
    imbalance: Annotated[
        float | None, Option(metavar="RATIO", help="Make the largest class RATIO times the smallest.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Cross-validate in K folds.")] = None,
    seed: Annotated[int, Option(metavar="S", help="The seed that draws the rows.")] = 0,
    as_json: Json = False,
) -> None:
    """Show what was read: rows, classes, lengths, problems, and the labels that a search would use."""
    from autoaug.api.data import describe_data

    found = describe_data(
        dataset,
        text=text,
        text_pair=text_pair,
        label=label,
        validation=validation,
        test=test,
        task=task,
        encoding=encoding,
        n=n,
        shots=shots,
        imbalance=imbalance,
        folds=folds,
        seed=seed,
    )
    if as_json:
        say_json(vars(found))
        return
    say_table(("Data set", found.name), _facts(found))
    if found.classes:
        say()
        _say_classes(found)
    if found.notes:
        say()
    for sentence in found.notes:
        say(sentence)


def _facts(found: "Description") -> Iterator[tuple[str, str]]:
    from autoaug.data.wording import counted, label_use

    yield "Rows", ", ".join(f"{count:,} {split}" for split, count in found.splits.items() if count)
    yield "Columns", ", ".join(f"{role} from {name!r}" for role, name in found.columns.items())
    if found.scores:
        yield "Task", "regression, from {min:g} to {max:g}, mean {mean:.3g}".format(**found.scores)
    else:
        yield "Task", f"classification, {len(found.classes):,} classes"
    yield "Words a row", "{min:,} to {max:,}, median {median:,g}".format(**found.words)
    yield (
        "Repeats",
        f"{counted(found.duplicates, 'row')}; {counted(found.conflicts, 'text')} with conflicting labels",
    )
    if found.splits["test"]:
        yield "Overlap", f"{counted(found.test_overlap, 'test row')} also in the training rows"
    yield "Fingerprint", found.fingerprint
    if found.labels["train"]:
        yield "A search uses", label_use(found.labels, found.folds)


def _say_classes(found: "Description") -> None:
    shown = list(found.classes.items())[:_MOST_CLASSES_SHOWN]
    say_table(
        ("Class", "Rows", "Share", "Trained on"),
        ((name, f"{size:,}", f"{size / found.rows:.1%}", f"{found.subset[name]:,}") for name, size in shown),
    )
    if len(found.classes) > len(shown):
        say(f"and {len(found.classes) - len(shown):,} more, which --json lists")
