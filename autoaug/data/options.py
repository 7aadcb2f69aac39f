"""What to read and how to split it. The fields carry the names of the command-line options."""

from typing import Annotated

from pydantic import Field, PositiveInt

from autoaug.data.rows import Task
from autoaug.schema import Frozen

MOST_VALIDATION_ROWS = 500


class DataOptions(Frozen):
    text: str | None = None
    text_pair: str | None = None
    label: str | None = None
    validation: str | None = None
    test: str | None = None
    task: Task | None = None
    encoding: str | None = None

    n: PositiveInt | None = None
    shots: PositiveInt | None = None
    imbalance: Annotated[float, Field(ge=1)] | None = None
    largest_class: PositiveInt | None = None  # Rows in the head class under `imbalance`.
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    # A count, or a share of the training rows, to set aside before the subset is drawn, as both papers do.
    validation_rows: PositiveInt | Annotated[float, Field(gt=0, lt=1)] | None = None
