"""Finding the committed end of a JSON lines log."""

from __future__ import annotations

import os
from typing import IO

from ...support.locks import lock, unlock
from ..chain import ARCHIVED, EMPTY, ERASURE, Head, Problem, end_problem
from .lines import lines_before, lines_between, parse_entry, parse_head


class Tail:
    """Where a log file really ends, found by reading back to the entry that its head names.

    Whole batches past the head count: a crash came before the head was moved on. An unfinished
    batch or line past `end` is a crash's leftover. Anything else there is a `problem`.
    `busy` says that another writer is at work.
    """

    def __init__(self, file: IO[bytes], head_path: str, busy: bool = False) -> None:
        begun = file.seek(0, os.SEEK_END) > 0  # asked first: a new log gets its head before its entries
        content = head_content(head_path)
        self.size = self.end = file.seek(0, os.SEEK_END)
        self.head = self.recorded = None if content is None else parse_head(content)
        self.problem: Problem | None = None
        if self.head is not None:
            if self._find_head(file, self.head):
                self._roll_forward(file, self.head, busy)
        elif content is not None:
            self.problem = Problem(0, "", f"the head in {head_path} was edited, or is of a newer release")
        elif begun:
            self.problem = Problem(0, "", f"the head file {head_path} is lost, or this file is not a log")
        else:
            self.head, self.end = EMPTY, 0

    def _find_head(self, file: IO[bytes], head: Head) -> bool:
        found, end = EMPTY, 0
        for offset, line in lines_before(file, self.size if head.count else 0):
            if (entry := parse_entry(line)) and entry.seq < head.count:
                found, end = entry.head, offset + len(line)
                break
        if not end and _origin(file, self.size) == head:  # all up to the head was archived just now
            found = head
        if found == head:
            self.end = end
        else:
            self.problem = end_problem(found, head)
        return found == head

    def _roll_forward(self, file: IO[bytes], reached: Head, busy: bool) -> None:
        # A running writer may yet take an append back, but no erasure or archiving, which is a new file.
        settled = not busy
        if reached == EMPTY:  # an archive, or a copy of what remains, begins past position 0
            reached = _origin(file, self.size)
        for offset, line in lines_between(file, self.end, self.size):
            entry = parse_entry(line)
            if entry is None or (entry.seq, entry.prev) != reached or entry.fault():
                if not busy and (line.endswith(b"\n") or (entry and not entry.fault())):
                    self.problem = Problem(
                        reached.count, "", "a line past the head does not continue the log"
                    )
                    self.end = self.size
                return
            reached, settled = entry.head, settled or entry.kind in (ERASURE, ARCHIVED)
            if settled and not entry.more:
                self.head, self.end, settled = reached, offset + len(line), not busy


def head_content(path: str) -> bytes | None:
    """What a head file holds; None if there is none. The lock keeps a writer from being seen halfway."""
    try:
        with open(path, "rb", 0) as file:
            try:
                lock(file, shared=True)
                return file.read(1024)
            finally:
                unlock(file)
    except FileNotFoundError:
        return None


def _origin(file: IO[bytes], size: int) -> Head:
    """The head that the file's first entry follows."""
    _, line = next(lines_between(file, 0, size), (0, b""))
    return Head(entry.seq, entry.prev) if (entry := parse_entry(line)) else EMPTY
