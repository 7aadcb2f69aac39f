"""Choosing an encoder where none was named, by how well its frozen features tell the labels."""

import functools
import random
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache, cached

from autoaug import defaults
from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows
from autoaug.data.tasks.base import Task, Values
from autoaug.edits.settings import Editing
from autoaug.edits.words import Reader
from autoaug.errors import ModelError
from autoaug.runs.evaluation import Evaluation, evaluation_of
from autoaug.runs.plan import Plan
from autoaug.search.planning.budget import has_time_to_label, least_seconds
from autoaug.search.preparing.contest import Contest
from autoaug.search.preparing.recipes import recipes_to_try
from autoaug.search.preparing.sources import within_reach, without_addition
from autoaug.search.preparing.teachers import frozen_features
from autoaug.training.checkpoints import Checkpoint, find_checkpoint
from autoaug.training.ridge import left_out_fits


def shortlist(splits: Splits, named: str | None = None) -> tuple[list[Checkpoint], list[str]]:
    """The encoders that suit the language and can be had, cheapest first, and sentences on that choice."""
    if named:
        return [find_checkpoint(named)], []
    suitable: tuple[str, ...] = defaults.ENGLISH_ENCODERS
    others: tuple[str, ...] = defaults.MULTILINGUAL_ENCODERS
    notes = []
    if not _is_english(_sample(splits)):
        suitable, others = others, suitable
        notes.append("Many of these texts are not in English, so they need a multilingual encoder.")
    errors = []
    for names in (suitable, others):
        found = []
        for name in names:
            try:
                found.append(find_checkpoint(name))
            except ModelError as error:
                errors.append(error)
                notes.append(f"Left out {name}, which is not in the cache and could not be downloaded.")
        if found:
            return found, notes
    raise errors[0]


def with_best_encoder(plan: Plan, splits: Splits) -> Plan:
    """`plan` is for the cheapest candidate. A costlier one takes part only where the time budget has room."""
    evaluation, budget = evaluation_of(within_reach(splits), plan.metric), plan.options.time_budget
    cheapest, *costlier = map(find_checkpoint, plan.candidates)
    affordable = [
        each for each in costlier if not budget or 2 * least_seconds(plan, evaluation, each) <= budget
    ]
    best, notes = probe([cheapest, *affordable], splits)
    recipes = recipes_to_try(plan.options, evaluation, best, Contest(plan.spaces, plan.arms).is_about_text)
    plan = plan.model_copy(update={"model": best.name, "recipes": recipes, "notes": plan.notes + notes})
    is_used = plan.spaces or any(arm.unlabeled for arm in plan.arms.values())
    return _with_teachers(plan, best, evaluation) if "unlabeled" in plan.sources and is_used else plan


def _with_teachers(plan: Plan, own: Checkpoint, evaluation: Evaluation) -> Plan:
    """The model's own encoder, and those that were named or that suit the language."""
    others = [find_checkpoint(name) for name in plan.options.teacher if name != "none"]
    if not plan.options.teacher:
        with suppress(ModelError):  # Offline, the model may be the only encoder.
            others += shortlist(evaluation.splits)[0]
    teachers = list(dict.fromkeys([own, *others]))
    if plan.spaces and not has_time_to_label(plan, evaluation, teachers):
        note = "The time budget is too short to learn from the unlabelled texts, so they are left out."
        sources = tuple(source for source in plan.sources if source != "unlabeled")
        spaces = (without_addition(plan.spaces[0], "unlabeled"), *plan.spaces[1:])
        return plan.model_copy(update={"sources": sources, "spaces": spaces, "notes": (*plan.notes, note)})
    names = tuple(each.name for each in teachers)
    note = f"Learning from {plan.unlabeled:,} unlabelled texts too, with the help of {' and '.join(names)}."
    return plan.model_copy(update={"teachers": names, "notes": (*plan.notes, note)})


def probe(candidates: Sequence[Checkpoint], splits: Splits) -> tuple[Checkpoint, tuple[str, ...]]:
    """The encoder to use, and sentences that say why. Test and held-back rows have no part in it."""
    best, *costlier = candidates
    if not costlier:
        return best, ()
    rows = _sample(splits)
    credits = {each.name: _credits(each, rows, splits.task) for each in candidates}
    for rival in costlier:
        lead = credits[rival.name] - credits[best.name]
        if lead.mean() > lead.std() / np.sqrt(len(lead)):
            best = rival
    scores = ", ".join(f"{name.split('/')[-1]} {each.mean():.2f}" for name, each in credits.items())
    note = (
        f"Chose the encoder {best.name} by a probe on {len(rows):,} labels ({scores}; "
        "a near tie goes to the cheaper). --model names your own."
    )
    return best, (note,)


def _sample(splits: Splits) -> Rows:
    train, more = splits.train, splits.validation or splits.train.take([])
    pairs = None if train.pairs is None else train.pairs + (more.pairs or [])
    rows = Rows(train.texts + more.texts, train.labels + more.labels, pairs)
    # A copy of a left-out row would give its label away. No group is on both sides of a split.
    groups = [(side, group) for side, part in enumerate((train, more)) for group in part.group_ids]
    distinct = list({group: row for row, group in enumerate(groups)}.values())
    count = min(
        len(distinct),
        max(defaults.PROBE_ROWS, defaults.PROBE_ROWS_A_CLASS * len(splits.task.classes)),
        defaults.MOST_PROBE_ROWS,
    )
    return rows.take(random.Random(0).sample(distinct, count))


def _is_english(rows: Rows) -> bool:
    reader = Reader(Editing(), None)

    def is_foreign(text: str) -> bool:
        # A script without spaces gives the lexicon no words to judge.
        letters = [letter.isascii() for letter in text if letter.isalpha()]
        return 2 * sum(letters) < len(letters) or not reader.knows_language(reader.split(text))

    return sum(map(is_foreign, rows.texts)) < defaults.FOREIGN_SHARE * len(rows)


# Each arm of a grid asks about the same rows.
@cached(LRUCache(128), key=lambda checkpoint, rows, task: (checkpoint, rows.fingerprint, task))
def _credits(checkpoint: Checkpoint, rows: Rows, task: Task) -> Values:
    """For each row, how well a ridge regression on all the others predicts it, at most 1."""
    features = frozen_features(checkpoint, rows, task, Recipe(steps=0, head="logistic")).astype(np.float64)
    return task.probe_credits(task.truth(rows.labels), functools.partial(left_out_fits, features))
