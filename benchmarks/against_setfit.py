"""The default search beside SetFit, on the same few labels: `python -m benchmarks.against_setfit`."""

import contextlib
import io
import itertools
import tempfile
from functools import partial

import pandas as pd

from benchmarks.cells import Result, Subset, arguments, completed

SIZES = {"clinc150": 300, "news20": 100, "sst5": 100, "sst2": 100, "cr": 100, "trec": 100}
SUBSETS, MAX_LENGTH, ITERATIONS = (0, 1), 128, 20
ARMS = ("search", "own-encoder", "setfit")


def main() -> None:
    parser = arguments(__file__, __doc__, list(SIZES))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--subsets", nargs="+", type=int, default=SUBSETS)
    asked = parser.parse_args()
    subsets = [
        Subset.drawn(name, asked.data, SIZES.get(name, 100), seed)
        for name in asked.names
        for seed in asked.subsets
    ]
    cells, places = {}, {}
    for arm, subset in itertools.product(asked.arms, subsets):
        if arm != "own-encoder" or subset.seed == SUBSETS[0]:
            # Where the probe chooses MiniLM, the two searches are one.
            model = subset.probed_encoder() if arm == "own-encoder" else asked.model
            work, kind = (setfit_cell, "setfit") if arm == "setfit" else (_search, "search")
            key = places[subset.name, subset.seed, arm] = f"{kind} {model} {subset.key}"
            cells[key] = partial(work, model, subset)
    results = completed(cells, asked)
    print(_table({place: results[key] for place, key in places.items()}))


def _search(model: str, subset: Subset) -> Result:
    found = subset.searched(model=model, trial_type="soft-eda")  # DND has no part in the text winner.
    scores = {"score": found.arms["searched"].test, "control": found.arms["no-augmentation"].test}
    facts = {"winner": found.winner, "verdict": found.verdict}
    return {name: round(value, 4) for name, value in scores.items()} | facts


def setfit_cell(model: str, subset: Subset) -> Result:
    import datasets
    import setfit
    import torch

    from autoaug.training.devices import gains_from_bfloat16

    train, test, task = subset.train, subset.test, subset.task
    classifier = setfit.SetFitModel.from_pretrained(model)
    classifier.model_body.max_seq_length = MAX_LENGTH
    rows = datasets.Dataset.from_dict({"text": train.texts, "label": task.truth(train.labels)})
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        settings = setfit.TrainingArguments(folder, num_iterations=ITERATIONS, seed=subset.seed, **quiet)
        trainer = setfit.Trainer(classifier, settings, train_dataset=rows)
        device = classifier.device
        # As our own training does, where the hardware gains from it.
        with torch.autocast(device.type, torch.bfloat16, gains_from_bfloat16(device), cache_enabled=False):
            trainer.train()
    predicted = classifier.predict(test.texts, as_numpy=True)
    return {"score": round(task.score("accuracy", task.truth(test.labels), predicted), 4)}


def _table(results: dict[tuple[str, int, str], Result]) -> str:
    """Points of test accuracy. Each difference is a mean over the cells that have both sides."""
    scores = [(*place, 100 * cell["score"]) for place, cell in results.items()]
    scores += [
        (*place[:2], "control", 100 * results[place]["control"]) for place in results if "search" in place
    ]
    table = pd.DataFrame(scores, columns=["data", "subset", "arm", "score"])
    table = table.pivot_table("score", ["data", "subset"], "arm")
    lines = [table.round(1).to_string(na_rep="")]
    for ours, theirs in (("search", "setfit"), ("search", "control"), ("own-encoder", "setfit")):
        if ours in table and theirs in table and len(leads := (table[ours] - table[theirs]).dropna()):
            by_set = leads.groupby("data").mean()
            lines.append(
                f"{ours} - {theirs}: {by_set.mean():+.1f} over {len(leads)} cells, whose deviation is "
                f"{leads.std():.1f}; worst set {by_set.idxmin()}, {by_set.min():+.1f}"
            )
    return "\n".join(lines)


if __name__ == "__main__":
    main()
