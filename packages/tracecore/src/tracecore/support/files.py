"""Opening and writing files so that they stay private and survive a crash."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from typing import IO

PRIVATE = 0o600  # records hold their inputs, so a new log is for its owner alone
READER_SECONDS = 10 if sys.platform == "win32" else 0  # only there does a reader keep a file in its place
CHECK_FOLDER = "check the free space and the permissions of its folder, then try again"


def open_like(model: str, path: str, mode: str, buffering: int = -1) -> IO[bytes]:
    """Open a file for writing, giving it the permissions and owner of `model` where that is allowed."""

    def opener(path: str, flags: int) -> int:
        descriptor = os.open(path, flags, PRIVATE)
        if path != model and os.name == "posix":
            with suppress(OSError):
                wanted, own = os.stat(model), os.fstat(descriptor)
                if wanted.st_mode != own.st_mode:
                    os.fchmod(descriptor, wanted.st_mode & 0o666 | PRIVATE)
                if (wanted.st_uid, wanted.st_gid) != (own.st_uid, own.st_gid):
                    os.fchown(descriptor, wanted.st_uid if os.geteuid() == 0 else -1, wanted.st_gid)
        return descriptor

    return open(path, mode, buffering, opener=opener)


def write_atomically(path: str | os.PathLike[str], *content: bytes) -> None:
    """Replace a file, or the one it links to, keeping its mode. Whatever interrupts this, it stays whole."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(target).st_mode)
            file.writelines(content)
            sync(file)
        replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            os.remove(draft)


def read_cache(path: str) -> bytes:
    """The content of a file that can be made again; empty if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def write_cache(model: str, path: str, content: bytes) -> None:
    """Write a file whose readers check it, with the permissions of `model`."""
    with open_like(model, path, "wb") as file:
        file.write(content)


def replace(source: str, target: str) -> None:
    """`os.replace`, which on Windows has to wait until no reader has the target open."""
    deadline = time.monotonic() + READER_SECONDS
    while True:
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if not READER_SECONDS:
                raise
            if time.monotonic() > deadline:
                reason = f"another program kept it open for {READER_SECONDS} s, or it is read-only"
                raise PermissionError(error.errno, reason, target) from error
            time.sleep(0.02)


def is_at(file: IO[bytes], path: str) -> bool:
    """Does this path still lead to the file that is open?"""
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except FileNotFoundError:
        return False


def may_write(path: str | os.PathLike[str]) -> bool:
    """Does this file or folder exist, and may this process write to it?"""
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def append_whole(file: IO[bytes], data: bytes) -> None:
    """Add all of `data` to an unbuffered file, or none."""
    end, rest = file.seek(0, os.SEEK_END), memoryview(data)
    try:
        while rest:
            rest = rest[file.write(rest) :]
        sync(file)
    except BaseException:
        file.truncate(end)
        raise


def sync(file: IO[bytes]) -> None:
    """Wait until the file is on disk."""
    file.flush()
    _to_disk(file.fileno())


def sync_name(path: str) -> None:
    """Wait until the folder's entry for a new or renamed file is on disk."""
    if os.name == "posix":
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            _to_disk(folder)
        finally:
            os.close(folder)


def _to_disk(descriptor: int) -> None:
    if sys.platform == "darwin":  # there, fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # not every file system can do it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
