"""The files of a JSON lines log."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from ...support.files import CHECK_FOLDER, open_like
from ..errors import LogError


class Files:
    """`path`, and beside it `.head`, `.lock`, `.tree` once it is sealed and `.torn` after a crash."""

    def __init__(self, location: str) -> None:
        self.location = location
        self.path = os.path.realpath(location)  # every name of one file must lead to one lock
        self.head, self.lock = self.path + ".head", self.path + ".lock"

    def open(self, suffix: str, mode: str, buffering: int = -1) -> IO[bytes]:
        """Open one of the files for writing. It gets the permissions of the log."""
        return open_like(self.path, self.path + suffix, mode, buffering)

    def remove(self, suffix: str) -> None:
        """Remove one of the files, if it is there."""
        with suppress(FileNotFoundError):
            os.remove(self.path + suffix)

    @contextmanager
    def errors(self, action: str) -> Iterator[None]:
        """Turn the system's errors into ones that name the log and say what to do."""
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
