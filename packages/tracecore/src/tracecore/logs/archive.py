"""Moving a log's oldest entries into another log.

There are two writes, each whole or absent. The first puts the entries into the archive. The second removes
them from the log and appends their manifest. A kill in between leaves them in both, and the next run
carries on.

An archive is a log of its own: the moved entries, unchanged, and then a trailer that lets it verify alone.
The trailer begins with an `ARCHIVE_END` entry. It records the erasures whose own entries stayed behind, and
has the manifest of whatever went into earlier archives. Adding to an archive replaces its trailer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from .backend import Backend, Change, Filter
from .chain import ARCHIVE_END, ARCHIVED, ERASURE, Entry, Head, Problem, erased_by
from .errors import LogError, damaged
from .manifest import HASH_SIZE, VERSION, Manifest, hash_at, manifests_of, read_manifest
from .transaction import Draft, Readable, Transaction, WriteLock, as_batch, draft
from .verifier import Progress, Verifier, examine

ATTEMPTS = 5


class Archived(NamedTuple):
    """How many entries were `moved`, the position at which the log now `start`s, and its `head`."""

    moved: int
    start: int
    head: Head


class _Overtaken(Exception):
    """Another writer erased or archived entries after they were read."""


def move_out(
    log: Readable,
    source: Backend,
    cut: int,
    target: Backend | None,
    owner: str | None,
    also: Callable[[Transaction], object] | None,
    progress: Progress | None,
) -> Archived:
    """See `Log.archive`. Other writers wait for the second write only."""
    if target and source.identity == target.identity:
        raise ValueError(f"{source.location} cannot be its own archive; name another place")
    if source.read_only:
        raise LogError(f"cannot archive {source.location}: it was opened read-only")
    for _ in range(ATTEMPTS):
        with suppress(_Overtaken):
            return _Move(source, cut, target, owner, progress).run(log, also)
    raise LogError(f"records of {source.location} kept being erased meanwhile; archive it again later")


class _Move:
    """One attempt, on the log as it was when it was verified."""

    def __init__(
        self, source: Backend, cut: int, target: Backend | None, owner: str | None, progress: Progress | None
    ) -> None:
        self.source, self.cut, self.target, self.owner = source, cut, target, owner
        self.seen = _sound(source, progress)
        self.start, self.head = self.seen.origin.count, self.seen.head
        self.manifests: list[Manifest] = []  # of the entries that leave
        self.moving: list[Manifest] = []  # manifests among those entries, which the log still needs

    def run(self, log: Readable, also: Callable[[Transaction], object] | None) -> Archived:
        if self.cut <= self.start:
            return Archived(0, self.start, self.head)
        last = next(_stored(self.source, self.cut - 1, self.cut), None)
        if last is None or last.more:
            raise ValueError(f"{self.source.location} has no batch that ends before position {self.cut}")
        to = self.target.location if self.target else ""
        self.manifests = list(manifests_of(self._seen_entries(self.start, self.cut), to, self.owner))
        if self.target:
            WriteLock(self.target).run(partial(self._addition, self.target))
        WriteLock(self.source).run(lambda head: self._removal(Transaction(log, head), also))
        with suppress(LogError):  # a long reader may keep the space for now
            self.source.shrink()
        return Archived(self.cut - self.start, self.cut, self.head)

    def _addition(self, target: Backend, head: Head) -> Change:
        """The write to the archive."""
        if not head.count:
            return Change(self._entries_and_trailer(self.start, self.cut, OpenErasures(), []))
        held, erasures, trailer = _sound(target, None), OpenErasures(), list[Entry]()
        for entry in _stored(target, 0, head.count):
            if trailer or entry.kind == ARCHIVE_END:
                trailer.append(entry)
            elif entry.seq < self.start:
                erasures.note(entry)
        begin, end = held.origin.count, trailer[0].seq if trailer else 0
        if (
            not (trailer and begin <= self.start <= end)
            or held.hashes[: end * HASH_SIZE] != self.seen.hashes[: end * HASH_SIZE]
            or any(entry.kind not in (ARCHIVE_END, ARCHIVED, ERASURE) for entry in trailer)
        ):
            raise LogError(
                f"{target.location} already holds other records; "
                f"name a new log, or the one that {self.source.location} was last archived to"
            )
        entries = self._entries_and_trailer(begin, max(end, self.cut), erasures, trailer)
        return Change(entries, keep=range(begin, self.start))

    def _entries_and_trailer(
        self, begin: int, end: int, erasures: OpenErasures, old_trailer: list[Entry]
    ) -> Iterator[Entry]:
        for entry in self._seen_entries(self.start, end):
            erasures.note(entry)
            yield entry
        drafts = [draft(ARCHIVE_END, {"v": VERSION})]
        drafts += erasures.drafts("erased before it was archived", old_trailer)
        drafts += (draft(ARCHIVED, found.body(begin)) for found in self.seen.manifests if found.start < begin)
        yield from as_batch(Head(end, hash_at(self.seen.hashes, end - 1)), drafts)

    def _seen_entries(self, start: int, stop: int) -> Iterator[Entry]:
        """The entries at these positions, which must still be those that were verified."""
        reached, self.moving = start, []
        for entry in _stored(self.source, start, stop):
            if entry.seq != reached or entry.hash != hash_at(self.seen.hashes, reached):
                raise _Overtaken
            if fault := entry.fault():
                raise damaged(self.source.location, Problem(entry.seq, entry.id, fault))
            if entry.kind == ARCHIVE_END:
                raise ValueError(f"{self.source.location} is an archive, whose own end cannot be moved")
            if entry.kind == ARCHIVED and entry.seq < self.cut and (manifest := read_manifest(entry)):
                self.moving.append(manifest)
            reached += 1
            yield entry
        if reached != stop:
            raise _Overtaken

    def _removal(self, transaction: Transaction, also: Callable[[Transaction], object] | None) -> Change:
        """The write to the log itself."""
        since = _stored(self.source, self.head.count - 1, transaction.head.count)
        joint = next(since, None)
        if not joint or joint.head != self.head or any(e.kind in (ERASURE, ARCHIVED) for e in since):
            raise _Overtaken
        if also:
            also(transaction)
        manifests = [draft(ARCHIVED, found.body()) for found in (*self.moving, *self.manifests)]
        entries = as_batch(transaction.head, [*transaction.drafts, *manifests])
        transaction.entries += entries[: len(transaction.drafts)]
        transaction.ended, self.head = True, entries[-1].head
        return Change(entries, transaction.erased or (), range(self.cut, transaction.head.count))


class OpenErasures:
    """The erased entries in a part of a log that no entry in that part accounts for."""

    def __init__(self) -> None:
        self.open: set[int] = set()

    def note(self, entry: Entry) -> None:
        """Take in the next entry."""
        if entry.body is None:
            self.open.add(entry.seq)
        elif entry.kind == ERASURE:
            self.open.difference_update(erased_by(entry) or ())

    def drafts(self, reason: str, old_trailer: Iterable[Entry] = ()) -> Iterator[Draft]:
        """Entries that account for them. An erasure made in the archive itself keeps its time and reason."""
        for entry in old_trailer:
            if entry.kind == ERASURE and (seqs := sorted(self.open.intersection(erased_by(entry) or ()))):
                self.open.difference_update(seqs)
                yield draft(ERASURE, {**entry.data, "erased": seqs}, time=entry.time)
        if self.open:
            yield draft(ERASURE, {"erased": sorted(self.open), "reason": reason})


def _sound(backend: Backend, progress: Progress | None) -> Verifier:
    found = examine(backend, progress=progress, keep_hashes=True)
    if found.problems:
        raise damaged(backend.location, min(found.problems))
    return found


def _stored(backend: Backend, start: int, stop: int) -> Iterator[Entry]:
    wanted = Filter(start, stop)
    with backend.read(wanted, reverse=False) as reading:
        yield from (entry for entry in reading.entries if entry and wanted.admits(entry))
