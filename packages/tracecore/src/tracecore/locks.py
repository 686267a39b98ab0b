"""Locks on open files. They end with the process, so a crash never leaves one behind."""

from __future__ import annotations

import sys
from typing import IO

if sys.platform == "win32":
    import portalocker

    def lock(file: IO[bytes]) -> None:
        """Wait for the exclusive lock."""
        portalocker.lock(file, portalocker.LOCK_EX)

    def try_share(file: IO[bytes]) -> bool:
        """Take a shared lock, unless the exclusive one is held."""
        try:
            portalocker.lock(file, portalocker.LOCK_SH | portalocker.LOCK_NB)
        except portalocker.LockException:
            return False
        return True

    def unlock(file: IO[bytes]) -> None:
        """Give the lock up."""
        portalocker.unlock(file)

else:
    # The lock that portalocker takes here, without the cost of importing it.
    import fcntl

    def lock(file: IO[bytes]) -> None:
        """Wait for the exclusive lock."""
        fcntl.flock(file, fcntl.LOCK_EX)

    def try_share(file: IO[bytes]) -> bool:
        """Take a shared lock, unless the exclusive one is held."""
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def unlock(file: IO[bytes]) -> None:
        """Give the lock up, even if a forked child still has the file open."""
        fcntl.flock(file, fcntl.LOCK_UN)
