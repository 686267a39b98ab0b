import pytest

from corollary import (
    AskHuman,
    BeliefBase,
    PreferHigherConfidence,
    PreferNewest,
    PreferSource,
    Resolution,
)
from tests.corollary.kernel.helpers import Clock


def disputed():
    """Three values for `a`: the best-ranked source's, the most confident and the newest."""
    kb = BeliefBase(clock=Clock())
    kb.assert_("a", 1, source="human:h", confidence=0.8)
    kb.assert_("a", 2, source="tool:t")
    kb.assert_("a", 3, source="document:d")
    return kb


def violated():
    clock = Clock()
    kb = BeliefBase(clock=clock)
    for key, source, confidence in (
        ("old", "human:h", 0.9),
        ("weak", "tool:t", 0.5),
        ("low", "model:m", 0.8),
    ):
        kb.assert_(key, 1, source=source, confidence=confidence)
        clock.advance(1)
    kb.add_constraint("small", ["old", "weak", "low"], lambda *values: sum(values) < 3)
    return kb


def test_a_value_conflict():
    [conflict] = disputed().conflicts()
    assert (conflict.id, conflict.keys, conflict.refs) == ("value:a", ("a",), ("a@1", "a@2", "a@3"))
    assert str(conflict).startswith("Conflict(value: a) 3 incompatible values (1, 2, 3): a@1 = 1 [human:h]; ")
    assert conflict.explain().endswith(conflict.proofs[2].render())


def test_equal_revisions_neither_conflict_nor_take_each_others_blame():
    kb = BeliefBase()
    kb.assert_("a", 1)
    kb.retract("a")
    kb.assert_("a", 1)
    kb.restore("a")
    assert (kb["a"].ref, kb.conflicts(), kb.conflicted_keys()) == ("a@2", [], set())
    kb.assert_("a", 2, source="tool:t")
    assert kb.resolve_conflicts(PreferSource())[0].retract == ("a@3",)


def test_a_predicate_runs_only_when_its_keys_change_and_each_has_one_value():
    kb, calls = BeliefBase(), []
    kb.add_constraint("n", ["a", "b"], lambda a, b: calls.append(a) or b / a > 1)
    kb.assert_("a", 0)
    assert kb.conflicts() == []
    kb.assert_("b", 1)
    assert kb.conflicts()[0].description == "constraint 'n' raised ZeroDivisionError('division by zero')"
    kb.assert_("unrelated", 1)
    kb.conflicts()
    kb.assert_("a", 2)
    assert [conflict.id for conflict in kb.conflicts()] == ["value:a"]
    kb.retract("a@1")
    assert (kb.conflicts()[0].description, calls) == ("constraint 'n' violated", [0, 2])
    kb.add_constraint("n", "b", bool)
    assert kb.conflicts() == []


def test_resolving_by_hand():
    kb = disputed()
    [conflict] = kb.conflicts()
    for options, message in (
        ({}, "exactly one"),
        ({"keep": "a@1", "retract": "a@2"}, "exactly one"),
        ({"keep": "a"}, "pass a ref"),
        ({"retract": "b"}, "not part of"),
    ):
        with pytest.raises(ValueError, match=message):
            kb.resolve(conflict, **options)
    resolution = kb.resolve(conflict, keep=conflict.beliefs[1], learn=True)
    assert resolution == Resolution("value:a", ("a@1", "a@3"), "resolved conflict value:a", True)
    outcomes = {source: [o.correct for o in kb.ledger.outcomes(source)] for source in kb.ledger.sources()}
    assert outcomes == {"human:h": [False], "document:d": [False], "tool:t": [True]}
    assert (kb.history[-1].action, kb.history[-1].ref) == ("resolve", "value:a")
    with pytest.raises(ValueError, match="no longer IN"):
        kb.resolve(conflict, keep="a@1")


@pytest.mark.parametrize(
    ("resolver", "kept", "dropped"),
    [
        (PreferHigherConfidence(), 2, "weak"),
        (PreferHigherConfidence(margin=0.1), None, "weak"),
        (PreferHigherConfidence(margin=0.4), None, None),
        (PreferNewest(), 3, "old"),
        (PreferSource(), 1, "low"),
        (PreferSource(["document:d", "model", "human"]), 3, "weak"),
        (PreferSource("rule"), None, None),
        (AskHuman(lambda conflict: conflict.beliefs[0]), 1, "old"),
        (AskHuman(lambda conflict: None), None, None),
    ],
)
def test_resolvers(resolver, kept, dropped):
    kb = disputed()
    assert len(kb.resolve_conflicts(resolver)) == bool(kept)
    assert [belief.value for belief in kb] == ([kept] if kept else [1, 2, 3])
    assert bool(kb.ledger.sources()) == (bool(kept) and isinstance(resolver, AskHuman))
    kb = violated()
    kb.resolve_conflicts(resolver)
    assert kb.keys("OUT") == ([dropped] if dropped else [])
    assert not any(kb.ledger.record_of(source).correct for source in kb.ledger.sources())


def test_a_resolver_may_not_reach_outside_its_conflict():
    kb = disputed()
    kb.assert_("b", 1)
    with pytest.raises(ValueError, match="not part of"):
        kb.resolve_conflicts(lambda conflict, kb: Resolution(conflict.id, ["a@1", "b@1"], "no"))
    assert len(kb) == 4
    assert kb.resolve_conflicts(lambda conflict, kb: Resolution(conflict.id, (), "nothing")) == []
