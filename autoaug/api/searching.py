"""Search for a policy, and judge a policy without a search."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from autoaug.api.launching import OnFinish, launch
from autoaug.api.progress import Display
from autoaug.api.settings import File, as_found, options_among
from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.loading import load_dataset
from autoaug.data.splits.splitting import split_dataset
from autoaug.edits.lexicon_cache import prepare_in_background
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance
from autoaug.registry.loading import load
from autoaug.registry.references import PolicyReference, check_name
from autoaug.registry.store import Registry
from autoaug.runs.plan import Plan
from autoaug.runs.summary import Summary
from autoaug.search.preparing import naming
from autoaug.search.preparing.contest import policy_contest, search_contest
from autoaug.search.preparing.plans import make_plan, own_lexicon
from autoaug.search.preparing.sources import named_sources


def run_search(
    dataset: Any,
    *,
    n: int | None = None,
    model: File | None = None,
    space: File | None = None,
    trial_type: str | None = None,
    searcher: str | None = None,
    trials: int | None = None,
    race: bool | None = None,
    time_budget: str | float | None = None,
    metric: str | None = None,
    seed: int | None = None,
    name: str | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    group: str | None = None,
    validation: File | None = None,
    test: File | None = None,
    unlabeled: File | Sequence[str] | None = None,
    teacher: File | Sequence[File] | None = None,
    extra_rows: Any = None,
    robust_to: str | None = None,
    folds: int | None = None,
    shots: int | None = None,
    imbalance: float | None = None,
    largest_class: int | None = None,
    validation_rows: float | None = None,
    task: str | None = None,
    encoding: str | None = None,
    protect: str | Sequence[str] | None = None,
    describe: Mapping[Any, str] | None = None,
    synonyms: File | None = None,
    protections: bool | None = None,
    editor: str | None = None,
    masked_lm: File | None = None,
    translator: Mapping[str, str] | None = None,
    recipe: File | Mapping[str, Any] | Recipe | None = None,
    max_length: int | None = None,
    sampling: str | None = None,
    confirmation_seeds: int | None = None,
    device: str | None = None,
    address: str | None = None,
    cpus_per_trial: int | None = None,
    gpus_per_trial: float | None = None,
    log_to: Sequence[str] | None = None,
    registry: File | None = None,
    quiet: bool = False,
    keep_dashboard: bool = False,
    on_finish: OnFinish = None,
) -> Summary:
    """Search for a policy, compare it with a tuned control, and publish the winner.

    None leaves an option at its default. docs/search.md and docs/data.md say more of each.

    Args:
        dataset: A built-in name, a file, a folder of splits, a Hub id, a DataFrame, a `datasets.Dataset` or
            `(texts, labels)`.
        n: Train on a stratified subset of this many rows.
        model: A Hugging Face encoder or its folder. By default a probe chooses one.
        space: A shipped search space, or a file of your own.
        trial_type: "soft-eda" or "dnd", to search only that kind of policy.
        searcher: "optuna" (the default), "hyperopt" or "random".
        trials: How many policies to try.
        race: Whether to screen the policies cheaply and train only the best in full. By default it does,
            unless `space` or `recipe` is given.
        time_budget: A limit on the whole search, in seconds or as "10m".
        metric: What to score. The default fits the labels.
        seed: Decides the subset, the trials and the training.
        name: The name to publish under. By default it is the data set's.
        text: The column of texts, where it is not obvious.
        text_pair: The column of second texts.
        label: The column of labels, or a list with a column for each tag.
        label_separator: The mark between the tags of one cell, such as "|".
        group: Rows that share a value in this column stay on one side of every split.
        validation: A file of rows that choose among trials.
        test: A file of rows that choose nothing, and measure the gain.
        unlabeled: Texts without labels to learn from, besides the rows whose label is blank: a file, a list,
            or "rest" for the rows that `n` left. "none" uses no such texts.
        teacher: The encoders that help the model's own to label those texts, or "none". By default they are
            the small ones that suit the language.
        extra_rows: More labelled rows, for training only: a file, a DataFrame or `(texts, labels)`.
        robust_to: "typos" also scores on rows with typos, and looks for a policy that withstands them.
        folds: Cross-validate in this many folds, and use no other labels.
        shots: Train on this many rows of each class.
        imbalance: Make the largest class this many times the smallest.
        largest_class: The rows of the largest class, with `imbalance`.
        validation_rows: A count or a share of the training rows to validate on.
        task: "classification", "multi-label" or "regression", where the labels don't tell.
        encoding: The encoding of the files, such as "cp1252".
        protect: Phrases that no edit may touch.
        describe: Words for each class whose label says nothing.
        synonyms: A file of your own synonyms, in place of WordNet's.
        protections: False lets edits touch negations, numbers and the like, as the papers' edits do.
        editor: "textaugment" hands the four EDA operations to that library.
        masked_lm: The model behind the `masked_lm` operation.
        translator: The `forward` and `backward` models behind `back_translation`.
        recipe: How to train: a shipped name, a file or the fields. By default the control chooses one.
        max_length: Cut longer texts at this many tokens.
        sampling: Replaces the recipe's way of drawing rows.
        confirmation_seeds: Train every arm on this many fresh seeds, whatever they show.
        device: "cpu", "cuda" or "mps". The default is CUDA where there is one, and otherwise the CPU.
        address: A Ray cluster to join, in place of starting one.
        cpus_per_trial: The cores that each trial gets.
        gpus_per_trial: The share of a GPU that each trial gets.
        log_to: Any of "tensorboard" and "mlflow".
        registry: The folder or URL to publish to.
        quiet: Print no progress.
        keep_dashboard: Keep Ray's dashboard up until Ctrl-C.
        on_finish: Gets the summary at once, even where the dashboard is kept up.
    """
    asked, started = options_among(locals()), time.monotonic()
    if name is not None:
        check_name(name)
    contest, store = search_contest(asked), Registry(asked.registry)
    if not synonyms:
        prepare_in_background()  # On a first run, WordNet then arrives while the data and the models do.
    if asked.registry or os.environ.get("AUTOAUG_REGISTRY"):
        asked = asked.model_copy(update={"registry": store.location})
    read = load_dataset(dataset, asked.data)
    splits = split_dataset(read, asked.data, asked.seed)
    published_as = name or naming.default_name(splits, asked)
    store.check_writable(published_as)
    lexicon, plan = own_lexicon(asked), make_plan(dataset, splits, asked, contest)
    if name is None:
        naming.check_same_data(store, published_as, plan, read)
    plan = plan.model_copy(update={"name": published_as})
    return launch(plan, splits, lexicon, started, Display(quiet, on_finish), keep_dashboard)


def evaluate_policy(
    reference: PolicyReference | Policy,
    dataset: Any,
    *,
    dnd_mode: str | None = None,
    n: int | None = None,
    model: File | None = None,
    time_budget: str | float | None = None,
    metric: str | None = None,
    seed: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    label_separator: str | None = None,
    group: str | None = None,
    validation: File | None = None,
    test: File | None = None,
    unlabeled: File | Sequence[str] | None = None,
    teacher: File | Sequence[File] | None = None,
    extra_rows: Any = None,
    robust_to: str | None = None,
    folds: int | None = None,
    shots: int | None = None,
    imbalance: float | None = None,
    largest_class: int | None = None,
    validation_rows: float | None = None,
    task: str | None = None,
    encoding: str | None = None,
    protect: str | Sequence[str] | None = None,
    describe: Mapping[Any, str] | None = None,
    synonyms: File | None = None,
    protections: bool | None = None,
    editor: str | None = None,
    masked_lm: File | None = None,
    translator: Mapping[str, str] | None = None,
    recipe: File | Mapping[str, Any] | Recipe | None = None,
    max_length: int | None = None,
    sampling: str | None = None,
    confirmation_seeds: int | None = None,
    device: str | None = None,
    address: str | None = None,
    cpus_per_trial: int | None = None,
    gpus_per_trial: float | None = None,
    log_to: Sequence[str] | None = None,
    registry: File | None = None,
    quiet: bool = False,
) -> Summary:
    """A policy's gain over no augmentation, and the verdict, on any data, model and recipe.

    The model and the columns are the policy's own unless you name others. On the data that the policy was
    found on, so are the subset, the seed, the metric and the recipe.

    Args:
        reference: The policy: `name@alias`, a JSON file, `builtin:eda` or a loaded one.
        dataset: The rows, in any form that `run_search` takes. The other options are also as there.
        dnd_mode: "learn", "frozen" or "replay": how a DND policy is applied.
    """
    given, started = options_among(locals()), time.monotonic()
    policy = load(reference, given.registry)
    asked, _, splits = as_found(policy, dataset, given)
    plan = make_plan(dataset, splits, asked, policy_contest(policy, dnd_mode, named_sources(given)))
    plan = plan.model_copy(update={"evaluates": _lasting_reference(reference, policy)})
    if found := policy.record.provenance:
        plan = _checked_for_flattery(plan, splits, found)
    return launch(plan, splits, own_lexicon(asked) or policy.lexicon, started, Display(quiet))


def _lasting_reference(reference: PolicyReference | Policy, policy: Policy) -> str | None:
    """An alias may move, and a relative path holds in one folder only."""
    if not isinstance(reference, Policy) and Path(reference).is_file():
        return str(Path(reference).absolute())
    name, version = policy.record.name, policy.record.version
    return f"{name}@{version}" if version else name


def _checked_for_flattery(plan: Plan, splits: Splits, found: Provenance) -> Plan:
    """Rows that chose a policy would overstate its gain."""
    earlier = naming.plan_that_found(found)
    if sketch := found.chosen_on or (earlier and earlier.chosen_on):
        return plan.model_copy(update={"chose_arms": (splits.unseen or splits.train).overlaps(sketch)})
    if found.train_fingerprint == splits.train.fingerprint and not splits.unseen:
        return plan.model_copy(update={"chose_arms": True})
    note = (
        f"The run that found this policy ({found.run}) is not on this machine, so autoaug can't check "
        "whether these rows chose it. If they did, the gain is too high."
    )
    return plan.model_copy(update={"notes": (*plan.notes, note)})
