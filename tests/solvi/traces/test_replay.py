import copy
import json
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import Path

import pytest

from solvi import Catalog, Decision, Fail, Question, Quote, Response, System
from solvi.search import SearchRun, Tree, search
from tests.solvi.engine.test_ask import booking
from tests.solvi.worlds import function, gate

SAMPLES = Path(__file__).parents[1] / "samples"


class Tier(Enum):
    GOLD = "gold"


@dataclass
class Customer:
    tier: Tier
    since: date


class Reader:
    name, version, available = "reader", "1", True


def refunds(reader=None, limit=100, calls=None):
    cat, calls = Catalog(), [] if calls is None else calls

    @cat.extract(model=reader or Reader())
    def amount(doc) -> int:
        calls.append("amount")
        return Quote("120", 7, 10, confidence=0.9)

    @cat.fn
    def mood(doc, extras):
        return Decision("calm", {"calm": 0.8, "cross": 0.2})

    @cat.check(hard=True, then={"pay": "no"})
    def small(amount: int):
        return amount <= limit or Fail("too much")

    @cat.rule("pay")
    def pay(amount) -> bool:
        return True

    @cat.rule("thank")
    def thank(customer: Customer, mood) -> bool:
        return customer.tier is Tier.GOLD

    return System(cat, [Question("pay", "Pay?"), Question("thank", "Thank?")])


STATE = {"doc": "Refund 120", "customer": Customer(Tier.GOLD, date(2020, 1, 1)), "extras": {1: (b"x", {2})}}


def kinds(report):
    return {mismatch.kind for mismatch in report["mismatches"]}


def test_a_clean_replay():
    system = booking()
    res = system.ask({"start": 16, "length": 2})
    assert res.trace.replay(system) == {
        **{"ok": True, "steps": 2, "mismatches": [], "models": [], "answers": "same", "catalog": "same"}
    }
    assert res.trace.replay(system.catalog, res.flow)["answers"] == "unchecked"
    assert kinds(res.trace.replay("nonsense")) == {"error"}


def test_round_trips_restore_types():
    system = refunds()
    res = system.ask(STATE)
    assert set(res.to_dict()) == {
        "results",
        "flow",
        "trace",
        "values",
        "ms",
        "safeguards",
        "model_outputs",
        "overall",
    }
    for data in (json.loads(res.to_json()), res.model_dump(), res.to_stored()):
        back = Response.model_validate(data, system)
        assert (back.values, back.results, back.flow) == (res.values, res.results, res.flow)
        assert back.trace.replay(system)["ok"]
    assert kinds(Response.from_json(res.to_json()).trace.replay(system)) >= {"not_restored"}


def edits(data):
    """Copies of JSON data with one leaf changed, or one item dropped, and the path to it."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            for path, edited in edits(data[key]):
                changed = copy.copy(data)
                changed[key] = edited
                yield (key, *path), changed
        if isinstance(data, list) and data:
            yield ("dropped",), data[:-1]
    else:
        yield (
            (),
            (
                not data
                if isinstance(data, bool)
                else data + "x"
                if isinstance(data, str)
                else (data or 0) + 1
            ),
        )


def test_any_changed_field_of_a_trace_or_result_is_noticed():
    system = refunds()
    data, tried = system.ask(STATE).to_dict(), 0
    for part in ("trace", "results"):
        for path, edited in edits(data[part]):
            if path[0] == "timings":
                continue
            tried += 1
            try:
                res = Response.model_validate({**data, part: edited}, system)
            except ValueError:
                continue
            assert not res.trace.replay(system)["ok"], (part, path)
    assert tried > 100


def test_any_changed_field_of_a_winner_is_noticed():
    system = booking()
    data = search(system, {"length": 2}, "book", {"start": [9, 16, 15]}, objective="end").to_dict()
    assert SearchRun.from_dict(data, system).replay(system)["ok"]
    for name in ("best", "value", "kept", "question", "objective"):
        for path, edited in edits(data[name]):
            try:
                run = SearchRun.from_dict({**data, name: edited}, system)
            except ValueError:
                continue
            assert not run.replay(system)["ok"], (name, path)
    assert not SearchRun.from_dict({**data, "response": None}).replay(system)["ok"]


def test_a_changed_catalog_is_told_from_damaged_data():
    res = refunds().ask(STATE)
    report = res.trace.replay(refunds(limit=200))
    assert (report["summary"], report["changed_parts"]) == ("data intact, catalog changed", ["small"])
    assert report["mismatches"][0] == (2, "small", "recorded False, now True")
    harmless = res.trace.replay(refunds(limit=101))
    assert (harmless["ok"], harmless["catalog"]) == (True, "changed")
    assert kinds(res.trace.replay(Catalog())) == {"missing_part"}
    res.trace.init["doc"] = "Refund 120!"
    assert res.trace.replay(refunds())["summary"].startswith("data damaged: ")


def test_models_are_called_again_unless_trusted_changed_or_unavailable():
    reader, calls = Reader(), []
    system = refunds(reader, calls=calls)
    trace = system.ask(STATE).trace

    def replay(**options):
        calls.clear()
        report = trace.replay(system, **options)
        return report["ok"], report["models"][0][2], len(calls)

    assert replay() == (True, "recomputed", 1)
    assert replay(trust_models=True) == (True, "trusted", 0)
    reader.available = False
    assert replay() == (True, "unavailable", 0)
    reader.version = "2"
    assert replay(trust_models=True) == (False, "changed", 0)


def test_a_step_that_the_flow_now_needs_is_noticed():
    system = booking()
    res = system.ask({"start": 9, "length": 2})
    system.catalog.check(hard=True, then={"book": "no"})(lambda start: start > 10)
    assert kinds(res.trace.replay(system)) == {"flow"}


def test_the_frozen_response_opens_and_replays():
    res = Response.from_json((SAMPLES / "response-v1.json").read_bytes(), refunds())
    assert (res.trace.init, res["pay"].status, res["thank"].confidence) == (STATE, "forced", 0.8)
    assert res.trace.replay(refunds())["ok"]


def starts():
    return Tree(0, lambda hour: [hour + 4, hour + 5] if hour < 16 else [], bool, lambda hour: 99, key=abs)


def test_the_frozen_run_opens_replays_and_resumes():
    system = booking()
    run = SearchRun.from_dict(json.loads((SAMPLES / "search-run-v1.json").read_text()), system)
    assert (run.best, run.value, run.exact, run.replay(system)["ok"]) == (12, 14, False, True)
    rest = search(system, {"length": 2}, "book", starts(), into="start", objective="end", resume=run)
    assert (rest.best, rest.exact) == (15, True)


def test_a_newer_format_is_refused():
    data = booking().ask({}).to_dict()
    data["trace"]["version"] = 2
    with pytest.raises(ValueError, match="upgrade solvi"):
        Response.model_validate(data)
    with pytest.raises(ValueError, match="not a solvi response"):
        Response.from_json("[]")


def test_any_text_in_a_reason_survives():
    system = gate(function("odd", ["x"], lambda x: Fail(x)))
    assert Response.from_json(system.ask({"x": "\ud800"}).to_json()).trace.replay(system)["ok"]
