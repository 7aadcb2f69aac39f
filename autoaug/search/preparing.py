"""From what the user asked to a plan. Every mistake is found here, before Ray starts."""

import uuid
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from autoaug.config.files import validated
from autoaug.config.options import Metric, SearchOptions
from autoaug.config.recipe import Recipe, load_recipe
from autoaug.config.space import Space, load_space
from autoaug.data.catalog import BUILT_IN
from autoaug.data.rows import Splits
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.settings import Editing
from autoaug.errors import ConfigError, offer
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.policy.methods import Dnd, Method, NoAugmentation, family, needs_lexicon, text_operations
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record
from autoaug.registry.references import storable_name
from autoaug.runs.plan import Plan
from autoaug.search.budget import has_room
from autoaug.search.control import (
    affordable_share,
    candidate_recipes,
    check_metrics,
    check_recipe,
    choose_metric,
    too_long_for_dnd,
    with_self_training,
)
from autoaug.search.probe import probe, shortlist
from autoaug.search.samplers import is_grid
from autoaug.search.trial import Inputs
from autoaug.training.checkpoints import Checkpoint, find_checkpoint

_TRIALS_OF_ONE_SPACE = 20
_TRIALS_OF_TWO_SPACES = 22
_FEWEST_TRIALS_OF_ONE_SPACE = 7
_FINALISTS = 2


@dataclass(frozen=True)
class Contest:
    """Who takes part in a run."""

    spaces: tuple[Space, ...] = ()
    arms: dict[str, Method] = field(default_factory=dict)
    control: bool = True
    editing: Editing = field(default_factory=Editing)

    @property
    def is_about_text(self) -> bool:
        """Otherwise it is about a policy that acts on embeddings, which needs training steps."""
        kinds = [space.family for space in self.spaces[:1]] or map(family, self.arms.values())
        return all(kind == "text" for kind in kinds)


def search_contest(options: SearchOptions) -> Contest:
    names = {None: ["default", "dnd"], "soft-eda": ["default"], "dnd": ["dnd"]}[options.trial_type]
    spaces = tuple(load_space(name) for name in ([options.space] if options.space else names))
    if options.trial_type and (options.trial_type == "dnd") != (spaces[0].family == "dnd"):
        raise ConfigError(
            f"The space {spaces[0].name} does not hold {options.trial_type} trials. Leave out --trial-type."
        )
    return Contest(spaces, {"eda": BUILTIN_METHODS["eda"]}, editing=spaces[0].editing)


def policy_contest(policy: Policy, dnd_mode: str | None) -> Contest:
    """A DND policy is learned afresh by default. `frozen` and `replay` apply what it learned before."""
    method = policy.method
    if dnd_mode is not None:
        if not isinstance(method, Dnd):
            raise ConfigError(f"--dnd-mode is for DND policies, and this one is {method.kind}. Leave it out.")
        method = validated(Dnd, method.model_dump() | {"mode": dnd_mode}, "--dnd-mode")
    return Contest(arms={"policy": method}, editing=policy.record.editing)


def own_lexicon(options: SearchOptions) -> Lexicon | None:
    return Lexicon.from_file(options.synonyms) if options.synonyms else None


def given_recipe(options: SearchOptions) -> Recipe | None:
    return load_recipe(options.recipe) if isinstance(options.recipe, str) else options.recipe


def plan_with_encoder(
    source: object, splits: Splits, options: SearchOptions, contest: Contest, shown: tuple[Metric, ...] = ()
) -> tuple[Plan, Checkpoint]:
    """With the model that was named, or else the best of a short list."""

    def plan_for(checkpoint: Checkpoint) -> Plan:
        return make_plan(source, splits, options, contest, checkpoint, shown)

    if options.model:
        checkpoint = find_checkpoint(options.model)
        return plan_for(checkpoint), checkpoint
    candidates = shortlist(splits)
    cheapest, *costlier = candidates.checkpoints
    plan_for(cheapest)  # A mistake should not wait for the probe.
    affordable = [each for each in costlier if has_room(plan_for(each), splits, each)]
    checkpoint, notes = probe(replace(candidates, checkpoints=(cheapest, *affordable)), splits)
    plan = plan_for(checkpoint)
    return plan.model_copy(update={"notes": plan.notes + notes}), checkpoint


def default_name(splits: Splits) -> str:
    return storable_name(f"{splits.name[:80]}-{len(splits.train)}")


def trial_count(wanted: int | None, spaces: tuple[Space, ...], affordable: float = 1.0) -> int:
    if not spaces:
        return 0
    usual = _TRIALS_OF_ONE_SPACE if len(spaces) == 1 else _TRIALS_OF_TWO_SPACES
    count = wanted or max(round(usual * affordable), _FEWEST_TRIALS_OF_ONE_SPACE + len(spaces) - 1)
    return min(count, int(spaces[0].size)) if is_grid(spaces[0]) else count


