"""The user's own further rows, which serve for training only."""

import math
import zlib

from autoaug.policy.added_rows import weight_of_a_row
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.sources.base import GivenRows, RowSource


class GivenExtraRows(RowSource):
    """It is given the extra rows themselves, so `Policy.extra_rows` calls it, and `augment` does not."""

    origin = "extra"

    def rows(self, given: GivenRows) -> AugmentedRows:
        settings, labelling = self.record.method.extra_rows, given.labelling
        assert labelling is not None and given.labels is not None
        if settings is None:
            return AugmentedRows(classes=labelling.task.classes)
        # By their texts, so that a smaller share is part of a larger one, whatever the file's order.
        drawn = sorted(range(len(given.texts)), key=lambda row: zlib.crc32(ascii(given.texts[row]).encode()))
        kept = sorted(drawn[: math.ceil(settings.share * len(drawn))])
        return AugmentedRows(
            texts=[given.texts[row] for row in kept],
            pairs=[given.pairs[row] if given.pairs else None for row in kept],
            targets=labelling.task.targets([labelling.labels[row] for row in kept], settings.smoothing),
            labels=[given.labels[row] for row in kept],
            source=list(kept),
            ops=["extra"] * len(kept),
            classes=labelling.task.classes,
            origins=[self.origin] * len(kept),
            weights=[weight_of_a_row(settings.weight, len(kept), given.originals)] * len(kept),
        )
