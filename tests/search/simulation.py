"""Whole runs without Ray or torch: the real planner, log and statistics, around made-up predictions."""

import time
import zlib
from contextlib import nullcontext

import numpy as np

from autoaug.api.progress import Display
from autoaug.api.settings import search_options
from autoaug.data.loading import load_splits
from autoaug.runs.folder import RunFolder, runs_root
from autoaug.runs.plan import Plan
from autoaug.runs.trials import TrialSpec
from autoaug.search.cluster import Slots
from autoaug.search.preparing.contest import search_contest
from autoaug.search.preparing.encoders import with_best_encoder
from autoaug.search.preparing.plans import make_inputs, make_plan
from autoaug.search.running import Runs
from autoaug.search.session import Ready


def planned(dataset, **options):
    asked = search_options(options)
    splits = load_splits(dataset, asked.data, asked.seed)
    return with_best_encoder(make_plan(dataset, splits, asked, search_contest(asked)), splits), splits


def prepare(dataset, model, **options):
    plan, splits = planned(dataset, model=model, **options)
    plan = plan.model_copy(update={"name": options.get("name", "simulated")})
    folder = RunFolder(runs_root() / plan.id)
    folder.write(plan)
    return folder, make_inputs(plan, splits, None)


def guessing(skill):
    """A trial that gets each row right with the chance `skill(spec)`, and alike for the same trial."""

    def result(inputs, spec):
        splits, evaluation = inputs.splits, inputs.evaluation
        random = np.random.default_rng(zlib.crc32(f"{spec.key} {spec.seed}".encode()))

        def guess(rows):
            true = splits.task.truth(rows.labels)
            return np.where(
                random.random(len(true)) < skill(spec), true, (true + 1) % len(splits.task.classes)
            ), true

        scored = splits.validation if spec.final else evaluation.rows.take(evaluation.scored_rows(spec.fold))
        predicted, true = guess(scored) if scored else ([], None)
        per_epoch = spec.recipe.steps_in_epoch(100, 100 * (1 + getattr(spec.method, "copies", 0)))
        return {
            "score": float(np.mean(predicted == true)) if scored else None,
            "validation": list(map(int, predicted)),
            "unseen": guess(splits.unseen)[0].tolist() if spec.final else [],
            "steps": spec.recipe.epochs * per_epoch if spec.recipe.epochs else spec.recipe.steps,
            "epoch_steps": per_epoch,
            "truncated": 0,
            "max_length": 128,
            "seconds": 1.0,
        }

    return result


def drive(folder, inputs, trial, slots=2, order=0, stop_after=None):
    """Run until done, or until `stop_after` trials have ended. `order` seeds the order in which they end."""
    folder.reopen()
    ready = Ready(folder, folder.read(Plan), inputs, time.monotonic())
    runs = Runs([nullcontext(ready)], Slots(slots, 1), None, Display(quiet=True), ship_model=False)
    random, running, ended = np.random.default_rng(order), [], 0
    while ended != stop_after:
        while len(running) < slots and (work := runs.next_work()):
            running.append(work)
        if not running:
            break
        work = running.pop(random.integers(len(running)))
        ended += 1
        try:
            result = trial(inputs, TrialSpec.model_validate(work.config))
        except (MemoryError, FloatingPointError) as error:
            runs.failed(work, f"{type(error).__name__}: {error}")
        else:
            runs.succeeded(work, result)
    return folder.summary()
