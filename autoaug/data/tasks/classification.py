"""Each row has one class. Targets are distributions, so hard labels, smoothing and MixUp share one loss."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

from autoaug import defaults
from autoaug.data.labels.classes import check_classes, find_classes
from autoaug.data.labels.given import match_to_classes
from autoaug.data.labels.spelling import ClassMatcher
from autoaug.data.rows import Label
from autoaug.data.tasks.base import Hedge, Prediction, Predictions, Task, Tensor, Values
from autoaug.data.tasks.class_metrics import OF_COUNTS, class_counts, skewed


class Classification(Task):
    name = "classification"
    metrics = tuple(OF_COUNTS)
    problem_type = "single_label_classification"
    has_classes = one_class_a_row = takes_pseudo_labels = True

    metric_meanings: ClassVar[Mapping[str, str]] = {
        "accuracy": "the share of rows that get the right label",
        "macro-f1": "a score from 0 to 1 in which a rare class counts as much as a common one",
        "balanced-accuracy": "the share of a class's rows that get the right label, averaged over classes",
        "geometric-mean": "a score from 0 to 1 that is high only if every class is found",
        "matthews": "a score that is 0 for guessing and 1 for no mistakes",
    }

    losses = ("both", "all-pairs", "task")
    # A class's name is a short text, whose mean is up to three times as long as a long text's.
    unit_features = True
    recipe_needs: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def from_cells(
        cls, counts: Counter[Label], column: str, untyped: bool
    ) -> tuple[Self, dict[Label, Label], list[str]]:
        classes, class_of, notes = find_classes(counts, untyped)
        return cls(classes), class_of, notes

    def match_cells(self, cells: Collection[Label], column: str) -> dict[Label, Label]:
        matcher = ClassMatcher(self.classes)
        return {cell: self.classes[index] for cell in cells if (index := matcher.index(cell)) is not None}

    def match_given(self, labels: Sequence[Label], by_caller: bool) -> tuple[list[Label], list[Label]]:
        return match_to_classes(labels, self.classes, by_caller)

    def check(self, sizes: Counter[Label], column: str) -> list[str]:
        return check_classes(self.classes, sizes, column, self.class_word)

    def strata(self, labels: Sequence[Label]) -> list[int]:
        """Each row's place among the classes."""
        place = {label: index for index, label in enumerate(self.classes)}
        return [place[label] for label in labels]

    def targets(self, labels: Sequence[Label], smoothing: float) -> list[list[float]]:
        even = [smoothing / len(self.classes)] * len(self.classes)
        of_label = {label: even.copy() for label in set(labels)}
        for target, index in zip(of_label.values(), self.strata([*of_label]), strict=True):
            target[index] += 1 - smoothing
        return [of_label[label].copy() for label in labels]

    def in_words(self, target: list[float]) -> str:
        top, other = target.index(max(target)), min(target)
        rest = self.classes[1 - top] if len(self.classes) == 2 else "each other"
        return f"{self.classes[top]} {target[top]:.3g}" + (f", {rest} {other:.2g}" if 0 < other < 1 else "")

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        from torch.nn import functional

        return functional.cross_entropy(logits, targets, reduction="none")

    def disagreements(self, logits: Tensor, others: Tensor) -> Tensor:
        """Symmetric KL."""
        ours, theirs = logits.log_softmax(dim=1), others.log_softmax(dim=1)
        return ((ours.exp() - theirs.exp()) * (ours - theirs)).sum(dim=1)

    def head_targets(self, targets: Tensor) -> Tensor:
        return targets

    def predictions(self, logits: Tensor) -> list[Prediction]:
        return logits.argmax(dim=1).tolist()

    def hedges(self, logits: Tensor) -> list[Hedge]:
        """The runner-up, and its share of the row: from 0 up to a tie's 0.5."""
        first = logits.argmax(dim=1, keepdim=True)
        second = logits.scatter(1, first, -float("inf")).max(dim=1)
        gaps = logits.gather(1, first)[:, 0] - second.values
        # Against the typical gap, so that neither smoothing nor overconfidence changes the shares.
        shares = (-2 * gaps / gaps.square().mean().sqrt().clamp(min=1e-12)).sigmoid()
        return list(zip(second.indices.tolist(), (round(share, 3) for share in shares.tolist()), strict=True))

    def predicted_columns(self, logits: Tensor) -> dict[str, Any]:
        import numpy as np

        chances = logits.softmax(dim=1).numpy().round(6)
        return {
            "prediction": np.array(self.classes, dtype=object)[logits.argmax(dim=1).numpy()],
            "confidence": chances.max(axis=1),
            **{f"probability_{label}": column for label, column in zip(self.classes, chances.T, strict=True)},
        }

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.softmax(dim=1)

    def standardised(self, logits: Tensor) -> Tensor:
        first, second = logits.topk(2, dim=1).values.T
        return logits / (first - second).square().mean().sqrt().clamp(min=1e-12)

    def aligned(self, logits: Tensor, shares: Tensor) -> Tensor:
        logs, wanted = logits.log_softmax(dim=1), shares.clamp(min=1e-6).log()
        for _ in range(defaults.ALIGNMENT_ROUNDS):
            logs = (logs + wanted - logs.logsumexp(dim=0)).log_softmax(dim=1)
        return logs.exp()

    def sureness(self, probabilities: Tensor) -> Tensor:
        return probabilities.amax(dim=1)

    def labels_of(self, probabilities: Tensor) -> list[Label]:
        return [self.classes[index] for index in probabilities.argmax(dim=1).tolist()]

    def truth(self, labels: Sequence[Label]) -> Values:
        import numpy as np

        return np.array(self.strata(labels), dtype=np.int64)

    def default_metric(self, labels: Sequence[Label], long_tailed: bool) -> str:
        if long_tailed:
            return "balanced-accuracy"
        return "macro-f1" if skewed(labels) else "accuracy"

    def score(self, metric: str, true: Values, predicted: Predictions) -> float:
        return self.smooth_score(metric, true, predicted, ())

    def smooth_score(
        self, metric: str, true: Values, predicted: Predictions, hedges: Values | Sequence[Hedge]
    ) -> float:
        return OF_COUNTS[metric](*class_counts(true, predicted, hedges))

    def probe_credits(self, true: Values, left_out_fits: Callable[[Values], Values]) -> Values:
        import numpy as np
        import torch

        logits = left_out_fits(np.eye(self.outputs)[true.astype(int)])
        runners_up, shares = np.transpose(self.hedges(torch.from_numpy(logits)))
        return (logits.argmax(axis=1) == true) * (1 - shares) + (runners_up == true) * shares

    def class_rows(self, true: Values) -> tuple[int, ...]:
        return tuple(int((true == index).sum()) for index in range(self.outputs))

    def class_scores(self, true: Values, by_seed: Sequence[Values]) -> tuple[float | None, ...]:
        """Recalls."""
        import numpy as np

        right = np.mean([predicted == true for predicted in by_seed], axis=0)
        sizes = enumerate(self.class_rows(true))
        return tuple(float(right[true == index].mean()) if rows else None for index, rows in sizes)

    def blind_score(self, metric: str, true: Values) -> float:
        sizes = self.class_rows(true)
        return self.score(metric, true, [sizes.index(max(sizes))] * len(true))

    def confusions(self, true: Values, by_seed: Sequence[Values]) -> list[tuple[int, int, float]]:
        pairs = Counter(pair for each in by_seed for pair in zip(true.tolist(), each.tolist(), strict=True))
        return [(own, other, rows / len(by_seed)) for (own, other), rows in pairs.items() if own != other]

    def second_opinions(self, true: Values, fits: Values) -> list[tuple[Label, float]]:
        import numpy as np

        called, (second, first) = fits.argmax(axis=1), np.sort(fits, axis=1)[:, -2:].T
        leads = (first - second)[called == true]
        usual = (np.median(leads) if len(leads) else 0) or np.inf
        doubts = (first - fits[np.arange(len(true)), true.astype(int)]) / usual
        return [(self.classes[index], float(doubt)) for index, doubt in zip(called, doubts, strict=True)]
