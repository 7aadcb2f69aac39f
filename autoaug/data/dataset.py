"""A data set as it was read, and as a search may see it."""

from dataclasses import dataclass, field

from autoaug.data.rows import Rows, digest
from autoaug.data.tasks import Task


@dataclass(frozen=True)
class AddedRows:
    """Rows for training only, with what their other columns say. Both tables are by the row's number."""

    rows: Rows  # Each label of an unlabelled text is "".
    made_from: dict[int, tuple[str, ...]] = field(default_factory=dict)  # The texts that a row derives from.
    mates: dict[int, frozenset[int]] = field(default_factory=dict)  # Labelled groups with its --group value.

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def fingerprint(self) -> str:
        """In whatever order the rows come."""
        rows = self.rows
        return digest(sorted(map(repr, zip(rows.texts, rows.pairs or rows.texts, rows.labels, strict=True))))


@dataclass(frozen=True)
class Dataset:
    """Everything that was read, before any subset is drawn."""

    name: str
    task: Task
    train: Rows
    validation: Rows | None = None
    test: Rows | None = None
    notes: tuple[str, ...] = ()  # Sentences for the user: dropped rows, merged labels, an unusual encoding.
    columns: dict[str, str] = field(default_factory=dict)  # Where text, text_pair and label came from.
    without_label: int = 0  # Rows of the training data that had a text and no label.
    blank: AddedRows | None = None  # Those rows, unless the options or the task leave no use for them.
    unlabeled: AddedRows | None = None  # From the file or the list of --unlabeled.
    extra: AddedRows | None = None


@dataclass(frozen=True)
class Splits:
    """The only labels that a search may see, by purpose. It has either `validation` or `folds`."""

    name: str
    task: Task
    train: Rows
    validation: Rows | None = None  # Chooses among trials.
    folds: tuple[tuple[int, ...], ...] = ()  # For each fold, the indices of `train` that it scores.
    held_back: Rows | None = None  # Validation rows that choose nothing, kept when there is no test set.
    test: Rows | None = None
    notes: tuple[str, ...] = ()
    unlabeled: Rows | None = None  # None is in another split, or belongs with a row that is scored.
    extra: Rows | None = None  # For training only. None belongs with a validation, held-back or test row.
    # For each extra row, the indices of `train` that it belongs with. A fold that scores one leaves it out.
    extra_ties: tuple[tuple[int, ...], ...] = ()
    # Fingerprints of all that --unlabeled and --extra-rows gave, whatever the split left of it.
    given_unlabeled: str | None = None
    given_extra: str | None = None

    @property
    def unseen(self) -> Rows | None:
        """The rows that choose nothing, on which a gain is measured."""
        return self.test or self.held_back

    @property
    def label_counts(self) -> dict[str, int]:
        """How many labels serve each purpose."""
        purposes = ("train", "validation", "held_back", "test")
        return {purpose: len(getattr(self, purpose) or ()) for purpose in purposes}

    @property
    def fingerprint(self) -> str:
        """Of the labelled rows alone: scores stay comparable when other rows are added."""
        parts = (self.train, self.validation, self.held_back, self.test)
        return digest([[rows and rows.fingerprint for rows in parts], self.folds])

    @property
    def added_fingerprint(self) -> str | None:
        """Of the unlabelled texts and the extra rows. None where there are neither."""
        if not (self.unlabeled or self.extra):
            return None
        numbers = {ties: number for number, ties in enumerate(dict.fromkeys(self.extra_ties))}
        tied = [list(numbers), [numbers[ties] for ties in self.extra_ties]]  # Many rows may share long ties.
        return digest([[rows and rows.fingerprint for rows in (self.unlabeled, self.extra)], tied])
