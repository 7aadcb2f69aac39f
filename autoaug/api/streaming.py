"""A file that passes through a policy batch by batch, and gives the rows of one whole `augment` call."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import pandas as pd
from pydantic import ValidationError

from autoaug.data.columns.cells import cells_of, is_filled, texts_of
from autoaug.data.columns.finding import Columns, find_columns, with_one_label_column
from autoaug.data.formats.layout import layout_of
from autoaug.data.formats.reading import read_chunks
from autoaug.data.labels.reading import in_shape_of, match_labels, read_labels, unknown_labels
from autoaug.data.labels.tag_columns import without_tag_lists
from autoaug.data.limits import MOST_CLASSES
from autoaug.data.rows import Label
from autoaug.data.tasks import TASKS, Task, TaskName
from autoaug.data.wording import counted, listed
from autoaug.edits.editor import Fitted
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.operations import TFIDF
from autoaug.edits.settings import Editing
from autoaug.edits.tfidf import TfIdf
from autoaug.edits.words import Reader
from autoaug.errors import ConfigError, DataError, PolicyError, offer
from autoaug.policy.augmented import COLUMNS, AugmentedRows
from autoaug.policy.frames import augment_frame
from autoaug.policy.methods import family, needs_lexicon, text_operations
from autoaug.policy.policy import Policy
from autoaug.registry.loading import load
from autoaug.registry.references import Location, PolicyReference
from autoaug.schema import problems

_LABEL_SAMPLE = 100_000  # After so many rows, only labels not yet seen have a say in the classes.
_BATCH_CELLS = 500_000  # Of targets, which are most of a batch when there are many classes.

File = str | os.PathLike[str]


@dataclass(frozen=True)
class FileOptions:
    """The parameters of `augment_file`, which describes them."""

    text: str | None = None
    text_pair: str | None = None
    label: str | Sequence[str] | None = None
    label_separator: str | None = None
    task: TaskName | None = None
    encoding: str | None = None
    seed: int = 0
    protect: Sequence[str] | None = None
    synonyms: File | None = None
    own_classes: bool = False
    text_only: bool = False
    registry: Location = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Those of a public call's arguments that are such options."""
        return cls(**{each.name: arguments[each.name] for each in fields(cls)})


class Row(NamedTuple):
    place: int
    id: int  # Its place without the blank rows above it, so that those change no edit.
    text: str
    pair: str | None
    label: Label | None


