"""How often a search says `helps` where there is nothing to learn: `python -m benchmarks.shuffled`.

The labels of the training and the test rows are shuffled. Half of the runs have no test rows, and so take
their verdict from nested cross-validation. Every run has all the sources: class names, edits, unlabelled
texts, and extra rows whose labels are shuffled too.
"""

import random
from collections import Counter
from dataclasses import replace
from functools import partial

from autoaug.data.rows import Rows
from benchmarks.cells import Result, Subset, arguments, completed

SMALL_MODEL, RUNS = "google/bert_uncased_L-2_H-128_A-2", 20
TEXTS, EXTRA_ROWS = 300, 100


def main() -> None:
    parser = arguments(__file__, __doc__, ["trec", "subj", "mr", "pc"])
    parser.set_defaults(model=SMALL_MODEL)
    asked = parser.parse_args()
    cells = {}
    for seed in range(RUNS):
        subset = Subset.drawn(asked.names[seed // 2 % len(asked.names)], asked.data, 100, seed)
        generator = random.Random(seed)
        train, test = (_shuffled(rows, generator) for rows in (subset.train, subset.test))
        subset = replace(subset, train=train, test=test.take([]) if seed % 2 else test)
        others = _shuffled(subset.other_rows(asked.data, TEXTS + EXTRA_ROWS), generator)
        cells[f"{asked.model} {subset.key} {others.fingerprint}"] = partial(
            _cell, asked.model, subset, others
        )
    print(dict(Counter(cell["verdict"] for cell in completed(cells, asked).values())))


def _shuffled(rows: Rows, generator: random.Random) -> Rows:
    return Rows(rows.texts, generator.sample(rows.labels, len(rows)))


def _cell(model: str, subset: Subset, others: Rows) -> Result:
    added = {"unlabeled": others.texts[:TEXTS], "extra_rows": (others.texts[TEXTS:], others.labels[TEXTS:])}
    # DND has no part in the verdict.
    found = subset.searched(model=model, trial_type="soft-eda", teacher="none", **added)
    gain = {name: round(value, 4) for name, value in found.gain.model_dump().items()}
    return {"verdict": found.verdict, "measured_on": found.measured_on, "gain": gain}


if __name__ == "__main__":
    main()
