"""A finished run as the user meets it: which way of training to use, and one name for each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from autoaug.data.tasks import TASKS, Task
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Method, NoAugmentation, sources_of
from autoaug.registry.method_words import added_rows_of, joined
from autoaug.runs.choice import arm_to_use
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.runs.review import Review
from autoaug.runs.summary import CONTROL, EQUAL_STEPS, RUNNER_UP, Arm, Details, Summary

_NAMES = {
    CONTROL: "plain training",
    EQUAL_STEPS: "plain training, longer",
    RUNNER_UP: "best policy tried",
    "searched": "best text policy",
    "eda": "EDA",
    "dnd": "DND",
}
_MEANINGS = {
    CONTROL: "your labelled rows alone, with no augmentation; gains are measured against it",
    EQUAL_STEPS: "the same for as many steps as the copies add, which gains are then measured against",
    RUNNER_UP: "the best of those that add rows, which lost on the validation rows",
    "eda": "a well-known, fixed mix of word edits",
    "dnd": "DND, a method that learns how to disturb the texts while the model trains",
    "perturbation": "a method that disturbs the model's reading of each text in training",
}


@dataclass(frozen=True)
class Entry:
    """One way of training that the run compared."""

    key: str  # Among the summary's `arms`.
    name: str
    meaning: str
    is_winner: bool
    arm: Arm


@dataclass(frozen=True)
class Result:
    summary: Summary
    plan: Plan
    details: Details
    review: Review

    @classmethod
    def read(cls, folder: RunFolder) -> Self:
        review = folder.read(Review) if folder.has(Review) else Review()  # Format 1 has none.
        return cls(folder.summary(), folder.read(Plan), folder.read(Details), review)

    @property
    def task(self) -> type[Task]:
        return TASKS[self.plan.task]

    @property
    def control(self) -> str | None:
        return next((key for key in (EQUAL_STEPS, CONTROL) if key in self.details.arms), None)

    @property
    def chosen(self) -> str:
        return arm_to_use(self.summary)

    @property
    def method(self) -> Method:
        return self.details.arms[self.chosen].method

    @property
    def is_plain(self) -> bool:
        return self.method == NoAugmentation()

    @property
    def score(self) -> float:
        return self.score_of(self.summary.arms[self.chosen])

    def score_of(self, arm: Arm) -> float:
        """On the rows that measure the gain, without noise."""
        return arm.metrics[self.summary.metric]

    @property
    def scored_rows(self) -> int:
        labels = self.summary.labels
        return labels.get("test") or labels.get("held_back") or labels["train"]

    @property
    def learnt_nothing(self) -> bool:
        """Whether guessing could have scored as well, given the luck of the rows."""
        blind = self.review.blind_score
        return blind is not None and self.score < min(blind + self.scored_rows**-0.5, (1 + blind) / 2)

    def name(self, key: str) -> str:
        """A published policy goes by the name that loads it."""
        if self.plan.evaluates and key in self.plan.arms:  # An evaluation adds the rows that it is given.
            added = added_rows_of(self.plan.arms[key])
            return self.plan.evaluates + (f" with {joined(added)}" if added else "")
        return self.summary.published.get(key) or _NAMES.get(key, key)

    def does_harm(self, source: SourceName) -> bool:
        return source in self.summary.sources and self.summary.sources[source].high < 0

    @property
    def sources_to_use(self) -> list[SourceName]:
        """A search has chosen them, on rows other than those that measure. An evaluation has not."""
        return [each for each in sources_of(self.method) if self.plan.spaces or not self.does_harm(each)]

    @cached_property
    def entries(self) -> list[Entry]:
        """The one to use comes first. A winner that is the control or EDA is listed once."""
        summary, scored = self.summary, [key for key in self.summary.arms if key in self.details.arms]
        twin = summary.winner if summary.winner in scored else None
        if twin:
            scored.remove(twin if "searched" in summary.published else "searched")
        return [
            Entry(
                key,
                self.name(key),
                _MEANINGS.get(twin if twin and key == "searched" else key, ""),
                is_winner=key == self.chosen and bool(self.plan.spaces),
                arm=summary.arms[key],
            )
            for key in sorted(scored, key=lambda key: key != self.chosen)
        ]
