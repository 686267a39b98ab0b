"""A trial behaves as a copy of its base."""

import json
import threading

import pytest

from corollary import BeliefBase, CorollaryError, TrustLedger
from tests.corollary.kernel.helpers import RULES, refs, sums


def test_a_trial_leaves_no_trace():
    ledger = TrustLedger()
    kb = sums(BeliefBase(ledger=ledger))
    kb.assert_("unread", 1)
    before = kb.to_dict(), dict(kb.rules), kb.confidence("q")
    with kb.what_if() as trial:
        trial.retract("a", fault="source")
        trial.assert_("a", -9, source="tool:t")
        trial.trust.sources["rule"] = 0.1
        trial.ledger.record("human:user", False)
        trial.add_constraint("never", "a", lambda a: False)
        trial.derive("extra", lambda a: a, "a")
        assert trial.propagate().conflicts and trial.value("q") == 0 and trial.confidence("q") < 0.9
        assert ledger.version == 0
    assert (kb.to_dict(), kb.rules, kb.confidence("q")) == before
    assert (kb.ledger, kb.trust.sources["rule"], refs(kb.changes())) == (ledger, 1.0, ["unread@1"])


def test_a_base_can_be_compared_with_its_trial():
    kb = sums(BeliefBase())
    proof = kb.proof("s")
    with kb.what_if() as trial:
        ledger = trial.ledger
        trial.retract("a", fault="source")
        trial.assert_("a", 5)
        trial.add_constraint("small", "s", lambda s: s < 5)
        trial.derive("extra", lambda b: b, "b")
        assert proof.verify(kb).ok and "lambda:1" not in kb.rules
        assert "a@2" in refs(trial.propagate())
        assert (kb.value("s"), trial.value("s")) == (3, 7)
        assert (len(kb.conflicts()), len(trial.conflicts())) == (0, 1)
        assert trial.ledger is ledger and len(ledger.sources()) == 1 and not kb.ledger.sources()
        assert ("s", 3, 7) in kb.proof("s").diff(trial.proof("s")).changed


def test_trials_nest_and_stand_side_by_side():
    kb = BeliefBase()
    kb.assert_("a", 1)
    with kb.what_if() as first, first.what_if() as inner:
        inner.assert_("a", 2, supersede=True)
        with kb.what_if() as second:
            second.assert_("a", 3, supersede=True)
            assert [base.value("a") for base in (first, inner, second, kb)] == [1, 2, 3, 1]


def test_what_is_done_to_the_base_during_a_trial_is_kept(tmp_path):
    with BeliefBase.open(tmp_path / "base.jsonl") as kb:
        ledger = kb.ledger
        with kb.what_if() as trial:
            trial.assert_("tried", 1)
            ledger.record("tool:t", False)
            kb.assert_("done", 1)
            assert trial.keys() == ["tried"]
    with BeliefBase.open(tmp_path / "base.jsonl") as again:
        assert (again.keys(None), again.ledger.sources()) == (["done"], ["tool:t"])


def test_a_trial_cannot_be_used_after_its_block():
    kb = sums(BeliefBase())
    with kb.what_if() as trial:
        trial.retract("a")
    for use in (lambda: trial.value("s"), lambda: trial.retract("b"), lambda: trial.proof("s")):
        with pytest.raises(CorollaryError, match="trial is over"):
            use()
    assert kb.value("s") == 3


def test_the_base_is_not_misread_in_the_middle_of_a_trials_call():
    kb = sums(BeliefBase())
    with kb.what_if() as trial:
        with pytest.raises(CorollaryError, match="use the trial there"), trial.batch():
            kb.value("a")
        assert kb.value("a") == 1


def test_another_thread_never_sees_a_trial():
    kb, seen = sums(BeliefBase()), []
    reader = threading.Thread(target=lambda: seen.append(kb.value("s")))
    with kb.what_if() as trial:
        trial.retract("a")
        reader.start()
        reader.join(0.02)
    reader.join()
    assert seen == [3]


def test_a_trial_can_be_saved_after_its_base_was_used(tmp_path):
    kb = sums()
    with kb.what_if() as trial:
        trial.assert_("a", 5, supersede=True)
        assert kb.value("a") == 1
        trial.propagate()
        trial.save(tmp_path / "trial.json")
        assert json.loads((tmp_path / "trial.json").read_text()) == trial.to_dict()
    saved = BeliefBase.load(tmp_path / "trial.json", rules=RULES)
    assert saved.value("s") == 7
    assert (saved.history[2].ref, saved.history[2].detail) == ("s@1", "= 3 derived via rule:add")
