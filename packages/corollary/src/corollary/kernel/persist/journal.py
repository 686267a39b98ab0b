"""Keeping a base in memory and its log in step.

Each call is written as it ends. Now and then a checkpoint follows in a write of its own, so that opening
need not start from the beginning.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime

from tracecore import EMPTY, Head, Log, LogError, Writing
from tracecore import Transaction as LogTransaction

from ...files import collector_paused, value_reader
from ...records import instant
from .. import events
from ..ops import erasure
from ..state import State
from ..tms.cells import Node
from ..tms.changelog import ChangeLog
from . import event_codec as wire
from . import loading
from .calls import CHANGE, CHECKPOINT, CONTENT, KEPT, VERSION, new_call, origin_of, understanding
from .outline import KEPT_OUTCOMES, Outline

# A checkpoint is due after this many events, or after one for each `BYTES_PER_EVENT` of the last checkpoint
# if that is more. So checkpoints take a fixed share of the log, and opening costs what is live.
MIN_EVENTS = 500
BYTES_PER_EVENT = 100


class Journal:
    """The caller holds the base's lock. `doubt` is told when memory may no longer agree with the log."""

    def __init__(self, log: Log, state: State, types: tuple[type, ...], doubt: Callable[[], None]) -> None:
        self.log, self.read = log, value_reader(True, types)
        self._state, self._doubt = state, doubt
        self._head = EMPTY  # how much of the log the base has taken in
        self._outline = Outline()  # of that much
        self._checkpointed = self._weight = 0  # the events at the last checkpoint, and its size in events
        self._written = 0  # the events that this base has written since
        self._rebuild_at = 0  # no stale outline is made again before this many events
        self._outbox: list[tuple[wire.Shape, wire.Content]] = []
        self._lapsed: list[tuple[str, str]] = []  # expiries that a reader noticed, and that are not logged
        self._time = datetime.min  # of the last event in the outbox, which is when the call counts as made
        self._writing: Writing | None = None
        self._writer: LogTransaction | None = None

    def load(self) -> None:
        """Fill an empty state from the log, and from then on log each of its events."""
        log, state = self.log, self._state
        if log.owner() == "solvi":
            raise LogError(f"{log.location} holds solvi's decisions, so this log is not a belief base")
        with collector_paused():
            outline, is_whole = self._read_outline()
            if is_whole and outline.events < MIN_EVENTS:
                loading.replay_into(state, log, outline.origin, self.read, self._head.count)
            else:
                try:
                    loading.fill(state, outline, self.read)
                except (ValueError, TypeError, LookupError, AttributeError) as error:
                    raise LogError(f"cannot use what {log.location} holds ({error!r}); verify it") from error
                state.graph.load_past = loading.past_reader(
                    state, log, outline.origin, self._head, self.read, self._doubt
                )
        self._outline, self._lapsed = outline, []
        state.changes, state.listener = ChangeLog(), self._queue

    def reload(self) -> None:
        """Read the base again. The change log goes on, with whatever turns out to be different."""
        if self._head.count and self.log.hash_at(self._head.count - 1) != self._head.hash:
            raise loading.replaced(self.log)
        with self._state.refilling():
            self.load()

    def sync(self) -> int:
        """Catch up without taking the log's lock. Gives the number of calls taken in."""
        return self._reach(self.log.head())

    def begin(self) -> None:
        """Lock out other writers and catch up with them."""
        self._writing = self.log.transaction()
        self._writer = self._writing.__enter__()
        self._reach(self._writer.head)
        if self._lapsed:
            self._lapsed = [item for item in self._lapsed if self._state.graph.link_here(*item)]

    def commit(self) -> None:
        """Write the events since `begin`. After a `LogError`, memory and log agree once they are undone."""
        writing, writer = self._writing, self._writer
        assert writing is not None and writer is not None
        if not self._outbox:
            return
        # An erasure is a call of its own, though the expiries that it causes may follow it.
        last = next((shape for shape, _ in self._outbox if shape["do"] == "erase"), self._outbox[-1][0])
        lapsed = [wire.pack(events.Expire(self._lapsed))] if self._lapsed else []
        call, time = new_call(0, [*lapsed, *self._outbox]), instant(self._time).total_seconds()
        if last["do"] == "erase":
            self._erase(writer, {*last["refs"], *map(wire.document_owner, last["documents"])}, time)
        for owner, pieces in call.content.items():
            writer.append(CONTENT, {"owner": owner, "pieces": pieces}, time=time)
        seq = writer.append(
            CHANGE, {"version": VERSION, "events": wire.abridge_shapes(call.shapes)}, time=time
        )
        try:
            writing.__exit__(None)
        except LogError:
            if last["do"] == "erase":  # it may be stored, and only the clearing up have failed
                self._doubt()
            raise
        self._head, self._lapsed = writer.entries[-1].head, []
        self._outline.take(call._replace(seq=seq))
        self._written += len(call.shapes)
        if last["do"] == "erase":
            erasure.scrub(self._state, events.Erase(self._time, last["refs"], last["documents"]))
            self._checkpointed = self._weight = 0

    def abort(self) -> None:
        """Unlock, if still locked, and forget the events that were not written."""
        self._outbox.clear()
        if self._writing:
            self._writing.close()
        self._writing = self._writer = None

    def checkpoint_due(self, closing: bool = False) -> bool:
        """Whether one is worth its bytes. A base that is being closed saves the next opening its work."""
        outline = self._outline
        if not self._written:
            return False
        if outline.stale:
            return closing or outline.events >= self._rebuild_at
        if closing and self._checkpointed and self._written >= max(MIN_EVENTS // 5, self._weight // 2):
            return True
        return outline.events - self._checkpointed >= max(MIN_EVENTS, self._weight)

    def checkpoint(self) -> None:
        """Write a checkpoint. It is only a cache, so if that fails, it is tried again later."""
        try:
            self.begin()
            assert self._writing is not None and self._writer is not None
            with collector_paused():
                if self._outline.stale:
                    self._rebuild_at = self._outline.events * 9 // 8
                outline = self.outline()
                outline.stale = True  # until the pruning is complete
                body = outline.checkpoint()
                outline.stale = False
                self._writer.append(CHECKPOINT, body, time=instant(self._state.now).total_seconds())
            self._writing.__exit__(None)
            entry = self._writer.entries[-1]
            self._head, self._weight = entry.head, len(entry.body or "") // BYTES_PER_EVENT
        except Exception as error:
            from logging import getLogger  # a warning could be turned into an error

            getLogger("corollary").warning("no checkpoint was written to %s: %s", self.log.location, error)
        finally:
            self.abort()
        self._checkpointed, self._written = self._outline.events, 0

    def outline(self) -> Outline:
        """What the base has taken in of the log, with at least all that is believed."""
        if self._outline.stale:
            self._outline, _ = loading.whole_outline(self.log, self._outline.origin, self._head.count)
        return self._outline

    def expire_unlogged(self, now: datetime) -> list[Node]:
        """Let evidence expire in memory. That is logged with this base's next write, if there is one."""
        state = self._state
        read_only, state.read_only, state.now = state.read_only, "", now
        try:
            expired = state.refresh(now)
            self._lapsed += [item for shape, _ in self._outbox for item in shape["items"]]
            return expired
        finally:
            state.read_only = read_only
            self._outbox.clear()

    def _read_outline(self) -> tuple[Outline, bool]:
        """The outline of the whole log, and whether that took reading all of it."""
        log, origin = self.log, origin_of(self.log)
        self._checkpointed = self._weight = 0
        if found := loading.newest_checkpoint(log, origin):
            entry, outline = found
            # A ledger that remembers more than a checkpoint does has to get the rest from the events.
            is_cut = any(len(outcomes) >= KEPT_OUTCOMES for outcomes in outline.outcomes.values())
            if not (is_cut and self._state.ledger.max_history > KEPT_OUTCOMES):
                checkpointed, self._head = outline.events, loading.extend(log, outline, entry.head)
                if not outline.stale:
                    self._checkpointed, self._weight = checkpointed, len(entry.body or "") // BYTES_PER_EVENT
                    return outline, False
        outline, self._head = loading.whole_outline(log, origin)
        if outline.events >= MIN_EVENTS:
            outline.prune()
        return outline, True

    def _reach(self, head: Head) -> int:
        if head == self._head:
            return 0
        if head.count <= self._head.count:
            raise loading.replaced(self.log)
        try:
            if origin_of(self.log) == self._outline.origin:
                return self._catch_up()
            self.reload()
            return 1
        except BaseException as error:
            if not isinstance(error, LogError) or self._state.applying:
                self._doubt()
            raise

    def _catch_up(self) -> int:
        applied, log = 0, self.log
        for entry, call in loading.calls_after(log, self._head):
            with understanding(log, entry):
                if call:
                    self._state.applying = True
                    self._outline.take(call)
                    loading.apply_call(self._state, call, self.read, bool(self._outline.origin))
                    if any(shape["do"] == "erase" for shape in call.shapes):
                        self._checkpointed = self._weight = 0
                    applied += 1
                elif entry.kind == CHECKPOINT and entry.body is not None:
                    self._note_checkpoint(entry.body)
            self._head, self._state.applying = entry.head, False
        return applied

    def _note_checkpoint(self, body: str) -> None:
        """Another writer has written one."""
        if body.startswith(f'{{"version":{VERSION},'):
            if not self._outline.stale:
                self._outline.prune()
            self._checkpointed, self._weight = self._outline.events, len(body) // BYTES_PER_EVENT
            self._written = 0

    def _queue(self, event: events.Mutation) -> None:
        self._outbox.append(wire.pack(event))
        self._time = self._state.now
        self._state.trail.append((self._unqueue, len(self._outbox) - 1))

    def _unqueue(self, length: int) -> None:
        del self._outbox[length:]

    def _erase(self, writer: LogTransaction, owners: set[str], time: float) -> None:
        doomed = [
            entry.seq
            for entry in self.log.entries()
            if entry.body is not None
            and (
                entry.kind == CHECKPOINT
                or (entry.kind in (CONTENT, KEPT) and entry.data.get("owner") in owners)
            )
        ]
        writer.erase(doomed, "erased from the belief base", time=time)
