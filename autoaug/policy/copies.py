"""How each kind of method makes the copies of rows."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, islice
from math import ceil
from typing import Any

from autoaug.edits.draws import SPAN, Draw
from autoaug.edits.editor import Editor
from autoaug.edits.text import Text
from autoaug.policy.methods import Dnd, Edit, Method, Perturbation, SoftEda, TextAutoAugment, text_operations

Row = tuple[str, str | None, Draw]  # A text, its pair, and its random numbers.
# A copier lists each original and then its copies. For speed the list is flat, with `FIELDS` items a row:
# its text, its pair, its operation and its original's index.
Copier = Callable[[Editor, Iterable[Row]], list[Any]]
FIELDS = 4
_BATCH = 256  # Rows. Taking one operation at a time is a tenth faster, while the rows fit the CPU's cache.
AFTER_MAGNITUDE = 0.15  # For the edit that comes before a perturbation, whose own magnitude is a norm.


def copier(method: Method) -> Copier:
    """The method's whole effect on text, for a perturbation and DND too."""
    match method:
        case SoftEda():
            return _one_operation(method.operations, method.probability, method.copies)
        case TextAutoAugment():
            return _sub_policies(method)
        case Perturbation(after=str(operation)):
            return _one_operation({operation: Edit(magnitude=AFTER_MAGNITUDE)}, 1.0, 1)
        case Dnd():
            chances = _word_level_chances(method)
            edits = {name: Edit(weight=p, magnitude=method.word_magnitude) for name, p in chances.items()}
            return _one_operation(edits, sum(chances.values()), 1)
    return _one_operation({}, 0.0, 0)


def _one_operation(edits: Mapping[Any, Edit], probability: float, copies: int) -> Copier:
    """Whether to augment, and with which operation, is drawn once for the row."""
    # Sorted, so that the order of keys in a file changes nothing.
    names = sorted(name for name, edit in edits.items() if edit.weight and probability)
    total = sum(edits[name].weight for name in names)
    bounds = [*map(ceil, accumulate(edits[name].weight / total * probability * SPAN for name in names))]

    def copy(editor: Editor, rows: Iterable[Row]) -> list[Any]:
        made: list[Any] = []
        read, each_copy, numbered = editor.texts, range(copies), enumerate(rows)
        while batch := [*islice(numbered, _BATCH)]:
            # For each operation, its copies: their place in `made`, and the row that they are made from.
            waiting: list[list[tuple[int, Text, str | None, Draw]]] = [[] for _ in names]
            for index, (text, pair, draw) in batch:
                made += text, pair, None, index
                if (chosen := bisect_right(bounds, draw())) < len(names):
                    for _ in each_copy:
                        waiting[chosen].append((len(made), read[text], pair, draw))
                        made += text, pair, names[chosen], index
            for name, its_copies in zip(names, waiting, strict=True):
                edit, magnitude = editor.edit(name), edits[name].magnitude
                for place, words, pair, draw in its_copies:
                    made[place] = edit(words, magnitude, draw)
                    if pair:
                        made[place + 1] = edit(read[pair], magnitude, draw)
        return made

    return copy


def _sub_policies(method: TextAutoAugment) -> Copier:
    def copy(editor: Editor, rows: Iterable[Row]) -> list[Any]:
        made: list[Any] = []
        for index, (text, pair, draw) in enumerate(rows):
            made += text, pair, None, index
            for _ in range(method.copies):
                steps = method.sub_policies[draw() % len(method.sub_policies)]
                taken = [step for step in steps if draw() < step.probability * SPAN]
                sides = text, pair
                for step in taken:
                    sides = editor.variant(*sides, step.operation, step.magnitude, draw)
                if taken:
                    made += *sides, "+".join(step.operation for step in taken), index
        return made

    return copy


def _word_level_chances(method: Dnd) -> dict[str, float]:
    """How often the final policy edits words with each operation. Only a first stage can."""
    names = sorted(text_operations(method))
    if not method.trajectory:  # Nothing was learned yet: uniform choices behind a half-open gate.
        return dict.fromkeys(names, 0.5 / len(method.pool))
    stages = [stages[0] for stages in method.trajectory[-1].sub_policies]
    return {
        name: sum(stage.gate * p for stage in stages for op, p in stage.probabilities.items() if op == name)
        / len(stages)
        for name in names
    }
