import asyncio
import functools
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, model_validator

from solvi import MISSING, Answer, Catalog, Decision, FactTypeError, Question, Quote, System
from solvi.strategist import PlanError
from tests.solvi.worlds import booking, function, gate, systems


def one_step(fn, state, kind="fn", **options):
    """The record of a lone part."""
    cat = Catalog()
    getattr(cat, kind)(fn, **options)
    return System(cat, [Question("q", "?", Answer.yes_no())]).ask(state).trace.records[0]


def by_rule(rule, answer=None, **options):
    cat = Catalog()
    cat.rule("q")(rule)
    return System(cat, [Question("q", "?", answer, **options)]).ask({"x": 1})["q"]


def test_a_false_hard_check_forces_the_answer_and_skips_the_rule():
    system = booking()
    res = system.ask({"start": 16, "length": 2})
    result = res["book"]
    assert (result.answer, result.status, result.guard, result.source) == (
        "no",
        "forced",
        "hard_check",
        "in_hours",
    )
    assert result.why == "hard check in_hours is false: ends at 18; too late"
    assert res.trace.skipped == [("answer:book", "not needed: hard check in_hours failed")]
    assert res.trace.records[1].extra == {"reasons": ["ends at 18", "too late"]}
    assert [(s["kind"], s["fact"], s["questions"]) for s in res.safeguards] == [
        ("hard_check", "in_hours", ["book"])
    ]
    assert system.ask({"start": 16, "length": 2}, early_exit=False).values["answer:book"] is True
    assert (system.stats["asks"], system.stats["forced_by_hard_check"]) == (2, 2)


def test_an_answer_names_its_inputs():
    res = booking().ask({"start": 9, "length": 2})
    assert (res["book"].answer, res["book"].why, res.complete, res.confidence) == (
        "yes",
        "length = 2",
        True,
        1.0,
    )
    assert res.state_text() == "end = 11\nin_hours = True"
    audit = res.audit("book").to_dict()
    assert [item["name"] for item in audit["given"] + audit["computed"] + audit["checks"]] == [
        *("start", "length", "end", "in_hours")
    ]
    assert "in_hours = True" in str(res.audit())


def test_errors_never_escape():
    res = booking().ask({"start": "nine", "length": 2})
    end, check = res.trace.records[:2]
    assert (end.value, check.error) == (MISSING, "missing inputs: end")
    assert end.error.startswith("TypeError: ")
    assert res["book"].why == "hard check in_hours could not be evaluated: missing inputs: end"
    assert (res["book"].answer, res["book"].confidence, "end" in res.values) == (None, 0.0, False)


def test_an_absent_input_or_a_cycle_abstains():
    res = booking().ask({"length": 2})
    assert (res["book"].why, res["book"].guard) == ("cannot compute: in_hours", None)
    assert res.flow.skipped["end"] == "missing inputs: start"
    loop = gate(facts=[function("a", ["b"], int), function("b", ["a"], int)])
    assert loop.ask({})["q"].why == "cannot compute: a, b"


@pytest.mark.parametrize(
    ("value", "guard", "why"),
    [
        (None, "rule_abstained", "the rule abstained (returned None); x = 1"),
        (1, "outside_options", "rule returned 1, not one of the answer options; x = 1"),
        (
            Decision("yes", {"yes": 0.7}),
            "low_confidence",
            "low confidence 0.70 < 0.8; would have answered 'yes' (x = 1)",
        ),
    ],
)
def test_a_rule_s_abstentions(value, guard, why):
    result = by_rule(lambda x: value, Answer.yes_no(), min_confidence=0.8)
    assert (result.status, result.guard, result.why) == ("abstain", guard, why)


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


@pytest.mark.parametrize(
    ("returns", "value", "kind", "answer"),
    [
        (bool, False, "yes_no", "no"),
        (Literal["a", "b"] | None, "b", "choice", "b"),
        (Size, Size.LARGE, "choice", "l"),
        (list[Literal["a", "b"]], ["b", "a"], "multi", ("a", "b")),
    ],
)
def test_the_answer_type_is_inferred(returns, value, kind, answer):
    result = by_rule(function("rule", ["x"], lambda x: value, {"return": returns}))
    assert (result.kind, result.answer) == (kind, answer)


