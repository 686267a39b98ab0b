"""Asserting, concluding, retracting and asking."""

import threading
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from corollary import (
    BeliefBase,
    CircularDefeatError,
    CitationError,
    FormulaError,
    InvalidKeyError,
    NotBelievedError,
    RuleError,
    Source,
    Status,
    TrustLedger,
    UnknownBeliefError,
    UnresolvedConflictError,
    rule,
)
from tests.corollary.kernel.helpers import START, Clock, add, dbl, refs, rows, seconds, sums


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def kb(clock):
    return BeliefBase(clock=clock)


def test_an_assertion_supports_renews_revives_or_revises(kb, clock):
    first = kb.assert_("a", 1, source="tool:t", claim="first", ttl=seconds(5))
    assert kb.assert_("a", 1.0, source="tool:t", claim="second", ttl=seconds(5)) is first
    assert kb.assert_("a", 1, source=Source.tool("t", {"n": 1}), ttl=seconds(5)) is first
    assert [j.id for j in kb.justifications("a")] == ["j2", "j3"]
    kb.derive("d", dbl, "a")
    clock.advance(5)
    assert refs(kb.refresh()) == ["a@1"]
    kb.changes()
    assert kb.assert_("a", 1) is first
    assert rows(kb.changes()) == [
        ("IN", "a@1", "renewed by human:user"),
        ("IN", "d@1", "support restored via rule:dbl"),
    ]
    kb.retract("a")
    assert kb.assert_("a", 1).ref == "a@2"
    assert " ".join(e.action for e in kb.history) == "assert renew support derive renew retract assert"
    assert str(kb.history[0]) == "2030-03-01T00:00:00+00:00  assert   a@1  = 1 by tool:t"


def test_superseding_with_a_value_that_exists(kb):
    for value in (1, 2, 3):
        kb.assert_("a", value)
    kb.assert_("a", 3, source="tool:t", supersede=True)
    assert (kb.value("a"), kb.why_out("a@1")) == (3, "retracted: superseded by a@3")
    assert kb.ledger.record_of("human:user").wrong == 0


def test_expiry_is_lazy_but_never_makes_a_conflict(kb, clock):
    kb.assert_("a", 1, ttl=seconds(1))
    kb.assert_("b", 1, ttl=seconds(99), valid_until=START + seconds(1))
    kb.derive("d", dbl, "b")
    assert kb.valid_until("d") == START + seconds(1)
    clock.advance(1)
    kb.assert_("a", 2)
    assert (kb.value("a"), kb.status("d"), kb.confidence("d"), kb.stale()) == (2, Status.IN, 0, [])
    assert refs(kb.refresh()) == refs(kb.stale()) == ["b@1"]
    assert (kb.why_out("b"), kb.why_out("d"), kb.valid_until("d")) == ("expired", "lost support: b", None)
    assert kb.status(kb.assert_("old", 1, valid_until=START).ref) == Status.OUT


def test_a_ttl_is_elapsed_time_when_the_clocks_change():
    kb = BeliefBase(clock=lambda: datetime(2030, 3, 31, 1, 30, tzinfo=ZoneInfo("Europe/Berlin")))
    kb.assert_("a", 1, ttl=timedelta(hours=2))
    assert kb.valid_until("a").isoformat() == "2030-03-31T04:30:00+02:00"


