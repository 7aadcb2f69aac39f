"""Apply a policy to a file of any size, or look at what it would do to one."""

import heapq
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from autoaug.api.appending import Appendix, with_origins
from autoaug.api.streaming import File, FileOptions, Stream
from autoaug.data.columns.names import ends_as_augment_writes
from autoaug.data.formats.writing import checked_output, write_chunks
from autoaug.data.rows import Label
from autoaug.data.tasks import Task, TaskName
from autoaug.errors import ConfigError, DataError
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.policy import Policy
from autoaug.registry.references import Location, PolicyReference

PREVIEW_SAMPLE = 1000  # The most rows on which the changeable share is measured.


@dataclass
class Written:
    output: Path
    classes: tuple[Label, ...]  # The order of each target.
    originals: int = 0
    copies: int = 0
    class_rows: int = 0
    extra_rows: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    rows: AugmentedRows  # `source` is each row's place in the file.
    changeable_share: float
    sampled: int  # The rows on which that share was measured.
    total: int  # The rows that have a text and, in a labelled file, a label.
    notes: list[str]
    task: Task | None  # None for a file without labels.


def augment_file(
    reference: PolicyReference | Policy,
    path: File,
    output: File,
    *,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    task: TaskName | None = None,
    encoding: str | None = None,
    seed: int = 0,
    protect: Sequence[str] | None = None,
    synonyms: File | None = None,
    own_classes: bool = False,
    text_only: bool = False,
    registry: Location = None,
    raw_cells: bool = False,
    extra_rows: object = None,
) -> Written:
    """Write each row of a file, then its copies, with the columns `source`, `op` and `target` added.

    Args:
        reference: The policy, or a reference to it such as "tickets@best".
        path: The file to read.
        output: The file to write, whose ending names its format. It appears whole or not at all, and
            replaces only an earlier output of this function.
        text: The column of texts, where it is not obvious.
        text_pair: The column of second texts, for pairs.
        label: The column of labels, where it is not obvious, or a list with a column for each tag.
        label_separator: The mark between the tags of one cell, such as "|".
        task: "classification", "multi-label" or "regression", where neither the policy nor the labels tell.
        encoding: The file's encoding, such as "cp1250".
        seed: The same seed gives the same edits.
        protect: Phrases that are never edited, besides the policy's own.
        synonyms: A file of your own synonyms, in place of the policy's.
        own_classes: Take the classes from the file, though the policy stores some.
        text_only: Apply only the text edits of a policy that acts on embeddings.
        registry: The folder or URL of the registry that holds the policy.
        raw_cells: In CSV and TSV, put no apostrophe before a text that a spreadsheet would run as a formula.
        extra_rows: More labelled rows to write at the end: a file, a DataFrame or (texts, labels). Every row
            then also gets the columns `origin` and `weight`.
    """
    options = FileOptions.among(locals())
    inputs = [path, reference, synonyms, extra_rows]
    target = checked_output(output, inputs, "augment", ends_as_augment_writes)
    stream = Stream(reference, path, options)
    appendix = None if extra_rows is None else Appendix(extra_rows, stream)
    written = Written(target, stream.task.classes if stream.task else ())
    changed = 0

    def parts() -> Iterator[tuple[pd.DataFrame, AugmentedRows]]:
        nonlocal changed
        for batch in stream.batches():
            table, rows = stream.augmented_table(batch)
            written.originals += len(batch)
            written.copies += len(rows) - len(batch)
            changed += _changed(rows)
            yield table, rows
        if named := stream.class_rows():
            written.class_rows = len(named)
            yield stream.table_of(stream.empty, named), named
        if appendix and (extra := appendix.rows()):
            written.extra_rows = len(extra)
            yield stream.table_of(stream.empty, extra), extra

    tables = (with_origins(table, rows) if appendix else table for table, rows in parts())
    write_chunks(target, tables, stream.layout, raw_cells)
    written.notes = stream.notes() + (appendix.notes if appendix else [])
    if 2 * changed < written.copies:
        written.notes.append(
            f"{written.copies - changed:,} of {written.copies:,} copies equal their original. "
            "autoaug preview shows what this policy can change."
        )
    return written


def preview_policy(
    reference: PolicyReference | Policy,
    path: File,
    rows: int = 8,
    *,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    task: TaskName | None = None,
    encoding: str | None = None,
    seed: int = 0,
    protect: Sequence[str] | None = None,
    synonyms: File | None = None,
    own_classes: bool = False,
    text_only: bool = False,
    registry: Location = None,
) -> Preview:
    """So many `rows` from all over a file, with the copies that `augment_file` writes for them.

    The other parameters are those of `augment_file`, which describes them.
    """
    if not 1 <= rows <= PREVIEW_SAMPLE:
        raise ConfigError(f"--rows must be from 1 to {PREVIEW_SAMPLE}, not {rows}.")
    options = FileOptions.among(locals())
    stream = Stream(reference, path, options)
    generator = random.Random(seed)
    usable = (row for batch in stream.batches() for row in stream.usable(batch))
    sample = heapq.nsmallest(PREVIEW_SAMPLE, usable, key=lambda _: generator.random())
    if not sample:
        raise DataError(f"No row of {path} has both a text and a label. Check --text and --label.")
    pairs = None if stream.columns.text_pair is None else [row.pair for row in sample]
    share = stream.policy.changeable_share([row.text for row in sample], pairs)
    shown = stream.augment(sorted(sample[:rows], key=lambda row: row.place)) + stream.class_rows()
    return Preview(shown, share, len(sample), stream.used, stream.notes(), stream.task)


def _changed(rows: AugmentedRows) -> int:
    count, original = 0, None
    for origin, sides in zip(rows.origins, zip(rows.texts, rows.pairs, strict=True), strict=True):
        if origin == "original":
            original = sides
        else:
            count += sides != original
    return count
