"""Keeping to a time budget. A trial that the verdict can do without is skipped where it would not fit."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from autoaug import defaults
from autoaug.errors import ConfigError
from autoaug.policy.methods import family
from autoaug.runs.evaluation import Evaluation
from autoaug.runs.plan import Plan
from autoaug.runs.trials import TrialSpec
from autoaug.search.planning.cost import Cost, operations_a_second, still_expected, work_of_a_row
from autoaug.search.planning.standings import Standings
from autoaug.training.checkpoints import Checkpoint


def least_seconds(plan: Plan, evaluation: Evaluation, checkpoint: Checkpoint) -> float:
    """Of the smallest run that still gives a verdict, with this encoder."""
    needed = float(defaults.STARTING_SECONDS + defaults.CLOSING_SECONDS)
    if _trains_here(plan):
        cost = Cost(evaluation, checkpoint, plan.recipes[0].max_length, operations_a_second())
        least = still_expected(Standings(plan, evaluation, []), [], defaults.FEWEST_TRIALS)
        needed += cost.wall_time(least, slots=1)
    return needed


def has_time_to_label(plan: Plan, evaluation: Evaluation, teachers: Sequence[Checkpoint]) -> bool:
    """The teachers read the unlabelled texts before any trial can. The first of them is the model's own."""
    budget, pool = plan.options.time_budget, evaluation.splits.unlabeled
    if not (budget and pool and _trains_here(plan)):
        return True
    reading = sum(2 * len(pool) * work_of_a_row(pool, each) for each in teachers) / operations_a_second()
    return 2 * (reading + least_seconds(plan, evaluation, teachers[0])) <= budget


def _trains_here(plan: Plan) -> bool:
    """This processor says nothing of a cluster's or a GPU's speed."""
    return plan.options.address is None and (plan.options.device == "cpu" or not shutil.which("nvidia-smi"))


def check_budget(plan: Plan, evaluation: Evaluation, checkpoint: Checkpoint) -> None:
    budget = plan.options.time_budget
    if budget and (needed := least_seconds(plan, evaluation, checkpoint)) > budget:
        raise ConfigError(
            f"A time budget of {budget:.0f} s can't cover the smallest useful search, which takes about "
            f"{needed:.0f} s here. Raise --time-budget, or choose a smaller --model or --n."
        )


def must_skip(
    spec: TrialSpec,
    standings: Standings,
    cost: Cost,
    running: Sequence[tuple[TrialSpec, float]],
    slots: int,
    elapsed: float,
) -> bool:
    """`running` pairs each started trial with the seconds that it has left."""
    budget = standings.plan.options.time_budget
    started = [trial.spec for trial in standings.trials.values() if trial.outcome]
    started += [other for other, _ in running]
    if budget is None or not _is_optional(spec, standings, started):
        return False
    this = cost.of(spec)
    # A seed is of use only with its partner, and a second space only once it is confirmed.
    follows = spec.stage == "confirm" or (_in_second_space(spec, standings) and not spec.final)
    has_partner = spec.stage == "confirm" and any(other.seed == spec.seed for other in started)
    sequel = [replace(this, stage="confirm")] * (
        follows and not has_partner and standings.evaluation.confirms
    )
    if spec.stage == "policy" and spec.method.unlabeled and standings.evaluation.confirms:
        sequel += [replace(this, stage="confirm", count=defaults.FEWEST_SEEDS)]  # Should it win.
    needed = still_expected(standings, [*started, spec], defaults.FEWEST_TRIALS)
    slack = defaults.FORECAST_SLACK if cost.is_measured else 2.0
    elapsed = max(elapsed, defaults.STARTING_SECONDS)
    tuning = elapsed - defaults.STARTING_SECONDS + cost.wall_time([this], 1)
    if spec.stage == "control" and tuning > defaults.TUNING_SHARE * budget:
        return True
    until_done = slack * cost.wall_time([this, *sequel, *needed], slots, (left for _, left in running))
    return elapsed + until_done + defaults.CLOSING_SECONDS > budget


def _in_second_space(spec: TrialSpec, standings: Standings) -> bool:
    return any(space.family == family(spec.method) for space in standings.plan.spaces[1:])


def _is_optional(spec: TrialSpec, standings: Standings, started: list[TrialSpec]) -> bool:
    plan = standings.plan
    if spec.stage == "control":
        return spec.number > 0
    if _in_second_space(spec, standings):
        return spec.stage == "policy"
    if plan.spaces and spec.contender in plan.arms:
        return True  # Other trials leave room for fixed EDA, but a slow machine may use that up.
    if spec.stage in ("arm", "confirm") and any(spec.method == part.method for part in standings.parts):
        return True
    if spec.stage == "confirm":
        return spec.number >= defaults.FEWEST_SEEDS
    if spec.stage == "policy" and spec.key != spec.contender:  # The best policy, with one more source.
        return any(other.stage == "policy" and other.contender == spec.contender for other in started)
    return spec.stage != "arm" and spec.number >= defaults.FEWEST_TRIALS
