import logging
from datetime import timedelta

import pytest

from corollary import (
    Agent,
    BeliefBase,
    CallableModel,
    CorollaryError,
    PreferNewest,
    Projector,
    ReadOnlyError,
    ScriptedModel,
    Source,
    TrustPolicy,
    tool,
)
from tests.corollary.agent.script import (
    Clock,
    agent_with,
    answer,
    call,
    cite,
    claim,
    reply,
    section,
    shown_keys,
)

TEXT = {"d": "# Sales\nWe sold 15 units.\n- price = 4"}


def get(n: str = "x"):
    return {"x": 10, "y": 20}[n]


def first_step(*actions, **options):
    agent = agent_with(reply(*actions), tools=[get], documents=TEXT, **options)
    return agent.kb, agent.run("t", max_steps=1).steps[0]


def test_a_whole_run():
    seen = []
    agent = agent_with(
        reply(call("get", "v"), cite("q", 15, "sold 15 units")),
        reply(claim("d", formula="{v} * 2"), answer("It is 20."), call("get", "late")),
        tools=[get],
        documents=TEXT,
        instructions="first",
        on_step=seen.append,
    )
    report = agent.run("Double it.", instructions="second")
    assert [(step.index, step.accepted, step.dropped) for step in report.steps] == [
        (1, ("called get -> v@1 = 10", "cited q@1 from 'd'"), 0),
        (2, ("claimed d@1 = 20", "answered as answer@1"), 1),
    ]
    assert seen == report.steps
    assert section(seen[0].prompt, "Instructions") == ["first", "second"]
    assert (str(report), report.completed, report.stale, report.rejections) == ("It is 20.", True, False, [])
    assert [change.key for change in report.changes] == ["v", "q", "d", "answer"]
    assert agent.beliefs["v"].source == Source.tool("get", {"n": "x"})
    assert agent.kb.support("answer").antecedents == ("v@1", "q@1", "d@1")
    assert report.verify(raise_on_error=True).ok

    agent.kb.retract("q")
    assert (report.answer, report.belief, report.stale, str(report)) == (None, None, True, "(no answer)")
    assert not report.verify().ok


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([call("nope")], "unknown tool"),
        ([call("get", z=1)], "invalid arguments"),
        ([call("get", n="q")], "tool 'get' raised KeyError: 'q'"),
        ([call("get", "a@b")], "invalid belief key"),
        ([call("get", "answer")], "is reserved for the answer"),
        ([cite("answer:2", 15, "15 units")], "is reserved for the answer"),
        ([cite("q", 15, "15 units", document="e")], "unknown document"),
        ([cite("q", 5, "5 units")], "not stated"),
        ([claim("c", 1, follows_from=["z"])], "claim 'c' rejected: unknown key"),
        ([call("get", "v"), claim("c", formula="{v}")], "same response"),
        ([cite("q", 15, "15 units"), answer(follows_from="q")], "same response"),
        ([claim("a", 2)], "already holds 1; use a new key"),
        ([claim("c", 3, formula="{a} * 2")], "evaluates to 2, but the claim states 3"),
        ([claim("c", formula="{a} / 0")], "cannot evaluate"),
        ([answer(" ")], "blank"),
        ([{"type": "dance"}], "unknown action type"),
        ([], "no actions"),
    ],
)
def test_a_rejection_writes_nothing_and_is_fed_back(actions, words):
    agent = agent_with(reply(*actions), reply(answer()), facts={"a": 1}, tools=[get], documents=TEXT)
    report = agent.run("t")
    [rejection] = report.rejections
    assert words in rejection
    assert section(report.steps[1].prompt, "Runtime feedback") == [f"- {rejection}"]
    assert len(agent.kb) == 2 + len(report.steps[0].accepted)


def test_a_quote_may_carry_the_escapes_of_the_prompt():
    kb, step = first_step(cite("p", 4, "units.\n\\- price = 4"))
    assert "units.\n\\- price = 4" in step.prompt
    assert kb["p"].source.quote == "units.\n- price = 4"


