"""Calling a user's function with the arguments that it takes, and with random numbers from a seed."""

import inspect
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from autoaug.errors import PolicyError

_OFFERED = ("magnitude", "rng", "seed")
_FORMS = "Give a function(text), a function(text, magnitude, rng), or an object with a method augment(text)."
# The calls that read a generator's state, seed it, and restore its state.
_Generator = tuple[Callable[[], Any], Callable[[int], object], Callable[[Any], object]]
_one_at_a_time = threading.RLock()  # Threads share the global generators.


class UsersFunction:
    def __init__(self, name: str, function: Any) -> None:
        if inspect.isclass(function):
            raise PolicyError(
                f"The operation {name!r} was given the class {function.__name__}. "
                f"Give an object of it: {function.__name__}()."
            )
        self.function: Any = function if callable(function) else getattr(function, "augment", None)
        if not callable(self.function):
            raise PolicyError(f"The operation {name!r} was given {function!r:.60}, not a function. {_FORMS}")
        self._by_place, self._by_name = _arguments(name, self.function)

    def __call__(self, text: str, magnitude: float, seed: int) -> object:
        while True:
            generators = _global_generators()
            # The function's own generator must not repeat the numbers of the global one.
            offered = {"magnitude": magnitude, "rng": random.Random(seed + 2**32), "seed": seed}
            with _seeded(generators, seed):
                result = self.function(
                    text,
                    *(offered[each] for each in self._by_place),
                    **{each: offered[each] for each in self._by_name},
                )
            # Otherwise the function has just imported a library, and drew from it before it could be seeded.
            if len(generators) == len(_global_generators()):
                return result


def _arguments(name: str, function: Callable[..., object]) -> tuple[list[str], list[str]]:
    """What to pass after the text, by place and by name. Other parameters keep their defaults."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some functions written in C have none.
        return [], []
    later = [*signature.parameters.values()][1:]
    needed = [each.name for each in later if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    unnamed = (each for each in ("magnitude", "rng") if each not in signature.parameters)
    by_place = [each if each in _OFFERED else next(unnamed, "") for each in needed]
    by_name = [each.name for each in later if each.name in _OFFERED and each.name not in needed]
    try:
        signature.bind("text", *filter(None, by_place), **dict.fromkeys(by_name))
    except TypeError:
        raise PolicyError(
            f"The operation {name!r} can't be called as function{signature}. {_FORMS}"
        ) from None
    return by_place, by_name


def _global_generators() -> list[_Generator]:
    """Those of the libraries that are in use. None is imported here, so applying a policy stays light."""
    generators: list[_Generator] = [(random.getstate, random.seed, random.setstate)]
    numpy: Any = sys.modules.get("numpy.random")
    if hasattr(numpy, "set_state"):  # Another thread may be halfway through importing it.
        generators.append((partial(numpy.get_state, legacy=False), numpy.seed, numpy.set_state))
    if torch := getattr(sys.modules.get("torch"), "default_generator", None):
        generators.append((torch.get_state, torch.manual_seed, torch.set_state))
    return generators


@contextmanager
def _seeded(generators: list[_Generator], seed: int) -> Iterator[None]:
    with _one_at_a_time, ExitStack() as restoring:
        for read, set_seed, restore in generators:
            restoring.callback(restore, read())
            set_seed(seed)
        yield
