"""What a run learnt about the user's labels, apart from any policy."""

from autoaug.data.rows import Label
from autoaug.schema import Frozen

_NEXT_DOUBLING = 0.7  # Of what the last one mended: the mean over the six sets of benchmarks/advice.py.


class Doubt(Frozen):
    row: int  # Among the training rows.
    suggested: Label


class Study(Frozen):
    """What quick linear fits to the frozen encoder's features show. One trial of a run makes it."""

    doubts: tuple[Doubt, ...]  # The firmest first.
    score: float  # On the rows that trials are scored on.
    score_with_half: float  # The same, from half of the training rows.

    def gain_from_doubling(self, score: float) -> float:
        """For a model with this score, from the share of errors that the last doubling mended."""
        mended = max(0.0, self.score - self.score_with_half) / ((1 - self.score_with_half) or 1)
        return (1 - score) * mended * _NEXT_DOUBLING


class Suspect(Frozen):
    """A training row that looks mislabelled."""

    text: str
    pair: str | None
    label: Label
    suggested: Label


class Confusion(Frozen):
    label: Label
    taken_for: Label
    rows: float  # The mean over seeds.
    of: int  # All the scored rows with that label.


class Review(Frozen):
    blind_score: float | None = None  # Of guessing without reading the texts.
    has_pairs: bool = False
    confusions: tuple[Confusion, ...] = ()  # The commonest first.
    suspects: tuple[Suspect, ...] = ()
    study: Study | None = None  # Only a search that screens its policies has one.
