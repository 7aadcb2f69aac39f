"""Who is ahead, going by validation scores alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from autoaug.config.recipe import Recipe
from autoaug.config.space import Space
from autoaug.policy.methods import Family, Method, NoAugmentation
from autoaug.runs.plan import Plan
from autoaug.runs.summary import CONTROL, EQUAL_STEPS
from autoaug.runs.trials import Stage, Trial

_ROW_DEVIATION = 0.2  # Of the difference between two recipes' smooth scores on one row.


@dataclass(frozen=True)
class Contender:
    name: str
    method: Method
    recipe: Recipe


class Standings:
    def __init__(self, plan: Plan, trials: Iterable[Trial]) -> None:
        self.plan = plan
        # In a fixed order, so that a tie does not go to whichever trial ended first.
        self._finished = sorted((trial for trial in trials if trial.outcome), key=lambda t: t.spec.number)

    def finished(self, stage: Stage) -> list[Trial]:
        return [trial for trial in self._finished if trial.spec.stage == stage]

    def sampled(self, space: Space) -> list[Trial]:
        return [t for t in self.finished("policy") if self.plan.space_of(t.spec.number).name == space.name]

    @property
    def tuned(self) -> Trial:
        """The control trial whose recipe won."""
        return _ranked_controls(self.plan, self.finished("control"))[0]

    @property
    def recipe(self) -> Recipe:
        return self.recipe_for("text")

    def recipe_for(self, kind: Family) -> Recipe:
        return leading_recipe(self.plan, self.finished("control"), kind)

    def fixed(self) -> list[Contender]:
        """The control first, so that it wins ties."""
        methods = ({CONTROL: NoAugmentation()} if self.plan.control else {}) | self.plan.arms
        return [Contender(name, method, self.recipe) for name, method in methods.items()]

    def places_for(self, space: Space) -> int:
        return self.plan.finalists if space.name == self.plan.spaces[0].name and not self.plan.folds else 1

    def finalists(self, space: Space) -> list[Contender]:
        leaders = best_first(self.sampled(space))[: self.places_for(space)]
        return [Contender(trial.spec.contender, trial.spec.method, trial.spec.recipe) for trial in leaders]

    def contenders(self) -> list[Contender]:
        return self.fixed() + [each for space in self.plan.spaces for each in self.finalists(space)]

    def confirmations(self, name: str) -> list[Trial]:
        confirmed = (trial for trial in self.finished("confirm") if trial.spec.contender == name)
        return [trial for trial in confirmed if trial.spec.seed in self.plan.seeds]

    def confirmed_score(self, name: str) -> float:
        return fmean(trial.score or 0.0 for trial in self.confirmations(name))

    @property
    def needs_equal_steps(self) -> bool:
        return self.plan.control and any(recipe.copies_add_steps for recipe in self.plan.recipes)

    def equal_steps(self) -> list[Contender]:
        """Where copies add steps, a second control that takes as many as the best policy did."""
        names = [each.name for each in self.contenders() if each.name != CONTROL]
        confirmed = [name for name in names if self.confirmations(name)]
        if not (self.needs_equal_steps and confirmed):
            return []
        outcomes = (trial.outcome for trial in self.confirmations(max(confirmed, key=self.confirmed_score)))
        steps = round(fmean(outcome.epoch_steps for outcome in outcomes if outcome))
        recipe = self.recipe.model_copy(update={"epoch_steps": steps})
        return [Contender(f"{EQUAL_STEPS}-{steps}", NoAugmentation(), recipe)]


def leading_recipe(plan: Plan, controls: Iterable[Trial], kind: Family) -> Recipe:
    """A policy that acts on embeddings would have nothing to train under a frozen encoder."""
    ranked = [*(trial.spec.recipe for trial in _ranked_controls(plan, controls)), *plan.recipes]
    return next((recipe for recipe in ranked if kind == "text" or recipe.steps != 0), ranked[0])


def _ranked_controls(plan: Plan, controls: Iterable[Trial]) -> list[Trial]:
    """The first recipe is the best across data sets, so another must lead it by more than luck would."""
    margin = _ROW_DEVIATION / math.sqrt(plan.labels["train" if plan.folds else "validation"])

    def merit(trial: Trial) -> float:
        likeliest = trial.spec.recipe.model_copy(update={"self_training": plan.recipes[0].self_training})
        return trial.merit + margin * (likeliest == plan.recipes[0])

    return sorted(controls, key=lambda trial: -merit(trial))


def best_first(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: -trial.merit)
