"""The base of every validated record, and readable messages for what fails validation."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from autoaug.errors import offer

Fraction = Annotated[float, Field(ge=0, le=1)]


class Frozen(BaseModel):
    # Validators are built on first use, which keeps start-up short.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def problems(error: ValidationError, model: type[BaseModel] | None = None) -> list[str]:
    """One line for each mistake, as `field: cause`. With `model`, a misspelt field gets a suggestion."""
    lines = []
    for mistake in error.errors(include_url=False):
        place = ".".join(str(part) for part in mistake["loc"])
        cause = mistake["msg"].removeprefix("Value error, ")
        if mistake["type"] == "extra_forbidden":
            cause = "no such field."
            if model is not None and len(mistake["loc"]) == 1:
                cause += f" {offer(place, model.model_fields)}"
        elif isinstance(mistake["input"], str | int | float) and mistake["type"] != "value_error":
            cause += f" (got {str(mistake['input'])[:60]!r})"
        lines.append(f"{place}: {cause}" if place else cause)
    return lines
