"""Finding the text, pair and label columns of a table where they are obvious."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from statistics import fmean
from typing import Any

import pandas as pd

from autoaug.data.columns import names
from autoaug.data.columns.cells import cells_of, is_filled
from autoaug.data.labels.reading import match_labels
from autoaug.data.labels.tag_columns import could_be_tag_column, with_tag_lists
from autoaug.data.rows import Label
from autoaug.data.tasks import MultiLabel, Task
from autoaug.data.wording import listed
from autoaug.errors import DataError, offer

_SAMPLE_ROWS = 2000
_FEWEST_CELLS = 100
_FRACTION = re.compile(r"-?\d+[.,]0*[1-9]\d*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # Scripts without spaces: about two to a word.
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}")


@dataclass(frozen=True)
class Columns:
    """Names as the table spells them."""

    text: str
    text_pair: str | None
    label: str | None


def find_columns(
    table: pd.DataFrame,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    *,
    need_label: bool = True,
    classes: Sequence[Label] = (),
    source: str = "the table",
) -> Columns:
    """Columns that are not given are found by name, else by content.

    Without `need_label`, a label column is found only by its name, or because it holds `classes`.
    """
    if table.columns.has_duplicates:
        raise DataError(f"Two columns of {source} have the same name. Rename one of them.")
    text, text_pair, label = (
        None if name is None else _named(table, name, option, source)
        for name, option in ((text, "--text"), (text_pair, "--text-pair"), (label, "--label"))
    )
    given = [name for name in (text, text_pair, label) if name is not None]
    if len(set(given)) < len(given):
        raise DataError("--text, --text-pair and --label must name different columns.")
    if table.attrs.get("uncertain_header") and all(map(names.is_invented, given)):
        raise DataError(
            f"Can't tell whether {listed(table.columns)} at the top of {source} is a header or a row of "
            "data. If it is a header, name the column of texts with --text. If not, add a header that "
            "calls the columns text and label."
        )
    sample = _sample_of(table)
    cells = {name: _filled_cells(sample[name], table[name]) for name in table.columns}
    aside = [*table.attrs.get("bookkeeping", ()), *names.added_by_augment(table.columns).values()]
    answers = [name for name in table.attrs.get("labels", ()) if name not in given]
    free = [name for name in table.columns if name not in (*given, *aside, *answers)]

    def unclear(role: str) -> DataError:
        return DataError(
            f"Can't tell which column of {source} holds the {role}. Name it with --{role}. "
            f"{offer('', map(str, table.columns))}"
        )

    if text is None:
        text, second = _find_texts(free, cells)
        if text is None:
            raise unclear("text")
    else:
        second = next((name for name in free if names.folded(name) == "text_pair"), None)
    if any(isinstance(cell, list | dict) for cell in cells[text]):
        raise DataError(f"The column {text!r} holds lists or objects, not texts. Name another with --text.")
    if text_pair is None and second is not None and cells[second]:
        text_pair = second
    free = [name for name in free if name not in (text, text_pair, second)]

    if label is None and answers:  # What people answered in a labelling tool beats what they were shown.
        free = answers
        label = answers[0] if len(answers) == 1 else _only(answers, _is_label_question)
    if label is None:
        label = _label_by_name(free, sample, classes)
    if label is None and classes:
        label = _only(free, lambda name: _holds(sample, name, classes))
    if label is None and need_label:
        label = None if answers else _label_by_content([name for name in free if cells[name]], cells, sample)
        if label is None and not any(cells[name] for name in free):
            raise DataError(
                f"There is no label column in {source}, only {listed(table.columns, 30)}. "
                "Add a column named label, apart from the text by a comma, a semicolon or a tab."
            )
        if label is None and len(flags := [name for name in free if could_be_tag_column(cells[name])]) > 1:
            options = " ".join(f"--label {shlex.quote(str(name))}" for name in flags[:3]) + " ..." * (
                len(flags) > 3
            )
            raise DataError(f"{unclear('label')} If each tag has a column, name them all: {options}")
        if label is None:
            raise unclear("label")
    return Columns(text, text_pair, label)


def with_one_label_column(
    table: pd.DataFrame,
    label: str | Sequence[str] | None,
    task: Task | None = None,
    source: str = "the table",
) -> tuple[pd.DataFrame, str | None]:
    """The table and its label column, for `find_columns`. A column for each tag becomes one of lists.

    Those columns are named by `label`, or else by the tags of a `task` that is known already.
    """
    if label in (None, [], ()) and isinstance(task, MultiLabel):
        tags = task.shape.columns or tuple(map(str, task.classes))
        label = tags if set(map(names.folded, tags)) <= set(map(names.folded, table.columns)) else None
    if not isinstance(label, list | tuple):
        return table, label  # type: ignore[return-value]
    if table.columns.has_duplicates:
        raise DataError(f"Two columns of {source} have the same name. Rename one of them.")
    columns = list(dict.fromkeys(_named(table, name, "--label", source) for name in label))
    return with_tag_lists(table, columns) if len(columns) > 1 else (table, next(iter(columns), None))


def other_labelled_columns(table: pd.DataFrame, columns: Columns) -> list[str]:
    """Those that someone may have begun to label, beside the label column that was found."""
    sample = _sample_of(table)
    taken = (*astuple(columns), *table.attrs.get("bookkeeping", ()), *names.added_by_augment(table).values())
    return [
        name
        for name in table.columns
        if name not in taken and _is_partly_labelled(_filled_cells(sample[name], table[name]), sample[name])
    ]


def in_python_terms(error: DataError) -> DataError:
    """An error of `find_columns`, naming a function's arguments in place of the command line's options."""
    return DataError(
        re.sub(r"--(text-pair|text|label)\b", lambda name: name[1].replace("-", "_") + "=", str(error))
    )


def _sample_of(table: pd.DataFrame) -> pd.DataFrame:
    """Rows from all over the table, because it may be sorted by label."""
    return table.iloc[:: max(1, len(table) // _SAMPLE_ROWS)]


def _filled_cells(sample: pd.Series, column: pd.Series) -> list[Any]:
    """The sample's, unless it has few: a hundred labels among a million rows would not show in it."""
    cells = list(filter(is_filled, cells_of(sample)))
    if len(cells) < _FEWEST_CELLS and len(sample) < len(column):
        return list(islice(filter(is_filled, cells_of(column.dropna())), _SAMPLE_ROWS))
    return cells


