from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from corollary import BeliefBase, Source, TrustLedger, TrustPolicy, rule
from tests.corollary.kernel.helpers import START, Clock, refs, seconds, sums


def test_independent_sources_corroborate_once():
    kb = BeliefBase()
    kb.assert_("a", 1, source="tool:t")
    kb.assert_("a", 1, source="document:d")
    kb.assert_("a", 1, source="document:d")
    kb.assert_("a", 1, source=Source.tool("mirror", origin="tool:t"), confidence=0.5)
    assert [kb.reliability("tool:t"), kb.reliability("document:d")] == approx([0.954545, 0.909091], abs=1e-6)
    assert kb.confidence("a") == approx(0.995868, abs=1e-6)
    kb.trust = TrustPolicy(corroboration=False)
    assert kb.confidence("a") == approx(0.954545, abs=1e-6)


def test_steps_multiply_and_follow_the_policy_and_a_shared_ledger_live():
    ledger = TrustLedger()
    kb, other = BeliefBase(ledger=ledger), BeliefBase(ledger=ledger)
    kb.assert_("a", 1, source="tool:t", confidence=0.8)
    kb.derive("b", rule(abs, confidence=0.9), "a")
    kb.justify("guess", 1, antecedents="b", source="model:m", confidence=0.5)
    kb.justify("sum", 1, antecedents="b", source="model:m", formula="{b}")
    assert [kb.confidence(key) for key in ("b", "guess", "sum")] == approx([0.72, 0.324, 0.72])
    kb.trust.sources.update(rule=0.5, tool=0.1)
    kb.trust.overrides["model:m"] = 1.0
    assert [kb.confidence(key) for key in ("b", "guess", "sum")] == approx([0.72, 0.36, 0.36])
    other.record_outcome("tool:t", False)
    assert kb.confidence("b") == approx(0.72 / 1.1)
    ledger.reset("tool:t")
    assert kb.confidence("b") == approx(0.72)


def test_evidence_fades_without_going_out():
    clock = Clock()
    kb = BeliefBase(clock=clock)
    kb.assert_("a", 1, source="tool:t", half_life=seconds(60))
    kb.derive("b", abs, "a")
    assert kb.confidence("b") == 0.95
    clock.advance(90)
    assert kb.confidence("b") == approx(0.335876, abs=1e-6)
    assert (kb.faded(), refs(kb.faded(0.5)), kb.refresh()) == ([], ["a@1"], [])


def test_blame():
    kb = sums()
    kb.assert_("half", 1, source="tool:t", confidence=0.5)
    kb.retract("a", fault="source")
    assert [kb.reliability("tool:t"), kb.confidence("half")] == approx([0.863636, 0.454545], abs=1e-6)


def test_the_ledger(tmp_path):
    ledger = TrustLedger(memory_half_life=seconds(10), max_history=2)
    for correct, age in ((True, 20), (False, 10), (True, 0)):
        ledger.record(Source.tool("t", {"n": age}), correct, at=START - seconds(age), reason="checked")
    assert (ledger.weighted("tool:t", at=START), ledger.version) == ((1.0, 1.5), 3)
    assert ledger.reliability("tool:t", 0.8, at=START) == approx(0.782609, abs=1e-6)
    assert ledger.weighted("tool:t", at=START - seconds(99)) == (1.0, 2.0)
    record = ledger.record_of("tool:t")
    assert (record.correct, record.wrong, record.total, record.last_outcome) == (1, 1, 2, START)
    assert (ledger.record_of("tool:new").last_outcome, ledger.sources()) == (None, ["tool:t"])
    ledger.save(tmp_path / "ledger.json")
    assert TrustLedger.load(tmp_path / "ledger.json").to_dict() == ledger.to_dict()
    for options in ({"prior_weight": 0}, {"max_history": 0}, {"memory_half_life": timedelta(0)}):
        with pytest.raises(ValueError):
            TrustLedger(**options)


@given(st.lists(st.tuples(st.integers(0, 60), st.booleans(), st.integers(0, 90), st.booleans()), max_size=12))
def test_running_totals_equal_adding_up_afresh(steps):
    clock, ledger = Clock(), TrustLedger(memory_half_life=seconds(10), max_history=4)
    kb = BeliefBase(clock=clock, ledger=ledger)
    for at, correct, read_at, undo in steps:
        clock.now, before = START + seconds(at), ledger.to_dict()
        with pytest.raises(KeyError) if undo else kb.batch(), kb.batch():
            kb.record_outcome("tool:t", correct)
            if undo:
                raise KeyError
        assert not undo or ledger.to_dict() == before
        now = START + seconds(read_at)
        weights = [
            (min(1, 0.5 ** ((now - o.at) / seconds(10))), o.correct) for o in ledger.outcomes("tool:t")
        ]
        expected = sum(w for w, correct in weights if correct), sum(w for w, _ in weights)
        assert ledger.weighted("tool:t", at=now) == approx(expected)
