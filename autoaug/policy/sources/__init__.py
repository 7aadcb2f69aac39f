"""Where training rows come from. A new source is one module here and one line in `SOURCES`."""

from autoaug.policy.sources.base import GivenRows, RowSource
from autoaug.policy.sources.class_names import ClassNameRows
from autoaug.policy.sources.copies import Copies
from autoaug.policy.sources.extra import GivenExtraRows

__all__ = ["SOURCES", "ClassNameRows", "Copies", "GivenExtraRows", "GivenRows", "RowSource"]

# `Policy.augment` joins their rows in this order. A source that needs other rows is called with them.
SOURCES: tuple[type[RowSource], ...] = (
    Copies,
    ClassNameRows,
)
