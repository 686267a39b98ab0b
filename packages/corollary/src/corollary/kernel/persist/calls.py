"""The entries of a base's log, and reading them back as the calls that made them.

A call becomes one `change` entry with the shape of its events, after one `content` entry for each revision
or document that they write about. Erasing blanks only content, so the rest of the past stays readable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tracecore import ERASURE, Entry, Log, LogError

from .event_codec import Content, Reveal, Shape, expand_shapes

VERSION = 2
CHANGE, CONTENT, CHECKPOINT, START, KEPT = "change", "content", "checkpoint", "start", "kept"
# The released solvi would write these into a base. They are passed over, so that such a base opens.
DECISIONS = ("ask", "search")


class Call(NamedTuple):
    """The events of one call, as they are stored. `seq` is the position of its `change` entry."""

    seq: int
    shapes: list[Shape]
    content: dict[str, list[Any]]

    def revealer(self) -> Reveal:
        """A function that hands out each owner's pieces in order, for one pass over the events."""
        pieces = {owner: iter(found) for owner, found in self.content.items()}
        return lambda owner: next(pieces[owner], None) if owner in pieces else None


def new_call(seq: int, packed: Iterable[tuple[Shape, Content]]) -> Call:
    """The call that consists of these packed events."""
    call = Call(seq, [], {})
    for shape, content in packed:
        call.shapes.append(shape)
        for owner, piece in content:
            call.content.setdefault(owner, []).append(piece)
    return call


def with_calls(log: Log, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Call | None]]:
    """Each entry but the content, which counts only together with its change. A change has its call."""
    content: dict[str, list[Any]] = {}
    for entry in entries:
        call = None
        try:
            if entry.kind == CONTENT:
                if entry.body is not None:
                    data = entry.data
                    content[data["owner"]] = data["pieces"]
                continue
            if entry.kind == CHANGE:
                call, content = Call(entry.seq, expand_shapes(versioned(entry)["events"]), content), {}
            elif not _is_known(entry):
                raise ValueError(f"it is of kind {entry.kind!r}, so this log is not a belief base")
        except _NOT_UNDERSTOOD as error:
            raise Unusable(log, entry, error) from error
        yield entry, call


def _is_known(entry: Entry) -> bool:
    if entry.kind in DECISIONS:
        return entry.seq > 0
    return entry.kind in (CHECKPOINT, START, KEPT, ERASURE) or entry.kind.startswith("tracecore.")


def origin_of(log: Log) -> int:
    """The position of the first entry that was neither archived nor compacted."""
    return first.seq if (first := log.first()) else 0


def versioned(entry: Entry) -> Any:
    """The body of an entry that must have one, of a version that this release reads."""
    if entry.body is None:
        raise ValueError("it was erased by other means than BeliefBase.erase")
    data = entry.data
    if data["version"] > VERSION:
        raise ValueError(f"its version {data['version']} is newer than this release; upgrade corollary")
    return data


class Unusable(LogError):
    """An entry matches its hashes, but is not what a base writes."""

    def __init__(self, log: Log, entry: Entry, error: Exception) -> None:
        self.entry, self.reason = entry, f"missing {error}" if isinstance(error, KeyError) else str(error)
        super().__init__(f"cannot use entry {entry.seq} of {log.location}: {self.reason}")

    def __reduce__(self) -> tuple[Any, ...]:
        return LogError, self.args


_NOT_UNDERSTOOD = (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError)


@contextmanager
def understanding(log: Log, entry: Entry) -> Iterator[None]:
    """Turn whatever a senseless entry causes inside the block into one error that names it."""
    try:
        yield
    except _NOT_UNDERSTOOD as error:
        raise Unusable(log, entry, error) from error
