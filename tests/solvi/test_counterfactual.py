import json
from datetime import date, datetime, timezone
from decimal import Decimal
from enum import Enum
from itertools import count, product
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from solvi import Answer, Catalog, Decision, Question, Response, System
from tests.solvi.worlds import booking


def ruled(rule, answer=None, cat=None, **options):
    cat = cat or Catalog()
    cat.rule("q")(rule)
    return System(cat, [Question("q", "?", answer or Answer.yes_no())], **options)


def sentences(rule, state, answer=None, **options):
    return [str(found) for found in ruled(rule, answer).ask(state).counterfactual("q", **options).found]


def test_single_changes_come_cheapest_first_and_leave_no_record(tmp_path):
    system = booking(storage=tmp_path / "log.jsonl")
    result = system.ask({"start": 16, "length": 2, "note": "x"}).counterfactual("book")
    assert str(result) == "book = no\n  yes if start ≤ 15 (now 16)\n  yes if length ≤ 1 (now 2)"
    assert (result.answer, result.searched, result.not_searched) == ("no", ["length", "start"], {})
    assert json.loads(json.dumps(result.to_dict()))["found"][0] == {
        "answer": "yes",
        "changes": [{"fact": "start", "now": 16, "to": 15, "op": "≤", "cost": 1 / 16}],
        "status": "ok",
        "why": "length = 2",
        "text": "yes if start ≤ 15 (now 16)",
    }
    assert (len(system.storage), system.stats["asks"]) == (1, 1)


def test_pairs_are_tried_only_when_no_single_change_works():
    res = booking().ask({"start": 18, "length": 5})
    assert str(res.counterfactual("book").best) == "yes if length ≤ 3 (now 5) and start ≤ 14 (now 18)"
    assert res.counterfactual("book", max_changes=1).best is None
    assert res.counterfactual("book", over="start").found == []


def test_the_last_pair_of_many_facts_gets_its_turn():
    def rule(a, b, c, d, e, f, g, h, i, j, k, m, n, y, z):
        return y >= 500 and z < 20

    state = dict.fromkeys("abcdefghijkmnyz", 100.0)
    assert sentences(rule, state) == ["yes if y ≥ 500 (now 100) and z < 20 (now 100)"]


NOON = datetime(2024, 3, 1, 12, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    ("rule", "now", "expected"),
    [
        (lambda x: x <= 999.5, 1200.0, "yes if x ≤ 999.5 (now 1200)"),
        (lambda x: x < 1000, 1200.0, "yes if x < 1000 (now 1200)"),
        (lambda x: x > 0.3, 0.0, "yes if x > 0.3 (now 0)"),
        (lambda x: x > 0, 5.0, "no if x ≤ 0 (now 5)"),
        (lambda x: x > 0, 0.0, "yes if x > 0 (now 0)"),
        (lambda x: x >= 12345678.91, 0.001, "yes if x ≥ 12345678.91 (now 0.001)"),
        (lambda x: x >= 10**11, 1, "yes if x ≥ 100000000000 (now 1)"),
        (lambda x: x >= 10**30 + 1, 10**29, f"yes if x ≥ {10**30 + 1} (now {10**29})"),
        (lambda x: x < -70, -3, "yes if x ≤ -71 (now -3)"),
        (lambda x: x > 7, -3, "yes if x ≥ 8 (now -3)"),
        (lambda x: x == 7, 5, "yes if x = 7 (now 5)"),
        (lambda x: x <= Decimal("19.99"), Decimal("25.00"), "yes if x ≤ 19.99 (now 25.00)"),
        (lambda x: x >= date(2024, 3, 1), date(2024, 1, 1), "yes if x ≥ 2024-03-01 (now 2024-01-01)"),
        (lambda x: x < NOON, NOON.replace(day=9, microsecond=7), "yes if x < 2024-03-01 12:00:00+00:00 (now"),
        (lambda x: x, False, "yes if x = True (now False)"),
    ],
)
def test_the_boundary_is_the_one_in_the_rule(rule, now, expected):
    (found,) = sentences(rule, {"x": now})
    assert found.startswith(expected)


@pytest.mark.parametrize(
    "now", [float("nan"), float("inf"), 1e308, None, "text", [1], date.max, datetime.min]
)
def test_any_value_may_be_given(now):
    assert sentences(lambda x: True, {"x": now}) == []


