import json
import os
import subprocess
import sys

import pytest

from corollary import BeliefBase, Derived, rule
from tests.corollary.kernel.helpers import Clock, add, dbl, reasons, refs, rows, sums


def test_a_repair_stops_where_a_value_comes_out_the_same():
    kb, calls = sums(), []
    for name, known in list(kb.rules.items()):
        counted = rule(lambda *a, known=known: calls.append(known.name) or known(*a), name=name)
        kb.register_rule(counted, replace=True)
    kb.retract("a")
    broken = kb.propagate()
    assert reasons(broken) == {"s": "waiting for: a", "p": "waiting for: s", "q": "waiting for: p"}
    assert (refs(broken.retracted), broken.settled) == (["a@1", "s@1", "p@1", "q@1"], False)
    again = kb.propagate()
    assert not again and str(again).splitlines()[0] == f"PEND {'s':<24} (waiting for: a)"
    kb.assert_("a", 5)
    mended = kb.propagate()
    assert rows(mended) == [
        ("IN", "a@2", "asserted by human:user"),
        ("IN", "s@2", "re-derived: 7"),
        ("IN", "p@1", "re-derived, unchanged"),
        ("IN", "q@1", "support restored via rule:dbl"),
    ]
    assert (refs(mended.rederived), calls, mended.settled) == (["s@2", "p@1"], ["add", "positive"], True)
    assert str(kb.propagate()) == "(no changes)"


def test_the_log_is_net_and_lists_what_was_kept_last():
    kb = sums()
    kb.derive("other", dbl, "b")
    kb.changes()
    assert {change.reason for change in kb.changes(include_kept=True)} == {"unaffected"}
    kb.assert_("a", 2, supersede=True)
    assert rows(kb.propagate(include_kept=True)) == [
        ("IN", "a@2", "asserted by human:user"),
        ("OUT", "a@1", "superseded by a@2"),
        ("OUT", "s@1", "lost support: a"),
        ("IN", "s@2", "re-derived: 4"),
        ("KEPT", "other@1", "independent of a"),
    ]


def test_a_cascade_lists_causes_first_even_if_they_are_newer():
    kb = sums()
    kb.assert_("a", 5, supersede=True)
    kb.derive("late", dbl, "a")
    kb.propagate()
    kb.retract("a")
    assert refs(kb.changes()) == ["a@2", "late@1", "s@2", "p@1", "q@1"]
    kb.restore("a")
    assert refs(kb.changes()) == ["a@2", "late@1", "s@2", "p@1", "q@1"]


def test_lost_support_names_the_antecedents_that_are_out_now():
    kb, seen = sums(), []
    for change, key in ((kb.retract, "b"), (kb.retract, "a"), (kb.restore, "b"), (kb.retract, "b")):
        change(key)
        seen.append(kb.why_out("s").removeprefix("lost support: "))
    assert seen == ["b", "a, b", "a", "a, b"]


def test_a_new_revision_inherits_all_but_a_claim_that_states_the_old_value():
    kb = BeliefBase()
    kb.assert_("a", 100)
    kb.derive("stated", dbl, "a", claim="It is 200", metadata={"unit": "m"}, unless="stop")
    kb.derive("general", dbl, "a", claim="Twice the length")
    kb.assert_("a", 300, supersede=True)
    kb.propagate()
    assert (kb["stated"].claim, kb["general"].claim) == ("", "Twice the length")
    assert (kb["stated"].metadata, kb.support("stated").unless) == ({"unit": "m"}, ("stop",))
    kb.retract("a")
    kb.restore("a@1")
    assert kb["stated"].ref == "stated@1"


def test_why_things_stay_pending():
    kb = BeliefBase(clock=Clock())
    kb.assert_("a", 1)
    kb.assert_("gone", 1)
    kb.derive("fails", rule(lambda a: 1 / a, name="r"), "a")
    kb.derive("beaten", dbl, "a", unless="e")
    kb.justify("m", 1, antecedents=["a"], source="model:m")
    kb.justify("n", 1, antecedents=["a", "gone"], source="model:m")
    kb.justify("o", 1, antecedents=["n"], source="model:m")
    kb.assert_("e", 1)
    kb.retract("gone")
    kb.assert_("a", 0, supersede=True)
    assert reasons(kb.propagate()) == {
        "beaten": "defeated by: e",
        "fails": "rule 'r' failed: division by zero",
        "m": "needs model re-derivation",
        "n": "needs model re-derivation (missing: gone)",
        "o": "waiting for: n",
    }
    asked = []
    assert reasons(kb.propagate(rederive=asked.append))["n"] == "model could not re-derive it"
    assert [(r.belief.key, list(r.inputs), r.missing) for r in asked] == [
        ("m", ["a"], ()),
        ("n", ["a"], ("gone",)),
    ]
    with pytest.warns(UserWarning, match="dbl, r"):
        bare = BeliefBase.from_dict(kb.to_dict())
    assert reasons(bare.propagate())["fails"] == "rule 'r' is not registered"


