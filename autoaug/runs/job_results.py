"""A job's results, as mean ± deviation over seeds."""

from collections.abc import Iterable, Iterator

import pandas as pd

from autoaug.config.job import Cell
from autoaug.runs.summary import CONTROL, EQUAL_STEPS, RUNNER_UP, WINNER_OF, Arm, Summary

_KEYS = ["model", "dataset", "size", "arm", "metric", "measured_on"]
_PROBED = "The encoder that a probe chose"


def tabulate(results: Iterable[tuple[Cell, Summary]]) -> pd.DataFrame:
    """One row for each model, data set, size, arm and metric. The deviation is that of a sample."""
    rows = [
        (
            summary.model if cell.options.model else _PROBED,
            cell.options.title or summary.dataset,
            cell.size,
            name,
            metric,
            summary.measured_on,
            value,
        )
        for cell, summary in results
        for name, arm in _arms(cell, summary)
        for metric, value in arm.metrics.items()
        if metric in (cell.options.metrics or [summary.metric])
    ]
    scores = pd.DataFrame(rows, columns=[*_KEYS, "score"]).groupby(_KEYS, sort=False)["score"]
    return scores.agg(mean="mean", deviation="std", seeds="count").reset_index()


def _arms(cell: Cell, summary: Summary) -> Iterator[tuple[str, Arm]]:
    scored = {name: arm for name, arm in summary.arms.items() if arm.metrics}
    own = ["policy", WINNER_OF["text"]]
    if cell.options.space or cell.options.trial_type == "dnd":
        # Such an arm stands for its space's best policy, even where no augmentation beat it.
        own = [WINNER_OF["dnd"], WINNER_OF["perturbation"], RUNNER_UP, *own]
    for name in [name for name in own if name in scored][:1]:
        yield cell.arm, scored[name]
    for name in [name for name in (EQUAL_STEPS, CONTROL) if name in scored][:1]:
        yield f"{cell.arm}: {name}", scored[name]


def as_markdown(table: pd.DataFrame) -> str:
    """A table for each model, with arms down and data sets across. Scores are in points."""
    blocks = []
    for model, rows in table.groupby("model", sort=False):
        deviations = rows["deviation"].map(lambda value: "" if pd.isna(value) else f" ± {100 * value:.1f}")
        rows = rows.assign(shown=rows["mean"].map(lambda value: f"{100 * value:.1f}") + deviations)
        columns = {
            f"{dataset}, {size} ({measured_on} {' / '.join(part['metric'].unique())})": (
                part.groupby("arm")["shown"].agg(" / ".join)
            )
            for (dataset, size, measured_on), part in rows.groupby(
                ["dataset", "size", "measured_on"], sort=False
            )
        }
        lines = [[arm, *(column.get(arm, "") for column in columns.values())] for arm in rows["arm"].unique()]
        seeds = " to ".join(str(count) for count in sorted({rows["seeds"].min(), rows["seeds"].max()}))
        blocks.append(f"{_escaped(str(model))}; seeds: {seeds}\n\n{_grid([['arm', *columns], *lines])}")
    return "\n\n".join(blocks) + "\n"


def _grid(lines: list[list[str]]) -> str:
    cells = [[_escaped(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def _escaped(text: str) -> str:
    return text.translate(str.maketrans({"|": "\\|", "<": "&lt;", "[": "\\[", "\n": " "}))
