"""Storing a search's winners in the registry."""

import importlib.metadata
from contextlib import suppress
from datetime import UTC, datetime

from autoaug.data.columns.names import is_invented
from autoaug.data.options import DRAWING, READING, UNLABELED_WORDS
from autoaug.policy.added_rows import ADDED_SOURCES
from autoaug.policy.methods import Family, family, needs_lexicon, sources_of
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance, Scores
from autoaug.registry.describing import loading_lines
from autoaug.registry.ranking import labels_fingerprint
from autoaug.registry.store import Registry
from autoaug.runs.intervals import verdict_on
from autoaug.runs.plan import Plan
from autoaug.runs.summary import CONTROL, RUNNER_UP, WINNER_OF, Arm, ArmDetails, Summary
from autoaug.search.preparing.sources import fingerprints, sources_in
from autoaug.search.trials.inputs import Inputs

ALIAS_OF: dict[Family, str] = {"text": "best", "dnd": "best-dnd", "perturbation": "best-perturbation"}
_LIBRARIES = ("autoaug", "torch", "transformers", "tokenizers", "ray", "optuna", "hyperopt", "nltk")


def publish(plan: Plan, inputs: Inputs, summary: Summary, arms: dict[str, ArmDetails]) -> Summary:
    """The summary, with what was published. The policy to use goes last, so that the bare name means it."""
    if plan.name is None:
        return summary
    names = [name for space in reversed(plan.spaces) if (name := WINNER_OF[space.family]) in arms]
    if summary.verdict == "hurts" and summary.gain_of == WINNER_OF["text"]:
        names.append(CONTROL)  # The registry gives `best` to no policy that hurts, so this one is offered it.
    registry, published, notes = Registry(plan.options.registry), {}, list(summary.notes)
    for name in names:
        policy = inputs.policy(arms[name].method)
        lexicon = policy.lexicon if needs_lexicon(policy.method) else None
        provenance = _provenance(plan, inputs, summary, name, arms[name])
        record = policy.record.model_copy(
            update={"lexicon": lexicon and lexicon.digest, "provenance": provenance}
        )
        publication = registry.publish(plan.name, Policy(record, lexicon), ALIAS_OF[family(record.method)])
        published[name] = publication.reference
        notes += filter(None, [publication.note])
    reference = published[names[-1]]
    lines = loading_lines(record, reference, plan.options.registry)
    return summary.model_copy(
        update={
            "published": published,
            "policy": reference,
            "loading_lines": tuple(lines),
            "notes": tuple(notes),
        }
    )


def _provenance(plan: Plan, inputs: Inputs, summary: Summary, name: str, details: ArmDetails) -> Provenance:
    arm, control, splits = summary.arms[name], summary.arms.get(CONTROL, Arm()), inputs.splits
    # No augmentation has no gain of its own, so its record gives the run's and says whose that is.
    stands_in = name == CONTROL or (name == WINNER_OF["text"] and summary.gain_of == RUNNER_UP)
    has_verdict = stands_in or name == summary.gain_of
    split = plan.options.model_dump(include={"seed", *READING, *DRAWING}, exclude_none=True)
    if plan.options.unlabeled in UNLABELED_WORDS:  # A file's path is no part of a policy.
        split["unlabeled"] = plan.options.unlabeled
    had = dict.fromkeys([*plan.sources, *sources_in(splits, plan.editing)])  # A budget may have dropped one.
    left_out = [source for source in had if source not in sources_of(details.method)]
    return Provenance(
        run=plan.id,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        dataset=plan.dataset,
        fingerprint=plan.fingerprint,
        task=plan.task,
        labels=plan.labels,
        split={option: value for option, value in split.items() if not is_invented(value)},
        train_fingerprint=splits.train.fingerprint,
        labels_fingerprint=labels_fingerprint(splits),
        model=plan.model,
        recipe=details.recipe.model_dump(mode="json"),
        threads=details.threads,
        metric=plan.metric,
        scores=Scores(validation=arm.validation, test=arm.test),
        seed_scores=details.seed_scores,
        control=Scores(validation=control.validation, test=control.test),
        gain=summary.gain if has_verdict else arm.gain,
        verdict=summary.verdict if has_verdict else arm.gain and verdict_on(arm.gain),
        gain_of="the best policy that augments" if stands_in else None,
        sources=summary.sources if name == summary.gain_of else {},
        gain_alone=summary.gain_alone if name == summary.gain_of else None,
        turned_down=tuple(source for source in left_out if source in (*summary.turned_down, *ADDED_SOURCES)),
        judged=fingerprints(splits),
        robust_to=plan.options.robust_to,
        teachers=plan.teachers if details.method.unlabeled else (),
        libraries=_versions(),
    )


def _versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions
