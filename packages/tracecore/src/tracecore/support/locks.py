"""Locks on open files. They end with the process, so a crash never leaves one behind."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

if sys.platform == "win32":
    import portalocker

    _Busy = portalocker.LockException
    _lock, _unlock = portalocker.lock, portalocker.unlock
    _EXCLUSIVE, _SHARED_IF_FREE = portalocker.LOCK_EX, portalocker.LOCK_SH | portalocker.LOCK_NB
else:
    # The lock that portalocker takes here, without the cost of importing it.
    import fcntl

    _Busy = BlockingIOError
    _lock = fcntl.flock
    _EXCLUSIVE, _SHARED_IF_FREE = fcntl.LOCK_EX, fcntl.LOCK_SH | fcntl.LOCK_NB

    def _unlock(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_UN)  # closing would not do if a forked child has the file open


@contextmanager
def exclusive(file: IO[bytes]) -> Iterator[None]:
    """Wait for the exclusive lock, and hold it for a block."""
    _lock(file, _EXCLUSIVE)
    try:
        yield
    finally:
        _unlock(file)


@contextmanager
def shared_if_free(file: IO[bytes]) -> Iterator[bool]:
    """Hold a shared lock for a block, unless another holds the exclusive one. Gives whether it was had."""
    try:
        _lock(file, _SHARED_IF_FREE)
        free = True
    except _Busy:
        free = False
    try:
        yield free
    finally:
        if free:
            _unlock(file)
