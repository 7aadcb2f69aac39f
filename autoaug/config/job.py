"""A job file: one search, or a grid of data sets, sizes, models, seeds and arms."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError

from autoaug.config.files import locate, read_yaml, refuse
from autoaug.config.options import SearchOptions
from autoaug.data.options import UNLABELED_WORDS
from autoaug.data.tasks import Metric
from autoaug.errors import ConfigError
from autoaug.schema import Frozen, problems

MOST_CELLS = 5000
Settings = dict[str, Any]
_FILES = (
    "dataset",
    "validation",
    "test",
    "unlabeled",
    "extra_rows",
    "model",
    "space",
    "recipe",
    "synonyms",
    "policy",
)


class CellOptions(SearchOptions):
    dataset: str
    title: str | None = None  # In the table, in place of the data set's name.
    metrics: tuple[Metric, ...] = ()  # Shown in the table. Default: the one that chooses.
    search: bool | None = None  # Default: true with no space or policy, else the space's defaults are run.
    control: bool | None = None  # Whether to measure a gain. Default: true with no space or policy.
    policy: str | None = None
    dnd_mode: Literal["learn", "frozen", "replay"] | None = None

    @property
    def for_search(self) -> SearchOptions:
        return SearchOptions(**{name: getattr(self, name) for name in SearchOptions.model_fields})


class Grid(Frozen):
    """Any other field is an option of every cell."""

    model_config = ConfigDict(extra="allow")

    description: str = ""
    datasets: tuple[str | Settings, ...] = Field(({},), min_length=1)
    sizes: tuple[int | Literal["all"] | Settings, ...] = Field(({},), min_length=1)
    models: tuple[str | Settings, ...] = Field(({},), min_length=1)
    arms: dict[str, str | Settings] = Field({"search": {}}, min_length=1)
    seeds: tuple[int | Settings, ...] = Field(({},), min_length=1)


@dataclass(frozen=True)
class Cell:
    arm: str
    options: CellOptions

    @property
    def size(self) -> str:
        asked = self.options
        parts = {"{} rows": asked.n, "{}-shot": asked.shots, "imbalance {:g}": asked.imbalance}
        return ", ".join(words.format(value) for words, value in parts.items() if value) or "all"


@dataclass(frozen=True)
class Job:
    path: Path
    description: str
    is_grid: bool
    cells: list[Cell]  # Those whose options are valid.
    mistakes: list[str]


def read_job(name: str) -> Job:
    """A shipped job by its name, or a user's file. Its mistakes are returned, so that more can be added."""
    path = locate(name, "jobs", "job")
    try:
        grid = Grid.model_validate(read_yaml(path))
    except ValidationError as error:
        raise refuse(path, problems(error)) from None
    is_grid = bool(grid.model_fields_set & Grid.model_fields.keys() - {"description"})
    cells, mistakes = [], []
    for arm, settings in _combinations(grid, path):
        fields = {name: value for name, value in settings.items() if value is not None}
        if is_grid and "space" in fields and "unlabeled" not in settings:
            fields["unlabeled"] = "none"  # The arm stands for that method alone, even beside blank rows.
        while True:
            try:
                cells.append(Cell(arm, CellOptions.model_validate(_beside(path, fields))))
                break
            except ValidationError as error:
                mistakes += problems(error, CellOptions)
                # What is left of the cell can still be checked against its data and model.
                wrong = {mistake["loc"][0] if mistake["loc"] else None for mistake in error.errors()}
                if wrong & {"dataset", None}:
                    break
                fields = {name: value for name, value in fields.items() if name not in wrong}
    return Job(path, grid.description, is_grid, cells, mistakes)


def _combinations(grid: Grid, path: Path) -> Iterator[tuple[str, Settings]]:
    """Later layers win: the job's own options, then the size's, data set's, model's, arm's and seed's."""

    def layers(entries: Any, field: str) -> list[Settings]:
        return [entry if isinstance(entry, dict) else {field: entry} for entry in entries]

    sizes = layers([None if size == "all" else size for size in grid.sizes], "n")
    arms = list(zip(grid.arms, layers(grid.arms.values(), "space"), strict=True))
    axes: list[Any] = [layers(grid.models, "model"), layers(grid.datasets, "dataset"), sizes]
    axes += [layers(grid.seeds, "seed"), arms]
    if (count := math.prod(map(len, axes))) > MOST_CELLS:
        raise ConfigError(f"{path} has {count:,} cells, and the limit is {MOST_CELLS:,}. Split it.")
    for model, dataset, size, seed, (arm, settings) in itertools.product(*axes):
        yield arm, {**(grid.model_extra or {}), **size, **dataset, **model, **settings, **seed}


def _beside(job: Path, fields: Settings) -> Settings:
    """Paths are looked up beside the job file first."""
    places = {name: job.parent / fields[name] for name in _FILES if isinstance(fields.get(name), str)}
    if fields.get("unlabeled") in UNLABELED_WORDS:
        del places["unlabeled"]
    return fields | {name: str(place) for name, place in places.items() if place.exists()}
