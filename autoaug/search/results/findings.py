"""From finished trials to arms, a gain and a verdict."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from autoaug.data.tasks import Metric
from autoaug.data.tasks.base import Values
from autoaug.policy.methods import Method, NoAugmentation
from autoaug.policy.record import Gain, Scores
from autoaug.runs.evaluation import Validation
from autoaug.runs.intervals import Difference, verdict_on
from autoaug.runs.summary import CONTROL, EQUAL_STEPS, RUNNER_UP, WINNER_OF, Arm, ArmDetails, Verdict
from autoaug.runs.trials import Trial
from autoaug.search.planning.contenders import Contender
from autoaug.search.planning.standings import Standings, unseen_predictions


@dataclass(frozen=True, eq=False)
class Result:
    """What came of one contender."""

    name: str
    method: Method  # As training left it.
    trials: list[Trial]  # Its final trainings or, where there are none, its cross-validation.
    validation: Validation
    predictions: dict[int, Values]  # By seed, on the rows that measure the gain.

    @property
    def augments(self) -> bool:
        return self.method != NoAugmentation()

    @property
    def trains_encoder(self) -> bool:
        return self.trials[0].spec.recipe.steps != 0


class Findings:
    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self._plan, self._evaluation = standings.plan, standings.evaluation
        self._task = self._evaluation.task
        self._true = self._task.truth(self._evaluation.measuring_rows.labels)
        self._clean = slice(len(self._true) // (2 if self._evaluation.robust_to else 1))  # Then noised rows.
        self.results = self._arms()  # By the arm's name.
        self.baseline = self.results.get(EQUAL_STEPS) or self.results.get(CONTROL)

    @property
    def subject(self) -> str | None:
        """The arm that the verdict is about. None where the trials failed that the run was started for."""
        if not self._plan.spaces:
            return next((name for name in self._plan.arms if name in self.results), None)
        name = WINNER_OF[self._plan.spaces[0].family]
        if name == WINNER_OF["text"] and self.results.get(name) is self.results.get(CONTROL):
            name = RUNNER_UP
        return name if name in self.results else None

    @property
    def gain(self) -> Gain | None:
        if self.subject and self.baseline and not self.results[self.subject].augments:
            return Gain(mean=0, low=0, high=0)  # The policy under test is the control itself.
        return self.main_difference.gain if self.main_difference else None

    @property
    def verdict(self) -> Verdict | None:
        """No `helps` for a policy that lost on validation, was chosen on the measuring rows, or guesses."""
        verdict = verdict_on(self.gain) if self.gain else None
        unearned = self._plan.chose_arms or self.subject == RUNNER_UP or self.only_guesses
        return "no-reliable-gain" if verdict == "helps" and unearned else verdict

    @property
    def only_guesses(self) -> bool:
        """Where thresholds decide, a model that has learnt nothing can gain by giving more tags."""
        if not (self.subject and self._task.has_threshold):
            return False
        blind = self._task.blind_score(self._plan.metric, self._true)
        return self.mean_score(self.results[self.subject]) <= (blind or 0.0)

    def arm(self, name: str) -> Arm:
        result, plan, measured_on = self.results[name], self._plan, self._evaluation.measured_on
        metrics = {metric: self.mean_score(result, self._clean, metric) for metric in self._task.metrics}
        return Arm(
            validation=result.validation.score,
            smooth_score=result.validation.smooth_score,
            test=metrics[plan.metric] if measured_on == "test" else None,
            held_back=metrics[plan.metric] if measured_on == "held-back" else None,
            noised=self.mean_score(result, slice(self._clean.stop, None)) if plan.options.robust_to else None,
            gain=self._gain_of(name),
            metrics=metrics,
            steps=round(fmean(trial.outcome.steps for trial in result.trials if trial.outcome)),
            seeds=len(result.trials) if self._evaluation.confirms else 0,
        )

    def mean_score(self, result: Result, rows: slice = slice(None), metric: Metric | None = None) -> float:
        """Over its seeds, on the rows that measure the gain."""
        metric, true = metric or self._plan.metric, self._true[rows]
        return fmean(self._task.score(metric, true, each[rows]) for each in result.predictions.values())

    def details(self, name: str) -> ArmDetails:
        result = self.results[name]
        return ArmDetails(
            method=result.method,
            recipe=result.trials[0].spec.recipe,
            threads=result.trials[0].spec.threads,
            seed_scores={trial.spec.seed: self._scores(trial) for trial in result.trials},
            recalls=self._task.class_scores(self._true, list(result.predictions.values())),
        )

    @property
    def class_rows(self) -> tuple[int, ...]:
        return self._task.class_rows(self._true)

    def _scores(self, trial: Trial) -> Scores:
        tested = trial.outcome if self._evaluation.measured_on == "test" else None
        return Scores(
            validation=trial.score,
            test=tested and self._evaluation.score(self._true[self._clean], tested.unseen[self._clean]),
        )

    @cached_property
    def main_difference(self) -> Difference | None:
        return self._difference(self.subject) if self.subject else None

    def _gain_of(self, name: str) -> Gain | None:
        main = self.main_difference
        if name == self.subject or not main:
            return main.gain if main else None
        # Only the subject's steps are matched where copies add steps.
        own = None if EQUAL_STEPS in self.results else self._difference(name)
        return own.with_spread_of(main).gain if own else None

    def _difference(self, name: str) -> Difference | None:
        result, baseline = self.results[name], self.baseline
        # DND has to take steps, so it has no control at equal steps where a frozen encoder won.
        if not (baseline and result.augments and result.trains_encoder == baseline.trains_encoder):
            return None
        return self._evaluation.difference(result.predictions, baseline.predictions)

    def _arms(self) -> dict[str, Result]:
        standings, plan = self._standings, self._plan
        contenders = {WINNER_OF[space.family]: standings.best(space) for space in plan.spaces}
        contenders |= {CONTROL: standings.control} | {each.name: each for each in standings.fixed_policies}
        contenders[EQUAL_STEPS] = standings.equal_steps
        results = {name: each and self.result_of(each) for name, each in contenders.items()}
        if plan.spaces and (control := results[CONTROL]):
            searched = WINNER_OF["text"] in results
            edits = results.get(WINNER_OF["text"] if searched else next(iter(plan.arms), ""))
            if not edits or edits.validation.merit <= control.validation.merit:
                results |= {WINNER_OF["text"]: control, RUNNER_UP: edits if searched else None}
            else:
                results[WINNER_OF["text"]] = edits
        return {name: result for name, result in results.items() if result}

    def result_of(self, contender: Contender) -> Result | None:
        standings, evaluation = self._standings, self._evaluation
        chosen = contender.chosen
        if not (chosen or evaluation.final_training_validates):
            return None
        if not evaluation.confirms:
            validation, trial = evaluation.validation(chosen, []), contender.chosen[None]
            assert validation.predictions is not None
            return Result(
                contender.name, trial.method, [trial], validation, {trial.spec.seed: validation.predictions}
            )
        finals = standings.finals(contender)
        subject = standings.subject
        decides = contender.name.startswith(CONTROL) or (subject and subject.key == contender.key)
        if len(finals) < (min(2, len(self._plan.seeds)) if decides else 1):
            return None  # One seed of several would hide how much seeds differ.
        # Seeds that were added for the verdict's sake must not choose, since the test rows called for them.
        sure = [trial.outcome for trial in finals[: len(standings.sure_seeds)] if trial.outcome]
        return Result(
            contender.name,
            finals[0].method,
            finals,
            evaluation.validation(chosen, sure),
            unseen_predictions(finals),
        )
