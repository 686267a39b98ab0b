"""A log in a file of JSON lines, with its head in a second file beside it."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import IO

from ..support.files import CHECK_FOLDER, append_whole, may_write, open_like, sync, sync_name
from ..support.locks import exclusive, shared_if_free
from .chain import Entry, Head
from .lines import entry_line, head_line, lines_before, lines_between, parse_entry
from .log import Filter, Log, LogError, LogNotFound, Reading, Writer
from .tail import Tail


class JSONLLog(Log):
    """A log in `path`, beside `path.head`, `path.lock` and, after a crash, `path.torn`."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = True) -> None:
        super().__init__(os.fspath(path))
        self.path = os.path.realpath(path)  # every name of one file must lead to one lock
        self._head_path = self.path + ".head"
        if os.path.isdir(self.path):
            raise LogError(f"{self.location} is a folder; name a file in it, such as log.jsonl")
        if not (os.path.exists(self.path) or os.path.exists(self._head_path)):
            if not create:
                raise LogNotFound(f"there is no log at {self.location}")
            with self._errors("create"):
                os.makedirs(os.path.dirname(self.path), exist_ok=True)
            with self._lock():
                pass

    @contextmanager
    def _read(self, wanted: Filter, reverse: bool) -> Iterator[Reading]:
        with ExitStack() as stack:
            with self._errors("read"):
                file, tail = self._open_committed(stack)
            problems = [tail.problem] if tail.problem else []
            yield Reading(tail.head, self._scan(file, tail.end, wanted.start, reverse), problems)

    def _snapshot(self) -> AbstractContextManager[Reading]:
        return self._read(Filter(), reverse=False)  # committed bytes never change: erasure makes a new file

    def _open_committed(self, stack: ExitStack) -> tuple[IO[bytes], Tail]:
        while True:
            with ExitStack() as locked:
                busy = False
                with suppress(FileNotFoundError, PermissionError):
                    lock_file = locked.enter_context(open(self.path + ".lock", "rb", 0))
                    busy = not locked.enter_context(shared_if_free(lock_file))
                try:
                    file = stack.enter_context(open(self.path, "rb"))
                except FileNotFoundError:
                    return io.BytesIO(), Tail(io.BytesIO(), self._head_path)
                tail = Tail(file, self._head_path, busy)
                if os.path.samestat(os.fstat(file.fileno()), os.stat(self.path)):  # else just rewritten
                    return file, tail

    def _scan(self, file: IO[bytes], end: int, start: int, reverse: bool) -> Iterator[Entry | None]:
        with self._errors("read"):
            begin = 0
            if reverse or start:
                for offset, line in lines_before(file, end):
                    if (entry := parse_entry(line)) and entry.seq < start:
                        begin = offset + len(line)
                        break
                    if reverse:
                        yield entry
            if not reverse:
                for _, line in lines_between(file, begin, end):
                    yield parse_entry(line)

    @contextmanager
    def _lock(self) -> Iterator[Writer]:
        with ExitStack() as stack:
            with self._errors("write to"):
                if not may_write(os.path.dirname(self.path)):  # only some writes need it; refuse all alike
                    raise PermissionError(errno.EACCES, "its folder is read-only")
                lock_file = stack.enter_context(self._open(".lock", "ab", 0))
                stack.enter_context(exclusive(lock_file))
                file = stack.enter_context(self._open("", "a+b", 0))
                head = self._recover(file)
            yield Writer(head, partial(self._write, file, head))

    def _recover(self, file: IO[bytes]) -> Head:
        """Make the file end at its head, with a newline, or refuse."""
        reader = io.BufferedReader(io.FileIO(file.fileno(), closefd=False))
        tail = Tail(reader, self._head_path)
        if tail.problem:
            raise self._damaged(tail.problem)
        assert tail.head is not None
        if leftover := [line for _, line in lines_between(reader, tail.end, tail.size)]:
            with self._open(".torn", "ab") as torn:
                torn.writelines([*leftover, b"\n"])
                sync(torn)
            self.set_aside += 1
        if tail.end < tail.size:
            file.truncate(tail.end)
        file.seek(max(tail.end - 1, 0))
        if tail.end and file.read(1) != b"\n":
            file.write(b"\n")
        if tail.head != tail.recorded:
            sync(file)
            self._head_setter(tail.head)()
        return tail.head

    def _write(self, file: IO[bytes], head: Head, entries: Iterable[Entry], erased: Collection[int]) -> None:
        with self._errors("write to"):
            if erased or not isinstance(entries, list):
                set_head = self._rewrite(file, head, entries, erased)
            else:
                set_head = self._head_setter(entries[-1].head)
                append_whole(file, b"".join(map(entry_line, entries)))
        with suppress(OSError):  # the entries are safe by now, and a head left behind is rolled forward
            set_head()

    def _rewrite(
        self, file: IO[bytes], head: Head, entries: Iterable[Entry], erased: Collection[int]
    ) -> Callable[[], None]:
        """Put a whole new file in the log's place, so that a crash leaves the old one or the new."""
        file.close()
        try:
            with open(self.path, "rb") as old, self._open(".new", "wb") as new:
                for line in old:
                    entry = parse_entry(line)
                    new.write(entry_line(entry.erased()) if entry and entry.seq in erased else line)
                for entry in entries:
                    new.write(entry_line(entry))
                    head = entry.head
                sync(new)
            set_head = self._head_setter(head)
            os.replace(self.path + ".new", self.path)
        finally:
            self._remove(".new")
        sync_name(self.path)
        return set_head

    def _scrub(self) -> None:
        with self._lock(), self._errors("remove the leftovers of"):
            self._remove(".torn")
            self._remove(".new")

    def _head_setter(self, head: Head) -> Callable[[], None]:
        """The last step of a write. What could fail in it is done now, before the log is touched."""
        line, path = head_line(head), self._head_path

        def overwrite() -> None:
            with open(path, "r+b", 0) as file, exclusive(file):
                file.write(line)

        def replace() -> None:
            os.replace(path + ".new", path)
            sync_name(self.path)

        # One write within one sector cannot tear, and takes a third of the time of a new file.
        if may_write(path) and os.path.getsize(path) == len(line):
            return overwrite
        with self._open(".head.new", "wb") as file:
            file.write(line)
            sync(file)
        return replace

    def _open(self, suffix: str, mode: str, buffering: int = -1) -> IO[bytes]:
        return open_like(self.path, self.path + suffix, mode, buffering)

    def _remove(self, suffix: str) -> None:
        with suppress(FileNotFoundError):
            os.remove(self.path + suffix)

    @contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except LogError:
            raise
        except OSError as cause:
            error = LogError(
                f"cannot {action} {self.location}: {cause.strerror or cause}. What it held is unchanged; "
                + CHECK_FOLDER
            )
            error.errno = cause.errno
            raise error from cause
