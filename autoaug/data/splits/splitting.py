"""Deciding which labels train, which choose among trials, and which only measure."""

import random
from collections import Counter
from dataclasses import dataclass

from autoaug import defaults
from autoaug.data.dataset import Dataset, Splits
from autoaug.data.groups.grouping import grouped
from autoaug.data.options import DataOptions
from autoaug.data.rows import Label, Rows
from autoaug.data.splits.added import with_extra_rows, with_unlabeled
from autoaug.data.splits.sampling import apportion, deal, draw, long_tail, members, whole
from autoaug.data.wording import counted, listed
from autoaug.errors import DataError


def split_dataset(dataset: Dataset, options: DataOptions, seed: int) -> Splits:
    """No group has rows on two sides of a split or a fold."""
    dataset = grouped(dataset) if dataset.train.groups is None else dataset
    notes = list(dataset.notes)
    pool = _Pool(dataset, dataset.train.copy_keys(), dataset.task.strata(dataset.train.labels), seed)
    tested = set(dataset.test.copy_keys()) if dataset.test else set()
    available = [row for row, key in enumerate(pool.keys) if key not in tested]
    if overlap := len(dataset.train) - len(available):
        notes.append(f"Left out {counted(overlap, 'training row')} whose text is also in the test set.")
    pool.check_classes(available)

    own = None if options.folds else dataset.validation
    aside = [] if own or options.folds else pool.set_aside(available, options)
    available = pool.without(available, {pool.groups[row] for row in aside})
    chosen = pool.subset(available, options)
    train = dataset.train.take(chosen)
    trained = set(train.group_ids)
    test = _test(dataset, trained, notes)
    taken = trained.union(test.group_ids if test else ())

    if own:
        validation = _own_validation(dataset, own, taken, options, seed, notes)
    elif options.folds:
        validation = None
    else:
        validation = dataset.train.take(aside or pool.leftover(pool.without(available, taken), available))

    held_back = None
    if validation and not test:
        hands = _deal(
            validation, dataset, 2, seed, "validation rows", "Add validation rows, or pass --folds."
        )
        validation, held_back = (validation.take(hand) for hand in hands)
    folds = [] if validation else _folds(train, dataset, options.folds or defaults.FOLDS, seed)
    splits = Splits(
        dataset.name,
        dataset.task,
        train,
        validation or None,
        tuple(map(tuple, folds)),
        held_back,
        test,
        tuple(notes),
        given_unlabeled=dataset.unlabeled.fingerprint if dataset.unlabeled else None,
        given_extra=dataset.extra.fingerprint if dataset.extra else None,
    )
    return with_extra_rows(with_unlabeled(splits, dataset, options, _generator(seed, "unlabeled")), dataset)


def _test(dataset: Dataset, trained: set[int], notes: list[str]) -> Rows | None:
    """The test rows that belong with no row that is trained on."""
    if dataset.test is None:
        return None
    test = dataset.test.take(row for row, group in enumerate(dataset.test.group_ids) if group not in trained)
    if near := len(dataset.test) - len(test):
        notes.append(
            f"Left {near:,} of the {counted(len(dataset.test), 'test row')} out of every score, because a "
            "near copy, or another row of the same group, is trained on."
            + ("" if test else " That leaves no test set.")
        )
    return test or None


def _generator(seed: int, purpose: str) -> random.Random:
    """One for each purpose, so that a seed draws the same subset however it is validated."""
    return random.Random(f"{purpose} {seed}")


