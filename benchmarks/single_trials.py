"""Trials outside a search: 500 validation rows, the control's first recipe, and no Ray."""

from dataclasses import replace
from pathlib import Path

from autoaug.config.options import SearchOptions
from autoaug.config.space import load_space
from autoaug.data.loading import load_splits
from autoaug.policy.methods import Method
from autoaug.runs.trials import Outcome, Stage, TrialSpec
from autoaug.search.preparing.contest import Contest
from autoaug.search.preparing.plans import make_inputs, make_plan
from autoaug.search.trials.trial import run_trial
from benchmarks.cells import tested_rows


class Bench:
    def __init__(self, name: str, data: Path | None, model: str, rows: int, seed: int) -> None:
        options = SearchOptions(
            model=model, n=rows, validation_rows=500, metric="accuracy", seed=seed, confirmation_seeds=2
        )
        splits = load_splits(data / name if data else name, options.data, seed)
        splits = replace(splits, test=tested_rows(splits.test))
        self.plan = make_plan(name, splits, options, Contest((load_space("default"),)))
        self.inputs = make_inputs(self.plan, splits, None)
        self._outcomes: dict[str, Outcome] = {}

    def outcome(self, stage: Stage, method: Method, seed: int | None = None) -> Outcome:
        fields = {"method": method, "recipe": self.plan.recipes[0], "seed": seed or self.plan.search_seed}
        spec = TrialSpec(key="", contender="", stage=stage, final=stage == "confirm", **fields)
        if (key := spec.model_dump_json()) not in self._outcomes:
            self._outcomes[key] = run_trial(self.inputs, spec)
        return self._outcomes[key]
