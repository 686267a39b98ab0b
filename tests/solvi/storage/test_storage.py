import itertools
import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from enum import Enum

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi import Answer, Catalog, JSONLStorage, PostgresStorage, Question, SQLiteStorage, System
from solvi.search import SearchRun, search
from solvi.storage import DamagedRecordWarning, open_storage
from solvi.storage.query import epoch
from solvi.storage.summary import MAX_BUCKETS, Timeline
from tests.tracecore.logs import backends as logs
from tracecore import EncodeError, LogDamaged, LogNotFound


@dataclass
class Guest:
    name: str
    since: date


class Extra(Enum):
    TEA = "tea"


class Forecaster:
    model_id = "forecast-1"
    version = 3


def booking(closing=17, **options):
    cat = Catalog()

    @cat.fn
    def end(start, length):
        return start + length

    @cat.check(hard=True, then={"book": "no"})
    def in_hours(end):
        return end <= closing

    @cat.rule("book")
    def book(length):
        return length <= 3

    @cat.fn(model=Forecaster())
    def thirst(guest: Guest):
        return len(guest.name)

    @cat.rule("extras")
    def extras(thirst):
        return ["tea", "cake"][:thirst]

    questions = [
        Question("book", "Book it?", Answer.yes_no(), requires=["in_hours"]),
        Question("extras", "Which extras?", Answer.multi(["tea", "cake"])),
    ]
    return System(cat, questions, **options)


STATES = [
    {"start": 9, "length": 2, "guest": Guest("Al", date(2020, 1, 2))},  # yes; tea and cake
    {"start": 16, "length": 2},  # forced no; abstains
    {"start": 9, "length": 5, "guest": Guest("B", date(2021, 3, 4))},  # no; tea
    {"start": "nine", "length": 1, "guest": Guest("", date(2022, 5, 6))},  # abstains; nothing
]


@pytest.fixture
def system(location):
    with open_storage(location, clock=itertools.count(100, 100).__next__) as store:
        yield booking(storage=store)


@pytest.fixture
def ids(system):
    return [system.ask(state).stored_id for state in STATES]


def test_a_decision_comes_back_whole(system, location):
    store = system.storage
    assert store and len(store) == 0 and store.last() is None
    assert store.head() == {"count": 0, "hash": ""}
    response = system.ask(STATES[0], store=False)
    meta = {"who": "me", "paid": Decimal("1.10")}
    stored_id = store.save(response, meta)
    assert response.stored_id == stored_id

    with open_storage(location, system) as again:
        record, (stored,) = again.record(stored_id), again
        assert json.loads(json.dumps(record)) == record == stored.data
        assert record["response"] == response.to_dict()
        assert record["answers"] == {"book": ["yes", 1.0, "ok"], "extras": [["tea", "cake"], 1.0, "ok"]}
        assert (record["kind"], record["seq"], record["time"], record["prev"]) == ("ask", 0, 100, "")
        assert (record["id"], record["init_hash"]) == (record["hash"][:16], response.trace.init_hash)
        assert (record["catalog"], record["safeguards"]) == (system.fingerprint()["catalog"], [])
        assert [model["id"] for model in record["models"]] == ["forecast-1"]
        assert (stored.meta, stored.answers) == (meta, {"book": "yes", "extras": ("tea", "cake")})
        loaded = again.get(stored_id)
        assert (loaded.stored_id, loaded.trace.init) == (stored_id, STATES[0])
        assert loaded.trace.replay(system)["ok"]
        head = {"count": 1, "hash": record["hash"]}
        assert again.verify(head) == {"ok": True, "count": 1, "head": head, "legacy": 0, "problems": []}
        for read in (again.get, again.record):
            with pytest.raises(KeyError, match="no record"):
                read("0" * 16)


def test_queries(system, ids):
    model = system.storage.record(ids[0])["models"][0]
    for filters, expected in [
        ({}, [0, 1, 2, 3]),
        ({"question": "book"}, [0, 1, 2, 3]),
        ({"question": "other"}, []),
        ({"answer": True}, [0]),
        ({"question": "book", "answer": False}, [1, 2]),
        ({"answer": None}, [1, 3]),
        ({"question": "book", "answer": None}, [3]),
        ({"question": "extras", "answer": "no"}, []),
        ({"answer": {"cake", "tea"}}, [0]),
        ({"answer": Extra.TEA}, [2]),
        ({"answer": []}, [3]),
        ({"status": "forced"}, [1]),
        ({"answer": "no", "status": "ok"}, [2]),
        ({"answer": "no", "status": "abstain"}, []),
        ({"safeguard": "hard_check"}, [1, 3]),
        ({"safeguard": "hard_check", "question": "extras"}, []),
        *(({"model": name}, [0, 2, 3]) for name in model.values()),
        ({"since": 200, "until": 400}, [1, 2]),
        ({"since": "1970-01-01T00:05:00Z", "answer": "no"}, [2]),
        ({"until": date(2000, 1, 1)}, [0, 1, 2, 3]),
        ({"since": date(2000, 1, 1)}, []),
        ({"catalog_fp": system.fingerprint()["catalog"]}, [0, 1, 2, 3]),
        ({"catalog_fp": "other"}, []),
    ]:
        assert [stored.id for stored in system.storage.query(**filters)] == [ids[n] for n in expected], (
            filters
        )
    assert system.storage.last().id == ids[-1]


