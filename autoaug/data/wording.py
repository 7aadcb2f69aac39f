"""Counts and examples, as messages about data give them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(values: Iterable[object], most: int = 5) -> str:
    shown = [repr(value[:60] if isinstance(value, str) else value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
