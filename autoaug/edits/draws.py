"""Random numbers that depend on a row's key alone. One hash serves a short row, and no state is shared."""

import struct
from collections.abc import Callable, Iterator
from hashlib import blake2b
from itertools import chain

Draw = Callable[[], int]  # Each call gives the next whole number below SPAN.
SPAN = 2**32

_unpack = struct.Struct("<16I").unpack


def draws(seed: int, epoch: int, row_id: object) -> Draw:
    block = blake2b(f"{seed} {epoch} {row_id}".encode()).digest()
    return chain(_unpack(block), _further(block)).__next__


def _further(block: bytes) -> Iterator[int]:
    while True:
        block = blake2b(block).digest()
        yield from _unpack(block)
