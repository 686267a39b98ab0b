"""The one verifier that judges every backend."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .backend import Backend, Reading
from .chain import (
    ARCHIVE_END,
    ARCHIVED,
    EMPTY,
    ERASURE,
    MAX_PROBLEMS,
    UNREADABLE,
    Entry,
    Head,
    Problem,
    erased_by,
)
from .manifest import HASH_SIZE, Manifest, hash_at, joined_hashes, read_manifest

Progress = Callable[[int, int], object]
Anchor = Mapping[str, Any] | tuple[int, str] | str
PROGRESS_STEP = 1000


class Verifier:
    """Judges entries given in stored order. It remembers problems, open erasures and manifests.

    With `start` it judges a reading from there on, which may have passed a body before that was erased.
    With `keep_hashes` it also gathers the hash of every entry, archived or not, in `hashes`.
    """

    def __init__(
        self,
        head: Head | None,
        anchor: Head | None = None,
        start: int | None = None,
        keep_hashes: bool = False,
    ) -> None:
        self.problems: list[Problem] = []
        self.count = 0
        self._last: Entry | None = None  # of the sound entries
        self.origin = EMPTY  # what the first entry follows, which is more than nothing after archiving
        self.manifests: list[Manifest] = []
        self.hashes = bytearray()
        self._keep_hashes = keep_hashes
        self._marks = {name: mark for name, mark in (("head", head), ("anchor", anchor)) if mark}
        self._whole, self._next = start is None, start or 0
        self._prev = None if start else ""
        self._ruined = 0  # entries since the last sound one, whose positions cannot be trusted
        self._erased: dict[int, str] = {}

    @property
    def head(self) -> Head:
        """The log's head or, if that is lost, that of the entries seen."""
        return self._marks.get("head") or (self._last.head if self._last else EMPTY)

    def add(self, entry: Entry | None) -> None:
        """Judge the next entry; None stands for one that could not be read."""
        self.count += 1
        fault = entry.fault() if entry else UNREADABLE
        if entry is None or fault:
            self.report(self._next + self._ruined, entry.id if entry else "", str(fault))
            self._ruined += 1
        elif entry.seq < self._next:
            self.report(
                entry.seq, entry.id, f"out of order or repeated: it lies after entry {self._next - 1}"
            )
        else:
            if self._whole and self.count == 1 and entry.seq:  # `finish` looks for the manifests
                self.origin = Head(entry.seq, entry.prev)
                self._next, self._prev = self.origin
            self._check_place(entry)
            self._check_content(entry)
            if self._keep_hashes:
                self.hashes += bytes.fromhex(entry.hash)
            self._last, self._next, self._prev, self._ruined = entry, entry.seq + 1, entry.hash, 0

    def finish(self) -> list[Problem]:
        """Judge the end of the log, and give all that was found."""
        end = self._next + self._ruined
        if self.origin.count:
            self._check_archived()
        for name, mark in self._marks.items():
            if end < mark.count:
                self.report(end, "", f"the tail was cut: the {name} counts {mark.count} entries, not {end}")
        for seq, entry_id in self._erased.items():
            self.report(seq, entry_id, "the body was erased, but no erasure entry records that")
        return self.problems

    def summary(self) -> dict[str, Any]:
        """What `Log.verify` gives."""
        found = {"ok": not self.problems, "count": self.count, "head": self.head._asdict()}
        found["problems"] = sorted(self.problems)
        if self.origin.count and self.manifests:
            dropped = sum(stop - start for start, stop in self.dropped())
            gone = {"archived": self.origin.count - dropped, "compacted": dropped}
            found |= {name: count for name, count in gone.items() if count}
        return found

    def dropped(self) -> set[tuple[int, int]]:
        """The spans of positions whose entries were not archived but compacted away."""
        return {(m.start, m.stop) for m in self.manifests if not m.to and m.stop <= self.origin.count}

    def report(self, seq: int, entry_id: str, reason: str) -> None:
        """Note a problem."""
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(Problem(seq, entry_id, reason))
        elif len(self.problems) == MAX_PROBLEMS:
            self.problems.append(Problem(seq, entry_id, "there are more problems from here on, not listed"))

    def _check_place(self, entry: Entry) -> None:
        seq, expected = entry.seq, self._next + self._ruined
        if seq > expected:
            self.report(expected, "", f"a gap: {seq - expected} missing or moved before entry {seq}")
        elif seq == self._next and self._prev is not None and entry.prev != self._prev:
            self.report(seq, entry.id, "the chain is broken: this entry or the one before was replaced")
        for name, mark in self._marks.items():
            if seq == mark.count - 1 and entry.hash != mark.hash:
                self.report(seq, entry.id, f"the {name} has another hash for this entry: one was rewritten")
            elif seq >= mark.count and name == "head":
                self.report(seq, entry.id, f"the entry lies past the head, which counts {mark.count}")

    def _check_content(self, entry: Entry) -> None:
        if entry.body is None:
            self._erased[entry.seq] = entry.id
        elif entry.kind == ERASURE:
            self._check_erasure(entry)
        elif entry.kind == ARCHIVED and self._whole:
            if manifest := read_manifest(entry):
                self.manifests.append(manifest)
            else:
                self.report(
                    entry.seq, entry.id, "this list of archived entries is faulty, or of a newer release"
                )

    def _check_erasure(self, entry: Entry) -> None:
        if (seqs := erased_by(entry)) is None:
            self.report(entry.seq, entry.id, "the erasure entry does not say what it erased")
        for seq in seqs or ():
            if not self._erased.pop(seq, "") and self._whole and not 0 <= seq < self.origin.count:
                self.report(seq, "", f"entry {entry.seq} erased this body, but it is not an erased entry now")

    def _check_archived(self) -> None:
        """The manifests must account for every entry before the first, and lead up to it."""
        first, known = self.origin.count, joined_hashes(self.manifests, self.origin.count)
        if known is None:
            self.report(0, "", f"a gap: {first} missing or moved before entry {first}")
            return
        if hash_at(known, first - 1) != self.origin.hash:
            self.report(first, "", "the chain is broken: this entry does not follow the archived ones")
        for name, mark in self._marks.items():
            if 0 < mark.count <= first and hash_at(known, mark.count - 1) != mark.hash:
                self.report(
                    mark.count - 1, "", f"the {name} has another hash for this entry: one was rewritten"
                )
        if self._keep_hashes:
            self.hashes[:0] = known


