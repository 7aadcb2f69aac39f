"""Several tags a row, beside one-against-the-rest peers: `python -m benchmarks.tags --data FOLDER`.

A search sees only the subset's labels. Each peer also gets up to 500 more training rows, on which it chooses
its head's penalty, its class weights and its threshold.
"""

import contextlib
import io
import itertools
import random
import tempfile
import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

import autoaug
from autoaug.data.loading import load_dataset, load_splits
from autoaug.data.options import DataOptions
from autoaug.data.rows import Rows, names_in
from autoaug.data.splits.splitting import split_dataset
from autoaug.data.tasks import Task
from benchmarks.against_setfit import ITERATIONS, MAX_LENGTH
from benchmarks.cells import FOLDS, Result, arguments, completed, tested_rows

NAMES, SIZES, SUBSETS = ["goemotions", "mixatis"], (100, 300), (0, 1)
METRIC, TUNING_ROWS = "micro-f1", 500
MOST_PAIRS = 6000  # Of SetFit's: its usual 20 iterations on 100 rows, and 10 on 300.
INVERSE_PENALTIES, THRESHOLDS = (1, 10, 100, 1000), np.arange(0.05, 0.9, 0.01)


@dataclass(frozen=True)
class Subset:
    seed: int
    task: Task
    train: Rows
    tuning: Rows
    test: Rows

    @classmethod
    def drawn(cls, folder: Path, size: int, seed: int) -> Self:
        options = DataOptions(n=size, folds=FOLDS)
        dataset = load_dataset(folder, options)
        train = split_dataset(dataset, options, seed).train
        taken = set(train.texts)
        rest = [row for row, text in enumerate(dataset.train.texts) if text not in taken]
        tuning = dataset.train.take(random.Random(seed).sample(rest, min(len(rest), TUNING_ROWS)))
        # Every side is scored on the test rows that a search keeps.
        kept = load_splits(_as_dataset(train, tested_rows(dataset.test)), DataOptions(folds=FOLDS), seed)
        return cls(seed, dataset.task, train, tuning, kept.test)


def _as_dataset(train: Rows, test: Rows) -> dict[str, tuple]:
    return {"train": (train.texts, train.labels), "test": (test.texts, test.labels)}


def _search(model: str, subset: Subset) -> Result:
    options = {"folds": FOLDS, "seed": subset.seed, "trial_type": "soft-eda", "quiet": True}
    found = autoaug.run_search(_as_dataset(subset.train, subset.test), model=model, **options)
    scores = {"score": found.arms["searched"].test, "control": found.arms["no-augmentation"].test}
    facts = {"metric": found.metric, "winner": found.winner, "verdict": found.verdict}
    return {name: round(value, 4) for name, value in scores.items()} | facts


def _one_label(model: str, subset: Subset) -> Result:
    """The same texts with the first tag of each, for the time that their search takes."""
    train, test = (
        replace(rows, labels=[names_in(label)[0] for label in rows.labels])
        for rows in (subset.train, subset.test)
    )
    return _search(model, replace(subset, train=train, test=test))


def _logistic(model: str, subset: Subset) -> Result:
    from sentence_transformers import SentenceTransformer

    body = SentenceTransformer(model)
    body.max_seq_length = MAX_LENGTH
    return _with_best_head(body, subset)


