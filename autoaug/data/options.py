"""What to read and how to split it. The fields carry the names of the command-line options."""

import os
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from autoaug.data.tasks import MultiLabel, TaskName
from autoaug.schema import Frozen

READING = ("text", "text_pair", "label", "label_separator", "group", "task")
DRAWING = ("n", "shots", "imbalance", "largest_class", "folds", "validation_rows")
# What `unlabeled` may say in place of a file. A file's name needs an ending, so the two never clash.
UNLABELED_WORDS = REST_UNLABELED, NO_UNLABELED = "rest", "none"
_EXCLUSIVE = (
    ("n", "shots"),
    ("n", "largest_class"),
    ("shots", "imbalance"),
    ("folds", "validation"),
    ("folds", "validation_rows"),
)

File = Annotated[
    str, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
]


def _not_a_table(texts: object) -> object:
    if hasattr(texts, "columns") or hasattr(texts, "column_names"):  # Its column names would pass for texts.
        raise ValueError('give the column of texts, such as table["text"], and not the whole table.')
    return texts


def _as_columns(rows: object) -> object:
    """Rows that are held in memory become plain columns, which a run's plan can store as JSON."""
    if isinstance(rows, str | os.PathLike):
        return rows
    from autoaug.data.columns.cells import as_text, cells_of
    from autoaug.data.formats.layout import Layout
    from autoaug.data.sources.resolving import open_source

    def plain(cell: object) -> object:
        if isinstance(cell, list | tuple):
            return list(map(plain, cell))
        if cell is None or isinstance(cell, int | float):
            return cell
        return as_text(cell).encode(errors="replace").decode()

    table = open_source(rows, None).tables["train"]
    table = Layout(class_names=table.attrs.get("class_names", {})).with_class_names(table)
    return {str(name): plain(cells_of(column)) for name, column in table.items()}


def _one_or_several(columns: Any) -> Any:
    """The command line gives a list, however often `--label` is used."""
    if not isinstance(columns, list | tuple):
        return columns
    distinct = list(dict.fromkeys(columns))
    return distinct if len(distinct) > 1 else next(iter(distinct), None)


class DataOptions(Frozen):
    text: str | None = None
    text_pair: str | None = None
    # Several are a column for each tag.
    label: Annotated[str | list[str] | None, BeforeValidator(_one_or_several)] = None
    label_separator: Annotated[str, Field(min_length=1)] | None = None  # Between the tags of one cell.
    group: str | None = None  # Rows that share a value in this column stay on one side of every split.
    validation: File | None = None
    test: File | None = None
    unlabeled: Annotated[File | tuple[str, ...], BeforeValidator(_not_a_table)] | None = None
    extra_rows: Annotated[File | dict[str, list[Any]], BeforeValidator(_as_columns)] | None = None
    task: TaskName | None = None
    encoding: str | None = None

    n: PositiveInt | None = None
    shots: PositiveInt | None = None
    imbalance: Annotated[float, Field(ge=1)] | None = None
    largest_class: PositiveInt | None = None  # Rows in the head class under `imbalance`.
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    # A count, or a share of the training rows, to set aside before the subset is drawn, as both papers do.
    validation_rows: PositiveInt | Annotated[float, Field(gt=0, lt=1)] | None = None

    @property
    def files(self) -> dict[str, str]:
        """The options that name a file, with its path."""
        given = {name: getattr(self, name) for name in ("validation", "test", "unlabeled", "extra_rows")}
        if self.unlabeled in UNLABELED_WORDS:
            del given["unlabeled"]
        return {name: path for name, path in given.items() if isinstance(path, str)}

    @model_validator(mode="after")
    def _agree(self) -> Self:
        for first, second in _EXCLUSIVE:
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f"{first} and {second} can't be used together. Leave one out.")
        several = isinstance(self.label, list)
        if (several or self.label_separator) and self.task not in (None, MultiLabel.name):
            option = "several label columns are" if several else "label_separator is"
            raise ValueError(f"{option} for multi-label data, and task is {self.task}. Leave one out.")
        if self.largest_class is not None and self.imbalance is None:
            raise ValueError("largest_class needs imbalance.")
        return self