def judged(reading: Reading, verifier: Verifier, progress: Progress | None = None) -> Iterator[Entry]:
    """Feed a whole log to `verifier`, giving its entries for as long as no problem has come up."""
    total = (reading.head or EMPTY).count
    for entry in reading.entries:
        verifier.add(entry)
        if entry and not verifier.problems:
            yield entry
        if progress and verifier.count % PROGRESS_STEP == 0:
            progress(verifier.origin.count + verifier.count, total)
    verifier.finish()
    known = {problem.seq for problem in verifier.problems}
    for problem in reading.problems:
        if problem.seq not in known:
            verifier.report(*problem)
    if progress:
        progress(verifier.origin.count + verifier.count, total)


def examine(
    backend: Backend,
    anchor: Anchor | None = None,
    archives: Sequence[Backend] = (),
    progress: Progress | None = None,
    keep_hashes: bool = False,
) -> Verifier:
    """Judge a whole log, and with it the archives that are to hold its earlier entries."""
    mark = None if anchor is None else as_head(anchor)
    with backend.snapshot() as reading:
        verifier = Verifier(reading.head, mark, keep_hashes=keep_hashes or bool(archives))
        for _ in judged(reading, verifier, progress):
            pass
    if archives and not verifier.problems:
        _examine_archives(verifier, archives, progress)
    return verifier


def _examine_archives(whole: Verifier, archives: Sequence[Backend], progress: Progress | None) -> None:
    spans = list(whole.dropped())
    for archive in archives:
        with archive.snapshot() as reading:
            part, stop = Verifier(reading.head, keep_hashes=True), None
            for entry in judged(reading, part, progress):
                stop = entry.seq if stop is None and entry.kind == ARCHIVE_END else stop
        stop = part.head.count if stop is None else stop  # a plain copy from before archiving does as well
        for seq, entry_id, reason in part.problems:
            whole.report(seq, entry_id, f"in {archive.location}: {reason}")
        shared = min(stop, whole.head.count) * HASH_SIZE
        if not part.problems and part.hashes[:shared] != whole.hashes[:shared]:
            whole.report(part.origin.count, "", f"{archive.location} holds the entries of another log")
        spans.append((part.origin.count, stop))
    reached = 0
    for start, stop in [*sorted(spans), (whole.origin.count, whole.origin.count)]:
        if reached < (start := min(start, whole.origin.count)):
            whole.report(reached, "", f"entries {reached} to {start - 1} are in none of the archives given")
        reached = max(reached, stop)
    if not whole.problems:
        whole.count += whole.origin.count - sum(stop - start for start, stop in whole.dropped())


def as_head(anchor: Anchor) -> Head:
    """The head that an anchor states, in any of its forms."""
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
