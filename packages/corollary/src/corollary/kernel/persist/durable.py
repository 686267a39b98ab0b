"""The frame around every change of a durable base, which no interrupt can leave half open.

Ctrl-C can strike between any two lines, also before `__exit__` has run its first. A block that was left so
would take in all later writes, and never commit them. But a `with` statement holds the `__exit__` that it
looked up for exactly as long as its block lasts. So each statement gets an `__exit__` of its own, and when
that is dropped without having finished, the block is closed. Memory is then in doubt, and the next use of
the base reads it again from the log.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import ref

from tracecore import Log, LogError

from ...errors import CorollaryError, ReadOnlyError
from ...ledger import Outcome
from .. import events
from ..state import State
from ..tms.cells import Node
from ..transaction import Exit, Lock, Transaction, Tripwire
from .journal import Journal
from .upkeep import Shortened, shorten

_HELD = re.compile(r"owner=(\d+) count=(\d+)")


class _Block:
    """One `with` statement."""

    holds: int | None = None  # how often its thread held the lock before; None until it is entered
    watch: object = None  # the weak reference to its `__exit__`


class DurableTransaction(Transaction):
    """A transaction whose outermost block is written to a log. `guard` changes the lock of the whole base."""

    def __init__(
        self, state: State, lock: Lock, guard: Callable[[Lock], None], log: Log, types: tuple[type, ...]
    ) -> None:
        super().__init__(state, lock)
        self.journal = Journal(log, state, types, self.doubt)
        self._plain_lock, self._guard = lock, guard
        self._blocks: list[_Block] = []
        self._arriving = threading.local()
        self._doubted = self._closed = False

    def __enter__(self) -> datetime:
        block = vars(self._arriving).pop("block", None) or _Block()
        if self.lock is not self._plain_lock:
            with self.lock:  # recovers, or parts the base from a trial
                pass
        block.holds = self._holds()
        try:
            return self._open(block)
        except BaseException as error:
            if not isinstance(error, Exception):
                self._lost(block)
            self._close(block)
            raise

    def exit_for_statement(self) -> Callable[..., None]:
        """A new `__exit__`, for the block that this thread is about to enter."""
        self._arriving.block = block = _Block()
        leave = partial(self._leave_block, block)
        block.watch = ref(leave, partial(self._lost, block))
        return leave

    if not TYPE_CHECKING:
        __exit__ = Exit()

    def claim(self, batch: object) -> None:
        """Also watch a batch that was entered without a `with` statement, as by an `ExitStack`."""
        super().claim(batch)
        block = self._blocks[-1]
        block.watch = block.watch or ref(batch, partial(self._lost, block))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Commit what the open block has done, and let other threads and writers in during a long wait."""
        if len(self._marks) != 1:
            yield
            return
        block = self._blocks[0]
        watch = block.watch
        try:
            self._leave_block(block, None)
            yield
        finally:
            block.watch = watch
            self._open(block)

    def sync(self) -> int:
        """Take in what others wrote, unless a block is open, which has done so already."""
        with self.local():
            return 0 if self._marks or self._closed else self.journal.sync()

    def expire_unlogged(self) -> list[Node]:
        """Let evidence whose time is up expire, without taking the log's lock or writing to it."""
        with self.local():
            try:
                return [] if self._marks else self.journal.expire_unlogged(self.state.clock())
            except BaseException:
                self.doubt()
                raise

    def shorten(self, cut_of: Callable[[Log], int], target: Log | None) -> Shortened:
        """Move the entries before a cut to `target`, or drop them, and let memory forget the same."""
        with self.local():
            if self._marks:
                raise CorollaryError("this cannot be undone, so it cannot be part of a batch or a trial")
            if self.state.read_only:
                raise ReadOnlyError(self.state.read_only)
            log, self.state.now = self.journal.log, self.state.clock()
            result = shorten(log, cut_of(log), target, self.state.ledger.max_history)
            self.journal.sync()
            if result.entries:
                self.journal.checkpoint()
            return result

    def close(self) -> bool:
        """Let go of the log, and refuse changes from now on. This cannot be done while a block is open."""
        with self._plain_lock if self._doubted else self.lock:
            if self._blocks:
                return False
            if not (self._doubted or self.state.read_only or self._marks):
                self._checkpoint_if_due(closing=True)
            self.state.read_only = "this base is closed; open it again to change it"
            self._closed = True
            self.journal.log.close()
            return True

    def record(self, source: str, outcome: Outcome) -> None:
        """Log and make a change that was asked of the base's ledger directly."""
        with self:
            self.state.apply(events.Record(source, outcome))

    def reset(self, source: str | None) -> None:
        """Log and make a reset that was asked of the base's ledger directly."""
        with self:
            self.state.apply(events.Reset(source))

    def doubt(self) -> None:
        """Memory may no longer agree with the log. Nothing uses it again before it was read anew."""
        self._doubted = True
        self._guard(Tripwire(self._plain_lock, self._recover))

    def _recover(self) -> None:
        if self._doubted:
            self._refuse_if_spoiled()
            self.journal.abort()
            self.journal.reload()
            self._doubted = False
        if isinstance(self.lock, Tripwire):
            self._guard(self._plain_lock)

    def _refuse_if_spoiled(self) -> None:
        if self._doubted and self._blocks:
            raise LogError(
                f"a call inside this batch was interrupted, so nothing of the batch goes into "
                f"{self.journal.log.location}; leave the batch, and make it again"
            )

    def _open(self, block: _Block) -> datetime:
        state = self.state
        self._plain_lock.acquire()
        if self._doubted:
            self._recover()
        if state.listener is None or len(self._marks) != len(self._blocks):
            raise LogError(f"a what_if on {self.journal.log.location} was interrupted; open the base again")
        if self._claims:
            self._refuse_strangers()
        self._blocks.append(block)
        if not (self._marks or state.read_only):
            self.journal.begin()
        now = state.now = state.clock()
        self.hold()
        return now

    def _leave_block(self, block: _Block, failure: type[BaseException] | None, *_: Any) -> None:
        if block.holds is None:  # `__exit__` was called by hand
            block.watch, block = None, self._blocks[-1]
        try:
            if block in self._blocks:
                self._settle(self._blocks.index(block), failure)
        except BaseException as error:
            if not isinstance(error, LogError):
                self.doubt()
            raise
        finally:
            self._close(block)

    def _settle(self, depth: int, failure: type[BaseException] | None) -> None:
        """Commit a block, keep it for the block around it, or undo it."""
        state = self.state
        if state.applying:
            self.doubt()
        if failure is not None:
            if not self._doubted and depth < len(self._marks):
                state.undo(*self._marks[depth])
            if not issubclass(failure, Exception | GeneratorExit) and failure.__name__ != "CancelledError":
                self.doubt()
            return
        self._refuse_if_spoiled()
        if not (depth or state.read_only):
            try:
                self.journal.commit()
            except LogError:
                state.undo(*self._marks[0])
                raise
            state.trail.clear()
            self.journal.abort()
            self._checkpoint_if_due()

    def _checkpoint_if_due(self, closing: bool = False) -> None:
        if self.journal.checkpoint_due(closing):
            self.journal.checkpoint()

    def _lost(self, block: _Block, _: object = None) -> None:
        """The block was left, and its `__exit__` did not run to its end."""
        if block.holds is not None and self._holds() > block.holds:
            self.doubt()
        self._close(block)

    def _close(self, block: _Block) -> None:
        """Let go of all that a block holds. This is safe at any point, and any number of times."""
        if block.holds is not None and self._holds() > block.holds:
            if block in self._blocks:
                depth = self._blocks.index(block)
                del self._marks[depth:], self._blocks[depth:]
            if not self._marks:
                self.state.trail.clear()
                self.journal.abort()
                if self._doubted and threading.active_count() > 1:  # some may be waiting for the plain lock
                    with suppress(Exception):
                        self._recover()
            while self._holds() > block.holds:
                self._plain_lock.release()
        block.watch = None

    def _holds(self) -> int:
        """How often this thread holds the lock. Only the lock itself cannot be interrupted in counting."""
        found = _HELD.search(repr(self._plain_lock))
        return int(found[2]) if found and int(found[1]) == threading.get_ident() else 0