def test_a_naive_clock_works_throughout():
    clock = Clock(datetime(2030, 1, 1))
    kb = BeliefBase(clock=clock, ledger=TrustLedger(memory_half_life=seconds(9)))
    kb.assert_("a", 1, ttl=seconds(2), half_life=seconds(1))
    kb.ledger.record("human:user", True)
    clock.advance(1)
    assert kb.confidence("a") == pytest.approx(0.495)
    clock.advance(1)
    assert refs(kb.refresh()) == ["a@1"]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        *[(InvalidKeyError, lambda kb, k=k: kb.assert_(k, 1)) for k in ("", "a b", "a@1", "{a}", "a\n", 3)],
        (ValueError, lambda kb: kb.assert_("a", 9, confidence=1.1)),
        (ValueError, lambda kb: kb.assert_("a", 9, source="rule:r")),
        (ValueError, lambda kb: kb.assert_("a", 9, half_life=seconds(0))),
        (ValueError, lambda kb: kb.assert_("a", 9, valid_until=datetime(2031, 1, 1))),
        (ValueError, lambda kb: kb.assert_("a", 9, ttl=timedelta.max)),
        (TypeError, lambda kb: kb.assert_("a", 9, ttl=60)),
        (TypeError, lambda kb: kb.assert_("a", 9, claim=5)),
        (ValueError, lambda kb: kb.retract("a", fault="mine")),
        (ValueError, lambda kb: kb.retract("s", fault="source")),
        (NotBelievedError, lambda kb: kb.restore("a")),
        (UnknownBeliefError, lambda kb: kb.derive("x", abs, "nothing")),
        (UnknownBeliefError, lambda kb: kb["a@1"]),
        (RuleError, lambda kb: kb.derive("x", "nothing", "a")),
        (RuleError, lambda kb: kb.derive("x", lambda a: a / 0, "a")),
        (RuleError, lambda kb: kb.derive("x", rule(abs, name="add"), "a")),
        (CircularDefeatError, lambda kb: kb.derive("w", abs, "a", unless="w")),
        (CircularDefeatError, lambda kb: kb.derive("s", add, "a", "b", unless="q")),
        (FormulaError, lambda kb: kb.justify("x", 3, antecedents="a", source="model:m", formula="{a}+{b}")),
        (FormulaError, lambda kb: kb.justify("x", True, antecedents="a", source="model:m", formula="{a}")),
        (CitationError, lambda kb: kb.cite("x", 1, document="nothing", quote="1")),
    ],
)
def test_a_refused_call_changes_nothing(error, call):
    kb = sums()
    before = kb.to_dict(), dict(kb.rules)
    with pytest.raises(error):
        call(kb)
    assert (kb.to_dict(), kb.rules, kb.changes()) == (*before, [])


def test_queries_on_what_is_unknown_out_or_conflicted(kb):
    assert not kb
    kb.assert_("out", 1)
    kb.retract("out")
    kb.assert_("c", 1)
    kb.assert_("c", 2, source="tool:t")
    for name, error in (("x", UnknownBeliefError), ("out", NotBelievedError), ("c", UnresolvedConflictError)):
        with pytest.raises(error):
            kb.value(name)
    with pytest.raises(UnresolvedConflictError):
        kb.get("c")
    assert (kb.get("x", 7), kb.get("out"), kb.confidence("out"), kb.support("out")) == (7, None, 0, None)
    assert [name in kb for name in ("x", "out", "c", "c@1", "out@1", 5)] == [
        False,
        False,
        True,
        True,
        False,
        False,
    ]
    assert (kb.confidence("c"), kb.derive("d", dbl, "c@1").value) == (0.95, 2)
    assert (kb.keys(), kb.keys(Status.OUT), kb.keys(None)) == (["c", "d"], ["out"], ["out", "c", "d"])
    assert kb.retract("out@1", fault="source") == [] == kb.ledger.sources()


def test_defeat(kb):
    kb.assert_("a", 1)
    kb.derive("m", dbl, "a", unless="n")
    with pytest.raises(CircularDefeatError):
        kb.derive("n", dbl, "a", unless="m")
    kb.assert_("n", False)
    assert (kb.why_out("m"), refs(kb.dependents("n"))) == ("defeated by: n", ["m@1"])
    assert kb.status(kb.derive("late", dbl, "a", unless="n").ref) == Status.OUT
    kb.retract("n")
    assert kb.keys() == ["a", "m", "late"]


def test_a_loop_does_not_hold_itself_up(kb):
    kb.assert_("a", 1)
    kb.derive("b", abs, "a")
    kb.derive("a", abs, "b")
    assert kb.support("a").id == "j1"
    kb.assert_("b", 1, source="tool:t")
    assert (kb.support("a").id, kb.support("b").id) == ("j3", "j4")
    kb.retract_source("human:user")
    assert len(kb) == 2
    kb.retract_source("tool:t")
    assert not kb


