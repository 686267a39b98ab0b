from datetime import timedelta

import pytest

from corollary import CorollaryError, NarrowResult, TrustPolicy, tool
from tests.corollary.agent.script import Clock, agent_with, answer, call, claim, reply, section, shown_keys

SUM = claim("s", formula="{a} + {b}", claim="The sum")


def answered(**options):
    agent = agent_with(
        reply(SUM, answer("It is 3")), facts={"a": 1, "b": 2}, documents={"d": "x"}, tools=[len], **options
    )
    return agent, agent.run("Add them.")


def test_an_answer_repairs_itself():
    agent, report = answered()
    agent.kb.assert_("a", 5, supersede=True)
    agent.model.add(reply(SUM), reply(answer("It is 7")), reply(claim("answer", "It is 7")))
    assert [belief.ref for belief in agent.repair().rederived] == ["s@2", "answer@2"]
    assert (report.answer, report.belief.claim, report.verify().ok) == ("It is 7", "It is 7", True)
    for_sum, for_answer, again = (exchange.prompt for exchange in agent.model.calls[1:])
    assert all(text in for_sum for text in ("`s`", "The sum", "was 3", "- a = 5"))
    assert "Add them." in for_answer
    assert "# Tools" not in for_sum and "# Documents" not in for_sum
    assert "claim action" in section(again, "Runtime feedback")[0]


@pytest.mark.parametrize(
    "bad",
    [
        "prose",
        reply(claim("s", 99, formula="{a} + {b}")),
        reply(claim("s", 7, follows_from="hidden")),
        reply(claim("s", 7), claim("s", 8)),
    ],
)
def test_attempts_are_limited_even_over_several_rounds(bad):
    agent, report = answered()
    agent.kb.assert_("hidden", 0)
    agent.kb.derive("twice", lambda a: 2 * a, "a")  # its repair is progress, which brings another round
    agent.kb.assert_("a", 5, supersede=True)
    agent.model.add(*[bad] * 9)
    assert "s" in [pending.key for pending in agent.repair().pending]
    assert sum("`s`" in exchange.prompt for exchange in agent.model.calls) == 2
    assert report.stale


def test_a_model_failure_leaves_the_belief_pending():
    agent, _ = answered()
    agent.kb.assert_("a", 5, supersede=True)
    assert agent.repair().pending[0].reason.startswith("model could not re-derive it: the call failed: ")


def test_missing_inputs_are_left_out_and_without_any_no_call_is_made():
    agent = agent_with(reply(answer()), reply(claim("answer", "done")), facts={"a": 1, "b": 2})
    report = agent.run("t")
    agent.kb.retract("a")
    assert agent.repair().settled
    assert (shown_keys(agent.model.calls[-1].prompt), report.belief.ref) == (["b"], "answer@1")
    agent.kb.retract("b")
    agent.model.add(reply(claim("answer", "done")))
    assert (agent.repair().settled, agent.model.remaining) == (False, 1)


@pytest.mark.parametrize(("declared", "antecedents"), [(["b"], ("b@1",)), ([], ("a@2", "b@1"))])
def test_a_declared_repair_rests_on_what_it_lists(declared, antecedents):
    first = reply(answer(follows_from=["a", "b"]))
    again = reply(claim("answer", "new", follows_from=declared))
    agent = agent_with(first, again, facts={"a": 1, "b": 2}, dependencies="declared")
    agent.run("t")
    agent.kb.assert_("a", 5, supersede=True)
    agent.repair()
    assert agent.kb.support("answer").antecedents == antecedents


def test_recompute_formulas_spends_no_call_on_a_formula():
    agent, report = answered(recompute_formulas=True)
    agent.kb.assert_("a", 5, supersede=True)
    agent.model.add(reply(claim("answer", "It is 7")))
    assert agent.repair().settled
    assert (agent.kb.value("s"), report.answer) == (7, "It is 7")
    agent.kb.retract("a")
    agent.model.add(*["?"] * 4)
    agent.repair()
    assert not any("`s`" in exchange.prompt for exchange in agent.model.calls)


@pytest.mark.parametrize(("dependencies", "returns"), [("conservative", True), ("declared", False)])
def test_a_formula_outlives_what_was_only_seen_but_not_what_was_declared(dependencies, returns):
    first = reply(claim("s", formula="{a} * 2", follows_from="b"))
    agent = agent_with(first, "?", facts={"a": 1, "b": 2}, dependencies=dependencies, recompute_formulas=True)
    agent.run("t", max_steps=1)
    agent.kb.retract("b")
    assert (agent.repair().settled, agent.model.remaining) == (returns, 1)


@pytest.mark.parametrize("span", ["ttl", "half_life"])
def test_reverify(span, caplog):
    clock, readings = Clock(), [10, 10, KeyError("down"), 12]

    @tool(**{span: timedelta(seconds=10)})
    def meter(unit: str):
        if isinstance(reading := readings.pop(0), Exception):
            raise reading
        return reading

    agent = agent_with(
        reply(call("meter", "m", unit="kg")),
        reply(answer("10")),
        reply(claim("answer", "12")),
        tools=[meter],
        clock=clock,
        trust=TrustPolicy(min_confidence=0.3),
    )
    report = agent.run("t")
    assert (list(agent.reverify()), len(readings)) == ([], 3)
    clock.advance(60)
    assert (list(agent.reverify()), len(readings), agent.model.remaining) == ([], 2, 1)
    clock.advance(60)
    agent.reverify()
    assert "KeyError" in caplog.text
    assert agent.reverify().settled
    assert (report.answer, agent.kb["m"].ref) == ("12", "m@2")


def test_narrow_prunes_what_the_model_does_not_need():
    def honest(prompt):
        assert "big" not in prompt
        return reply(claim("size", "BIG" if "a" in shown_keys(prompt) else "unknown"))

    first = reply(claim("size", "big", claim="It is big", confidence=0.8), answer())
    agent = agent_with(first, *[honest] * 3, facts={"x": 0, "a": 1, "y": 0})
    agent.run("t")
    assert agent.narrow("size") == NarrowResult("size", ("a",), ("x", "y"), 3)
    agent.kb.retract("x")
    assert (agent.kb.support("size").antecedents, agent.kb.support("size").confidence) == (("a@1",), 0.8)
    with pytest.raises(CorollaryError, match="cannot be narrowed"):
        agent.narrow("a")


def test_narrow_never_prunes_the_last_antecedent():
    agent = agent_with(reply(answer()), *[reply(claim("answer", "done"))] * 2, facts={"a": 1, "b": 2})
    agent.run("The question")
    assert agent.narrow("answer").kept == ("b",)
    assert "The question" in agent.model.calls[-1].prompt
