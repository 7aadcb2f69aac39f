"""The user's extra rows, which `augment_file` writes after those of the file."""

import pandas as pd

from autoaug.api.streaming import Stream
from autoaug.config.files import validated
from autoaug.data.added import read_extra_rows
from autoaug.data.groups.ties import TieReader
from autoaug.data.labels.reading import Labelling
from autoaug.data.options import DataOptions
from autoaug.data.wording import counted
from autoaug.errors import DataError
from autoaug.policy.augmented import AugmentedRows


class Appendix:
    """It reads the extra rows at once, so that a mistake in them is found before a large file is edited."""

    def __init__(self, given: object, stream: Stream) -> None:
        if stream.task is None:
            raise DataError(
                f"--extra-rows adds labelled rows, and {stream.path} has no labels. "
                "Name their column with --label."
            )
        self._stream = stream
        self.notes: list[str] = []
        options = validated(
            DataOptions, {"extra_rows": given, "encoding": stream.options.encoding}, "The options"
        )
        # A stream takes -1 for a score like any other, and for a class only if the task has it.
        known = Labelling(stream.task, [*stream.task.classes] or [-1], [])
        self._read = read_extra_rows(options, stream.columns, known, TieReader(None, []), self.notes).rows

    def rows(self) -> AugmentedRows:
        """Ask after the last batch, since these rows are weighed against all those of the file."""
        stream, read = self._stream, self._read
        rows = stream.policy.extra_rows(
            read.texts, read.labels, pairs=read.pairs, originals=stream.used, classes=stream.task
        )
        found = stream.policy.record.provenance
        if found and "extra-rows" in found.turned_down:
            self.notes.append(
                "The search that found this policy tried extra rows, and did better without them."
            )
        if len(rows) < len(read):
            self.notes.append(f"This policy uses {len(rows):,} of the {counted(len(read), 'extra row')}.")
        return stream.as_appended(rows)


def with_origins(table: pd.DataFrame, rows: AugmentedRows) -> pd.DataFrame:
    for name, values in {"origin": rows.origins, "weight": rows.weights}.items():
        while name in table.columns:
            name = f"augmented_{name}"
        table[name] = values
    return table
