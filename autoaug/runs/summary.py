"""What a run found. `Summary` is what `--json` prints; `Details` adds what the report needs."""

from typing import Literal

from autoaug.config.recipe import Recipe
from autoaug.data.rows import Label
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Family, Method
from autoaug.policy.record import Gain, Scores
from autoaug.schema import Frozen

State = Literal["running", "stopped", "finished"]
Verdict = Literal["helps", "no-reliable-gain", "hurts"]
MeasuredOn = Literal["test", "held-back", "cross-validated"]

CONTROL = "no-augmentation"
EQUAL_STEPS = "no-augmentation-equal-steps"
RUNNER_UP = "best-text-policy"  # Listed only where no augmentation beat it.
WINNER_OF: dict[Family, str] = {"text": "searched", "dnd": "dnd", "perturbation": "perturbation"}
STANDARD_ARMS = ("searched", CONTROL, "eda", "dnd")  # A search lists them all, with no scores if not run.
NEARLY_DONE = 0.98  # Where a bar waits for a run that takes longer than was expected.
_WHOSE_GAIN = {
    RUNNER_UP: "the best policy that augments was not chosen, and scored ",
    "dnd": "DND scored ",
    "eda": "fixed EDA scored ",
}


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02d}m"
    return f"{minutes}m {rest:02d}s" if minutes else f"{rest}s"


class Arm(Frozen):
    validation: float | None = None
    smooth_score: float | None = None  # Given where it chooses among the arms, in place of `validation`.
    test: float | None = None
    held_back: float | None = None
    noised: float | None = None  # With --robust-to: on the rows that measure the gain, noised.
    gain: Gain | None = None  # Over the control.
    metrics: dict[str, float] = {}  # Every metric of the task, on the rows that measure the gain.
    steps: int | None = None
    seeds: int | None = None  # Its trainings on fresh seeds.


class TrialCounts(Frozen):
    """Of policies, by how far each got."""

    finished: int = 0
    pruned: int = 0  # Screened, and not trained in full.
    failed: int = 0

    @property
    def in_words(self) -> str:
        tried = self.finished + self.pruned + self.failed
        words = f"{tried} {'policy' if tried == 1 else 'policies'} tried"
        words += f", {self.finished} of them trained in full" if self.pruned else ""
        return words + (f", {self.failed} failed" if self.failed else "")


class Progress(Frozen):
    """Written while a run is live."""

    stage: str = "starting"
    done: int = 0  # Trials of every stage.
    total: int = 0
    best_score: float | None = None  # Of the policies that were trained in full.
    control_score: float | None = None
    seconds_spent: float = 0.0
    seconds_left: float | None = None
    running: tuple[str, ...] = ()
    dashboard: str | None = None
    stopped_by: str | None = None

    def share_done(self, age: float = 0.0) -> float:
        """Of the time where that is known, since a screen is quick and a training slow."""
        if not self.seconds_left:
            return self.done / (self.total or 1)
        return min(NEARLY_DONE, (self.seconds_spent + age) / (self.seconds_spent + self.seconds_left))

    def line(self, metric: str, age: float = 0.0) -> str:
        """`age` is the seconds since this was written."""
        parts = [f"{self.done}/{self.total} {self.stage}"]
        if self.best_score is not None:
            control = "" if self.control_score is None else f" (plain training {self.control_score:.3f})"
            parts.append(f"best policy's {metric} {self.best_score:.3f}{control}")
        if self.seconds_left is not None:
            parts.append(f"{duration(max(0.0, self.seconds_left - age))} left")
        return ", ".join(parts)


class Summary(Frozen):
    run: str
    state: State
    folder: str
    dataset: str
    model: str
    metric: str
    labels: dict[str, int]
    folds: int
    trials: TrialCounts
    seconds: float
    policy: str | None = None
    published: dict[str, str] = {}  # Each arm's reference, such as {"searched": "trec-100@2"}.
    loading_lines: tuple[str, ...] = ()  # Python that loads and applies `policy`.
    arms: dict[str, Arm] = {}
    winner: str | None = None  # What `searched` is: "no-augmentation", "eda" or a policy such as "policy-07".
    gain: Gain | None = None
    gain_of: str | None = None  # The arm.
    sources: dict[SourceName, Gain] = {}  # What each source of the winner added to those before it.
    gain_alone: Gain | None = None  # The winner's without its unlabelled and extra rows, where it has any.
    turned_down: tuple[SourceName, ...] = ()  # The sources that were tried, and did not earn a place.
    robust_to: str | None = None  # Then `validation` and the gains count clean and noised rows alike.
    measured_on: MeasuredOn | None = None
    seeds: int = 0
    verdict: Verdict | None = None
    notes: tuple[str, ...] = ()
    progress: Progress | None = None  # Until the run is finished.

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        if self.gain is None:
            unfinished = self.state != "finished"
            return "This run has not finished." if unfinished else "No gain was measured in this run."
        mean, low, high = (100 * value for value in (self.gain.mean, self.gain.low, self.gain.high))
        opening = {"helps": "Augmentation helps", "hurts": "Augmentation hurts"}.get(
            self.verdict or "", "Augmentation gave no reliable gain"
        )
        whose = _WHOSE_GAIN.get(self.gain_of or "", "")
        if self.gain.is_nil:
            rows = f"every {self.measured_on} row"
            return f"{opening}: {whose}the same {self.metric} as plain training, on {rows}."
        return (
            f"{opening}: {whose}{mean:+z.1f} points of {self.metric} against plain training "
            f"(95% interval {low:+z.1f} to {high:+z.1f}, on {self.measured_on} rows)."
        )


class ArmDetails(Frozen):
    method: Method
    recipe: Recipe
    threads: int
    seed_scores: dict[int, Scores]
    recalls: tuple[float | None, ...] = ()  # By class, on the rows that measure the gain.


class Example(Frozen):
    original: str  # Empty for a row that was made from nothing, such as a class's name.
    edited: str
    operation: str
    label: Label


class Details(Frozen):
    arms: dict[str, ArmDetails]
    class_rows: tuple[int, ...] = ()  # By class, the rows behind `recalls`.
    examples: tuple[Example, ...] = ()
    examples_of: str | None = None  # The arm.