def test_declared_dependencies():
    actions = claim("c", formula="{a} + 1"), answer(), answer(follows_from="c")
    kb, step = first_step(*actions, facts={"a": 1, "b": 2}, dependencies="declared")
    assert "must list the beliefs" in step.rejected[0]
    assert (kb.support("c").antecedents, kb.support("answer").antecedents) == (("a@1",), ("c@1",))


def test_repeating_a_belief_gives_it_no_new_support():
    kb, step = first_step(claim("a", 1), facts={"a": 1, "b": 2})
    assert (step.accepted, len(kb.justifications("a"))) == (("claimed a@1 = 1",), 1)


def test_a_tool_replaces_its_own_value_and_conflicts_with_others():
    readings = iter([1, 2, 3, 4])
    meter = tool(lambda: next(readings), name="meter")
    read = reply(call("meter"), answer())
    agent = agent_with(reply(call("meter")), read, *[reply(call("meter"))] * 2, tools=[meter])
    kb = agent.kb
    assert "context changed during the turn" in agent.run("t", max_steps=2).rejections[0]
    assert kb.why_out("meter@1") == "retracted: superseded by meter@2"
    kb.assert_("meter", 9)
    agent.run("t", max_steps=1)
    assert [belief.value for belief in kb.conflicts()[0].beliefs] == [9, 3]
    kb.assert_("meter", 3)  # now a person vouches for the tool's last value too
    agent.run("t", max_steps=1)
    assert [belief.value for belief in kb.conflicts()[0].beliefs] == [9, 3, 4]


@pytest.mark.parametrize(("trust", "prior"), [(None, 0.7), (TrustPolicy(overrides={"tool:get": 0.2}), 0.2)])
def test_a_tools_settings_reach_its_premise(trust, prior):
    hour = timedelta(hours=1)
    slow = tool(get, trust="low", ttl=hour, half_life=hour, origin="erp")
    agent = agent_with(reply(call("get")), tools=[slow], trust=trust)
    agent.run("t", max_steps=1)
    support = agent.kb.support("get:x")
    assert (support.confidence, support.half_life, support.source.origin) == (prior, hour, "erp")
    assert support.valid_until == support.created_at + hour


@pytest.mark.parametrize(("learn", "record"), [(True, (2, 2)), (False, (0, 0))])
def test_learning_from_checks(learn, record):
    kb, _ = first_step(
        cite("q", 15, "15 units"),
        cite("r", 16, "16 units"),
        cite("s", 15, "15 units", document="e"),
        claim("b", 2, formula="{a} * 2"),
        claim("c", 3, formula="{a} * 2"),
        claim("d", formula="{a} * 2"),
        claim("e", 1, formula="{a} / 0"),
        facts={"a": 1},
        learn_from_checks=learn,
    )
    outcomes = kb.ledger.record_of("model:scripted")
    assert (outcomes.correct, outcomes.wrong) == record


def test_self_consistency():
    agent = agent_with(
        reply(claim("c", "Big", claim="It is Big", confidence=0.5), claim("f", formula="{a}"), answer()),
        reply(claim("c", " big")),
        reply(claim("c", "small")),
        "no idea",
        facts={"a": 1},
        self_consistency=4,
    )
    assert len(agent.run("t").steps) == 1
    assert agent.kb.support("c").confidence == pytest.approx(0.3)
    assert ["Big" in sample.prompt for sample in agent.model.calls[1:]] == [False] * 3


def test_a_model_error_ends_the_run_and_others_propagate(caplog):
    with caplog.at_level(logging.WARNING, "corollary"):
        report = agent_with("prose").run("t")
    assert report.steps[-1].rejected == (f"model error: {report.error}",)
    assert "no responses left" in caplog.text
    with pytest.raises(CorollaryError, match="not answered"):
        report.verify()
    with pytest.raises(ZeroDivisionError):
        Agent(CallableModel(lambda system, prompt: 1 / 0)).run("t")


def test_answers_get_new_keys_and_an_unanswered_report_stays_so():
    agent = agent_with("?", reply(answer("one")), reply(answer("two")))
    reports = [agent.run("t", max_steps=1) for _ in range(3)]
    assert [(r.key, r.answer) for r in reports] == [("answer", None), ("answer", "one"), ("answer:2", "two")]
    assert shown_keys(reports[2].steps[0].prompt) == ["answer"]


