"""Whether the advice about labels is right: `python -m benchmarks.advice`.

The estimate of what twice the labels would add is compared with what they do add, for a ridge head on the
frozen encoder. Then one label in twenty is changed at random, to see how many of those the report would list.
"""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pandas as pd

from autoaug.config.recipe import Recipe
from autoaug.data.dataset import Splits
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.data.splits.sampling import deal
from autoaug.data.tasks.base import Values
from autoaug.runs.evaluation import evaluation_of
from autoaug.runs.review import Study
from autoaug.search.trials.study import study_labels
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.classifier import Classifier
from autoaug.training.encoder import load_encoder
from benchmarks.cells import FOLDS, arguments

SIZES = {"trec": 100, "stackoverflow": 100, "sst2": 100, "agnews": 100, "hwu64": 192, "subj": 100}
SUBSETS, PLANTED_SHARE = 4, 0.05


def main() -> None:
    asked = arguments(__file__, __doc__, list(SIZES)).parse_args()
    figures = {name: _figures(name, asked.data, asked.model) for name in asked.names}
    table = pd.DataFrame(figures)
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())


def _figures(name: str, data: Path | None, model: str) -> dict[str, float]:
    pool = load_splits(data / name if data else name, DataOptions(n=SUBSETS * SIZES.get(name, 100)), 0)
    encoder = load_encoder(find_checkpoint(model).folder)
    reader = Classifier(encoder, pool.task, Recipe(steps=0, head="logistic", pooling="unit-own"))
    features, scored = (
        reader.features(rows.texts, None).double().numpy() for rows in (pool.train, pool.validation)
    )
    generator = random.Random(0)
    hands = deal(pool.train.group_ids, pool.task.strata(pool.train.labels), SUBSETS, generator)
    runs = defaultdict(list)
    for number, rows in enumerate(hands):
        score, doubled = (
            _study(pool, each, features, scored).score for each in (rows, rows + hands[number - 1])
        )
        runs["real gain"].append(100 * (doubled - score))
        planted = generator.sample(range(len(rows)), round(PLANTED_SHARE * len(rows)))
        runs["planted"].append(len(planted))
        labels = list(pool.train.labels)
        for row in (rows[place] for place in planted):
            labels[row] = generator.choice([other for other in pool.task.classes if other != labels[row]])
        spoilt = replace(pool, train=replace(pool.train, labels=labels))
        for way, others in (("validation rows", scored), ("folds", None)):
            study = _study(pool, rows, features, others)
            listed = {doubt.row for doubt in _study(spoilt, rows, features, others).doubts}
            estimate = 100 * study.gain_from_doubling(study.score)
            runs[f"{way}: estimated gain"].append(estimate)
            runs[f"{way}: error of one estimate"].append(abs(estimate - runs["real gain"][-1]))
            runs[f"{way}: listed with none planted"].append(len(study.doubts))
            runs[f"{way}: listed"].append(len(listed))
            runs[f"{way}: planted and listed"].append(len(listed.intersection(planted)))
    return {figure: fmean(values) for figure, values in runs.items()}


def _study(pool: Splits, rows: list[int], features: Values, scored: Values | None) -> Study:
    """Without the validation rows' features, it is cross-validated."""
    splits = replace(pool, train=pool.train.take(rows))
    if scored is None:
        folds = deal(splits.train.group_ids, pool.task.strata(splits.train.labels), FOLDS, random.Random(0))
        splits, scored = replace(splits, validation=None, folds=tuple(map(tuple, folds))), features[rows]
    return study_labels(evaluation_of(splits, "accuracy"), features[rows], scored)


if __name__ == "__main__":
    main()
