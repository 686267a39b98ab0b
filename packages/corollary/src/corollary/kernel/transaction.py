"""The frame around every change: one lock, one reading of the clock, and all or nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from typing import Any, Protocol

from .state import State


class Lock(Protocol):
    """A re-entrant lock."""

    def acquire(self, blocking: bool = ...) -> bool:
        """Take it, and say whether that worked."""

    def release(self) -> None:
        """Let go of it."""

    def __enter__(self) -> bool: ...
    def __exit__(self, failure: Any, error: Any, traceback: Any, /) -> None: ...


class Store(Protocol):
    """Where the events of a durable base go."""

    def begin(self) -> None:
        """Lock out other writers and catch up with them."""

    def commit(self) -> None:
        """Write the events since `begin`, and unlock."""

    def abort(self) -> None:
        """Unlock, if still locked."""


class Transaction:
    """`with transaction as now:` undoes its block if that raises. Blocks nest; the outermost commits."""

    def __init__(self, state: State, lock: Lock) -> None:
        self.state, self.lock = state, lock
        self.store: Store | None = None
        self._marks: list[tuple[int, int]] = []

    @property
    def open(self) -> bool:
        """Whether a block is running. Only the holder of the lock may ask."""
        return bool(self._marks)

    @property
    def depth(self) -> int:
        """How many blocks are running, one inside the other."""
        return len(self._marks)

    def hold(self) -> None:
        """Open a block, so that nothing is committed and the trail is kept."""
        self._marks.append((len(self.state.trail), len(self.state.history)))

    def __enter__(self) -> datetime:
        state = self.state
        self.lock.acquire()
        try:
            if self.store is not None and not self._marks:
                self.store.begin()
            now = state.now = state.clock()
        except BaseException:
            self._leave()
            raise
        self._marks.append((len(state.trail), len(state.history)))
        return now

    def __exit__(self, failure: type[BaseException] | None, error: object, traceback: object) -> None:
        mark = self._marks.pop()
        if failure is None and self.store is None and not self._marks:  # the usual end, kept short
            self.state.trail.clear()
            self.lock.release()
            return
        try:
            if failure is not None:
                self.state.undo(*mark)
            elif self.store is not None and not self._marks:
                try:
                    self.store.commit()
                except BaseException:
                    self.state.undo(*mark)
                    raise
        finally:
            self._leave()

    def _leave(self) -> None:
        try:
            if not self._marks:
                self.state.trail.clear()
                if self.store:
                    self.store.abort()
        finally:
            self.lock.release()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Commit what the open block has done, and let other threads and writers in during a long wait.

        Inside a batch or a trial, which must stay whole, this does nothing.
        """
        if len(self._marks) != 1:
            yield
            return
        state = self.state
        try:
            self.__exit__(None, None, None)
            yield
        finally:
            self.lock.acquire()
            try:
                if self.store is not None:
                    self.store.begin()
                state.now = state.clock()
            finally:
                self.hold()

    @contextmanager
    def local(self) -> Iterator[None]:
        """A block for a change that is no event, and so does not concern the store."""
        self.lock.acquire()
        try:
            yield
        finally:
            self._leave()

    @contextmanager
    def undone(self) -> Iterator[None]:
        """A block that is always undone, and that neither the store nor a shared ledger hears of."""
        with self.local():
            state = self.state
            real, ledger = (state.trust, state.listener, state.read_only, state.flips), state.ledger
            policy, twin = deepcopy(state.trust), ledger.detached()
            parted = twin.book.tick
            state.swap_ledger(twin, parted)
            state.trust, state.listener, state.read_only = policy, None, ""
            self.hold()
            try:
                yield
            finally:
                state.swap_ledger(ledger, parted)
                state.undo(*self._marks.pop())
                state.trust, state.listener, state.read_only, state.flips = real
