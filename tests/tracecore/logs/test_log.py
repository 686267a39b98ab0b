"""The conformance suite: what a log does, on every backend."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.tracecore.logs import backends as logs
from tracecore import ERASURE, Head, LogDamaged, LogError, LogNotFound, backend_of, open_log


@pytest.fixture
def log(location):
    with open_log(location) as log:
        yield log


def positions(report):
    return [seq for seq, _, _ in report["problems"]]


def test_a_new_log_is_empty_and_sound(location):
    with pytest.raises(LogNotFound):
        open_log(location, create=False)
    open_log(location).close()
    with open_log(location, create=False) as log:
        assert (log.head(), list(log.entries()), log.last()) == ((0, ""), [], None)
        assert log.verify() == {"ok": True, "count": 0, "head": {"count": 0, "hash": ""}, "problems": []}


def test_entries_come_back_as_written(log, location):
    values = [None, {"z": 1.0, "a": [1e-10, 2**70]}, "\0\n\u2028é😀\ud800", 0, "x" * 50_000]
    times = [0, -0.0, 1e22, 1798198577.8040757, -5.5]
    written = [log.append("note", value, time=time) for value, time in zip(values, times, strict=True)]
    with open_log(location) as again:
        assert list(again.entries()) == written
        assert [(entry.data, entry.time) for entry in again.entries()] == list(
            zip(values, times, strict=True)
        )
        assert again.head() == Head(5, written[-1].hash)
        assert again.verify()["ok"]


def test_filters_equal_a_plain_scan(log):
    with log.transaction() as transaction:
        for n in range(600):
            transaction.append("ab"[n % 2], n, tags=[f"three={n % 3}", f"five={n % 5}"], time=n * 7 % 100)
    choices = [0, 299, 600], [None, "a"], [(), ["three=0", "five=1"]], [(None, None), (10, 20)], [False, True]
    for start, kind, tags, (since, until), reverse in itertools.product(*choices):
        expected = [
            n
            for n in range(start, 600)
            if (not kind or n % 2 == 0)
            and (not tags or n % 15 == 6)
            and (not since or 10 <= n * 7 % 100 < 20)
        ]
        found = log.entries(start, kind=kind, tags=tags, since=since, until=until, reverse=reverse)
        assert [entry.data for entry in found] == (expected[::-1] if reverse else expected)
    entry = transaction.entries[77]
    assert log.find(entry.id) == log.find(entry.hash) == entry
    assert (log.last("a").seq, log.last("c"), log.count("b")) == (598, None, 300)
    for unknown in ("", "0" * 16, entry.id[:8], entry.id + "x", "\0'"):
        with pytest.raises(KeyError, match="no record"):
            log.find(unknown)


def test_a_transaction_is_all_or_nothing_and_blocks_no_reader(log, location):
    logs.fill(log, 2)
    with pytest.raises(ZeroDivisionError), log.transaction() as transaction:
        assert transaction.append("note", 1) == 2
        transaction.erase([0])
        with open_log(location) as reader:
            assert reader.verify()["count"] == len(list(log.entries())) == 2
        with pytest.raises(RuntimeError, match="already open"):
            log.append("note", 2)
        raise ZeroDivisionError
    assert [entry.data["n"] for entry in log.entries()] == [0, 1]
    assert log.append("note", 1).seq == 2


def test_bad_entries_are_refused(log):
    for kind in ("", 'a"b', "é", ERASURE):
        with pytest.raises(ValueError, match="kind"):
            log.append(kind, 1)
    with pytest.raises(ValueError, match="finite"):
        log.append("note", 1, time=float("nan"))
    with pytest.raises(ValueError, match="JSON"):
        log.append("note", float("inf"))
    assert log.head().count == 0


def test_a_reading_ends_though_the_log_grows(log):
    logs.fill(log, 3)
    for entry in log.entries():
        log.append("echo", entry.seq)
    assert log.head().count == 6


def test_a_reader_overtaken_by_an_erasure_sees_all_of_that_step_or_none(log):
    with log.transaction() as transaction:
        for n in range(300):
            transaction.append("note", n)
    reading = log.entries()
    next(reading)
    with log.transaction() as transaction:
        transaction.erase([0, 299])
        transaction.append("note", "instead")
    rest = [entry.data for entry in reading][298:]
    assert rest in ([299], [None, {"erased": [0, 299], "reason": ""}, "instead"])


def test_processes_lose_nothing(location):
    assert logs.crowd(location, writers=4, appends=40) == 160


def test_threads_and_forks_may_share_one_object(log):
    logs.fill(log, 1)
    logs.in_processes(*[lambda: logs.fill(log, 5)] * 2)
    threads = [threading.Thread(target=logs.fill, args=(log, 5)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert log.verify()["ok"] and log.head().count == 31


def test_verifying_beside_a_writer_raises_no_false_alarm(log, location):
    def write():
        for _ in range(12):
            log.erase([logs.fill(log, 2)[0].seq])

    writer = logs.forking.Process(target=write)
    writer.start()
    while writer.is_alive():
        assert log.verify()["problems"] == []
        writer.join(0.002)
    assert (writer.exitcode, log.head().count) == (0, 36)


@pytest.mark.parametrize("damage", [logs.edit, logs.delete, logs.swap, logs.cut, logs.blank])
@pytest.mark.parametrize("last", [False, True])
def test_damage_is_reported_at_its_position_even_after_an_append(log, location, damage, last):
    logs.fill(log)
    seq = 5 - (damage is logs.swap) if last else 0
    damage(location, seq)
    for _ in range(2):
        report = log.verify()
        assert not report["ok"]
        assert positions(report)[0] == seq and set(positions(report)) <= {seq, seq + 1}
        with pytest.raises(LogDamaged):
            list(log.entries())
        with contextlib.suppress(LogDamaged):
            log.append("note", "one more")


def test_a_cut_log_refuses_an_append(log, location):
    logs.fill(log)
    logs.cut(location, 4)
    with pytest.raises(LogDamaged, match="entry 4: the log is shorter than its head"):
        log.append("note", 1)


def test_a_reader_may_be_told_of_damage_and_go_on(log, location):
    edited = logs.fill(log)[2]
    logs.edit(location, 2)
    for filters in ({}, {"kind": "note"}, {"reverse": True}):
        told = []
        assert len(list(log.entries(on_damage=told.append, **filters))) == 6
        assert [problem[:2] for problem in told] == [(2, edited.id)]
    with pytest.raises(LogDamaged, match="entry 2"):
        log.find(edited.id)


def test_only_an_anchor_exposes_a_rewrite(log, tmp_path):
    with open_log(tmp_path / "original.jsonl") as original:
        anchor = logs.fill(original, 3)[-1].head
    own = logs.fill(log, 4)[2].head
    assert log.verify()["ok"]
    for form in (own, own._asdict(), f"3:{own.hash.upper()}", (0, "")):
        assert log.verify(form)["ok"]
    assert positions(log.verify(anchor)) == [2]
    assert positions(log.verify((9, own.hash))) == [4]
    for bad in ("3", "x:y", {"count": 1}, (-1, "a"), (3, ""), 7):
        with pytest.raises(ValueError, match="not an anchor"):
            log.verify(bad)


def test_erasure_keeps_the_chain(log):
    written = logs.fill(log, 3)
    with log.transaction() as transaction:
        transaction.append("note", "instead")
        assert transaction.erase([2, 0], "asked for") == [0, 2]
    entries = list(log.entries())
    assert entries[:3] == [written[0].erased(), written[1], written[2].erased()]
    assert (entries[4].kind, entries[4].data) == (ERASURE, {"erased": [0, 2], "reason": "asked for"})
    assert log.verify(written[2].head)["ok"]
    assert (log.count("note"), list(log.entries(tags=["n=0"]))) == (2, [])
    assert [entry.seq for entry in log.entries(2)] == [2, 3, 4]
    assert (log.erase([0]), log.head().count) == ([], 5)
    with pytest.raises(ValueError, match="records an erasure"):
        log.erase([4])
    with pytest.raises(KeyError, match="no entry 5"):
        log.erase([5])


def test_a_copy_keeps_every_hash_there_and_back(log, tmp_path):
    source, back = open_log(tmp_path / "source.jsonl"), open_log(tmp_path / "back.jsonl")
    with source.transaction() as transaction:
        for n in range(1100):
            transaction.append("note", n, tags=[f"n={n % 7}"])
    source.erase([3])
    steps = []
    assert source.copy_to(log, progress=lambda *step: steps.append(step)) == source.head()
    assert steps == [(1000, 1101), (1101, 1101)]
    assert log.verify() == source.verify()
    assert list(log.entries(tags=["n=3"])) == list(source.entries(tags=["n=3"]))
    log.copy_to(back)
    assert (tmp_path / "back.jsonl").read_bytes() == (tmp_path / "source.jsonl").read_bytes()
    with pytest.raises(LogError, match="already holds records"):
        source.copy_to(log)


def test_a_damaged_log_is_not_copied(log, tmp_path):
    source = open_log(tmp_path / "source.jsonl")
    logs.fill(source)
    logs.edit(source.location, 4)
    with pytest.raises(LogDamaged, match="entry 4"):
        source.copy_to(log)
    assert log.verify()["ok"] and log.head().count == 0


@pytest.mark.parametrize(
    ("place", "backend"),
    [
        ("a/b.jsonl", "jsonl"),
        ("b.db.txt", "jsonl"),
        ("B.SQLITE3", "sqlite"),
        ("sqlite:///b.log", "sqlite"),
        ("postgres://host/b.db", "postgres"),
        ("postgresql+psycopg://host/b", "postgres"),
    ],
)
def test_the_location_picks_the_backend(place, backend):
    assert backend_of(place) == backend


@pytest.mark.parametrize(
    "place",
    [
        *("", "mysql://me:hush@host/b", "postgresql:/me:hush@host/b", "host=a password=hush"),
        *("postgresql//me:hush@host/b", "postgresql:me:hush@host/b", "me:hush@host/b"),
    ],
)
def test_a_bad_location_is_refused_without_its_password(place):
    with pytest.raises(ValueError) as caught:
        open_log(place)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("place", ["sqlite://log.db", "sqlite://data/log.db", "sqlite://me:hush@/log.db"])
def test_a_sqlite_url_with_a_slash_too_few_is_refused(place):
    with pytest.raises(ValueError, match="sqlite:///PATH") as caught:
        open_log(place)
    assert "hush" not in str(caught.value)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("writing", [False, True])
def test_a_fork_beside_a_busy_thread_loses_nothing(log, location, writing):
    refused = backend_of(location) == "sqlite"
    turn = threading.Barrier(2, timeout=30)

    def pause(*_):
        turn.wait()
        turn.wait()

    def work():
        if not writing:
            log.verify(progress=pause)
            return
        with log.transaction():
            pause()

    def child():
        with ThreadPoolExecutor(1) as pool:  # its thread may get the id of the busy one
            error = pool.submit(log.append, "note", None).exception()
        assert isinstance(error, LogError) and "forked" in str(error) if refused else error is None

    thread, process = threading.Thread(target=work), logs.forking.Process(target=child)
    thread.start()
    turn.wait()
    process.start()
    turn.wait()
    thread.join()
    process.join()
    assert process.exitcode == 0
    logs.in_processes(lambda: logs.fill(log, 1))  # a later fork is not affected
    assert log.verify()["ok"] and log.head().count == 2 - refused
