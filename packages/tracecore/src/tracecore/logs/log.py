"""What every log does. A backend only moves entries; all judging is done here and in `chain`."""

from __future__ import annotations

import os
import time as clock
from _thread import get_ident
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from math import isfinite
from typing import Any, NamedTuple, TypeVar

from ..values.codec import to_json
from .chain import EMPTY, ERASURE, ID_LENGTH, UNREADABLE, Entry, Head, Problem, Verifier, seal, tag_key

Progress = Callable[[int, int], object]
Anchor = Mapping[str, Any] | tuple[int, str] | str
_Log = TypeVar("_Log", bound="Log")
PROGRESS_STEP = 1000


class LogError(OSError):
    """A log cannot be read or written."""


class LogNotFound(LogError, FileNotFoundError):
    """There is no log at the place given, and none was to be created."""


class LogDamaged(LogError):
    """A log is not as it was written, and going on would hide or spread that."""


class Filter:
    """Which entries are wanted. A backend may use it to read less; `admits` has the last word."""

    def __init__(
        self,
        start: int = 0,
        kind: str | None = None,
        tags: Iterable[str] = (),
        since: float | None = None,
        until: float | None = None,
        id: str | None = None,
    ) -> None:
        self.start, self.kind, self.since, self.until, self.id = start, kind, since, until, id
        self.keys = [tag_key(tag) for tag in tags]
        self.skips = bool(self.keys) or (kind, since, until, id) != (None,) * 4

    def admits(self, entry: Entry) -> bool:
        """Is this entry wanted?"""
        return (
            entry.seq >= self.start
            and (self.kind is None or entry.kind == self.kind)
            and (self.id is None or entry.id == self.id)
            and (self.since is None or entry.time >= self.since)
            and (self.until is None or entry.time < self.until)
            and all(key in entry.tags for key in self.keys)
        )


class Reading(NamedTuple):
    """A log at one moment. `head` is None if it is lost; an entry is None if it cannot be read."""

    head: Head | None
    entries: Iterator[Entry | None]
    problems: list[Problem]  # what only the backend can see; complete once `entries` is used up


class Writer(NamedTuple):
    """A locked log. `write(new entries, positions to erase)` is done whole or not at all."""

    head: Head
    write: Callable[[Iterable[Entry], Collection[int]], None]


class Transaction:
    """The changes to make to a locked log: all of them when the block ends, none if it raises."""

    def __init__(self, log: Log, head: Head) -> None:
        self.head = head  # as it was when the lock was taken
        self.entries: list[Entry] = []  # filled in as the block ends
        self._log = log
        self._drafts: list[tuple[float, str, list[str], str]] = []
        self._erased: set[int] = set()
        self._scrub = False

    def append(self, kind: str, data: Any, *, tags: Iterable[str] = (), time: float | None = None) -> int:
        """Add JSON-ready `data`, to be found again by `kind`, `tags` and `time`. Returns its position."""
        if not (kind.isascii() and kind.isidentifier()) or kind == ERASURE:
            raise ValueError(f"{kind!r} cannot be a kind: use a word of ASCII letters other than {ERASURE!r}")
        return self._draft(kind, data, tags, time)

    def erase(self, seqs: Iterable[int], reason: str = "", *, time: float | None = None) -> list[int]:
        """Erase the bodies at these positions and record that. Returns those that still had a body."""
        wanted, found = set(seqs), []
        if unknown := [seq for seq in wanted if not 0 <= seq < self.head.count]:
            raise KeyError(f"{self._log.location} has no entry {min(unknown)}")
        newest = max(wanted, default=-1)
        for entry in self._log.entries(min(wanted, default=self.head.count)):
            if entry.seq > newest:
                break
            if entry.seq in wanted and entry.kind == ERASURE:
                raise ValueError(f"entry {entry.seq} records an erasure, so it cannot be erased itself")
            if entry.seq in wanted and entry.body is not None and entry.seq not in self._erased:
                found.append(entry.seq)
        if found:
            self._draft(ERASURE, {"erased": found, "reason": reason}, (), time)
        self._erased.update(found)
        self._scrub = True
        return found

    def _draft(self, kind: str, data: Any, tags: Iterable[str], time: float | None) -> int:
        time = clock.time() if time is None else float(time) + 0.0  # SQLite has no -0.0
        if not isfinite(time):
            raise ValueError(f"the time of an entry must be finite, not {time}")
        self._drafts.append((time, kind, list(tags), to_json(data)))
        return self.head.count + len(self._drafts) - 1

    def _seal(self) -> list[Entry]:
        head = self.head
        for number, (time, kind, tags, body) in enumerate(self._drafts, 1):
            self.entries.append(seal(head, time, kind, number < len(self._drafts), tags, body))
            head = self.entries[-1].head
        return self.entries


