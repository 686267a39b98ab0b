"""Work follows the change. Lines of Python run are counted, which is exact on any machine."""

import sys

import pytest

from corollary import BeliefBase, PreferNewest, TrustLedger
from tests.corollary.kernel.helpers import Clock, add, seconds, sums


def lines_run(job):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        job()
    finally:
        sys.settrace(outer)
    return count


def correct(kb, clock, i):
    kb.assert_("a", i + 2, supersede=True)
    kb.propagate()
    return kb.confidence("mixed"), kb.proof("mixed").verify(kb), kb.conflicts()


def retract_then_assert(kb, clock, i):
    kb.retract("a")
    kb.propagate()
    correct(kb, clock, i)


def grow_chain(kb, clock, i):
    kb.derive(f"n{i}", abs, f"n{i - 1}" if i else "b")
    kb.record_outcome("model:m", True)
    clock.advance(1)
    kb.confidence(f"n{i}")


def short_lived(kb, clock, i):
    kb.assert_(f"n{i}", i, ttl=seconds(2))
    kb.confidence(f"n{i}")
    clock.advance(1)
    kb.refresh()


def renew(kb, clock, i):
    kb.assert_("a", 1, source="tool:t", ttl=seconds(1))
    kb.record_outcome("tool:t", True)
    kb.confidence("q")
    clock.advance(1)
    kb.refresh()


def new_lambda(kb, clock, i):
    kb.derive(f"n{i}", lambda b: b + i, "b")
    kb.derive("same", lambda b: b, "b")


def trial(kb, clock, i):
    kb.assert_(f"n{i}", i)
    with kb.what_if() as twin:
        twin.assert_("a", 7, supersede=True)
        twin.propagate()
    kb.changes()


def confidence_in_trial(kb, clock, i):
    kb.derive(f"n{i}", abs, f"n{i - 1}" if i else "b")
    kb.confidence(f"n{i}")
    with kb.what_if() as twin:
        twin.confidence(f"n{i}")


@pytest.mark.parametrize(
    "step",
    [correct, retract_then_assert, grow_chain, short_lived, renew, new_lambda, trial, confidence_in_trial],
)
def test_a_late_step_costs_what_an_early_one_did(step):
    clock = Clock()
    kb = sums(BeliefBase(clock=clock, ledger=TrustLedger(memory_half_life=seconds(50))))
    kb.derive("mixed", add, "p", "s", unless="stop")  # each correction leaves an outdated user on p@1
    kb.assert_("fading", 1, half_life=seconds(9))
    costs = []
    for i in range(200):
        if i in (20, 199):
            costs.append(lines_run(lambda i=i: step(kb, clock, i)))
        else:
            step(kb, clock, i)
    assert costs[1] <= 1.05 * costs[0]


def test_nothing_recurses_over_a_chain(tmp_path):
    depth = 2 * sys.getrecursionlimit()
    kb, top = BeliefBase(), f"n{depth}"
    kb.assert_("n0", 0, ttl=seconds(999))
    for i in range(1, depth + 1):
        kb.derive(f"n{i}", add, f"n{i - 1}", unless="stop")
    kb.derive("n0", add, top)
    assert (kb.support("n0").id, kb.confidence(top), len(kb.dependents("n0"))) == ("j1", 0.99, depth)
    assert kb.valid_until(top) and kb.replay()["ok"]
    kb.assert_("n0", 1)
    kb.resolve_conflicts(PreferNewest())
    assert len(kb.propagate().rederived) == depth
    kb.save(tmp_path / "base.json")
    assert BeliefBase.load(tmp_path / "base.json", rules=[add]).value(top) == 1
    assert len(kb.erase("n0")) == 2 * depth + 2


def test_deriving_the_same_again_adds_nothing():
    kb = sums()
    before = kb.to_dict()
    assert kb.derive("s", add, "a", "b").ref == "s@1" and kb.to_dict() == before


def test_repairing_a_step_with_unless_does_not_walk_what_follows_it():
    def cost(steps):
        kb = BeliefBase()
        for key in ("a", "b", "k0"):
            kb.assert_(key, 0)
        kb.derive("veto", add, "b")
        kb.retract("b")
        for number in range(steps):
            kb.derive(f"k{number + 1}", min, f"k{number}", "a", unless="veto")
        kb.assert_("a", 5, supersede=True)
        return lines_run(kb.propagate) / steps

    assert cost(200) <= 1.05 * cost(20)
