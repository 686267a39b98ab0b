"""What can go wrong with a log."""

from __future__ import annotations

from .chain import Problem


class LogError(OSError):
    """A log cannot be read or written."""


class LogNotFound(LogError, FileNotFoundError):
    """There is no log at the place given, and none was to be created."""


class LogDamaged(LogError):
    """A log is not as it was written, and going on would hide or spread that."""


class AlreadyWriting(LogError, RuntimeError):
    """This thread holds the log's lock already, so waiting for it would never end."""


def damaged(location: str, problem: Problem) -> LogDamaged:
    """The error that refuses to go on past a problem."""
    return LogDamaged(
        f"{location} is damaged at entry {problem.seq}: {problem.reason}. Nothing was changed; "
        "verify it to see all the damage, then restore it from a backup or salvage what is sound"
    )


def replaced(location: str) -> LogError:
    """The error for a write that would go, or went, into files that are no longer the log's."""
    return LogError(
        f"the files of {location} were moved or replaced while it was open (by git, a restore or a log "
        "rotation), so this call cannot be relied on; open the log again, and look before you repeat a write"
    )
