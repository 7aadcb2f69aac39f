"""What 2,000 unlabelled texts are worth: `python -m benchmarks.unlabeled`.

`search` is a whole search on N labels and the texts. `setfit` has 2N labels and no texts. The other arms are
single trainings of `builtin:default` under the control's first recipe, so no search can turn the texts down.
"""

import itertools
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from autoaug import defaults
from autoaug.config.recipe import Recipe
from autoaug.policy.added_rows import PseudoLabels
from autoaug.policy.builtin import BUILTIN_METHODS
from autoaug.policy.methods import NoAugmentation
from autoaug.search.preparing.teachers import frozen_features
from autoaug.training.checkpoints import find_checkpoint
from autoaug.training.pool import side_by_side
from autoaug.training.ridge import Ridge
from benchmarks.against_setfit import setfit_cell
from benchmarks.cells import Result, Subset, arguments, completed

# These set the defaults.
DECIDING = {"trec": 100, "sst2": 100, "cr": 100, "stackoverflow": 100, "hwu64": 192}
SIZES = DECIDING | {"sst5": 100, "subj": 100, "cola": 100, "agnews": 100, "clinc150": 300}
TEXTS = 2000
WITH_TEXTS = BUILTIN_METHODS["default"].model_copy(update={"unlabeled": PseudoLabels()})


def main() -> None:
    parser = arguments(__file__, __doc__, list(SIZES))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--subsets", nargs="+", type=int, default=(0, 1))
    asked = parser.parse_args()
    cells, places = {}, {}
    for seed, name, arm in itertools.product(asked.subsets, asked.names, asked.arms):
        subset = Subset.drawn(name, asked.data, SIZES.get(name, 100), seed)
        places[key := f"{arm} {asked.model} {subset.key}"] = name
        cells[key] = partial(ARMS[arm], asked.model, subset, asked.data)
    results = completed(cells, asked)
    scores = pd.DataFrame([cell["points"] for cell in results.values()], list(map(places.get, results)))
    table = scores.groupby(level=0, sort=False).mean().T
    print(table.assign(mean=table.mean(axis="columns")).round(1).to_string())


def pool_for(subset: Subset, data: Path | None) -> list[str]:
    return subset.other_rows(data, TEXTS).texts


def _trained_once(model: str, subset: Subset, data: Path | None) -> Result:
    plain = subset.trained_once(NoAugmentation(), model=model)
    with_texts = subset.trained_once(WITH_TEXTS, model=model, unlabeled=pool_for(subset, data))
    return _points({"plain training, once": plain, "with the texts, once": with_texts})


def _search(model: str, subset: Subset, data: Path | None) -> Result:
    found = subset.searched(model=model, trial_type="soft-eda", unlabeled=pool_for(subset, data))
    control, winner = (found.arms[arm].test for arm in ("no-augmentation", "searched"))
    alone = control + found.gain_alone.mean if found.gain_alone else winner
    facts = {"verdict": found.verdict, "sources": list(found.sources), "turned_down": found.turned_down}
    return _points({"control": control, "winner without the texts": alone, "winner": winner}) | facts


def _setfit(model: str, subset: Subset, data: Path | None) -> Result:
    doubled = Subset.drawn(subset.name, data, 2 * len(subset.train), subset.seed)
    return _points({"SetFit, 2N labels": setfit_cell(model, doubled)["score"]})


def _own_teacher(model: str, subset: Subset, data: Path | None) -> Result:
    score = subset.trained_once(WITH_TEXTS, model=model, unlabeled=pool_for(subset, data), teacher="none")
    return _points({"its own encoder as the only teacher": score})


def _half_foreign(model: str, subset: Subset, data: Path | None) -> Result:
    names = list(SIZES)
    other = replace(subset, name=names[(names.index(subset.name) + 1) % len(names)])
    texts = pool_for(subset, data)[: TEXTS // 2] + pool_for(other, data)[: TEXTS // 2]
    return _points(
        {"half of the texts foreign": subset.trained_once(WITH_TEXTS, model=model, unlabeled=texts)}
    )


def _labels_alone(model: str, subset: Subset, data: Path | None) -> Result:
    """The teachers, had there been no unlabelled texts. The control stands for the fine-tuned one."""
    task, rows = subset.task, replace(subset.train, texts=subset.train.texts + subset.test.texts)
    reading = Recipe(steps=0, head="logistic", pooling="unit-own")
    encoders = map(find_checkpoint, defaults.ENGLISH_ENCODERS)
    features = side_by_side([frozen_features(each, rows, task, reading) for each in encoders])
    head = Ridge(features[: len(subset.train)], penalty=defaults.TEACHER_PENALTY)
    logits = head.predictions(np.array(task.targets(subset.train.labels, 0)), features[len(subset.train) :])
    score = task.score("accuracy", task.truth(subset.test.labels), logits.argmax(axis=1))
    return _points({"frozen teachers, labels alone": score})


def _points(scores: dict[str, float]) -> Result:
    return {"points": {name: round(100 * score, 2) for name, score in scores.items()}}


ARMS = {
    "search": _search,
    "setfit": _setfit,
    "once": _trained_once,
    "own-teacher": _own_teacher,
    "half-foreign": _half_foreign,
    "labels-alone": _labels_alone,
}

if __name__ == "__main__":
    main()
