"""Locking a JSON lines log, clearing up after a crash, and writing to it."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from ...support.files import append_whole, is_at, may_write, replace, sync, sync_name
from ...support.locks import lock, unlock
from ..backend import Backend, Change, Writer
from ..chain import EMPTY, Head
from ..errors import damaged, replaced
from .files import Files
from .lines import entry_line, head_line, lines_between, parse_entry
from .tail import Tail


class JSONLWriter(Writer):
    """One turn at writing. The entries go to disk first, and then the head is moved on."""

    def __init__(self, backend: Backend, files: Files) -> None:
        self._backend, self._files = backend, files
        self._lock: IO[bytes] | None = None
        self._file: IO[bytes] | None = None
        self._head, self._size = EMPTY, 0

    def acquire(self) -> Head:
        """Become the only writer; raise `LogDamaged` if the log does not end at its head."""
        with self._files.errors("write to"):
            if not may_write(os.path.dirname(self._files.path)):  # only some writes need it; refuse all alike
                raise PermissionError(errno.EACCES, "its folder is read-only")
            while self._lock is None or not is_at(self._lock, self._files.lock):  # replaced while we waited
                self.release()
                self._lock = self._files.open(".lock", "ab", 0)
                lock(self._lock)
            self._file = self._files.open("", "a+b", 0)
            self._head = self._recover(self._file)
            self._size = self._file.seek(0, os.SEEK_END)
        return self._head

    def write(self, change: Change) -> None:
        """Make the change, which is on disk when this returns."""
        assert self._file is not None
        with self._files.errors("write to"):
            self._check_in_place(self._size)
            if change.erased or change.keep is not None or not isinstance(change.entries, list):
                set_head = self._rewrite(self._file, change)
            else:
                set_head = self._head_setter(change.entries[-1].head)
                lines = b"".join(map(entry_line, change.entries))
                append_whole(self._file, lines)
                self._check_in_place(self._size + len(lines))
        with suppress(OSError):  # the entries are safe by now, and a head left behind is rolled forward
            set_head()

    def release(self) -> None:
        """Close the files, and with that let go of the lock."""
        if self._file:
            self._file.close()
        if self._lock and not self._lock.closed:
            unlock(self._lock)
            self._lock.close()
        self._lock = None

    def _check_in_place(self, size: int) -> None:
        """Git and log rotation take no lock. A write to a file that they replaced would be lost."""
        assert self._lock is not None and self._file is not None
        in_place = is_at(self._lock, self._files.lock) and is_at(self._file, self._files.path)
        if not in_place or os.fstat(self._file.fileno()).st_size != size:
            raise replaced(self._files.location)

    def _recover(self, file: IO[bytes]) -> Head:
        """Make the file end at its head, with a newline, or refuse."""
        reader = io.BufferedReader(io.FileIO(file.fileno(), closefd=False))
        tail = Tail(reader, self._files.head)
        if tail.problem:
            raise damaged(self._files.location, tail.problem)
        assert tail.head is not None
        if leftover := [line for _, line in lines_between(reader, tail.end, tail.size)]:
            with self._files.open(".torn", "ab") as torn:
                torn.writelines([*leftover, b"\n"])
                sync(torn)
            self._backend.set_aside += 1
        if tail.end < tail.size:
            file.truncate(tail.end)
        file.seek(max(tail.end - 1, 0))
        if tail.end and file.read(1) != b"\n":
            file.write(b"\n")
        if tail.head != tail.recorded:
            sync(file)
            self._head_setter(tail.head)()
        return tail.head

    def _rewrite(self, file: IO[bytes], change: Change) -> Callable[[], None]:
        """Put a whole new file in the log's place, so that a crash leaves the old one or the new."""
        path = self._files.path
        try:
            with self._files.open(".new", "wb") as new:
                joint, head = self._write_anew(new, change)
                sync(new)
            self._check_in_place(self._size)
            if change.keep is not None:  # the head on disk must name a point that both files have
                self._head_setter(joint, durable=True)()
            set_head = self._head_setter(head)
            file.close()
            replace(path + ".new", path)
        finally:
            self._files.remove(".new")
        sync_name(path)
        return set_head

    def _write_anew(self, new: IO[bytes], change: Change) -> tuple[Head, Head]:
        """Write what is kept and what is added. Gives the heads where the two meet and at the end."""
        with open(self._files.path, "rb") as old:
            for line in old:
                entry = parse_entry(line)
                if entry is None:
                    new.write(line)
                elif change.keep is None or entry.seq in change.keep:
                    new.write(entry_line(entry.erased()) if entry.seq in change.erased else line)
        joint, head = None, self._head
        for entry in change.entries:
            new.write(entry_line(entry))
            joint, head = joint or Head(entry.seq, entry.prev), entry.head
        return joint or head, head

    def _head_setter(self, head: Head, durable: bool = False) -> Callable[[], None]:
        """The last step of a write. What could fail in it is done now, before the log is touched."""
        line, path = head_line(head), self._files.head

        def overwrite() -> None:
            with open(path, "r+b", 0) as file:
                try:
                    lock(file)
                    file.write(line)
                finally:
                    unlock(file)

        def put_in_place() -> None:
            replace(path + ".new", path)
            sync_name(path)

        # One write within one sector cannot tear, and takes a third of the time of a new file.
        if not durable and may_write(path) and os.path.getsize(path) == len(line):
            return overwrite
        with self._files.open(".head.new", "wb") as file:
            file.write(line)
            sync(file)
        return put_in_place
