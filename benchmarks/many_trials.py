"""300 tiny trials: whether memory stays flat, and the last trials start as quickly as the first."""

import json
import tempfile
from pathlib import Path
from statistics import fmean

from autoaug.runs.folder import find_run
from benchmarks.processes import autoaug

TRIALS, WINDOW = 300, 50


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        (job := Path(folder, "tiny.yaml")).write_text(f"""
dataset: trec
n: 30
validation_rows: 100
model: google/bert_uncased_L-2_H-128_A-2
recipe: {{steps: 4}}
trial_type: soft-eda
trials: {TRIALS}
""")
        watched = autoaug("run", job, "--json", every=1.0)
    trials = [t for t in find_run(json.loads(watched.output)["run"]).trials() if t.spec.stage == "policy"]

    def seconds_a_trial(start: int) -> float:
        return (trials[start + WINDOW].elapsed - trials[start].elapsed) / WINDOW

    def megabytes_at(trial: int) -> float:
        sample = int(len(watched.megabytes) * trials[trial].elapsed / watched.seconds)
        return fmean(watched.megabytes[sample - 2 : sample])

    first, last = seconds_a_trial(10), seconds_a_trial(TRIALS - WINDOW - 1)
    return {
        "first_seconds_a_trial": first,
        "last_over_first_time": last / first,
        "early_megabytes": megabytes_at(WINDOW),
        "late_over_early_memory": megabytes_at(TRIALS - 5) / megabytes_at(WINDOW),
    }
