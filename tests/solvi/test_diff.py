import json
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from solvi import Answer, Catalog, Decision, Question, System
from solvi.diff import diff
from solvi.storage import open_storage


def booking(pause=0, close=17, longest=3, sure=0.9, then="no", least=None, name="book", **options):
    cat = Catalog()

    @cat.fn
    def end(start, length):
        return start + length + pause

    @cat.check(hard=True, then={name: then})
    def in_hours(end):
        return end <= close

    @cat.fn(model="sizer")
    def size(length):
        return Decision(length, {length: sure})

    @cat.rule(name)
    def book(size):
        return size <= longest

    return System(cat, [Question(name, "Book it?", Answer.yes_no(), min_confidence=least)], **options)


STATES = [{"start": 9, "length": 2}, {"start": 14, "length": 3}, {"start": 16, "length": 4}]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with open_storage(tmp_path_factory.mktemp("diff") / "d.jsonl") as store:
        store.save_many(map(booking().ask, STATES))
        yield store


def test_the_same_system_changes_and_stores_nothing(store):
    system = booking(storage=store)
    report = diff(store.location, system)
    assert (report.ok, report.total, report.changed, report.errors, len(store)) == (True, 3, [], [], 3)


def test_a_change_is_traced_to_where_it_begins(store):
    report = diff(store, booking(pause=1))
    (decision,) = report.changed
    cause = {"step": 1, "name": "end", "old": "17", "new": "18", "why": "its code or declarations changed"}
    assert decision["seq"] == 1
    assert decision["questions"]["book"] == {
        "old": {"answer": "yes", "status": "ok", "guard": None, "confidence": 0.9},
        "new": {"answer": "no", "status": "forced", "guard": "hard_check", "confidence": 1.0},
        "changed": ["answer", "status", "guard", "confidence"],
        "first_step": cause,
        "causes": [cause],
    }
    data = json.loads(json.dumps(report.to_dict()))
    assert data["by_question"]["book"]["transitions"] == {"yes → no (forced)": 1}
    assert data["catalog"]["changed_parts"] == ["end"]


@pytest.mark.parametrize(
    ("change", "seqs", "cause"),
    [
        ({"close": 20}, [2], "in_hours"),
        ({"longest": 2}, [1], "answer:book"),
        ({"longest": 2, "pause": -1}, [1], "answer:book"),
        ({"then": "yes"}, [2], "in_hours"),
        ({"sure": 0.5}, [0, 1], "size"),
        ({"least": 0.95}, [0, 1], "book"),
        ({"name": "renamed"}, [0, 1, 2], "book"),
    ],
)
def test_only_what_led_to_the_change_is_a_cause(store, change, seqs, cause):
    changed = diff(store, booking(**change)).changed
    assert [decision["seq"] for decision in changed] == seqs
    assert [found["name"] for found in changed[0]["questions"]["book"]["causes"]] == [cause]


def test_threshold_limit_and_filters(store):
    assert diff(store, booking(sure=0.89)).ok
    assert not diff(store, booking(sure=0.89), confidence=0).ok
    assert diff(store, booking(sure=0.1), confidence=None).ok
    assert diff(store, booking(), limit=2).total == 2
    assert diff(store, booking(), status="forced").total == 1


@settings(max_examples=25)
@given(pause=st.integers(-3, 3), close=st.integers(10, 22), longest=st.integers(1, 5))
def test_it_finds_what_asking_both_systems_finds(store, **change):
    old, new = booking(), booking(**change)
    outcomes = [[(r.answer, r.status) for r in (old.ask(s)["book"], new.ask(s)["book"])] for s in STATES]
    expected = [seq for seq, (then, now) in enumerate(outcomes) if then != now]
    assert [decision["seq"] for decision in diff(store, new).changed] == expected


def test_a_field_that_was_rejected_does_not_turn_into_its_default(tmp_path):
    class Input(BaseModel):
        start: int
        length: int = 1

    system = booking(input_model=Input, storage=tmp_path / "d.jsonl")
    assert system.ask({"start": 9, "length": "long"})["book"].status == "abstain"
    assert diff(system.storage, system).ok


def test_unrestorable_and_damaged_records_are_errors(tmp_path):
    @dataclass
    class Room:
        name: str

    path = tmp_path / "d.jsonl"
    system = booking(storage=path)
    for state in ({**STATES[0], "room": Room("a")}, *STATES):
        system.ask(state)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([lines[0], lines[1].replace('"start":9', '"start":8'), "junk\n", lines[3]]))
    report = diff(system.storage, system)
    assert (report.ok, report.changed, [error["seq"] for error in report.errors]) == (False, [], [0, 1, 2])
    assert "Room was not restored" in report.errors[0]["error"]
