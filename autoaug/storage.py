"""Where autoaug keeps things on this machine, and how it writes them."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder of runs and of the default registry."""
    chosen = os.environ.get("AUTOAUG_HOME") or platformdirs.user_data_dir("autoaug")
    return Path(chosen).expanduser().absolute()


def cache() -> Path:
    """The folder of whatever can be downloaded or computed again."""
    chosen = os.environ.get("AUTOAUG_CACHE") or platformdirs.user_cache_dir("autoaug")
    return Path(chosen).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only when the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