def test_two_agents_share_a_durable_base(tmp_path):
    with BeliefBase.open(tmp_path / "kb.jsonl") as mine, BeliefBase.open(tmp_path / "kb.jsonl") as theirs:
        mine.assert_("a", 1)
        theirs.retract("a")

        def overtaken(prompt):
            assert shown_keys(prompt) == []
            Agent(ScriptedModel([reply(answer("first"))]), theirs).run("t")
            return reply(answer("second"))

        report = Agent(ScriptedModel([overtaken]), mine).run("t")
        assert (report.key, report.answer) == ("answer:2", "second")
    with pytest.raises(ReadOnlyError):
        Agent(ScriptedModel([reply(answer())]), mine).run("t")


def test_the_resolver_runs_before_each_step():
    agent = agent_with(reply(answer()), facts={"a": 1}, resolver=PreferNewest())
    agent.kb.assert_("a", 2)
    assert "- a = 2" in agent.run("t").steps[0].prompt


def test_scope_hides_the_rest_but_not_what_the_run_adds():
    agent = agent_with(
        reply(call("get", "v"), claim("c", formula="{secret}"), claim("secret", 0)),
        reply(answer()),
        facts={"a": 1, "secret": 777},
        tools=[get],
    )
    report = agent.run("t", scope="a")
    assert "not in this turn's context" in report.rejections[0]
    assert "777" not in report.steps[1].prompt
    assert agent.kb.support("answer").inputs == ("a", "v")


def test_feedback_does_not_quote_a_value_that_went_out():
    agent = agent_with(reply(claim("a", 1)), reply(answer()), facts={"a": 777})
    agent.on_step = lambda step: step.index == 1 and agent.kb.retract("a")
    report = agent.run("t")
    assert "777" in report.rejections[0]
    assert "777" not in report.steps[1].prompt


def test_a_full_prompt_still_shows_what_the_run_fetched():
    options = {"tools": [tool(get, trust="low")], "projector": Projector(max_beliefs=1)}
    agent = agent_with(reply(call("get", "v")), reply(answer()), facts={"a": 1}, **options)
    assert shown_keys(agent.run("t").steps[1].prompt) == ["v"]


def test_a_long_lived_agent_keeps_its_answers_apart():
    kb = BeliefBase()
    for number in range(100):
        kb.assert_(f"co{number}:revenue", number)
        kb.assert_(f"co{number}:staff", number)
    agent = Agent(ScriptedModel(), kb, projector=Projector(relevant=4))
    reports = []
    for number in range(20):
        agent.model.add(reply(claim(f"size:co{number}", "large"), answer(f"The size of co{number} is large")))
        reports.append(agent.run(f"What is the size of co{number}, by revenue?"))
    assert len({round(kb.confidence(report.key), 9) for report in reports}) == 1
    kb.retract("co0:revenue")
    saw_it = [report for report in reports if "co0:revenue" in shown_keys(report.steps[0].prompt)]
    assert [report for report in reports if report.stale] == saw_it
    assert 1 <= len(saw_it) <= 3


@pytest.mark.parametrize(
    "options",
    [
        {"max_steps": 0},
        {"self_consistency": 0},
        {"dependencies": "loose"},
        {"tools": [tool(get, trust="blind")]},
        {"tools": [lambda: 1, lambda: 2]},
    ],
)
def test_bad_settings(options):
    with pytest.raises(ValueError):
        agent_with(**options)


@pytest.mark.parametrize("dependencies", ["conservative", "declared"])
def test_repeating_a_belief_does_not_make_it_outlive_its_evidence(dependencies):
    clock = Clock()
    agent = agent_with(reply(claim("rate", 4)), clock=clock, dependencies=dependencies)
    agent.kb.assert_("rate", 4, source="tool:bank", ttl=timedelta(seconds=1))
    assert agent.run("t", max_steps=1).steps[0].accepted == ("claimed rate@1 = 4",)
    clock.advance(2)
    assert [belief.key for belief in agent.kb.refresh()] == ["rate"]


def test_a_misplaced_argument_is_named():
    with pytest.raises(TypeError, match="beliefs"):
        Agent(ScriptedModel(), [len])
    with pytest.raises(TypeError, match="task"):
        agent_with().run(None)
