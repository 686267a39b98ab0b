"""Logs among the servers, systems and tools that users really have."""

import importlib
import os
import shutil
import sys
import types
from contextlib import suppress
from pathlib import Path

import portalocker
import pytest

from tests.tracecore.logs import backends as logs
from tracecore import LogError, LogNotFound, keygen, open_log
from tracecore.support import files


def use(location, count=8):
    with open_log(location) as log:
        for n in range(count):  # more often than psycopg needs to prepare a statement
            log.append("note", {"text": "é\u2603"}, tags=["t"], time=1790000000.1234567 + n)
        log.erase([0])
        assert log.last("note").data == {"text": "é\u2603"}
        return log.verify()


def test_postgres_that_rounds_floats(postgres_url):
    logs.sql(postgres_url, f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET extra_float_digits = 0")
    assert use(postgres_url)["ok"]


def test_postgres_keeps_a_log_to_the_first_schema(postgres_url):
    use(postgres_url)
    logs.sql(postgres_url, 'CREATE SCHEMA "Second"')
    second = postgres_url + "?options=-csearch_path%3D%22Second%22,public"
    with pytest.raises(LogNotFound, match="schema public"):
        open_log(second, create=False)
    assert use(second, 2)["count"] == 3
    with open_log(postgres_url) as log:
        assert log.verify()["count"] == 9


def test_postgres_in_sql_ascii(postgres):
    import psycopg

    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute("CREATE DATABASE plain ENCODING 'SQL_ASCII' TEMPLATE template0")
    assert use(postgres.url("plain"))["ok"]


def test_postgres_behind_pgbouncer(pooled_url, tmp_path):
    assert logs.crowd(pooled_url, 3, 12) == 36
    public = keygen("pooled", tmp_path / "key")
    with open_log(pooled_url) as log:
        assert log.verify(seal=log.seal(tmp_path / "key"), public=public)["sealed"] == 36
    assert use(pooled_url)["ok"]


def test_the_query_of_a_sqlite_url(tmp_path):
    url = f"sqlite:///{tmp_path}/log.db"
    for query in ("mode=ro", "mode=rw", "immutable=1"):
        with pytest.raises(LogNotFound):
            open_log(f"{url}?{query}")
    with pytest.raises(ValueError, match="not 'mdoe'"):
        open_log(f"{url}?mdoe=ro")
    use(url)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for read_only in (f"{url}?mode=ro", f"sqlite:///file:{tmp_path}/log.db?mode=ro&uri=true"):
        with open_log(read_only) as log, pytest.raises(LogError, match="read-only"):
            assert log.verify()["ok"]
            log.append("note", 1)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def replace_all(folder):
    """What `git stash` and `git stash pop` do."""
    for file in folder.iterdir():
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content)


def rotate(folder):
    (log,) = (file for file in folder.iterdir() if file.name in ("log.db", "log.jsonl"))
    log.rename(log.with_suffix(".1"))


def truncate(folder):
    """What logrotate's `copytruncate` does."""
    (log,) = (file for file in folder.iterdir() if file.name in ("log.db", "log.jsonl"))
    os.truncate(log, 0)


def remove(folder):
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", ["log.jsonl", "log.db"])
@pytest.mark.parametrize("disturb", [replace_all, rotate, truncate, remove])
@pytest.mark.parametrize("during", [False, True], ids=["between", "during"])
def test_a_write_to_files_that_were_replaced_is_stored_or_refused(tmp_path, name, disturb, during):
    path, acknowledged = tmp_path / "logs" / name, None
    with open_log(path) as log, suppress(LogError):
        log.append("note", "before")
        during or disturb(path.parent)
        with log.transaction() as transaction:
            transaction.append("note", "after")
            during and disturb(path.parent)
        (acknowledged,) = transaction.entries
    if acknowledged:
        with open_log(path, create=False) as log:
            assert log.find(acknowledged.id) == acknowledged
    assert acknowledged or during or disturb is not replace_all


def test_a_log_knows_whose_it_is(location):
    with open_log(location, owner="corollary") as base, open_log(location, owner="solvi") as store:
        base.append("change", {})
        with pytest.raises(LogError, match="belief base of corollary's, so nothing was written"):
            store.append("ask", {})
        assert (store.owner(), store.head().count) == ("corollary", 1)


def test_macos_is_asked_to_flush_the_drive(tmp_path, monkeypatch):
    import fcntl

    asked = []
    monkeypatch.setattr(files, "sys", types.SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    monkeypatch.setattr(os, "fsync", lambda descriptor: pytest.fail("fsync stops at the drive's cache"))
    open_log(tmp_path / "log.jsonl").append("note", 1)
    assert set(asked) == {51}
    with open_log(tmp_path / "log.db") as log, log.backend.engine.connect() as db:
        assert db.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_windows_locks_speak_portalockers_language(tmp_path, monkeypatch):
    """Only the locker is another here: portalocker's own for POSIX, with the same flags and errors."""
    module = importlib.import_module("portalocker.portalocker")
    monkeypatch.setattr(module, "Win32Locker", module.FlockLocker, raising=False)
    locks = importlib.import_module("tracecore.support.windows_locks")
    with open(tmp_path / "lock", "wb") as one, open(tmp_path / "lock", "rb") as two:
        assert locks.lock(one, shared=True) and locks.lock(two, shared=True, wait=False)
        assert not locks.lock(one, wait=False)
        locks.unlock(two)
        assert locks.lock(one, wait=False) and not locks.lock(two, shared=True, wait=False)

        def broken(*_):
            raise portalocker.LockException("no")

        monkeypatch.setattr(module.FlockLocker, "lock", broken)
        with pytest.raises(OSError, match="cannot be locked"):
            locks.lock(two)
    needs = (Path(sys.modules["tracecore"].__file__).parents[2] / "pyproject.toml").read_text()
    assert "portalocker[win32]" in needs


@pytest.mark.parametrize("refusals", [2, 10**6])
def test_windows_waits_for_a_reader_before_it_replaces_a_file(tmp_path, monkeypatch, refusals):
    log, replace, left = open_log(tmp_path / "log.jsonl"), os.replace, iter(range(refusals))
    log.append("note", "secret")

    def as_on_windows(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(files, "READER_SECONDS", 5 if refusals == 2 else 0.05)
    monkeypatch.setattr(os, "replace", as_on_windows)
    try:
        log.erase([0])
    except LogError as error:
        assert "another program kept it open" in str(error)
    assert log.verify()["ok"] and log.count("note") == (refusals > 2)
