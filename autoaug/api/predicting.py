"""Label texts with a model that `train_model` saved."""

import math
import os
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from autoaug.api.streaming import File
from autoaug.data.cleaning import normal_text
from autoaug.data.columns import names
from autoaug.data.columns.cells import texts_of
from autoaug.data.columns.finding import find_columns
from autoaug.data.formats.delimited import delimited_text
from autoaug.data.formats.layout import layout_of
from autoaug.data.formats.reading import read_chunks
from autoaug.data.formats.writing import checked_output, write_chunks
from autoaug.data.wording import counted
from autoaug.errors import ConfigError, DataError
from autoaug.training.card import read_card
from autoaug.training.card_words import confidence_sentence

if TYPE_CHECKING:
    from autoaug.training.classifier import Classifier


def predict(
    model: File,
    source: Any,
    *,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str | None = None,
    device: str | None = None,
    mark_unsure: bool = False,
    min_confidence: float | None = None,
) -> pd.DataFrame:
    """One row for each row of `source`, in order, with `prediction` and the probabilities added.

    The result's `attrs["notes"]` say what was done to read a file.

    Args:
        model: A folder that `train_model` wrote.
        source: A file, a DataFrame or a list of texts.
        text: The column of texts, where it is not obvious.
        text_pair: The column of second texts, for a model of pairs.
        encoding: The file's encoding, such as "cp1250".
        device: "cpu", "cuda" or "mps". By default CUDA where there is one, and otherwise the CPU.
        mark_unsure: Add the column `needs_review`, which is true where the confidence is below the one at
            which held-out predictions were 95% right.
        min_confidence: Add that column, with a confidence of your own from 0 to 1.
    """
    notes: list[str] = []
    rows = Predictions(
        model, source, text, text_pair, encoding, device, mark_unsure, min_confidence, notes.append
    )
    table = pd.concat(rows.shown())
    table.attrs = {"notes": notes}
    return table


def predict_file(
    model: File,
    path: File,
    output: File,
    *,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str | None = None,
    device: str | None = None,
    mark_unsure: bool = False,
    min_confidence: float | None = None,
    raw_cells: bool = False,
    on_note: Callable[[str], object] | None = None,
) -> int:
    """Write what `predict` gives, a part at a time, and return the number of rows.

    Args:
        output: The file to write, whose ending names its format. It appears whole or not at all, and
            replaces only an earlier output of this function.
        raw_cells: In CSV and TSV, put no apostrophe before a text that a spreadsheet would run as a formula.
        on_note: Is called with each note on what was done to read the file. `print` shows them.

    The other parameters are those of `predict`.
    """
    target = checked_output(output, [path], "predict", names.ends_as_predict_writes)
    rows = Predictions(
        model,
        path,
        text,
        text_pair,
        encoding,
        device,
        mark_unsure,
        min_confidence,
        on_note or (lambda _: None),
    )
    return write_chunks(target, rows.tables(), rows.layout, raw_cells)


