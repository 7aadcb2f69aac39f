"""From finished trials to arms, a gain and a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from autoaug.data.rows import Splits
from autoaug.policy.methods import Family, NoAugmentation, family
from autoaug.policy.record import Gain, Scores
from autoaug.runs.intervals import paired_gain
from autoaug.runs.standings import Standings, best_first
from autoaug.runs.summary import CONTROL, EQUAL_STEPS, RUNNER_UP, WINNER_OF, Arm, ArmDetails, MeasuredOn
from autoaug.runs.trials import Trial
from autoaug.training.metrics import METRICS, Values, score, smooth_score, truth


@dataclass(frozen=True)
class Entry:
    """A contender's validation score, and its predictions by seed on rows that did not choose it."""

    trials: list[Trial]
    validation: float
    merit: float  # What arms are chosen by.
    predictions: dict[int, Values]

    @property
    def name(self) -> str:
        return self.trials[0].spec.contender

    @property
    def augments(self) -> bool:
        return not isinstance(self.trials[0].method, NoAugmentation)


Fixed = dict[str, Entry | None]  # None for one whose trials failed.
Found = dict[Family, Entry | None]  # The best policy of each kind that was searched.


class Findings:
    def __init__(self, standings: Standings, splits: Splits) -> None:
        self._standings = standings
        self._splits = splits
        self._plan = standings.plan
        self._true = truth(splits.unseen or splits.train, splits.classes)
        fixed, self._found = self._cross_validated() if splits.folds else self._confirmed()
        self.entries = self._arrange(fixed)
        self._control = self.entries.get(EQUAL_STEPS) or self.entries.get(CONTROL)

    @property
    def measured_on(self) -> MeasuredOn:
        if self._splits.test:
            return "test"
        return "held-back" if self._splits.held_back else "cross-validated"

    @property
    def leader(self) -> str | None:
        """The arm of the best policy that augments, among the kinds that were asked about."""
        entries = self.entries.items()
        names = [name for name, entry in entries if entry.augments and self._asked_about(entry.trials[0])]
        return max(names, key=lambda name: self.entries[name].merit, default=None)

    @property
    def gain(self) -> Gain | None:
        if self.leader is None:
            # The policy under test is no augmentation, which is the control itself.
            return Gain(mean=0, low=0, high=0) if self._control else None
        if self._plan.confirms:
            return self._gain_of(self.entries[self.leader])
        # Choosing among the arms is a choice too, so each fold makes it without its own rows.
        trials = self._standings.finished("arm") + self._standings.finished("policy")
        rivals = [trial for trial in trials if trial.spec.contender != CONTROL and self._asked_about(trial)]
        return self._gain_of(self._nested(rivals))

    @property
    def answered(self) -> bool:
        """False where the trials failed that the run was started for."""
        if self._plan.spaces:
            return bool(
                self._standings.sampled(self._plan.spaces[0]) and self._found[self._plan.spaces[0].family]
            )
        return self._plan.arms.keys() <= self.entries.keys()

    def _asked_about(self, trial: Trial) -> bool:
        return self._comparable(trial) and (not self._plan.spaces or family(trial.method) in self._found)

    def _comparable(self, trial: Trial) -> bool:
        """DND has to take steps, so it has no control at equal steps where a frozen encoder won."""
        return (trial.spec.recipe.steps == 0) == (self._standings.recipe.steps == 0)

    def arm(self, name: str) -> Arm:
        entry = self.entries[name]
        metrics = {
            metric: fmean(score(metric, self._true, each) for each in entry.predictions.values())
            for metric in METRICS[self._plan.task]
        }
        return Arm(
            validation=entry.validation,
            test=metrics[self._plan.metric] if self._splits.test else None,
            held_back=metrics[self._plan.metric] if self.measured_on == "held-back" else None,
            # Only the leader's steps are matched where copies add steps.
            gain=self._gain_of(entry) if EQUAL_STEPS not in self.entries or name == self.leader else None,
            metrics=metrics,
            steps=round(fmean(trial.outcome.steps for trial in entry.trials if trial.outcome)),
        )

    def details(self, name: str) -> ArmDetails:
        entry = self.entries[name]
        right = np.mean([each == self._true for each in entry.predictions.values()], axis=0)
        return ArmDetails(
            method=entry.trials[0].method,
            recipe=entry.trials[0].spec.recipe,
            threads=entry.trials[0].spec.threads,
            seed_scores={trial.spec.seed: self._scores(trial) for trial in entry.trials},
            recalls=tuple(
                float(right[self._true == index].mean()) if rows else None
                for index, rows in enumerate(self.class_rows)
            ),
        )

    @property
    def class_rows(self) -> tuple[int, ...]:
        return tuple(int((self._true == index).sum()) for index in range(len(self._splits.classes)))

    def _scores(self, trial: Trial) -> Scores:
        tested = trial.outcome and self._splits.test
        test = (
            score(self._plan.metric, self._true, trial.outcome.unseen) if tested and trial.outcome else None
        )
        return Scores(validation=trial.score, test=test)

    def _gain_of(self, entry: Entry | None) -> Gain | None:
        if (
            entry is None
            or self._control is None
            or not entry.augments
            or not self._comparable(entry.trials[0])
        ):
            return None
        seeds = [seed for seed in entry.predictions if seed in self._control.predictions]
        arms = ([each.predictions[seed] for seed in seeds] for each in (entry, self._control))
        return paired_gain(self._plan.metric, self._true, *arms) if seeds else None

    def _confirmed(self) -> tuple[Fixed, Found]:
        standings = self._standings
        fixed = {each.name: self._retrained(each.name) for each in standings.fixed()}
        fixed[EQUAL_STEPS] = _best(self._retrained(each.name) for each in standings.equal_steps())
        found = {}
        for space in self._plan.spaces:
            rivals = [*self._rivals(space.family), *(each.name for each in standings.finalists(space))]
            found[space.family] = _best(self._retrained(name) for name in rivals)
        return fixed, found

    def _cross_validated(self) -> tuple[Fixed, Found]:
        standings = self._standings
        arms = {trial.spec.contender: trial for trial in standings.finished("arm")}
        fixed = {name: self._nested([trial]) for name, trial in arms.items()}
        found = {}
        for space in self._plan.spaces:
            rivals = [arms[name] for name in self._rivals(space.family) if name in arms]
            found[space.family] = self._nested(rivals + standings.sampled(space))
        return fixed, found

    def _rivals(self, kind: Family) -> list[str]:
        """The fixed arms that can win in place of a searched policy."""
        return [name for name, method in self._plan.arms.items() if family(method) == kind]

    def _arrange(self, fixed: Fixed) -> dict[str, Entry]:
        entries = {WINNER_OF[kind]: entry for kind, entry in self._found.items()}
        if self._plan.spaces and (control := fixed.get(CONTROL)):
            edits = self._found.get("text") or _best(fixed.get(name) for name in self._rivals("text"))
            winner = _best([control, edits])
            entries[WINNER_OF["text"]] = winner
            if winner is control:
                entries[RUNNER_UP] = self._found.get("text")
        return {name: entry for name, entry in (entries | fixed).items() if entry}

    def _retrained(self, name: str) -> Entry | None:
        trials = self._standings.confirmations(name)
        predictions = {t.spec.seed: np.array(t.outcome.unseen) for t in trials if t.outcome}
        if len(trials) < min(2, len(self._plan.seeds)):
            return None  # One seed of several would hide how much seeds differ.
        confirmed = self._standings.confirmed_score(name)
        return Entry(trials, confirmed, confirmed, predictions)

    def _nested(self, trials: list[Trial]) -> Entry | None:
        """Each fold is predicted by the trial that did best on the other folds."""
        if not trials:
            return None
        metric, true = self._plan.metric, truth(self._splits.train, self._splits.classes)
        outcomes = [trial.outcome for trial in trials if trial.outcome]
        predicted = np.array([outcome.validation for outcome in outcomes])
        # Where one trial has no hedges, all go by the plain metric.
        hedged = all(outcome.hedges for outcome in outcomes)
        hedges = np.array([outcome.hedges if hedged else [()] * len(true) for outcome in outcomes])
        rows = np.arange(len(true))
        chosen = np.zeros_like(rows)
        for fold in self._splits.folds:
            others = np.setdiff1d(rows, fold)
            by_trial = zip(predicted[:, others], hedges[:, others], strict=True)
            chosen[list(fold)] = np.argmax([smooth_score(metric, true[others], *each) for each in by_trial])
        stitched, winner = predicted[chosen, rows], best_first(trials)[0]
        merit = smooth_score(metric, true, stitched, hedges[chosen, rows])
        entry = Entry([winner], score(metric, true, stitched), merit, {winner.spec.seed: stitched})
        if not self._plan.confirms:
            return entry
        retrained = self._retrained(entry.name)
        return retrained and replace(retrained, validation=entry.validation, merit=entry.merit)


def _best(entries: Iterable[Entry | None]) -> Entry | None:
    return max(filter(None, entries), key=lambda entry: entry.merit, default=None)
