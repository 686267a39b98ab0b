import asyncio
import threading
from datetime import timedelta

import pytest

from corollary import Agent, BeliefBase, CallableModel, ScriptedModel, tool
from tests.corollary.agent.script import Clock, agent_with, answer, call, claim, reply


def run(work):
    return asyncio.run(asyncio.wait_for(work, 20))


def test_async_tools_run_together_on_the_callers_loop():
    clock, loops, arrived, steps = Clock(), set(), [], []

    @tool(ttl=timedelta(seconds=1))
    async def meet(name: str):
        """Returns only once the other call has begun too."""
        loops.add(asyncio.get_running_loop())
        arrived.append(name)
        while len(arrived) % 2:
            await asyncio.sleep(0)
        return len(arrived)

    async def on_step(step):
        steps.append(step.accepted)

    agent = agent_with(
        reply(call("meet", "a", name="a"), call("plain", "p"), call("meet", "b", name="b")),
        reply(answer("2"), call("meet", name="dropped")),
        reply(claim("answer", "4")),
        tools=[meet, tool(lambda: 0, name="plain")],
        clock=clock,
        on_step=on_step,
    )

    async def main():
        report = await agent.arun("t")
        clock.advance(1)
        assert (await agent.areverify()).settled
        assert loops == {asyncio.get_running_loop()}
        return report

    assert run(main()).answer == "4"
    assert steps[0] == ("called meet -> a@1 = 2", "called plain -> p@1 = 0", "called meet -> b@1 = 2")
    assert arrived == ["a", "b", "a", "b"]


def test_runs_on_one_base_overlap_and_get_their_own_keys():
    both = threading.Barrier(2, timeout=20)

    def model(system, prompt):
        both.wait()
        return '{"type": "answer", "text": "' + prompt.splitlines()[1] + '"}'

    agent = Agent(CallableModel(model))

    async def main():
        return await asyncio.gather(agent.arun("one"), agent.arun("two"))

    reports = run(main())
    assert [report.answer for report in reports] == ["one", "two"]
    assert {report.key for report in reports} == {"answer", "answer:2"}


def test_the_sync_form_works_inside_a_loop_and_agrees_with_the_async_one():
    async def fetch():
        return 1

    def agent():
        return agent_with(reply(call("fetch"), call("nope")), reply(answer()), tools=[fetch])

    async def main():
        assert agent().run("t").steps == (await agent().arun("t")).steps

    run(main())


def test_a_tool_that_raises_stop_iteration_is_only_rejected():
    agent = agent_with(reply(call("empty")), tools=[tool(lambda: next(iter(())), name="empty")])
    assert "StopIteration" in run(agent.arun("t", max_steps=1)).rejections[0]


def test_cancelling_a_run_cancels_its_tools():
    started, cancelled = [], []

    async def slow(n: int):
        started.append(n)
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(n)

    agent = agent_with(reply(call("slow", n=1), call("slow", n=2)), tools=[slow])

    async def main():
        task = asyncio.create_task(agent.arun("t"))
        while len(started) < 2:
            await asyncio.sleep(0.001)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (cancelled, len(agent.kb)) == ([1, 2], 0)

    run(main())


def test_a_cancelled_repair_drops_the_late_reply():
    asked, go_on = threading.Event(), threading.Event()

    def slow(prompt):
        asked.set()
        go_on.wait(20)
        return reply(claim("answer", "late"))

    agent = agent_with(reply(answer()), slow, reply(claim("answer", "new")), facts={"a": 1})
    report = agent.run("t")
    agent.kb.assert_("a", 2, supersede=True)

    async def main():
        task = asyncio.create_task(agent.arepair())
        await asyncio.to_thread(asked.wait, 20)
        task.cancel()
        await asyncio.wait([task])
        go_on.set()

    run(main())
    assert report.stale
    assert [change.key for change in agent.repair().added] == ["a", "answer"]


@pytest.mark.parametrize(
    ("meanwhile", "text", "calls"),
    [
        (lambda kb: kb.assert_("unrelated", 0), "from 2", 2),
        (lambda kb: kb.assert_("a", 3, supersede=True), "from 3", 3),
        (lambda kb: kb.assert_("a", 3, source="tool:rival"), None, 2),
        (lambda kb: kb.retract("a"), None, 2),
    ],
)
@pytest.mark.parametrize("writer", ["task", "other base"])
def test_the_base_is_free_while_a_repair_asks_the_model(tmp_path, writer, meanwhile, text, calls):
    asked, go_on = threading.Event(), threading.Event()

    def slow(prompt):
        asked.set()
        assert go_on.wait(5)
        return reply(claim("answer", "from 2"))

    async def main():
        task = asyncio.create_task(agent.arepair())
        await asyncio.to_thread(asked.wait, 20)
        meanwhile(kb if writer == "task" else other)
        go_on.set()
        return await task

    with BeliefBase.open(tmp_path / "kb.jsonl") as kb, BeliefBase.open(tmp_path / "kb.jsonl") as other:
        agent = Agent(ScriptedModel([reply(answer()), slow, reply(claim("answer", "from 3"))]), kb)
        kb.assert_("a", 1)
        report = agent.run("t")
        kb.assert_("a", 2, supersede=True)
        assert run(main()).settled == bool(text)
        assert (report.answer, len(agent.model.calls)) == (text, calls)


def test_repairs_at_the_same_time_ask_once():
    second_call = threading.Event()

    def first(prompt):
        second_call.wait(0.1)
        return reply(claim("answer", "new"))

    agent = agent_with(reply(answer()), first, lambda prompt: second_call.set(), facts={"a": 1})
    agent.run("t")
    agent.kb.assert_("a", 2, supersede=True)

    async def main():
        return await asyncio.gather(agent.arepair(), agent.arepair())

    assert all(outcome.settled for outcome in run(main()))
    assert not second_call.is_set()


def test_the_async_forms_work_within_a_trial():
    look = tool(lambda: agent.kb.value("a"), name="look")
    guess = reply(claim("guess", 1))
    script = reply(answer()), reply(claim("answer", "tried")), reply(call("look")), guess, guess
    agent = agent_with(*script, facts={"a": 1}, tools=[look], self_consistency=2)
    report = agent.run("t")

    async def main():
        nonlocal agent
        with agent.kb.what_if() as trial:
            agent = Agent(agent.model, trial, [look], self_consistency=2)
            trial.assert_("a", 2, supersede=True)
            await agent.arepair()
            await agent.arun("u", max_steps=2)
            return trial.value(report.key), trial.value("look"), trial.value("guess")

    assert (run(main()), report.answer) == (("tried", 2, 1), "done")


def test_a_resolver_does_not_block_the_loop():
    threads = set()
    agent = agent_with(
        reply(answer()), facts={"a": 1}, resolver=lambda *_: threads.add(threading.get_ident())
    )
    agent.kb.assert_("a", 2, source="tool:rival")
    run(agent.arun("t"))
    assert threads and threading.get_ident() not in threads
