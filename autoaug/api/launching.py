"""Starting a run on a cluster, and going on with one that stopped."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from autoaug.api.progress import Display
from autoaug.api.settings import search_options
from autoaug.data.dataset import Splits
from autoaug.data.wording import label_use
from autoaug.edits.lexicon import Lexicon
from autoaug.errors import ConfigError, RunError
from autoaug.report.commands import command
from autoaug.runs.folder import RunFolder, find_run, runs_root
from autoaug.runs.plan import RUN_SCHEMA_VERSION, Plan
from autoaug.runs.summary import Summary
from autoaug.runs.tally import count_policies
from autoaug.search.cluster import check_loggers
from autoaug.search.planning.budget import check_budget
from autoaug.search.preparing import stored
from autoaug.search.preparing.contest import Contest
from autoaug.search.preparing.encoders import with_best_encoder
from autoaug.search.preparing.plans import make_inputs, make_plan, trial_count
from autoaug.search.running import Workers, start_workers
from autoaug.search.session import Ready
from autoaug.training.checkpoints import find_checkpoint

OnFinish = Callable[[Summary], None] | None


def launch(
    plan: Plan,
    splits: Splits,
    lexicon: Lexicon | None,
    started: float,
    display: Display,
    keep_dashboard: bool = False,
) -> Summary:
    """`plan` is for the cheapest of the candidate encoders."""
    inputs = make_inputs(plan, splits, lexicon)
    check_budget(plan, inputs.evaluation, inputs.checkpoint, spent=time.monotonic() - started)
    check_loggers(plan.options.log_to)
    with display, start_workers(plan.options, find_checkpoint(plan.candidates[-1])) as workers:
        plan = with_best_encoder(plan, splits)
        folder = RunFolder(runs_root() / plan.id)
        with folder.claimed():
            stored.create(folder, plan, splits, lexicon)
            ready = Ready(folder, plan, make_inputs(plan, splits, inputs.blank.lexicon), started)
            return _see_through(ready, workers, display, keep_dashboard)


def resume_run(
    run: str | Path,
    *,
    trials: int | None = None,
    address: str | None = None,
    cpus_per_trial: int | None = None,
    gpus_per_trial: float | None = None,
    quiet: bool = False,
    keep_dashboard: bool = False,
    on_finish: OnFinish = None,
) -> Summary:
    """Go on with a run that stopped, or extend a finished one.

    Args:
        run: The run's id, its folder, or "latest".
        trials: Extend the search to this many policies in all. It also lifts a time budget.
        address: A Ray cluster to join. Without it the run goes on here, wherever it began. The other
            options are as in `run_search`.
    """
    started = time.monotonic()
    folder, display = find_run(run), Display(quiet, on_finish)
    with display, folder.claimed():
        before = folder.read(Plan)
        plan = before if trials is None else _extended(folder, before, trials)
        if folder.has(Summary) and (plan.trials, plan.options.time_budget) == (
            before.trials,
            before.options.time_budget,
        ):
            display.tell(f"{plan.id} is already finished. Give a higher --trials to extend it.")
            display.finished(folder.summary())
            return folder.summary()
        cpus = cpus_per_trial or plan.options.cpus_per_trial
        place = {"address": address, "cpus_per_trial": cpus, "gpus_per_trial": gpus_per_trial}
        plan = plan.model_copy(update={"options": search_options(dict(plan.options) | place)})
        if plan.schema_version < RUN_SCHEMA_VERSION:
            return _begin_anew(folder, plan, started, display, keep_dashboard)
        inputs = stored.stored_inputs(folder, plan)
        with start_workers(plan.options, inputs.checkpoint) as workers:
            folder.reopen()
            folder.write(plan)
            return _see_through(Ready(folder, plan, inputs, started), workers, display, keep_dashboard)


def _extended(folder: RunFolder, plan: Plan, trials: int) -> Plan:
    if not plan.spaces:
        raise RunError(f"{plan.id} is not a search, so it has no trials to add to. Leave out --trials.")
    begun = sum(count_policies(folder.trials()).model_dump().values())
    if search_options({"trials": trials}).trials and trials < begun:
        raise ConfigError(
            f"{plan.id} has already tried {begun} policies. --trials is the total, so give more."
        )
    options = plan.options.model_copy(update={"trials": trials, "time_budget": None})
    return plan.model_copy(update={"options": options, "trials": trial_count(trials, plan.spaces)})


def _begin_anew(
    folder: RunFolder, old: Plan, started: float, display: Display, keep_dashboard: bool
) -> Summary:
    display.tell(
        f"{old.id} was begun by an earlier autoaug, which split the rows and scored trials in other ways, so "
        "its trials can't be compared with new ones. It stays as it is. A new run starts with its options."
    )
    splits = stored.stored_splits(folder, old)
    options = old.options.model_copy(update={"model": old.model})
    plan = make_plan(old.source, splits, options, Contest(old.spaces, old.arms, old.control, old.editing))
    plan = plan.model_copy(update={"name": old.name, "chose_arms": old.chose_arms})
    return launch(plan, splits, stored.stored_lexicon(folder), started, display, keep_dashboard)


def _see_through(ready: Ready, workers: Workers, display: Display, keep_dashboard: bool) -> Summary:
    plan, folder = ready.plan, ready.folder
    display.tell(f"Run {plan.id}, with {plan.model}")
    for line in (*plan.notes, f"Using {label_use(plan.labels, plan.folds)}."):
        display.tell(line)
    display.show_page(folder, save_at_end=True)
    try:
        workers.run([nullcontext(ready)], display, folder.path / "logs", keep_dashboard)
    except KeyboardInterrupt:
        display.tell(
            f"Stopped. No finished trial is lost: go on with `{command('resume', folder.reference)}`."
        )
        raise
    return folder.summary()
