"""`compute` and `for_each`: what their conclusions rest on, how often rules run, and what is refused."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary import (
    Agent,
    BeliefBase,
    CircularDefeatError,
    InvalidKeyError,
    Proof,
    Reads,
    RuleError,
    ScriptedModel,
)
from corollary.kernel.tms.key_index import KeyIndex
from corollary.patterns import Pattern, parse_pattern
from corollary.verify import ArithmeticCheck
from tests.corollary.kernel.helpers import Clock, dbl, reasons, refs, rows
from tests.corollary.kernel.invariants import matches

BALANCE, OVERDRAWN = "customer:{id}:balance", "customer:{id}:overdrawn"
SAMPLES = Path(__file__).parents[1] / "samples"


def owed(base):
    return sum(base.match(BALANCE).values())


def boss_city(base, person):
    return base[f"{base[f'{person}:boss']}:city"]


def overdrawn(base, id):
    return base[f"customer:{id}:balance"] < base.get("floor", 0)


RULES = [owed, boss_city, overdrawn]


def bank(kb=None):
    kb = BeliefBase(clock=Clock()) if kb is None else kb
    kb.assert_("customer:42:balance", 35)
    kb.assert_("customer:43:balance", -5)
    for key, value in {"ann:boss": "bob", "bob:city": "Oslo", "cy:city": "Rome"}.items():
        kb.assert_(key, value)
    kb.compute("owed", owed)
    kb.compute("ann:boss_city", boss_city, "ann")
    kb.for_each(BALANCE, OVERDRAWN, overdrawn)
    kb.changes()
    return kb


def test_a_new_member_takes_a_total_out_at_once():
    kb = bank()
    kb.derive("twice", dbl, "owed")
    before = kb.proof("twice")
    kb.changes()
    kb.assert_("customer:44:balance", 70)
    assert rows(kb.changes())[1:] == [
        ("OUT", "owed@1", "outdated by: customer:44:balance"),
        ("OUT", "twice@1", "lost support: owed"),
    ]
    assert kb.why_out("owed") == "outdated by: customer:44:balance"
    assert (kb.stale(), before.verify(kb).ok) == ([], False)
    assert set(refs(kb.propagate().rederived)) == {"owed@2", "twice@2", "customer:44:overdrawn@1"}
    assert kb.value("twice") == 200
    assert kb.proof("twice").verify(kb).ok


def test_a_conclusion_rests_on_what_was_read_this_time():
    kb = bank()
    kb.assert_("ann:boss", "cy", supersede=True)
    kb.propagate()
    kb.retract("bob:city")
    assert kb.value("ann:boss_city") == "Rome"
    assert kb.support("ann:boss_city").antecedents == ("ann:boss@2", "cy:city@1")
    kb.assert_("ann:boss", "di", supersede=True)
    assert reasons(kb.propagate()) == {"ann:boss_city": "waiting for: di:city"}
    kb.assert_("di:city", "Lima")
    assert kb.propagate().settled
    assert kb.value("ann:boss_city") == "Lima"


def test_a_member_that_leaves_leaves_nothing_pending_and_a_retracted_conclusion_stays_so():
    kb = bank()
    kb.retract("customer:42:balance")
    kb.retract("customer:43:overdrawn")
    assert kb.propagate().settled
    assert not [belief for belief in kb if belief.key.endswith("overdrawn")]
    kb.assert_("customer:43:balance", -6, supersede=True)
    kb.propagate()
    assert kb.value("customer:43:overdrawn") is True


def test_a_member_that_cannot_be_computed_is_pending_and_holds_up_no_other():
    kb = bank()
    kb.assert_("customer:1:balance", None)
    kb.assert_("customer:2:balance", 1)
    kb.assert_("customer:2:balance", 2)
    kb.assert_("customer:3:balance", -1)
    found = reasons(Agent(ScriptedModel([]), beliefs=kb).repair(investigate=True))
    assert found["customer:1:overdrawn"].startswith("rule 'overdrawn' failed: '<' not supported")
    assert found["customer:2:overdrawn"] == "waiting for: customer:2:balance"
    assert kb.value("customer:3:overdrawn") is True
    assert kb.for_each(BALANCE, OVERDRAWN, overdrawn) == []


def test_one_change_runs_one_rule_and_looks_at_few_patterns():
    calls = []

    def order_total(base, id):
        calls.append(id)
        return sum(base.match(f"order:{id}:line:{{n}}").values())

    kb = BeliefBase()
    for n in range(500):
        kb.assert_(f"order:{n}:open", True)
        kb.assert_(f"order:{n}:line:1", n)
    with mock.patch.object(Pattern, "parts", autospec=True, side_effect=Pattern.parts) as compared:
        kb.for_each("order:{id}:open", "order:{id}:total", order_total)
        assert compared.call_count < 10 * 500
        calls.clear()
        compared.reset_mock()
        kb.assert_("order:7:line:2", 5)
        assert refs(kb.propagate().rederived) == ["order:7:total@2"]
    assert (calls, kb.value("order:7:total")) == (["7"], 12)
    assert compared.call_count < 10


def test_a_rule_waits_for_new_reads_that_are_about_to_come_back():
    def flagged(base):
        return len(base.match(OVERDRAWN)) + (base.get("z:last", -100) if base["rate"] > 1 else 0)

    kb = bank()
    kb.assert_("rate", 1)
    kb.compute("a:flagged", flagged)
    kb.derive("z:first", dbl, "rate")
    kb.derive("z:last", dbl, "z:first")
    kb.assert_("rate", 2, supersede=True)
    kb.assert_("customer:44:balance", 1)
    kb.propagate()
    assert [belief.value for belief in kb.revisions("a:flagged")] == [2, 11]


def test_a_long_chain_of_members_needs_no_recursion():
    def depth(base, n):
        return 1 + base[f"depth:{int(n) + 1}"] if f"link:{int(n) + 1}" in base else 0

    kb = BeliefBase()
    for n in range(1500):
        kb.assert_(f"link:{n}", True)
    kb.for_each("link:{n}", "depth:{n}", depth)
    assert kb.value("depth:0") == 1499


def test_several_placeholders():
    def label(base, n, region):
        return f"{region}/{n}"

    kb = BeliefBase()
    for key in ("sales:eu:q1", "sales:us-east:q2", "sales:eu:x:q3", "sales:eu:q"):
        kb.assert_(key, 1)
    found = kb.compute("all", lambda base: base.match("sales:{region}:q{n}"))
    assert found.value == {("eu", "1"): 1, ("us-east", "2"): 1}
    made = kb.for_each("sales:{region}:q{n}", "label:{n}:{region}", label)
    assert {b.key: b.value for b in made} == {"label:1:eu": "eu/1", "label:2:us-east": "us-east/2"}


PATTERNS = [
    "{x}",
    "a{x}",
    "{x}a",
    "a{x}a",
    "{x}:a",
    "a:{x}",
    "{x}:{y}",
    "{x}-{y}",
    "{x}-{y}-a:{z}",
    "a{x}:-{y}",
]


@given(st.lists(st.sampled_from(PATTERNS) | st.text("a-:", min_size=1, max_size=8), max_size=20))
def test_the_index_agrees_with_comparing_every_key_with_every_pattern(items):
    index, keys = KeyIndex(["a:a"]), {"a:a"}
    for item in items:
        if "{" in item:
            index.keys_of(parse_pattern(item))
        else:
            index.add_key(item)
            keys.add(item)
    for pattern in map(parse_pattern, PATTERNS):
        assert sorted(index.keys_of(pattern)) == sorted(key for key in keys if matches(pattern.text, key))
        assert all(pattern.parts(key) == matches(pattern.text, key) for key in keys)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda kb: kb.compute("customer:all:balance", owed), CircularDefeatError, "own absence"),
        (lambda kb: kb.derive("customer:x:balance", dbl, "owed"), CircularDefeatError, "own absence"),
        (lambda kb: kb.compute("n", lambda base: base.get("n", 0) + 1), CircularDefeatError, "own absence"),
        (lambda kb: kb.compute("n", boss_city, "zed"), RuleError, "'zed:boss' is not believed"),
        (lambda kb: kb.compute("n", lambda base: base.match("owed")), RuleError, "no placeholder"),
        (lambda kb: kb.compute("n", lambda base: base.get(BALANCE)), RuleError, "invalid belief key"),
        (lambda kb: kb.compute("n", lambda base: list(base)), RuleError, "use match"),
        (lambda kb: kb.compute("n", lambda base: (base[k] for k in "ab")), RuleError, "generator"),
        (lambda kb: kb.for_each("c:{}", "d:{}", overdrawn), InvalidKeyError, "name in braces"),
        (lambda kb: kb.for_each("c:{id}", "d: {id}", overdrawn), InvalidKeyError, "whitespace"),
        (lambda kb: kb.for_each("c:{id}", "d:{n}", overdrawn), ValueError, "must have the placeholders"),
        (lambda kb: kb.for_each("c:{id}", "c:{id}_x", overdrawn), ValueError, "would not end"),
        (lambda kb: kb.for_each("c:{id}", "d:{id}", owed), RuleError, r"\(base, id\)"),
        (lambda kb: kb.for_each(BALANCE, OVERDRAWN, boss_city), ValueError, "drop_for_each"),
        (lambda kb: kb.for_each(BALANCE, "d:{id}", lambda base, id: 1 / 0), RuleError, "failed on 'd:42'"),
        (lambda kb: kb.drop_for_each(BALANCE), ValueError, "there are: customer"),
    ],
)
def test_mistakes_are_named_and_change_nothing(call, error, message):
    kb = bank()
    before = kb.to_dict()
    with pytest.raises(error, match=message):
        call(kb)
    assert (kb.propagate().settled, kb.to_dict()) == (True, before)


def test_a_rule_cannot_hide_a_conflict_change_a_value_or_keep_its_view():
    kept = []

    def careless(base):
        kept.append(base)
        try:
            base["items"].append(9)
        except Exception:
            return 0
        return 1

    kb = BeliefBase()
    kb.assert_("items", [1])
    kb.compute("a", careless)
    assert kb.value("items") == [1]
    with pytest.raises(RuleError, match="only while its rule runs"):
        kept[0].get("items")
    kb.assert_("items", [2])
    with pytest.raises(RuleError, match="conflicting"):
        kb.compute("b", careless)


def forged(proof, value, drop="", **reads):
    *steps, last = (step for step in proof if step.belief.key != drop)
    reason = replace(last.justification, antecedents=tuple(s.ref for s in steps), reads=Reads(**reads))
    return replace(
        proof, steps=(*steps, replace(last, belief=replace(last.belief, value=value), justification=reason))
    )


def test_proofs_show_the_reads_and_verify_catches_a_member_left_out():
    kb, one = bank(), {BALANCE: ("customer:42:balance",)}
    proof = kb.proof("owed")
    assert f"({BALANCE} matched 2 keys)" in proof.render()
    assert "given '42'; absent: floor" in kb.proof("customer:42:overdrawn").to_html(kb)

    def errors(shown, base=kb):
        return " ".join(result.message for result in shown.verify(base, checks=[ArithmeticCheck()]).errors)

    assert not errors(proof)
    assert "leaves out customer:43:balance" in errors(forged(proof, 35, "customer:43:balance", matched=one))
    assert "leaves customer:43:balance out of" in errors(forged(proof, 35, matched=one), None)
    assert "no record" in errors(forged(proof, 35, "customer:43:balance"))
    assert "gives 30, not 31" in errors(
        forged(proof, 31, matched=proof.step("owed").justification.reads.matched)
    )
    assert "reads floor" in errors(forged(kb.proof("customer:42:overdrawn"), False, args=("42",)))
    # The total stays the same, so only the reads can tell that the old proof is no longer whole.
    kb.assert_("customer:44:balance", 0)
    kb.propagate()
    assert (kb.status("owed@1"), proof.verify(kb).ok) == ("IN", False)


def test_a_durable_base_keeps_arguments_and_declarations_and_erases_them(tmp_path):
    def due(base, secret, day, pair):
        return base.get("late", 0) + day.day + len(pair)

    path, clock = tmp_path / "base.jsonl", Clock()
    with bank(BeliefBase.open(path, clock=clock)) as kb:
        kb.compute("due", due, "s3cret", date(2030, 1, 2), (1, 2))
    then = clock.now
    clock.advance(1)
    with pytest.warns(UserWarning, match="boss_city, due, overdrawn, owed"):
        bare = BeliefBase.open(path, clock=clock)
    with bare:
        bare.assert_("customer:44:balance", -1)
        bare.assert_("late", 10)
        assert "owed" not in bare
        assert reasons(bare.propagate())["customer:44:overdrawn"] == "rule 'overdrawn' is not registered"
    with BeliefBase.open(path, clock=clock, rules=[*RULES, due]) as kb:
        assert kb.propagate().settled
        assert [kb.value(key) for key in ("owed", "due", "customer:44:overdrawn")] == [29, 14, True]
        assert kb.as_of(then).value("owed") == 30
        kb.erase("due")
        assert "s3cret" not in path.read_text() + json.dumps(kb.to_dict())
        assert kb.replay()["ok"]


def test_the_frozen_samples_open():
    kb = BeliefBase.load(SAMPLES / "base-v4.json", rules=RULES)
    assert kb.to_dict() == json.loads((SAMPLES / "base-v4.json").read_text())
    assert Proof.from_json((SAMPLES / "proof-v3.json").read_text()).verify(kb).ok
    kb.assert_("customer:45:balance", -100)
    kb.propagate()
    assert (kb.value("owed"), kb.value("customer:45:overdrawn")) == (0, True)
