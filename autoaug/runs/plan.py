"""What a run has set out to do, with every default filled in."""

from autoaug.config.options import Metric, SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.config.space import Space
from autoaug.data.rows import Label, Task
from autoaug.edits.settings import Editing
from autoaug.policy.methods import Method
from autoaug.schema import Frozen

RUN_SCHEMA_VERSION = 1
# A second space gets one trial in this many, starting with the third.
_SHARE_PERIOD = 11
_SHARE_OFFSET = 2
_MOST_FOLDS = 20  # Each takes the next seed.


class Plan(Frozen):
    schema_version: int = RUN_SCHEMA_VERSION
    id: str
    created: str
    name: str | None  # What the winners are published as. None publishes nothing.
    options: SearchOptions

    dataset: str
    source: str | None  # None: the rows were given in memory, and are kept in the run folder.
    fingerprint: str
    task: Task
    classes: tuple[Label, ...]
    labels: dict[str, int]  # Rows for `train`, `validation`, `held_back` and `test`.
    folds: int  # 0 where there are validation rows.
    unlabeled: int = 0  # Texts for self-training.
    notes: tuple[str, ...] = ()

    model: str
    metric: Metric
    editing: Editing
    recipes: tuple[Recipe, ...]  # The control chooses among them.
    control: bool = True  # Whether no augmentation is an arm.
    arms: dict[str, Method] = {}  # Fixed policies to compare with.
    chose_arms: bool = False  # Whether the fixed policy was once chosen on the rows that measure it.
    spaces: tuple[Space, ...] = ()
    trials: int = 0
    affordable: float = 1.0  # The share of the default number of trials that their cost leaves.
    finalists: int = 1  # Of the first space. Any other has one.
    seeds: tuple[int, ...]  # For confirmation.
    search_seed: int  # Every policy trial trains with it.

    @property
    def confirms(self) -> bool:
        """Under cross-validation without a test set, no rows are left that retraining could be scored on."""
        return not self.folds or self.labels["test"] > 0

    @property
    def tunes(self) -> bool:
        return len(self.recipes) > 1

    @property
    def tuning_seed(self) -> int:
        """Not the search's, or the control would be compared on the very luck that chose its recipe."""
        return self.search_seed + _MOST_FOLDS

    def space_of(self, number: int) -> Space:
        return self.spaces[-1] if number % _SHARE_PERIOD == _SHARE_OFFSET else self.spaces[0]
