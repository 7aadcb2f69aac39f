"""Keeping to a time budget. A trial that the verdict can do without is skipped where it would not fit."""

import math
import shutil
from collections.abc import Sequence

from autoaug import defaults
from autoaug.errors import ConfigError
from autoaug.runs.evaluation import Evaluation
from autoaug.runs.plan import Plan
from autoaug.runs.trials import TrialSpec
from autoaug.search.planning import cost
from autoaug.search.planning.planner import Planner
from autoaug.search.planning.standings import Standings
from autoaug.training.checkpoints import Checkpoint

_GUESS_SLACK = 2.0  # On a time that no trial has shown yet.


def least_seconds(
    plan: Plan, evaluation: Evaluation, checkpoint: Checkpoint, also: Sequence[TrialSpec] = ()
) -> float:
    """Of the smallest run that still gives a verdict with this encoder, and `also` runs those trials."""
    machine = cost.this_machine()
    seconds = (defaults.STARTING_SECONDS + defaults.CLOSING_SECONDS) * machine.crowding
    if _trains_here(plan):
        cpus = min(plan.options.cpus_per_trial or 1, machine.cores)
        model = cost.Cost(
            evaluation, checkpoint, plan.recipes[0].max_length, cpus * machine.operations_a_second
        )
        needed = Planner(Standings(plan, evaluation, [])).outlook(also, only_needed=True)
        seconds += model.wall_time([*also, *needed], slots=machine.cores // cpus)
    return seconds


def has_time_to_label(plan: Plan, evaluation: Evaluation, teachers: Sequence[Checkpoint]) -> bool:
    """The teachers read the texts first, which is wasted unless a student can be trained and confirmed."""
    budget, pool = plan.options.time_budget, evaluation.splits.unlabeled
    if not (budget and pool and _trains_here(plan)):
        return True
    work = sum(2 * len(pool) * cost.work_of_a_row(pool, each) for each in teachers)
    outlook = Planner(Standings(plan, evaluation, [])).outlook()
    student = [spec for spec in outlook if spec.stage == "policy" and spec.method.unlabeled][:1]
    reading = work / cost.this_machine().operations_a_second  # The other cores are starting workers.
    return reading + least_seconds(plan, evaluation, teachers[0], student) <= budget


def _trains_here(plan: Plan) -> bool:
    """This processor says nothing of a cluster's or a GPU's speed."""
    return plan.options.address is None and (plan.options.device == "cpu" or not shutil.which("nvidia-smi"))


def check_budget(plan: Plan, evaluation: Evaluation, checkpoint: Checkpoint, spent: float) -> None:
    budget = plan.options.time_budget
    if budget and (needed := spent + least_seconds(plan, evaluation, checkpoint)) > budget:
        raise ConfigError(
            f"A time budget of {budget:.0f} s can't cover the smallest useful search, which takes about "
            f"{needed:.0f} s here. Raise --time-budget, or choose a smaller --model or --n."
        )


def deadline(plan: Plan) -> float:
    """The time on the run's clock by which its trials must have ended."""
    budget = plan.options.time_budget
    return budget - defaults.CLOSING_SECONDS * cost.this_machine().crowding if budget else math.inf


def must_skip(
    spec: TrialSpec,
    standings: Standings,
    model: cost.Cost,
    running: Sequence[tuple[TrialSpec, float]],
    slots: int,
    elapsed: float,
) -> bool:
    """`running` pairs each started trial with the seconds that it has left."""
    if not ((budget := standings.plan.options.time_budget) and spec.optional):
        return False
    starting = defaults.STARTING_SECONDS * cost.this_machine().crowding
    elapsed = elapsed if standings.trials else max(elapsed, starting)  # The workers may not be up yet.
    if spec.stage == "control" and elapsed - starting + model.seconds(spec) > defaults.TUNING_SHARE * budget:
        return True
    started = [spec, *(other for other, _ in running)]
    needed = [spec, *Planner(standings).outlook(started, only_needed=True)]
    others = [*started[1:], *(trial.spec for trial in standings.trials.values() if trial.outcome)]
    if spec.final and not any(other.final and other.seed == spec.seed for other in others):
        needed.append(spec)  # A new seed is of use only with its partner.
    slack = defaults.FORECAST_SLACK if model.is_measured else _GUESS_SLACK
    until_done = slack * model.wall_time(needed, slots, running)
    return elapsed + until_done > deadline(standings.plan)
