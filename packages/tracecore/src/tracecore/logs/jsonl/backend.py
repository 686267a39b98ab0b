"""Reading a JSON lines log, without waiting for its writer."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import IO

from ...support.files import is_at, read_cache, write_cache
from ...support.locks import lock, unlock
from ..backend import Backend, Filter, Reading, Side
from ..chain import EMPTY, Entry, Head, Problem
from ..errors import LogError, LogNotFound
from ..transaction import WriteLock
from .files import Files
from .lines import lines_before, lines_between, offset_of, one_side, parse_entry, parse_head
from .tail import Tail, head_content
from .writer import JSONLWriter

NEAR = 64  # this close to the end, reading backwards finds an entry sooner than bisection does


class JSONLBackend(Backend):
    """Entries in a file of JSON lines. Committed bytes never change: to remove any makes a new file."""

    def __init__(self, location: str, create: bool, read_only: bool) -> None:
        self._files = files = Files(location)
        super().__init__(location, files.path, read_only)
        self._known: tuple[object, Tail | None] = None, None
        if os.path.isdir(files.path):
            raise LogError(f"{location} is a folder; name a file in it, such as log.jsonl")
        if not (os.path.exists(files.path) or os.path.exists(files.head)):
            if not create:
                raise LogNotFound(f"there is no log at {location}")
            with files.errors("create"):
                os.makedirs(os.path.dirname(files.path), exist_ok=True)
            WriteLock(self).run(lambda head: None)

    @contextmanager
    def read(self, wanted: Filter, reverse: bool) -> Iterator[Reading]:
        """At least the wanted entries among those committed by now."""
        with ExitStack() as stack:
            with self._files.errors("read"):
                file, tail = self._open_committed(stack)
            problems = [tail.problem] if tail.problem else []
            yield Reading(tail.head, self._scan(file, tail, wanted, reverse), problems)

    def snapshot(self) -> AbstractContextManager[Reading]:
        """Every committed line."""
        return self.read(Filter(), reverse=False)

    @contextmanager
    def remains(self, side: Side) -> Iterator[Reading]:
        """Every line, whatever the head says."""
        with ExitStack() as stack:
            with self._files.errors("read"):
                head = b"".join(one_side((head_content(self._files.head) or b"").splitlines(True), side, []))
                file = stack.enter_context(open(self._files.path, "rb"))
            problems: list[Problem] = []
            lines = (line for _, line in lines_between(file, 0, file.seek(0, os.SEEK_END)))
            yield Reading(parse_head(head), map(parse_entry, one_side(lines, side, problems)), problems)

    def writer(self) -> JSONLWriter:
        """A new turn at writing."""
        return JSONLWriter(self, self._files)

    def scrub(self) -> None:
        """Remove what crashed writers left."""

        def remove_leftovers(head: Head) -> None:
            with self._files.errors("remove the leftovers of"):
                self._files.remove(".torn")
                self._files.remove(".new")

        WriteLock(self).run(remove_leftovers)

    def load_tree(self) -> bytes:
        """The content of `PATH.tree`."""
        return read_cache(self._files.path + ".tree")

    def save_tree(self, content: bytes) -> None:
        """Replace `PATH.tree`."""
        write_cache(self._files.path, self._files.path + ".tree", content)

    def _open_committed(self, stack: ExitStack) -> tuple[IO[bytes], Tail]:
        """A shared lock, never waited for, tells whether a writer is at work, and holds off the next."""
        try:
            lock_file = open(self._files.lock, "rb", 0)  # noqa: SIM115
        except (FileNotFoundError, PermissionError):
            return self._open_at_tail(stack, busy=False)
        with lock_file:
            try:
                return self._open_at_tail(stack, busy=not lock(lock_file, shared=True, wait=False))
            finally:
                unlock(lock_file)

    def _open_at_tail(self, stack: ExitStack, busy: bool) -> tuple[IO[bytes], Tail]:
        while True:
            try:
                file = stack.enter_context(open(self._files.path, "rb"))  # noqa: SIM115
            except FileNotFoundError:
                return io.BytesIO(), Tail(io.BytesIO(), self._files.head)
            tail = self._tail_of(file, busy)
            if is_at(file, self._files.path):  # else it was rewritten just now
                return file, tail

    def _tail_of(self, file: IO[bytes], busy: bool) -> Tail:
        """Finding it reads the last line, which may be huge, so a poll of an unchanged file does not."""
        status = os.fstat(file.fileno())
        stamp = status.st_ino, status.st_size, status.st_ctime_ns, head_content(self._files.head)
        known_stamp, tail = self._known
        if tail is None or stamp != known_stamp:
            tail = Tail(file, self._files.head, busy)
            if not tail.problem and tail.head == tail.recorded and tail.end == status.st_size:
                self._known = stamp, tail
        return tail

    def _scan(self, file: IO[bytes], tail: Tail, wanted: Filter, reverse: bool) -> Iterator[Entry | None]:
        with self._files.errors("read"):
            count, end = (tail.head or EMPTY).count, tail.end
            if wanted.stop < count:
                end = offset_of(file, end, wanted.stop)
            if reverse:
                lines = lines_before(file, end)
            else:
                near = min(count, wanted.stop) - wanted.start < NEAR
                lines = lines_between(file, _beginning(file, end, wanted.start, near), end)
            mark = _mark_of(wanted)
            for _, line in lines:
                if mark in line:
                    entry = parse_entry(line)
                    if reverse and entry and entry.seq < wanted.start:
                        return
                    if not entry or entry.seq < wanted.stop:
                        yield entry


def _beginning(file: IO[bytes], end: int, start: int, near: bool) -> int:
    """The offset just after the last entry before position `start`."""
    if not start:
        return 0
    if not near:
        return offset_of(file, end, start)
    for offset, line in lines_before(file, end):
        if (entry := parse_entry(line)) and entry.seq < start:
            return offset + len(line)
    return 0


def _mark_of(wanted: Filter) -> bytes:
    """What every wanted line has in it, so that a hasty reader need not parse the others."""
    if wanted.hasty and wanted.id is not None:
        return f'"hash":"{wanted.id}'.encode(errors="replace")
    return f'"kind":"{wanted.kind}"'.encode() if wanted.hasty and wanted.kind else b""
