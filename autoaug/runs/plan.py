"""What a run has set out to do, with every default filled in."""

from typing import Any

from pydantic import Field, model_validator

from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.config.space import Space
from autoaug.data.rows import Label
from autoaug.data.tasks import Metric, TaskName
from autoaug.edits.settings import Editing
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Method
from autoaug.schema import Frozen

RUN_SCHEMA_VERSION = 2


class Plan(Frozen):
    schema_version: int = RUN_SCHEMA_VERSION
    id: str
    created: str
    name: str | None  # What the winners are published as. None publishes nothing.
    options: SearchOptions

    dataset: str
    source: str | None  # None: the rows were given in memory, and are kept in the run folder.
    fingerprint: str
    task: TaskName
    classes: tuple[Label, ...]
    labels: dict[str, int]  # Rows for `train`, `validation`, `held_back` and `test`.
    folds: int  # 0 where there are validation rows.
    sources: tuple[SourceName, ...] = ("class-names", "copies")  # Those that can give rows on this data.
    unlabeled: int = 0  # Texts.
    added_fingerprint: str | None = None  # Of those texts and the extra rows.
    teachers: tuple[str, ...] = ()  # The frozen encoders that help to label those texts.
    # Short hashes of a few rows, by which later commands know them again. They are never published.
    trained_on: str = ""
    chosen_on: str = ""
    notes: tuple[str, ...] = ()

    model: str
    candidates: tuple[str, ...] = Field((), exclude=True)  # Until `model` is chosen. The cheapest is first.
    metric: Metric
    editing: Editing
    recipes: tuple[Recipe, ...]  # The control chooses among them.
    control: bool = True  # Whether no augmentation is an arm.
    arms: dict[str, Method] = {}  # Fixed policies to compare with.
    evaluates: str | None = None  # The stored policy among them, as `name@version`.
    chose_arms: bool = False  # Whether the fixed policy was once chosen on the rows that measure it.
    spaces: tuple[Space, ...] = ()  # The run is about the first.
    trials: int = 0  # Policies to try, in all the spaces.
    raced: bool = False  # Whether the first space's policies are screened, and only the best are trained.
    seeds: tuple[int, ...]  # For confirmation.
    search_seed: int  # Every trial before confirmation trains with it.

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Format 1 also held two numbers for its planner, and stored the default number of seeds as asked."""
        if not (isinstance(stored, dict) and stored.get("schema_version") == 1):
            return stored
        kept = {name: value for name, value in stored.items() if name not in ("affordable", "finalists")}
        if isinstance(options := kept.get("options"), dict) and options.get("confirmation_seeds") == 3:
            kept["options"] = options | {"confirmation_seeds": None}
        return kept
