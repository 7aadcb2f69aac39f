"""Everything that can be asked of a search. The fields carry the names of the command-line options."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from autoaug.config.recipe import Length, Recipe, Sampling
from autoaug.data.options import DataOptions
from autoaug.data.tasks import Metric
from autoaug.edits.settings import Translator

MOST_TRIALS = 10_000

Searcher = Literal["optuna", "hyperopt", "random"]
Trials = Annotated[int, Field(ge=1, le=MOST_TRIALS)]
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = r"(\d+(?:\.\d+)?) *([smhd]?) *"


def _seconds(duration: object) -> object:
    if not isinstance(duration, str):
        return duration
    if not re.fullmatch(rf"(?:(?>{_AMOUNT}))+", duration):
        raise ValueError(f"{duration!r} is not a duration. Write it like 90s, 10m or 1h30m.")
    return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in re.findall(_AMOUNT, duration))


def _metric_name(name: object) -> object:
    return name.lower().replace("_", "-") if isinstance(name, str) else name


Duration = Annotated[PositiveFloat, BeforeValidator(_seconds)]


class SearchOptions(DataOptions):
    model: str | None = None
    space: str | None = None
    trial_type: Literal["soft-eda", "dnd"] | None = None
    searcher: Searcher = "optuna"
    trials: Trials | None = None
    time_budget: Duration | None = None
    metric: Annotated[Metric, BeforeValidator(_metric_name)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    confirmation_seeds: Annotated[int, Field(ge=2, le=50)] | None = None
    race: bool | None = None
    robust_to: Literal["typos"] | None = None
    teacher: tuple[str, ...] = ()
    recipe: str | Recipe | None = None
    max_length: Length | None = None  # These two override the recipe's.
    sampling: Sampling | None = None

    protect: tuple[str, ...] = ()
    protections: bool | None = None
    editor: Literal["autoaug", "textaugment"] | None = None
    masked_lm: str | None = None
    translator: Translator | None = None
    describe: dict[str, str] = {}
    synonyms: str | None = None

    name: str | None = None
    registry: str | None = None
    address: str | None = None
    device: Literal["cpu", "cuda", "mps"] | None = None
    cpus_per_trial: PositiveInt | None = None
    gpus_per_trial: Annotated[float, Field(ge=0, le=1)] | None = None
    log_to: tuple[Literal["tensorboard", "mlflow"], ...] = ()

    @property
    def data(self) -> DataOptions:
        return DataOptions(**self.model_dump(include=set(DataOptions.model_fields)))
