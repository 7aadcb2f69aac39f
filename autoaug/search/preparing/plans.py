"""From what the user asked to a plan. Every mistake is found here, before Ray starts."""

import uuid
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from autoaug import defaults
from autoaug.config.files import validated
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe, load_recipe
from autoaug.config.space import Space
from autoaug.data.dataset import Splits
from autoaug.data.sources.catalog import BUILT_IN
from autoaug.data.tasks import Metric
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.settings import Editing
from autoaug.errors import ConfigError, offer
from autoaug.policy.methods import NoAugmentation, needs_lexicon, text_operations
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.registry.references import storable_name
from autoaug.runs.evaluation import Evaluation, evaluation_of
from autoaug.runs.plan import Plan
from autoaug.search.planning.cost import mean_tokens, work_of_a_row
from autoaug.search.planning.samplers import is_grid
from autoaug.search.preparing.contest import Contest
from autoaug.search.preparing.encoders import shortlist
from autoaug.search.preparing.recipes import check_metrics, choose_metric, recipes_to_try
from autoaug.search.preparing.sources import (
    notes_on_reach,
    notes_on_use,
    on_this_data,
    sources_in,
    with_additions,
    within_reach,
)
from autoaug.search.preparing.teachers import make_pool
from autoaug.search.trials.inputs import Inputs
from autoaug.training.checkpoints import Checkpoint, find_checkpoint


def own_lexicon(options: SearchOptions) -> Lexicon | None:
    return Lexicon.from_file(options.synonyms) if options.synonyms else None


def given_recipe(options: SearchOptions) -> Recipe | None:
    return load_recipe(options.recipe) if isinstance(options.recipe, str) else options.recipe


def make_plan(
    source: object,
    splits: Splits,
    options: SearchOptions,
    contest: Contest,
    shown: tuple[Metric, ...] = (),
) -> Plan:
    """For the cheapest encoder that suits the data. `shown` are further metrics that the caller will read."""
    candidates, on_encoders = shortlist(splits, options.model)
    checkpoint = candidates[0]
    given, splits = splits, within_reach(splits)
    metric = choose_metric(options, splits)
    check_metrics((metric, *shown), splits)
    evaluation, options = evaluation_of(splits, metric, options.robust_to), _anchored(options)
    recipes = recipes_to_try(options, evaluation, checkpoint, contest.is_about_text)
    # The screen is known to rank the default space's policies as the control's recipes do.
    is_default = not (options.space or options.recipe)
    spaces, notes = contest.spaces, (*splits.notes, *notes_on_reach(given, splits))
    if (
        is_default
        and spaces[1:]
        and not options.trials
        and _too_long_for_dnd(evaluation, recipes[0], checkpoint)
    ):
        spaces = spaces[:1]
        notes += (
            "DND is left out, since on texts this long it adds half the time. --trials brings it back.",
        )
    editing = _editing(contest.editing, options, splits)
    sources = sources_in(splits, editing)
    raced = bool(spaces) and contest.is_about_text and (is_default if options.race is None else options.race)
    if spaces and contest.is_about_text:
        noise = [options.robust_to] if options.robust_to and not options.space else []
        additions = [*sources, *noise] if raced else [*noise]
        spaces = (with_additions(spaces[0], additions), *spaces[1:])
    # Beside a search, a fixed policy is a baseline, and stays as it was published.
    offered = [] if spaces else [source for source in sources if source not in contest.turned_down]
    arms = {name: on_this_data(arm, sources, offered, recipes[0]) for name, arm in contest.arms.items()}
    if not spaces:
        notes += tuple(
            note for name in arms for note in notes_on_use(contest.arms[name], arms[name], sources)
        )
    # With no control there is no gain to be sure of, and a grid brings its own seeds.
    seeds = (options.confirmation_seeds or defaults.MOST_SEEDS) if contest.control else 1
    search_seed, *confirming = np.random.SeedSequence([options.seed, 1]).generate_state(seeds + 1) >> 2
    now = datetime.now(UTC)
    return Plan(
        id=f"{now:%Y%m%d-%H%M%S}-{storable_name(splits.name[:32])}-{len(splits.train)}-{uuid.uuid4().hex[:4]}",
        created=now.isoformat(),
        name=None,
        options=options,
        dataset=splits.name,
        source=anchored_source(source),
        fingerprint=splits.fingerprint,
        task=splits.task.name,
        classes=splits.task.classes,
        labels={use: rows for use, rows in splits.label_counts.items() if rows or use != "held_back"},
        folds=len(evaluation.folds),
        sources=sources,
        unlabeled=len(splits.unlabeled or ()),
        added_fingerprint=given.added_fingerprint,
        trained_on=splits.train.sketch,
        chosen_on=(splits.validation or splits.train).sketch,
        notes=(*notes, *on_encoders),
        model=checkpoint.name,
        candidates=tuple(each.name for each in candidates),
        metric=metric,
        editing=editing,
        recipes=recipes,
        control=contest.control,
        arms=arms,
        spaces=spaces,
        trials=trial_count(options.trials, spaces),
        raced=raced,
        seeds=tuple(map(int, confirming)),
        search_seed=int(search_seed),
    )