def _setfit(model: str, subset: Subset) -> Result:
    import datasets
    import setfit
    import torch

    from autoaug.training.devices import gains_from_bfloat16
    from benchmarks.unpadded_setfit import read_without_padding

    texts, flags = subset.train.texts, subset.task.truth(subset.train.labels).tolist()
    classifier = setfit.SetFitModel.from_pretrained(model, multi_target_strategy="one-vs-rest")
    classifier.model_body.max_seq_length = MAX_LENGTH
    read_without_padding(classifier.model_body)
    iterations = max(1, min(ITERATIONS, MOST_PAIRS // (2 * len(texts))))
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        settings = setfit.TrainingArguments(folder, num_iterations=iterations, seed=subset.seed, **quiet)
        rows = datasets.Dataset.from_dict({"text": texts, "label": flags})
        trainer, device = setfit.Trainer(classifier, settings, train_dataset=rows), classifier.device
        with torch.autocast(device.type, torch.bfloat16, gains_from_bfloat16(device), cache_enabled=False):
            trainer.train_embeddings(texts, flags, args=settings)
    return _with_best_head(classifier.model_body, subset) | {"iterations": iterations}


def _with_best_head(body: Any, subset: Subset) -> Result:
    """`untuned` is the score with class weights alone, which needs no more rows."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    parts, task = (subset.train, subset.tuning, subset.test), subset.task
    train, tuning, test = (body.encode(rows.texts, normalize_embeddings=True) for rows in parts)
    train_tags, tuning_tags, test_tags = (task.truth(rows.labels) for rows in parts)
    heads, scores = {}, {}
    for inverse, weights in itertools.product(INVERSE_PENALTIES, (None, "balanced")):
        head = OneVsRestClassifier(LogisticRegression(C=inverse, class_weight=weights, max_iter=1000))
        with warnings.catch_warnings(action="ignore"):  # Of a tag that no training row has.
            heads[inverse, weights] = head.fit(train, train_tags)
        chances = head.predict_proba(tuning)
        scores |= {(inverse, weights, at): task.score(METRIC, tuning_tags, chances > at) for at in THRESHOLDS}

    def tested(inverse: float, weights: str | None, threshold: float) -> float:
        return round(
            task.score(METRIC, test_tags, heads[inverse, weights].predict_proba(test) > threshold), 4
        )

    best = max(scores, key=scores.__getitem__)
    settings = {"C": best[0], "class_weight": best[1], "threshold": round(float(best[2]), 2)}
    return {"score": tested(*best), "untuned": tested(1, "balanced", 0.5), **settings}


ARMS = {"logistic": _logistic, "search": _search, "setfit": _setfit, "one-label": _one_label}


def main() -> None:
    parser = arguments(__file__, __doc__, NAMES)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--subsets", nargs="+", type=int, default=SUBSETS)
    asked = parser.parse_args()
    if not asked.data:
        parser.error("these data sets are not built in, so give their folder with --data.")
    cells, places = {}, {}
    for seed, size, name in itertools.product(asked.subsets, asked.sizes, asked.names):
        subset = Subset.drawn(asked.data / name, size, seed)
        rows = f"{subset.train.fingerprint} {subset.test.fingerprint}"
        for arm in asked.arms:
            key = places[name, size, seed, arm] = f"{arm} {asked.model} {name} {size} {seed} {rows}"
            cells[key] = partial(ARMS[arm], asked.model, subset)
    results = completed(cells, asked)
    print(_table({place: results[key] for place, key in places.items()}))


def _table(results: dict[tuple[str, int, int, str], Result]) -> str:
    """Points of test micro-F1. Each comparison is over the cells that have both sides."""
    cells = pd.DataFrame.from_dict(results, orient="index").rename_axis(["data", "rows", "subset", "arm"])
    seconds = cells["cpu_seconds"].unstack()
    table = 100 * cells["score"].unstack().drop(columns="one-label", errors="ignore")
    if "search" in table:
        table["control"] = 100 * cells["control"].unstack()["search"]
    lines = [table.round(1).to_string(na_rep="")]
    for theirs in ("setfit", "logistic", "control"):
        if {"search", theirs} <= set(table) and len(leads := (table["search"] - table[theirs]).dropna()):
            lines.append(
                f"search - {theirs}: {leads.mean():+.1f} over {len(leads)} cells; worst {leads.min():+.1f}"
            )
    if {"search", "one-label"} <= set(seconds):
        totals = seconds[["search", "one-label"]].dropna().sum()
        lines.append(f"CPU time, against one label a row: {totals['search'] / totals['one-label']:.2f}x")
    return "\n".join(lines)


if __name__ == "__main__":
    main()
