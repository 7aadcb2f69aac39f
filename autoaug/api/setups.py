"""Checking a caller's options, and filling them in from the search that found a policy."""

import os
from collections.abc import Mapping
from typing import Any

from autoaug.config.files import validated
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.data.rows import Dataset, Splits
from autoaug.data.splitting import split_dataset
from autoaug.errors import DataError
from autoaug.policy.policy import Policy
from autoaug.policy.record import Provenance
from autoaug.search.preparing import given_recipe


def search_options(options: Mapping[str, Any]) -> SearchOptions:
    """None stands for an option that was not given."""
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in options.items()
        if value is not None
    }
    if isinstance(given.get("protect"), str):
        given["protect"] = [given["protect"]]
    if isinstance(given.get("describe"), Mapping):
        given["describe"] = {str(label): words for label, words in given["describe"].items()}
    asked = validated(SearchOptions, given, "The options")
    return asked.model_copy(update={"recipe": given_recipe(asked)})


def as_found(policy: Policy, dataset: Dataset, asked: SearchOptions) -> tuple[SearchOptions, Splits]:
    """The options and the rows with which to train a policy again.

    The model is the policy's own unless another is asked for. On the very rows that it was found on, so
    are the seed, the metric and the recipe, which gives its recorded scores.
    """
    found = policy.record.provenance
    if found is None:
        return asked, split_dataset(dataset, asked.data, asked.seed)
    asked = asked.model_copy(update={"model": asked.model or found.model})
    again = _with_split_of(found, asked)
    try:
        splits = split_dataset(dataset, again.data, again.seed)
    except DataError:
        splits = None
    if splits is None or splits.train.fingerprint != found.split.get("train_fingerprint"):
        return asked, split_dataset(dataset, asked.data, asked.seed)
    recipe = validated(Recipe, found.recipe, "The policy's recipe") if asked.model == found.model else None
    inherited = {"metric": found.metric, "recipe": recipe, "cpus_per_trial": found.threads}
    return again.model_copy(
        update={name: getattr(again, name) or inherited[name] for name in inherited}
    ), splits


def _with_split_of(found: Provenance, asked: SearchOptions) -> SearchOptions:
    unasked = SearchOptions.model_fields.keys() - asked.model_fields_set
    return asked.model_copy(update={name: value for name, value in found.split.items() if name in unasked})
