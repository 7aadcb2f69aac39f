"""Training on a user's extra rows and unlabelled texts, besides the labelled ones."""

import math
from collections.abc import Callable

import torch

from autoaug import defaults
from autoaug.config.recipe import Recipe
from autoaug.data.rows import Rows
from autoaug.data.tasks import Task
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.labels import match
from autoaug.policy.policy import Policy
from autoaug.policy.sources import GivenRows
from autoaug.training.committee import Committee, Opinion, vote_for
from autoaug.training.encoder import Encoder
from autoaug.training.loop import Judge, Trained, train
from autoaug.training.pool import Pool
from autoaug.training.pseudo_labels import PseudoLabelledRows


def train_with_sources(
    encoder: Encoder,
    rows: Rows,
    task: Task,
    policy: Policy,
    recipe: Recipe,
    seed: int,
    judge: Judge | None = None,
    extra: Rows | None = None,
    pool: Pool | None = None,
) -> Trained:
    """The policy says which of the two it uses. Only the last model is shown to `judge`."""
    added = extra_rows(policy, extra, task, len(rows))
    if not (pool and (settings := policy.method.unlabeled)):
        return train(encoder, rows, task, policy, recipe, seed, judge, added)

    task = task.fitted(rows.labels)
    own = policy.augment(rows.texts, rows.labels, pairs=rows.pairs, classes=task, text_only=True)
    committee, steps = Committee(pool, task, own + added), recipe.steps_in_all(len(rows), len(own))
    vote, teacher = 0.0, None
    if steps:
        short = _for_steps(recipe, steps * defaults.SCORING_SHARE_OF_STEPS)
        vote = vote_for(
            _lead(lambda half: train(encoder, half, task, policy, short, seed), committee, rows, task)
        )
    if vote >= defaults.LEAST_VOTE:
        model = train(encoder, rows, task, policy, _for_steps(recipe, steps), seed, added=added).model
        teacher = model.logits(committee.texts.texts, committee.texts.pairs).cpu()
    guessed = pseudo_labelled(policy, committee.opinion(teacher, vote), task, len(rows))
    longer = min(settings.steps_factor, 1 + sum(guessed.weights) / len(rows))
    return train(encoder, rows, task, policy, recipe.lengthened(longer), seed, judge, added + guessed)


def extra_rows(policy: Policy, extra: Rows | None, task: Task, originals: int) -> AugmentedRows:
    if not (extra and policy.method.extra_rows):
        return AugmentedRows(classes=task.classes)
    return policy.extra_rows(extra.texts, extra.labels, pairs=extra.pairs, originals=originals, classes=task)


def pseudo_labelled(policy: Policy, opinion: Opinion, task: Task, originals: int) -> AugmentedRows:
    given = GivenRows(labelling=match([], None, task, batch=False), originals=originals)
    return PseudoLabelledRows(policy.record, opinion).rows(given)


def _for_steps(recipe: Recipe, steps: float) -> Recipe:
    """With no early stop, which would show a teacher the rows that score its student."""
    return recipe.model_copy(update={"steps": math.ceil(steps), "epochs": None, "patience": None})


def _lead(trained_on: Callable[[Rows], Trained], committee: Committee, rows: Rows, task: Task) -> float:
    """Of the fine-tuned model over the frozen head. Each learns from half the rows, and scores the rest."""
    strata, groups = task.strata(rows.labels), rows.group_ids
    in_order = dict.fromkeys(groups[row] for row in sorted(range(len(rows)), key=strata.__getitem__))
    side = {group: place % 2 for place, group in enumerate(in_order)}
    halves = [[row for row in range(len(rows)) if side[groups[row]] == half] for half in (0, 1)]
    if not all(halves):
        return 0.0
    ours, theirs = [], []
    for scored, taught in (halves, halves[::-1]):
        others = rows.take(scored)
        ours.append(trained_on(rows.take(taught)).model.logits(others.texts, others.pairs).cpu())
        theirs.append(committee.held_out_logits(taught, scored))
    true = task.truth(rows.take(halves[0] + halves[1]).labels)
    first, second = (
        task.smooth_score(task.metrics[0], true, task.predictions(logits), task.hedges(logits))
        for logits in map(torch.cat, (ours, theirs))
    )
    return first - second
