"""A finished run, as a short table and a verdict."""

from typing import TYPE_CHECKING

from autoaug.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from autoaug.runs.summary import Summary


def say_summary(summary: "Summary", as_json: bool) -> None:
    from autoaug.data.wording import label_use
    from autoaug.runs.summary import CONTROL, duration

    if as_json:
        say_json(summary.model_dump(mode="json"))
        return
    seeds = (
        f"mean of {summary.seeds} fresh seeds" if summary.seeds else "each fold's winner chosen on the others"
    )
    say(f"\n{summary.dataset} with {summary.model}, {summary.metric} ({seeds})")
    _say_arms(summary)
    say(f"\n{summary.sentence}")
    say(f"Verdict: {summary.verdict or 'none'}")
    if summary.gain_of and summary.gain != summary.arms[summary.gain_of].gain:
        say("The verdict also lets each fold choose among the arms, so it can differ from every row above.")
    elif summary.gain_of not in (None, "searched", "policy"):
        say(f"That is the gain of {summary.gain_of}, the augmenting arm with the best validation score.")
    if summary.winner == CONTROL:
        say("No text policy beat the control on validation, so the searched policy leaves rows as they are.")
    for line in summary.notes:
        say(line)
    say(f"Used {label_use(summary.labels, summary.folds)}.")
    trials = f"{summary.trials.finished} policy trials, " if summary.trials.finished else ""
    say(f"Run {summary.run}: {trials}{duration(summary.seconds)}.")
    if summary.policy:
        say(f"\nPublished {', '.join(f'{ref} ({arm})' for arm, ref in sorted(summary.published.items()))}.")
        for line in summary.loading_lines:
            say(f"    {line}")


def _say_arms(summary: "Summary") -> None:
    arms = {name: arm for name, arm in summary.arms.items() if arm.validation is not None}
    columns = {"validation": [arm.validation for arm in arms.values()]}
    if summary.measured_on != "cross-validated":
        columns[str(summary.measured_on)] = [arm.metrics[summary.metric] for arm in arms.values()]
    if summary.metric == "balanced-accuracy":  # It can hide a class that is never found.
        columns["geometric mean"] = [arm.metrics["geometric-mean"] for arm in arms.values()]
    rows = [
        [name, *(f"{score:.3f}" for score in scores), arm.steps, arm.gain.in_words if arm.gain else ""]
        for (name, arm), *scores in zip(arms.items(), *columns.values(), strict=True)
    ]
    say_table(["arm", *columns, "steps", "gain (95% interval)"], rows)
