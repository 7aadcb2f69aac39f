"""One trial, as a plain function. Ray only schedules it."""

import hashlib
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autoaug.config.options import Metric
from autoaug.data.rows import Rows, Splits
from autoaug.policy.methods import Method
from autoaug.policy.policy import Policy
from autoaug.runs.trials import Outcome, TrialSpec
from autoaug.storage import cache, write_atomically
from autoaug.training.checkpoints import Checkpoint
from autoaug.training.metrics import score, truth

if TYPE_CHECKING:
    from autoaug.training.classifier import Classifier


@dataclass(frozen=True)
class Inputs:
    """What all the trials of a run share."""

    splits: Splits
    metric: Metric
    blank: Policy  # The editing settings, the synonyms and whatever was fitted, with no method yet.
    checkpoint: Checkpoint
    model_files: dict[str, bytes] | None = None  # For workers that may not see the driver's disk.

    def policy(self, method: Method) -> Policy:
        record = self.blank.record.model_copy(update={"method": method})
        return Policy(record, self.blank.lexicon, self.blank.fitted)

    @cached_property
    def model_folder(self) -> Path:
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


def run_trial(inputs: Inputs, spec: TrialSpec) -> tuple[Outcome, "Classifier"]:
    """The outcome, and the model that was trained last."""
    # Imported here, since the process that plans the trials has no use for torch.
    from autoaug.training.encoder import load_encoder
    from autoaug.training.loop import Trained, train, using_threads

    splits, policy = inputs.splits, inputs.policy(spec.method)
    encoder = load_encoder(inputs.model_folder)
    started = time.monotonic()

    def judged(predictions: list[float], rows: Rows) -> float:
        return score(inputs.metric, truth(rows, splits.classes), predictions)

    def judge(model: "Classifier") -> float:
        rows = splits.validation or splits.train
        return judged(model.predict(rows), rows)

    def trained_on(rows: Rows, seed: int) -> Trained:
        return train(encoder, rows, splits.classes, policy, spec.recipe, seed, judge)

    validation: list[float] = []
    unseen: list[float] = []
    with using_threads(spec.threads):
        if splits.folds and spec.stage != "confirm":
            validation = [0] * len(splits.train)
            for index, fold in enumerate(splits.folds):
                others = sorted(set(range(len(splits.train))) - set(fold))
                trained = trained_on(splits.train.take(others), spec.seed + index)
                for row, prediction in zip(fold, trained.model.predict(splits.train.take(fold)), strict=True):
                    validation[row] = prediction
        else:
            trained = trained_on(splits.train, spec.seed)
            if spec.stage == "confirm":
                # A recorded score is that of the model as a user runs it.
                trained.model.mixed_precision = False
                unseen = trained.model.predict(splits.unseen) if splits.unseen else []
            if splits.validation:
                validation = trained.model.predict(splits.validation)

    read = [splits.train, splits.validation, splits.unseen if unseen else None]
    length = spec.recipe.max_length
    outcome = Outcome(
        score=judged(validation, splits.validation or splits.train) if validation else None,
        validation=tuple(validation),
        unseen=tuple(unseen),
        learned=None if trained.method == spec.method else trained.method,
        steps=trained.steps,
        epoch_steps=trained.epoch_steps,
        truncated=sum(encoder.count_truncated(rows.texts, rows.pairs, length) for rows in read if rows),
        max_length=encoder.length_limit(length),
        seconds=time.monotonic() - started,
    )
    return outcome, trained.model


def work(inputs: Inputs, spec: TrialSpec) -> dict[str, Any]:
    """What a Ray worker calls."""
    return run_trial(inputs, spec)[0].model_dump(mode="json")
