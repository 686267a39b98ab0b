"""A log in a file of JSON lines, with its head in a second file beside it."""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import IO

from .chain import EMPTY, ERASURE, Entry, Head, Problem, end_problem
from .lines import entry_line, head_line, lines_before, lines_between, parse_entry, parse_head
from .locks import lock, try_share, unlock
from .log import PRIVATE, Filter, Log, LogError, LogNotFound, Reading, Writer


class Tail:
    """Where a log file really ends, found by reading back to the entry that its head names.

    Whole batches past the head count: a crash came before the head was replaced. An unfinished
    batch or line past `end` is a crash's leftover. Anything else there is a `problem`.
    """

    def __init__(self, file: IO[bytes], head_path: str, busy: bool = False) -> None:
        try:
            with open(head_path, "rb") as head_file:
                content: bytes | None = head_file.read(1024)
        except FileNotFoundError:
            content = None
        self.size = self.end = file.seek(0, os.SEEK_END)
        self.head = self.recorded = None if content is None else parse_head(content)
        self.problem: Problem | None = None
        if self.head is not None:
            if self._find_head(file, self.head):
                self._roll_forward(file, self.head, busy)
        elif content is not None:
            self.problem = Problem(0, "", f"the head in {head_path} was edited, or is of a newer release")
        elif self.size:
            self.problem = Problem(0, "", f"the head file {head_path} is lost, or this file is not a log")
        else:
            self.head, self.end = EMPTY, 0

    def _find_head(self, file: IO[bytes], head: Head) -> bool:
        found, end = EMPTY, 0
        for offset, line in lines_before(file, self.size if head.count else 0):
            if (entry := parse_entry(line)) and entry.seq < head.count:
                found, end = entry.head, offset + len(line)
                break
        if found == head:
            self.end = end
        else:
            self.problem = end_problem(found, head)
        return found == head

    def _roll_forward(self, file: IO[bytes], reached: Head, busy: bool) -> None:
        # A running writer may yet take an append back, but never an erasure: that came as a whole file.
        settled = not busy
        for offset, line in lines_between(file, self.end, self.size):
            entry = parse_entry(line)
            if entry is None or (entry.seq, entry.prev) != reached or entry.fault():
                if not busy and (line.endswith(b"\n") or (entry and not entry.fault())):
                    self.problem = Problem(
                        reached.count, "", "a line past the head does not continue the log"
                    )
                    self.end = self.size
                return
            reached, settled = entry.head, settled or entry.kind == ERASURE
            if settled and not entry.more:
                self.head, self.end, settled = reached, offset + len(line), not busy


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
                    if not (busy := not try_share(lock_file)):
                        locked.callback(unlock, lock_file)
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
                lock_file = stack.enter_context(self._open(".lock", "ab", 0))
                lock(lock_file)
                stack.callback(unlock, lock_file)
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
                _sync(torn)
            self.set_aside += 1
        if tail.end < tail.size:
            file.truncate(tail.end)
        file.seek(max(tail.end - 1, 0))
        if tail.end and file.read(1) != b"\n":
            file.write(b"\n")
        if tail.head != tail.recorded:
            _sync(file)
            self._stage_head(tail.head)
            os.replace(self._head_path + ".new", self._head_path)
            self._sync_folder()
        return tail.head

    def _write(self, file: IO[bytes], head: Head, entries: Iterable[Entry], erased: Collection[int]) -> None:
        with self._errors("write to"):
            if erased or not isinstance(entries, list):
                self._rewrite(file, head, entries, erased)
            else:
                self._append(file, entries)
        with suppress(OSError):  # the entries are safe by now, and a head left behind is rolled forward
            os.replace(self._head_path + ".new", self._head_path)

    def _append(self, file: IO[bytes], entries: list[Entry]) -> None:
        self._stage_head(entries[-1].head)
        end = file.seek(0, os.SEEK_END)
        try:
            data = memoryview(b"".join(map(entry_line, entries)))
            while data:
                data = data[file.write(data) :]
            _sync(file)
        except BaseException:
            file.truncate(end)
            raise

    def _rewrite(
        self, file: IO[bytes], head: Head, entries: Iterable[Entry], erased: Collection[int]
    ) -> None:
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
                _sync(new)
            self._stage_head(head)
            os.replace(self.path + ".new", self.path)
        finally:
            self._remove(".new")
        self._sync_folder()

    def _scrub(self) -> None:
        with self._lock(), self._errors("remove the leftovers of"):
            self._remove(".torn")
            self._remove(".new")

    def _stage_head(self, head: Head) -> None:
        with self._open(".head.new", "wb") as file:
            file.write(head_line(head))
            _sync(file)

    def _open(self, suffix: str, mode: str, buffering: int = -1) -> IO[bytes]:
        """Open one of the log's files. A new one gets the log's permissions and owner."""

        def opener(path: str, flags: int) -> int:
            descriptor = os.open(path, flags, PRIVATE)
            if suffix and os.name == "posix":
                with suppress(OSError):
                    log, own = os.stat(self.path), os.fstat(descriptor)
                    if log.st_mode != own.st_mode:
                        os.fchmod(descriptor, log.st_mode & 0o666 | PRIVATE)
                    if (log.st_uid, log.st_gid) != (own.st_uid, own.st_gid):
                        os.fchown(descriptor, log.st_uid if os.geteuid() == 0 else -1, log.st_gid)
            return descriptor

        return open(self.path + suffix, mode, buffering, opener=opener)

    def _remove(self, suffix: str) -> None:
        with suppress(FileNotFoundError):
            os.remove(self.path + suffix)

    def _sync_folder(self) -> None:
        if os.name == "posix":
            folder = os.open(os.path.dirname(self.path), os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    @contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except LogError:
            raise
        except OSError as cause:
            error = LogError(
                f"cannot {action} {self.location}: {cause.strerror or cause}. What it held is unchanged; "
                "check the free space and the permissions of its folder, then try again"
            )
            error.errno = cause.errno
            raise error from cause


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
