"""A record in words, and the lines that load it."""

import json
from collections.abc import Mapping
from pathlib import Path

from autoaug.policy.methods import Dnd, DndOperation, Method, NoAugmentation, SoftEda, TextAutoAugment, family
from autoaug.policy.record import Provenance, Record, Scores
from autoaug.registry.references import is_builtin, is_file
from autoaug.registry.store import Registry

MOST_CLASSES_SHOWN = 20
_VERDICTS = {
    "helps": "augmenting beat training without it",
    "no-reliable-gain": "the difference from training without augmentation is within the noise",
    "hurts": "augmenting did worse than training without it",
}

Line = tuple[str, str]


def describe(record: Record, reference: str, registry: str | None = None) -> str:
    title = reference
    if is_builtin(reference) or is_file(reference):
        registry = None
    else:
        store, name = Registry(registry), record.name or ""
        aliases = [alias for alias, version in store.targets(name)[0].items() if version == record.version]
        reference = f"{name}@{record.version}"
        title = reference + (f"  ({', '.join(aliases)})" if aliases else "")
        registry = registry and store.location
    found = record.provenance
    sections = [
        _result_lines(found) if found else [("Verdict", "none yet; autoaug evaluate measures one")],
        [*_method_lines(record.method), *_editing_lines(record)],
        _origin_lines(found) if found else [],
    ]
    blocks = ["\n".join(f"{label:<12}{text}" for label, text in lines) for lines in sections if lines]
    return "\n\n".join([title, *blocks, "\n".join(loading_lines(record, reference, registry))])


def loading_lines(record: Record, reference: str, registry: str | None = None) -> list[str]:
    """Python that loads and applies the policy."""
    if is_file(reference):
        reference = str(Path(reference).expanduser().absolute())
    place = f", registry={_quoted(registry)}" if registry else ""
    load = f"policy = autoaug.load_policy({_quoted(reference)}{place})"
    if family(record.method) == "text":
        return [load, "rows = policy.augment(texts, labels)"]
    return [load, "rows = policy.augment(texts, labels, text_only=True)  # The rest acts inside training."]


def score(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _result_lines(found: Provenance) -> list[Line]:
    def both(scores: Scores) -> str:
        return f"validation {score(scores.validation)}, test {score(scores.test)}"

    meaning = _VERDICTS.get(found.verdict or "")
    lines = [("Verdict", f"{found.verdict}: {meaning}" if meaning else found.verdict or "not measured")]
    if gain := found.gain:
        lines.append(("Gain", f"{gain.mean:+.4f} (95% interval {gain.low:+.4f} to {gain.high:+.4f})"))
    return [
        *lines,
        ("Score", f"{both(found.scores)} ({found.metric})"),
        ("Control", f"{both(found.control)} (no augmentation)"),
    ]


def _method_lines(method: Method) -> list[Line]:
    if isinstance(method, NoAugmentation):
        return [("Method", "none: the rows are used as they are")]
    parts: list[str] = []
    if isinstance(method, SoftEda):
        total = sum(edit.weight for edit in method.operations.values()) or 1
        parts = [
            f"{operation}: {edit.weight / total:.0%} of copies, magnitude {edit.magnitude:.3g}"
            for operation, edit in method.operations.items()
        ]
    elif isinstance(method, TextAutoAugment):
        parts = [
            ", then ".join(f"{s.operation} ({s.probability:.0%}, magnitude {s.magnitude:.3g})" for s in steps)
            for steps in method.sub_policies
        ]
    elif isinstance(method, Dnd) and method.trajectory:
        parts = [
            ", then ".join(f"{_likeliest(stage.probabilities)} (gate {stage.gate:.0%})" for stage in stages)
            for stages in method.trajectory[-1].sub_policies
        ]
    settings = method.model_dump(mode="json", exclude={"kind", "operations", "sub_policies", "trajectory"})
    return [
        ("Method", method.kind),
        *(("", _settings({key: value})) for key, value in settings.items() if value is not None),
        *(("" if index else "Operations", part) for index, part in enumerate(parts)),
    ]


def _editing_lines(record: Record) -> list[Line]:
    protected = ["negations, question words, numbers, ids, code, addresses"] * record.editing.protections
    protected += map(_quoted, record.editing.protect)
    lines = [("Protected", ", ".join(protected) or "nothing")]
    if record.lexicon:
        lines.append(("Synonyms", f"table {record.lexicon[:12]}"))
    if record.classes:
        more = len(record.classes) - MOST_CLASSES_SHOWN
        shown = ", ".join(map(_quoted, record.classes[:MOST_CLASSES_SHOWN]))
        lines.append(("Classes", shown + (f" and {more} more" if more > 0 else "")))
    return lines


def _origin_lines(found: Provenance) -> list[Line]:
    labels = ", ".join(f"{count} {purpose}" for purpose, count in found.labels.items())
    return [
        ("Data", f"{found.dataset} (labels: {labels}; fingerprint {found.fingerprint})"),
        ("Model", found.model),
        ("Recipe", _settings(found.recipe)),
        ("Run", f"{found.run}, {found.created}"),
    ]


def _likeliest(probabilities: Mapping[DndOperation, float]) -> str:
    ranked = sorted(probabilities.items(), key=lambda pair: -pair[1])
    return " or ".join(f"{operation} {share:.0%}" for operation, share in ranked[:2])


def _settings(values: Mapping[str, object]) -> str:
    def shown(value: object) -> str:
        if isinstance(value, dict):
            return f"({_settings(value)})"
        return f"{value:.3g}" if isinstance(value, float) else _quoted(value)

    return ", ".join(f"{key} {shown(value)}" for key, value in values.items() if value is not None)


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
