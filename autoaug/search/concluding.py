"""The end of a run: its summary, and its winners in the registry."""

import importlib.metadata
from collections.abc import Iterator
from datetime import UTC, datetime

from autoaug.data.options import DRAWING, READING
from autoaug.errors import FailedTrialsError
from autoaug.policy.methods import Family, Method, family, needs_lexicon, text_operations
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance, Scores
from autoaug.registry.describing import loading_lines
from autoaug.registry.store import Publication, Registry
from autoaug.runs.findings import Findings
from autoaug.runs.folder import RunFolder
from autoaug.runs.intervals import verdict_on
from autoaug.runs.plan import Plan
from autoaug.runs.standings import Standings
from autoaug.runs.summary import CONTROL, WINNER_OF, Arm, ArmDetails, Details, Example, Summary
from autoaug.runs.trials import Trial
from autoaug.search.preparing import full_scope, trial_count
from autoaug.search.trial import Inputs

ALIAS_OF: dict[Family, str] = {"text": "best", "dnd": "best-dnd", "perturbation": "best-perturbation"}
_LIBRARIES = ("autoaug", "torch", "transformers", "tokenizers", "ray", "optuna", "hyperopt", "nltk")
_EXAMPLES = 12


def conclude(folder: RunFolder, plan: Plan, inputs: Inputs, trials: list[Trial], seconds: float) -> Summary:
    findings = Findings(Standings(plan, trials), inputs.splits)
    if not findings.answered:
        cause = next(trial.failure for trial in trials if trial.failure)
        raise FailedTrialsError(f"Too many trials of {plan.id} failed, the first with: {cause}")
    gain, outline = findings.gain, folder.outline(plan, trials)
    verdict = gain and verdict_on(gain)
    winner = findings.entries.get(WINNER_OF["text"])
    summary = outline.model_copy(
        update={
            "arms": outline.arms | {name: findings.arm(name) for name in findings.entries},
            "winner": winner and winner.name,
            "gain": gain,
            "gain_of": findings.leader,
            "measured_on": findings.measured_on,
            "seeds": len(plan.seeds) if plan.confirms else 0,
            "verdict": "no-reliable-gain" if plan.chose_arms and verdict == "helps" else verdict,
            "seconds": seconds,
        }
    )
    arms = {name: findings.details(name) for name in findings.entries}
    likeliest = [name for name in (WINNER_OF["text"], findings.leader, *arms) if name in arms]
    shown = next((name for name in likeliest if text_operations(arms[name].method)), None)
    examples = _examples(inputs, arms[shown].method) if shown else ()
    folder.write(Details(arms=arms, class_rows=findings.class_rows, examples=examples, examples_of=shown))

    publications = _publish(plan, inputs, summary, arms)
    published = {arm: publication.reference for arm, publication in publications.items()}
    notes = [*_notes(plan, inputs, trials, summary, arms), *(each.note for each in publications.values())]
    summary = summary.model_copy(update={"published": published, "notes": tuple(filter(None, notes))})
    if published:
        arm, reference = list(published.items())[-1]
        lines = loading_lines(inputs.policy(arms[arm].method).record, reference, plan.options.registry)
        summary = summary.model_copy(update={"policy": reference, "loading_lines": tuple(lines)})
    folder.write(summary)
    return summary


def _publish(
    plan: Plan, inputs: Inputs, summary: Summary, arms: dict[str, ArmDetails]
) -> dict[str, Publication]:
    """The first space goes last, so that the bare name means its winner."""
    publications = {}
    for space in reversed(plan.spaces):
        if plan.name and (arm := WINNER_OF[space.family]) in arms:
            policy = inputs.policy(arms[arm].method)
            lexicon = policy.lexicon if needs_lexicon(policy.method) else None
            facts = {
                "lexicon": lexicon and lexicon.digest,
                "provenance": _provenance(plan, inputs, summary, arm, arms[arm]),
            }
            stored = Policy(policy.record.model_copy(update=facts), lexicon)
            publications[arm] = Registry(plan.options.registry).publish(
                plan.name, stored, ALIAS_OF[space.family]
            )
    return publications


