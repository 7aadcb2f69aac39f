"""What all the trials of a run share. A worker receives it once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows
from autoaug.data.tasks.base import Values
from autoaug.policy.methods import Method
from autoaug.policy.policy import Policy
from autoaug.runs.evaluation import Evaluation
from autoaug.storage import cache, write_atomically
from autoaug.training.checkpoints import Checkpoint
from autoaug.training.pool import Pool

if TYPE_CHECKING:
    from autoaug.training.classifier import Classifier
    from autoaug.training.committee import Opinion
    from autoaug.training.encoder import Encoder
    from autoaug.training.loop import Trained


@dataclass(frozen=True)
class Inputs:
    """Its methods import torch themselves, since the process that plans the trials has no use for it."""

    evaluation: Evaluation
    blank: Policy  # The editing settings, the synonyms and whatever was fitted, with no method yet.
    checkpoint: Checkpoint
    device: str | None = None
    pool: Pool | None = None
    model_files: dict[str, bytes] | None = None  # For workers that may not see the driver's disk.
    frozen_features: dict[str, Values] = field(default_factory=dict)  # A worker's, for all its screens.
    opinions: dict[tuple[int, bool], "Opinion"] = field(default_factory=dict)  # Likewise.

    @property
    def splits(self) -> Splits:
        return self.evaluation.splits

    def policy(self, method: Method) -> Policy:
        record = self.blank.record.model_copy(update={"method": method})
        return Policy(record, self.blank.lexicon, self.blank.fitted)

    def encoder(self) -> "Encoder":
        from autoaug.training.encoder import load_encoder

        return load_encoder(self._model_folder, self.device)

    def train(self, rows: Sequence[int], method: Method, recipe: Recipe, seed: int) -> "Trained":
        """On these of the training rows."""
        from autoaug.training.added import train_with_sources

        def judge(model: "Classifier") -> float:
            return self.evaluation.score(self.evaluation.true, model.predict(self.evaluation.rows))

        policy, splits = self.policy(method), self.splits
        labelled, extra = splits.train.take(rows), self.extra_rows(rows)
        return train_with_sources(
            self.encoder(), labelled, splits.task, policy, recipe, seed, judge, extra, self.pool
        )

    def extra_rows(self, trained: Sequence[int]) -> Rows | None:
        """Those that belong with no training row but these. The others would give away a row that scores."""
        taught, splits = set(trained), self.splits
        kept = (row for row, ties in enumerate(splits.extra_ties) if taught.issuperset(ties))
        return splits.extra and splits.extra.take(kept)

    @cached_property
    def _model_folder(self) -> Path:
        if self.model_files is None:
            return self.checkpoint.folder
        digest = hashlib.sha256()
        for name, content in sorted(self.model_files.items()):
            digest.update(name.encode())
            digest.update(content)
        folder = cache() / "models" / digest.hexdigest()[:16]
        for name, content in self.model_files.items():
            if not (folder / name).exists():
                write_atomically(folder / name, content)
        return folder
