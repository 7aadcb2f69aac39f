"""The default search beside SetFit, on the same few labels: `python -m benchmarks.against_setfit`.

The search sees those labels only, by cross-validation. It takes hours, so each score is saved as it comes,
under the fingerprint of its rows, and running it again goes on from there.
"""

import argparse
import contextlib
import io
import json
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import datasets
import pandas as pd
import setfit

import autoaug
from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.data.rows import Rows
from autoaug.storage import write_atomically
from autoaug.training.metrics import score, truth
from benchmarks.trial import MODEL

SIZES = {"trec": 100, "sst2": 100, "sst5": 100, "cr": 100, "news20": 100, "clinc150": 300}
SUBSETS, TEST_ROWS, MAX_LENGTH, ITERATIONS = (0, 1), 1000, 128, 20
ARMS = ("setfit", "search", "own-encoder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SIZES), help="Data sets. Default: all six.")
    parser.add_argument("--data", type=Path, help="Holds a folder of splits for each, in place of downloads.")
    parser.add_argument(
        "--arms", nargs="*", choices=ARMS, default=ARMS, help="Give none for the table alone."
    )
    parser.add_argument("--subsets", nargs="+", type=int, default=SUBSETS)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--scores", type=Path, default=Path(__file__).with_suffix(".json"))
    asked = parser.parse_args()

    saved = json.loads(asked.scores.read_text()) if asked.scores.exists() else {}
    for arm, name, seed in _cells(asked):
        splits = load_splits(asked.data / name if asked.data else name, _subset(name), seed)
        test = splits.test.take(random.Random(0).sample(range(len(splits.test)), _tested(splits.test)))
        key = f"{arm} {asked.model} {splits.train.fingerprint} {test.fingerprint}"
        if key not in saved:
            started = time.perf_counter()
            scores = _scores(arm, asked.model, splits.train, test, seed)
            seconds = round(time.perf_counter() - started)
            saved[key] = {"data": name, "subset": seed, "scores": scores, "seconds": seconds}
            write_atomically(asked.scores, json.dumps(saved, indent=1) + "\n")
    print(_table(saved, asked.model))


def _cells(asked: argparse.Namespace) -> Iterator[tuple[str, str, int]]:
    for seed in asked.subsets:
        for name in asked.names:
            yield from ((arm, name, seed) for arm in asked.arms if arm != "own-encoder" or seed == SUBSETS[0])


def _subset(name: str) -> DataOptions:
    return DataOptions(n=SIZES.get(name, 100), folds=3)


def _tested(rows: Rows) -> int:
    return min(len(rows), TEST_ROWS)


def _scores(arm: str, model: str, train: Rows, test: Rows, seed: int) -> dict[str, float]:
    if arm == "setfit":
        return {arm: _setfit(model, train, test, seed)}
    rows = {"train": (train.texts, train.labels), "test": (test.texts, test.labels)}
    with tempfile.TemporaryDirectory() as registry:
        options = {"folds": 3, "metric": "accuracy", "seed": seed, "registry": registry}
        found = autoaug.run_search(rows, model=model if arm == "search" else None, **options)
    control = {"control": found.arms["no-augmentation"].test} if arm == "search" else {}
    return {arm: found.arms["searched"].test, **control}


def _setfit(model: str, train: Rows, test: Rows, seed: int) -> float:
    classes = sorted({*train.labels, *test.labels})
    classifier = setfit.SetFitModel.from_pretrained(model)
    classifier.model_body.max_seq_length = MAX_LENGTH
    rows = datasets.Dataset.from_dict({"text": train.texts, "label": truth(train, classes)})
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        arguments = setfit.TrainingArguments(
            folder, num_iterations=ITERATIONS, seed=seed, save_strategy="no", report_to="none"
        )
        setfit.Trainer(classifier, arguments, train_dataset=rows).train()
    return score("accuracy", truth(test, classes), classifier.predict(test.texts, as_numpy=True))


def _table(saved: dict[str, dict], model: str) -> str:
    """Points of test accuracy. Each difference is a mean over the cells that have both sides."""
    scores = [
        (cell["data"], cell["subset"], name, 100 * value)
        for key, cell in saved.items()
        if key.split()[1] == model
        for name, value in cell["scores"].items()
    ]
    table = pd.DataFrame(scores, columns=["data", "subset", "arm", "score"])
    table = table.pivot_table("score", ["data", "subset"], "arm").reindex(columns=[*ARMS, "control"])
    lines = [table.round(1).to_string(na_rep="")]
    for ours, theirs in (("search", "setfit"), ("search", "control"), ("own-encoder", "setfit")):
        if len(leads := (table[ours] - table[theirs]).dropna()):
            by_set = leads.groupby("data").mean()
            lines.append(
                f"{ours} - {theirs}: {by_set.mean():+.1f} over {len(leads)} cells; "
                f"worst set {by_set.idxmin()}, {by_set.min():+.1f}"
            )
    return "\n".join(lines)


if __name__ == "__main__":
    main()
