"""Telling the splits of a folder or a Hub repository from the names of its files."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from autoaug.data.tables import SUFFIXES
from autoaug.data.wording import listed
from autoaug.errors import DataError

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "eval"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SHARD = re.compile(r"-\d{5}-of-\d{5}.*")


def split_files(files: Iterable[str], source: str, part: str | None = None) -> dict[str, list[str]]:
    """The files of each split, from relative paths. `part` picks the subfolder where there are several."""
    tables = [PurePosixPath(file) for file in sorted(files) if _is_table(PurePosixPath(file))]
    # For each subfolder and split, the rival candidates; each is one file or the shards of one table.
    found: dict[str, dict[str, dict[str, list[str]]]] = {}
    for path in tables:
        folder, stem = path.parent, _SHARD.sub("", path.stem)
        if folder.name.lower() in SPLITS:
            folder, stem = folder.parent, folder.name
        words = {SPLITS[word] for word in re.split(r"[^a-z]+", stem.lower()) if word in SPLITS}
        if len(words) == 1:
            rivals = found.setdefault(str(folder), {}).setdefault(words.pop(), {})
            rivals.setdefault(stem + path.suffix, []).append(str(path))
    parts = [name for name, splits in found.items() if "train" in splits]
    if part is not None:
        chosen = [name for name in parts if part in (name, PurePosixPath(name).name)]
    else:
        chosen = ["."] if "." in parts else parts
    if len(chosen) == 1:
        return {split: _sole(rivals, split, source) for split, rivals in found[chosen[0]].items()}
    if parts and parts != ["."]:
        raise DataError(
            f"{source} has the parts {listed(parts, 30)}. Name one: a subfolder by its path, "
            "or part of a Hub data set as owner/name:part."
        )
    if len(tables) == 1 and not found and part is None:
        return {"train": [str(tables[0])]}
    if part is not None:
        raise DataError(f"{source} has no part {part!r}. Leave it out.")
    raise DataError(
        f"{source} has no training file such as train.csv or train.jsonl"
        + (
            f", only {listed(map(str, tables))}. Rename one, or name the file itself."
            if tables
            else ". Add one."
        )
    )


def _is_table(path: PurePosixPath) -> bool:
    # Names that start with ~$ are Excel's lock files.
    return path.suffix.lower() in SUFFIXES and not any(name.startswith((".", "~$")) for name in path.parts)


def _sole(rivals: dict[str, list[str]], split: str, source: str) -> list[str]:
    plain = [name for name in rivals if PurePosixPath(name).stem.lower() in SPLITS] or list(rivals)
    if len(plain) > 1:
        raise DataError(
            f"{source} has several {split} files: {listed(plain)}. "
            "Name the training file itself, and the others with --validation and --test."
        )
    return rivals[plain[0]]