def test_a_date_costs_its_days_over_30():
    res = ruled(lambda x: x >= date(2024, 1, 16)).ask({"x": date(2024, 1, 1)})
    assert res.counterfactual("q").best.changes[0].cost == 0.5


def test_zero_is_crossed_only_inside_a_given_range():
    assert sentences(lambda x: x < -2, {"x": 5}) == []
    assert sentences(lambda x: x < -2, {"x": 5}, domains={"x": (-9, None)}) == ["yes if x ≤ -3 (now 5)"]


def test_domains_supply_and_limit_values():
    assert sentences(lambda x: x > 50, {"x": 5}, domains={"x": (0, 50)}) == []
    assert sentences(lambda x: x < 50, {"x": 90}, domains={"x": (0, 20)}) == ["yes if x ≤ 20 (now 90)"]
    assert sentences(lambda x: x > 0.5, {"x": 0}, domains={"x": (0.0, 1.0)}) == ["yes if x > 0.5 (now 0)"]
    assert sentences(lambda x: x < 16, {"x": 16}, domains={"x": [9, 15, 16]})[0] == "yes if x = 15 (now 16)"
    assert sentences(lambda x: x == "b", {"x": "a"}, domains={"x": ("a", "b")}) == [
        "yes if x = 'b' (now 'a')"
    ]


class Tier(Enum):
    BASIC = "basic"
    GOLD = "gold"


def test_annotations_give_the_values_and_the_kind_of_number():
    def rule(tier: Tier, zone: Literal["a", "b", "c"], rate: float, day: date):
        return tier is Tier.GOLD or zone == "c" or rate >= 2.5 or day.year > 2024

    assert sentences(rule, {"tier": "basic", "zone": "a", "rate": 2, "day": "2024-12-29"}) == [
        "yes if day ≥ 2025-01-01 (now 2024-12-29)",
        "yes if rate ≥ 2.5 (now 2)",
        "yes if tier = 'gold' (now 'basic')",
        "yes if zone = 'c' (now 'a')",
    ]


def test_input_that_the_input_model_refuses_is_no_change():
    class Order(BaseModel):
        x: int = Field(le=100)
        size: Literal["s", "l"] = "s"

    res = ruled(lambda x, size: x > 97 and size == "l", input_model=Order).ask({"x": 50})
    assert str(res.counterfactual("q").best) == "yes if size = 'l' (now 's') and x ≥ 98 (now 50)"
    assert ruled(lambda x: x > 100, input_model=Order).ask({"x": 50}).counterfactual("q").found == []


def test_abstaining_is_no_change_but_answering_is():
    assert sentences(lambda x: True if x < 10 else None, {"x": 5}) == []
    assert sentences(lambda x: True if x < 10 else None, {"x": 50}) == ["yes if x ≤ 9 (now 50)"]


def test_a_target_between_two_steps_is_found():
    def level(x):
        return "low" if x < 700 else "mid" if x < 705 else "high"

    levels = Answer.ordinal(["low", "mid", "high"])
    assert sentences(level, {"x": 0}, levels, target="mid") == ["mid if x ≥ 700 (now 0)"]
    assert sentences(level, {"x": 0}, levels, target="high") == ["high if x ≥ 705 (now 0)"]
    assert sentences(level, {"x": 0}, levels, target="low") == []


def test_a_window_between_two_checks_is_found():
    cat = Catalog()

    @cat.check(hard=True, then={"q": "no"})
    def opened(x):
        return x >= 700

    @cat.check(hard=True, then={"q": "no"})
    def not_closed(x):
        return x <= 705

    res = ruled(lambda: True, cat=cat).ask({"x": 0})
    assert str(res.counterfactual("q", target=True).best) == "yes if x ≥ 700 (now 0)"


def test_models_are_never_called_and_untouched_parts_run_once():
    cat, calls = Catalog(), []

    @cat.check(hard=True, then={"q": "no"})
    def adult(age):
        return age >= 18

    @cat.fn(model="m")
    def risk(doc, amount):
        calls.append("risk")
        return Decision("low", {"low": 0.9, "high": 0.1})

    @cat.fn
    def limit(region):
        calls.append("limit")
        return 100

    system = ruled(lambda risk, amount, limit: risk == "low" and amount <= limit, cat=cat)
    state = {"age": 30, "doc": "text", "amount": 150, "region": "north"}
    result = system.ask(state).counterfactual("q")
    assert (str(result.best), result.held) == ("yes if amount ≤ 100 (now 150)", ["risk"])
    assert list(result.not_searched) == ["doc", "region"]
    assert calls == ["risk", "limit", "limit"]
    stopped_early = system.ask({**state, "age": 17, "amount": 5}).counterfactual("q", max_changes=1)
    assert (stopped_early.found, stopped_early.unavailable, calls.count("risk")) == ([], ["risk"], 1)


