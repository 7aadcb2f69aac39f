"""Which trials a run still owes. The answer depends on the plan and the log alone."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from autoaug.policy.methods import Family, NoAugmentation, family
from autoaug.runs.plan import Plan
from autoaug.runs.standings import Contender, Standings
from autoaug.runs.summary import CONTROL
from autoaug.runs.trials import Stage, Trial, TrialSpec
from autoaug.search.samplers import sample, uses_history


@dataclass(frozen=True)
class Owed:
    key: str
    stage: Stage
    family: Family = "text"
    number: int = 0
    make: Callable[[], TrialSpec] | None = None  # None while it waits for other trials.


class Planner:
    def __init__(self, plan: Plan, trials: Mapping[str, Trial], lag: int) -> None:
        """A policy trial is sampled from the scores of the trials at least `lag` before it.

        So the search does not depend on which of two trials running side by side ends first.
        """
        self._plan = plan
        self._trials = trials
        self._lag = lag
        self._standings = Standings(plan, trials.values())

    def owed(self) -> list[Owed]:
        """Every trial that is not in the log, the most urgent first."""
        controls = self._unlogged(self._controls())
        tuned = not controls
        searching = self._unlogged(self._policies(tuned), self._arms(tuned))
        if not self._plan.confirms:
            return controls + searching
        confirming = self._unlogged(self._confirmations(tuned, searched=tuned and not searching))
        # Seed by seed, so that a time budget can drop the last seed of every arm.
        confirming.sort(key=lambda owed: owed.number)
        last = self._unlogged(self._equal_steps(tuned and not searching and not confirming))
        return controls + searching + confirming + last

    def _unlogged(self, *stages: Iterator[Owed]) -> list[Owed]:
        return [owed for stage in stages for owed in stage if owed.key not in self._trials]

    def _controls(self) -> Iterator[Owed]:
        for number, recipe in enumerate(self._plan.recipes if self._plan.tunes else ()):
            control = Contender(CONTROL, NoAugmentation(), recipe)
            yield self._ready(f"control-{number + 1}", "control", control, self._plan.tuning_seed, number)

    def _policies(self, tuned: bool) -> Iterator[Owed]:
        plan = self._plan
        unlogged = [number for number in range(plan.trials) if policy_key(number) not in self._trials]
        families = {space.name: space.family for space in plan.spaces}
        oldest: dict[str, int] = {}
        for number in unlogged:
            space = plan.space_of(number)
            waits = number - oldest.setdefault(space.name, number) >= self._lag
            ready = tuned and not (waits and uses_history(plan.options.searcher, space))
            make = partial(self._sample, number) if ready else None
            yield Owed(policy_key(number), "policy", families[space.name], number, make)

    def _sample(self, number: int) -> TrialSpec:
        plan = self._plan
        space = plan.space_of(number)
        index = sum(plan.space_of(earlier) is space for earlier in range(number))
        history = [
            (trial.spec.parameters, trial.merit)
            for trial in self._standings.sampled(space)
            if trial.spec.number <= number - self._lag
        ]
        point = sample(plan.options.searcher, space, index, history, plan.options.seed)
        return TrialSpec(
            key=policy_key(number),
            stage="policy",
            contender=policy_key(number),
            number=number,
            parameters=point,
            method=space.at(point),
            recipe=self._standings.recipe_for(space.family),
            seed=plan.search_seed,
        )

    def _arms(self, tuned: bool) -> Iterator[Owed]:
        if self._plan.folds and tuned:
            for number, each in enumerate(self._standings.fixed()):
                yield self._ready(f"arm-{each.name}", "arm", each, self._plan.search_seed, number)
        elif self._plan.folds:
            yield from [Owed("", "arm")] * (self._plan.control + len(self._plan.arms))

    def _confirmations(self, tuned: bool, searched: bool) -> Iterator[Owed]:
        plan, standings = self._plan, self._standings
        # The slowest go first, so that the run does not end on one long trial.
        for space in reversed(plan.spaces):
            if searched:
                yield from self._on_fresh_seeds(standings.finalists(space))
            else:
                trials = sum(plan.space_of(number) is space for number in range(plan.trials))
                yield from self._unknown(min(trials, standings.places_for(space)), space.family)
        if tuned:
            yield from self._on_fresh_seeds(standings.fixed())
        else:
            yield from self._unknown(plan.control + len(plan.arms))

    def _equal_steps(self, confirmed: bool) -> Iterator[Owed]:
        if confirmed:
            yield from self._on_fresh_seeds(self._standings.equal_steps())
        else:
            yield from self._unknown(self._standings.needs_equal_steps)

    def _on_fresh_seeds(self, contenders: list[Contender]) -> Iterator[Owed]:
        for contender in contenders:
            for number, seed in enumerate(self._plan.seeds):
                yield self._ready(
                    f"confirm-{contender.name}-{number + 1}", "confirm", contender, seed, number
                )

    def _unknown(self, contenders: int, kind: Family = "text") -> list[Owed]:
        return [Owed("", "confirm", kind)] * (contenders * len(self._plan.seeds))

    @staticmethod
    def _ready(key: str, stage: Stage, contender: Contender, seed: int, number: int) -> Owed:
        fields = {"contender": contender.name, "method": contender.method, "recipe": contender.recipe}
        make = partial(TrialSpec, key=key, stage=stage, number=number, seed=seed, **fields)
        return Owed(key, stage, family(contender.method), number, make)


def policy_key(number: int) -> str:
    return f"policy-{number + 1:02d}"
