"""Opening and writing files so that they stay private and survive a crash."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import IO

PRIVATE = 0o600  # records hold their inputs, so a new log is for its owner alone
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


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file, or the one it links to, keeping its mode. Whatever interrupts this, it stays whole."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(target).st_mode)
            file.write(content)
            sync(file)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            os.remove(draft)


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
    os.fsync(file.fileno())


def sync_name(path: str) -> None:
    """Wait until the folder's entry for a new or renamed file is on disk."""
    if os.name == "posix":
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
