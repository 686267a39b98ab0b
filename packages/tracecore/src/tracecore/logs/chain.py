"""The hash chain: its entries and its head."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

VERSION = 1
ERASURE = "erasure"  # the kind of the entries that record erasures
# The log's other kinds of its own have a dot, which no caller's kind may have.
ARCHIVED = "tracecore.archived"  # holds the links of entries that were moved out
ARCHIVE_END = "tracecore.end"  # in an archive, follows the last entry that was moved in
# What an archived belief base begins from. Like the manifests, it lies after the entries that it explains.
START_KINDS = ("kept", "start")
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

    def is_linked(self) -> bool:
        """Does the hash match the fields that outlast an erasure?"""
        return link_hash(*self[:6]) == self.hash

    def fault(self) -> str | None:
        """Why the entry does not match its own hashes, if it does not."""
        seq, time, kind, more, prev, digest, hash_, salt, tags, body = self
        if link_hash(seq, time, kind, more, prev, digest) != hash_:
            return "the entry was edited: it does not match its hash"
        if body is None:
            return "the entry was edited after its erasure" if salt or tags else None
        if _content(salt, tags, body) != digest:
            return "the body was edited: it does not match its digest"
        return None


def next_entry(after: Head, time: float, kind: str, more: bool, tags: Iterable[str], body: str) -> Entry:
    """The entry that follows `after`. Its random salt keeps an erased body from being guessed."""
    salt, keys = os.urandom(16).hex(), " ".join(sorted({tag_key(tag) for tag in tags}))
    fields = (after.count, time, kind, more, after.hash, _content(salt, keys, body))
    return Entry(*fields, link_hash(*fields), salt, keys, body)


def erased_by(entry: Entry) -> list[int] | None:
    """The positions that an entry of kind `ERASURE` names; None if it cannot be understood."""
    try:
        seqs = entry.data["erased"]
    except (ValueError, TypeError, LookupError, RecursionError):
        return None
    return seqs if isinstance(seqs, list) and all(type(seq) is int for seq in seqs) else None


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


def link_hash(seq: int, time: float, kind: str, more: bool, prev: str, digest: str) -> str:
    """The hash of an entry with these fields."""
    text = f"tracecore/1 entry\n{seq}\n{time!r}\n{kind}\n{more * 1}\n{prev}\n{digest}"
    return sha256(text.encode()).hexdigest()
