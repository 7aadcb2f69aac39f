"""What a run learnt about the user's labels, apart from any policy."""

from autoaug.data.rows import Label
from autoaug.schema import Frozen

# Both are means over the six sets of benchmarks/advice.py.
_NEXT_DOUBLING = 0.7  # Of what the last one mended.
_USUALLY_MENDED = 0.11  # The share of errors that twice the labels mend.


class Doubt(Frozen):
    row: int  # Among the training rows.
    suggested: Label


class Study(Frozen):
    """What quick linear fits to the frozen encoder's features show. One trial of a run makes it."""

    doubts: tuple[Doubt, ...]  # The firmest first.
    score: float  # On the rows that trials are scored on.
    score_with_half: float  # The same, from half of the training rows.

    def gain_from_doubling(self, score: float) -> float:
        """For a model with this score, from the share of errors that the last doubling mended.

        On few rows that share is noisy, and may be nothing by luck, so the usual share has an equal say.
        """
        mended = max(0.0, self.score - self.score_with_half) / ((1 - self.score_with_half) or 1)
        return (1 - score) * (mended * _NEXT_DOUBLING + _USUALLY_MENDED) / 2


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
    training_rows: tuple[int, ...] = ()  # By class.
    confusions: tuple[Confusion, ...] = ()  # The commonest first.
    suspects: tuple[Suspect, ...] = ()
    study: Study | None = None  # Only a search that screens its policies has one.
