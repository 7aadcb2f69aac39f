"""Which sources of rows a run has, and how they join its policies and spaces."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from autoaug import defaults
from autoaug.config.files import shipped
from autoaug.config.options import SearchOptions
from autoaug.config.recipe import Recipe
from autoaug.config.space import Space, load_space
from autoaug.data.dataset import Splits
from autoaug.data.rows import Rows
from autoaug.data.wording import counted
from autoaug.edits.settings import Editing
from autoaug.policy.added_rows import ADDED_SOURCES, SourceName
from autoaug.policy.methods import Method, sources_of, with_only, with_sources_on
from autoaug.policy.record import Provenance
from autoaug.policy.sources.class_names import in_words
from autoaug.search.planning.cost import mean_tokens

_WORDS: dict[SourceName, tuple[str, str]] = {
    "extra-rows": ("extra rows", "--extra-rows"),
    "unlabeled": ("unlabelled texts", "--unlabeled"),
}


def sources_in(splits: Splits, editing: Editing) -> tuple[SourceName, ...]:
    has_names = any(in_words(label, editing.descriptions) for label in splits.task.classes)
    present: dict[SourceName, object] = {
        "class-names": has_names and splits.train.pairs is None,
        "copies": True,
        "extra-rows": splits.extra,
        "unlabeled": splits.unlabeled,
    }
    return tuple(source for source, is_there in present.items() if is_there)


def with_additions(space: Space, names: Sequence[str]) -> Space:
    """With these shipped additions, in turn.

    That of a source joins a space that has no settings for it. Any other adds to the settings that are there.
    """
    paths = shipped("search_spaces/additions")
    for name in filter(paths.__contains__, names):
        addition, own = load_space(str(paths[name])), space.method
        fields = {field: settings for field, settings in addition.method.items() if field != "kind"}
        if name in ADDED_SOURCES:
            joined = {field: settings for field, settings in fields.items() if not own.get(field)}
        else:
            joined = {field: own[field] | settings for field, settings in fields.items() if own.get(field)}
        if joined:
            dimensions = space.dimensions | addition.dimensions
            space = space.model_copy(update={"method": own | joined, "dimensions": dimensions})
    return space


def without_addition(space: Space, field: str) -> Space:
    method = {name: settings for name, settings in space.method.items() if name != field}
    dimensions = {name: each for name, each in space.dimensions.items() if each.places[0][0] != field}
    return space.model_copy(update={"method": method, "dimensions": dimensions})


def within_reach(splits: Splits) -> Splits:
    """Every training reads all the added rows, so of very many or very long ones it gets a sample."""

    def sample(rows: Rows | None, tokens: int) -> list[int]:
        count = max(defaults.LEAST_SAMPLE, int(tokens / mean_tokens(rows))) if rows else 0
        return sorted(random.Random(0).sample(range(len(rows or ())), min(count, len(rows or ()))))

    pool, extra = sample(splits.unlabeled, defaults.POOL_TOKENS), sample(splits.extra, defaults.EXTRA_TOKENS)
    is_enough = len(pool) >= defaults.FEWEST_UNLABELED_ROWS
    return replace(
        splits,
        unlabeled=splits.unlabeled.take(pool) if splits.unlabeled and is_enough else None,
        extra=splits.extra and splits.extra.take(extra),
        extra_ties=tuple(splits.extra_ties[row] for row in extra),
    )


def fingerprints(splits: Splits) -> dict[SourceName, str]:
    given: dict[SourceName, str | None] = {
        "extra-rows": splits.given_extra,
        "unlabeled": splits.given_unlabeled,
    }
    return {source: fingerprint for source, fingerprint in given.items() if fingerprint}


def named_sources(options: SearchOptions) -> list[SourceName]:
    named: dict[SourceName, object] = {"extra-rows": options.extra_rows, "unlabeled": options.unlabeled}
    return [source for source, rows in named.items() if rows]


def new_sources(options: SearchOptions, splits: Splits, found: Provenance | None) -> list[SourceName]:
    """Those that the options name, with other rows than the policy's search judged."""
    ours, theirs = fingerprints(splits), found.judged if found else {}
    return [source for source in named_sources(options) if ours.get(source) != theirs.get(source)]


def notes_on_reach(given: Splits, used: Splits) -> Iterator[str]:
    if given.unlabeled and not used.unlabeled:
        texts = counted(len(given.unlabeled), "unlabelled text")
        yield f"Left out {texts}, since it takes {defaults.FEWEST_UNLABELED_ROWS} to learn anything from."
    for kind, whole, part in (
        ("unlabelled texts", given.unlabeled, used.unlabeled),
        ("extra rows", given.extra, used.extra),
    ):
        if whole and part and len(part) < len(whole):
            yield f"Using a sample of {len(part):,} of the {len(whole):,} {kind}, to keep training quick."


def on_this_data(
    method: Method, present: Collection[SourceName], offered: Collection[SourceName], recipe: Recipe
) -> Method:
    """Without its settings for added rows that the data lacks, and with those that it is offered."""
    lacking = set(ADDED_SOURCES).difference(present).intersection(sources := sources_of(method))
    kept = with_only(method, set(sources) - lacking) if lacking else method
    return with_sources_on(kept, offered, recipe.self_training)


def notes_on_use(stored: Method, used: Method, present: Collection[SourceName]) -> Iterator[str]:
    """Where a fixed policy is not trained with the added rows that one would expect."""
    for source, (rows, option) in _WORDS.items():
        if source in sources_of(stored) and source not in present:
            yield f"This policy was found with {rows}, and will score lower without. Give them with {option}."
        elif source in present and source not in sources_of(used):
            yield f"The search that found this policy did not keep the {rows}, so they are not used."
