"""What a user should know of a finished run, beyond its figures."""

from collections.abc import Iterator

from autoaug.policy.methods import text_operations
from autoaug.runs.plan import Plan
from autoaug.runs.summary import CONTROL, RUNNER_UP, WINNER_OF, ArmDetails, Summary
from autoaug.runs.trials import Trial
from autoaug.search.trials.inputs import Inputs


def notes_on(
    plan: Plan,
    inputs: Inputs,
    trials: list[Trial],
    summary: Summary,
    arms: dict[str, ArmDetails],
    only_guesses: bool,
) -> Iterator[str]:
    yield from max(
        (trial.outcome for trial in trials if trial.outcome), key=lambda each: each.truncated
    ).notes
    if len(plan.recipes) > 1 and (control := arms.get(CONTROL)):
        recipe = control.recipe
        is_shorter = plan.folds and recipe.on_a_fold != recipe
        on_a_fold = f" A fold has fewer rows, and takes {recipe.fold_steps} steps." if is_shorter else ""
        yield f"Plain training: {recipe.in_words}.{on_a_fold}"
    if failures := [trial.failure for trial in trials if trial.failure]:
        yield f"{len(failures)} of {len(trials)} trials failed, the first with: {failures[0]}"
    if plan.options.time_budget and any(trial.skipped for trial in trials):
        tried = summary.trials.finished + summary.trials.pruned
        yield (
            f"The time budget cut this search short. It tried {tried} of {plan.trials} policies. "
            f"To run the rest: autoaug resume {plan.id} --trials {plan.trials}"
        )
    if (budget := plan.options.time_budget) and summary.seconds > budget:
        yield "The search ran past its time budget, since the trials that a verdict needs took that long."
    if plan.chose_arms:
        yield (
            "This policy was chosen on some of these rows, which flatters it, so it can't earn `helps` here. "
            "Its search's verdict allows for that; --test gives a fresh one."
        )
    if only_guesses:
        yield (
            "The policy scores no better than giving every row the commonest tags, so it can't earn `helps`. "
            "Check the labels, or label more rows."
        )
    if summary.gain_of == RUNNER_UP and summary.gain and summary.gain.low > 0:
        yield "That policy lost on the validation rows and won on these, so its gain is not called reliable."
    if (winner := arms.get(WINNER_OF["text"])) and text_operations(winner.method):
        rows = inputs.splits.train
        if (share := inputs.policy(winner.method).changeable_share(rows.texts, rows.pairs)) < 0.9:
            yield f"The winner can change {share:.0%} of the training rows."
    if WINNER_OF["dnd"] in arms and CONTROL in arms:
        yield from _on_dnd(summary, arms)


def _on_dnd(summary: Summary, arms: dict[str, ArmDetails]) -> Iterator[str]:
    dnd, text = summary.arms[WINNER_OF["dnd"]], summary.arms[WINNER_OF["text"]]
    if arms[CONTROL].recipe.steps == 0:
        yield "DND can't train a frozen encoder, so it took the best other recipe and has no gain."
    elif dnd.gain and dnd.gain.mean < 0:
        yield (
            f"DND lost to plain training by {-100 * dnd.gain.mean:.1f} points on the {summary.measured_on} "
            "rows, so there is no reason to use it on this data."
        )
    elif summary.gain_of != WINNER_OF["dnd"] and (dnd.validation or 0.0) > (text.validation or 0.0):
        yield (
            "DND scored higher than the winner on validation. Its alias is best-dnd. It acts on "
            "embeddings, so it needs the PyTorch or Trainer adapter in place of `augment`."
        )
