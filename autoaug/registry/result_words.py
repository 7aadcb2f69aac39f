"""What a search measured about a policy, in plain words."""

from autoaug.policy.methods import NoAugmentation, sources_of
from autoaug.policy.record import Gain, Provenance, Record, Scores
from autoaug.registry.method_words import SOURCE_WORDS, added_rows_of, joined

Line = tuple[str, str]  # A heading, which may be empty, and its text.

_VERDICTS = {
    "helps": "the model did better with this policy than without it.",
    "no-reliable-gain": "the difference from training without augmentation could be chance.",
    "hurts": "the model did worse with this policy than without it.",
}


def score(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def under(heading: str, texts: list[str]) -> list[Line]:
    return [(heading if number == 0 else "", text) for number, text in enumerate(texts)]


def result_lines(record: Record) -> list[Line]:
    if (found := record.provenance) is None:
        return [("Verdict", "none yet. autoaug evaluate measures what this policy gains on your data.")]
    return [
        *under("Verdict", _verdict(record, found)),
        *under("Gain", _gain(found)),
        *under("Sources", _sources(found)),
        *under("Alone", _alone(record, found)),
        *under("Score", _scores(record, found)),
    ]


def _verdict(record: Record, found: Provenance) -> list[str]:
    if meaning := _VERDICTS.get(found.verdict or ""):
        verdict = f"{found.verdict}: {meaning.replace('this policy', found.gain_of or 'this policy')}"
    elif record.method == NoAugmentation() and not found.verdict:
        verdict = "none: gains are measured against no augmentation, which is this policy."
    else:
        verdict = found.verdict or "not measured"
    if found.gain_of:
        return [verdict, f"The verdict and the gain are those of {found.gain_of}, not of this policy."]
    return [verdict]


def _gain(found: Provenance) -> list[str]:
    if found.gain is None:
        return []
    whose = f" for {found.gain_of}" if found.gain_of else ""
    return [f"{_with_interval(found.gain)}{whose} in {found.metric}, over training without augmentation."]


def _sources(found: Provenance) -> list[str]:
    lines = [
        f"{SOURCE_WORDS[source].capitalize()} added {_with_interval(gain)}{' on top of that' * bool(place)}."
        for place, (source, gain) in enumerate(found.sources.items())
    ]
    if found.turned_down:
        lines.append(f"The search turned down {joined([SOURCE_WORDS[each] for each in found.turned_down])}.")
    return lines


def _alone(record: Record, found: Provenance) -> list[str]:
    """Which part of the gain reaches someone who only calls `policy.augment`."""
    if not (added := added_rows_of(record.method)) or not found.gain or found.gain_of:
        return []
    needed = f"the {joined(added)}"
    if len(added) == len(sources_of(record.method)):
        return [f"policy.augment alone gives none of the gain. All of it needs {needed}."]
    if found.gain_alone is None:
        return [f"The gain includes {needed}. What policy.augment gives alone was not measured."]
    return [f"policy.augment alone gives {_with_interval(found.gain_alone)}. The rest needs {needed}."]


def _scores(record: Record, found: Provenance) -> list[str]:
    def both(scores: Scores) -> str:
        known = [f"{score(value)} on {rows} rows" for rows, value in scores if value is not None]
        return ", ".join(known) or "not measured"

    lines = [
        f"With this policy, {found.metric} was {both(found.scores)}.",
        f"Without augmentation, it was {both(found.control)}.",
    ]
    if record.method != NoAugmentation() and found.verdict != "helps" and (splits := _lost_on(found)):
        lines.append(f"This policy lost to no augmentation on the {' and '.join(splits)} rows.")
    if found.scores.validation is not None:
        lines.append("The validation rows chose the policy, so its score on them tends to be too high.")
    if record.schema_version == 1 and found.recipe.get("self_training"):
        lines.append("Both were also trained on unlabelled texts, which policy.augment can't use.")
    if found.robust_to:
        lines.append(
            f"The validation scores and the gains are means over clean rows and rows with {found.robust_to}."
        )
    return lines


def _lost_on(found: Provenance) -> list[str]:
    control = found.control.model_dump(exclude_none=True)
    own = found.scores.model_dump(exclude_none=True)
    return [split for split in own if split in control and round(own[split], 4) < round(control[split], 4)]


def _with_interval(gain: Gain) -> str:
    return f"{gain.mean:+.3f} (95% interval {gain.low:+.3f} to {gain.high:+.3f})"
