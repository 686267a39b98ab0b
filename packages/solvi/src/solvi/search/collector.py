"""Keeping Python's full garbage collections away from a search's deadline.

A full collection looks at every open node, which takes most of a second for a million of them. One that began
just before the deadline would overrun it. Young objects are still collected as usual.
"""

from __future__ import annotations

import gc
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

# A full collection takes about a tenth of the time that the nodes took to make, so this leaves room for one.
_LAST_STRETCH = 0.25  # of a search's time
_NEVER = 2**30  # as the threshold of the oldest generation

_lock = Lock()
_holders: set[object] = set()  # searches in several threads share the one collector
_usual = 0


def last_stretch(time_limit: float | None, earlier: float) -> float:
    """How long before its deadline a search puts full collections off. `earlier` is its time so far."""
    return _LAST_STRETCH * (earlier + time_limit) if time_limit and time_limit < math.inf else 0.0


@contextmanager
def full_collections() -> Iterator[Callable[[], None]]:
    """A function that puts full collections off until the block ends."""

    def put_off() -> None:
        global _usual
        with _lock:
            young, middle, old = gc.get_threshold()
            if not _holders:
                _usual = old
            _holders.add(put_off)
            gc.set_threshold(young, middle, _NEVER)

    try:
        yield put_off
    finally:
        with _lock:
            if _holders == {put_off}:
                gc.set_threshold(*gc.get_threshold()[:2], _usual)
            _holders.discard(put_off)
