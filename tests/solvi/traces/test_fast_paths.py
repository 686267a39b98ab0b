"""The generated plan and the remembered digests, each held against its slow twin."""

import pickle
from collections import Counter, defaultdict
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi import Answer, Catalog, Question, System
from solvi.engine import digests
from solvi.traces import codegen
from tests.solvi.worlds import STATE, function, systems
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