def test_max_evals_stops_the_search_and_keeps_what_was_found():
    res = booking().ask({"start": 16, "length": 2})
    result = res.counterfactual("book", max_evals=10)
    assert (result.evals, result.exhausted, str(result.best)) == (10, True, "yes if length ≤ 1 (now 2)")
    assert not res.counterfactual("book").exhausted


def test_an_open_range_ends_where_the_parts_grow_slow(monkeypatch):
    monkeypatch.setattr("solvi.counterfactual.seek.thread_time", count().__next__)
    result = ruled(lambda x: x > 10**6).ask({"x": 1}).counterfactual("q")
    assert (result.found, result.not_searched) == ([], {"x": "beyond 1025, where the parts grow too slow"})


def test_a_loaded_response_needs_its_system():
    system = booking()
    text = system.ask({"start": 16, "length": 2}).to_json()
    with pytest.raises(ValueError, match="system="):
        Response.from_json(text).counterfactual("book")
    assert Response.from_json(text).counterfactual("book", system=system).best.changes[0].to == 15
    assert Response.from_json(text, system).counterfactual("book").best.changes[0].to == 15


def test_a_system_that_now_answers_otherwise_draws_a_warning():
    with pytest.warns(UserWarning, match="now gets 'yes'"):
        result = ruled(lambda x: x > 9).ask({"x": 5}).counterfactual("q", system=ruled(lambda x: x > 2))
    assert str(result.best) == "no if x ≤ 2 (now 5)"


def test_misuse_is_named():
    res = booking().ask({"start": 16, "length": 2})
    with pytest.raises(KeyError, match="boko"):
        res.counterfactual("boko")
    for options, cause in [
        ({"max_changes": 3}, "max_changes"),
        ({"max_evals": 0}, "max_evals"),
        ({"target": "maybe"}, "maybe"),
        ({"domains": {"start": (9, 1)}}, "empty"),
        ({"domains": {"start": (1, "9")}}, "does not fit"),
        ({"domains": {"start": 9}}, "list of values"),
    ]:
        with pytest.raises(ValueError, match=cause):
            res.counterfactual("book", **options)
    result = res.counterfactual("book", over=["strat"], domains={"lenght": (0, 9)})
    assert result.not_searched == {
        "strat": "not a given fact; did you mean 'start'?",
        "lenght": "not a given fact; did you mean 'length'?",
    }


SIDE = range(5)
cells = st.tuples(*[st.sampled_from(SIDE)] * 3)


@settings(max_examples=60)
@given(st.dictionaries(cells, st.sampled_from([True, None]), max_size=25), cells, st.booleans())
def test_the_best_is_that_of_brute_force_for_any_rule_on_small_ranges(table, now, listed):
    system = ruled(lambda a, b, c: table.get((a, b, c), False))
    state = dict(zip("abc", now, strict=True))
    domains = {"a": (0, 4), "b": (0, 4), "c": list(SIDE) if listed else (0, 4)}
    result = system.ask(state).counterfactual("q", domains=domains)

    def size(cell):
        costs = [abs(to - was) / (was or 1) for was, to in zip(now, cell, strict=True) if to != was]
        return len(costs), sum(costs)

    other = [c for c in product(SIDE, repeat=3) if table.get(c, False) not in (None, table.get(now, False))]
    least = min((size(cell) for cell in other if size(cell)[0] <= 2), default=None)
    assert (result.best and (len(result.best.changes), pytest.approx(result.best.cost))) == least
    for found in result.found:
        again = system.ask({**state, **{change.fact: change.to for change in found.changes}})["q"]
        assert (again.answer, again.status, again.why) == (found.answer, found.status, found.why)


@settings(max_examples=25)
@given(*[st.integers(1, 10**6)] * 4)
def test_two_thresholds_are_found_exactly_in_open_ranges(a0, b0, least, most):
    res = ruled(lambda a, b: a >= least and b <= most).ask({"a": a0, "b": b0})
    due = [("a", least)] * (a0 < least) + [("b", most)] * (b0 > most)
    changes = res.counterfactual("q", target="yes").best
    assert [(change.fact, change.to) for change in changes.changes] == due if due else changes is None