def trial_count(wanted: int | None, spaces: tuple[Space, ...]) -> int:
    if not spaces:
        return 0
    count = wanted or defaults.TRIALS + len(spaces) - 1
    return min(count, int(spaces[0].size)) if is_grid(spaces[0]) else count


def _too_long_for_dnd(evaluation: Evaluation, recipe: Recipe, checkpoint: Checkpoint) -> bool:
    rows, steps = (
        evaluation.splits.train,
        len(evaluation.fits()) * (evaluation.recipe_of_a_fit(recipe).steps or 0),
    )
    is_costly = steps * work_of_a_row(rows, checkpoint) > defaults.LONG_TEXT_WORK
    return is_costly and mean_tokens(rows) > defaults.LONG_TEXT_TOKENS


def make_inputs(plan: Plan, splits: Splits, lexicon: Lexicon | None) -> Inputs:
    """Whatever needs WordNet or a generating model is done here, once, so that workers need neither."""
    methods = [*plan.arms.values(), *(space.at(point) for space in plan.spaces for point in space.extremes())]
    if lexicon is None and any(needs_lexicon(method) for method in methods):
        lexicon = Lexicon.wordnet()
    blank = Policy(
        Record(method=NoAugmentation(), editing=plan.editing, classes=splits.task.classes), lexicon
    )
    operations = {operation for method in methods for operation in text_operations(method)}
    fitted = blank.fit(splits.train.texts, splits.train.pairs, operations=operations)
    splits = within_reach(splits)
    evaluation = evaluation_of(splits, plan.metric, plan.options.robust_to)
    pool = make_pool(plan, splits, methods)
    return Inputs(evaluation, fitted, find_checkpoint(plan.model), plan.options.device, pool)


def _editing(base: Editing, options: SearchOptions, splits: Splits) -> Editing:
    known = [str(label) for label in splits.task.classes]
    for label in options.describe:
        if label not in known:
            raise ConfigError(f"--describe names {label!r}, which is not a class. {offer(label, known)}")
    chosen = options.model_dump(
        include={"protections", "editor", "masked_lm", "translator"}, exclude_none=True
    )
    added = {
        "protect": tuple(dict.fromkeys(base.protect + options.protect)),
        "descriptions": base.descriptions | options.describe,
    }
    return validated(Editing, base.model_dump() | chosen | added, "The options")


def anchored_source(source: object) -> str | None:
    return _anchor(source) if isinstance(source, str | Path) else None


def _anchor(place: str | Path) -> str:
    """`resume` may be run from any folder."""
    path, folder = Path(place).expanduser(), str(place).rpartition(":")[0]  # As in `folder:part`.
    is_local = path.exists() or (folder and Path(folder).expanduser().is_dir())
    return str(path.absolute()) if is_local and place not in BUILT_IN else str(place)


def _anchored(options: SearchOptions) -> SearchOptions:
    anchored = {field: _anchor(place) for field, place in options.files.items()}
    return options.model_copy(update=anchored | {"recipe": given_recipe(options)})