def test_which_hard_checks_govern():
    cat = Catalog()
    cat.fn(function("double", ["x"], lambda x: 2 * x))
    cat.check(hard=True, then={"a": "no"})(function("for_a", ["double"], lambda double: False))
    cat.check(hard=True)(function("given_only", ["x"], lambda x: False))
    for name in "abc":
        cat.rule(name)(function(name, ["double"], bool))
    questions = [Question(name, "?", Answer.yes_no(), requires=["for_a"] * (name == "c")) for name in "abc"]
    res = System(cat, questions).ask({"x": 1})
    assert [res[name].status for name in "abc"] == ["forced", "ok", "abstain"]
    assert res["c"].why == "hard check for_a is false and no answer is set for it"
    assert res.flow.skipped == {"given_only": "not needed"}


def test_misuse_is_named():
    system = booking()
    with pytest.raises(KeyError, match="did you mean 'book'"):
        system.ask({}, "bok")
    with pytest.raises(ValueError, match="'end' is also the name of a part"):
        system.ask({"end": 1})
    with pytest.raises(TypeError, match=r"given fact 'start'.*type object"):
        system.ask({"start": object(), "length": 1})
    with pytest.raises(PlanError, match=r"in_hour.*did you mean 'in_hours'"):
        System(system.catalog, [Question("book", "?", Answer.yes_no(), requires="in_hour")]).ask({})
    with pytest.raises(ValueError, match="already has a part named 'end'"):
        system.catalog.fn(function("end", [], int))
    with pytest.raises(TypeError, match="no option 'hard'"):
        system.catalog.fn(hard=True)
    with pytest.raises(ValueError, match="no answer type"):
        System(system.catalog, [Question("book", "?")])
    with pytest.raises(ValueError, match="repeat"):
        Answer.choice(["a", "a"])


def test_a_fact_that_cannot_be_stored_still_works_and_replays():
    class Graph:
        size = 3

    system = gate(
        function("small", ["graph"], lambda graph: graph.size < 5), facts=[function("graph", [], Graph)]
    )
    with pytest.warns(UserWarning, match=r"fact 'graph'.*Graph"):
        res = system.ask({})
    assert res["q"].answer == "yes"
    assert type(res).from_json(res.to_json()).trace.replay(system)["ok"]


def test_annotations_coerce_or_reject():
    def total(count: int, *, prices: Iterable[Decimal], day: "date") -> str:
        return f"{count!r} {day!r} {sum(prices) + sum(prices)}"

    state = {"count": "3", "prices": [1], "day": "2026-01-02"}
    assert one_step(total, state).value == "3 datetime.date(2026, 1, 2) 2"
    assert one_step(total, {**state, "count": "x"}).error.startswith("type rejected: count is 'x', not int")
    assert one_step(lambda x: "no", {"x": 1}, "check").error.startswith("TypeError: a check must return")
    assert "read only once" in one_step(lambda x: iter([x]), {"x": 1}).error


def test_postponed_annotations_find_local_classes_and_wrapped_functions():
    @dataclass
    class Spot:
        x: int

    @functools.cache
    def size(n: int):
        return n

    def where(spot: "Spot"):
        return spot

    assert one_step(where, {"spot": {"x": "1"}}).value == Spot(1)
    assert one_step(size, {"n": "2"}).value == 2


