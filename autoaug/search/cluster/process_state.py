"""Process-wide settings that a search changes and gives back, since it runs inside users' programs."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    """Set `variables`. Afterwards they, and whatever Ray set meanwhile, are as they were."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before.items() - os.environ.items())


@contextmanager
def handling(handler: Any, *signals: int) -> Iterator[None]:
    """Handle `signals`, except ignored ones. Signals only ever reach the main thread."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signals:
                previous = signal.getsignal(number)
                if previous not in (None, signal.SIG_IGN):
                    stack.callback(signal.signal, number, previous)
                    signal.signal(number, handler)
        yield


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], None]]:
    """Hold back Ctrl-C and SIGTERM until the yielded check, or the block's end. A second one acts at once."""
    received: list[int] = []

    def check() -> None:
        if received:
            raise KeyboardInterrupt

    def hold(number: int, _frame: FrameType | None) -> None:
        check()
        received.append(number)

    with handling(hold, signal.SIGINT, signal.SIGTERM):
        yield check
    check()


def wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)
