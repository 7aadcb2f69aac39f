"""What every source of rows is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from autoaug.data.rows import Label
from autoaug.edits.editor import Editor
from autoaug.policy.augmented import AugmentedRows, Origin
from autoaug.policy.labels import Labelling
from autoaug.policy.record import Record


@dataclass(slots=True)
class GivenRows:
    """The user's own rows, checked, with what one call needs to make more of them."""

    texts: list[str] = field(default_factory=list)
    pairs: list[str] | None = None
    labels: list[Label] | None = None
    labelling: Labelling | None = None
    ids: Sequence[object] = ()  # With the seed and the epoch, a row's id decides its random draws.
    seed: int = 0
    epoch: int = 0
    editor: Editor | None = None  # Ready for these texts.
    originals: int = 0  # Where these rows are added to the labelled ones, how many those are.


class RowSource(ABC):
    """The one owner of the rows of an origin: it says what they hold, and what their targets are."""

    origin: ClassVar[Origin]
    # Rows that belong to no given row are made once for the whole data, so batches leave them out.
    by_row: ClassVar[bool] = False

    def __init__(self, record: Record) -> None:
        self.record = record

    @abstractmethod
    def rows(self, given: GivenRows) -> AugmentedRows:
        """This source's rows for one epoch. There are none where the policy does not use the source."""
