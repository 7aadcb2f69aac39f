"""Unlabelled texts as training rows, with the soft labels that the committee gave them."""

import math

import torch

from autoaug import defaults
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.record import Record
from autoaug.policy.sources import GivenRows, RowSource
from autoaug.training.committee import Opinion, soft_labels


class PseudoLabelledRows(RowSource):
    origin = "pseudo-label"

    def __init__(self, record: Record, opinion: Opinion) -> None:
        super().__init__(record)
        self._opinion = opinion

    def rows(self, given: GivenRows) -> AugmentedRows:
        settings, opinion = self.record.method.unlabeled, self._opinion
        assert settings is not None and given.labelling is not None
        task = given.labelling.task
        logits = opinion.logits * defaults.STUDENT_SHARPNESS / settings.temperature
        targets = soft_labels(task, logits, opinion.shares)
        labels = task.labels_of(targets)
        surest_first = task.sureness(targets).argsort(descending=True, stable=True)
        strata, kept = torch.tensor(task.strata(labels))[surest_first], []
        # Class by class, or the easy classes would crowd out the others.
        for members in (surest_first[strata == stratum] for stratum in strata.unique()):
            kept += members[: math.ceil(settings.share * len(members))].tolist()
        kept.sort()
        rows, targets = opinion.rows.take(kept), targets[kept]
        # Together they stand for the classes as the labels do, whatever the pool's own shares.
        needed = opinion.labelled_shares / opinion.shares.clamp(min=1e-6)
        weights = (targets @ needed + 1e-6) / (targets.sum(dim=1) + 1e-6)
        weights = (weights * settings.weight * given.originals / weights.sum()).clamp(max=1)
        return AugmentedRows(
            texts=rows.texts,
            pairs=rows.pairs or [None] * len(rows),
            targets=targets.tolist(),
            labels=[labels[row] for row in kept],
            source=[None] * len(rows),
            ops=["pseudo_label"] * len(rows),
            classes=task.classes,
            origins=[self.origin] * len(rows),
            weights=weights.tolist(),
        )