def _named(table: pd.DataFrame, name: str, option: str, source: str) -> str:
    if name in table.columns:
        return name
    found = _only(list(table.columns), lambda column: names.folded(column) == names.folded(name))
    if found is None:
        raise DataError(
            f"{option}: {source} has no column {name!r}. {offer(str(name), map(str, table.columns))}"
        )
    return found


def _only(columns: list[str], fits: Callable[[str], object]) -> str | None:
    fitting = [name for name in columns if fits(name)]
    return fitting[0] if len(fitting) == 1 else None


def _called(columns: list[str], *wanted: str) -> str | None:
    return _only(columns, lambda name: names.folded(name) in wanted)


def _find_texts(free: list[str], cells: dict[str, list]) -> tuple[str | None, str | None]:
    prose = [name for name in free if _is_prose(cells[name])]
    for first, second in names.PAIRS:
        pair = _called(free, first), _called(free, second)
        if None not in pair:
            return pair
    if _called(free, "text") is not None:
        return _called(free, "text"), None
    # A known name that holds no prose, such as `review` over "good" and "bad", loses to a column that does.
    usual = [name for name in prose or free if names.folded(name).split("_")[-1] in names.TEXT]
    others = [name for name in prose if names.folded(name) not in names.LABEL]
    worded = [name for name in free if any(isinstance(c, str) and not c.isdigit() for c in cells[name])]
    candidates = usual or others or [name for name in worded if names.folded(name) not in names.LABEL]
    if len(free) == 2 and len(candidates) == 2 and not usual:
        candidates = [name for name in candidates if not _repeats(cells[name])]
    return (candidates[0] if len(candidates) == 1 else None), None


def _is_prose(cells: list) -> bool:
    texts = [cell for cell in cells if isinstance(cell, str) and not _DATE.match(cell)]
    if 2 * len(texts) <= len(cells):
        return False
    some = texts[:: len(texts) // 200 + 1]
    words = fmean(len(text.split()) + len(_UNSPACED.findall(text, 0, 20)) / 2 for text in some)
    return words >= (4 if _repeats(texts) else 2)


def _repeats(cells: list[Any]) -> bool:
    return len(set(map(str, cells))) <= 0.7 * len(cells)


def _label_by_name(free: list[str], sample: pd.DataFrame, classes: Sequence[Label]) -> str | None:
    label = _called(free, "label")
    words = _called(free, *names.CLASS_NAME)
    if label is not None and words is not None and _spells_out(sample[words], sample[label]):
        return words if not classes or _holds(sample, words, classes) else label
    if label is None:
        label = _called(free, *names.LABEL, *names.CLASS_NAME)
    return label if label is not None else _only(free, lambda name: names.folded(name).endswith("_label"))


def _is_label_question(name: str) -> bool:
    return names.folded(name).removesuffix(".responses") == "label"


def _spells_out(words: pd.Series, numbers: pd.Series) -> bool:
    pairs = {
        (str(word), str(number)) for word, number in zip(cells_of(words), cells_of(numbers), strict=True)
    }
    one_to_one = len(pairs) == len({word for word, _ in pairs}) == len({number for _, number in pairs})
    return one_to_one and all(number.removeprefix("-").isdigit() for _, number in pairs)


def _holds(sample: pd.DataFrame, name: str, classes: Sequence[Label]) -> bool:
    try:
        labels = match_labels(sample, name, MultiLabel(tuple(classes)))  # One class is read as one tag.
    except DataError:  # A column of objects.
        return False
    return any(labels) and 2 * sum(label is not None for label in labels) > sum(
        map(is_filled, cells_of(sample[name]))
    )


def _label_by_content(free: list[str], cells: dict[str, list], sample: pd.DataFrame) -> str | None:
    def could_be(name: str) -> bool:
        texts = [str(cell) for cell in cells[name]]
        if len(set(texts)) == 1 or all(map(_DATE.match, texts)):
            return False
        return _repeats(texts) or any(map(_FRACTION.fullmatch, texts))

    if len(free) == 1:
        return free[0]
    if any(map(could_be, free)):
        return _only(free, could_be)
    return _only(free, lambda name: _is_partly_labelled(cells[name], sample[name]))


def _is_partly_labelled(filled: list[Any], sample: pd.Series) -> bool:
    """Mostly blank, with some value that repeats. Most need not: a few labels may be of many classes."""
    texts = list(map(str, filled))
    is_sparse = 2 * sum(map(is_filled, cells_of(sample))) < len(sample)
    return is_sparse and 1 < len(set(texts)) < len(texts) and not all(map(_DATE.match, texts))