class Stream:
    def __init__(self, reference: PolicyReference | Policy, path: File, options: FileOptions) -> None:
        self.path, self.options = path, options
        self._notes: list[str] = []
        first = next(self._read())
        if first.empty:
            raise DataError(f"There are no rows in {path}. Export it again.")
        self.policy = _adjusted(load(reference, options.registry), options)
        self.layout = layout_of(first)
        if options.task not in (None, *TASKS):
            raise ConfigError(f"There is no task {options.task!r}. {offer(str(options.task), TASKS)}")
        stored = None if options.own_classes else self.policy.record.task
        if stored and options.task and not (stored.classes and stored.name == options.task):
            stored = (
                None  # A task that was asked for is read from the file, unless the policy has its classes.
            )
        self._stored = stored
        first, label = with_one_label_column(first, options.label, stored, str(path))
        self.empty = first.iloc[:0]
        self.columns = self._find_columns(first, label, stored.classes if stored else ())
        if stored and self.columns.label is not None:
            stored = in_shape_of(first, self.columns.label, stored, options.label_separator)
        # None for a file without labels.
        self.task = None if self.columns.label is None else stored or self._find_task()
        if text_operations(self.policy.method) & TFIDF and self.policy.fitted.tfidf is None:
            self._fit_tfidf()
        self.used = self._skipped = self._blank = 0
        # Each class as this file writes it, which may be as a number that the file gives a name.
        names = first.attrs.get("class_names", {}).get(self.columns.label, ())
        self._spellings: dict[Label | None, Any] = {name: number for number, name in enumerate(names)}

    def batches(self) -> Iterator[pd.DataFrame]:
        """Parts of the file so small that each, with its copies, is about the size of one chunk."""
        growth = 1 + getattr(self.policy.method, "copies", 1)
        for chunk in self._chunks():
            size = max(16, min(len(chunk), _BATCH_CELLS // (self.task.outputs if self.task else 1)) // growth)
            for start in range(0, len(chunk), size):
                yield chunk.iloc[start : start + size]

    def usable(self, batch: pd.DataFrame) -> list[Row]:
        """The rows that have a text and, in a labelled file, a label. The others are counted."""
        columns, kept = self.columns, self._with_text(batch)
        nothing = [None] * len(kept)
        pairs = nothing if columns.text_pair is None else texts_of(kept[columns.text_pair])
        labels = nothing if self.task is None else self._labels(kept, self.task)
        found = map(
            Row,
            kept.index.tolist(),
            self._ids(batch, kept.index),
            texts_of(kept[columns.text]),
            pairs,
            labels,
        )
        rows = [row for row in found if self.task is None or row.label is not None]
        self.used += len(rows)
        self._skipped += len(batch) - len(rows)
        return rows

    def augment(self, rows: list[Row]) -> AugmentedRows:
        """`source` is each row's place in the file."""
        made: AugmentedRows = self.policy.augment(
            [row.text for row in rows],
            None if self.task is None else [row.label for row in rows],
            pairs=None if self.columns.text_pair is None else [row.pair for row in rows],
            row_ids=[row.id for row in rows],
            classes=self.task,
            seed=self.options.seed,
            text_only=self.options.text_only,
        )
        return replace(made, source=[rows[index].place for index in made.source if index is not None])

    def class_rows(self) -> AugmentedRows:
        """Ask after the last batch: their labels are then written as the file writes them."""
        if self.task is None or self.columns.text_pair is not None:
            return AugmentedRows()
        return self.as_appended(self.policy.class_rows(classes=self.task))

    def as_appended(self, rows: AugmentedRows) -> AugmentedRows:
        """Rows that come from no row of this file, with their labels as the file writes them."""
        return replace(rows, labels=list(map(self._as_written, rows.labels)), source=[None] * len(rows))

    def _as_written(self, label: Any) -> Any:
        if not isinstance(label, list | tuple):
            return self._spellings.get(label, label)
        assert self.task is not None
        shape = self.task.shape
        tags: Sequence[Any] = label if shape.flags else [self._spellings.get(tag, tag) for tag in label]
        return shape.label_cell(tags, self.task.classes)

    def augmented_table(self, batch: pd.DataFrame) -> tuple[pd.DataFrame, AugmentedRows]:
        """The batch with its copies. A row that can't be used stays in its place, alone."""
        usable = self.usable(batch)
        rows = self.augment(usable)
        if len(usable) < len(batch):
            left = batch.index.difference([row.place for row in usable]).tolist()
            nothing: list[Any] = [None] * len(left)
            texts, pairs = (
                nothing if side is None else cells_of(batch.loc[left, side])
                for side in (self.columns.text, self.columns.text_pair)
            )
            rows = _in_order(rows + AugmentedRows(texts, pairs, nothing, nothing, left, nothing))
        return self.table_of(batch, rows), rows

    def table_of(self, batch: pd.DataFrame, rows: AugmentedRows) -> pd.DataFrame:
        """Lay rows out as `augment` does for a DataFrame, with `source` counted from the file's start.

        That is its index too, with -1 for a row from a class's name.
        """
        start = batch.index[0] if len(batch) else 0
        local = replace(rows, source=[place if place is None else place - start for place in rows.source])
        columns = self.columns
        table = augment_frame(
            lambda *_, **__: local, batch, (), columns.text, columns.text_pair, columns.label
        )
        source = table.columns[len(batch.columns)]
        table[source] += start
        if self.task and self.task.shape.columns:
            new = [place is None for place in rows.source]
            table = without_tag_lists(table, str(columns.label), self.task.shape, new)
        return table.set_axis(table[source].to_numpy(dtype=int, na_value=-1))

    def notes(self) -> list[str]:
        skipped = f"Made no copies of {counted(self._skipped, 'row')} with no text or no label."
        return self._notes + [skipped] * bool(self._skipped)

    def _chunks(self) -> Iterator[pd.DataFrame]:
        for chunk in self._read():
            yield with_one_label_column(chunk, self.options.label, self._stored, str(self.path))[0]

    def _read(self) -> Iterator[pd.DataFrame]:
        options = self.options
        labels = options.label if isinstance(options.label, list | tuple) else [options.label]
        for chunk in read_chunks(self.path, options.encoding, (options.text, options.text_pair, *labels)):
            self._notes += [note for note in chunk.attrs.get("notes", []) if note not in self._notes]
            yield chunk

    def _ids(self, batch: pd.DataFrame, with_text: pd.Index) -> list[int]:
        ids = with_text - self._blank
        if len(with_text) < len(batch):
            others = batch.drop(with_text)
            rows = zip(*(cells_of(others[name]) for name in others), strict=True)
            blank = others.index[[not any(map(is_filled, row)) for row in rows]]
            ids -= blank.searchsorted(with_text)
            self._blank += len(blank)
        return ids.tolist()

    def _with_text(self, table: pd.DataFrame) -> pd.DataFrame:
        has_text = [bool(text.strip()) for text in texts_of(table[self.columns.text])]
        return table if all(has_text) else table.loc[has_text]

    def _find_columns(self, table: pd.DataFrame, label: str | None, classes: Sequence[Label]) -> Columns:
        given = (self.options.text, self.options.text_pair, label)
        columns = find_columns(table, *given, need_label=False, classes=classes, source=str(self.path))
        if columns.label is None and not classes:
            with suppress(DataError):  # The file need not have labels.
                guess = find_columns(table, *given)
                if 1 < len(set(texts_of(table[guess.label]))) <= len(table) / 2:
                    self._notes.append(
                        f"Took the labels from the column {guess.label!r}; --label names another."
                    )
                    return guess
        if columns.label is None:
            self._notes.append("Found no label column, so there are no targets. --label names one.")
        return columns

    def _find_task(self) -> Task | None:
        """Read the whole label column first, since a file sorted by label shows its last class at its end."""
        column = str(self.columns.label)
        sample: list[Any] = []
        seen: set[str] = set()
        for chunk in self._chunks():
            cells = cells_of(self._with_text(chunk)[column])
            distinct = dict(zip(map(repr, cells), cells, strict=True))
            sample += (
                cells
                if len(sample) < _LABEL_SAMPLE
                else [distinct[key] for key in distinct if key not in seen]
            )
            seen.update(distinct)
            if len(seen) > _LABEL_SAMPLE:  # Tags come in far more combinations than there can be classes.
                break
        table = pd.DataFrame({column: pd.Series(sample, dtype=object)})
        table.attrs = self.empty.attrs
        labelling = read_labels(table, column, self.options.task, self.options.label_separator)
        if len(labelling.task.classes) > MOST_CLASSES:
            raise DataError(
                f"The column {column!r} has over {MOST_CLASSES:,} classes. Name another with --label."
            )
        self._notes += labelling.notes
        if not labelling.task.outputs:
            self._notes.append(f"The column {column!r} is empty, so there are no targets.")
            return None
        return labelling.task

    def _labels(self, table: pd.DataFrame, task: Task) -> list[Label | None]:
        column = str(self.columns.label)
        labels = match_labels(table, column, task)
        if None in labels and (unknown := unknown_labels(table, column, task)):
            raise DataError(
                f"The column {column!r} of {self.path} holds {listed(unknown)}, but the policy's classes are "
                f"{listed(task.classes, 30)}. Correct the labels, or pass --own-classes to use the file's."
            )
        if task.one_class_a_row:
            for label, cell in dict(zip(labels, cells_of(table[column]), strict=True)).items():
                self._spellings[label] = str(label) if isinstance(cell, str) else cell
        return labels

    def _fit_tfidf(self) -> None:
        """TF-IDF weighs words over the whole file. Unlike `Policy.fit`, this keeps none of its texts."""
        sides = [name for name in (self.columns.text, self.columns.text_pair) if name is not None]
        texts = (text for chunk in self._chunks() for side in sides for text in texts_of(chunk[side]))
        record = self.policy.record
        weights = TfIdf(map(Reader(record.editing, None).read, texts))
        self.policy = Policy(record, self.policy.lexicon, Fitted(tfidf=weights))


def _adjusted(policy: Policy, options: FileOptions) -> Policy:
    if family(policy.method) != "text" and not options.text_only:
        raise PolicyError(
            f"A {policy.method.kind} policy acts on embeddings, which a file can't hold. "
            "Use it with autoaug train, or pass --text-only for its edits of text alone."
        )
    record, lexicon = policy.record, policy.lexicon
    if options.protect:
        added = [options.protect] if isinstance(options.protect, str) else options.protect
        try:
            editing = Editing(**dict(record.editing) | {"protect": (*record.editing.protect, *added)})
        except ValidationError as error:
            raise ConfigError(f"--protect needs a word or a phrase: {'; '.join(problems(error))}.") from None
        record = record.model_copy(update={"editing": editing})
    if options.synonyms is not None:
        if not needs_lexicon(policy.method):
            raise ConfigError("This policy uses no synonyms, so --synonyms would do nothing. Leave it out.")
        lexicon = Lexicon.from_file(os.fspath(options.synonyms))
        record = record.model_copy(update={"lexicon": lexicon.digest})
    return policy if record is policy.record else Policy(record, lexicon)


def _in_order(rows: AugmentedRows) -> AugmentedRows:
    order = sorted(range(len(rows)), key=lambda index: rows.source[index] or 0)
    lists: dict[str, Any] = {name: [getattr(rows, name)[index] for index in order] for name in COLUMNS}
    return replace(rows, **lists)
