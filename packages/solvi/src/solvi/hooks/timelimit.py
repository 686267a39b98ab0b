"""Stopping work that takes too long. Only a signal can interrupt a regex, so it needs POSIX."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

CHECK_SECONDS = 3.0


class TimeUp(BaseException):
    """The time ran out. It is no `Exception`, so that nothing on the way takes it for a failed step."""


def _ring(*_: object) -> NoReturn:
    raise TimeUp


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeUp` in the block after `seconds`. On Windows and off the main thread there is no limit."""
    try:
        previous = signal.signal(signal.SIGALRM, _ring)
    except (AttributeError, ValueError):
        previous = None
    if previous is None:
        yield
        return
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
