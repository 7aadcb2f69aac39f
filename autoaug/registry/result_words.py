"""What a search measured about a policy, in plain words."""

from autoaug.policy.added_rows import ADDED_SOURCES
from autoaug.policy.methods import Method, NoAugmentation, sources_of
from autoaug.policy.record import Gain, Provenance, Record, Scores
from autoaug.registry.method_words import SOURCE_WORDS, added_rows_of, joined

Line = tuple[str, str]  # A heading, which may be empty, and its text.

_VERDICTS = {
    "helps": "the model did better with this policy than without it.",
    "no-reliable-gain": "the difference from plain training could be chance.",
    "hurts": "the model did worse with this policy than without it.",
}


def score(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def points(change: float) -> str:
    return f"{100 * change:+z.1f}"


def gain_in_points(gain: Gain) -> str:
    if gain.is_nil:
        return "0 points (every row scored the same)"
    return f"{points(gain.mean)} points ({points(gain.low)} to {points(gain.high)})"


def gain_of_augment(method: Method, alone: Gain | None) -> str | None:
    """Which part of the gain reaches someone who only calls `policy.augment`. None where all of it does."""
    if not (added := added_rows_of(method)):
        return None
    needed = f"the {joined(added)}"
    if not augments_alone(method):
        return f"policy.augment alone gives none of the gain. All of it needs {needed}."
    if alone is None:
        return f"policy.augment alone was not measured. The gain includes {needed}."
    return f"policy.augment alone gives {gain_in_points(alone)}. The rest needs {needed}."


def augments_alone(method: Method) -> bool:
    """Whether it adds any rows without being given extra rows or unlabelled texts."""
    return not set(sources_of(method)).issubset(ADDED_SOURCES)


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
        verdict = "none: gains are measured against plain training, which is this policy."
    else:
        verdict = found.verdict or "not measured"
    if found.gain_of:
        return [verdict, f"The verdict and the gain are those of {found.gain_of}, not of this policy."]
    return [verdict]


def _gain(found: Provenance) -> list[str]:
    if found.gain is None:
        return []
    whose = f" for {found.gain_of}" if found.gain_of else ""
    return [
        f"{gain_in_points(found.gain)}{whose}, over plain training on the labelled rows alone.",
        f"A point is 0.01 of {found.metric}. The true gain is very likely (95%) within the brackets.",
    ]


def _sources(found: Provenance) -> list[str]:
    lines = [
        f"{SOURCE_WORDS[source].capitalize()} added {gain_in_points(gain)}{' on top of that' * bool(place)}."
        for place, (source, gain) in enumerate(found.sources.items())
    ]
    if found.turned_down:
        tried = joined([SOURCE_WORDS[each] for each in found.turned_down])
        # Another kind of policy than the winner's may never have been offered them.
        lines.append(
            f"The search turned down {tried}."
            if found.sources or found.gain_of
            else f"The search also had {tried}, which this policy does not use."
        )
    return lines


def _alone(record: Record, found: Provenance) -> list[str]:
    part = gain_of_augment(record.method, found.gain_alone)
    return [part] if part and found.gain and not found.gain_of else []


def _scores(record: Record, found: Provenance) -> list[str]:
    is_held_out = found.labels.get("validation")
    places = {
        "validation": "on validation rows" if is_held_out else "in cross-validation",
        "test": "on test rows",
    }

    def both(scores: Scores) -> str:
        known = [f"{score(value)} {places[rows]}" for rows, value in scores if value is not None]
        return ", ".join(known) or "not measured"

    lines = [
        f"With this policy, {found.metric} was {both(found.scores)}.",
        f"With plain training, it was {both(found.control)}.",
    ]
    if record.method != NoAugmentation() and found.verdict != "helps" and (splits := _lost_on(found)):
        lines.append(f"This policy lost to plain training on the {' and '.join(splits)} rows.")
    if is_held_out:  # In cross-validation, no row has a say in the policy that predicts it.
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
