"""Checking a caller's options, and filling them in from the search that found a policy."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from autoaug.config.files import validated
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Dataset, Splits
from autoaug.data.loading import load_dataset
from autoaug.data.options import DRAWING, READING
from autoaug.data.splits.splitting import split_dataset
from autoaug.data.tasks import TASKS
from autoaug.errors import DataError
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance
from autoaug.search.preparing.plans import given_recipe
from autoaug.search.preparing.sources import within_reach

File = str | os.PathLike[str]


def options_among(arguments: Mapping[str, Any]) -> SearchOptions:
    """Those of a public call's arguments that are options of a search."""
    return search_options({name: arguments[name] for name in SearchOptions.model_fields.keys() & arguments})


def search_options(options: Mapping[str, Any]) -> SearchOptions:
    """None stands for an option that was not given."""
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in options.items()
        if value is not None
    }
    for name in ("protect", "teacher"):
        if isinstance(given.get(name), str):
            given[name] = [given[name]]
    if "teacher" in given:
        given["teacher"] = list(map(os.fspath, given["teacher"]))
    if isinstance(given.get("describe"), Mapping):
        given["describe"] = {str(label): words for label, words in given["describe"].items()}
    asked = validated(SearchOptions, given, "The options")
    return asked.model_copy(update={"recipe": given_recipe(asked)})


def as_found(policy: Policy, source: Any, asked: SearchOptions) -> tuple[SearchOptions, Dataset, Splits]:
    """The options and the rows with which to train a policy again.

    The model and the columns are the policy's own unless others are asked for. On the very rows that it was
    found on, so are the subset, the seed, the metric and the recipe, which gives its recorded scores.
    """
    found = policy.record.provenance
    dataset = None
    if found:
        asked = _filled(asked, {"model": found.model})
        asked = asked.model_copy(update={"teacher": asked.teacher or found.teachers})
        with suppress(DataError):  # Other data may have other columns.
            alike = _filled(asked, {name: found.split.get(name) for name in READING})
            if not TASKS[found.task].has_classes:  # A few distinct scores would not tell it.
                alike = _filled(alike, {"task": found.task})
            asked, dataset = alike, load_dataset(source, alike.data)
    dataset = dataset or load_dataset(source, asked.data)
    if found:
        with suppress(DataError, ValidationError):  # Its subset may not fit these rows or options.
            again = _filled(asked, {name: found.split.get(name) for name in ("seed", "unlabeled", *DRAWING)})
            splits = split_dataset(dataset, again.data, again.seed)
            if splits.train.fingerprint == found.train_fingerprint:
                return _filled(again, _training_of(found, again, splits)), dataset, splits
    return asked, dataset, split_dataset(dataset, asked.data, asked.seed)


def _training_of(found: Provenance, asked: SearchOptions, splits: Splits) -> dict[str, Any]:
    recipe = validated(Recipe, found.recipe, "The policy's recipe") if asked.model == found.model else None
    if recipe and not within_reach(splits).unlabeled:
        recipe = recipe.model_copy(update={"self_training": None})
    threads = found.threads if found.threads <= (os.cpu_count() or 1) else None
    return {"metric": found.metric, "recipe": recipe, "cpus_per_trial": threads}


def _filled(asked: SearchOptions, values: Mapping[str, Any]) -> SearchOptions:
    """With `values` for the options that were not given."""
    given = asked.model_dump(exclude_unset=True, exclude_none=True)
    return asked.model_copy(
        update={name: value for name, value in values.items() if value is not None and name not in given}
    )
