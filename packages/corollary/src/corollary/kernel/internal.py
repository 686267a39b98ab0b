"""What the rest of corollary may ask of a base beyond its public methods, as `kb.internal`.

This is no public API: it may change in any release.
"""

from __future__ import annotations

from contextlib import AbstractContextManager

from .persist.durable import DurableTransaction
from .reader import Reader
from .state import State
from .transaction import Lock, Transaction


class Internal:
    """A base's contents and the lock around them. Outside the kernel, use only the first four methods."""

    def __init__(self, state: State, lock: Lock) -> None:
        self.bind(state, lock)

    def reading(self) -> Reader:
        """A block in which the base stands still and its clock is read once."""
        return self.reader

    def in_block(self) -> bool:
        """Whether this thread is within a batch or a trial, which shut all other threads out."""
        if not self.lock.acquire(blocking=False):
            return False
        try:
            return self.change.open
        finally:
            self.lock.release()

    def paused(self) -> AbstractContextManager[None]:
        """Commit what the running call has done, and let other threads and writers in during a long wait.

        Inside a batch or a trial, which must stay whole, this does nothing.
        """
        return self.change.paused()

    def catch_up(self) -> None:
        """Take in other writers' work and the passing of time, without locking the log or writing to it."""
        if isinstance(self.change, DurableTransaction):
            self.change.sync()
            self.change.expire_unlogged()
        else:
            with self.change as now:
                self.state.refresh(now)

    def bind(self, state: State, lock: Lock) -> None:
        """Work on these contents from now on."""
        self.state, self.change = state, Transaction(state, lock)
        self.reader = Reader(state, lock)
        self.lock = lock

    def guard(self, lock: Lock) -> None:
        """Take this lock from now on."""
        self.lock = self.change.lock = self.reader.lock = lock
