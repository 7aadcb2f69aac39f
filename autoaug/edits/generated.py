"""Variants that a model writes. They are made once, kept on disk by model and text, and drawn from later."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from autoaug import storage
from autoaug.edits.draws import Draw
from autoaug.edits.guards import carries_meaning
from autoaug.edits.operations import choose, how_many, reworded, take
from autoaug.edits.settings import Translator
from autoaug.edits.words import Reader, Word
from autoaug.errors import ModelError

Fillers = dict[int, list[str]]  # By a word's offset in the text: the words that may stand there.
_STORE = "variants-1.sqlite"  # A change to how variants are made needs a new number.
_PUNCTUATION = "\"'()“”‘’.,;:!?"


def fillers(texts: Sequence[str], model: str) -> dict[str, Fillers]:
    def generate(missing: list[str]) -> Iterator[dict[str, Any]]:
        from autoaug.edits.generators import masked_lm_fillers

        return masked_lm_fillers(missing, model)

    made = _stored(["masked_lm", _identity(model)], texts, generate)
    return {text: dict(entries) for text, entries in made.items()}


def translations(texts: Sequence[str], translator: Translator) -> dict[str, list[str]]:
    def generate(missing: list[str]) -> Iterator[dict[str, Any]]:
        from autoaug.edits.generators import back_translations

        return back_translations(missing, translator)

    models = [_identity(translator.forward), _identity(translator.backward)]
    return _stored(["back_translation", models, translator.model_dump()], texts, generate)


def fill(made: dict[str, Fillers], reader: Reader, words: list[str], magnitude: float, draw: Draw) -> str:
    by_offset = made["".join(words)]
    choices = [
        by_offset.get(offset + len(reader[raw].lead), []) if reader[raw].core[-1:].isalpha() else []
        for raw, offset in zip(words, accumulate(map(len, words), initial=0), strict=False)
    ]
    pieces, pool = words.copy(), list(range(len(words)))
    for _ in range(how_many(words, magnitude)):
        if (place := take(pool, choices, bool, draw)) is not None:
            pieces[place] = reworded(reader[words[place]], choose(choices[place], draw))
    return "".join(pieces)


def translate(
    made: dict[str, list[str]], reader: Reader, words: list[str], magnitude: float, draw: Draw
) -> str:
    """A round trip has no magnitude. One that loses or adds something protected is passed over."""
    text = "".join(words)
    kept = _protected(reader.read(text))
    faithful = [variant for variant in made[text] if _protected(reader.read(variant)) == kept]
    return choose(faithful, draw) if faithful else text


def _protected(words: list[Word]) -> Counter[str]:
    found = (word.raw.strip().strip(_PUNCTUATION) for word in words if not word.core)
    return Counter(word.lower() if carries_meaning(word) else word for word in found if word)


def _identity(model: str) -> object:
    """A folder may be trained again under the same name, so its files' times are part of the key."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    return [str(folder.resolve()), sorted((file.name, file.stat().st_mtime_ns) for file in folder.iterdir())]


def _stored(
    maker: object, texts: Sequence[str], generate: Callable[[list[str]], Iterator[dict[str, Any]]]
) -> dict[str, Any]:
    """Each batch is committed as it comes, so an interrupted run loses one at most."""
    keys = {text: hashlib.sha256(json.dumps([maker, text]).encode()).digest() for text in texts}
    path = storage.cache() / _STORE
    path.parent.mkdir(parents=True, exist_ok=True)
    made = {}
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS variants (key BLOB PRIMARY KEY, content TEXT)")
            for text, key in keys.items():
                for (content,) in store.execute("SELECT content FROM variants WHERE key = ?", [key]):
                    made[text] = json.loads(content)
            if missing := [text for text in keys if text not in made]:
                for batch in generate(missing):
                    with store:
                        rows = [(keys[text], json.dumps(content)) for text, content in batch.items()]
                        store.executemany("INSERT OR REPLACE INTO variants VALUES (?, ?)", rows)
                    made |= batch
    except sqlite3.DatabaseError as error:
        raise ModelError(f"Can't use the cache of generated variants: {error}. Delete {path}.") from None
    return made
