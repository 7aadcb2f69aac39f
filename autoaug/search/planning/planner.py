"""Which trial a run needs next. The answer depends on the plan and the log alone, so resuming is exact."""

import math
from collections.abc import Container, Iterable, Iterator
from typing import Any

from autoaug import defaults
from autoaug.config.space import Space
from autoaug.policy.methods import NoAugmentation
from autoaug.runs.plan import Plan
from autoaug.runs.summary import CONTROL
from autoaug.runs.trials import Stage, TrialSpec
from autoaug.search.planning.contenders import Contender
from autoaug.search.planning.samplers import sample, uses_history
from autoaug.search.planning.standings import Standings, unseen_predictions

_OTHER_SEED = 1000  # Past the seeds that the folds take.


def trials_of(plan: Plan, space: Space) -> int:
    """A second space gets a few of the policies."""
    shared = len(plan.spaces) > 1 and plan.trials >= defaults.FEWEST_TRIALS_WITH_DND
    second = math.ceil(plan.trials / defaults.TRIALS_FOR_ONE_OF_DND) if shared else 0
    return plan.trials - second if space is plan.spaces[0] else second


class Planner:
    def __init__(self, standings: Standings, lag: int = 1) -> None:
        """A policy is sampled from the scores of the trials at least `lag` before it.

        So the search does not depend on which of two trials running side by side ends first.
        """
        self._standings = standings
        self._plan, self._evaluation, self._log = standings.plan, standings.evaluation, standings.trials
        self._lag = lag

    def next_trial(self, running: Container[str] = ()) -> TrialSpec | None:
        """None where the run is done, or must wait for a running trial."""
        return next((spec for spec in self._unlogged(self._wanted(running)) if spec.key not in running), None)

    @property
    def is_tuned(self) -> bool:
        return not self._unlogged_exist(self._recipes())

    def is_searched(self, space: Space) -> bool:
        if self._untried(space) or self._unlogged_exist(self._next_rung(space)):
            return False
        return not self._standings.is_raced(space) or not self._unlogged_exist(self._start_of_the_ladder())

    def _wanted(self, running: Container[str]) -> Iterator[TrialSpec]:
        """Those that others wait for come first, and the rest fill the gaps."""
        plan, standings = self._plan, self._standings
        yield from self._recipes()
        if not self.is_tuned:
            if plan.raced:  # A screen needs no recipe.
                yield from self._samples(plan.spaces[0], running)
            return
        yield from self._start_of_the_ladder()
        for space in plan.spaces:
            yield from self._samples(space, running)
            yield from self._next_rung(space)
        fixed = [each for each in (standings.control, *standings.fixed_policies) if each]
        if not self._evaluation.final_training_validates:
            yield from (self._arm(each) for each in fixed if not each.chosen)
            fixed = [each for each in fixed if each.chosen]
        parts = standings.parts if self._knows_subject else []
        if self._evaluation.confirms:
            found = [standings.best(space) for space in plan.spaces if self.is_searched(space)]
            yield from self._confirmations([*filter(None, found), *fixed])
            yield from (spec for part in parts for spec in self._finals(part, 1))
        else:
            yield from (self._arm(part) for part in parts if not part.chosen)

    @property
    def _knows_subject(self) -> bool:
        return not self._plan.spaces or self.is_searched(self._plan.spaces[0])

    def _arm(self, contender: Contender) -> TrialSpec:
        return self._spec(f"arm-{contender.key}", "arm", contender)

    def _recipes(self) -> Iterator[TrialSpec]:
        recipes, always = self._plan.recipes, defaults.RECIPES_ALWAYS_TRIED
        if len(recipes) > 1:
            likeliest = [spec for number in range(len(recipes))[:always] for spec in self._recipe(number)]
            yield from likeliest
            if not self._unlogged_exist(likeliest) and not self._first_recipe_leads(likeliest):
                yield from (spec for number in range(always, len(recipes)) for spec in self._recipe(number))

    def _first_recipe_leads(self, specs: list[TrialSpec]) -> bool:
        tried = Standings(self._plan, self._evaluation, (self._log[spec.key] for spec in specs))
        return bool(self._log["control-1"].outcome) and tried.recipe == self._plan.recipes[0]

    def _recipe(self, number: int) -> Iterator[TrialSpec]:
        """Where there are folds, a costly rival goes on only if it beats the first recipe on one of them."""
        recipe, key = self._plan.recipes[number], f"control-{number + 1}"
        control = Contender(CONTROL, NoAugmentation(), recipe)
        # A rival that wins had luck on its side, so the control is then trained again, on the search's seed.
        seed = self._plan.search_seed + (_OTHER_SEED if number else 0)
        if number and recipe.steps != 0 and self._evaluation.folds:
            heat = self._spec(f"{key}-fold-1", "control", control, number=number, fold=0, seed=seed)
            yield heat
            rival, first = self._log.get(heat.key), self._log.get("control-1")
            if not (rival and rival.outcome and first):
                return
            lead = rival.merit - self._evaluation.merit(first.outcome, only=0) if first.outcome else math.inf
            if lead < self._evaluation.noise:
                return
        yield self._spec(key, "control", control, number=number, seed=seed)

    def _untried(self, space: Space) -> list[int]:
        """The numbers of the policies that are still to try. A time budget may have ended them early."""
        untried = []
        for number in range(trials_of(self._plan, space)):
            if not (trial := self._log.get(self._sample_key(space, number))):
                untried.append(number)
            elif trial.skipped:
                break
        return untried

    def _samples(self, space: Space, running: Container[str]) -> Iterator[TrialSpec]:
        untried = self._untried(space)
        for number in untried:
            if number - untried[0] >= self._lag and uses_history(self._plan.options.searcher, space):
                return
            if self._sample_key(space, number) not in running:
                yield self._sample(space, number)

    def _sample(self, space: Space, number: int) -> TrialSpec:
        plan, standings = self._plan, self._standings
        stage: Stage = "screen" if standings.is_raced(space) else "policy"
        earlier = (
            trial for trial in standings.tried(space, stage) if trial.spec.number <= number - self._lag
        )
        history = [(trial.spec.parameters, trial.merit) for trial in earlier]
        point = sample(plan.options.searcher, space, number, history, plan.options.seed)
        recipe = plan.recipes[0] if stage == "screen" else standings.recipe_for(space.family)
        contender = Contender(self._name(space, number), space.at(point), recipe)
        fields: dict[str, Any] = {"number": number, "parameters": point}
        if space is not plan.spaces[0] and self._evaluation.final_training_validates:
            fields |= {"final": True, "seed": plan.seeds[0]}  # One training gives all of its figures.
        return self._spec(self._sample_key(space, number), stage, contender, **fields)

    def _name(self, space: Space, number: int) -> str:
        return f"{'policy' if space is self._plan.spaces[0] else space.family}-{number + 1:02d}"

    def _sample_key(self, space: Space, number: int) -> str:
        return f"screen-{number + 1:02d}" if self._standings.is_raced(space) else self._name(space, number)

    def _start_of_the_ladder(self) -> Iterator[TrialSpec]:
        if self._plan.raced and not (plain := self._standings.plain).chosen:
            yield self._arm(plain)

    def _next_rung(self, space: Space) -> Iterator[TrialSpec]:
        """The best policy of the first space is trained with one more of its sources."""
        standings = self._standings
        ladder = standings.ladder if space is self._plan.spaces[0] and not self._untried(space) else None
        if ladder and (rung := ladder.next_rung):
            sampled = next(t.spec for t in self._log.values() if t.spec.contender == rung.contender.name)
            fields = sampled.model_dump(include={"number", "parameters"})
            yield self._spec(rung.key, "policy", rung.contender, fold_methods=rung.fold_methods, **fields)

    def _confirmations(self, contenders: list[Contender]) -> Iterator[TrialSpec]:
        """The verdict needs the subject and its baseline. Other arms get one seed, unless asked."""
        plan, standings = self._plan, self._standings
        subject = standings.subject if self._knows_subject else None
        deciding = (CONTROL, subject and subject.name)
        seeds = len(standings.sure_seeds)
        sure = [
            spec
            for each in contenders
            for spec in self._finals(each, seeds if each.name in deciding or self._all_seeds else 1)
        ]
        yield from sure
        if not subject or self._unlogged_exist(spec for spec in sure if spec.contender in deciding):
            return
        if baseline := standings.baseline:
            for count in range(seeds, len(plan.seeds) + 1):
                pair = [*self._finals(subject, count), *self._finals(baseline, count)]
                yield from pair
                if self._unlogged_exist(pair) or self._is_settled(subject, baseline, plan.seeds[:count]):
                    return

    @property
    def _all_seeds(self) -> bool:
        return self._plan.options.confirmation_seeds is not None

    def _is_settled(self, subject: Contender, baseline: Contender, seeds: tuple[int, ...]) -> bool:
        finals = (
            [t for t in self._standings.finals(each) if t.spec.seed in seeds] for each in (subject, baseline)
        )
        difference = self._standings.difference(*map(unseen_predictions, finals))
        return bool(difference and difference.seeds == len(seeds) and difference.is_settled)

    def _finals(self, contender: Contender, count: int) -> Iterator[TrialSpec]:
        had = {trial.spec.seed for trial in contender.chosen.values() if trial.spec.final}
        for number, seed in enumerate(self._plan.seeds[:count]):
            if seed not in had:
                key = f"confirm-{contender.key}-{number + 1}"
                yield self._spec(key, "confirm", contender, number=number, seed=seed, final=True)

    def _spec(self, key: str, stage: Stage, contender: Contender, **fields: Any) -> TrialSpec:
        given = {"contender": contender.name, "method": contender.method, "recipe": contender.recipe}
        return TrialSpec(key=key, stage=stage, **given, **{"seed": self._plan.search_seed} | fields)

    def _unlogged(self, specs: Iterable[TrialSpec]) -> Iterator[TrialSpec]:
        return (spec for spec in specs if spec.key not in self._log)

    def _unlogged_exist(self, specs: Iterable[TrialSpec]) -> bool:
        return any(True for _ in self._unlogged(specs))
