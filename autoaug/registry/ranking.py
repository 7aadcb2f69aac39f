"""When a search may move an alias from one version to another."""

from autoaug.policy.record import Record


def contest(alias: str, holder: Record, challenger: Record) -> tuple[bool, str]:
    """Whether the alias moves to the challenger, and a sentence that says why."""
    held = f"{holder.name}@{holder.version}"
    moves, stays = f"The alias {alias} moved from {held}", f"The alias {alias} stays on {held}"
    old, new = holder.provenance, challenger.provenance
    if old is None or new is None or old.scores.validation is None or new.scores.validation is None:
        obstacle = "one of the two has no validation score"
    else:
        settings = {
            "data": old.fingerprint != new.fingerprint,
            "model": old.model != new.model,
            "metric": old.metric != new.metric,
        }
        changed = [setting for setting, differs in settings.items() if differs]
        if not changed:
            before, now = old.scores.validation, new.scores.validation
            if now > before:
                return True, f"{moves}: validation {new.metric} rose from {before:.4f} to {now:.4f}."
            return False, f"{stays}: its validation {new.metric} is {before:.4f}, against {now:.4f} here."
        obstacle = f"the {' and '.join(changed)} changed"
    # A resumed run that publishes an old version again must not take the alias from a later search.
    if (challenger.version or 0) < (holder.version or 0):
        return False, f"{stays}, which is newer. The scores can't be compared, as {obstacle}."
    return True, f"{moves}. The scores can't be compared, as {obstacle}."
