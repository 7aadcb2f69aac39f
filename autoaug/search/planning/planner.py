"""Which trial a run needs next. The answer depends on the plan and the log alone, so resuming is exact."""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from autoaug import defaults
from autoaug.config.space import Point, Space
from autoaug.policy.methods import NoAugmentation, family, sources_of, with_sources_on
from autoaug.runs.plan import Plan
from autoaug.runs.summary import CONTROL
from autoaug.runs.trials import Stage, TrialSpec
from autoaug.search.planning.contenders import Contender
from autoaug.search.planning.samplers import sample, uses_history
from autoaug.search.planning.standings import Standings, unseen_predictions

_OTHER_SEED = 1000  # Past the seeds that the folds take.


def _trials_of(plan: Plan, space: Space) -> int:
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

    def outlook(self, running: Sequence[TrialSpec] = (), only_needed: bool = False) -> list[TrialSpec]:
        """The trials that have yet to start. A space's defaults stand in for the policies still unknown."""
        started = {spec.key for spec in running}

        def pending(specs: Iterable[TrialSpec]) -> list[TrialSpec]:
            unstarted = {spec.key: spec for spec in self._unlogged(specs) if spec.key not in started}
            return [spec for spec in unstarted.values() if not (only_needed and spec.optional)]

        search = pending([*self._recipes(), *self._later_rungs(running)])
        for space in self._plan.spaces:
            untried = [each for each in self._untried(space) if self._sample_key(space, each) not in started]
            first = [self._sampled(space, number, {}) for number in untried[: defaults.FEWEST_TRIALS + 1]]
            search += pending(first) + pending(first[-1:]) * (len(untried) - len(first))
        winners = [self._costliest_winner(space, [*running, *search]) for space in self._plan.spaces]
        last = pending([*self._start_of_the_ladder(), *self._comparisons(winners)])
        if self._plan.control and self._standings.recipe.copies_add_steps:
            # The control is then trained again, for as many steps as the subject took.
            last += [spec for spec in last if not spec.optional and spec.contender != CONTROL]
        return search + last

    def _is_searched(self, space: Space) -> bool:
        if self._untried(space) or self._unlogged_exist(self._next_rung(space)):
            return False
        return not self._standings.is_raced(space) or not self._unlogged_exist(self._start_of_the_ladder())

    def _wanted(self, running: Container[str]) -> Iterator[TrialSpec]:
        """Those that others wait for come first, and the rest fill the gaps."""
        plan, standings = self._plan, self._standings
        yield from self._recipes()
        if self._unlogged_exist(self._recipes()):
            if plan.raced:  # A screen needs no recipe.
                yield from self._samples(plan.spaces[0], running)
            return
        yield from self._start_of_the_ladder()
        if plan.options.time_budget:  # Then little that must run is left for the end, and its time is known.
            yield from (spec for spec in self._comparisons([]) if spec.number < defaults.FEWEST_SEEDS)
        for space in plan.spaces:
            yield from self._samples(space, running)
            yield from self._next_rung(space)
        winners = [standings.best(space) if self._is_searched(space) else None for space in plan.spaces]
        yield from self._comparisons(winners)

    def _comparisons(self, winners: list[Contender | None]) -> Iterator[TrialSpec]:
        """Of the control, the fixed policies, and the winner of each space that has one yet."""
        plan, standings = self._plan, self._standings
        subject = next(iter(winners), None) if plan.spaces else standings.subject
        fixed = [each for each in (standings.control, *standings.fixed_policies) if each]
        if not self._evaluation.final_training_validates:
            yield from (self._arm(each) for each in fixed if not each.chosen)
            fixed = [each for each in fixed if each.chosen or self._arm(each).key not in self._log]
        parts = standings.parts if subject and subject == standings.subject else []
        if self._evaluation.confirms:
            yield from self._confirmations([*filter(None, winners), *fixed], subject)
            yield from (spec for part in parts for spec in self._finals(part, 1, optional=True))
        else:
            yield from (self._arm(part, optional=True) for part in parts if not part.chosen)

    def _costliest_winner(self, space: Space, unfinished: list[TrialSpec]) -> Contender | None:
        """A policy that has yet to be scored may win, and would then have to be confirmed."""
        rivals = [s for s in unfinished if s.stage == "policy" and family(s.method) == space.family]
        spec = max(rivals, key=lambda each: len(sources_of(each.method)), default=None)
        if spec and not spec.final:
            return Contender(spec.contender, spec.method, spec.recipe)
        return self._standings.best(space)

    def _arm(self, contender: Contender, optional: bool = False) -> TrialSpec:
        return self._spec(f"arm-{contender.key}", "arm", contender, optional)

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
        whole = self._spec(key, "control", control, optional=number > 0, number=number, seed=seed)
        if number and recipe.steps != 0 and self._evaluation.folds:
            heat = whole.model_copy(update={"key": f"{key}-fold-1", "fold": 0})
            yield heat
            rival, first = self._log.get(heat.key), self._log.get("control-1")
            if not (rival and rival.outcome and first):
                return
            lead = rival.merit - self._evaluation.merit(first.outcome, only=0) if first.outcome else math.inf
            if lead < self._evaluation.noise:
                return
        yield whole

    def _untried(self, space: Space) -> list[int]:
        """The numbers of the policies that are still to try. A time budget may have ended them early."""
        untried = []
        for number in range(_trials_of(self._plan, space)):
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
                yield self._sampled(space, number, self._point(space, number))

    def _point(self, space: Space, number: int) -> Point:
        options, standings = self._plan.options, self._standings
        tried = standings.tried(space, "screen" if standings.is_raced(space) else "policy")
        history = [(t.spec.parameters, t.merit) for t in tried if t.spec.number <= number - self._lag]
        return sample(options.searcher, space, number, history, options.seed)

    def _sampled(self, space: Space, number: int, point: Point) -> TrialSpec:
        plan, standings = self._plan, self._standings
        stage: Stage = "screen" if standings.is_raced(space) else "policy"
        recipe = plan.recipes[0] if stage == "screen" else standings.recipe_for(space.family)
        contender = Contender(self._name(space, number), space.at(point), recipe)
        fields: dict[str, Any] = {"number": number, "parameters": point}
        if space is not plan.spaces[0] and self._evaluation.final_training_validates:
            fields |= {"final": True, "seed": plan.seeds[0]}  # One training gives all of its figures.
        optional = space is not plan.spaces[0] or number >= defaults.FEWEST_TRIALS
        return self._spec(self._sample_key(space, number), stage, contender, optional, **fields)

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
            fields["optional"] = bool(standings.tried(space, "policy"))  # One trained policy gives a verdict.
            yield self._spec(rung.key, "policy", rung.contender, fold_methods=rung.fold_methods, **fields)

    def _later_rungs(self, running: Sequence[TrialSpec]) -> Iterator[TrialSpec]:
        """As they would be if the first space's defaults won, and every source stayed."""
        plan, standings = self._plan, self._standings
        if not plan.spaces or self._is_searched(plan.spaces[0]):
            return
        method, recipe = plan.spaces[0].at({}), standings.recipe
        whole = Contender("unknown", with_sources_on(method, plan.sources, recipe.self_training), recipe)
        sources, had = standings.sources(whole.method), 0 if plan.raced else len(standings.sources(method))
        begun = [*running, *(trial.spec for trial in self._log.values())]
        climbed = sum(spec.stage == "policy" and spec.key != spec.contender for spec in begun)
        for count in range(had + climbed, len(sources)):
            rung = whole.with_only(sources[: count + 1])
            yield self._spec(rung.key, "policy", rung, optional=count > 0 or not plan.raced)

    def _confirmations(self, contenders: list[Contender], subject: Contender | None) -> Iterator[TrialSpec]:
        """The verdict needs the subject and its baseline. Other arms get one seed, unless asked."""
        plan, standings = self._plan, self._standings
        deciding = (CONTROL, subject and subject.name)
        seeds, is_asked = len(standings.sure_seeds), plan.options.confirmation_seeds is not None
        sure = [
            spec
            for each in contenders
            for spec in self._finals(each, seeds if each.name in deciding or is_asked else 1)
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

    def _is_settled(self, subject: Contender, baseline: Contender, seeds: tuple[int, ...]) -> bool:
        finals = (
            [t for t in self._standings.finals(each) if t.spec.seed in seeds] for each in (subject, baseline)
        )
        difference = self._evaluation.difference(*map(unseen_predictions, finals))
        return bool(difference and difference.seeds == len(seeds) and difference.is_settled)

    def _finals(self, contender: Contender, count: int, optional: bool = False) -> Iterator[TrialSpec]:
        had = {trial.spec.seed for trial in contender.chosen.values() if trial.spec.final}
        for number, seed in enumerate(self._plan.seeds[:count]):
            if seed not in had:
                key = f"confirm-{contender.key}-{number + 1}"
                is_spare = optional or number >= defaults.FEWEST_SEEDS
                yield self._spec(key, "confirm", contender, is_spare, number=number, seed=seed, final=True)

    def _spec(self, key: str, stage: Stage, contender: Contender, optional: bool, **fields: Any) -> TrialSpec:
        is_baseline = bool(self._plan.spaces) and contender.name in self._plan.arms  # Such as fixed EDA.
        given = {"contender": contender.name, "method": contender.method, "recipe": contender.recipe}
        fields = given | {"seed": self._plan.search_seed} | fields
        return TrialSpec(key=key, stage=stage, optional=optional or is_baseline, **fields)

    def _unlogged(self, specs: Iterable[TrialSpec]) -> Iterator[TrialSpec]:
        return (spec for spec in specs if spec.key not in self._log)

    def _unlogged_exist(self, specs: Iterable[TrialSpec]) -> bool:
        return any(True for _ in self._unlogged(specs))