class Predictions:
    """One pass of a model over some rows. Mistakes in them are found before the model is loaded."""

    def __init__(
        self,
        model: File,
        source: Any,
        text: str | None,
        text_pair: str | None,
        encoding: str | None,
        device: str | None,
        mark_unsure: bool,
        min_confidence: float | None,
        on_note: Callable[[str], object],
    ) -> None:
        self._folder, self._device, self._on_note = Path(model).expanduser(), device, on_note
        self._card = read_card(self._folder)
        self._told: set[str] = set()
        self._threshold = (
            self._review_below(min_confidence) if mark_unsure or min_confidence is not None else None
        )
        if isinstance(source, str | os.PathLike):
            where, chunks = str(source), read_chunks(source, encoding, (text, text_pair))
        else:
            table = source if isinstance(source, pd.DataFrame) else pd.DataFrame({"text": list(source)})
            where, chunks = "the table", iter([table])
        first = next(chunks)
        self._tell(first.attrs.get("notes", []))
        self._sides = self._text_columns(first, text, text_pair, where)
        self._chunks = chain([first], chunks)
        self.layout = layout_of(first)

    def tables(self) -> Iterator[pd.DataFrame]:
        """The rows as they were read, with their predictions."""
        from autoaug.training.saving import load_model

        classifier = load_model(self._folder, self._card, self._device)
        without_text = marked = count = 0
        for chunk in self._chunks:
            self._tell(chunk.attrs.get("notes", []))
            sides = [[normal_text(text) for text in texts_of(chunk[side])] for side in self._sides]
            without_text += sum(not all(row) for row in zip(*sides, strict=True))
            added = _predicted(classifier, sides)
            if self._threshold is not None:
                added.insert(0, "needs_review", ~(added["confidence"] >= self._threshold))
                marked, count = marked + int(added["needs_review"].sum()), count + len(added)
            # A file that was labelled before keeps its old columns.
            while any(name in chunk.columns for name in added.columns):
                added = added.add_prefix("new_")
            yield pd.concat([chunk, added.set_axis(chunk.index)], axis=1)
        if without_text:
            self._tell([f"Made no prediction for {counted(without_text, 'row')} with no text."])
        if self._threshold is not None:
            self._tell([f"Marked {marked:,} of {counted(count, 'row')} in the column needs_review."])

    def shown(self) -> Iterator[pd.DataFrame]:
        """The same, with the file's own cells and the names of its numbered classes."""
        return map(self.layout.with_class_names, map(self.layout.with_answers, self.tables()))

    def as_csv(self, raw_cells: bool) -> Iterator[str]:
        return delimited_text(self.shown(), self.layout, raw_cells)

    def _review_below(self, given: float | None) -> float:
        card = self._card
        if not card.classes:
            raise ConfigError(
                "This model predicts numbers, which have no confidence. "
                "Leave out --mark-unsure and --min-confidence."
            )
        if given is not None:
            if not 0 <= given <= 1:
                raise ConfigError(
                    f"--min-confidence is a confidence from 0 to 1, such as 0.9, and not {given:g}."
                )
            return given
        if card.calibration and card.calibration.sure:
            return card.calibration.sure.threshold
        self._tell([f"{confidence_sentence(card)} So every row is marked, unless you give --min-confidence."])
        return math.inf

    def _tell(self, notes: list[str]) -> None:
        for note in notes:
            if note not in self._told:
                self._told.add(note)
                self._on_note(note)

    def _text_columns(self, table: pd.DataFrame, text: str | None, pair: str | None, where: str) -> list[str]:
        if table.empty:
            raise DataError(f"There are no rows to label in {where}. Export it again.")
        card = self._card
        known = card.columns_among(table.columns)
        given = (text or known.get("text"), pair or known.get("text_pair"))
        columns = find_columns(table, *given, need_label=False, classes=card.classes, source=where)
        if given[0] is None and len(table.columns) > 1 and not names.is_known(columns.text):
            self._tell([f"Took the texts from the column {columns.text!r}. To use another, pass --text."])
        if not card.pairs:
            return [columns.text]
        if columns.text_pair is None:
            raise DataError(
                "This model was trained on pairs of texts. Name the second column with --text-pair."
            )
        return [columns.text, columns.text_pair]


def _predicted(classifier: "Classifier", sides: list[list[str]]) -> pd.DataFrame:
    """A row with no text gets no prediction."""
    count = len(sides[0])
    kept = [row for row in range(count) if all(side[row] for side in sides)]
    texts, *pairs = ([side[row] for row in kept] for side in sides)
    logits = classifier.logits(texts, pairs[0] if pairs else None).cpu().double()
    columns = classifier.task.predicted_columns(logits)
    table = pd.DataFrame({name: pd.Series(values, kept, values.dtype) for name, values in columns.items()})
    return table.reindex(range(count))