class Log(ABC):
    """An append-only, hash-chained log that threads and processes may share. See `open_log`."""

    def __init__(self, location: str) -> None:
        self.location = location  # safe to show: it holds no password
        self.set_aside = 0  # how many leftovers of a crash this object has moved out of the log
        self._writing: set[tuple[int, int]] = set()  # by process too: a fork reuses threads' ids

    def head(self) -> Head:
        """The number of entries and the hash of the last."""
        with self._read(Filter(), reverse=True) as reading:
            if reading.head is None:
                raise self._damaged(reading.problems[0])
            return reading.head

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Lock out other writers for a block. Readers go on, and see its changes once it has ended."""
        if (thread := (os.getpid(), get_ident())) in self._writing:
            raise RuntimeError(f"a transaction on {self.location} is already open here; write through it")
        self._writing.add(thread)
        try:
            with self._lock() as writer:
                transaction = Transaction(self, writer.head)
                yield transaction
                if entries := transaction._seal():
                    writer.write(entries, transaction._erased)
        finally:
            self._writing.discard(thread)
        if transaction._scrub:
            self._scrub()

    def append(self, kind: str, data: Any, *, tags: Iterable[str] = (), time: float | None = None) -> Entry:
        """Add one entry, which is on disk when this returns."""
        with self.transaction() as transaction:
            transaction.append(kind, data, tags=tags, time=time)
        return transaction.entries[0]

    def erase(self, seqs: Iterable[int], reason: str = "", *, time: float | None = None) -> list[int]:
        """`Transaction.erase` as a step of its own."""
        with self.transaction() as transaction:
            return transaction.erase(seqs, reason, time=time)

    def entries(
        self,
        start: int = 0,
        *,
        kind: str | None = None,
        tags: Iterable[str] = (),
        since: float | None = None,
        until: float | None = None,
        reverse: bool = False,
        on_damage: Callable[[Problem], object] | None = None,
    ) -> Iterator[Entry]:
        """Stream the entries from position `start` on that have this kind, all these tags and such a time.

        Each is checked against its hashes, and an unfiltered forward reading checks the chain too.
        Damage raises `LogDamaged`, unless `on_damage` is there to be told; then what can be read is given.
        """
        return self._entries(Filter(start, kind, tags, since, until), reverse, on_damage or self._refuse)

    def last(self, kind: str | None = None) -> Entry | None:
        """The newest entry of this kind that is not erased, read from the end."""
        return next((e for e in self.entries(kind=kind, reverse=True) if e.body is not None), None)

    def find(self, entry_id: str, *, on_damage: Callable[[Problem], object] | None = None) -> Entry:
        """The entry with this id or full hash; `KeyError` if there is none."""
        wanted = Filter(id=entry_id[:ID_LENGTH])
        with self._read(wanted, reverse=True) as reading:
            for entry in reading.entries:
                if entry and wanted.admits(entry) and entry.hash.startswith(entry_id):
                    if fault := entry.fault():
                        (on_damage or self._refuse)(Problem(entry.seq, entry.id, fault))
                    return entry
        raise KeyError(f"{self.location} has no record with the id {entry_id!r}")

    def count(self, kind: str) -> int:
        """How many entries of this kind are not erased."""
        with self._read(Filter(kind=kind), reverse=False) as reading:
            return sum(1 for e in reading.entries if e and e.kind == kind and e.body is not None)

    def verify(self, anchor: Anchor | None = None, *, progress: Progress | None = None) -> dict[str, Any]:
        """Check the whole log, giving `{"ok", "count", "head", "problems"}`.

        `anchor` is an earlier head (also as a dict or `"COUNT:HASH"`); nothing else exposes a full rewrite.
        """
        mark = None if anchor is None else _as_head(anchor)
        with self._snapshot() as reading:
            verifier, head = Verifier(reading.head, mark), reading.head
            for entry in _judged(reading, verifier, progress):
                head = reading.head or entry.head
        return {
            "ok": not verifier.problems,
            "count": verifier.count,
            "head": (head or EMPTY)._asdict(),
            "problems": sorted(verifier.problems),
        }

    def copy_to(self, target: Log, *, progress: Progress | None = None) -> Head:
        """Copy every entry, hashes and all, into an empty log. A damaged log is not copied."""

        def sound_entries(reading: Reading) -> Iterator[Entry]:
            verifier = Verifier(reading.head)
            yield from _judged(reading, verifier, progress)
            if verifier.problems:
                raise self._damaged(verifier.problems[0])

        with target._lock() as writer, self._snapshot() as reading:
            if writer.head.count:
                raise LogError(f"{target.location} already holds records; copy into a new, empty log")
            writer.write(sound_entries(reading), ())
        return reading.head or EMPTY

    def close(self) -> None:  # noqa: B027
        """Let go of any connections. Using the log again opens new ones."""

    def __enter__(self: _Log) -> _Log:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"

    @abstractmethod
    def _read(self, wanted: Filter, reverse: bool) -> AbstractContextManager[Reading]:
        """At least the wanted entries among those committed by now, without waiting for a writer."""

    @abstractmethod
    def _snapshot(self) -> AbstractContextManager[Reading]:
        """Everything that is stored, in stored order, untouched by later changes."""

    @abstractmethod
    def _lock(self) -> AbstractContextManager[Writer]:
        """Become the only writer; raise `LogDamaged` if the log does not end at its head."""

    @abstractmethod
    def _scrub(self) -> None:
        """Remove the copies of erased bodies that lie outside the entries themselves."""

    def _entries(self, wanted: Filter, reverse: bool, tell: Callable[[Problem], object]) -> Iterator[Entry]:
        with self._read(wanted, reverse) as reading:
            for problem in reading.problems:
                tell(problem)
            if not (reverse or wanted.skips):
                yield from _chained(reading, wanted.start, tell)
                return
            step = -1 if reverse else 1
            seq = (reading.head or EMPTY).count if reverse else wanted.start - 1
            for entry in reading.entries:
                seq = entry.seq if entry else seq + step
                if entry is None:
                    tell(Problem(seq, "", UNREADABLE))
                elif wanted.admits(entry):
                    if fault := entry.fault():
                        tell(Problem(seq, entry.id, fault))
                    yield entry

    def _refuse(self, problem: Problem) -> None:
        raise self._damaged(problem)

    def _damaged(self, problem: Problem) -> LogDamaged:
        return LogDamaged(
            f"{self.location} is damaged at entry {problem.seq}: {problem.reason}. Nothing was changed; "
            "verify it to see all the damage, then restore it from a backup or begin a new log"
        )


def _chained(reading: Reading, start: int, tell: Callable[[Problem], object]) -> Iterator[Entry]:
    """The entries, each given only after any problem up to it was told."""
    verifier = Verifier(None, start=start)  # the backend has compared the end with the head
    for entry in reading.entries:
        verifier.add(entry)
        while verifier.problems:
            tell(verifier.problems.pop(0))
        if entry:
            yield entry
    for problem in verifier.finish():
        tell(problem)


def _judged(reading: Reading, verifier: Verifier, progress: Progress | None) -> Iterator[Entry]:
    """Feed a whole log to `verifier`, giving its entries for as long as they are fit to be copied."""
    total = (reading.head or EMPTY).count
    for entry in reading.entries:
        verifier.add(entry)
        if entry and not verifier.problems:
            yield entry
        if progress and verifier.count % PROGRESS_STEP == 0:
            progress(verifier.count, total)
    verifier.finish()
    known = {problem.seq for problem in verifier.problems}
    for problem in reading.problems:
        if problem.seq not in known:
            verifier.report(*problem)
    if progress:
        progress(verifier.count, total)


def _as_head(anchor: Anchor) -> Head:
    try:
        if isinstance(anchor, Mapping):
            anchor = anchor["count"], anchor["hash"]
        count, text = anchor.split(":") if isinstance(anchor, str) else anchor
        head = Head(int(count), text.strip().lower())
        if head == EMPTY or (head.count > 0 and head.hash):
            return head
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise ValueError(f"{anchor!r} is not an anchor: give an earlier head, or its 'COUNT:HASH'")
