"""Whether the confidences of `train`'s models hold on test rows: `python -m benchmarks.calibration`."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import autoaug
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from benchmarks.cells import FOLDS, Result, arguments, completed, tested_rows

SIZES = {"trec": 100, "stackoverflow": 100, "clinc150": 300, "cr": 100, "sst2": 100, "sst5": 100}
POLICY, BINS = "builtin:default", 10
# What `train` is given besides its labelled rows. Without validation rows, it calibrates on folds.
GIVEN = {
    "nothing": {"folds": FOLDS},
    "validation": {},
    "unlabeled": {"folds": FOLDS, "unlabeled": "rest"},
}


def main() -> None:
    parser = arguments(__file__, __doc__, list(SIZES))
    parser.add_argument("--given", nargs="+", choices=GIVEN, default=list(GIVEN))
    parser.add_argument("--subsets", nargs="+", type=int, default=[0])
    asked = parser.parse_args()
    places = list(itertools.product(asked.given, asked.names, asked.subsets))
    cells = {
        f"{given} {name} {seed} {asked.model}": partial(_cell, asked.data, name, given, seed, asked.model)
        for given, name, seed in places
    }
    index = pd.MultiIndex.from_tuples(places, names=["given", "set", "subset"])
    table = pd.DataFrame(list(completed(cells, asked).values()), index).astype(float)
    print(table.round(3).to_string())
    means = table.groupby("given", sort=False).mean()
    totals = table.groupby("given", sort=False).sum()
    means["accuracy_above_pooled"] = totals["right_above"] / totals["rows_above"]
    print(means.drop(columns=["right_above", "rows_above", "threshold"]).round(3).to_string())


def _cell(data: Path | None, name: str, given: str, seed: int, model: str) -> Result:
    options = DataOptions(n=SIZES.get(name, 100), **GIVEN[given])
    splits = load_splits(data / name if data else name, options, seed)
    test = tested_rows(splits.test)
    # Without a test split, `train` would hold back half of the validation rows. A few test rows prevent that.
    parts = {"train": splits.train, "validation": splits.validation, "test": test.take(range(20))}
    dataset = {part: (rows.texts, rows.labels) for part, rows in parts.items() if rows}
    texts = splits.unlabeled and splits.unlabeled.texts
    with tempfile.TemporaryDirectory() as folder:
        card = autoaug.train_model(POLICY, dataset, folder, model=model, seed=seed, unlabeled=texts).card
        predicted = autoaug.predict(folder, test.texts, mark_unsure=True)
    right, sure = (predicted["prediction"] == test.labels).to_numpy(), ~predicted["needs_review"].to_numpy()
    # The temperature is undone, to give the confidences that the model had without it.
    chances = predicted.filter(like="probability_").to_numpy() ** card.calibration.temperature
    return {
        "accuracy": right.mean().round(4),
        "temperature": round(card.calibration.temperature, 3),
        "error_before": _calibration_error(chances.max(axis=1) / chances.sum(axis=1), right),
        "error": _calibration_error(predicted["confidence"].to_numpy(), right),
        "threshold": card.calibration.sure and card.calibration.sure.threshold,
        "rows_above": int(sure.sum()),
        "right_above": int(right[sure].sum()),
        "share_above": sure.mean().round(4),
        "accuracy_above": right[sure].mean().round(4) if sure.any() else None,
    }


def _calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their rows."""
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    return round(float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right)), 4)


if __name__ == "__main__":
    main()
