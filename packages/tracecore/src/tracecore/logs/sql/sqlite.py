"""What is particular to SQLite: its URLs, its files, and clearing erased data out of them."""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast

import sqlalchemy as sa

from ...support.files import CHECK_FOLDER, PRIVATE, may_write, read_cache, write_cache
from ..errors import LogError, LogNotFound, replaced
from .backend import SQLBackend
from .sqlite_connection import Connection, connect
from .urls import parse_url

BUSY_SECONDS = 60  # how long SQLite waits for another writer
_MEMORY = ":memory:"
_MODES = ("ro", "rw", "rwc", "memory")
# These tune a driver's connections, which the log manages itself.
_HARMLESS = {"uri", "cache", "check_same_thread", "isolation_level", "detect_types", "cached_statements"}


class _Address(NamedTuple):
    path: str
    mode: str = "rwc"
    immutable: bool = False
    timeout: float | None = None


class SQLiteBackend(SQLBackend):
    """A log in a SQLite file, with a write-ahead log so that readers never wait."""

    def __init__(self, location: str, create: bool, read_only: bool) -> None:
        name, mode, immutable, timeout = _address(location) if "://" in location else _Address(location)
        read_only = read_only or immutable or mode == "ro"
        create = create and mode != "rw" and not read_only
        if _MEMORY in (name, f":{mode}:"):  # a real one would be private to each connection
            self._folder = TemporaryDirectory()
            name, create = os.path.join(self._folder.name, "log.db"), True
        self.path = Path(name).expanduser().resolve()
        self._timeout = BUSY_SECONDS if timeout is None else timeout
        if not os.path.exists(self.path):
            if not create:
                raise LogNotFound(f"there is no log at {location}")
            self._create(location)
        # Without write access the file is read as it lies, so no connection may outlive a reading.
        pool: dict[str, Any] = {"poolclass": sa.NullPool}
        if may_write(self.path) and may_write(self.path.parent):
            pool = {"poolclass": sa.QueuePool, "max_overflow": -1}
        creator = partial(connect, self.path, read_only and not create, immutable, self._timeout)
        engine = sa.create_engine("sqlite://", creator=creator, **pool)
        sa.event.listen(engine, "checkout", partial(_check_files, location))
        super().__init__(location, str(self.path), engine, create, read_only)

    def commit(self, db: sa.Connection) -> None:
        """Commit, and acknowledge that only if it went into the files that are at the path."""
        connection = cast(Connection, db.connection.dbapi_connection)
        if connection.in_place():
            db.commit()
        if not connection.in_place() or connection.in_transaction:
            raise replaced(self.location)

    def scrub(self) -> None:
        """Rebuild the file: `secure_delete` zeroes what is freed, but not the copies that moved rows left."""
        with self._connect("clear the erased data (erase it again to finish) from") as db:
            db.exec_driver_sql("VACUUM")
            busy = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        if busy:
            raise LogError(
                f"the erasure is recorded, but a reader of {self.location} keeps the old data in its files; "
                "erase it again once that reader is done"
            )

    def shrink(self) -> None:
        """Rebuilding the file gives its free pages back."""
        self.scrub()

    def load_tree(self) -> bytes:
        """The content of `PATH.tree`. In a table, it would make sealing wait for writers."""
        return read_cache(f"{self.path}.tree")

    def save_tree(self, content: bytes) -> None:
        """Replace `PATH.tree`."""
        write_cache(str(self.path), f"{self.path}.tree", content)

    def _create(self, location: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Closing the file in any other way would drop this process's SQLite locks on it.
            sqlite3.connect(self.path).close()
        except (OSError, sqlite3.Error) as error:
            raise LogError(f"cannot create {location}: {error}; {CHECK_FOLDER}") from error
        with suppress(OSError):
            self.path.chmod(PRIVATE)

    def _prepare(self, create: bool) -> None:
        super()._prepare(create)
        with self._connect("open"):  # so that the connection notes the files of a database made just now
            pass

    def _begin_setup(self, db: sa.Connection) -> None:
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                db.exec_driver_sql("PRAGMA journal_mode = WAL").close()
                break
            except sa.exc.OperationalError as error:  # this one statement does not wait by itself
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        db.exec_driver_sql("BEGIN IMMEDIATE")

    def _begin_snapshot(self, db: sa.Connection) -> None:
        db.exec_driver_sql("BEGIN")

    def _explain(self, error: BaseException) -> str:
        if "locked" in str(error):
            return f"another writer held it for {self._timeout:g} s; try again once that one is done"
        if not self.path.exists():
            return "its file was moved or removed; put it back, or open the log again to begin a new one"
        if any(word in str(error) for word in ("disk is full", "I/O", "readonly", "unable to open")):
            return f"{error}; {CHECK_FOLDER}"
        return str(error)


def _check_files(location: str, connection: Connection, *_: object) -> None:
    """As a connection leaves the pool: have it opened anew if its files were replaced."""
    if connection.parted_from_wal():  # the file now at the path may be one that this WAL does not fit
        raise replaced(location)
    if not connection.in_place():
        raise sa.exc.DisconnectionError


def _address(location: str) -> _Address:
    url = parse_url(location)
    if url.host or url.username or url.password:
        raise ValueError(
            "a SQLite URL has no host: write sqlite:///PATH, with three slashes, or just the path"
        )
    query = {key.lower(): values[-1].strip().lower() for key, values in url.normalized_query.items()}
    if unknown := query.keys() - {"mode", "immutable", "timeout"} - _HARMLESS:
        raise ValueError(f"a SQLite URL takes mode, immutable and timeout, not {min(unknown)!r}")
    if (mode := query.get("mode", "rwc")) not in _MODES:
        raise ValueError(f"the mode of a SQLite URL is one of {', '.join(_MODES)}, not {mode!r}")
    timeout = query.get("timeout")
    if timeout is not None and not timeout.replace(".", "", 1).isdecimal():
        raise ValueError(f"the timeout of a SQLite URL is a number of seconds, not {timeout!r}")
    path, on = url.database or _MEMORY, ("1", "true", "yes", "on")
    # The released version took `file:` for part of the name, and a log that it made there still opens.
    if query.get("uri") in on and not os.path.exists(path):
        path = path.removeprefix("file:")
    return _Address(path, mode, query.get("immutable") in on, None if timeout is None else float(timeout))