def test_a_batch_is_all_or_nothing(system):
    store, response = system.storage, system.ask(STATES[0], store=False)
    with pytest.raises(TypeError, match="saves the Response"):
        store.save_many([response, {"book": "yes"}])
    with pytest.raises(EncodeError, match="meta"):
        store.save(response, {"lock": object()})
    assert (len(store), response.stored_id) == (0, None)
    ids = store.save_many(system.ask(state, store=False) for state in STATES)
    assert [stored.id for stored in store] == ids and store.save_many([]) == []


def test_replay_all_lists_failures_only(system, ids):
    steps = []
    assert system.storage.replay_all(system, progress=lambda *step: steps.append(step)) == []
    assert steps == [(0, 4), (4, 4)]
    (failure,) = system.storage.replay_all(booking(closing=20))
    assert list(failure) == ["id", "seq", "time", "mismatches", "models", "catalog", "kinds", "summary"]
    assert (failure["id"], failure["time"], failure["summary"]) == (
        ids[1],
        200,
        "data intact, catalog changed",
    )
    assert system.storage.replay_all(booking(closing=20), answer="yes") == []


@pytest.mark.parametrize(
    ("old", "new"), [('"meta":null', '"meta":1'), ('"start":16', '"start":15'), (",", ";")]
)
def test_an_edited_record_is_never_read_in_silence(system, ids, location, old, new):
    store = system.storage
    logs.edit(location, 1, old, new)
    assert [problem.seq for problem in store.verify()["problems"]] == [1]
    (failure,) = store.replay_all(system)
    assert (failure["seq"], failure["summary"][:12]) == (1, "data damaged")
    with pytest.warns(DamagedRecordWarning, match="record 1"):
        assert [stored.seq for stored in store if not stored.problem] == [0, 2, 3]
    told = []
    list(store.iter(on_damage=told.append))
    assert [problem.seq for problem in told] == [1]
    report = store.report(format="data")
    assert (report["decisions"], report["damaged"]) == (3, 1)
    if new != ";":
        with pytest.warns(DamagedRecordWarning, match="edited"):
            store.get(ids[1])


def test_saving_to_a_cut_log_raises(system, ids, location):
    logs.cut(location, 3)
    with pytest.raises(LogDamaged, match="shorter than its head"):
        system.ask(STATES[0])
    assert [problem.seq for problem in system.storage.verify()["problems"]] == [3]


def test_a_search_is_stored_beside_its_winner_and_erased_with_it(system):
    store = system.storage
    runs = [search(system, {"length": 2}, "book", [9, 16, 15], into="start", objective="end") for _ in "ab"]
    search(system, {"length": 2}, "book", [16], into="start")
    assert (len(store), store.head()["count"], store.verify()["count"]) == (2, 5, 5)
    assert store.report(format="data")["decisions"] == len(store.query()) == 2
    first, second, empty = store.iter(kind="search")
    assert SearchRun.from_dict(first.data["run"], system).best == 15
    assert first.response().trace.init == {"length": 2, "start": 15}
    with pytest.raises(KeyError, match="no decision"):
        empty.response()

    winner = runs[0].response.stored_id
    assert store.erase(winner, "asked for") == [winner, first.id]
    assert store.erase(winner) == []
    assert (len(store), list(store.iter(kind="search"))) == (1, [second, empty])
    assert store.verify()["ok"] and store.replay_all(system) == []
    assert store.record(winner)["erased"] and list(store.iter(kind=None))[-1].data["reason"] == "asked for"
    with pytest.raises(KeyError, match="was erased"):
        store.get(winner)


