"""When a search may move an alias from one version to another."""

import hashlib
import json

from autoaug.data.dataset import Splits
from autoaug.policy.record import Provenance, Record

_SUBSET_OPTIONS = ("n", "shots", "imbalance", "largest_class")


def labels_fingerprint(splits: Splits) -> str:
    """One hash of the rows that train and validate. Their order and the way they were split play no part."""
    lines = sorted(
        json.dumps([text, pair, str(label)])
        for rows in filter(None, (splits.train, splits.validation, splits.held_back))
        for text, pair, label in zip(rows.texts, rows.pairs or [""] * len(rows), rows.labels, strict=True)
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()[:16]


def contest(alias: str, holder: Record, challenger: Record) -> tuple[bool, str]:
    """Whether the alias moves to the challenger, and a sentence that says why."""
    held = f"{holder.name}@{holder.version}"
    moves, stays = f"The alias {alias} moved from {held}", f"The alias {alias} stays on {held}"
    old, new = holder.provenance, challenger.provenance
    change = _new_set_up(old, new) if old and new else None
    if old is None or old.scores.validation is None:
        change = "that version has no validation score"
    elif new is None or new.scores.validation is None:
        return False, f"{stays}, as the new version has no validation score."
    elif not change and (obstacle := _measured_differently(old, new)):
        promote = f"autoaug policy promote {challenger.name}@{challenger.version} {alias}"
        return False, f"{stays}. The scores can't be compared, as {obstacle}. To move it: {promote}"
    elif not change:
        before, now = old.scores.validation, new.scores.validation
        if now > before:
            return True, f"{moves}: validation {new.metric} rose from {before:.4f} to {now:.4f}."
        return False, f"{stays}: its validation {new.metric} is {before:.4f}, against {now:.4f} here."
    # A resumed run that publishes an old version again must not take the alias from a later search.
    if (challenger.version or 0) < (holder.version or 0):
        return False, f"{stays}, which is newer. The scores can't be compared, as {change}."
    return True, f"{moves}. The scores can't be compared, as {change}."


def why_not_comparable(first: Record, second: Record) -> str | None:
    """What keeps two policies' validation scores from being compared, where both have one."""
    old, new = first.provenance, second.provenance
    if old is None or new is None:
        return None
    if change := _new_set_up(old, new):
        return change
    if _measured_differently(old, new) or _measured_differently(new, old):
        return "they were measured in different ways: --group, --robust-to or the validation rows differ"
    return None


def _new_set_up(old: Provenance, new: Provenance) -> str | None:
    if not _same_labels(old, new):
        return "the data changed"
    return "the metric changed" if old.metric != new.metric else None


def _same_labels(old: Provenance, new: Provenance) -> bool:
    for name in ("fingerprint", "train_fingerprint", "labels_fingerprint"):
        if getattr(old, name) and getattr(old, name) == getattr(new, name):
            return True
    if _label_count(old) != _label_count(new):
        return False
    # Schema 1's fingerprints change with the order of the rows, which leaves only their number to go by.
    if bool(old.labels_fingerprint) != bool(new.labels_fingerprint):
        return True
    # Another seed draws another subset, which is luck and no new knowledge.
    old_subset, new_subset = ([found.split.get(name) for name in _SUBSET_OPTIONS] for found in (old, new))
    return any(old_subset) and old_subset == new_subset and not _same_seed(old, new)


def _measured_differently(old: Provenance, new: Provenance) -> str | None:
    """Why a higher score on the same training labels might only show an easier measurement."""
    if old.robust_to != new.robust_to:
        which = "that" if old.robust_to else "the new"
        return f"only {which} version was scored with --robust-to {old.robust_to or new.robust_to}"
    if (group := old.split.get("group")) and new.split.get("group") != group:
        return f"only that version was scored with --group {group}"
    fingerprints = {old.labels_fingerprint, new.labels_fingerprint}
    if len(fingerprints - {""}) == 2 and _same_seed(old, new):
        return "they come from different validation rows"
    return None


def _label_count(found: Provenance) -> int:
    return sum(found.labels.get(purpose, 0) for purpose in ("train", "validation", "held_back"))


def _same_seed(old: Provenance, new: Provenance) -> bool:
    return old.split.get("seed") == new.split.get("seed")
