"""What keeps a run on course: repeats, tools with effects, drafts, hidden arguments and the user's word."""

import asyncio
import json
from datetime import timedelta
from functools import partial
from typing import Annotated

import jsonschema
import pytest
from pydantic import Field
from typing_extensions import TypedDict

from corollary import Agent, BeliefBase, CallableModel, Derived, Projector, Rule, ScriptedModel, tool
from tests.corollary.agent.script import Clock, agent_with, answer, call, cite, claim, reply, section


def refunding(**options):
    done = []

    @tool(once=True, **options)
    async def refund(order: int) -> str:
        done.append(order)
        await asyncio.sleep(0)
        if order < 0:
            raise TimeoutError
        return "done"

    return refund, done


@pytest.mark.parametrize("order", [7, -1])
def test_a_tool_with_effects_runs_once_however_it_is_asked_for(order, caplog):
    refund, done = refunding()
    again = json.dumps(reply(call("refund", "r", order=order), call("refund", "s", order=str(order))))
    report = Agent(CallableModel(lambda system, prompt: again), tools=[refund]).run("Refund it")
    assert done == [order] and "only once" in report.rejections[-1]
    assert "you repeated your previous reply" in report.steps[2].prompt
    assert "was not answered: the agent ran out of steps after 12" in caplog.text


def test_once_outlasts_a_restart_an_expiry_and_a_retraction(tmp_path):
    refund, done = refunding(ttl=timedelta(seconds=1))
    clock = Clock()
    for order in (7, 7, 8, 7):
        with BeliefBase.open(tmp_path / "kb.jsonl", clock=clock) as kb:
            agent = Agent(ScriptedModel([call("refund", order=order), answer()]), kb, tools=[refund])
            agent.run("Refund it")
            clock.advance(5)
            agent.reverify(investigate=True)
            kb.retract_source("tool:refund")
    assert done == [7, 8]


def test_once_holds_between_concurrent_runs():
    refund, done = refunding()
    agent = Agent(CallableModel(lambda system, prompt: json.dumps(call("refund", order=7))), tools=[refund])

    async def both():
        await asyncio.gather(*(agent.arun("Refund it", max_steps=1) for _ in range(4)))

    asyncio.run(both())
    assert done == [7]


def test_any_other_tool_runs_again_and_the_model_is_told():
    ticks = iter(range(9))
    agent = agent_with(
        call("poll", "a"), call("poll", "b"), answer(), tools=[tool(lambda: next(ticks), name="poll")]
    )
    report = agent.run("?")
    assert agent.kb.value("b") == 1 and not report.rejections
    assert "already called 'poll'" in section(report.steps[2].prompt, "Runtime feedback")[0]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<thought>", "</thought>"),
        ("[THINK]", "[/THINK]"),
        ("<seed:think>", "</seed:think>"),
        ("◁think▷", "◁/think▷"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("", "</think>"),
        ("<musing>", "</musing>"),
    ],
)
def test_a_draft_within_reasoning_is_not_the_answer(opening, closing):
    draft, final = (json.dumps(reply(answer(text))) for text in ("40", "60"))
    assert agent_with(f"{opening}Maybe {draft}. No.{closing}{final}").run("?").answer == "60"


def test_what_a_partial_binds_reaches_neither_prompt_nor_log(tmp_path):
    def stock(item: str, token: str):
        return len(item + token)

    model = ScriptedModel([call("stock", item="a", token="x"), call("stock", item="a"), answer()])
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb:
        report = Agent(model, kb, tools=[partial(stock, token="s3cret")]).run("?")
        assert kb.value("stock:a") == 7 and "unknown argument 'token'" in report.rejections[0]
    assert "s3cret" not in repr(model.calls) + (tmp_path / "kb.jsonl").read_text()


def test_fields_give_defaults_and_limits_and_json_may_come_as_a_string():
    def order(sizes: list[int], count: Annotated[int, Field(le=5)] = 1, city: str = Field("Oslo")):
        return [sum(sizes), count, city]

    agent = agent_with(
        call("order", "a", sizes="[2, 3]"), call("order", "b", sizes=[], count=6), answer(), tools=[order]
    )
    [rejection] = agent.run("?").rejections
    assert agent.kb.value("a") == [5, 1, "Oslo"] and "'count'" in rejection


def test_impossible_settings_are_refused():
    with pytest.raises(ValueError, match="confidence"):
        Derived(1, confidence=1.5)
    with pytest.raises(ValueError, match="name"):
        Rule("", len)


def test_a_number_that_a_key_names_draws_no_warning():
    report = agent_with(answer("Order 1043 has shipped."), facts={"order:1043:status": "shipped"}).run("?")
    assert not report.verify().warnings


