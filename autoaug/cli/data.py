"""`autoaug data`: show what was read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from autoaug.cli import options as shared
from autoaug.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from autoaug.data.description import Description

_MOST_CLASSES_SHOWN = 30


def data(
    context: Context,
    dataset: Annotated[
        str, Argument(metavar="DATASET", help="A built-in name, a file, a folder of splits, or a Hub id.")
    ],
    text: shared.Text = None,
    text_pair: shared.TextPair = None,
    label: shared.LabelColumn = None,
    label_separator: shared.LabelSeparator = None,
    group: shared.Group = None,
    encoding: shared.Encoding = None,
    task: shared.TaskOption = None,
    seed: Annotated[int, Option(metavar="S", help="Decides which rows are drawn.")] = 0,
    n: shared.N = None,
    shots: shared.Shots = None,
    imbalance: shared.Imbalance = None,
    validation: shared.Validation = None,
    folds: shared.Folds = None,
    test: shared.Test = None,
    unlabeled: shared.Unlabeled = None,
    extra_rows: shared.ExtraRows = None,
    as_json: shared.Json = False,
) -> None:
    """Show what was read: rows, classes, lengths, problems, and the labels that a search would use."""
    from autoaug.api.data import describe_data

    found = describe_data(**shared.given(context))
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

    counts = found.splits | {"without a label": found.without_label, "extra": found.extra_rows}
    yield "Rows", ", ".join(f"{count:,} {split}" for split, count in counts.items() if count)
    yield "Columns", ", ".join(f"{role} from {name!r}" for role, name in found.columns.items())
    if found.scores:
        yield "Task", "{}, from {min:g} to {max:g}, mean {mean:.3g}".format(found.task, **found.scores)
    else:
        yield "Task", f"{found.task}, {counted(len(found.classes), _class_word(found))}"
    yield "Words a row", "{min:,} to {max:,}, median {median:,g}".format(**found.words)
    yield (
        "Repeats",
        f"{counted(found.duplicates, 'row')}; {counted(found.conflicts, 'text')} with conflicting labels",
    )
    if found.grouped_rows:
        shared_groups = counted(found.groups - (found.rows - found.grouped_rows), "group")
        rows = f"{found.grouped_rows:,} rows are in {shared_groups} of two or more"
        yield "Groups", f"{found.groups:,}; {rows}"
        yield "Largest group", f"{found.largest_group:,} rows, such as"
        for text in found.group_example:
            yield "", _shortened(text)
    else:
        yield "Groups", f"{found.groups:,}; no row belongs with another"
    if found.splits["test"]:
        yield "Overlap", f"{counted(found.test_overlap, 'test row')} also in the training rows"
    yield "Fingerprint", found.fingerprint
    if found.labels["train"]:
        yield "A search uses", label_use(found.labels, found.folds)


def _class_word(found: "Description") -> str:
    from autoaug.data.tasks import TASKS

    return TASKS[found.task].class_word


def _shortened(text: str) -> str:
    """Its start and its end, where copies most often differ."""
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:50]} ... {line[-25:]}"


def _say_classes(found: "Description") -> None:
    shown = list(found.classes.items())[:_MOST_CLASSES_SHOWN]
    say_table(
        (_class_word(found).capitalize(), "Rows", "Share", "Trained on"),
        ((name, f"{size:,}", f"{size / found.rows:.1%}", f"{found.subset[name]:,}") for name, size in shown),
    )
    if len(found.classes) > len(shown):
        say(f"and {len(found.classes) - len(shown):,} more, which --json lists")
