"""The cells of a job, each as a run of its own."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from autoaug.config.files import refuse
from autoaug.config.job import Cell, CellOptions, Job
from autoaug.config.options import SearchOptions
from autoaug.config.space import load_space
from autoaug.data.dataset import Splits
from autoaug.data.loading import load_dataset
from autoaug.data.options import DRAWING
from autoaug.data.splits.splitting import split_dataset
from autoaug.edits.lexicon import Lexicon
from autoaug.errors import AutoaugError, ConfigError
from autoaug.registry.loading import load
from autoaug.runs.folder import RunFolder
from autoaug.runs.plan import Plan
from autoaug.search.cluster import check_loggers
from autoaug.search.preparing import plans, stored
from autoaug.search.preparing.contest import Contest, policy_contest, search_contest
from autoaug.search.preparing.encoders import with_best_encoder
from autoaug.search.session import Ready
from autoaug.search.trials.inputs import Inputs
from autoaug.training.checkpoints import find_checkpoint

Result = TypeVar("Result")
# None of these changes a result, so a job can move to another machine and keep its finished cells.
_SURROUNDINGS = {"address", "cpus_per_trial", "gpus_per_trial", "log_to", "registry", "recipe", "space"}


@dataclass(frozen=True)
class PlannedCell:
    cell: Cell
    plan: Plan
    splits: Splits
    lexicon: Lexicon | None

    @property
    def place(self) -> tuple[str, str, str, str, int]:
        asked = self.cell.options
        return asked.model or "", asked.title or self.plan.dataset, self.cell.size, self.cell.arm, asked.seed

    def inputs(self) -> Inputs:
        return plans.make_inputs(self.plan, self.splits, self.lexicon)

    def folder(self, output: Path) -> RunFolder:
        return RunFolder(output / "cells" / self.plan.id)

    @contextmanager
    def opened(self, output: Path) -> Iterator[Ready]:
        folder, started = self.folder(output), time.monotonic()
        with folder.claimed():
            if not folder.has(Plan):
                stored.create(folder, self.plan, self.splits, self.lexicon)
            folder.reopen()
            yield Ready(folder, folder.read(Plan), self.inputs(), started)


def plan_cells(job: Job) -> list[PlannedCell]:
    """Checks everything that can be checked without training, and reports all the mistakes together."""
    checker = _Checker(list(job.mistakes))
    cells = [planned for cell in job.cells if (planned := checker.plan(cell))]
    for (_, title, size, arm, _), count in Counter(cell.place for cell in cells).items():
        if count > 1:
            checker.mistakes.append(
                f"{title}, {size}, {arm}: {count} cells would share one seed's place in the table. "
                "Give each data set its own `title`, and list each size, model and seed once."
            )
    if checker.mistakes:
        raise refuse(job.path, checker.mistakes)
    return cells


class _Checker:
    def __init__(self, mistakes: list[str]) -> None:
        self.mistakes = mistakes
        self._results: dict[Hashable, Any] = {}

    def plan(self, cell: Cell) -> PlannedCell | None:
        asked, options = cell.options, cell.options.for_search
        self._once(("loggers", asked.log_to), lambda: check_loggers(asked.log_to))
        named = self._once(("model", asked.model), lambda: asked.model and find_checkpoint(asked.model))
        recipe = self._once(("recipe", asked.recipe), lambda: plans.given_recipe(options))
        synonyms = self._once(("synonyms", asked.synonyms), lambda: plans.own_lexicon(options))
        taking_part = asked.space, asked.trial_type, asked.search, asked.control, asked.policy, asked.dnd_mode
        contest, lexicon = self._once(taking_part, lambda: _contest(asked)) or (None, None)
        reading = asked.dataset, asked.data.model_dump_json(exclude=set(DRAWING))
        dataset = self._once(reading, lambda: load_dataset(asked.dataset, asked.data), asked.dataset)
        drawing = asked.dataset, asked.data, asked.seed
        splits = dataset and self._once(
            drawing, lambda: split_dataset(dataset, asked.data, asked.seed), asked.dataset
        )
        if not ((named or not asked.model) and contest and splits and (recipe or not asked.recipe)):
            return None
        options = options.model_copy(update={"recipe": recipe})
        planned = self._once(
            id(cell), lambda: _planned(cell, splits, options, contest, synonyms or lexicon), asked.dataset
        )
        if planned:  # Editing one row shows that the synonyms and the generating models can be had.
            one_row = replace(planned, splits=replace(splits, train=splits.train.take([0]), unlabeled=None))
            self._once((planned.plan.editing.model_dump_json(), *taking_part), one_row.inputs)
        return planned

    def _once(self, key: Hashable, make: Callable[[], Result], about: str = "") -> Result | None:
        if key not in self._results:
            try:
                self._results[key] = make()
            except AutoaugError as error:
                self._results[key] = None
                self.mistakes.append(f"{about}: {error}" if about else str(error))
        return self._results[key]


def _planned(
    cell: Cell, splits: Splits, options: SearchOptions, contest: Contest, lexicon: Lexicon | None
) -> PlannedCell:
    plan = plans.make_plan(cell.options.dataset, splits, options, contest, cell.options.metrics)
    return PlannedCell(cell, _named_by_content(with_best_encoder(plan, splits), lexicon), splits, lexicon)


def _contest(asked: CellOptions) -> tuple[Contest, Lexicon | None]:
    if asked.policy:
        if asked.space or asked.search:
            raise ConfigError(f"An arm has both the policy {asked.policy} and a space or search. Keep one.")
        policy = load(asked.policy, asked.registry)
        return replace(policy_contest(policy, asked.dnd_mode), control=bool(asked.control)), policy.lexicon
    if asked.dnd_mode:
        raise ConfigError("dnd_mode says how to apply a stored policy. Add `policy`, or leave it out.")
    if asked.space and not asked.search:
        space = load_space(asked.space)
        fixed = {"policy": space.at({})}
        return Contest(arms=fixed, control=bool(asked.control), editing=space.editing), None
    contest = search_contest(asked.for_search)
    control = asked.space is None if asked.control is None else asked.control
    return replace(contest, control=control, arms={} if asked.space else contest.arms), None


def _named_by_content(plan: Plan, lexicon: Lexicon | None) -> Plan:
    """A cell that was finished before is found again, and one whose settings or rows changed is not."""
    content = plan.model_dump_json(
        exclude={"id": True, "created": True, "source": True, "notes": True, "options": _SURROUNDINGS}
    )
    digest = hashlib.sha256(f"{content}{lexicon and lexicon.digest}".encode()).hexdigest()[:12]
    return plan.model_copy(update={"id": f"{plan.dataset[:40]}-{plan.labels['train']}-{digest}"})
