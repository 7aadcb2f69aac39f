"""Counts and examples, as messages about data give them."""

from collections.abc import Iterable, Mapping


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def listed(values: Iterable[object], most: int = 5) -> str:
    shown = [repr(value[:60] if isinstance(value, str) else value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def label_use(counts: Mapping[str, int], folds: int) -> str:
    """How many labels serve each purpose, from `Splits.label_counts`."""
    choosing = (
        f" and to cross-validate in {folds} folds" if folds else f", {counts['validation']:,} to choose"
    )
    uses = [f"{counted(counts['train'], 'label')} to train{choosing}"]
    if counts.get("held_back"):
        uses.append(f"{counts['held_back']:,} held back to measure the gain")
    if counts["test"]:
        uses.append(f"{counts['test']:,} to test")
    return ", ".join(uses)
