"""What is particular to SQLite and to PostgreSQL: connecting, isolation, errors and scrubbing."""

from __future__ import annotations

import os
import sqlite3
import time
import weakref
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy as sa

from ..support.files import CHECK_FOLDER, PRIVATE, may_write
from .log import LogError, LogNotFound
from .sql import SQLLog

BUSY_SECONDS = 60  # how long SQLite waits for another writer
CONNECT_SECONDS = 10
_SETUP_LOCK = int.from_bytes(b"tracecor", "big")


class _Connection(sqlite3.Connection):
    """A connection that is listed in `_open` for as long as it may hold locks."""

    def close(self) -> None:
        super().close()
        _open.pop(self, None)


_open: weakref.WeakKeyDictionary[_Connection, Path] = weakref.WeakKeyDictionary()
# Idle connections are closed before a fork. One in use is not, and SQLite then takes no locks on
# that file in the child, where records would be acknowledged and lost.
_inherited: dict[_Connection, Path] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.update(_open))


class SQLiteLog(SQLLog):
    """A log in a SQLite file, with a write-ahead log so that readers never wait."""

    def __init__(self, location: str, *, create: bool = True) -> None:
        path = _sqlite_path(location) if "://" in location else location
        if path == ":memory:":  # a real one would be private to each connection
            self._folder = TemporaryDirectory()
            path, create = os.path.join(self._folder.name, "log.db"), True
        self.path = Path(path).expanduser().resolve()
        if not os.path.exists(self.path):
            if not create:
                raise LogNotFound(f"there is no log at {location}")
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                # Closing the file in any other way would drop this process's SQLite locks on it.
                sqlite3.connect(self.path).close()
            except (OSError, sqlite3.Error) as error:
                raise LogError(f"cannot create {location}: {error}; {CHECK_FOLDER}") from error
            with suppress(OSError):
                self.path.chmod(PRIVATE)
        # Without write access the file is read as it lies, so no connection may outlive a reading.
        pool: dict[str, Any] = {"poolclass": sa.NullPool}
        if may_write(self.path.parent):
            pool = {"poolclass": sa.QueuePool, "max_overflow": -1}
        engine = sa.create_engine("sqlite://", creator=partial(_connect_sqlite, self.path), **pool)
        super().__init__(location, engine, create)

    def _begin_setup(self, db: sa.Connection) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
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
            return f"another writer held it for {BUSY_SECONDS} s; try again once that one is done"
        if any(word in str(error) for word in ("disk is full", "I/O", "readonly", "unable to open")):
            return f"{error}; {CHECK_FOLDER}"
        return str(error)

    def _scrub(self) -> None:
        # secure_delete zeroes what is freed, but not the copies that moving rows between pages left.
        with self._connect("clear the erased data (erase it again to finish) from") as db:
            db.exec_driver_sql("VACUUM")
            busy = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        if busy:
            raise LogError(
                f"the erasure is recorded, but a reader of {self.location} keeps the old data in its files; "
                "erase it again once that reader is done"
            )


class PostgresLog(SQLLog):
    """A log in the first schema on a PostgreSQL connection's search path."""

    def __init__(self, location: str, *, create: bool = True) -> None:
        url = _parse(location)
        # What follows a stray @ would be taken for the host, and shown.
        if location.split(":", 2)[-1].count("@") > 1 or "password=" in (url.password or ""):
            raise ValueError("this database URL has a stray '@'; write one in a password as %40")
        hidden = {
            key: values[-1] for key, values in url.normalized_query.items() if "password" in key.lower()
        }
        self._secrets = [secret for secret in (url.password, *hidden.values()) if secret]
        url = url.difference_update_query(hidden)
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": url.query.get("connect_timeout", CONNECT_SECONDS), **hidden},
            isolation_level="READ COMMITTED",  # a writer that waited must see its predecessor's work
            pool_pre_ping=True,
            max_overflow=-1,
            hide_parameters=True,
        )
        super().__init__(url.render_as_string(hide_password=True), engine, create)

    def _begin_setup(self, db: sa.Connection) -> None:
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))

    def _begin_snapshot(self, db: sa.Connection) -> None:
        db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def _explain(self, error: BaseException) -> str:
        text = str(error).strip().partition("\n")[0]
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return f"{text}; check the server and the URL, then try again"

    def _scrub(self) -> None:
        """Old row versions, the server's own log and its backups are beyond a client's reach."""


def _sqlite_path(location: str) -> str:
    url = _parse(location)
    if url.host or url.username or url.password:
        raise ValueError(
            "a SQLite URL has no host: write sqlite:///PATH, with three slashes, or just the path"
        )
    return url.database or ":memory:"


def _connect_sqlite(path: Path) -> sqlite3.Connection:
    if path in _inherited.values():
        raise LogError(
            f"cannot use {path} in this process, which was forked while the log was being read or written; "
            'start processes before the threads that use it, or with the "spawn" method'
        )
    frozen = not may_write(path.parent) and not os.path.exists(f"{path}-wal")
    uri = path.as_uri() + ("?immutable=1" if frozen else "?mode=rw")
    db = sqlite3.connect(uri, timeout=BUSY_SECONDS, check_same_thread=False, uri=True, factory=_Connection)
    _open[db] = path
    db.text_factory = partial(str, encoding="utf-8", errors="replace")  # so a damaged row can be named
    try:
        db.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
    except BaseException:
        db.close()
        raise
    return db


def _parse(location: str) -> sa.URL:
    scheme, _, rest = location.strip().partition("://")
    with suppress(ValueError, sa.exc.ArgumentError):  # their messages quote the password
        return sa.make_url(f"{scheme.lower()}://{rest}")
    raise ValueError(
        "this database URL cannot be read; write it as postgresql://USER:PASSWORD@HOST:PORT/NAME"
    )
