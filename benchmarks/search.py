"""The whole default search from the command line, start-up to publishing, in paper trials."""

import json
import os
import tempfile
from pathlib import Path
from statistics import fmean

import pandas as pd

from autoaug.data.loading import load_splits
from autoaug.data.options import DataOptions
from autoaug.runs.folder import find_run
from benchmarks.processes import autoaug
from benchmarks.trial import MODEL, paper_seconds

SEEDS = (0, 1, 2)


def measure() -> dict[str, float]:
    runs = [_search("--dataset", "trec", "--n", 100, "--seed", seed) for seed in SEEDS]
    figures = {f"trec_{name}": fmean(run[name] for run in runs) for name in runs[0]}
    figures |= {f"trec_seed_{seed}_score": run["score"] for seed, run in zip(SEEDS, runs, strict=True)}
    figures["trec_peak_megabytes"] = max(run["peak_megabytes"] for run in runs)
    rows = load_splits("trec", DataOptions(n=100), seed=3).train
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame({"text": rows.texts, "label": rows.labels}).to_csv(
            file := Path(folder, "rows.csv"), index=False
        )
        figures |= {f"file_{name}": value for name, value in _search("--dataset", file).items()}
    return figures


def _search(*options: object) -> dict[str, float]:
    watched = autoaug("search", *options, "--model", MODEL, "--json")
    summary = json.loads(watched.output)
    outcomes = [trial.outcome for trial in find_run(summary["run"]).trials() if trial.outcome]
    column = "test" if summary["labels"]["test"] else "validation"
    return {
        "seconds": watched.seconds,
        "paper_trials": watched.seconds / paper_seconds(),
        "cores_busy": sum(outcome.seconds for outcome in outcomes) / (os.cpu_count() or 1) / watched.seconds,
        "peak_megabytes": max(watched.megabytes),
        "score": summary["arms"]["searched"][column],
        "control_score": summary["arms"]["no-augmentation"][column],
        "gain": summary["gain"]["mean"],
        "said_helps": summary["verdict"] == "helps",
    }
