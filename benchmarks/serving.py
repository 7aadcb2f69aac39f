"""`predict` beside `pipeline` and ONNX Runtime: `python -m benchmarks.serving`.

The data sets that are named give the texts for the check of speed.
"""

import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
import torch
import transformers
from scipy.special import softmax

import autoaug
from autoaug import defaults
from autoaug.data.loading import load_dataset
from autoaug.data.options import DataOptions
from benchmarks.cells import Result, arguments, completed

CHECKS, TRAINED_ON = ("agreement", "speed"), "trec"
LABELS, COMPARED_TEXTS, TIMED_TEXTS = 100, 200, 10_000
BATCH_SIZES, TEXTS_TO_CHOOSE = (4, 8, 16, 32, 64, 128), 512


def main() -> None:
    parser = arguments(__file__, __doc__, ["clinc150"])
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=CHECKS)
    asked = parser.parse_args()
    sources = {name: str(asked.data / name) if asked.data else name for name in (TRAINED_ON, *asked.names)}
    cells = {}
    if "agreement" in asked.checks:
        for model in (*defaults.ENGLISH_ENCODERS, *defaults.MULTILINGUAL_ENCODERS):
            cells[f"agreement {model}"] = partial(_agreement, model, sources[TRAINED_ON])
    if "speed" in asked.checks:
        for name in asked.names:
            cells[f"speed {asked.model} {name}"] = partial(
                _speed, asked.model, sources[TRAINED_ON], sources[name]
            )
    for key, result in completed(cells, asked).items():
        print(key, *(f"\n    {name:36} {value:.4g}" for name, value in result.items()))


def _train(model: str, source: str, folder: str, **options: Any) -> None:
    autoaug.train_model(
        "builtin:default", source, folder, n=LABELS, validation_rows=LABELS, model=model, **options
    )


def _texts(source: str, count: int) -> list[str]:
    """All different, since `predict` reads a repeated text only once."""
    dataset = load_dataset(source, DataOptions())
    texts = {
        text for rows in (dataset.train, dataset.validation, dataset.test) if rows for text in rows.texts
    }
    return random.Random(0).sample(sorted(texts), count)


def _pipeline(folder: str) -> Any:
    return transformers.pipeline("text-classification", folder, truncation=True, trust_remote_code=False)


def _agreement(model: str, source: str) -> Result:
    """The largest difference in any class's probability."""
    texts = _texts(source, COMPARED_TEXTS)
    texts[:2] = " ".join(texts), "?"  # One that has to be cut, and one that is nearly empty.
    with tempfile.TemporaryDirectory() as folder:
        _train(model, source, folder, onnx=True)
        ours, classify = autoaug.predict(folder, texts).filter(like="probability_"), _pipeline(folder)
        session = onnxruntime.InferenceSession(f"{folder}/model.onnx")
    piped = pd.DataFrame(
        {f"probability_{each['label']}": each["score"] for each in ranked}
        for ranked in classify(texts, batch_size=8, top_k=None)
    )
    tokenize = partial(classify.tokenizer, padding=True, truncation=True, return_tensors="np")
    logits = [session.run(None, dict(tokenize(texts[at : at + 8])))[0] for at in range(0, len(texts), 8)]
    return {
        "most_difference_pipeline": np.abs(ours.to_numpy() - piped[ours.columns].to_numpy()).max(),
        "most_difference_onnx": np.abs(ours.to_numpy() - softmax(np.concatenate(logits), axis=1)).max(),
    }


def _speed(model: str, trained_on: str, timed_on: str) -> Result:
    """Only `predict`'s time includes loading the model."""
    texts = _texts(timed_on, TIMED_TEXTS)
    with tempfile.TemporaryDirectory() as folder:
        _train(model, trained_on, folder)
        classify = _pipeline(folder)
        classify(texts[:32], batch_size=8)
        tried = {
            size: _timed(partial(classify, texts[:TEXTS_TO_CHOOSE], batch_size=size))[0]
            for size in BATCH_SIZES
        }
        best = min(tried, key=tried.__getitem__)
        theirs, piped = _timed(partial(classify, texts, batch_size=best))
        ours, predicted = _timed(partial(autoaug.predict, folder, texts))
    return {
        "threads": torch.get_num_threads(),
        "best_batch_size": best,
        "pipeline_seconds": theirs,
        "predict_seconds": ours,
        "times_as_fast": theirs / ours,
        "most_difference": (predicted["confidence"] - [each["score"] for each in piped]).abs().max(),
    }


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


if __name__ == "__main__":
    main()
