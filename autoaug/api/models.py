"""Train a model with a policy, and label texts with it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoaug.api.setups import as_found, search_options
from autoaug.api.streaming import File
from autoaug.config.files import validated
from autoaug.config.recipe import Recipe
from autoaug.data.rows import Splits
from autoaug.errors import ModelError
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance
from autoaug.registry.loading import load
from autoaug.registry.references import PolicyReference
from autoaug.runs.trials import TrialSpec
from autoaug.search import preparing
from autoaug.search.control import layers_to_freeze, steps_for
from autoaug.search.trial import run_trial
from autoaug.training.card import CARD, Card
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.metrics import score, truth


@dataclass(frozen=True)
class Saved:
    folder: Path
    card: Card
    notes: tuple[str, ...]


def train_model(
    reference: PolicyReference | Policy,
    dataset: Any,
    output: File,
    *,
    dnd_mode: str | None = None,
    **options: Any,
) -> Saved:
    """Fit a policy with its recipe, and save a folder that `transformers.pipeline` and `predict` load."""
    folder = Path(output).expanduser().absolute()
    _check_room(folder)
    policy = load(reference, options.get("registry"))
    given = search_options(options)
    asked, read, splits = as_found(policy, dataset, given)
    if (found := policy.record.provenance) and asked.recipe is None:
        asked = asked.model_copy(update={"recipe": _carried_over(found, splits, asked.model or found.model)})
    # A search has weighed self-training. Any other recipe takes it up where there are unlabelled texts.
    recorded = found if given.recipe is None else None
    contest = preparing.policy_contest(policy, dnd_mode)
    plan, checkpoint = preparing.plan_with_encoder(dataset, splits, asked, contest)
    inputs = preparing.make_inputs(plan, splits, checkpoint, policy.lexicon)

    import torch

    from autoaug.training.saving import save_model

    spec = TrialSpec(
        key="train",
        stage="confirm",
        contender="policy",
        method=contest.arms["policy"],
        recipe=plan.recipes[0] if recorded else max(plan.recipes, key=lambda each: bool(each.self_training)),
        seed=plan.seeds[0],
        # Only scored rows have a recorded score to match, which takes the recorded number of threads.
        threads=(splits.unseen and asked.cpus_per_trial) or torch.get_num_threads(),
    )
    try:
        outcome, model = run_trial(inputs, spec)
    except FloatingPointError as error:
        raise ModelError(f"Training failed: {error}. Lower the recipe's learning_rate.") from None
    scores = {} if outcome.score is None else {"validation": outcome.score}
    if splits.unseen:
        unseen = score(plan.metric, truth(splits.unseen, splits.classes), outcome.unseen)
        scores["test" if splits.test else "held_back"] = unseen
    record = policy.record
    card = Card(
        classes=splits.classes,
        pairs=splits.train.pairs is not None,
        columns=read.columns,
        policy=f"{record.name}@{record.version}" if record.version else record.name or "unpublished",
        model=plan.model,
        recipe=spec.recipe.model_dump(mode="json"),
        seed=spec.seed,
        labels=plan.labels,
        metric=plan.metric,
        scores=scores,
    )
    save_model(model, card, folder)
    notes = [*plan.notes, *outcome.notes]
    if not spec.recipe.self_training:
        if splits.unlabeled:
            notes.append("This policy's recipe does not self-train, so --unlabeled was not used.")
        elif recorded and recorded.recipe.get("self_training"):
            notes.append("This policy's recorded scores came with self-training, which needs --unlabeled.")
    return Saved(folder, card, tuple(notes))


def _carried_over(found: Provenance, splits: Splits, model: str) -> Recipe:
    """The policy's recipe, with its steps and frozen layers fitted to these rows and this model."""
    recipe = dict(found.recipe)
    if recipe.get("steps"):
        recipe["steps"] = round(
            recipe["steps"] * steps_for(len(splits.train)) / steps_for(found.labels["train"])
        )
    if recipe.get("frozen_layers") and (checkpoint := find_checkpoint(model)).name != found.model:
        recipe["frozen_layers"] = layers_to_freeze(checkpoint.layers)
    if not splits.unlabeled:
        recipe["self_training"] = None
    if splits.task == "regression":
        recipe |= {"loss": "task", "sampling": "shuffled"}
        if recipe.get("pooling") == "unit-mean":
            recipe["pooling"] = "mean"
    return validated(Recipe, recipe, "The policy's recipe")


def _check_room(folder: Path) -> None:
    try:
        if folder.exists() and any(folder.iterdir()) and not (folder / CARD).exists():
            raise ModelError(f"{folder} holds other files, which could be lost. Name a new folder with -o.")
        with tempfile.TemporaryFile(dir=next(place for place in (folder, *folder.parents) if place.exists())):
            pass
    except OSError as error:
        raise ModelError(f"Can't save a model in {folder}: {error.strerror}. Name another with -o.") from None
