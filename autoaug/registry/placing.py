"""Giving a finished draft its name on a local disk, in one step, unless another writer has taken it."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MOST_TURNS = 10  # A second try finds the name taken, unless the disk is at fault.


@contextmanager
def finished_draft(target: Path, content: bytes) -> Iterator[Path]:
    """A hidden file beside the target, safely on disk."""
    draft = target.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def place_exclusively(draft: Path, target: Path) -> bool:
    try:
        target.hardlink_to(draft)  # Unlike a rename, this fails when the target exists.
    except FileExistsError:
        return False
    except OSError:  # FAT, many network shares and some mounts of containers have no hard links.
        return _place_by_turns(draft, target)
    return True


def _place_by_turns(draft: Path, target: Path) -> bool:
    """A folder can't be renamed over one that holds a file, so one writer at a time gets the `turn` folder.

    Whoever finds a draft there puts it in place. So nobody waits, not even for a writer that was killed.
    """
    turn, own = target.with_name(f".turn-{target.name}"), draft.with_name(f"{draft.name}-turn")
    own.mkdir()
    try:
        draft.rename(own / draft.name)
        for attempt in range(_MOST_TURNS):
            if target.exists():
                return False
            try:
                own.rename(turn)
            except OSError:
                if attempt == _MOST_TURNS - 1:
                    raise
                _finish_turn(turn, target)
            else:
                break
        try:
            _finish_turn(turn, target)
            return not (turn / draft.name).exists()
        finally:
            (turn / draft.name).unlink(missing_ok=True)
            with suppress(OSError):  # It is another writer's turn already.
                turn.rmdir()
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _finish_turn(turn: Path, target: Path) -> None:
    with suppress(FileNotFoundError):  # Another writer was quicker.
        # The draft is found before the target is looked for, so it can't be the draft of a later turn.
        for draft in list(turn.iterdir()):
            if not target.exists():
                draft.rename(target)
    with suppress(OSError):  # Some file systems rename over no folder, even an empty one.
        turn.rmdir()