@dataclass(frozen=True)
class _Pool:
    """The training split, from which rows are drawn by number."""

    dataset: Dataset
    keys: list[int]  # The same for exact copies.
    strata: list[int]
    seed: int

    @property
    def groups(self) -> list[int]:
        return self.dataset.train.group_ids

    @property
    def classes(self) -> tuple[Label, ...]:
        """By stratum, where the strata are classes."""
        task = self.dataset.task
        return task.classes if task.one_class_a_row else ()

    def without(self, rows: list[int], groups: set[int]) -> list[int]:
        group_of = self.groups
        return [row for row in rows if group_of[row] not in groups]

    def distinct(self, rows: list[int]) -> list[int]:
        return list({self.keys[row]: row for row in rows}.values())

    def check_classes(self, rows: list[int]) -> None:
        present = {self.strata[row] for row in rows}
        lost = [label for stratum, label in enumerate(self.classes) if stratum not in present]
        if lost or not rows:
            which = f" of the class {listed(lost)}" if rows else ""
            raise DataError(
                f"Every training text{which} is also in the test set. Give a test set of other texts."
            )

    def set_aside(self, rows: list[int], options: DataOptions) -> list[int]:
        """Validation rows that are drawn before the subset."""
        if options.validation_rows is not None:
            count = _validation_count(options.validation_rows, len(rows))
        elif options.imbalance and not (options.n or options.largest_class):
            # The head class will take every row it can, and would leave none to validate on.
            count = min(defaults.MOST_VALIDATION_ROWS, len(rows) // defaults.ROWS_FOR_ONE_SET_ASIDE)
            if count < defaults.FEWEST_VALIDATION_ROWS:
                return []
        else:
            return []
        # One group of each class stays to be trained on.
        stay = {self.groups[found[0]] for found in members(rows, self.strata).values()}
        stay.update(self.dataset.test.group_ids if self.dataset.test else ())
        spare = self.distinct(self.without(rows, stay))
        if count > len(spare):
            if options.validation_rows is None:
                return []
            raise DataError(f"Can't set aside {count:,} validation rows. Ask for at most {len(spare):,}.")
        drawn = _proportional(members(spare, self.strata), count, _generator(self.seed, "validation"))
        # Each drawn row brings its group, which could not be trained on in any case.
        by_group = members(spare, self.groups)
        drawn_groups = dict.fromkeys(self.groups[row] for row in drawn)
        return [row for group in drawn_groups for row in by_group[group]][:count]

    def leftover(self, rows: list[int], available: list[int]) -> list[int]:
        """Validation rows from what the subset left; none if that is too little or lacks whole classes."""
        spare = members(self.distinct(rows), self.strata)
        count = min(defaults.MOST_VALIDATION_ROWS, sum(map(len, spare.values())))
        covered = sum(self.strata[row] in spare for row in available)
        if count < defaults.FEWEST_VALIDATION_ROWS or covered < defaults.VALIDATION_COVERAGE * len(available):
            return []
        drawn = _proportional(spare, count, _generator(self.seed, "validation"))
        return drawn if len({self.groups[row] for row in drawn}) >= defaults.FEWEST_VALIDATION_GROUPS else []

    def subset(self, rows: list[int], options: DataOptions) -> list[int]:
        if not (options.n or options.shots or options.imbalance):
            return rows
        classes = self.classes
        if not classes and (options.shots or options.imbalance):
            raise DataError(
                "--shots and --imbalance need classes, one to a row, and the task here is "
                f"{self.dataset.task.name}. Use --n."
            )
        if options.n and options.n > len(rows):
            left_out = len(self.dataset.train) - len(rows)
            raise DataError(
                f"--n {options.n} is more than the {len(rows):,} training rows"
                + (f" ({left_out:,} more are in the test or validation set)" if left_out else "")
                + ". Lower it, or leave it out to use them all."
            )
        if options.n and options.n < len(classes):
            raise DataError(
                f"--n {options.n} can't hold all {len(classes)} classes. Raise it to at least {len(classes)}."
            )

        pool = members(rows, self.strata)
        sizes = {stratum: len(found) for stratum, found in pool.items()}
        if options.imbalance:
            shares = _imbalanced(sizes, options.imbalance, options)
        elif options.shots:
            shares = dict.fromkeys(pool, options.shots)
        else:
            count = options.n or 0
            shares = apportion(count, sizes, least=int(self.dataset.task.has_classes and count >= len(sizes)))
        for stratum, share in shares.items():
            if share > sizes[stratum]:
                option = "--shots" if options.shots else "--n" if options.n else "largest_class"
                raise DataError(
                    f"The class {classes[stratum]!r} has {counted(sizes[stratum], 'training row')}, "
                    f"and {share:,} are needed. Lower {option}."
                )
        return draw(pool, shares, _generator(self.seed, "subset"))


def _imbalanced(sizes: dict[int, int], ratio: float, options: DataOptions) -> dict[int, int]:
    """The classes keep their order of size, so the tail is as long as the data allows."""
    weights = long_tail(sorted(sizes, key=lambda stratum: -sizes[stratum]), ratio)
    if options.n:
        head = options.n / sum(weights.values())
    else:
        head = options.largest_class or whole(
            min(sizes[stratum] / weight for stratum, weight in weights.items())
        )
    if whole(head / ratio) < 1:
        raise DataError(
            f"--imbalance {ratio:g} leaves the smallest class no row, as the largest has {whole(head):,}. "
            "Lower it, or use more rows."
        )
    if options.n:
        return apportion(options.n, weights, least=1)
    return {stratum: whole(head * weight) for stratum, weight in weights.items()}


def _proportional(pool: dict[int, list[int]], count: int, generator: random.Random) -> list[int]:
    least = 1 if count >= len(pool) else 0
    return draw(
        pool, apportion(count, {stratum: len(rows) for stratum, rows in pool.items()}, least), generator
    )


def _validation_count(asked: float, rows: int) -> int:
    return int(asked) if asked >= 1 else max(1, round(asked * rows))


def _own_validation(
    dataset: Dataset, own: Rows, taken: set[int], options: DataOptions, seed: int, notes: list[str]
) -> Rows:
    usable = [row for row, group in enumerate(own.group_ids) if group not in taken]
    if not usable:
        raise DataError(
            "Every validation text is a near copy of a training or test text, or in a group with one. "
            "Give other rows, or pass --folds."
        )
    if repeated := len(own) - len(usable):
        notes.append(
            f"Left out {counted(repeated, 'validation row')}, because a near copy, or another row of the "
            "same group, is trained or tested on."
        )
    if options.validation_rows is not None:
        count = _validation_count(options.validation_rows, len(dataset.train))
    else:
        count = len(usable) if options.validation else defaults.MOST_VALIDATION_ROWS
    pool = members(usable, dataset.task.strata(own.labels))
    return own.take(_proportional(pool, min(count, len(usable)), _generator(seed, "validation")))


def _folds(train: Rows, dataset: Dataset, count: int, seed: int) -> list[list[int]]:
    groups_by_class = Counter(label for label, _ in set(zip(train.labels, train.group_ids, strict=True)))
    if dataset.task.one_class_a_row and max(groups_by_class.values()) < 2:
        raise DataError(
            "Cross-validation needs at least two different training texts in a class, and near copies or "
            "rows of one group count as one. Use more rows, or pass --validation."
        )
    return _deal(train, dataset, count, seed, "training rows", "Use more rows, or fewer --folds.")


def _deal(rows: Rows, dataset: Dataset, hands: int, seed: int, what: str, fix: str) -> list[list[int]]:
    dealt = deal(rows.group_ids, dataset.task.strata(rows.labels), hands, _generator(seed, what))
    if not all(dealt):
        groups = counted(len(set(rows.group_ids)), "group")
        raise DataError(
            f"The {what} are {groups} of copies or related rows, too few to split in {hands}. {fix}"
        )
    return dealt
