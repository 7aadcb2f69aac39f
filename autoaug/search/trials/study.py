"""Asking the screen's features about the labels: which look wrong, and what more of them would bring."""

import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch

from autoaug.data.splits.sampling import deal
from autoaug.data.tasks.base import Prediction, Values
from autoaug.runs.evaluation import Evaluation
from autoaug.runs.review import Doubt, Study
from autoaug.training.ridge import Ridge

_FOLDS = 10  # Near copies vouch for each other, so whole groups are left out, and not single rows.
_HALVINGS = 3  # Each gives two halves.
_FIRM_DOUBT = 1.4  # At 1, twice as many right labels are listed, and a third more of the wrong ones.
_FEWEST_PEERS = 5  # A label that fewer other rows have is too little known to doubt.
_MOST_DOUBTS = 10


def study_labels(evaluation: Evaluation, features: Values, scored_features: Values) -> Study:
    """`features` are of the training rows, and `scored_features` of the evaluation's rows."""
    fitter = _Fitter(evaluation, features, scored_features)
    fits, generator = evaluation.fits(), random.Random(0)
    halves: list[tuple[list[int], ...]] = []
    for _ in range(_HALVINGS):
        halves += zip(*(fitter.dealt(fit.trained, 2, generator) for fit in fits), strict=True)
    return Study(
        doubts=fitter.doubts(generator),
        score=fitter.score([fit.trained for fit in fits]),
        score_with_half=fmean(map(fitter.score, halves)),
    )


class _Fitter:
    """Ridge heads on chosen training rows."""

    def __init__(self, evaluation: Evaluation, features: Values, scored_features: Values) -> None:
        self._evaluation, self._train = evaluation, evaluation.splits.train
        # Validation rows follow the training rows. They help to judge labels, and are never judged.
        more = evaluation.splits.validation.labels if evaluation.splits.validation else []
        labels = self._train.labels + more
        self._features: np.ndarray = np.concatenate([features, scored_features[: len(more)]])
        self._scored_features = scored_features
        self._task = evaluation.task.fitted(labels)
        self._strata, self._groups = self._task.strata(labels), self._train.group_ids
        hard = torch.tensor(self._task.targets(labels, 0.0), dtype=torch.float64)
        self._targets = self._task.head_targets(hard).numpy()

    def dealt(self, rows: Sequence[int], hands: int, generator: random.Random) -> list[list[int]]:
        groups, strata = ([each[row] for row in rows] for each in (self._groups, self._strata))
        return [[rows[place] for place in hand] for hand in deal(groups, strata, hands, generator)]

    def score(self, trained: Sequence[Sequence[int]]) -> float:
        """`trained` has the rows for each of the evaluation's fits."""
        scored: list[int] = []
        predicted: list[Prediction] = []
        for fit, rows in zip(self._evaluation.fits(), trained, strict=True):
            logits = self._fitted(rows, self._scored_features[list(fit.scored)])
            scored += fit.scored
            predicted += self._task.predictions(torch.from_numpy(logits))
        return self._evaluation.score(self._evaluation.true[scored], predicted)

    def doubts(self, generator: random.Random) -> tuple[Doubt, ...]:
        everything, fits = range(len(self._train)), np.zeros_like(self._targets)
        known: set[int] = set()
        for hand in filter(None, self.dealt(everything, _FOLDS, generator)):
            others = sorted(set(range(len(self._targets))).difference(hand))
            fits[hand] = self._fitted(others, self._features[hand])
            peers = Counter(self._strata[row] for row in others)
            known.update(row for row in hand if peers[self._strata[row]] >= _FEWEST_PEERS)
        opinions = self._task.second_opinions(self._task.truth(self._train.labels), fits[everything])
        firm = [row for row, (_, doubt) in enumerate(opinions) if doubt >= _FIRM_DOUBT and row in known]
        firm.sort(key=lambda row: -opinions[row][1])
        return tuple(Doubt(row=row, suggested=opinions[row][0]) for row in firm[:_MOST_DOUBTS])

    def _fitted(self, rows: Sequence[int], others: Values) -> Values:
        if not rows:  # Half of a single group.
            return np.zeros((len(others), self._targets.shape[1]))
        return Ridge(self._features[list(rows)]).predictions(self._targets[list(rows)], others)
