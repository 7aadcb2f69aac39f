"""Random numbers that depend on a row's key alone. One hash serves a short row, and no state is shared."""

import struct
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain
from operator import attrgetter

Draw = Callable[[], int]  # Each call gives the next whole number below SPAN.
SPAN = 2**32

_unpack = struct.Struct("<16I").unpack


def draws(seed: int, epoch: int, row_id: object) -> Draw:
    return next(draws_by_row(seed, epoch, [row_id]))


def draws_by_row(seed: int, epoch: int, row_ids: Iterable[object]) -> Iterator[Draw]:
    """No Python code runs for a draw, until a row has used up its first hash."""
    start = f"{seed} {epoch} "
    hashes = [blake2b(f"{start}{row_id}".encode()).digest() for row_id in row_ids]
    return map(attrgetter("__next__"), map(chain, map(_unpack, hashes), map(_NumbersAfter, hashes)))


class _NumbersAfter(bytes):
    """The endless numbers that follow those of this hash."""

    __slots__ = ()

    def __iter__(self) -> Iterator[int]:
        block: bytes = self
        while True:
            block = blake2b(block).digest()
            yield from _unpack(block)