def test_rules_are_named_and_replaced(kb):
    kb.assert_("a", 1)
    twice = lambda a: 2 * a  # noqa: E731
    names = [kb.derive(f"k{i}", fn, "a").source.name for i, fn in enumerate([twice, lambda a: a, twice, dbl])]
    assert names == ["lambda:1", "lambda:2", "lambda:1", "dbl"]
    kb.register_rule(rule(abs, name="dbl", confidence=0.5), replace=True)
    assert (kb.derive("x", "dbl", "a").value, kb.confidence("x")) == (1, 0.495)


def test_explain():
    kb = sums()
    kb.retract("a", reason="typo")
    assert kb.explain("s").splitlines() == [
        "s@1 = 3  [OUT, confidence 0.00]",
        "  why OUT:    lost support: a",
        "    j3     rule     rule:add; from a@1, b@1",
        "  used by:    p@1",
    ]
    assert "  * j2 " in kb.explain("b")


def test_users_text_cannot_forge_a_line():
    kb = sums()
    kb.retract("a", reason="typo\nIN   forged\x1b[2J")
    for text in (kb.explain("a"), kb.transcript(), str(kb.propagate())):
        assert "forged" in text and "\nIN   forged" not in text and "\x1b" not in text


def test_retract_source_spares_what_another_source_supports():
    kb = sums()
    kb.assert_("b", 2, source=Source.tool("t", {"n": 1}))
    assert refs(kb.retract_source("tool:t", reason="feed down", fault="source")) == [
        "a@1",
        "s@1",
        "p@1",
        "q@1",
    ]
    assert (kb.keys(), kb.why_out("a"), kb.confidence("b") < 0.995) == (["b"], "retracted: feed down", True)
    assert kb.ledger.record_of("tool:t").wrong == 2
    assert kb.ledger.record_of("human:user").wrong == 0
    kb.restore("a")
    assert kb.value("q") == 2


def test_citations_and_replacing_their_document(kb):
    kb.add_document("d", "We sold 5 units in Oslo. Staff: 12. It went well.")
    with pytest.raises(CitationError, match="quote not found"):
        kb.cite("x", 7, document="d", quote="7 units")
    with pytest.raises(CitationError, match="not stated in the quoted text"):
        kb.cite("x", 7, document="d", quote="5 units")
    kb.cite("units", 5, document="d", quote="5 units")
    kb.cite("staff", 12, document="d", quote="Staff: 12")
    kb.assert_("staff", 12, source="tool:payroll")
    kb.cite("mood", "good", document="d", quote="it went well", check_value=False)
    kb.derive("twice", dbl, "units")
    assert refs(kb.replace_document("d", "We sold 15 units. It went well.")) == ["units@1", "twice@1"]
    assert kb.keys() == ["staff", "mood"]
    assert [j.describe() for j in kb.justifications("staff")] == ["tool:payroll"]
    assert kb.proof("staff", "mood").verify(kb, checks=[]).ok


def test_a_second_quote_does_not_take_the_place_of_the_first():
    kb = BeliefBase()
    kb.add_document("plan", "The width is 12. It is 12 wide.")
    for quote in ("width is 12", "12 wide", "12 wide"):
        kb.cite("width", 12, document="plan", quote=quote)
    assert [event.action for event in kb.history] == ["assert", "support", "renew"]
    assert (kb.confidence("width"), kb.ledger.sources()) == (0.9, [])
    assert kb.replace_document("plan", "The width is 12.") == []


def test_one_tool_can_report_two_origins():
    kb = BeliefBase()
    for origin in ("agency", "registry"):
        kb.assert_("founded", 1998, source="tool:search", origin=origin)
    assert [j.source.origin for j in kb.justifications("founded")] == ["agency", "registry"]
    assert kb.confidence("founded") == pytest.approx(1 - (0.5 / 12) ** 2)


def test_threads_share_a_base():
    kb = BeliefBase()
    kb.assert_("count", 0)
    kb.derive("twice", dbl, "count")
    torn = []

    def work():
        for _ in range(100):
            with kb.batch():
                kb.assert_("count", kb.value("count") + 1, supersede=True)
                kb.propagate()
            proof = kb.proof("twice")
            torn.append(
                not proof.valid or proof.step("twice").belief.value != 2 * proof.step("count").belief.value
            )

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (kb.value("twice"), len(torn), any(torn)) == (800, 400, False)