def _provenance(plan: Plan, inputs: Inputs, summary: Summary, name: str, details: ArmDetails) -> Provenance:
    arm, control, splits = summary.arms[name], summary.arms.get(CONTROL, Arm()), inputs.splits
    gain = summary.gain if name == summary.gain_of else arm.gain
    return Provenance(
        run=plan.id,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        dataset=plan.dataset,
        fingerprint=plan.fingerprint,
        task=plan.task,
        labels=plan.labels,
        split=plan.options.model_dump(include={"seed", *READING, *DRAWING}, exclude_none=True),
        train_fingerprint=splits.train.fingerprint,
        chosen_on=(splits.validation or splits.train).sketch,
        model=plan.model,
        recipe=details.recipe.model_dump(mode="json"),
        threads=details.threads,
        metric=plan.metric,
        scores=Scores(validation=arm.validation, test=arm.test),
        seed_scores=details.seed_scores,
        control=Scores(validation=control.validation, test=control.test),
        gain=gain,
        verdict=verdict_on(gain) if gain else None,
        libraries={name: importlib.metadata.version(name) for name in _LIBRARIES},
    )


def _examples(inputs: Inputs, method: Method) -> tuple[Example, ...]:
    rows = inputs.splits.train.take(range(min(len(inputs.splits.train), 100)))
    made = inputs.policy(method).augment(
        rows.texts, rows.labels, pairs=rows.pairs, classes=inputs.splits.classes, text_only=True
    )
    examples = {
        source: Example(original=rows.texts[source], edited=text, operation=op, label=rows.labels[source])
        for text, source, op in zip(made.texts, made.source, made.ops, strict=True)
        if source is not None and op and text != rows.texts[source]
    }
    return tuple(examples.values())[:_EXAMPLES]


def _notes(
    plan: Plan, inputs: Inputs, trials: list[Trial], summary: Summary, arms: dict[str, ArmDetails]
) -> Iterator[str]:
    outcome = max((trial.outcome for trial in trials if trial.outcome), key=lambda each: each.truncated)
    yield from outcome.notes
    if plan.tunes and (control := arms.get(CONTROL)):
        unused = plan.unlabeled and not control.recipe.self_training
        yield f"The control chose {control.recipe.in_words}{', and no self-training' if unused else ''}."
        if control.recipe.steps == 0 and WINNER_OF["dnd"] in arms:
            yield "DND can't train a frozen encoder, so it took the best other recipe and has no gain."
    if failures := [trial.failure for trial in trials if trial.failure]:
        yield f"{len(failures)} of {len(trials)} trials failed, the first with: {failures[0]}"
    if (
        plan.spaces
        and plan.trials < trial_count(plan.options.trials, plan.spaces)
        and plan == full_scope(plan)
    ):
        yield f"These trials are costly, so it ran {plan.trials}. More seldom help; --trials asks for more."
    if (full := full_scope(plan)) != plan:
        yield (
            f"The time budget allowed {plan.trials} of {full.trials} policy trials, and "
            f"{len(plan.seeds)} of {len(full.seeds)} seeds. `autoaug resume --trials` goes further."
        )
    if plan.unlabeled and not any(recipe.self_training for recipe in plan.recipes):
        yield "The time budget left no room to try self-training, so --unlabeled was not used."
    if plan.chose_arms:
        yield (
            "This policy was chosen on some of these rows, which flatters it, so it can't earn `helps` here. "
            "Its search's verdict allows for that; --test gives a fresh one."
        )
    for name, arm in arms.items():
        if name == WINNER_OF["text"] and text_operations(arm.method):
            rows = inputs.splits.train
            if (share := inputs.policy(arm.method).changeable_share(rows.texts, rows.pairs)) < 0.9:
                yield f"The searched policy can change {share:.0%} of the training rows."
        if family(arm.method) == "dnd" and WINNER_OF["text"] in arms:
            ours, theirs = (summary.arms[each].validation or 0.0 for each in (name, WINNER_OF["text"]))
            if plan.name and ours > theirs:
                yield (
                    f"DND scored higher than the text winner. Its alias is {ALIAS_OF['dnd']}. It acts on "
                    "embeddings, so it needs the PyTorch or Trainer adapter in place of `augment`."
                )
