"""Train a model with a policy."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autoaug.api.rows_out import checked_rows_file, write_rows
from autoaug.api.settings import File, as_found, options_among
from autoaug.config.files import validated
from autoaug.config.recipe import Recipe
from autoaug.data.columns.names import is_invented
from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows
from autoaug.errors import ModelError
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance
from autoaug.registry.loading import load
from autoaug.registry.references import PolicyReference
from autoaug.runs.plan import Plan
from autoaug.runs.trials import Outcome
from autoaug.search.preparing.contest import policy_contest
from autoaug.search.preparing.encoders import with_best_encoder
from autoaug.search.preparing.plans import make_inputs, make_plan
from autoaug.search.preparing.recipes import layers_to_freeze, steps_for
from autoaug.search.preparing.sources import new_sources, within_reach
from autoaug.search.trials.inputs import Inputs
from autoaug.search.trials.trial import train_final
from autoaug.storage import home
from autoaug.training.card import Card
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.model_folder import check_room
from autoaug.training.onnx_export import check_onnx_is_installed
from autoaug.training.seen_rows import remember

if TYPE_CHECKING:
    from autoaug.api.held_out import HeldOut
    from autoaug.training.loop import Trained


@dataclass(frozen=True)
class Saved:
    folder: Path
    card: Card
    notes: tuple[str, ...]
    rows_file: Path | None = None


def train_model(
    reference: PolicyReference | Policy,
    dataset: Any,
    output: File,
    *,
    onnx: bool = False,
    rows_out: File | None = None,
    dnd_mode: str | None = None,
    n: int | None = None,
    model: File | None = None,
    metric: str | None = None,
    seed: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    group: str | None = None,
    validation: File | None = None,
    test: File | None = None,
    unlabeled: File | Sequence[str] | None = None,
    teacher: File | Sequence[File] | None = None,
    extra_rows: Any = None,
    folds: int | None = None,
    shots: int | None = None,
    imbalance: float | None = None,
    largest_class: int | None = None,
    validation_rows: float | None = None,
    task: str | None = None,
    encoding: str | None = None,
    protect: str | Sequence[str] | None = None,
    describe: Mapping[Any, str] | None = None,
    synonyms: File | None = None,
    protections: bool | None = None,
    editor: str | None = None,
    masked_lm: File | None = None,
    translator: Mapping[str, str] | None = None,
    recipe: File | Mapping[str, Any] | Recipe | None = None,
    max_length: int | None = None,
    sampling: str | None = None,
    device: str | None = None,
    cpus_per_trial: int | None = None,
    registry: File | None = None,
    on_note: Callable[[str], object] | None = None,
) -> Saved:
    """Train a model with a policy and its recipe, and save it for `transformers.pipeline` and `predict`.

    The model and the columns are the policy's own unless you name others. On the data that the policy was
    found on, so are the subset and the seed, which gives the recorded score. Its confidences are
    calibrated on the validation rows, or else by training on the folds as well.

    Args:
        reference: The policy: `name@alias`, a JSON file, `builtin:eda` or a loaded one.
        dataset: The rows, in any form that `run_search` takes. The other options are also as there.
        output: A new or empty folder, or an earlier model's.
        onnx: Also write `model.onnx` into the folder. This needs the extra `onnx`.
        rows_out: A file to write the training rows to, each with its origin, weight and soft label.
        dnd_mode: "learn", "frozen" or "replay": how a DND policy is applied.
        on_note: Is called with each of the result's `notes` as it arises. `print` shows them.
    """
    given, folder = options_among(locals()), Path(output).expanduser().absolute()
    check_room(folder)
    if onnx:
        check_onnx_is_installed()
    read_files = [dataset, reference, validation, test, unlabeled, extra_rows, synonyms, recipe]
    rows_file = None if rows_out is None else checked_rows_file(rows_out, read_files, folder)
    policy = load(reference, given.registry)
    asked, read, splits = as_found(policy, dataset, given)
    if (found := policy.record.provenance) and asked.recipe is None:
        asked = asked.model_copy(update={"recipe": _carried_over(found, splits, asked.model or found.model)})
    contest = policy_contest(policy, dnd_mode, new_sources(given, splits, found))
    plan = with_best_encoder(make_plan(dataset, splits, asked, contest), splits)
    notes: list[str] = []

    def tell(*sentences: str) -> None:
        for sentence in sentences:
            notes.append(sentence)
            if on_note:
                on_note(sentence)

    tell(*plan.notes)  # Before the long wait, since one may say that the file lacks what the policy needs.
    inputs = make_inputs(plan, splits, policy.lexicon)
    outcome, trained, held_out = _train(inputs, plan, tell)
    scores = {} if outcome.score is None else {"validation": outcome.score}
    if splits.unseen:
        unseen = splits.task.score(plan.metric, splits.task.truth(splits.unseen.labels), outcome.unseen)
        scores["test" if splits.test else "held_back"] = unseen
    record = policy.record
    card = Card(
        classes=splits.task.classes,
        pairs=splits.train.pairs is not None,
        columns={role: column for role, column in read.columns.items() if not is_invented(column)},
        label_shape=splits.task.shape,
        tag_threshold=0.5 if splits.task.has_threshold else None,
        policy=f"{record.name}@{record.version}" if record.version else record.name or "unpublished",
        model=plan.model,
        recipe=plan.recipes[0].model_dump(mode="json"),
        seed=plan.seeds[0],
        labels=plan.labels,
        added=Counter(origin for origin in trained.rows.origins if origin != "original"),
        metric=plan.metric,
        scores=scores,
        cross_validated=held_out.fold_score() if held_out and splits.folds else None,
        calibration=held_out and held_out.calibration(),
    )

    from autoaug.training.saving import save_model

    card = save_model(trained.model, card, folder, splits.train, onnx)
    if rows_file:
        write_rows(rows_file, trained.rows, splits.task)
    if 0 < (guessed := card.added.get("pseudo-label", 0)) < plan.unlabeled:
        tell(
            f"It kept {guessed:,} of the {plan.unlabeled:,} unlabelled texts. Those unlike the labelled ones "
            "are dropped, and a policy may keep only the surest guesses."
        )
    tell(*outcome.notes, *_remember(card, trained.rows))
    if not card.readme:
        tell(f"The README.md in {folder} is your own, so it was kept and no model card was written.")
    return Saved(folder, card, tuple(notes), rows_file)


def _train(
    inputs: Inputs, plan: Plan, tell: Callable[[str], None]
) -> tuple[Outcome, "Trained", "HeldOut | None"]:
    import torch

    from autoaug.api.held_out import HeldOut
    from autoaug.training.calibration import saved_logits
    from autoaug.training.loop import using_threads

    method, recipe, held_out = plan.arms["policy"], plan.recipes[0], None
    evaluation, splits = inputs.evaluation, inputs.splits
    try:
        # Folds calibrate a classifier. To a model of scores they give only a score, which it may have anyway.
        if not evaluation.final_training_validates and (splits.task.has_classes or not splits.unseen):
            tell("There are no validation rows, so it first cross-validates, to see how often it is right.")
            held_out = HeldOut.from_folds(inputs, method, recipe, plan.search_seed, tell)
            tell("Training the model itself, on all the training rows.")
        # Only scored rows have a recorded score to match, which takes the recorded number of threads.
        with using_threads((splits.unseen and plan.options.cpus_per_trial) or torch.get_num_threads()):
            outcome, trained = train_final(inputs, method, recipe, plan.seeds[0])
    except FloatingPointError as error:
        raise ModelError(f"Training failed: {error}. Lower the recipe's learning_rate.") from None
    if evaluation.final_training_validates:
        held_out = HeldOut(evaluation, evaluation.rows, saved_logits(trained.model, evaluation.rows))
    return outcome, trained, held_out


def _remember(card: Card, rows: AugmentedRows) -> list[str]:
    """For `score`. A model that guessed a text's label has not seen the true one."""
    labelled = [row for row, origin in enumerate(rows.origins) if origin != "pseudo-label"]
    try:
        remember(card, Rows(rows.texts, rows.labels, rows.pairs if card.pairs else None).take(labelled))
    except OSError as error:
        return [f"Can't write to {home()} ({error.strerror}), so `score` won't know this model's rows."]
    return []


def _carried_over(found: Provenance, splits: Splits, model: str) -> Recipe:
    """The policy's recipe, with its steps and frozen layers fitted to these rows and this model."""
    recipe = dict(found.recipe)
    if recipe.get("steps"):
        recipe["steps"] = round(
            recipe["steps"] * steps_for(len(splits.train)) / steps_for(found.labels["train"])
        )
    if recipe.get("frozen_layers") and (checkpoint := find_checkpoint(model)).name != found.model:
        recipe["frozen_layers"] = layers_to_freeze(checkpoint.layers)
    if not within_reach(splits).unlabeled:
        recipe["self_training"] = None
    recipe |= splits.task.recipe_needs
    if not splits.task.unit_features:
        recipe["pooling"] = recipe.get("pooling", "mean").removeprefix("unit-")
    return validated(Recipe, recipe, "The policy's recipe")
