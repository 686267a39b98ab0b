"""What a backend does for a log: it moves entries, and judges nothing but where the log ends."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from .chain import Entry, Head, Problem, tag_key

FAR = 2**62  # past any position
Side = Literal["ours", "theirs"]


class Filter:
    """Which entries are wanted. A backend may use it to read less; `admits` has the last word."""

    def __init__(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        kind: str | None = None,
        tags: Iterable[str] = (),
        since: float | None = None,
        until: float | None = None,
        id: str | None = None,
        hasty: bool = False,
    ) -> None:
        self.start, self.stop = start, FAR if stop is None else stop
        self.kind, self.since, self.until, self.id = kind, since, until, id
        self.keys = [tag_key(tag) for tag in tags]
        self.skips = bool(self.keys) or (kind, since, until, id) != (None,) * 4
        self.hasty = hasty  # the reader does not care to hear of other entries that are unreadable

    def admits(self, entry: Entry) -> bool:
        """Is this entry wanted?"""
        return (
            self.start <= entry.seq < self.stop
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


class Change(NamedTuple):
    """One write, which is made whole or not at all."""

    entries: Iterable[Entry]  # a list, or a stream too long to hold in memory
    erased: Collection[int] = ()
    keep: range | None = None  # the stored entries outside these positions are removed first


class Writer(ABC):
    """One turn at writing. It holds nothing until `acquire`, so an interrupt cannot lose track of a lock."""

    @abstractmethod
    def acquire(self) -> Head:
        """Become the only writer; raise `LogDamaged` if the log does not end at its head."""

    @abstractmethod
    def write(self, change: Change) -> None:
        """Make the change, which is on disk when this returns."""

    @abstractmethod
    def release(self) -> None:
        """Let go of whatever is held. This is safe at any point, also after an interrupted `release`."""


class Backend(ABC):
    """The place where a log's entries lie."""

    def __init__(self, location: str, identity: str, read_only: bool) -> None:
        self.location = location  # safe to show: it holds no password
        self.identity = identity  # the same for every name of one file
        self.read_only = read_only
        self.set_aside = 0

    @abstractmethod
    def read(self, wanted: Filter, reverse: bool) -> AbstractContextManager[Reading]:
        """At least the wanted entries among those committed by now, without waiting for a writer."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Reading]:
        """Everything that is stored, in stored order, untouched by later changes."""

    @abstractmethod
    def remains(self, side: Side) -> AbstractContextManager[Reading]:
        """Whatever can still be read of a damaged log. Of a git conflict, that is one side."""

    @abstractmethod
    def writer(self) -> Writer:
        """A new turn at writing."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove the copies of erased bodies that lie outside the entries themselves."""

    @abstractmethod
    def load_tree(self) -> bytes:
        """The cache of the Merkle tree; empty if there is none."""

    @abstractmethod
    def save_tree(self, content: bytes) -> None:
        """Replace that cache, or raise `OSError`."""

    def count(self, kind: str) -> int:
        """How many entries of this kind are not erased."""
        with self.read(Filter(kind=kind), reverse=False) as reading:
            return sum(1 for e in reading.entries if e and e.kind == kind and e.body is not None)

    def shrink(self) -> None:  # noqa: B027
        """Give back the space of removed entries, where that does not happen by itself."""

    def close(self) -> None:  # noqa: B027
        """Let go of any connections."""
