"""Long comparisons, cell by cell. Each result is saved as it comes, and a second run goes on from there."""

import argparse
import contextlib
import json
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import autoaug
from autoaug.api.settings import search_options
from autoaug.data.loading import load_dataset, load_splits
from autoaug.data.options import DataOptions
from autoaug.data.rows import Rows
from autoaug.data.splits.splitting import split_dataset
from autoaug.data.tasks import Classification
from autoaug.policy.methods import Method
from autoaug.runs.summary import Summary
from autoaug.search.preparing.contest import Contest
from autoaug.search.preparing.encoders import probe, shortlist, with_best_encoder
from autoaug.search.preparing.plans import make_inputs, make_plan
from autoaug.search.trials.trial import train_final
from autoaug.storage import write_atomically
from benchmarks.trial import MODEL
from benchmarks.without_ray import side_by_side, without_ray

FOLDS, TEST_ROWS = 3, 1000
Result = dict[str, Any]


def tested_rows(test: Rows) -> Rows:
    return test.take(random.Random(0).sample(range(len(test)), min(len(test), TEST_ROWS)))


@dataclass(frozen=True)
class Subset:
    name: str
    seed: int
    train: Rows
    test: Rows

    @classmethod
    def drawn(cls, name: str, data: Path | None, rows: int, seed: int) -> "Subset":
        options = DataOptions(n=rows, folds=FOLDS)
        dataset = load_dataset(data / name if data else name, options)
        return cls(name, seed, split_dataset(dataset, options, seed).train, tested_rows(dataset.test))

    @property
    def key(self) -> str:
        return f"{self.name} {self.seed} {self.train.fingerprint} {self.test.fingerprint}"

    def other_rows(self, data: Path | None, count: int) -> Rows:
        """Of the set's training split, with different texts."""
        rows = load_dataset(data / self.name if data else self.name, DataOptions()).train
        places = {text: place for place, text in enumerate(rows.texts)}
        others = sorted(places.keys() - self.train.texts)
        drawn = random.Random(self.seed).sample(others, min(count, len(others)))
        return rows.take(map(places.__getitem__, drawn))

    def probed_encoder(self) -> str:
        """The one that a search chooses when none is named."""
        splits = load_splits(self._rows, DataOptions(folds=FOLDS), self.seed)
        return probe(shortlist(splits)[0], splits)[0].name

    @property
    def _rows(self) -> dict[str, tuple]:
        parts = {"train": self.train, "test": self.test}
        return {name: (rows.texts, rows.labels) for name, rows in parts.items() if rows}

    @property
    def task(self) -> Classification:
        return Classification(tuple(sorted({*self.train.labels, *self.test.labels})))

    def trained_once(self, method: Method, **options: Any) -> float:
        """The test accuracy under the control's first recipe."""
        asked = search_options(options | {"folds": FOLDS, "metric": "accuracy", "seed": self.seed})
        splits = load_splits(self._rows, asked.data, self.seed)
        plan = with_best_encoder(make_plan(None, splits, asked, Contest(arms={"": method})), splits)
        inputs = make_inputs(plan, splits, None)
        outcome, _ = train_final(inputs, plan.arms[""], plan.recipes[0], plan.seeds[0])
        return splits.task.score("accuracy", splits.task.truth(splits.test.labels), outcome.unseen)

    def searched(self, **options: Any) -> Summary:
        """The search sees the training labels only, by cross-validation."""
        options |= {"folds": FOLDS, "metric": "accuracy", "seed": self.seed, "quiet": True}
        return autoaug.run_search(self._rows, **options)


def arguments(module: str, description: str | None, names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", default=names, help=f"Data sets. Default: {', '.join(names)}.")
    parser.add_argument("--data", type=Path, help="Holds a folder of splits for each, in place of downloads.")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--scores", type=Path, default=Path(module).with_suffix(".json"))
    parser.add_argument("--processes", type=int, help="So many cells at once, without Ray.")
    return parser


def completed(cells: dict[str, Callable[[], Result]], asked: argparse.Namespace) -> dict[str, Result]:
    saved = json.loads(asked.scores.read_text()) if asked.scores.exists() else {}
    owed = {key: cell for key, cell in cells.items() if key not in saved}
    for key, result in _results(owed, asked.processes):
        saved[key] = result
        lines = (f"{json.dumps(key)}: {json.dumps(saved[key])}" for key in sorted(saved))
        write_atomically(asked.scores, "{\n" + ",\n".join(lines) + "\n}\n")
    return {key: saved[key] for key in cells}


def _results(cells: dict[str, Callable[[], Result]], processes: int | None) -> Iterator[tuple[str, Result]]:
    if not processes:
        yield from ((key, _timed(cell, contextlib.nullcontext)) for key, cell in cells.items())
        return
    with side_by_side(processes) as pool:
        keys = {pool.submit(_timed, cell, without_ray): key for key, cell in cells.items()}
        yield from ((keys[future], future.result()) for future in as_completed(keys))


def _timed(cell: Callable[[], Result], surroundings: Callable[[], Any]) -> Result:
    started = time.perf_counter(), time.process_time()
    with tempfile.TemporaryDirectory() as home, surroundings():
        os.environ["AUTOAUG_HOME"] = home
        os.environ.pop("AUTOAUG_REGISTRY", None)
        result = cell()
    seconds = time.perf_counter() - started[0], time.process_time() - started[1]
    return result | {"seconds": round(seconds[0]), "cpu_seconds": round(seconds[1])}
