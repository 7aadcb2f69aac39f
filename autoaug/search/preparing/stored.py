"""Creating a run's folder, and reading back what the run began with."""

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from autoaug.data.dataset import Splits
from autoaug.data.loading import load_splits
from autoaug.data.tasks import TASKS
from autoaug.edits.lexicon import Lexicon
from autoaug.errors import RunError
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.search.preparing.plans import make_inputs
from autoaug.search.trials.inputs import Inputs

_ROWS = "rows.json"
_SYNONYMS = "synonyms.bin"


def create(folder: RunFolder, plan: Plan, splits: Splits, own_lexicon: Lexicon | None) -> None:
    """The plan goes last: a folder that has one has everything."""
    if plan.source is None:
        folder.write_file(
            _ROWS, to_json(vars(splits) | {"task": splits.task.name, "classes": splits.task.classes})
        )
    if own_lexicon:
        folder.write_file(_SYNONYMS, own_lexicon.to_bytes())
    folder.write(plan)


def stored_splits(folder: RunFolder, plan: Plan) -> Splits:
    if plan.source is None:
        stored = from_json((folder.path / _ROWS).read_bytes())
        task = TASKS[stored["task"]](tuple(stored.pop("classes")))
        return TypeAdapter(Splits).validate_python(stored | {"task": task})
    return load_splits(plan.source, plan.options.data, plan.options.seed)


def stored_lexicon(folder: RunFolder) -> Lexicon | None:
    synonyms = folder.path / _SYNONYMS
    return Lexicon.from_bytes(synonyms.read_bytes()) if synonyms.exists() else None


def stored_inputs(folder: RunFolder, plan: Plan) -> Inputs:
    splits = stored_splits(folder, plan)
    if splits.fingerprint != plan.fingerprint or splits.added_fingerprint != plan.added_fingerprint:
        raise RunError(
            f"The data in {plan.source} has changed since {plan.id} began, so its trials can't be compared "
            "with new ones. Restore the data, or start a new search."
        )
    return make_inputs(plan, splits, stored_lexicon(folder))
