"""Checking a caller's options, and filling them in from the search that found a policy."""

import os
from collections.abc import Mapping
from typing import Any

from autoaug.config.files import validated
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.data.loading import load_dataset
from autoaug.data.rows import Splits
from autoaug.data.splitting import split_dataset
from autoaug.errors import ConfigError, DataError
from autoaug.policy.methods import Dnd, Method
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


def as_found(policy: Policy, source: Any, asked: SearchOptions) -> tuple[SearchOptions, Splits]:
    """The options and the rows with which to train a policy again.

    The model is the policy's own unless another is asked for. On the very rows that it was found on, so
    are the seed, the metric and the recipe, which gives its recorded scores. Elsewhere its recipe may not fit.
    """
    dataset = load_dataset(source, asked.data)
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


def in_mode(method: Method, dnd_mode: str | None) -> Method:
    """A DND policy is learned afresh by default. `frozen` and `replay` apply what it learned before."""
    if dnd_mode is None:
        return method
    if not isinstance(method, Dnd):
        raise ConfigError(f"--dnd-mode is for DND policies, and this one is {method.kind}. Leave it out.")
    return validated(Dnd, method.model_dump() | {"mode": dnd_mode}, "--dnd-mode")
