"""The sizes past which data is refused. Streaming a file through a policy has no limit on rows."""

from pathlib import Path

from autoaug.errors import DataError

MOST_BYTES = 1024**3  # Of a file that is read whole, once unpacked.
MOST_CHARACTERS = 1_000_000  # In one text.
MOST_CLASSES = 10_000
MOST_COLUMNS = 16_384
MOST_EXTRA_ROWS = 100_000  # Each is compared with the labelled rows, and every trial is sent them all.
MOST_YAML_BYTES = 32 * 1024**2

# A stream's chunk ends at whichever comes first.
CHUNK_ROWS = 10_000
CHUNK_CHARACTERS = 4_000_000


def check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise DataError(
            f"{path} is too large to read whole: the limit is {MOST_BYTES / 1024**3:g} GB, once unpacked. "
            "Save a sample of its rows, with only the text and label columns."
        )