def test_the_report_counts(system, ids):
    data = system.storage.report(format="data", examples=1)
    assert json.loads(json.dumps(data)) == data
    assert (data["decisions"], data["first"], data["last"]) == (4, 100, 400)
    assert (data["models"], data["safeguards"]) == ({"forecast-1": 3}, {"hard_check": 2})
    book = data["questions"]["book"]
    assert list(book["answers"].items()) == [("no", 2), ("yes", 1), ("(abstained)", 1)]
    assert (book["asked"], book["status"]) == (4, {"ok": 2, "forced": 1, "abstain": 1})
    assert book["examples"]["answers"] == {"yes": ids[:1], "no": ids[1:2], "(abstained)": ids[3:]}
    starts = [
        start for start, n in zip(data["timeline"]["starts"], book["over_time"]["no"], strict=True) if n
    ]
    assert (data["timeline"]["width"], starts) == (15, [195, 300])
    extras = system.storage.report(since=200, question="extras", format="data")
    assert (list(extras["questions"]), extras["safeguards"]) == (["extras"], {})
    assert extras["questions"]["extras"]["answers"] == {"(abstained)": 1, "tea": 1, "(none)": 1}
    assert all(ids[0] in system.storage.report(format=format) for format in ("md", "html"))
    assert system.storage.report(since=999, format="data")["timeline"]["starts"] == []
    with pytest.raises(ValueError, match="format"):
        system.storage.report(format="pdf")


@given(st.lists(st.integers(-(10**10), 10**10) | st.floats(0, 5000), min_size=1))
def test_a_widening_timeline_equals_counting_afresh(times):
    timeline = Timeline()
    for time in times:
        timeline.reach(time)
        timeline.add("q", "yes", time)
    expected = [sum(time // timeline.width == bucket for time in times) for bucket in timeline.buckets()]
    assert timeline.series("q", "yes") == expected
    assert sum(expected) == len(times) and len(expected) <= MAX_BUCKETS


def test_moments_as_users_write_them():
    noon = datetime(2026, 3, 1, 12, tzinfo=timezone.utc)
    for form in (noon, "2026-03-01T12:00Z", " 2026-03-01 13:00:00.0+0100 ", "1772366400", 1772366400):
        assert epoch(form, "since") == noon.timestamp()
    for form in (date(2026, 3, 1), datetime(2026, 3, 1), "2026-03-01", "20260301"):
        assert epoch(form, "since") == datetime(2026, 3, 1).timestamp()
    for form in ("yesterday", "01/03/2026", "2026", "2026-13-01", "", True, float("nan")):
        with pytest.raises(ValueError, match="since must be a date"):
            epoch(form, "since")


def test_opening(tmp_path):
    with pytest.raises(LogNotFound):
        open_storage(tmp_path / "a" / "x.jsonl", create=False)
    assert not (tmp_path / "a").exists()
    assert type(open_storage(tmp_path / "a" / "b" / "x.log")) is JSONLStorage
    with open_storage(tmp_path / "c" / "x.sqlite") as store, SQLiteStorage(tmp_path / "plain") as plain:
        assert type(store) is SQLiteStorage and open_storage(store) is store
        assert plain.head()["count"] == 0 and (tmp_path / "plain").read_bytes().startswith(b"SQLite")
    with pytest.raises(ValueError, match="unknown URL scheme 'redis'"):
        open_storage("redis://localhost")
    with pytest.raises(ValueError, match="not a postgres one"):
        PostgresStorage(tmp_path / "x.jsonl")
    with pytest.raises(TypeError, match="storage must be"):
        open_storage(3)


def test_a_lost_head_does_not_stop_a_replay_that_shows_progress(tmp_path):
    system = booking(storage=tmp_path / "x.jsonl")
    system.ask(STATES[0])
    (tmp_path / "x.jsonl.head").unlink()
    (failure,) = system.storage.replay_all(system, progress=lambda done, total: None)
    assert "is lost" in failure["summary"]


def test_a_half_written_line_is_set_aside(tmp_path):
    system = booking(storage=tmp_path / "x.jsonl")
    system.ask(STATES[0])
    with open(tmp_path / "x.jsonl", "a") as file:
        file.write('{"v":1,"seq":1,"ti')
    assert system.storage.verify()["ok"] and not system.storage.set_aside
    system.ask(STATES[1])
    assert system.storage.verify()["ok"] and (system.storage.set_aside, len(system.storage)) == (1, 2)


def test_saving_to_json_lines_imports_nothing_heavy(tmp_path):
    script = """
import sys
before = set(sys.modules)
from solvi import Answer, Catalog, Question, System
system = System(Catalog(), [Question("q", "?", Answer.yes_no())], storage="x.jsonl")
assert system.ask({}).stored_id == system.storage.last().id
heavy = "dataclasses pathlib tempfile secrets logging inspect sqlalchemy portalocker pydantic".split()
print(sorted((set(sys.modules) - before) & set(heavy)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"


@pytest.mark.parametrize("tamper", [logs.delete, logs.blank, logs.swap])
def test_a_pass_over_all_decisions_misses_none_in_silence(location, tamper):
    system = booking(storage=location)
    with system.storage as store:
        for state in STATES:
            system.ask(state)
        tamper(location, 1)
        system.ask(STATES[0])
        assert 1 in [failure["seq"] for failure in store.replay_all(system)]
        assert store.report(format="data")["damaged"]
        with pytest.warns(DamagedRecordWarning):
            list(store)
