"""Locks on open files. They end with the process, so a crash never leaves one behind."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

if sys.platform == "win32":
    from .windows_locks import lock as lock
    from .windows_locks import unlock as unlock
else:
    import fcntl

    def lock(file: IO[bytes], *, shared: bool = False, wait: bool = True) -> bool:
        """Take the lock, and say whether that worked. It can fail only if one does not `wait`."""
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True

    def unlock(file: IO[bytes]) -> None:
        """Let go of the lock, if it is held. Closing would not do if a forked child has the file open."""
        fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def exclusive(file: IO[bytes]) -> Iterator[None]:
    """Wait for the exclusive lock, and hold it for a block."""
    try:
        lock(file)
        yield
    finally:
        unlock(file)
