"""The file of generated rows, as `--extra-rows` reads it."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from autoaug.data.formats.writing import checked_output, write_chunks
from autoaug.errors import DataError
from autoaug.generation.cache import Cache
from autoaug.generation.prompts import Prompt
from autoaug.generation.sifting import GeneratedRow

COLUMNS = ["text", "label", "source_text", "generated_as", "generated_by"]


def replaceable_output(output: str | os.PathLike[str], inputs: Iterable[object], cache: Cache) -> Path:
    """The path to write, unless that would lose a file, or someone's corrections to an earlier output."""
    target = checked_output(output, inputs, "generate", lambda columns: list(columns) == COLUMNS)
    if target.exists() and target.stat().st_size and not cache.made(target):
        raise DataError(
            f"{target} has changed since `autoaug generate` wrote it, or was written elsewhere, so its rows "
            "would be lost. Name another file with -o, or delete it first."
        )
    return target


def write_rows(target: Path, rows: Sequence[GeneratedRow], llm: str, cache: Cache) -> None:
    cells = [(row.text, _label(row.prompt), _source(row.prompt), row.prompt.kind, llm) for row in rows]
    write_chunks(target, [pd.DataFrame(cells, columns=COLUMNS, dtype=object)])
    cache.remember_output(target)


def _label(prompt: Prompt) -> object:
    return list(prompt.label) if isinstance(prompt.label, tuple) else prompt.label


def _source(prompt: Prompt) -> str:
    """The text that was paraphrased, unless it could pass for a list. Otherwise a JSON list of texts."""
    if prompt.kind == "paraphrase" and not prompt.shown[0].startswith("["):
        return prompt.shown[0]
    return json.dumps(prompt.shown, ensure_ascii=False) if prompt.shown else ""
