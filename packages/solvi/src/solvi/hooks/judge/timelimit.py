"""Stopping work that takes too long. Only a signal can interrupt a regex, so it needs POSIX.

Limits are in seconds of processor time, so that a busy machine raises no false alarm. Waiting, for the
processor or for anything else, counts too, but `PATIENCE` times less.
"""

from __future__ import annotations

import signal
from collections.abc import Iterator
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
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeUp` in the block after `seconds`. On Windows and off the main thread there is no limit."""
    try:
        timers = {signal.ITIMER_PROF: seconds, signal.ITIMER_REAL: seconds * PATIENCE}
        handlers = {number: signal.signal(number, _ring) for number in (signal.SIGPROF, signal.SIGALRM)}
    except (AttributeError, ValueError):
        timers, handlers = {}, {}
    try:
        for timer, delay in timers.items():
            signal.setitimer(timer, delay)
        yield
    finally:
        for timer in timers:
            signal.setitimer(timer, 0)
        for number, handler in handlers.items():
            signal.signal(number, handler)
