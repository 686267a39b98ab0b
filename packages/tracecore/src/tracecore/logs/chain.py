"""The hash chain: its entries, its head, and the one verifier that judges every backend."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

VERSION = 1
ERASURE = "erasure"  # the kind of the entries that record erasures
ID_LENGTH = 16
MAX_PROBLEMS = 10_000  # keeps the report on a wholly ruined log small
UNREADABLE = "this is not a log entry: it was edited, reformatted or cut short"


class Head(NamedTuple):
    """How many entries a log has, and the hash of the last. Kept elsewhere, it is an anchor."""

    count: int  # type: ignore[assignment]  # hides tuple.count
    hash: str


EMPTY = Head(0, "")


class Problem(NamedTuple):
    """Damage at one position of a log. `id` is empty where no entry can be read."""

    seq: int
    id: str
    reason: str


class Entry(NamedTuple):
    """One link of the chain. Erasure empties `salt`, `tags` and `body`; the rest stays for good."""

    seq: int
    time: float
    kind: str
    more: bool  # the batch goes on after this entry
    prev: str
    digest: str
    hash: str
    salt: str
    tags: str
    body: str | None

    @property
    def id(self) -> str:
        """The short name of the entry."""
        return str(self.hash)[:ID_LENGTH]

    @property
    def data(self) -> Any:
        """The body, parsed on each use; None once it is erased."""
        return None if self.body is None else json.loads(self.body)

    @property
    def head(self) -> Head:
        """The head of a log that ends with this entry."""
        return Head(self.seq + 1, self.hash)

    def erased(self) -> Entry:
        """The entry without its content."""
        return self._replace(salt="", tags="", body=None)

    def fault(self) -> str | None:
        """Why the entry does not match its own hashes, if it does not."""
        if _link(*self[:6]) != self.hash:
            return "the entry was edited: it does not match its hash"
        if self.body is None:
            return "the entry was edited after its erasure" if self.salt or self.tags else None
        if _content(self.salt, self.tags, self.body) != self.digest:
            return "the body was edited: it does not match its digest"
        return None


def seal(after: Head, time: float, kind: str, more: bool, tags: Iterable[str], body: str) -> Entry:
    """The entry that follows `after`. Its random salt keeps an erased body from being guessed."""
    salt, keys = os.urandom(16).hex(), " ".join(sorted({tag_key(tag) for tag in tags}))
    fields = (after.count, time, kind, more, after.hash, _content(salt, keys, body))
    return Entry(*fields, _link(*fields), salt, keys, body)


@lru_cache(maxsize=1024)
def tag_key(tag: str) -> str:
    """A tag as it is stored: short and plain, whatever its text."""
    return sha256(tag.encode("utf-8", "surrogatepass")).hexdigest()[:ID_LENGTH]


def end_problem(found: Head, head: Head) -> Problem:
    """What is wrong with a log that ends at `found` rather than at its `head`."""
    if found.count < head.count:
        return Problem(
            found.count, "", f"the log is shorter than its head, which counts {head.count} entries"
        )
    seq = head.count - (found.count == head.count)
    return Problem(seq, "", "the end of the log differs from its head")


def _content(salt: str, tags: str, body: str) -> str:
    return sha256(f"tracecore/1 body\n{salt}\n{tags}\n{body}".encode()).hexdigest()


def _link(seq: int, time: float, kind: str, more: bool, prev: str, digest: str) -> str:
    text = f"tracecore/1 entry\n{seq}\n{time!r}\n{kind}\n{more * 1}\n{prev}\n{digest}"
    return sha256(text.encode()).hexdigest()


class Verifier:
    """Judges entries given in stored order. It remembers nothing but problems and open erasures.

    With `start` it judges a reading from there on, which may have passed a body before that was erased.
    """

    def __init__(self, head: Head | None, anchor: Head | None = None, start: int | None = None) -> None:
        self.problems: list[Problem] = []
        self.count = 0
        self._marks = {name: mark for name, mark in (("head", head), ("anchor", anchor)) if mark}
        self._whole, self._next = start is None, start or 0
        self._prev = None if start else ""
        self._ruined = 0  # entries since the last sound one, whose positions cannot be trusted
        self._erased: dict[int, str] = {}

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
            self._check_place(entry)
            self._check_erasure(entry)
            self._next, self._prev, self._ruined = entry.seq + 1, entry.hash, 0

    def finish(self) -> list[Problem]:
        """Judge the end of the log, and give all that was found."""
        end = self._next + self._ruined
        for name, mark in self._marks.items():
            if end < mark.count:
                self.report(end, "", f"the tail was cut: the {name} counts {mark.count} entries, not {end}")
        for seq, entry_id in self._erased.items():
            self.report(seq, entry_id, "the body was erased, but no erasure entry records that")
        return self.problems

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

    def _check_erasure(self, entry: Entry) -> None:
        if entry.body is None:
            self._erased[entry.seq] = entry.id
        elif entry.kind == ERASURE:
            try:
                kept = [s for s in entry.data["erased"] if not self._erased.pop(s, "") and self._whole]
            except (ValueError, TypeError, LookupError, RecursionError):
                self.report(entry.seq, entry.id, "the erasure entry does not say what it erased")
                return
            for seq in kept:
                self.report(seq, "", f"entry {entry.seq} erased this body, but it is not an erased entry now")
