"""Stopping work that takes too long. Only a signal can interrupt a regex, so it needs POSIX.

Limits are in seconds of processor time, so that a busy machine raises no false alarm. Waiting, for the
processor or for anything else, counts too, but `PATIENCE` times less.
"""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, process_time
from typing import NoReturn

CHECK_SECONDS = 3.0
PATIENCE = 3


class TimeUp(BaseException):
    """The time ran out. It is no `Exception`, so that nothing on the way takes it for a failed step."""


class Deadline:
    """The end of the time for one call's checks."""

    def __init__(self) -> None:
        self._processor, self._clock = process_time(), monotonic()

    @property
    def left(self) -> float:
        """The seconds left; negative once it has passed."""
        return CHECK_SECONDS - max(process_time() - self._processor, (monotonic() - self._clock) / PATIENCE)


def _ring(*_: object) -> NoReturn:
    raise TimeUp


@contextmanager
def timers() -> Iterator[Callable[[float], None]]:
    """Gives a function that has `TimeUp` raised after so many seconds, or with 0 no longer.

    On Windows and off the main thread it does nothing.
    """
    try:
        factors = {signal.ITIMER_PROF: 1, signal.ITIMER_REAL: PATIENCE}
        handlers = {number: signal.signal(number, _ring) for number in (signal.SIGPROF, signal.SIGALRM)}
    except (AttributeError, ValueError):
        factors, handlers = {}, {}

    def set_to(seconds: float) -> None:
        for timer, factor in factors.items():
            signal.setitimer(timer, seconds * factor)

    try:
        yield set_to
    finally:
        set_to(0)
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeUp` in the block after `seconds`."""
    with timers() as set_to:
        set_to(seconds)
        yield
