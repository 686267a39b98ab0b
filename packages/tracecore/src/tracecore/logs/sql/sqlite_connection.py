"""Connections to SQLite that notice when their files are moved or replaced.

SQLite keeps a database, its write-ahead log (WAL) and the WAL's index open, and goes on writing to them after
git or a log rotation has put other files in their place. So a connection remembers which three it opened.
"""

from __future__ import annotations

import os
import sqlite3
import weakref
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

from ...support.files import may_write
from ..errors import LogError, replaced
from .backend import close_idle


class Inodes(NamedTuple):
    """Which files lie at a database's three names. One that is missing is None, as is an empty database."""

    database: int | None
    wal: int | None
    shm: int | None


def inodes_at(path: Path) -> Inodes:
    """The files that lie there now."""
    found: list[int | None] = []
    for suffix in ("", "-wal", "-shm"):
        try:
            status = os.stat(f"{path}{suffix}")
            found.append(status.st_ino if suffix or status.st_size else None)
        except OSError:
            found.append(None)
    return Inodes(*found)


class Connection(sqlite3.Connection):
    """A connection that is listed in `_open` for as long as it may hold locks."""

    path: Path
    opened = Inodes(None, None, None)

    def in_place(self) -> bool:
        """Are the files that this connection opened still the ones at the path?"""
        if (now := inodes_at(self.path)) == self.opened:
            return True
        if any(then not in (None, found) for then, found in zip(self.opened, now, strict=True)):
            return False
        self.opened = now  # a new database has got its files
        return True

    def parted_from_wal(self) -> bool:
        """Has the database gone from its place, while the WAL with its latest writes is still there?"""
        now = inodes_at(self.path)
        return now.wal is not None and now.wal == self.opened.wal and now.database != self.opened.database

    def rescue(self) -> None:
        """If the database was moved away from its WAL, as a rotation does, write the WAL into it."""
        if self.parted_from_wal() and inodes_at(self.path).database is None:
            with suppress(sqlite3.Error):
                self.rollback()
                self.execute("PRAGMA wal_checkpoint(FULL)").close()

    def close(self) -> None:
        """Close, without harm to files that are no longer this connection's."""
        witness = None
        if self in _open and not self.in_place():
            self.rescue()
            now = inodes_at(self.path)
            if now.database == self.opened.database and now.wal not in (None, self.opened.wal):
                # The last connection to close copies its WAL into the database and deletes the WAL by name,
                # which is now another's. A read-only connection cannot do that, so let one be the last.
                with suppress(sqlite3.Error):
                    witness = sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)
                    witness.execute("PRAGMA schema_version").close()
        super().close()
        if witness:
            witness.close()
        _open.discard(self)


_open: weakref.WeakSet[Connection] = weakref.WeakSet()
# Idle connections are closed before a fork. One in use is not, and SQLite then takes no locks on
# that file in the child, where records would be acknowledged and lost.
_inherited: set[Connection] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.update(_open))


def connect(path: Path, read_only: bool, immutable: bool, timeout: float) -> Connection:
    """A connection whose commits wait for the disk. One that is `read_only` changes no file."""
    if any(db.path == path for db in _inherited):
        raise LogError(
            f"cannot use {path} in this process, which was forked while the log was being read or written; "
            'start processes before the threads that use it, or with the "spawn" method'
        )
    # A process has one index of the WAL for each database, so a new connection would share a stale one.
    if _has_stale(path):
        close_idle()
        if _has_stale(path):
            raise replaced(str(path))
    uri = f"{path.as_uri()}?{'immutable=1' if immutable else _mode(path, read_only)}"
    db = sqlite3.connect(uri, timeout=timeout, check_same_thread=False, uri=True, factory=Connection)
    db.path = path
    _open.add(db)
    db.text_factory = methodcaller("decode", "utf-8", "replace")  # so a damaged row can be named
    try:
        # On macOS only `fullfsync` gets past the drive's cache. The last statement opens the WAL.
        db.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; "
            f"PRAGMA query_only = {int(read_only)}; PRAGMA schema_version"
        )
        db.opened = inodes_at(path)
    except BaseException:
        db.close()
        raise
    return db


def _has_stale(path: Path) -> bool:
    database = inodes_at(path).database
    return any(db.path == path and db.opened.database == database and not db.in_place() for db in list(_open))


def _mode(path: Path, read_only: bool) -> str:
    has_wal = os.path.exists(f"{path}-wal")
    if not (has_wal or (may_write(path) and may_write(path.parent))):
        return "immutable=1"  # or SQLite would need, or leave behind, a WAL that the owner cannot write to
    # Only a connection that may write removes the empty WAL that it made itself.
    return "mode=ro" if read_only and has_wal else "mode=rw"
