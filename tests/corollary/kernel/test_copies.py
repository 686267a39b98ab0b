import copy
import pickle

import pytest

from corollary import BeliefBase, RuleError, rule

both_ways = pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda kb: pickle.loads(pickle.dumps(kb))])


@rule
def plus_one(x):
    return x + 1


def doubled(base, id):
    return 2 * base[f"n:{id}"]


def scaler(factor):
    def scale(x):
        return x * factor

    return scale


@both_ways
def test_a_copy_holds_the_same_and_goes_its_own_way(duplicate):
    kb = BeliefBase(strict=True)
    kb.assert_("n:a", 1, source="tool:meter")
    kb.assert_("pair", (1, 2))
    kb.for_each("n:{id}", "twice:{id}", doubled)
    kb.derive("step0", plus_one, "n:a")
    for number in range(400):  # deep enough to overflow a copy that follows the links
        kb.derive(f"step{number + 1}", plus_one, f"step{number}")
    before, other = kb.to_dict(), duplicate(kb)
    assert (other.to_dict(), other.strict, other.value("pair")) == (before, True, kb.value("pair"))
    other.retract("n:a", fault="source")
    other.assert_("n:a", 5)
    other.propagate()
    assert (other.value("step400"), other.value("twice:a")) == (406, 10)
    other.erase("n:a")
    assert kb.to_dict() == before


@both_ways
def test_a_durable_base_is_not_copied(duplicate, tmp_path):
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb, pytest.raises(TypeError, match="open it again"):
        duplicate(kb)


def test_closures_of_one_function_are_rules_of_their_own():
    kb, triple = BeliefBase(), scaler(3)
    kb.assert_("x", 10)
    for key, scale in {"two": scaler(2), "three": triple, "thrice": triple}.items():
        kb.derive(key, scale, "x")
    assert list(kb.rules) == ["scale", "scale:1"]
    kb = BeliefBase.from_dict(kb.to_dict(), rules=kb.rules.values())
    kb.assert_("x", 100, supersede=True)
    kb.propagate()
    assert [kb.value(key) for key in ("two", "three", "thrice")] == [200, 300, 300]
    with pytest.raises(RuleError, match="its own name"):  # which is which would be a guess
        BeliefBase(rules=[scaler(3), scaler(2)])
