"""A policy as it is stored."""

from typing import Any

from autoaug.data.rows import Label, Task
from autoaug.edits.settings import Editing
from autoaug.policy.methods import Method
from autoaug.schema import Frozen

SCHEMA_VERSION = 1


class Gain(Frozen):
    mean: float
    low: float
    high: float

    @property
    def in_words(self) -> str:
        return f"{self.mean:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


class Scores(Frozen):
    validation: float | None = None
    test: float | None = None


class Provenance(Frozen):
    """How a policy was found: enough to train it again, and none of the user's texts."""

    run: str
    created: str
    dataset: str
    fingerprint: str  # Of every split, so that equal fingerprints make scores comparable.
    task: Task
    labels: dict[str, int]
    split: dict[str, Any]  # The subset seed, and the options that read the rows and drew the splits.
    train_fingerprint: str = ""
    chosen_on: str = ""  # A sketch of the rows that chose the policy, on which no gain can be measured.
    model: str
    recipe: dict[str, Any]
    threads: int  # Rounding depends on it, and so does the exact score.
    metric: str
    scores: Scores
    seed_scores: dict[int, Scores]
    control: Scores
    gain: Gain | None
    verdict: str | None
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
