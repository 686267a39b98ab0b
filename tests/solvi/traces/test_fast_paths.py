"""The generated plan, the quick replay and the remembered digests, each held against its slow twin."""

import copy
import json
import pickle
from collections import Counter, defaultdict
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi import Answer, Catalog, Question, Response, System
from solvi.engine import digests
from solvi.storage import open_storage
from solvi.storage.quick import QuickReplay
from solvi.traces import codegen
from tests.solvi.worlds import STATE, booking, function, systems
from tracecore import EncodeError, digest, to_json


@pytest.fixture(scope="module", autouse=True)
def no_warm_up():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(codegen, "WARM_UP", 0)
        patch.setattr(digests, "SLOW", 0)
        yield


def text_of(response):
    data = response.to_dict()
    data["ms"], data["trace"]["timings"] = 0, sorted(data["trace"]["timings"])
    return to_json(data)


facts = st.sampled_from([1, 2, 2.0, "3", "é\0'\"{}", None, date(2026, 3, 2), [1, (2,)], defaultdict(int)])


@given(systems(["x", "y"]), facts, facts, st.booleans())
def test_the_generated_plan_gives_the_same_response(system, x, y, early_exit):
    state = {**STATE, "y": y, "x": x}
    fast, slow = (system.ask(state, workers=workers, early_exit=early_exit) for workers in (1, 2))
    assert system.strategist.plan(state, ("q",)).generated.functions
    assert text_of(fast) == text_of(slow)
    assert fast.to_stored()["trace"]["records"] == [
        {name: field for name, field in step.items() if field is not None}
        for step in slow.to_dict()["trace"]["records"]
    ]


def test_no_part_runs_twice_and_no_name_reaches_the_source():
    calls, cat, hostile = Counter(), Catalog(), "'); raise SystemExit('{é}\n"

    @cat.fn(provenance="looked up")
    def first(x: int) -> int:
        calls["first"] += 1
        return 1 // x

    cat.rule(hostile)(function("rule", ["first"], lambda first: calls.update(["rule"]) is None))
    system = System(cat, [Question(hostile, "?", Answer.yes_no())])
    responses = [system.ask({"x": x, hostile: 1}) for x in (1, "1", 0)]
    assert [response[hostile].answer for response in responses] == ["yes", "yes", None]
    assert calls == {"first": 3, "rule": 2}
    assert all(response.trace.replay(system)["ok"] for response in responses)
    with pytest.raises(EncodeError, match="the given fact 'x' cannot be recorded"):
        system.ask({"x": object(), hostile: 1})


def late(start):
    return start > 12


def test_a_much_used_system_follows_its_catalog_and_can_be_pickled():
    cat = Catalog()
    cat.rule("q")(late)
    system = System(cat, [Question("q", "?", Answer.yes_no())])
    assert system.ask({"start": 13})["q"].answer == "yes"
    assert pickle.loads(pickle.dumps(system)).ask({"start": 13})["q"].answer == "yes"
    cat.rule("q")(lambda start: False)
    assert system.ask({"start": 13})["q"].answer == "no"


def places(data):
    for key in range(len(data)) if isinstance(data, list) else list(data):
        yield data, key
        if isinstance(data[key], list | dict):
            yield from places(data[key])


def replays(stored, system):
    try:
        response = Response.from_stored(copy.deepcopy(stored), system)
    except ValueError:
        return False
    return response.trace.replay(system, response.flow)["ok"]


def record_of(stored):
    return to_json({"v": 1, "response": stored})


@pytest.mark.parametrize("start", [9, 16])
def test_the_quick_replay_confirms_no_edit_that_the_full_one_refuses(start):
    system = booking()
    stored, quick = (
        json.loads(to_json(system.ask({"start": start, "length": 2}).to_stored())),
        QuickReplay(system),
    )
    quick.learn(record_of(stored))
    assert quick.confirms(record_of(stored))
    for holder, key in list(places(stored)):
        whole, was = copy.copy(holder), holder[key]
        for edit in (None, 0, 1, 1.0, True, False, "x", [], {}, 2.0, ...):
            if edit is ...:
                del holder[key]
            else:
                holder[key] = edit
            assert not quick.confirms(record_of(stored)) or replays(stored, system), (key, was, edit)
            holder.clear()
            (holder.update if isinstance(holder, dict) else holder.extend)(whole)


@given(systems(["x"]), systems(["x"]), st.booleans())
def test_the_quick_replay_agrees_with_the_full_one_under_any_system(made_by, other, same):
    system = made_by if same else other
    quick = QuickReplay(system)
    for x in range(6):
        stored = json.loads(to_json(made_by.ask({**STATE, "x": x}).to_stored()))
        if replays(stored, system):
            quick.learn(record_of(stored))
        else:
            assert not quick.confirms(record_of(stored))


def test_replaying_a_store_runs_each_step_once_and_finds_each_change(tmp_path):
    calls, limit = Counter(), [99]
    cat = Catalog()
    cat.rule("q")(function("rule", ["x"], lambda x: calls.update([x]) or x < limit[0]))
    system = System(cat, [Question("q", "?", Answer.yes_no())])
    with open_storage(tmp_path / "log.jsonl") as store:
        store.save_many(system.ask({"x": x}) for x in range(9))
        assert (store.replay_all(system), set(calls.values())) == ([], {2})
        limit[0] = 7
        assert [failure["seq"] for failure in store.replay_all(system)] == [7, 8]


cells = st.sampled_from(
    [0, 0.0, -0.0, False, "0", (0,), [0], b"\0" * 8, np.int64(0), np.float64(0), date.min]
)


@given(st.lists(st.tuples(cells, st.integers(1, 4))))
def test_a_remembered_digest_follows_every_change(changes):
    table = [{"cell": None}]
    for table[0]["cell"], times in changes:
        for _ in range(times):
            assert digests.container_digest(table) == digest(table)


def test_an_unchanged_table_is_not_hashed_again(monkeypatch):
    table, hashed = [{"n": n} for n in range(50)], []
    monkeypatch.setattr(digests, "digest", lambda value: hashed.append(1) or digest(value))
    for _ in range(20):
        digests.container_digest(table)
    assert len(hashed) <= 4
