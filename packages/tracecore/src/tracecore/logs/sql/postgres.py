"""What is particular to PostgreSQL. Nothing here relies on a session, so a pooler may stand in between."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from ..chain import Entry
from ..errors import LogError, LogNotFound
from .backend import SQLBackend
from .tables import heads, rows, tree
from .urls import parse_url

CONNECT_SECONDS = 10
_SETUP_LOCK = int.from_bytes(b"tracecor", "big")
_SETTINGS = sa.text(
    "SELECT current_schema(), current_setting('search_path'), current_setting('synchronous_commit'), "
    "(SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
    f"WHERE pg_class.oid = to_regclass('{heads.name}'))"
)


class PostgresBackend(SQLBackend):
    """A log in the first schema on a PostgreSQL connection's search path."""

    # A time is read as its eight bytes. As text, `extra_float_digits` may round it, and then its hash fails.
    _all_rows = sa.select(*(sa.func.float8send(c).label(c.name) if c is rows.c.time else c for c in rows.c))

    def __init__(self, location: str, create: bool, read_only: bool) -> None:
        url = parse_url(location)
        # What follows a stray @ would be taken for the host, and shown.
        if location.split(":", 2)[-1].count("@") > 1 or "password=" in (url.password or ""):
            raise ValueError("this database URL has a stray '@'; write one in a password as %40")
        hidden = {
            key: values[-1] for key, values in url.normalized_query.items() if "password" in key.lower()
        }
        self._secrets = [secret for secret in (url.password, *hidden.values()) if secret]
        self._commits_early = False
        url = url.difference_update_query(hidden)
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": url.query.get("connect_timeout", CONNECT_SECONDS),
                "client_encoding": "utf8",  # or a SQL_ASCII database gives bytes for text
                "prepare_threshold": None,  # behind a pooler, the next transaction may get another session
                **hidden,
            },
            isolation_level="READ COMMITTED",  # a writer that waited must see its predecessor's work
            pool_pre_ping=True,
            max_overflow=-1,
            hide_parameters=True,
            use_native_hstore=False,
        )
        shown = url.render_as_string(hide_password=True)
        super().__init__(shown, shown, engine, create, read_only)

    def begin_write(self, db: sa.Connection) -> None:
        """Have the commit wait for the disk, even where the server is set not to."""
        if self._commits_early:
            db.exec_driver_sql("SET LOCAL synchronous_commit = on")

    def scrub(self) -> None:
        """Old row versions, the server's own log and its backups are beyond a client's reach."""

    def load_tree(self) -> bytes:
        """The one row of `tracecore_tree`."""
        try:
            with self._connect("read") as db:
                return (self._has(db, tree.name) and db.scalar(sa.select(tree.c.content))) or b""
        except LogError:  # such as a role that was granted the log's own tables only
            return b""

    def save_tree(self, content: bytes) -> None:
        """Replace that row."""
        with self._connect("write to") as db:
            self._begin_setup(db)
            tree.create(db, checkfirst=True)
            row = insert(tree).values(id=1, content=content)
            db.execute(
                row.on_conflict_do_update(index_elements=["id"], set_={"content": row.excluded.content})
            )
            db.commit()

    def _prepare(self, create: bool) -> None:
        with self._connect("open") as db:
            first, path, commit, visible = db.execute(_SETTINGS).one()
        # The default path begins with the user's own schema. Creating that one must not hide an older log.
        self.namespace = (path.startswith('"$user"') and visible) or first
        self._commits_early = commit == "off"
        self.identity = (
            f"{self.engine.url.set(query={})} {self.engine.url.query.get('host')} {self.namespace}"
        )
        self.engine.update_execution_options(schema_translate_map={None: self.namespace})
        try:
            super()._prepare(create)
        except LogNotFound as error:
            if visible is None:
                raise
            raise LogNotFound(
                f"{error}; for the one in the schema {visible}, put that first on search_path"
            ) from None

    def _entry(self, row: Sequence[Any]) -> Entry:
        return Entry(row[0], struct.unpack(">d", row[1])[0], *row[2:])

    def _begin_setup(self, db: sa.Connection) -> None:
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))

    def _begin_snapshot(self, db: sa.Connection) -> None:
        db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def _explain(self, error: BaseException) -> str:
        text = str(error).strip().partition("\n")[0]
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return f"{text}; check the server and the URL, then try again"
