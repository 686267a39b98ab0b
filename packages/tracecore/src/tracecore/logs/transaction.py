"""Writing to a log: the drafts of one batch, and the lock that is held while they are made."""

from __future__ import annotations

import os
import time as clock
from _thread import get_ident
from _weakref import ref
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import isfinite
from typing import Any, NamedTuple, Protocol

from ..values.codec import to_json
from .backend import Backend, Change
from .chain import ARCHIVE_END, ARCHIVED, ERASURE, Entry, Head, next_entry
from .errors import AlreadyWriting, LogError


class Readable(Protocol):
    """As much of a log as a transaction reads."""

    location: str

    def entries(self, start: int = 0, stop: int | None = None) -> Iterator[Entry]:
        """The entries at these positions."""


class Draft(NamedTuple):
    """An entry that has no place in the chain yet."""

    time: float
    kind: str
    tags: Sequence[str]
    body: str


def draft(kind: str, data: Any, tags: Iterable[str] = (), time: float | None = None) -> Draft:
    """A draft of JSON-ready `data`, made now unless `time` says otherwise."""
    time = clock.time() if time is None else float(time) + 0.0  # SQLite has no -0.0
    if not isfinite(time):
        raise ValueError(f"the time of an entry must be finite, not {time}")
    return Draft(time, kind, list(tags), to_json(data))


def as_batch(head: Head, drafts: Sequence[Draft]) -> list[Entry]:
    """The drafts as one batch of entries that follows `head`."""
    entries = []
    for number, (time, kind, tags, body) in enumerate(drafts, 1):
        entries.append(next_entry(head, time, kind, number < len(drafts), tags, body))
        head = entries[-1].head
    return entries


class Transaction:
    """The changes to make to a locked log: all of them when the block ends, none if it raises."""

    def __init__(self, log: Readable, head: Head) -> None:
        self.head = head  # as it was when the lock was taken
        self.entries: list[Entry] = []  # filled in as the block ends
        self.drafts: list[Draft] = []
        self.erased: set[int] | None = None  # None until an erasure is asked for
        self.ended = False
        self._log = log

    def append(self, kind: str, data: Any, *, tags: Iterable[str] = (), time: float | None = None) -> int:
        """Add JSON-ready `data`, to be found again by `kind`, `tags` and `time`. Returns its position."""
        if not (kind.isascii() and kind.isidentifier()) or kind == ERASURE:
            raise ValueError(f"{kind!r} cannot be a kind: use a word of ASCII letters other than {ERASURE!r}")
        return self._add(draft(kind, data, tags, time))

    def erase(self, seqs: Iterable[int], reason: str = "", *, time: float | None = None) -> list[int]:
        """Erase the bodies at these positions and record that. Returns those that still had a body."""
        wanted, erased, found = set(seqs), self.erased or set(), []
        if unknown := [seq for seq in wanted if not 0 <= seq < self.head.count]:
            raise KeyError(f"{self._log.location} has no entry {min(unknown)}")
        unseen = set(wanted)
        for entry in self._log.entries(min(wanted), max(wanted) + 1) if wanted else ():
            if entry.seq not in wanted:
                continue
            unseen.discard(entry.seq)
            if entry.kind in (ERASURE, ARCHIVED, ARCHIVE_END):
                what = "an erasure" if entry.kind == ERASURE else "an archiving"
                raise ValueError(f"entry {entry.seq} records {what}, so it cannot be erased itself")
            if entry.body is not None and entry.seq not in erased:
                found.append(entry.seq)
        if unseen:
            raise LogError(
                f"entry {min(unseen)} of {self._log.location} was archived; erase it in the archive"
            )
        if found:
            self._add(draft(ERASURE, {"erased": found, "reason": reason}, (), time))
        self.erased = erased.union(found)
        return found

    def _add(self, new: Draft) -> int:
        if self.ended:
            raise LogError(f"this transaction on {self._log.location} has ended, so nothing more can join it")
        self.drafts.append(new)
        return self.head.count + len(self.drafts) - 1


# Who is writing, by log, process and thread. The process counts because a fork reuses threads' ids.
_holders: dict[tuple[str, int, int], ref[WriteLock]] = {}


class WriteLock:
    """A backend's write lock, which refuses to wait for its own thread.

    An interrupt can strike between any two lines, even within a `finally`. So `close` may be called at any
    point and any number of times, and those who must not leave a lock behind call it twice: see `run`.
    """

    def __init__(self, backend: Backend) -> None:
        self._key = (backend.identity, os.getpid(), get_ident())
        self._backend, self._writer, self._held = backend, backend.writer(), False

    def acquire(self) -> Head:
        """Wait for the lock, and give the head that the log has then."""
        location = self._backend.location
        if self._backend.read_only:
            raise LogError(f"cannot write to {location}: it was opened read-only")
        self._key = (self._backend.identity, os.getpid(), get_ident())
        if (holder := _holders.get(self._key)) and holder():
            raise AlreadyWriting(
                f"a transaction on {location} is already open in this thread; write through it, and do not "
                "await other tasks inside it. If an interrupt left it open, try again"
            )
        _holders[self._key] = ref(self)
        head = self._writer.acquire()
        self._held = True
        return head

    def write(self, change: Change) -> None:
        """Make a change, whole or not at all."""
        if not self._held or self._key[1] != os.getpid():
            raise LogError(f"nothing was written to {self._backend.location}: its lock is no longer held")
        self._writer.write(change)

    def close(self) -> None:
        """Let go of the lock, if it is held."""
        self._held = False
        if self._key[1] != os.getpid():  # a forked child would unlock its parent's file
            return
        try:
            self._writer.release()
        finally:
            if (holder := _holders.get(self._key)) and holder() in (self, None):
                del _holders[self._key]

    def run(self, work: Callable[[Head], Change | None]) -> None:
        """Take the lock, write the change that `work` makes of the head, and let go whatever happens."""
        try:
            if change := work(self.acquire()):
                self.write(change)
            self.close()
        except BaseException:
            self.close()
            raise

    def __del__(self) -> None:
        if self._held:  # an interrupt came just as a `with` block ended, and its traceback is gone now
            self.close()


class Writing:
    """The `with` block of `Log.transaction`. `check` may refuse a transaction before it is written."""

    def __init__(self, log: Readable, backend: Backend, check: Callable[[Transaction], None]) -> None:
        self._log, self._backend, self._check = log, backend, check
        self._lock = WriteLock(backend)

    def __enter__(self) -> Transaction:
        try:
            self._transaction = Transaction(self._log, self._lock.acquire())
            return self._transaction
        except BaseException:
            self.close()
            raise

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            transaction = self._transaction
            transaction.ended = True
            if failure is None and transaction.drafts:
                self._check(transaction)
                transaction.entries += as_batch(transaction.head, transaction.drafts)
                self._lock.write(Change(transaction.entries, transaction.erased or ()))
            self.close()
        except BaseException:
            self.close()
            raise
        if failure is None and transaction.erased is not None:
            self._backend.scrub()

    def close(self) -> None:
        """Unlock without writing. This is safe at any point, and any number of times."""
        self._lock.close()
