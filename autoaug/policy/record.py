"""A policy as it is stored."""

from typing import Any

from autoaug.data.rows import Label
from autoaug.data.tasks import TASKS, Classification, Task, TaskName
from autoaug.edits.settings import Editing
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Method, NoAugmentation
from autoaug.schema import Frozen

# It rises when a record gains a field. An earlier autoaug then asks to be upgraded. Otherwise it would take
# the record for damaged, and move aliases away from it.
SCHEMA_VERSION = 2


class Gain(Frozen):
    mean: float
    low: float
    high: float

    @property
    def is_nil(self) -> bool:
        """Only two models that score the same on every row leave an interval with no width."""
        return self.low == self.high == 0


class Scores(Frozen):
    validation: float | None = None
    test: float | None = None


class Provenance(Frozen):
    """How a policy was found: enough to train it again, and none of the user's texts."""

    run: str
    created: str
    dataset: str
    fingerprint: str  # Of every split, with the folds and the unlabelled texts.
    task: TaskName
    labels: dict[str, int]
    split: dict[str, Any]  # The subset seed, and the options that read the rows and drew the splits.
    train_fingerprint: str = ""  # Of the training rows alone, in their order.
    labels_fingerprint: str = ""  # Of the training and validation rows, however they are ordered or split.
    # Only schema 1 stored this. Its hashes show whether a text was in the data, so it is never written again.
    chosen_on: str = ""
    model: str
    recipe: dict[str, Any]
    threads: int  # Rounding depends on it, and so does the exact score.
    metric: str
    scores: Scores
    seed_scores: dict[int, Scores]
    control: Scores
    gain: Gain | None
    verdict: str | None
    gain_of: str | None = None  # In words, the other policy that `gain` and `verdict` are about, if any.
    sources: dict[SourceName, Gain] = {}  # What each of its sources added to those before it.
    gain_alone: Gain | None = None  # Without its unlabelled and extra rows, where it has any.
    turned_down: tuple[SourceName, ...] = ()  # The search had these, and this policy does without them.
    judged: dict[SourceName, str] = {}  # The fingerprints of the extra and unlabelled rows that it had.
    robust_to: str | None = None  # The noise on half of the rows behind `validation` and `gain`.
    teachers: tuple[str, ...] = ()  # The frozen encoders that helped to label its unlabelled texts.
    libraries: dict[str, str]


class Record(Frozen):
    schema_version: int = SCHEMA_VERSION
    name: str | None = None  # The registry gives the name and the version.
    version: int | None = None
    method: Method
    editing: Editing = Editing()
    classes: tuple[Label, ...] = ()
    lexicon: str | None = None  # The content hash of the synonym table.
    provenance: Provenance | None = None

    @property
    def task(self) -> Task | None:
        """None for a policy that leaves it to the labels, as the built-in ones do."""
        kind = TASKS[self.provenance.task] if self.provenance else Classification
        if not kind.has_classes:
            return kind()
        return kind(self.classes) if self.classes else None

    @property
    def hurts(self) -> bool:
        """Whether its search found this very policy to be worse than no augmentation."""
        found = self.provenance
        if found is None or found.gain_of or self.method == NoAugmentation():
            return False
        return found.verdict == "hurts"
