"""Apply a policy to a file of any size, or look at what it would do to one."""

import heapq
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from autoaug.api.streaming import File, FileOptions, Stream
from autoaug.data.rows import Label
from autoaug.data.writing import write_chunks
from autoaug.errors import ConfigError, DataError
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.policy import Policy
from autoaug.registry.references import PolicyReference

PREVIEW_SAMPLE = 1000  # The most rows on which the changeable share is measured.


@dataclass
class Written:
    output: Path
    classes: tuple[Label, ...]  # The order of each target.
    originals: int = 0
    copies: int = 0
    class_rows: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    rows: AugmentedRows  # `source` is each row's place in the file.
    changeable_share: float
    sampled: int  # The rows on which that share was measured.
    total: int  # The rows that have a text and, in a labelled file, a label.
    notes: list[str]


def augment_file(reference: PolicyReference | Policy, path: File, output: File, **options: Any) -> Written:
    """Write each row of a file, then its copies, in flat memory. `options` are the fields of `FileOptions`.

    The output has the input's columns, and `source`, `op` and `target`. It appears whole or not at all.
    """
    stream = Stream(reference, path, FileOptions(**options))
    target = checked_output(output, inputs=[path, reference, stream.options.synonyms])
    written = Written(target, stream.classes or ())
    changed = 0

    def tables() -> Iterator[pd.DataFrame]:
        nonlocal changed
        for batch in stream.batches():
            table, rows = stream.augmented_table(batch)
            written.originals += len(batch)
            written.copies += len(rows) - len(batch)
            changed += _changed(rows)
            yield table
        if named := stream.class_rows():
            written.class_rows = len(named)
            yield stream.table_of(stream.empty, named)

    write_chunks(target, tables())
    written.notes = stream.notes()
    if 2 * changed < written.copies:
        written.notes.append(
            f"{written.copies - changed:,} of {written.copies:,} copies equal their original. "
            "autoaug preview shows what this policy can change."
        )
    return written


def preview_policy(reference: PolicyReference | Policy, path: File, rows: int = 8, **options: Any) -> Preview:
    """A few rows from all over a file, with the copies that `augment_file` writes for the same options."""
    if not 1 <= rows <= PREVIEW_SAMPLE:
        raise ConfigError(f"--rows must be from 1 to {PREVIEW_SAMPLE}, not {rows}.")
    stream = Stream(reference, path, FileOptions(**options))
    generator = random.Random(stream.options.seed)
    usable = (row for batch in stream.batches() for row in stream.usable(batch))
    sample = heapq.nsmallest(PREVIEW_SAMPLE, usable, key=lambda _: generator.random())
    if not sample:
        raise DataError(f"No row of {path} has both a text and a label. Check --text and --label.")
    pairs = None if stream.columns.text_pair is None else [row.pair for row in sample]
    share = stream.policy.changeable_share([row.text for row in sample], pairs)
    shown = stream.augment(sorted(sample[:rows], key=lambda row: row.place)) + stream.class_rows()
    return Preview(shown, share, len(sample), stream.used, stream.notes())


def checked_output(output: File, inputs: list[object]) -> Path:
    try:
        target = Path(output).expanduser()
        read = (Path(given).expanduser() for given in inputs if isinstance(given, str | os.PathLike))
        if target.exists() and any(source.exists() and source.samefile(target) for source in read):
            raise DataError(
                f"The output {target} is the input too, which would be lost. Name another with -o."
            )
    except (OSError, RuntimeError) as error:  # A name too long, or the home of an unknown user.
        raise DataError(
            f"Can't write {output}: {getattr(error, 'strerror', error)}. Name another file."
        ) from None
    return target


def _changed(rows: AugmentedRows) -> int:
    count, original = 0, None
    for op, sides in zip(rows.ops, zip(rows.texts, rows.pairs, strict=True), strict=True):
        if op is None:
            original = sides
        else:
            count += sides != original
    return count
