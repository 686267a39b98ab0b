"""The frame around every change: one lock, one reading of the clock, and all or nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ContextDecorator, contextmanager
from copy import deepcopy
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from .claims import Claim
from .state import State

Base = TypeVar("Base")


class Lock(Protocol):
    """A re-entrant lock."""

    def acquire(self, blocking: bool = ...) -> bool:
        """Take it, and say whether that worked."""

    def release(self) -> None:
        """Let go of it."""

    def __enter__(self) -> bool: ...
    def __exit__(self, failure: Any, error: Any, traceback: Any, /) -> None: ...


class Tripwire:
    """Stands in for a base's lock, which every use of the base takes, and calls `tripped` once it is held."""

    def __init__(self, lock: Lock, tripped: Callable[[], None]) -> None:
        self._lock, self._tripped = lock, tripped

    def acquire(self, blocking: bool = True) -> bool:
        """Take the lock, unless `tripped` raises."""
        if not self._lock.acquire(blocking):
            return False
        try:
            self._tripped()
        except BaseException:
            self._lock.release()
            raise
        return True

    def release(self) -> None:
        """Let go of the lock."""
        self._lock.release()

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()


class Exit:
    """An `__exit__` that each `with` statement gets anew from the object's `exit_for_statement`."""

    def __get__(self, manager: Any, _: type) -> Any:
        if manager is None:  # as `ExitStack` asks for it
            return lambda entered, *failure: entered.__exit__(*failure)
        return manager.exit_for_statement()


class Transaction:
    """`with transaction as now:` undoes its block if that raises. Blocks nest."""

    def __init__(self, state: State, lock: Lock) -> None:
        self.state, self.lock = state, lock
        self._marks: list[tuple[int, int]] = []
        self._claims: list[Claim] = []  # of the batches that asyncio tasks have open, and some that are over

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

    def claim(self, batch: object) -> None:
        """Keep other asyncio tasks out of the block that `batch` has just opened."""
        if claim := Claim.of_current_task(self._marks):
            self._claims.append(claim)

    def __enter__(self) -> datetime:
        state = self.state
        self.lock.acquire()
        try:
            if self._claims:
                self._refuse_strangers()
            now = state.now = state.clock()
        except BaseException:
            self._leave()
            raise
        self._marks.append((len(state.trail), len(state.history)))
        return now

    def __exit__(self, failure: type[BaseException] | None, error: object, traceback: object) -> None:
        mark = self._marks.pop()
        if failure is None and not self._marks:  # the usual end, kept short
            self.state.trail.clear()
            self.lock.release()
            return
        try:
            if failure is not None:
                self.state.undo(*mark)
        finally:
            self._leave()

    def _leave(self) -> None:
        try:
            if not self._marks:
                self.state.trail.clear()
        finally:
            self.lock.release()

    def _refuse_strangers(self) -> None:
        while self._claims and not self._claims[-1].stands():
            self._claims.pop()
        if self._claims:
            self._claims[-1].admit()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Commit what the open block has done, and let other threads and writers in during a long wait.

        Inside a batch or a trial, which must stay whole, this does nothing.
        """
        if len(self._marks) != 1:
            yield
            return
        try:
            self.__exit__(None, None, None)
            yield
        finally:
            self.lock.acquire()
            try:
                self.state.now = self.state.clock()
            finally:
                self.hold()

    @contextmanager
    def local(self) -> Iterator[None]:
        """A block for a change that is no event, and so does not concern the store."""
        with self.lock:
            if self._claims:
                self._refuse_strangers()
            try:
                yield
            finally:
                if not self._marks:
                    self.state.trail.clear()

    @contextmanager
    def undone(self) -> Iterator[None]:
        """A block that is always undone, and that neither the store nor a shared ledger hears of."""
        with self.local():
            state = self.state
            real, ledger = (state.trust, state.listener, state.read_only), state.ledger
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
                state.trust, state.listener, state.read_only = real


class Batch(ContextDecorator, Generic[Base]):
    """A transaction that gives its base, and that belongs to the task which opened it."""

    def __init__(self, base: Base, change: Transaction) -> None:
        self._base, self._change = base, change

    def __enter__(self) -> Base:
        self._change.__enter__()
        self._change.claim(self)
        return self._base

    def exit_for_statement(self) -> Any:
        """The transaction's own `__exit__`, so that nothing stands between it and the statement."""
        return self._change.__exit__

    if TYPE_CHECKING:

        def __exit__(self, *failure: object) -> None: ...

    else:
        __exit__ = Exit()
