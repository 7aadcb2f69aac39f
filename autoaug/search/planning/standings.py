"""Who is ahead. Only validation scores choose: the rows that measure the gain have no say."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from statistics import fmean

import numpy as np

from autoaug import defaults
from autoaug.config.recipe import Recipe
from autoaug.config.space import Space
from autoaug.data.tasks.base import Values
from autoaug.policy.added_rows import SourceName
from autoaug.policy.methods import Family, Method, NoAugmentation, family, sources_of, with_sources_on
from autoaug.runs.evaluation import Choice, Evaluation
from autoaug.runs.plan import Plan
from autoaug.runs.summary import CONTROL, EQUAL_STEPS
from autoaug.runs.tally import scored
from autoaug.runs.trials import Stage, Trial, TrialSpec
from autoaug.search.planning.contenders import Contender, across
from autoaug.search.planning.ladder import Ladder


class Standings:
    def __init__(self, plan: Plan, evaluation: Evaluation, trials: Iterable[Trial]) -> None:
        self.plan = plan
        self.evaluation = evaluation
        self.trials = {trial.spec.key: trial for trial in trials}

    @property
    def sure_seeds(self) -> tuple[int, ...]:
        """Those that are trained whatever they show. Later ones only narrow the interval."""
        return self.plan.seeds[: self.plan.options.confirmation_seeds or defaults.FEWEST_SEEDS]

    @cached_property
    def recipe(self) -> Recipe:
        return self.recipe_for("text")

    def recipe_for(self, kind: Family) -> Recipe:
        """A policy that acts on embeddings would have nothing to train under a frozen encoder."""
        tried = self._ranked(scored(self.trials.values(), "control"))
        ranked = [*(trial.spec.recipe for trial in tried), *self.plan.recipes]
        return next((recipe for recipe in ranked if kind == "text" or recipe.steps != 0), ranked[0])

    def tried(self, space: Space, stage: Stage) -> list[Trial]:
        kind = space.family
        return [trial for trial in scored(self.trials.values(), stage) if family(trial.method) == kind]

    def is_raced(self, space: Space) -> bool:
        return self.plan.raced and space is self.plan.spaces[0]

    def sources(self, method: Method) -> list[SourceName]:
        """Those of the method that give rows on this data."""
        return [source for source in sources_of(method) if source in self.plan.sources]

    @cached_property
    def ladder(self) -> Ladder | None:
        """For the best policy of the first space. A screened one starts from the control, with no source."""
        plan, choices = self.plan, self.evaluation.choices
        best = self._leaders(plan.spaces[0])
        starts = dict.fromkeys(choices, self.plain) if plan.raced else best
        if not (best and starts[None].chosen):
            return None
        finalists = {
            choice: replace(
                each, method=with_sources_on(each.method, plan.sources, self.recipe.self_training)
            )
            for choice, each in best.items()
        }
        return Ladder(self.evaluation, self.trials, starts, finalists, plan.sources)

    def best(self, space: Space) -> Contender | None:
        if space is not self.plan.spaces[0]:
            return across(leaders) if (leaders := self._leaders(space)) else None
        if not (ladder := self.ladder):
            return None
        if self.plan.raced and not ladder.steps and ladder.fallen:
            # No source earned its place, so the run reports on the one that came nearest.
            return max(ladder.fallen.values(), key=lambda each: each.chosen[None].merit)
        return ladder.top

    @cached_property
    def subject(self) -> Contender | None:
        """What the run is about: the best of its first space, or else its fixed policy."""
        if self.plan.spaces:
            return self.best(self.plan.spaces[0])
        return next(iter(self.fixed_policies), None)

    @property
    def parts(self) -> list[Contender]:
        """The subject with its first source, its first two, and so on. They show what each source adds."""
        if not (self.plan.control and (subject := self.subject)):
            return []
        sources = self.sources(subject.method)
        climbed = self.ladder.steps if self.plan.spaces and self.ladder else []
        parts = [subject.with_only(sources[:count]) for count in range(1, len(sources))]
        return [
            next((step for step in climbed if step.method == part.method), None) or self._with_its_trial(part)
            for part in parts
        ]

    @property
    def plain(self) -> Contender:
        return self._with_its_trial(Contender(CONTROL, NoAugmentation(), self.recipe))

    @property
    def control(self) -> Contender | None:
        return self.plain if self.plan.control else None

    @property
    def fixed_policies(self) -> list[Contender]:
        return [self._with_its_trial(Contender(*arm, self.recipe)) for arm in self.plan.arms.items()]

    @property
    def equal_steps(self) -> Contender | None:
        """Where copies add steps, a second control that takes as many as the subject did."""
        trials = self.finals(self.subject)[: len(self.sure_seeds)] if self.subject else []
        if not (self.plan.control and self.recipe.copies_add_steps and trials):
            return None
        steps = round(fmean(trial.outcome.epoch_steps for trial in trials if trial.outcome))
        recipe = self.recipe.model_copy(update={"epoch_steps": steps})
        return Contender(f"{EQUAL_STEPS}-{steps}", NoAugmentation(), recipe)

    @property
    def baseline(self) -> Contender | None:
        """What gains are measured against."""
        return self.equal_steps or self.control

    def finals(self, contender: Contender) -> list[Trial]:
        """Its trainings on all the rows, in the order of the seeds."""
        named = (t for t in self.trials.values() if t.spec.contender == contender.name)
        own = (trial for trial in named if trial.spec.method == contender.method)
        by_seed = {trial.spec.seed: trial for trial in own if trial.spec.final and trial.outcome}
        return [by_seed[seed] for seed in self.plan.seeds if seed in by_seed]

    def _with_its_trial(self, fixed: Contender) -> Contender:
        trial = self.trials.get(f"arm-{fixed.key}")
        # The first recipe's trial won nothing by luck, so it serves as the control's too.
        if fixed.name == CONTROL and self.recipe == self.plan.recipes[0]:
            trial = trial or self.trials.get("control-1")
        return replace(
            fixed, chosen=dict.fromkeys(self.evaluation.choices, trial) if trial and trial.outcome else {}
        )

    def _leaders(self, space: Space) -> dict[Choice, Contender]:
        return {each: leader for each in self.evaluation.choices if (leader := self._leader(space, each))}

    def _leader(self, space: Space, choice: Choice) -> Contender | None:
        if not self.is_raced(space):
            trained = [
                trial for trial in self.tried(space, "policy") if trial.spec.key == trial.spec.contender
            ]
            best = max(trained, key=lambda trial: self._merit(trial, choice), default=None)
            return (
                Contender(best.spec.contender, best.spec.method, best.spec.recipe, {choice: best})
                if best
                else None
            )
        # A policy that could not be trained gives its place to the next.
        failed = {trial.spec.contender for trial in self.trials.values() if trial.failure}
        failed -= {trial.spec.contender for trial in self.tried(space, "policy")}
        screens = [trial for trial in self.tried(space, "screen") if trial.spec.contender not in failed]
        adding = [trial for trial in screens if self.sources(trial.method)]
        best = next(iter(self._ranked(adding or screens, choice)), None)
        return Contender(best.spec.contender, best.spec.method, self.recipe) if best else None

    def _ranked(self, trials: list[Trial], choice: Choice = None) -> list[Trial]:
        """The first recipe or policy is the best across data sets, so a rival must lead by more than luck."""
        first = self.plan.recipes[0]

        def head_start(spec: TrialSpec) -> float:
            if spec.stage == "screen":
                return defaults.SCREEN_SHARE_OF_DEVIATION * (spec.number == 0)
            return spec.recipe == first

        return sorted(
            trials, key=lambda t: -self._merit(t, choice) - self.evaluation.noise * head_start(t.spec)
        )

    def _merit(self, trial: Trial, choice: Choice) -> float:
        if choice is None or not trial.outcome:
            return trial.merit
        return self.evaluation.merit(trial.outcome, without=choice)


def unseen_predictions(finals: Iterable[Trial]) -> dict[int, Values]:
    return {trial.spec.seed: np.array(trial.outcome.unseen) for trial in finals if trial.outcome}
