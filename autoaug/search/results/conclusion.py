"""The end of a run: its summary and details, and its winners in the registry."""

from autoaug.errors import FailedTrialsError
from autoaug.policy.methods import Method
from autoaug.runs.folder import RunFolder
from autoaug.runs.summary import WINNER_OF, Details, Example, Summary
from autoaug.search.planning.standings import Standings
from autoaug.search.results.findings import Findings
from autoaug.search.results.notes import notes_on
from autoaug.search.results.publishing import publish
from autoaug.search.results.reviewing import review_labels
from autoaug.search.results.sources import findings_on_sources
from autoaug.search.trials.inputs import Inputs

_EXAMPLES = 12


def conclude(folder: RunFolder, standings: Standings, inputs: Inputs, seconds: float) -> Summary:
    plan, trials, findings = standings.plan, list(standings.trials.values()), Findings(standings)
    if findings.subject is None:
        cause = next(trial.failure for trial in trials if trial.failure)
        raise FailedTrialsError(f"Too many trials of {plan.id} failed, the first with: {cause}")
    outline, winner = folder.outline(plan, trials), findings.results.get(WINNER_OF["text"])
    arms = {name: findings.arm(name) for name in findings.results}
    summary = outline.model_copy(
        update={
            "arms": outline.arms | arms,
            "winner": winner and winner.name,
            "gain": findings.gain,
            "gain_of": findings.subject,
            "measured_on": standings.evaluation.measured_on,
            "seeds": arms[findings.subject].seeds,
            "verdict": findings.verdict,
            "robust_to": plan.options.robust_to,
            "seconds": seconds,
            **findings_on_sources(standings, findings),
        }
    )
    details = {name: findings.details(name) for name in findings.results}
    examples = _examples(inputs, details[findings.subject].method)
    folder.write(
        Details(arms=details, class_rows=findings.class_rows, examples=examples, examples_of=findings.subject)
    )
    summary = summary.model_copy(
        update={"notes": tuple(notes_on(plan, inputs, trials, summary, details, findings.only_guesses))}
    )
    folder.write(review_labels(standings.evaluation, trials, findings, summary))
    summary = publish(plan, inputs, summary, details)
    folder.write(summary)
    return summary


def _examples(inputs: Inputs, method: Method) -> tuple[Example, ...]:
    """Rows that this very policy adds: edited copies, and a few of those that it makes from nothing."""
    rows = inputs.splits.train.take(range(min(len(inputs.splits.train), 100)))
    made = inputs.policy(method).augment(
        rows.texts, rows.labels, pairs=rows.pairs, classes=inputs.splits.task, text_only=True
    )
    edited, new = {}, {}
    for text, source, operation, label in zip(made.texts, made.source, made.ops, made.labels, strict=True):
        if source is None:
            new[text] = Example(original="", edited=text, operation=operation, label=label)
        elif operation and text != rows.texts[source]:
            edited[source] = Example(
                original=rows.texts[source], edited=text, operation=operation, label=label
            )
    shown = list(new.values())[: max(_EXAMPLES - len(edited), _EXAMPLES // 4)]
    return (*list(edited.values())[: _EXAMPLES - len(shown)], *shown)
