"""Choosing a log's backend from its location."""

from __future__ import annotations

import os

from .jsonl.backend import JSONLBackend
from .log import Log

_SCHEMES = {"sqlite": "sqlite", "postgres": "postgres", "postgresql": "postgres"}


def backend_of(location: str | os.PathLike[str]) -> str:
    """`"jsonl"`, `"sqlite"` or `"postgres"`: where `open_log` would keep this log."""
    text = os.fspath(location)
    if not text.strip():
        raise ValueError("the location of a log is empty; give a path or a database URL")
    scheme, separator, _ = text.strip().lower().partition("://")
    if not separator:
        # A URL mistyped, or folded by pathlib: a file of that name would show the password to everyone.
        folded = ":/" in scheme and scheme.partition(":/")[0].partition("+")[0] in _SCHEMES
        login = any(":" in name.rpartition("@")[0] for name in scheme.replace("\\", "/").split("/"))
        if folded or login or "password=" in scheme:
            raise ValueError(
                "a database is named by a URL with '://' in it, given as a string, not as a path"
            )
        return "sqlite" if scheme.endswith((".db", ".sqlite", ".sqlite3")) else "jsonl"
    if backend := _SCHEMES.get(scheme.partition("+")[0]):
        return backend
    shown = scheme.rpartition("@")[2]
    raise ValueError(f"unknown URL scheme {shown!r}: use a file path, sqlite:///PATH or postgresql://...")


def open_log(
    location: str | os.PathLike[str],
    *,
    create: bool = True,
    backend: str | None = None,
    read_only: bool = False,
    owner: str | None = None,
) -> Log:
    """Open the log at a path or URL, creating it and its folders unless `create` is false.

    `.db`, `.sqlite`, `.sqlite3` and `sqlite://` are SQLite, `postgresql://` is PostgreSQL, and any
    other path is JSON lines. `backend` says which kind of file a path is, whatever its suffix.
    A `read_only` log is never created and refuses writes, as does a SQLite URL with `?mode=ro`.
    An `owner`, `"solvi"` or `"corollary"`, is refused when it writes into a log that the other began.
    """
    text, found = os.fspath(location), backend_of(location)
    if backend not in (None, found) and ("://" in text or backend not in ("jsonl", "sqlite")):
        raise ValueError(f"this location names a {found} log, not a {backend} one")
    if "://" not in text:
        text = os.path.expanduser(text)
    create = create and not read_only
    if (backend or found) == "jsonl":
        return Log(JSONLBackend(text, create, read_only), owner)
    try:
        if found == "postgres":
            from .sql.postgres import PostgresBackend

            return Log(PostgresBackend(text, create, read_only), owner)
        from .sql.sqlite import SQLiteBackend

        return Log(SQLiteBackend(text, create, read_only), owner)
    except ModuleNotFoundError as error:
        needs = 'sqlalchemy "psycopg[binary]"' if found == "postgres" else "sqlalchemy"
        message = f"a log in a database needs {error.name}, which is missing: pip install {needs}"
        raise ModuleNotFoundError(message, name=error.name) from error
