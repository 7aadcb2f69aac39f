"""Random numbers that depend on a row's key alone. One hash serves a short row, and no state is shared."""

import struct
from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")
Draw = Callable[[], int]  # Each call gives the next whole number below SPAN.
SPAN = 2**32

_unpack = struct.Struct("<16I").unpack


def draws(seed: int, epoch: int, row_id: object) -> Draw:
    return _numbers(f"{seed} {epoch} {row_id}".encode()).__next__


def _numbers(block: bytes) -> Iterator[int]:
    while True:
        block = blake2b(block).digest()
        yield from _unpack(block)


def sample(items: list[T], count: int, draw: Draw) -> list[T]:
    """Take up to `count` different items out of the list."""
    taken = []
    for _ in range(min(count, len(items))):
        index = draw() % len(items)
        taken.append(items[index])
        items[index] = items[-1]
        items.pop()
    return taken
