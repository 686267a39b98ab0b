"""A base's events in a tracecore log.

A call becomes one `change` entry with the shape of its events, after one `content` entry for each
revision or document that they write about. Erasing blanks only content entries, so the rest of the
past stays readable. Now and then a `checkpoint` holds the whole base, so that opening need not start
from the beginning.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Any

from tracecore import EMPTY, ERASURE, Entry, Head, Log, LogDamaged, LogError, encode
from tracecore import Transaction as LogTransaction

from ...files import value_reader
from ...ledger import Outcome
from ...records import instant
from .. import events
from ..ops import erasure
from ..tms.changelog import ChangeLog
from ..transaction import Transaction
from . import event_codec as wire
from . import snapshot

VERSION = 1
CHANGE, CONTENT, CHECKPOINT = "change", "content", "checkpoint"

# A checkpoint is due when the events since the last are half as many as those before it, so that
# checkpoints take a fixed share of the log. Changes of label count too, as they take time to redo.
MIN_EVENTS = 500
FLIPS_PER_EVENT = 200


class Journal:
    """Keeps one base and one log in step. The caller holds the base's lock."""

    def __init__(self, log: Log, transaction: Transaction, types: tuple[type, ...]) -> None:
        self.log, self.types = log, types
        self._transaction, self._state = transaction, transaction.state
        self._read = value_reader(True, types)
        self._head = EMPTY  # how much of the log the base has taken in
        self._events = 0  # how many events that is
        self._checkpointed = 0, 0  # the events and flips at the last checkpoint
        self._outbox: list[tuple[dict[str, Any], wire.Content]] = []
        self._time = datetime.min  # of the last of those events, which is when the call counts as made
        self._held = ExitStack()
        self._writer: LogTransaction | None = None

    def attach(self) -> None:
        """Bring an empty base up to the log, and from then on log each of its events."""
        if entry := self.log.last(CHECKPOINT):
            with self._understanding(entry):
                self._load_checkpoint(entry)
        self.catch_up()
        self._state.changes = ChangeLog()
        self._state.listener = self._queue
        self._state.ledger.book.keeper = self._transaction.store = self

    def catch_up(self, until: datetime | None = None) -> int:
        """Apply the changes that the base lacks, up to the first after `until`. Returns how many."""
        applied = 0
        content: dict[str, Iterator[Any]] = {}
        for entry in self.log.entries(self._head.count):
            if self._head.count == entry.seq > 0 and entry.prev != self._head.hash:
                raise self._replaced()
            with self._understanding(entry):
                if entry.kind == CHANGE:
                    if until is not None and entry.time > instant(until).total_seconds():
                        break
                    self._apply(entry, content)
                    applied, content = applied + 1, {}
                elif entry.kind == CONTENT:
                    if entry.body is not None:
                        data = entry.data
                        content[data["owner"]] = iter(data["pieces"])
                    continue  # it counts as taken in only together with its change
                elif entry.kind == CHECKPOINT:
                    self._note_checkpoint(entry.body is not None)
                elif entry.kind != ERASURE:
                    raise ValueError(f"it is of kind {entry.kind!r}, so this log is not a belief base")
            self._head = entry.head
        return applied

    def sync(self) -> int:
        """Catch up without taking the log's lock."""
        return self._reach(self.log.head())

    def begin(self) -> None:
        """Lock out other writers and catch up with them."""
        self._writer = writer = self._held.enter_context(self.log.transaction())
        self._reach(writer.head)

    def commit(self) -> None:
        """Write the events since `begin`, and a checkpoint if one is due."""
        writer, total = self._writer, self._events + len(self._outbox)
        assert writer is not None
        erasures = [shape for shape, _ in self._outbox if shape["do"] == "erase"]
        # During an erasure the base still holds what is being erased.
        checkpoint = not erasures and self._checkpoint_due(total)
        if not (self._outbox or checkpoint):
            return
        time = instant(self._time if self._outbox else self._state.now).total_seconds()
        # Everything is drafted inside the log's block, so that a failure here writes nothing.
        with self._held:
            for shape in erasures:
                self._erase(writer, {*shape["refs"], *map(wire.document_owner, shape["documents"])}, time)
            if self._outbox:
                self._write_change(writer, time)
            if checkpoint:
                writer.append(CHECKPOINT, self._checkpoint(total), time=time)
        self._head, self._events = writer.entries[-1].head, total
        if checkpoint or erasures:
            self._note_checkpoint(checkpoint)

    def abort(self) -> None:
        """Unlock, if still locked, and forget the events that were not written."""
        self._outbox.clear()
        self._writer = None
        self._held.close()

    def record(self, source: str, outcome: Outcome) -> None:
        """Log and make a change that was asked of the base's ledger directly."""
        with self._transaction:
            self._state.apply(events.Record(source, outcome))

    def reset(self, source: str | None) -> None:
        """Log and make a reset that was asked of the base's ledger directly."""
        with self._transaction:
            self._state.apply(events.Reset(source))

    def _reach(self, head: Head) -> int:
        if head.count > self._head.count:
            return self.catch_up()
        if head != self._head:
            raise self._replaced()
        return 0

    def _queue(self, event: events.Mutation) -> None:
        self._outbox.append(wire.pack(event))
        self._time = self._state.now
        self._state.trail.append((self._outbox.pop,))

    def _write_change(self, writer: LogTransaction, time: float) -> None:
        by_owner: dict[str, list[Any]] = {}
        for _, content in self._outbox:
            for owner, piece in content:
                by_owner.setdefault(owner, []).append(piece)
        for owner, pieces in by_owner.items():
            writer.append(CONTENT, {"owner": owner, "pieces": pieces}, time=time)
        writer.append(CHANGE, {"version": VERSION, "events": [shape for shape, _ in self._outbox]}, time=time)

    def _erase(self, writer: LogTransaction, owners: set[str], time: float) -> None:
        doomed = [
            entry.seq
            for entry in self.log.entries()
            if entry.body is not None
            and (entry.kind == CHECKPOINT or (entry.kind == CONTENT and entry.data["owner"] in owners))
        ]
        writer.erase(doomed, "erased from the belief base", time=time)

    def _apply(self, entry: Entry, content: dict[str, Iterator[Any]]) -> None:
        """Apply one call's events: all of them or none."""
        state = self._state
        shapes = self._versioned(entry)["events"]
        listener, state.listener = state.listener, None
        mark = len(state.trail), len(state.history)
        try:
            for shape in shapes:
                event = wire.unpack(shape, lambda owner: next(content.get(owner, iter(())), None), self._read)
                state.apply(event)
                if isinstance(event, events.Believe) and event.belief:
                    state.graph.nodes[event.belief.ref].note_stand_ins()
                elif isinstance(event, events.Erase):  # always a call of its own
                    erasure.scrub(state, event)
                    self._note_checkpoint(False)
        except BaseException:
            state.undo(*mark)
            raise
        finally:
            state.listener = listener
            state.trail.clear()
        self._events += len(shapes)

    def _checkpoint_due(self, total: int) -> bool:
        events_then, flips_then = self._checkpointed
        work = total - events_then + (self._state.flips - flips_then) // FLIPS_PER_EVENT
        return work >= max(MIN_EVENTS, events_then // 2)

    def _note_checkpoint(self, exists: bool) -> None:
        self._checkpointed = (self._events, self._state.flips) if exists else (0, 0)

    def _checkpoint(self, total: int) -> dict[str, Any]:
        state = self._state
        return {
            "version": VERSION,
            "events": total,
            "issued": state.graph.issued,
            "expired": [link.record.id for link in state.graph.links() if link.off],
            "outcomes": state.ledger.to_dict()["outcomes"],
            **snapshot.dump(state, encode),
        }

    def _load_checkpoint(self, entry: Entry) -> None:
        data = self._versioned(entry)
        expired = set(data["expired"])
        snapshot.fill(self._state, data, self._read, lambda record: record.id in expired)
        self._state.graph.issued = data["issued"]
        self._state.ledger.book.fill(data["outcomes"])
        self._head, self._events = entry.head, data["events"]
        self._note_checkpoint(True)

    def _versioned(self, entry: Entry) -> Any:
        if entry.body is None:
            raise ValueError("it was erased by other means than BeliefBase.erase")
        data = entry.data
        if data["version"] > VERSION:
            raise ValueError(f"its version {data['version']} is newer than this release; upgrade corollary")
        return data

    @contextmanager
    def _understanding(self, entry: Entry) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            detail = f"missing {error}" if isinstance(error, KeyError) else error
            raise LogError(f"cannot use entry {entry.seq} of {self.log.location}: {detail}") from error

    def _replaced(self) -> LogDamaged:
        return LogDamaged(
            f"{self.log.location} was cut or replaced while this base had it open; open it again"
        )
