"""What is particular to logs in a database."""

import logging
import os
import traceback

import pytest
import sqlalchemy as sa

from tests.tracecore.logs import backends as logs
from tracecore import LogDamaged, LogError, LogNotFound, open_log

in_databases = pytest.mark.parametrize("location", ["sqlite", "postgres"], indirect=True)


@in_databases
def test_every_column_and_the_index_are_verified(location):
    changes = ["time = 1", "kind = 'x'", "more = 1", "more = 2", "prev = 'x'", "digest = 'x'", "hash = 'x'"]
    changes += ["salt = 'x'", "tags = ''", "body = NULL"]
    with open_log(location) as log:
        logs.fill(log, 25)
        logs.sql(
            location,
            *(
                f"UPDATE tracecore_entries SET {change} WHERE seq = {2 * n}"
                for n, change in enumerate(changes)
            ),
            "DELETE FROM tracecore_tags WHERE seq = 20",
            "INSERT INTO tracecore_tags VALUES ('x', 22)",
        )
        assert [problem.seq for problem in log.verify()["problems"]] == list(range(0, 24, 2))


@in_databases
@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM tracecore_head",
        "DROP TABLE tracecore_head",
        "UPDATE tracecore_head SET version = 2",
        "UPDATE tracecore_head SET count = 1",
        "UPDATE tracecore_head SET hash = 'x'",
    ],
)
def test_a_changed_head_is_reported_and_stops_appends(location, change):
    with open_log(location) as log:
        logs.fill(log, 2)
        logs.sql(location, change)
        with pytest.raises(LogError if "DROP" in change else LogDamaged):
            log.append("note", 1)
        assert not log.verify()["ok"]


@pytest.mark.parametrize(
    ("read", "index"),
    [
        (
            lambda log: list(log.entries(kind="note", tags=["n=1"])),
            "tracecore_tags_1 USING PRIMARY KEY (tag=?",
        ),
        (lambda log: list(log.entries(kind="note", since=1, until=2)), "ix_tracecore_entries_time"),
        (lambda log: list(log.entries(kind="note", since=2e9)), "ix_tracecore_entries_time"),
        (lambda log: log.last("note"), "ix_tracecore_entries_kind"),
        (lambda log: log.find(log.last().id), "ix_tracecore_entries_id"),
    ],
)
def test_queries_start_from_an_index(tmp_path, read, index):
    plans = []

    def explain(db, cursor, statement, parameters, *_):
        if statement.startswith("SELECT"):
            plans.append(cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall()[0][3])

    with open_log(tmp_path / "log.db") as log:
        logs.fill(log)
        sa.event.listen(log.backend.engine, "before_cursor_execute", explain)
        read(log)
    assert any(index in plan for plan in plans), plans


def test_other_files_are_left_alone(tmp_path):
    text, other = tmp_path / "text.db", str(tmp_path / "other.db")
    text.write_text("my notes, which are no database")
    with pytest.raises(LogError, match="not a database"):
        open_log(text)
    logs.sql(other, "CREATE TABLE mine (a)")
    with pytest.raises(LogNotFound):
        open_log(other, create=False)
    assert logs.sql(other, "PRAGMA journal_mode") == [("delete",)]


def test_sqlite_urls_and_odd_paths(tmp_path):
    with open_log(tmp_path / "new" / "a?b#c%20.db") as log, open_log(f"sqlite:///{tmp_path}/x.log") as by_url:
        logs.fill(log, 2)
        log.copy_to(by_url)
    with open_log(tmp_path / "x.log", backend="sqlite") as again, open_log("sqlite://") as passing:
        assert again.copy_to(passing).count == 2
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a?b#c%20.db"]


def test_passwords_reach_no_message_repr_or_log(postgres, postgres_url, caplog):
    caplog.set_level(logging.DEBUG)
    secret, shown = postgres.password, []
    in_query = postgres_url.replace(f":{secret}", "") + f"?password={secret}"
    for url in (postgres_url, in_query):
        with open_log(url) as log:
            logs.fill(log, 1)
            shown += [repr(log), log.location, repr(log.backend.engine)]
    broken = [
        postgres_url.replace(secret, secret + "-wrong"),
        postgres_url.replace(secret, f"x@{secret}"),
        postgres_url.replace(secret, f"x/@{secret}"),
        postgres_url.replace(f"@127.0.0.1:{postgres.port}", ""),
        postgres_url.replace(secret, f"x@{secret}?y"),
        in_query.replace(secret, f"x@{secret}"),
        postgres_url + "-unknown",
        in_query + "&unknown=1",
    ]
    for url in broken:
        with pytest.raises((LogError, ValueError)) as caught:
            open_log(url)
        shown += traceback.format_exception(caught.value)
    assert secret not in "".join(shown) + caplog.text


def test_a_forked_child_keeps_its_records_when_the_parent_closes(tmp_path):
    def child():
        own = open_log(tmp_path / "log.db")
        own.append("note", "before")
        turn.wait()
        turn.wait()
        own.append("note", "after")
        os._exit(0)

    log, turn = open_log(tmp_path / "log.db"), logs.forking.Barrier(2, timeout=30)
    log.append("note", "parent")
    process = logs.forking.Process(target=child)
    process.start()
    turn.wait()
    log.close()
    turn.wait()
    process.join()
    assert [entry.data for entry in log.entries()] == ["parent", "before", "after"]


def test_a_log_that_is_never_closed_ends_up_in_its_one_file(tmp_path):
    open_log(tmp_path / "log.db").append("note", 1)
    assert [path.name for path in tmp_path.iterdir()] == ["log.db"]


@in_databases
@pytest.mark.parametrize("table", ["tracecore_entries", "tracecore_tags"])
def test_a_dropped_table_is_damage(location, table):
    with open_log(location) as log:
        logs.fill(log, 2)
    logs.sql(location, f"DROP TABLE {table}")
    with open_log(location, create=False) as log:
        assert log.verify()["problems"] == [(0, "", f"the table {table} is gone")]


@pytest.mark.parametrize("change", ["body = CAST(x'ff41' AS TEXT)", "time = 'noon'"])
def test_a_value_of_the_wrong_kind_is_damage_at_its_position(tmp_path, change):
    with open_log(tmp_path / "log.db") as log:
        logs.fill(log, 3)
        logs.sql(log.location, f"UPDATE tracecore_entries SET {change} WHERE seq = 1")
        assert [problem.seq for problem in log.verify()["problems"]] == [1]
        assert {0, 2} <= {entry.seq for entry in log.entries(since=0, on_damage=id)}