@pytest.mark.parametrize(
    ("made", "read", "agree"),
    [
        (float, str, False),
        (list[int], int, False),
        (str, date, True),
        (int | None, float, True),
        (int, Size, True),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_types_that_can_never_agree_are_refused_at_once(made, read, agree, order):
    cat = Catalog()
    first, second = [function("a", [], int, {"return": made}), function("b", ["a"], int, {"a": read})][
        ::order
    ]
    cat.fn(first)
    if agree:
        cat.fn(second)
    else:
        with pytest.raises(FactTypeError, match="a returns"):
            cat.fn(second)
    assert len(cat.parts) == 1 + agree


DOC = "Total:  1,250.50 EUR,  due 3rd March 2026"


@pytest.mark.parametrize(
    ("quote", "error"),
    [
        (Quote(1250.5, 8, 20), None),
        (Quote("EUR, due", 17, 26), None),
        (Quote(date(2026, 3, 3), 27, 41), None),
        (Quote(1250, 8, 16), "not grounded:"),
        (Quote(50, 11, 13), "not grounded:"),
        (Quote("USD", 17, 20), "not grounded:"),
        (Quote("x", 30, 99), "quote outside the text"),
    ],
)
def test_a_model_s_quote_must_state_its_value(quote, error):
    record = one_step(lambda doc: quote, {"doc": DOC}, "extract", model="reader-1")
    assert record.error.startswith(error) if error else record.value == quote.value
    assert (record.provenance, record.model["id"]) == ("quoted", "reader-1")


@pytest.mark.parametrize(
    ("value", "text", "start", "stated"),
    [
        *[(500, "1,500", 2, False), (5, "2.5", 2, False), (5, "-5", 1, False), ("safe", "unsafe", 2, False)],
        *[(4_200_000, "$4.2 million", 0, True), (1234.5, "1.234,50", 0, True)],
        *[(-75, "-EUR 75", 0, True), (75, "-EUR 75", 0, False)],
    ],
)
def test_a_quote_is_read_as_a_whole_figure_or_word(value, text, start, stated):
    record = one_step(lambda doc: Quote(value, start, len(doc)), {"doc": text}, "extract", model="reader")
    assert (record.error is None) == stated


def test_the_quoted_text_must_be_known():
    with pytest.raises(ValueError, match="pass source="):
        Catalog().extract(lambda a, b: a)
    record = one_step(lambda a, b: Quote(a, 0, 1), {"a": 1, "b": 2, "mail": "hi"}, "extract", source="mail")
    assert record.quote == (0, 1, "mail")


def test_what_a_part_declares_is_enforced():
    unsure = Decision("a", {"a": 0.6, "b": 0.4})
    assert one_step(lambda x: unsure, {"x": 1}).confidence == 0.6
    assert one_step(lambda x: unsure, {"x": 1}, options=["b"]).error.startswith("outside the options")
    assert one_step(lambda x: unsure, {"x": 1}, min_confidence=0.7).error == "low confidence 0.60 < 0.7"
    assert one_step(lambda x: x, {"x": 1}, validate=lambda v: v > 1).error == "rejected by validate"


def test_an_input_model_coerces_fills_and_drops():
    class Request(BaseModel):
        start: int = Field(alias="Start")
        length: int = 1

        @model_validator(mode="after")
        def is_on_one_day(self):
            if self.start + self.length > 24:
                raise ValueError("runs past midnight")
            return self

    system = booking(input_model=Request)
    assert system.ask({"Start": "9", "note": "hi"}).trace.init == {"start": 9, "length": 1, "note": "hi"}
    res = system.ask({"start": 9, "length": "long"})
    assert (res.trace.init, [name for name, _ in res.trace.rejected]) == ({"start": 9}, ["length"])
    assert system.ask({"start": 23, "length": 5}).trace.init == {}
    assert system.facts_for(Request(Start=9)) == {"start": 9, "length": 1, "end": 10, "in_hours": True}


def hashes(res):
    return [record.hash for record in res.trace.records], res.trace.seal, res.results


@settings(max_examples=40)
@given(systems(["x"]), st.integers(0, 5))
def test_every_way_of_asking_gives_one_trace(system, x):
    state = {"x": x, "n": 1}
    plain = system.ask(state)
    assert hashes(system.ask(state, workers=3)) == hashes(plain)
    for speculate in (False, True):
        assert hashes(asyncio.run(system.aask(state, speculate=speculate))) == hashes(plain)
    assert type(plain).from_json(plain.to_json()).trace.replay(system)["ok"]


def test_independent_steps_overlap():
    barrier, cat = threading.Barrier(2), Catalog()
    for name in "ab":
        cat.fn(function(name, [], lambda: barrier.wait(10) >= 0), blocking=True)
    system = System(cat, [Question("q", "?", Answer.yes_no())])
    assert system.ask({}, workers=2).values == asyncio.run(system.aask({})).values == {"a": True, "b": True}


def test_timeouts_apply_under_aask_only():
    cat = Catalog()

    @cat.fn
    async def slow(forever):
        await (asyncio.Event().wait() if forever else asyncio.sleep(0.02))
        return 1

    cat.rule("q")(lambda slow: True)
    system = System(cat, [Question("q", "?", Answer.yes_no())], timeout=0.001)
    res = asyncio.run(system.aask({"forever": True}, timeout=0.005))
    assert res["q"].why == "rule not computed: missing inputs: slow; caused by slow: timed out after 0.005 s"
    assert (res["q"].guard, system.stats["timeouts"], res.trace.replay(system)["ok"]) == ("timeout", 1, True)

    async def inside_a_loop():
        return system.ask({"forever": False})["q"].answer

    assert asyncio.run(inside_a_loop()) == "yes"
