"""Cutting a plan down to a time budget, at the last moment for each cut, when the forecast is best."""

import shutil
from collections.abc import Callable, Sequence

from autoaug.data.rows import Splits
from autoaug.errors import ConfigError
from autoaug.runs.plan import Plan
from autoaug.search.forecast import Forecast, operations_a_pass, operations_a_second
from autoaug.search.planner import Owed, Planner
from autoaug.search.trial import Inputs
from autoaug.training.checkpoints import Checkpoint

_FEWEST_TRIALS = 2
_FEWEST_SEEDS = 2
_STARTING_SECONDS = 15  # Ray, torch and the model.
_CLOSING_SECONDS = 5  # Statistics, publishing and stopping Ray.
_TUNING_SHARE = 0.35
_CONFIRMING_SHARE = 0.35


def least(plan: Plan) -> Plan:
    """The smallest search that can still give a verdict."""
    trials = min(plan.trials, _FEWEST_TRIALS)
    cuts = {
        "recipes": plan.recipes[:1],
        "trials": trials,
        "finalists": 1,
        "seeds": plan.seeds[:_FEWEST_SEEDS],
    }
    return plan.model_copy(update=cuts)


def _least_seconds(plan: Plan, splits: Splits, checkpoint: Checkpoint) -> float:
    needed = float(_STARTING_SECONDS + _CLOSING_SECONDS)
    # This processor says nothing of a cluster's or a GPU's speed.
    if plan.options.address is None and not shutil.which("nvidia-smi"):
        forecast = Forecast(plan, operations_a_pass(plan, splits, checkpoint) / operations_a_second())
        needed += forecast.wall_time(Planner(least(plan), {}, lag=1).owed(), slots=1)
    return needed


def has_room(plan: Plan, splits: Splits, checkpoint: Checkpoint) -> bool:
    """Whether the budget covers a probe and more than the smallest search with this encoder."""
    budget = plan.options.time_budget
    return budget is None or 2 * _least_seconds(plan, splits, checkpoint) <= budget


def check_budget(plan: Plan, inputs: Inputs) -> None:
    budget = plan.options.time_budget
    if budget is None:
        return
    needed = _least_seconds(plan, inputs.splits, inputs.checkpoint)
    if needed > budget:
        raise ConfigError(
            f"A time budget of {budget:.0f} s can't cover the smallest useful search, which takes about "
            f"{needed:.0f} s here. Raise --time-budget, or choose a smaller --model or --n."
        )


def trimmed(
    plan: Plan,
    following: Owed,
    owed: Sequence[Owed],
    elapsed: float,
    wall_time: Callable[[list[Owed]], float],
) -> Plan | None:
    """A smaller plan, where starting `following` would break the budget. `wall_time` adds running trials."""
    budget = plan.options.time_budget
    if budget is None:
        return None
    left = budget - elapsed - _CLOSING_SECONDS

    def confirming(plan: Plan) -> list[Owed]:
        return [each for each in Planner(plan, {}, lag=1).owed() if each.stage in ("confirm", "arm")]

    if following.stage == "control" and following.number > 0:
        rest = [each for each in Planner(least(plan), {}, lag=1).owed() if each.stage != "control"]
        too_long = wall_time([following]) + elapsed - _STARTING_SECONDS > _TUNING_SHARE * budget
        if too_long or wall_time([following, *rest]) > left:
            return plan.model_copy(update={"recipes": plan.recipes[: following.number]})
    if following.stage == "policy" and following.number >= _FEWEST_TRIALS:
        longer = plan.model_copy(update={"trials": following.number + 1})
        shortest = least(longer).model_copy(update={"trials": longer.trials})
        full, smallest = (wall_time([following, *confirming(each)]) for each in (longer, shortest))
        if min(full, max(smallest, wall_time([following]) + _CONFIRMING_SHARE * budget)) > left:
            return plan.model_copy(update={"trials": following.number})
    if following.stage == "confirm" and wall_time(list(owed)) > left:
        if plan.finalists > 1:
            return plan.model_copy(update={"finalists": plan.finalists - 1})
        if len(plan.seeds) > _FEWEST_SEEDS:
            return plan.model_copy(update={"seeds": plan.seeds[:-1]})
    return None