def test_the_missing_rule_warning_points_at_the_caller(tmp_path):
    kb = BeliefBase()
    kb.assert_("a", -1)
    kb.derive("b", abs, "a")
    kb.save(tmp_path / "kb.json")
    with pytest.warns(UserWarning, match="abs") as caught:
        BeliefBase.load(tmp_path / "kb.json")
    assert caught[0].filename == __file__


def test_a_revised_document_withdraws_its_citation_and_a_date_can_be_cited():
    agent = agent_with(
        cite("end", "2031-05-06", "ends on 6 May 2031"), answer(), documents={"d": "It ends on 6 May 2031."}
    )
    assert not agent.run("When?").rejections
    Agent(ScriptedModel(), agent.kb, documents={"d": "It ends on 9 May 2031."})
    assert "end" not in agent.kb


def test_a_key_with_a_space_is_mended_wherever_it_is_named():
    agent = agent_with(
        cite("unit count", 15, "15 units"),
        [claim("all: units", formula="{unit count} * 2", follows_from=["unit count"]), answer("30")],
        documents={"d": "15 units"},
    )
    assert not agent.run("?").rejections and agent.kb.value("all:units") == 30


def test_the_users_word_is_remembered_corrected_and_never_made_up():
    agent = agent_with(
        cite("budget", 900, "budget is 900", "task"),
        answer("Noted."),
        strict=True,
        projector=Projector(relevant=5),
    )
    agent.run("My budget is 900 euros.", user="ann")
    said = agent.kb["budget"].source
    assert (said.id, said.quote) == ("human:ann", "budget is 900")

    agent.model.add(answer("900 euros."))
    later = agent.run("What is my budget?")
    assert later.verify().ok and [step.belief.source for step in later.proof.premises] == [said]

    agent.model.add(cite("budget", 70, "it 700", "task"), cite("budget", 700, "it 700", "task"), answer("OK"))
    assert len(agent.run("Make it 700.", user="ann").rejections) == 1
    assert agent.kb.value("budget") == 700 and later.stale

    agent.model.add(cite("budget", 50, "is 50", "task"), answer("OK"), cite("x", 5, "5", "task"), answer())
    agent.run("It is 50.", user="bob")
    assert agent.kb.conflicted_keys() == {"budget"}
    assert "unknown document" in agent.run("A mail says 5.").rejections[0]


def test_sinking_confidence_is_warned_of_once_and_only_where_it_sinks():
    def work(**options):
        agent = agent_with(*[answer()] * 10, facts={f"k{n}": n for n in range(10)}, **options)
        return [agent.kb.confidence(agent.run(f"k{n}?").key) for n in range(10)]

    with pytest.warns(UserWarning, match="relevant=") as caught:
        assert work()[-1] < 0.4
    assert [warning.filename for warning in caught] == [__file__]
    assert len(set(work(projector=Projector(relevant=3)))) == 1


class Line(TypedDict):
    item: str


def test_the_turns_schema_has_the_real_tools_arguments_documents_and_keys():
    def ship(lines: list[Line], days: int = 2):
        return 1

    seen = []
    model = CallableModel(lambda system, prompt: seen.append(prompt.schema()) or json.dumps(answer()))
    kb = BeliefBase()
    kb.assert_("a", 1)
    Agent(model, kb, tools=[ship], documents={"d": "| x | y |\n|---|---|\n| r | 1 |"}).run("?")
    fits = jsonschema.Draft202012Validator(seen[0]).is_valid
    cell = {"type": "cite", "document": "d", "row": "r", "column": 2, "key": "k", "value": 1}
    good = [call("ship", "k", lines=[{"item": "x"}]), cite("k", 1, "q"), cell, answer(follows_from=["a"])]
    bad = [
        call("shop", "k", lines=[]),
        call("ship", "k", lines=[{"item": 3}]),
        call("ship", "k", lines=[], speed=1),
        cite("k", 1, "q", "e"),
        answer(follows_from=["b"]),
        {"type": "search", "query": "q"},
    ]
    assert [fits(reply(action)) for action in good + bad] == [True] * len(good) + [False] * len(bad)


def test_the_schema_ends_a_rut_and_keeps_gathering_apart_from_answering():
    polling, schemas = call("poll", "a"), []
    model = CallableModel(lambda system, prompt: schemas.append(prompt.schema()) or json.dumps(polling))
    Agent(model, tools=[tool(lambda: 1, name="poll")]).run("?", max_steps=4)
    fits = [jsonschema.Draft202012Validator(schema).is_valid for schema in schemas]
    assert [one(reply(polling)) for one in fits] == [True, True, False, False]
    assert all(one(reply(answer())) and not one(reply(polling, answer())) for one in fits)


@pytest.mark.parametrize("quote", ["15 units", "n = 15"])
def test_a_model_that_cites_what_it_has_is_told(quote):
    agent = agent_with(cite("n", 15, "15 units"), cite("n", 15, quote), answer(), documents={"d": "15 units"})
    assert "'n' is believed already" in agent.run("?").steps[2].prompt
