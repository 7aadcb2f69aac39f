"""Which unlabelled texts and extra rows may be trained on, once the labelled rows are split."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from autoaug import defaults
from autoaug.data.dataset import AddedRows, Dataset, Splits
from autoaug.data.groups.relatives import related_groups
from autoaug.data.options import NO_UNLABELED, REST_UNLABELED, DataOptions
from autoaug.data.rows import Rows
from autoaug.data.splits.sampling import members
from autoaug.data.wording import counted
from autoaug.errors import DataError

_FIRST_DRAW = 1.25  # Times the texts that are wanted, since a few will belong with scored rows.
_GROWTH = 4  # Of the draw, each time that it leaves too few.
_BATCH_ROWS = 4096


def with_unlabeled(
    splits: Splits, dataset: Dataset, options: DataOptions, generator: random.Random
) -> Splits:
    """The splits with a sample of the unlabelled texts. Only those drawn are compared with others."""
    is_asked = options.unlabeled not in (None, NO_UNLABELED)
    if is_asked and not dataset.task.takes_pseudo_labels:
        raise DataError(f"--unlabeled needs classes, and the task here is {dataset.task.name}. Leave it out.")
    offered = offered_texts(splits, dataset, options)
    if not offered:
        return splits
    pool, left_out = _sample(_joined(list(offered.values())), splits, dataset, generator)
    if is_asked and not pool:
        raise DataError(
            "Every --unlabeled text is also a training, validation or test text, or belongs with one. "
            "Give other texts."
        )
    total = sum(map(len, offered.values()))
    origins = ", ".join(f"{len(rows):,} {origin}" for origin, rows in offered.items())
    whence = f"({origins})" if len(offered) > 1 else next(iter(offered))
    notes = [f"Training may use {len(pool):,} of the {counted(total, 'unlabelled text')} {whence}."]
    if left_out:
        notes.append(
            f"Left out {counted(left_out, 'unlabelled row')} for repeating another row, or for being so "
            "close to a labelled row that it would flatter the score."
        )
    return replace(splits, unlabeled=pool or None, notes=(*splits.notes, *notes))


def offered_texts(splits: Splits, dataset: Dataset, options: DataOptions) -> dict[str, AddedRows]:
    """All the unlabelled texts, by where they come from, in words."""
    if options.unlabeled == NO_UNLABELED:  # A policy's own options arrive only after its data was read.
        return {}
    found = {"in rows with no label": dataset.blank, "given with --unlabeled": dataset.unlabeled}
    if options.unlabeled == REST_UNLABELED:
        found["in rows that the subset left, with their labels hidden"] = _rest(splits, dataset)
    return {origin: rows for origin, rows in found.items() if rows}


def with_extra_rows(splits: Splits, dataset: Dataset) -> Splits:
    if not dataset.extra:
        return splits
    held_out = _groups(_parts(splits)[1:])
    related = related_groups(dataset.extra, _groups(_parts(splits)), dataset)
    kept = [row for row, groups in enumerate(related) if held_out.isdisjoint(groups)]
    if not kept:
        raise DataError(
            "Every row of --extra-rows copies a validation or test row, was made from one, or is in a group "
            "with one. Give rows that were made from the training rows."
        )
    trained = members(range(len(splits.train)), splits.train.group_ids)

    @cache
    def ties_of(groups: frozenset[int]) -> tuple[int, ...]:
        return tuple(sorted(row for group in groups for row in trained.get(group, ())))

    ties = tuple(ties_of(related[row]) for row in kept)
    notes = [f"Training may use {len(kept):,} of the {counted(len(related), 'extra row')}."]
    if left_out := len(related) - len(kept):
        notes.append(
            f"Left out {counted(left_out, 'extra row')} for copying a validation or test row, being made "
            "from one, or being in a group with one."
        )
    if splits.folds and (tied := sum(map(bool, ties))):
        notes.append(
            f"Tied {counted(tied, 'extra row')} to training rows. In cross-validation, no model is scored on "
            "a row after training on an extra row that is tied to it."
        )
    return replace(
        splits, extra=dataset.extra.rows.take(kept), extra_ties=ties, notes=(*splits.notes, *notes)
    )


def _parts(splits: Splits) -> list[Rows]:
    """The training rows, and then those of the other splits."""
    return [rows for rows in (splits.train, splits.validation, splits.held_back, splits.test) if rows]


def _groups(parts: Sequence[Rows]) -> set[int]:
    return {group for rows in parts for group in rows.group_ids}


def _keys(parts: Sequence[Rows]) -> set[int]:
    return {key for rows in parts for key in rows.copy_keys()}


def _rest(splits: Splits, dataset: Dataset) -> AddedRows:
    taken = _keys([*_parts(splits), *filter(None, [dataset.test])])
    rest = dataset.train.take(row for row, key in enumerate(dataset.train.copy_keys()) if key not in taken)
    if not rest:
        validated = len(splits.validation or ()) + len(splits.held_back or ())
        raise DataError(
            f"--unlabeled rest has no rows, since the {validated:,} that the subset left are needed to "
            "validate. Pass --folds 3, which needs none."
            if validated and not dataset.validation
            else "--unlabeled rest has no rows, since all are trained on. Draw fewer with --n or --shots, "
            "or leave it out."
        )
    return AddedRows(Rows(rest.texts, [""] * len(rest), rest.pairs))


def _joined(parts: Sequence[AddedRows]) -> AddedRows:
    texts: list[str] = []
    made_from: dict[int, tuple[str, ...]] = {}
    mates: dict[int, frozenset[int]] = {}
    for part in parts:
        made_from |= {len(texts) + row: sources for row, sources in part.made_from.items()}
        mates |= {len(texts) + row: groups for row, groups in part.mates.items()}
        texts += part.rows.texts
    pairs = list(chain.from_iterable(part.rows.pairs or () for part in parts))
    return AddedRows(Rows(texts, [""] * len(texts), pairs or None), made_from, mates)


def _sample(
    offered: AddedRows, splits: Splits, dataset: Dataset, generator: random.Random
) -> tuple[Rows, int]:
    """Texts that belong with no scored row, and how many were passed over while they were drawn."""
    scored = _parts(splits)[0 if splits.folds else 1 :]
    barred, wanted = _groups(scored), defaults.MOST_UNLABELED_ROWS
    order = generator.sample(range(len(offered)), len(offered))
    unseen = _unseen(offered, order, _keys(_parts(splits)), barred)
    drawn: list[int] = []
    kept: list[int] = []
    count = int(_FIRST_DRAW * wanted)
    while len(kept) < wanted and (more := list(islice(unseen, count))):
        drawn += more
        made_from = {at: offered.made_from[row] for at, row in enumerate(drawn) if row in offered.made_from}
        related = related_groups(AddedRows(offered.rows.take(drawn), made_from), barred, dataset)
        kept = [row for row, groups in zip(drawn, related, strict=True) if barred.isdisjoint(groups)][:wanted]
        count *= _GROWTH
    looked_at = order.index(kept[-1]) + 1 if len(kept) == wanted else len(offered)
    return offered.rows.take(kept), looked_at - len(kept)


def _unseen(offered: AddedRows, order: list[int], seen: set[int], barred: set[int]) -> Iterator[int]:
    """The rows that pass the quick checks: a text that is new, and no --group value of a scored row."""
    for start in range(0, len(order), _BATCH_ROWS):
        batch = order[start : start + _BATCH_ROWS]
        for row, key in zip(batch, offered.rows.take(batch).copy_keys(), strict=True):
            if key not in seen and barred.isdisjoint(offered.mates.get(row, ())):
                seen.add(key)
                yield row
