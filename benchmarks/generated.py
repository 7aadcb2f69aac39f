"""What rows from a language model are worth: `python -m benchmarks.generated --rows FOLDER`.

Each subset is searched with and without the rows as `--extra-rows`.
"""

import itertools
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.cells import Result, Subset, arguments, completed


def main() -> None:
    parser = arguments(__file__, __doc__, ["massive10"])
    parser.add_argument("--rows", type=Path, required=True, help="Holds NAME.jsonl for each data set.")
    parser.add_argument("--labels", type=int, default=100)
    parser.add_argument("--subsets", nargs="+", type=int, default=(0, 1))
    asked = parser.parse_args()
    cells = {}
    for name, seed, arm in itertools.product(asked.names, asked.subsets, ("with", "without")):
        subset = Subset.drawn(name, asked.data, asked.labels, seed)
        rows = asked.rows / f"{name}.jsonl" if arm == "with" else None
        cells[f"{arm} {asked.model} {subset.key}"] = partial(_search, asked.model, subset, rows)
    print(pd.DataFrame(completed(cells, asked)).T.to_string())


def _search(model: str, subset: Subset, rows: Path | None) -> Result:
    found = subset.searched(model=model, trial_type="soft-eda", extra_rows=rows)
    scores = {"score": found.arms["searched"].test, "control": found.arms["no-augmentation"].test}
    facts = {"verdict": found.verdict, "sources": list(found.sources)}
    return {name: round(value, 4) for name, value in scores.items()} | facts


if __name__ == "__main__":
    main()