def priced():
    kb = BeliefBase()
    kb.assert_("n", 2)
    kb.assert_("guard", True)
    kb.justify("cost", 20, antecedents=["n", "guard"], source="model:m", formula="{n} * 10", confidence=0.8)
    kb.assert_("n", 3, supersede=True)
    return kb


@pytest.mark.parametrize(
    ("answer", "formula", "antecedents", "certainty"),
    [
        (Derived(30), "{n} * 10", ("n@2", "guard@1"), 0.8),
        (Derived(31, confidence=0.5), None, ("n@2", "guard@1"), 0.5),
        (Derived(9, formula="{n} ** 2", antecedents="n"), "{n} ** 2", ("n@2",), 0.8),
    ],
)
def test_a_rederivers_answer(answer, formula, antecedents, certainty):
    kb = priced()
    assert kb.propagate(rederive=lambda request: answer).settled
    support = kb.support("cost")
    assert (support.formula, support.antecedents, support.confidence) == (formula, antecedents, certainty)
    assert (kb.value("cost"), support.inputs) == (answer.value, ("n", "guard"))


def test_a_rederivers_wrong_formula_or_exception_changes_nothing():
    kb = priced()
    kb.derive("first", add, "guard")
    before = kb.to_dict()
    with pytest.raises(ZeroDivisionError):
        kb.propagate(rederive=lambda request: kb.record_outcome("model:m", False) or 1 / 0)
    assert kb.to_dict() == before
    outcome = kb.propagate(rederive=lambda request: Derived(5, formula="{n}"))
    assert len(outcome) == 3 and reasons(outcome)["cost"].startswith("model could not re-derive it")


def test_formulas_are_recomputed_on_request_once_every_antecedent_is_back():
    kb = priced()
    kb.retract("guard")
    assert reasons(kb.propagate(recompute_formulas=True)) == {"cost": "waiting for: guard"}
    kb.restore("guard")
    assert reasons(kb.propagate()) == {"cost": "needs model re-derivation"}
    assert kb.propagate(recompute_formulas=True, rederive=pytest.fail).settled
    assert kb.value("cost") == 30 and kb.proof("cost").verify(kb).ok


def test_no_order_depends_on_the_hash_seed():
    program = """
from corollary import *
from tests.corollary.kernel.helpers import *
kb = BeliefBase(clock=Clock())
for key in "qwertyuiop":
    kb.assert_(key, 1, source="tool:" + key, ttl=seconds(1 + ord(key) % 2))
    kb.assert_("shared", 1, source="tool:" + key)
    kb.derive("d" + key, add, key, "shared", "q", unless=["x", "y" + key])
    kb.add_constraint(key, [key, "shared"], lambda a, b: False)
kb.assert_("shared", 2), kb.assert_("x", 1), kb.retract("x")
print(kb.conflicts(), kb.dependents("q"), kb.resolve_conflicts(PreferHigherConfidence()))
kb._state.clock.advance(1)
print(kb.propagate(include_kept=True), kb.erase("q"), kb.to_dict())
"""
    run = [sys.executable, "-c", program]
    root = os.path.abspath(f"{__file__}/../../../..")
    outputs = {subprocess.check_output(run, cwd=root, env={**os.environ, "PYTHONHASHSEED": s}) for s in "12"}
    assert len(outputs) == 1


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_key_that_rests_on_its_own_earlier_revision_is_tried_in_its_turn(reloaded):
    clock = Clock()
    kb = BeliefBase(clock=clock)
    kb.assert_("count", 1)
    kb.assert_("step", 1)
    kb.derive("count", add, "count", "step")
    clock.advance(1)
    kb.derive("later", add, "step")
    kb.retract("step")
    if reloaded:  # which gives each revision a string of its own for its key
        kb = BeliefBase.from_dict(json.loads(json.dumps(kb.to_dict())), rules=[add])
    kb.retract("count@1")
    assert [pending.key for pending in kb.propagate().pending] == ["count", "later"]
