"""Each row has any number of classes, which are called tags. Its label is the tuple of them, in class order.

A model gives a row each tag whose logit is above 0. Its threshold is part of its head's bias, so any program
that takes the tags with a score above one half gets the same ones.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from autoaug import defaults
from autoaug.data.labels.classes import check_classes, find_classes
from autoaug.data.labels.given import match_to_tags
from autoaug.data.labels.spelling import ClassMatcher
from autoaug.data.labels.tags import tag_places
from autoaug.data.rows import Label, names_in
from autoaug.data.tasks.base import Hedge, Prediction, Predictions, Task, Tensor, Values
from autoaug.data.tasks.tag_metrics import OF_CALLS, tag_f1s
from autoaug.data.wording import counted

_MOST_BLIND_TAGS = 30
# Of a tag's share of a call, against the logits' spread. A quarter of it above the threshold gives 0.88.
_HEDGE_SLOPE = 8


@dataclass(frozen=True)
class MultiLabel(Task):
    rough_threshold: float = 0.5  # For the quick heads that label unlabelled texts and check labels.

    name = "multi-label"
    metrics = tuple(OF_CALLS)
    problem_type = "multi_label_classification"
    has_classes = takes_pseudo_labels = has_threshold = True

    metric_meanings: ClassVar[Mapping[str, str]] = {
        "micro-f1": "a score from 0 to 1 that falls with every tag that is missed or wrongly given",
        "macro-f1": "a score from 0 to 1 in which a rare tag counts as much as a common one",
    }
    class_word, class_score_name = "tag", "F1"
    class_score_meaning = "a score from 0 to 1 that falls whenever the tag is missed or wrongly given"

    losses = ("both", "all-pairs", "task")
    unit_features = True
    recipe_needs: ClassVar[Mapping[str, str]] = {"sampling": "shuffled"}

    @classmethod
    def from_cells(
        cls, counts: Counter[Label], column: str, untyped: bool
    ) -> tuple[Self, dict[Label, Label], list[str]]:
        tags, _, notes = find_classes(cls.class_sizes(counts), untyped)
        if untagged := counts[()]:
            notes.append(f"Read {counted(untagged, 'row')} as having none of the tags.")
        task = cls(tags)
        return task, task.match_cells(counts, column), notes

    def match_cells(self, cells: Collection[Label], column: str) -> dict[Label, Label]:
        matcher = ClassMatcher(self.classes)
        found = {cell: tag_places(cell, matcher) for cell in cells}
        return {cell: self._label(places) for cell, places in found.items() if places is not None}

    def match_given(self, labels: Sequence[Any], by_caller: bool) -> tuple[list[Label], list[Any]]:
        places, spellings = match_to_tags(labels, self.classes, by_caller)
        return list(map(self._label, places)), spellings

    def check(self, sizes: Counter[Label], column: str) -> list[str]:
        return check_classes(self.classes, self.class_sizes(sizes), column, self.class_word)

    def strata(self, labels: Sequence[Label]) -> list[int]:
        """The place of each row's rarest tag, since common tags look after themselves."""
        rows = self._places(labels)
        sizes = Counter(tag for tags in rows for tag in tags)
        strata = [min(tags, key=lambda tag: (sizes[tag], tag), default=self.outputs) for tags in rows]
        # A tag that always comes with a rarer one takes a row too, so that one row a stratum holds every tag.
        members = Counter(strata)
        for row, tags in enumerate(rows):
            if members[strata[row]] > 1 and (lacking := [tag for tag in tags if not members[tag]]):
                members.update({strata[row]: -1, lacking[0]: 1})
                strata[row] = lacking[0]
        return strata

    def targets(self, labels: Sequence[Label], smoothing: float) -> list[list[float]]:
        """Smoothing spreads a share of a row's own tags over all tags.

        Moving each target towards one half would give the many absent tags more weight than the present ones.
        """
        targets = []
        for tags in self._places(labels):
            target = [smoothing * len(tags) / len(self.classes)] * len(self.classes)
            for tag in tags:
                target[tag] += 1 - smoothing
            targets.append(target)
        return targets

    def in_words(self, target: list[float]) -> str:
        top, other = max(target), min(target)
        if not top:
            return "no tags"
        tags = [f"{tag} {top:.3g}" for tag, value in zip(self.classes, target, strict=True) if value == top]
        return ", ".join(tags) + (f", each other {other:.2g}" if 0 < other < top else "")

    def fitted(self, labels: Sequence[Label]) -> Self:
        """A ridge head shrinks towards the share of tags that a row has. Its root lies between that and 1."""
        density = sum(len(names_in(label)) for label in labels) / max(len(labels) * self.outputs, 1)
        return replace(self, rough_threshold=min(0.5, density**0.5))

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        from torch.nn import functional

        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(dim=1)

    def disagreements(self, logits: Tensor, others: Tensor) -> Tensor:
        """Symmetric KL, summed over the tags."""
        return ((logits.sigmoid() - others.sigmoid()) * (logits - others)).sum(dim=1)

    def likeness(self, targets: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        """The cosine of two rows' tags. Rows without tags are unlike every row, each other included."""
        from torch.nn.functional import normalize

        shared = (targets > 0.5).float() @ (others > 0.5).float().T
        return normalize(targets) @ normalize(others).T, shared > 0

    def head_targets(self, targets: Tensor) -> Tensor:
        return targets - self.rough_threshold

    def thresholds(self, true: Values, fits: Values, balanced: bool) -> Values:
        """Those at which as many tags are given as the rows have.

        F1 peaks there or nearby, and few rows show that point far more surely than they show the peak.
        """
        import numpy as np

        shared = np.quantile(fits, 1 - true.mean())
        if not balanced:
            return np.full(self.outputs, shared)
        shares = true.mean(axis=0)
        own = np.array([np.quantile(tag, 1 - share) for tag, share in zip(fits.T, shares, strict=True)])
        # A rare tag's own threshold rests on a row or two. Half of the way to it gave the best macro-F1.
        return np.where(shares > 0, (shared + own) / 2, shared)

    def predictions(self, logits: Tensor) -> list[Prediction]:
        return list(map(tuple, (logits > 0).int().tolist()))

    def hedges(self, logits: Tensor) -> list[Hedge]:
        """Each tag's share of a call."""
        # Against the spread of the logits, so that neither smoothing nor overconfidence changes the shares.
        shares = (_HEDGE_SLOPE * logits / logits.std(correction=0).clamp(min=1e-12)).sigmoid()
        return list(map(tuple, shares.cpu().double().round(decimals=2).tolist()))

    def predicted_columns(self, logits: Tensor) -> dict[str, Any]:
        import numpy as np

        chances, called, shape = logits.sigmoid(), (logits > 0).numpy(), self.shape
        cells = (shape.cell(names_in(self._label(row.nonzero()[0])), self.classes) for row in called)
        marks = np.array([shape.no, shape.yes], dtype=object)[called.T.astype(int)]
        by_tag = list(zip(self.classes, marks, chances.numpy().round(6).T, strict=True))
        return {
            **{f"prediction_{tag}": column for tag, column, _ in by_tag if shape.columns},
            "prediction": np.fromiter(cells, object, len(called)),
            "confidence": self.sureness(chances).numpy().round(6),
            **{f"probability_{tag}": column for tag, _, column in by_tag},
        }

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def standardised(self, logits: Tensor) -> Tensor:
        return logits / logits.std(correction=0).clamp(min=1e-12)

    def aligned(self, logits: Tensor, shares: Tensor) -> Tensor:
        """Each tag moves half of the way to its own share, and then all move to the shares' sum.

        Giving a vague tag its full share means mostly wrong calls, which cost up to 6 points.
        """
        logits = logits + _shifts_to(logits, shares) / 2
        return (logits + _shifts_to(logits.reshape(-1, 1), shares.mean())).sigmoid()

    def sureness(self, probabilities: Tensor) -> Tensor:
        """The chance that every call is right."""
        return probabilities.maximum(1 - probabilities).prod(dim=1)

    def labels_of(self, probabilities: Tensor) -> list[Label]:
        return [self._label(row.nonzero()[0]) for row in (probabilities > 0.5).cpu().numpy()]

    def truth(self, labels: Sequence[Label]) -> Values:
        import numpy as np

        return np.array(self.targets(labels, 0), dtype=np.int64).reshape(len(labels), self.outputs)

    def score(self, metric: str, true: Values, predicted: Predictions) -> float:
        import numpy as np

        return OF_CALLS[metric](true, np.asarray(predicted))

    def smooth_score(
        self, metric: str, true: Values, predicted: Predictions, hedges: Values | Sequence[Hedge]
    ) -> float:
        return self.score(metric, true, hedges if len(hedges) else predicted)

    def probe_credits(self, true: Values, left_out_fits: Callable[[Values], Values]) -> Values:
        """The share of a row's tags that are among as many of its highest fits."""
        ranks = (-left_out_fits(true.astype(float))).argsort(axis=1).argsort(axis=1)
        counts = true.sum(axis=1)
        return (true * (ranks < counts[:, None])).sum(axis=1) / counts.clip(min=1)

    def class_rows(self, true: Values) -> tuple[int, ...]:
        return tuple(true.sum(axis=0).tolist())

    def class_scores(self, true: Values, by_seed: Sequence[Values]) -> tuple[float | None, ...]:
        import numpy as np

        scores = np.mean([tag_f1s(true, called) for called in by_seed], axis=0).tolist()
        return tuple(
            score if rows else None for score, rows in zip(scores, self.class_rows(true), strict=True)
        )

    def blind_score(self, metric: str, true: Values) -> float:
        """Of giving every row the commonest tags, as many of them as score best."""
        import numpy as np

        ranks = (-true.sum(axis=0)).argsort(kind="stable").argsort()
        counts = range(1, min(self.outputs, _MOST_BLIND_TAGS) + 1)
        return max(self.score(metric, true, np.broadcast_to(ranks < count, true.shape)) for count in counts)

    def second_opinions(self, true: Values, fits: Values) -> list[tuple[Label, float]]:
        import numpy as np

        margins = np.where(true > 0, fits, -fits)
        found = margins[(true > 0) & (margins > 0)]
        # A fit leaves most absent tags just below the threshold, so firmness goes by the tags it found.
        doubts = (-margins).max(axis=1).clip(min=0) / (np.quantile(found, 0.75) if len(found) else np.inf)
        return [
            (self._label((row > 0).nonzero()[0]), float(doubt))
            for row, doubt in zip(fits, doubts, strict=True)
        ]

    def _places(self, labels: Sequence[Label]) -> list[list[int]]:
        place = {tag: index for index, tag in enumerate(self.classes)}
        return [[place[tag] for tag in names_in(label)] for label in labels]

    def _label(self, places: Collection[int]) -> Label:
        return tuple(tag for index in sorted(places) for tag in names_in(self.classes[index]))


def _shifts_to(logits: Tensor, shares: Tensor) -> Tensor:
    """What to add to each column so that its mean probability is its share. It is found by halving."""
    wanted = shares.clamp(1e-6, 1 - 1e-6)
    low, high = wanted.logit() - logits.amax(dim=0), wanted.logit() - logits.amin(dim=0)
    for _ in range(3 * defaults.ALIGNMENT_ROUNDS):
        shift = (low + high) / 2
        too_many = (logits + shift).sigmoid().mean(dim=0) > wanted
        low, high = low.where(too_many, shift), shift.where(too_many, high)
    return (low + high) / 2