def training_seeds(options: SearchOptions) -> tuple[int, tuple[int, ...]]:
    """The seed of the search's trials and those of confirmation, none of them the subset's."""
    states = np.random.SeedSequence([options.seed, 1]).generate_state(options.confirmation_seeds + 1) >> 2
    return int(states[0]), tuple(states[1:].tolist())


def full_scope(plan: Plan) -> Plan:
    """The plan with the trials, finalists and seeds that its options ask for."""
    seeds = training_seeds(plan.options)[1]
    # With no control there is no gain to be sure of, and a grid brings its own seeds.
    scope = (
        {"finalists": _FINALISTS, "seeds": seeds} if plan.control else {"finalists": 1, "seeds": seeds[:1]}
    )
    trials = trial_count(plan.options.trials, plan.spaces, plan.affordable)
    return plan.model_copy(update=scope | {"trials": trials})


def make_plan(
    source: object,
    splits: Splits,
    options: SearchOptions,
    contest: Contest,
    checkpoint: Checkpoint,
    shown: tuple[Metric, ...] = (),
) -> Plan:
    """`shown` are further metrics that the caller will read."""
    metric = choose_metric(options, splits)
    check_metrics((metric, *shown), splits)
    recipe = given_recipe(options)
    recipes = (recipe,) if recipe else candidate_recipes(options, splits, metric, checkpoint)
    if not recipe and not contest.is_about_text:
        recipes = tuple(each for each in recipes if each.steps)
    if splits.unlabeled:
        recipes = with_self_training(recipes)
    overrides = options.model_dump(include={"max_length", "sampling"}, exclude_none=True)
    recipes = tuple(each.model_copy(update=overrides) for each in recipes)
    check_recipe(recipes[0], splits, checkpoint.layers)
    # Only in the default space and recipes are a few trials known to find what twenty do.
    affordable = 1.0 if recipe or options.space else affordable_share(splits, checkpoint)
    spaces, notes = contest.spaces, splits.notes
    if len(spaces) > 1 and options.trials is None and too_long_for_dnd(splits, affordable):
        spaces = spaces[:1]
        notes += (
            "DND is left out, since on texts this long it adds half the time. --trials brings it back.",
        )
    now = datetime.now(UTC)
    plan = Plan(
        id=f"{now:%Y%m%d-%H%M%S}-{default_name(splits)[:40]}-{uuid.uuid4().hex[:4]}",
        created=now.isoformat(),
        name=None,
        options=_anchored(options),
        dataset=splits.name,
        source=_anchor(source) if isinstance(source, str | Path) else None,
        fingerprint=splits.fingerprint,
        task=splits.task,
        classes=splits.classes,
        labels={use: rows for use, rows in splits.label_counts.items() if rows or use != "held_back"},
        folds=len(splits.folds),
        unlabeled=len(splits.unlabeled or ()),
        notes=notes,
        model=checkpoint.name,
        metric=metric,
        editing=_editing(contest.editing, options, splits),
        recipes=recipes,
        control=contest.control,
        arms=contest.arms,
        spaces=spaces,
        affordable=affordable,
        seeds=(),
        search_seed=training_seeds(options)[0],
    )
    return full_scope(plan)


def make_inputs(plan: Plan, splits: Splits, checkpoint: Checkpoint, lexicon: Lexicon | None) -> Inputs:
    """Whatever needs WordNet or a generating model is done here, once, so that workers need neither."""
    methods = [*plan.arms.values(), *(space.at(point) for space in plan.spaces for point in space.extremes())]
    if lexicon is None and any(needs_lexicon(method) for method in methods):
        lexicon = Lexicon.wordnet()
    blank = Policy(Record(method=NoAugmentation(), editing=plan.editing, classes=splits.classes), lexicon)
    operations = {operation for method in methods for operation in text_operations(method)}
    fitted = blank.fit(splits.train.texts, splits.train.pairs, operations=operations)
    return Inputs(splits, plan.metric, fitted, checkpoint)


def _editing(base: Editing, options: SearchOptions, splits: Splits) -> Editing:
    known = [str(label) for label in splits.classes]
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


def _anchor(place: str | Path) -> str:
    """`resume` may be run from any folder."""
    path = Path(place).expanduser()
    return str(path.absolute()) if path.exists() and place not in BUILT_IN else str(place)


def _anchored(options: SearchOptions) -> SearchOptions:
    files = {"validation": options.validation, "test": options.test, "unlabeled": options.unlabeled}
    anchored = {field: _anchor(place) for field, place in files.items() if isinstance(place, str)}
    return options.model_copy(update=anchored)
