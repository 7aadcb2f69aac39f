"""Everything that can be asked of `generate`. The fields carry the names of the command-line options."""

from typing import Annotated

from pydantic import Field, StringConstraints

from autoaug.generation import defaults
from autoaug.schema import Frozen

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class GenerationOptions(Frozen):
    """The address and the key are not among them, so that no message about an option can show one."""

    llm: Words
    new_rows: Annotated[int, Field(ge=0, le=10_000)]
    paraphrases: Annotated[int, Field(ge=0, le=10)]
    paraphrased_rows: Annotated[int, Field(ge=0)]
    examples: Annotated[int, Field(ge=0, le=defaults.MOST_EXAMPLES)]
    about: Words | None
    describe: dict[str, Words]
    seed: Annotated[int, Field(ge=0, lt=2**31)]

    temperature: Annotated[float, Field(ge=0, le=2)]
    max_tokens: Annotated[int, Field(ge=1)]
    parallel: Annotated[int, Field(ge=1, le=64)]
    timeout: Annotated[float, Field(gt=0, le=86_400)]
    fresh: bool
