"""`repair(investigate=True)`, and what a pending belief says was tried."""

import asyncio

import pytest

from corollary import Agent, BeliefBase, ScriptedModel, tool
from tests.benchmarks import bench_finding
from tests.corollary.agent.script import agent_with, answer, call, cite, claim, reply, section, shown_keys

CANNOT = reply()


def boss(person: str):
    return "bob"


def city(person: str):
    return {"bob": "Oslo", "cy": "Rome"}[person]


@pytest.mark.parametrize("awaited", [False, True])
def test_an_answer_is_worked_out_again_with_the_tools_after_a_restart(awaited, tmp_path):
    model = ScriptedModel([call("boss", person="ann"), call("city", person="bob"), answer("Oslo")])
    refund = tool(lambda: 0, name="refund", once=True)
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb:
        kb.assert_("other:tenant", 1)
        Agent(model, kb, [boss, city, refund]).run("Where is Ann's boss?", scope=[], instructions="Be brief.")
        kb.assert_("boss:ann", "cy", supersede=True)
    model.add(CANNOT, call("city", person="cy"), answer("Rome"))
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb:
        agent = Agent(model, kb, [boss, city, refund])
        outcome = asyncio.run(agent.arepair(investigate=True)) if awaited else agent.repair(investigate=True)
        assert outcome.settled and [belief.ref for belief in outcome.rederived] == ["answer@2"]
        assert kb.value("answer") == "Rome" and kb.proof("answer").verify(kb).ok
        assert [change.ref for change in outcome.added] == ["city:cy@1", "answer@2"]
    prompt = model.calls[-1].prompt
    assert section(prompt, "Task") == ["Where is Ann's boss?"] and section(prompt, "Instructions") == [
        "Be brief."
    ]
    assert (
        "other:tenant" not in shown_keys(prompt)
        and "refund" not in prompt
        and "Oslo" not in section(prompt, "Task")[0]
    )


def ordered(**options):
    total = claim("total", formula="{units} * {price}")
    agent = agent_with(
        cite("units", 15, "15 valves"),
        [total, answer("60 euros")],
        facts={"price": 4},
        documents={"d": "Send 15 valves."},
        strict=True,
        **options,
    )
    report = agent.run("What does the order cost?")
    agent.kb.replace_document("d", "Send 20 valves.")
    return agent, report, total


def test_a_revised_document_is_cited_again_and_the_same_run_may_answer():
    agent, report, total = ordered(recompute_formulas=True)
    agent.model.add(cite("units", 20, "20 valves"), [total, answer("80 euros")])
    outcome = agent.repair(investigate=True)
    assert (report.answer, report.verify().ok, outcome.settled) == ("80 euros", True, True)
    assert [belief.key for belief in outcome.rederived] == ["total", "answer"]
    assert section(agent.model.calls[-1].prompt, "Task") == [report.task]


def test_what_waited_for_an_investigated_claim_is_derived_from_its_old_inputs():
    agent, report, total = ordered(recompute_formulas=True)
    agent.model.add(cite("units", 20, "20 valves"), total, claim("answer", "80 euros"))
    assert agent.repair(investigate=True, include_kept=True).settled
    assert report.answer == "80 euros" and "# Documents" not in agent.model.calls[-1].prompt


def test_a_pending_reason_says_what_was_tried():
    agent = agent_with(answer("1"), facts={"size": 1}, max_steps=2)
    agent.run("Size?")
    agent.kb.retract("size")
    assert agent.repair().pending[0].reason == (
        "the model was not asked, since none of its inputs can be shown (missing: size)"
    )
    agent.model.add(answer("1"), answer("1"))
    [pending] = agent.repair(investigate=True).pending
    assert "investigated, but the agent ran out of steps" in pending.reason
    assert "rests on no belief" in pending.reason

    agent.kb.assert_("size", 2)
    agent.model.add(CANNOT)
    assert agent.repair().pending[0].reason.endswith("its inputs are not enough")


def test_what_is_defeated_or_a_rules_is_not_investigated():
    agent = agent_with(facts={"a": -1, "b": 1})
    agent.kb.derive("size", abs, "a")
    agent.kb.justify("flies", True, antecedents=["b"], source="model:m", unless=["penguin"])
    agent.kb.retract("a")
    agent.kb.assert_("penguin", True)
    reasons = [pending.reason for pending in agent.repair(investigate=True).pending]
    assert len(reasons) == 2 and "investigated" not in str(reasons)


def test_four_hops_with_every_hop_edited(monkeypatch, capsys):
    monkeypatch.setattr(bench_finding, "QUESTIONS", 8)
    monkeypatch.setattr(bench_finding, "ENTITIES", 60)
    bench_finding.four_hops()
    rows = [row for row in capsys.readouterr().out.splitlines() if "propagate" in row or "investigate" in row]
    assert len(rows) == 3 and all(row.endswith("| 0 | 8 of 8 |") for row in rows)
