"""A finished run: what happened, what to do next, and a short table."""

from pathlib import Path
from typing import TYPE_CHECKING

from autoaug.cli.output import say, say_json, say_table, say_wrapped

if TYPE_CHECKING:
    from autoaug.report.result import Result
    from autoaug.runs.summary import Summary


def say_summary(summary: "Summary", as_json: bool) -> None:
    if as_json:
        say_json(summary.model_dump(mode="json"))
        return

    from autoaug.data.wording import label_use
    from autoaug.report.opening import opening
    from autoaug.report.result import Result
    from autoaug.runs.folder import RunFolder
    from autoaug.runs.summary import duration

    result = Result.read(RunFolder(Path(summary.folder)))
    say()
    say_wrapped(summary.sentence)
    for paragraph in opening(result):
        say_wrapped(paragraph.text)
        for item in paragraph.items:
            say_wrapped(item, bullet="  - ")
        if paragraph.code:
            say(f"\n{paragraph.code}")  # Python can't be pasted with an indent.
        say()
    say(f"What was compared, by {summary.metric} on {summary.dataset} with {summary.model}:")
    _say_entries(result)
    say(f"\nVerdict: {summary.verdict or 'none'}")
    for line in summary.notes:
        say_wrapped(line)
    trials = f"{summary.trials.in_words}, " if summary.trials.finished else ""
    say_wrapped(f"Used {label_use(summary.labels, summary.folds)}.")
    say_wrapped(f"Run {summary.run}: {trials}{duration(summary.seconds)}.")


def _say_entries(result: "Result") -> None:
    from autoaug.registry.result_words import gain_in_points

    summary, entries = result.summary, result.entries
    arms = [entry.arm for entry in entries]
    columns = {"validation": [arm.validation for arm in arms]}
    if result.plan.spaces:  # An evaluation chooses no winner.
        columns["smooth"] = [arm.smooth_score for arm in arms]
    if summary.measured_on != "cross-validated" or summary.robust_to:
        columns["clean" if summary.robust_to else str(summary.measured_on)] = list(map(result.score_of, arms))
    columns[f"with {summary.robust_to}"] = [arm.noised for arm in arms]
    if summary.metric == "balanced-accuracy":  # It can hide a class that is never found.
        columns["geometric mean"] = [arm.metrics["geometric-mean"] for arm in arms]
    columns = {name: scores for name, scores in columns.items() if None not in scores}
    rows = [
        [
            entry.name + " (winner)" * entry.is_winner,
            *(f"{score:.3f}" for score in scores),
            gain_in_points(entry.arm.gain) if entry.arm.gain else "",
        ]
        for entry, *scores in zip(entries, *columns.values(), strict=True)
    ]
    say_table(["training", *columns, "gain (95% interval)"], rows)
    meanings = {entry.name: entry.meaning for entry in entries}
    if summary.robust_to:
        meanings["validation"] = f"each row counts twice, once clean and once with {summary.robust_to}"
    if "smooth" in columns:
        meanings["smooth"] = "the score that chose the winner, in which a close call gets part of the credit"
    for name, meaning in meanings.items():
        if meaning:
            say_wrapped(f"{name}: {meaning}.", bullet="  ")
