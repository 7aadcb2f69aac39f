"""A job's grid on one GPU, several cells at once and without Ray: `python -m benchmarks.job choi-minilm`.

It fills the folder that `autoaug run` does, and either one goes on from the other.
"""

import argparse
import functools
from pathlib import Path

import autoaug
from autoaug.api.progress import Display
from autoaug.config.job import read_job
from autoaug.runs.summary import Summary
from autoaug.search.preparing.jobs import PlannedCell, plan_cells
from benchmarks.without_ray import run_in_turn, side_by_side


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job")
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--processes", type=int, default=8)
    asked = parser.parse_args()
    cells = {each.plan.id: each for each in plan_cells(read_job(asked.job))}.values()
    owed = [each for each in cells if not each.folder(asked.output).has(Summary)]
    # Seed by seed, so that a job cut short has whole seeds. Within one, the longest go first.
    owed.sort(key=lambda each: (each.plan.options.seed, -each.plan.trials))
    with side_by_side(asked.processes) as pool:
        list(pool.map(functools.partial(_run, output=asked.output), owed))
    print(autoaug.run_job(asked.job, asked.output).markdown)


def _run(cell: PlannedCell, output: Path) -> None:
    run_in_turn([cell.opened(output)], Display(quiet=True))


if __name__ == "__main__":
    main()
