"""The functions of `locks` on Windows, which has no `flock`.

portalocker's default locker has no shared locks of its own and gives up waiting after ten seconds, so this
uses its `Win32Locker`, which needs its `win32` extra. None of portalocker's errors is an `OSError`.
"""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from portalocker import AlreadyLocked, LockException, LockFlags


def lock(file: IO[bytes], *, shared: bool = False, wait: bool = True) -> bool:
    """Take the lock, and say whether that worked. It can fail only if one does not `wait`."""
    flags = LockFlags.SHARED if shared else LockFlags.EXCLUSIVE
    try:
        _locker().lock(file, flags if wait else flags | LockFlags.NON_BLOCKING)
    except LockException as error:
        if isinstance(error, AlreadyLocked) and not wait:
            return False
        raise OSError(f"it cannot be locked ({error})") from error
    return True


def unlock(file: IO[bytes]) -> None:
    """Let go of the lock, if it is held."""
    with suppress(LockException):  # closing the file lets go of it in any case
        _locker().unlock(file)


def _locker() -> Any:
    return import_module("portalocker.portalocker").Win32Locker()  # the class exists on Windows alone
