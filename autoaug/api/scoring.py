"""Compare saved models on the same labelled rows."""

import functools
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from autoaug.api.scored_rows import read_scored_rows
from autoaug.api.streaming import File
from autoaug.data.labels.spelling import ClassMatcher
from autoaug.data.rows import Label, Rows
from autoaug.data.tasks import Task, TaskName
from autoaug.data.tasks.base import Values
from autoaug.data.wording import counted
from autoaug.errors import ConfigError, ModelError, offer
from autoaug.policy.record import Gain
from autoaug.runs.intervals import paired_difference, score_interval
from autoaug.schema import Frozen
from autoaug.training.card import Card, read_card, read_task
from autoaug.training.seen_rows import were_trained_on

_NEVER = -1e4  # The logit of a class that a model does not have.
_FEWEST_GROUPS = 10  # Resampling fewer gives intervals that are far too narrow.


class ClassScore(Frozen):
    label: Label
    rows: int
    score: float  # A class's recall, or a tag's F1.


class ModelScore(Frozen):
    model: str
    score: float
    interval: tuple[float, float] | None  # 95%. None on unfit rows.
    classes: tuple[ClassScore, ...]  # Those that have rows, with the weakest first.
    gain: Gain | None  # Over the first model, with a 95% interval. None for that one, or on unfit rows.
    trained_on: int | None  # How many rows of the file it was trained on. None where that is not known.


class Comparison(Frozen):
    task: TaskName
    metric: str
    rows: int  # Those that were scored.
    groups: int  # Near copies, or rows that share a value of `group`, count as one.
    models: tuple[ModelScore, ...]
    notes: tuple[str, ...]


def score_models(
    models: File | Sequence[File],
    dataset: Any,
    *,
    metric: str | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | Sequence[str] | None = None,
    group: str | None = None,
    encoding: str | None = None,
    device: str | None = None,
) -> Comparison:
    """Score saved models on the same labelled rows, and compare each with the first.

    Rows that one of the models is known to have trained on are left out, unless no others remain.

    Args:
        models: Folders that `train_model` wrote.
        dataset: The rows, in any form that `run_search` takes. Of several splits, the test split is used.
        metric: By default, that of the first model.
        text: The column of texts, where it is not obvious.
        text_pair: The column of second texts, for models of pairs.
        label: The column of labels, where it is not obvious, or a list with a column for each tag.
        group: A column. Rows that share a value in it count as one in the intervals.
        encoding: The file's encoding, such as "cp1250".
        device: "cpu", "cuda" or "mps". By default CUDA where there is one, and otherwise the CPU.
    """
    names = [os.fspath(each) for each in ([models] if isinstance(models, str | os.PathLike) else models)]
    if not names:
        raise ConfigError("There is no model to score. Name a folder that `autoaug train` wrote.")
    folders = [Path(name).expanduser() for name in names]
    cards = [read_card(folder) for folder in folders]
    task = _common_task(names, folders, cards)
    metric = metric or cards[0].metric
    if metric not in task.metrics:
        raise ConfigError(f"{metric} does not score {task.name}. {offer(metric, task.metrics)}")
    given = {"text": text, "text_pair": text_pair, "label": label}
    rows, notes = read_scored_rows(dataset, task, cards[0], given, group, encoding)

    seen = [were_trained_on(card, rows) for card in cards]
    fresh = _fresh(rows, names, seen, notes)
    rows = fresh or rows
    groups = len(set(rows.group_ids))
    if fresh and groups < _FEWEST_GROUPS:
        notes.append(f"An interval takes at least {_FEWEST_GROUPS} different texts. Label more rows.")
    true, score = task.truth(rows.labels), functools.partial(task.score, metric)
    first, *others = predicted = [
        _predictions(folder, card, task, rows, device) for folder, card in zip(folders, cards, strict=True)
    ]
    comparable = fresh and groups >= _FEWEST_GROUPS
    gains = [
        paired_difference(score, true, rows.group_ids, [other], [first]).gain if comparable else None
        for other in others
    ]
    scores = tuple(
        ModelScore(
            model=name,
            score=score(true, ours),
            interval=score_interval(score, true, rows.group_ids, ours) if comparable else None,
            classes=_class_scores(task, true, ours),
            gain=gain,
            trained_on=known and sum(known),
        )
        for name, ours, gain, known in zip(names, predicted, [None, *gains], seen, strict=True)
    )
    return Comparison(
        task=task.name, metric=metric, rows=len(rows), groups=groups, models=scores, notes=tuple(notes)
    )


def _class_scores(task: Task, true: Values, predicted: Values) -> tuple[ClassScore, ...]:
    found = zip(task.classes, task.class_rows(true), task.class_scores(true, [predicted]), strict=True)
    scores = (
        ClassScore(label=label, rows=rows, score=each) for label, rows, each in found if each is not None
    )
    return tuple(sorted(scores, key=lambda each: (each.score, -each.rows)))


def _common_task(names: list[str], folders: list[Path], cards: list[Card]) -> Task:
    """It has the classes and tag columns of all the models, since a later model may have more."""
    first, *others = (read_task(folder, card) for folder, card in zip(folders, cards, strict=True))
    classes = list(first.classes)
    for name, card, other in zip(names[1:], cards[1:], others, strict=True):
        if (other.name, card.pairs) != (first.name, cards[0].pairs):
            kinds = [
                task.name + " of pairs" * pairs
                for task, pairs in ((first, cards[0].pairs), (other, card.pairs))
            ]
            raise ModelError(f"{names[0]} is for {kinds[0]}, and {name} for {kinds[1]}. Score them apart.")
        known = ClassMatcher(classes)
        classes = classes + [each for each in other.classes if known.index(each) is None]
    columns = (str(name) for task in (first, *others) for name in task.shape.columns or task.classes)
    shape = replace(first.shape, columns=tuple(dict.fromkeys(columns)))
    has_columns = any(task.shape.columns for task in (first, *others))
    return replace(first, classes=tuple(classes), shape=shape if has_columns else first.shape)


def _fresh(rows: Rows, names: list[str], seen: list[list[bool] | None], notes: list[str]) -> Rows:
    """The rows in whose group no model is known to have trained on any."""
    groups, spoilt = rows.group_ids, set[int]()
    for name, known in zip(names, seen, strict=True):
        if known is None:
            notes.append(
                f"This machine has no record of the rows that {name} was trained on. If some are among "
                "these, its score is too high."
            )
        elif any(known):
            notes.append(f"{name} was trained on {sum(known):,} of these {counted(len(rows), 'row')}.")
            spoilt.update(np.array(groups)[known].tolist())
    fresh = rows.take(row for row, group in enumerate(groups) if group not in spoilt)
    if not fresh:
        notes.append(
            "No row is new to every model, so these scores are too high and say nothing about new texts. "
            "Score rows that were labelled after the training."
        )
    elif spoilt:
        left = counted(len(rows) - len(fresh), "row")
        notes.append(f"Left out {left} that a model was trained on, or that belong with such a row.")
    return fresh


def _predictions(folder: Path, card: Card, task: Task, rows: Rows, device: str | None) -> Values:
    from autoaug.training.saving import load_model

    logits = load_model(folder, card, device).logits(rows.texts, rows.pairs).cpu()
    if task.has_classes:
        own, logits = logits, logits.new_full((len(rows), task.outputs), _NEVER)
        logits[:, list(map(ClassMatcher(task.classes).index, card.classes))] = own
    return np.array(task.predictions(logits))
