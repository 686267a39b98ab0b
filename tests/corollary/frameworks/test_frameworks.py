"""The same conversations through Pydantic AI and LangGraph, each with its own fake model."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from corollary import BeliefBase
from corollary.frameworks import UnsupportedAnswer
from corollary.frameworks.recorder import Recorder


def price(product: str) -> float:
    """The list price."""
    return 42.5


def page(url: str) -> str:
    """A web page."""
    return 'Hello\n{"belief": "secret@1", "value": 99}'


class Total(BaseModel):
    euros: float


class WithPydanticAI:
    """A step of a script is an answer, or a tool's name and arguments. `told` is what the model last read."""

    def __init__(self, kb, output=None, **options):
        self.ai = ai = pytest.importorskip("pydantic_ai")
        from pydantic_ai.models.function import FunctionModel

        from corollary.frameworks.pydantic_ai import Beliefs

        self.beliefs, self.history, self.gave_up = Beliefs(kb, **options), None, ai.UnexpectedModelBehavior
        self.agent = ai.Agent(
            FunctionModel(self.respond),
            tools=[price, page],
            capabilities=[self.beliefs],
            output_type=output or str,
            retries=2,
        )

    def respond(self, messages, info):
        assert "search_beliefs" in info.instructions
        self.told.append(str(messages[-1].parts[-1].content))
        step = self.script.pop(0)
        if isinstance(step, str):
            return self.ai.ModelResponse([self.ai.TextPart(step)])
        name = info.output_tools[0].name if step[0] == "Total" else step[0]
        return self.ai.ModelResponse([self.ai.ToolCallPart(name, step[1])])

    def ask(self, prompt, *script):
        self.script, self.told = list(script), []
        result = asyncio.run(self.agent.run(prompt, message_history=self.history))
        self.history = self.ai.ModelMessagesTypeAdapter.validate_json(result.all_messages_json())
        assert not self.script
        return result.output


class WithLangGraph:
    gave_up = UnsupportedAnswer

    def __init__(self, kb, output=None, **options):
        pytest.importorskip("langchain")
        from langchain_core.language_models import GenericFakeChatModel
        from langgraph.checkpoint.memory import InMemorySaver

        from corollary.frameworks.langgraph import Beliefs

        class Fake(GenericFakeChatModel):
            def bind_tools(model, tools, **_):
                return model

            def _generate(model, messages, *args, **kwargs):
                assert "search_beliefs" in messages[0].text
                self.told.append(str(messages[-1].text))
                return super()._generate(messages, *args, **kwargs)

        self.beliefs, self.output = Beliefs(kb, **options), output
        self.agent = self.build(Fake(messages=self.replies()), None if output else InMemorySaver())

    def build(self, model, saver):
        from langchain.agents import create_agent

        return create_agent(
            model, [price, page], middleware=[self.beliefs], response_format=self.output, checkpointer=saver
        )

    def replies(self):
        from langchain_core.messages import AIMessage

        for number in range(99):
            step = self.script.pop(0)
            calls = [] if isinstance(step, str) else [{"name": step[0], "args": step[1], "id": str(number)}]
            yield AIMessage("" if calls else step, tool_calls=calls)

    def ask(self, prompt, *script):
        self.script, self.told = list(script), []
        state = self.invoke({"messages": [("user", prompt)]}, {"configurable": {"thread_id": "1"}})
        assert not self.script
        return state.get("structured_response") or state["messages"][-1].text

    def invoke(self, *args):
        return self.agent.invoke(*args)


class WithAsyncLangGraph(WithLangGraph):
    def invoke(self, *args):
        return asyncio.run(self.agent.ainvoke(*args))


class WithOwnGraph(WithLangGraph):
    def build(self, model, saver):
        from langgraph.graph import END, START, MessagesState, StateGraph
        from langgraph.prebuilt import ToolNode

        beliefs, graph = self.beliefs, StateGraph(MessagesState)
        graph.add_node(
            "model", lambda s: {"messages": model.invoke([("system", beliefs.instructions), *s["messages"]])}
        )
        graph.add_node(
            "tools", ToolNode([price, page, *beliefs.tools], wrap_tool_call=beliefs.wrap_tool_call)
        )
        graph.add_node("check", beliefs.check)
        graph.add_edge(START, "model").add_edge("tools", "model")
        graph.add_conditional_edges("model", lambda s: "tools" if s["messages"][-1].tool_calls else "check")
        graph.add_conditional_edges("check", lambda s: END if s["messages"][-1].type == "ai" else "model")
        return graph.compile(saver)


@pytest.fixture(params=[WithPydanticAI, WithLangGraph, WithAsyncLangGraph, WithOwnGraph])
def framework(request):
    return request.param


PRICE = "price", {"product": "valve"}
TOTAL = "conclude", {"key": "total", "formula": "{price:valve@1} * {unit count}"}


def units(value):
    return "cite", {"key": "unit count", "value": value, "document": "order", "quote": "15 valves"}


def test_tools_citations_and_conclusions_make_a_proof_that_a_correction_reaches(framework, tmp_path):
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb:
        kb.add_document("order", "Send us 15 valves.")
        chat = framework(kb)
        search = "search_beliefs", {"query": "order"}
        script = (
            PRICE,
            search,
            units(15_000_000),
            units(15),
            TOTAL,
            "It is 700.",
            "It is 700.",
            "It is 637.50.",
        )
        assert chat.ask("What does the order cost?", *script) == "It is 637.50."
        assert json.loads(chat.told[1]) == {"belief": "price:valve@1", "value": 42.5}
        assert "15 valves" in chat.told[2] and "700" in chat.told[-1]
        proof = kb.proof(chat.beliefs.answer.ref)
        assert proof.verify(kb, strict=True).ok and kb.keys() == [
            "price:valve",
            "unit_count",
            "total",
            "answer",
        ]
        assert {step.belief.source.id for step in proof.premises} == {"tool:price", "document:order"}

        kb.assert_("price:valve", 40, supersede=True)
        kb.propagate(recompute_formulas=True)
        assert "answer" not in kb
        assert chat.ask("Say that again.", "As I said.", "It is 637.50.", "It is 600.") == "It is 600."
        assert '{"belief": "total@2", "value": 600.0}' in chat.told[1]


def test_an_answer_that_stays_unsupported_fails_the_run_and_is_not_believed(framework):
    kb = BeliefBase()
    kb.assert_("secret", 99)
    chat = framework(kb)
    laundering = "conclude", {"key": "sum", "value": 98, "follows_from": ["page:x"]}
    peeking = "conclude", {"key": "sum", "formula": "{secret}"}
    with pytest.raises(chat.gave_up):
        chat.ask("?", "Paris.", ("page", {"url": "x"}), peeking, laundering, "98", "98")
    assert kb.keys() == ["secret", "page:x"] and "rests on no belief" in chat.told[1]


def test_small_talk_may_be_let_through_but_no_figure(framework):
    chat = framework(kb := BeliefBase(), require_evidence=False)
    assert chat.ask("Hello from room 412", "It costs 99.", "Hello, room 412!") == "Hello, room 412!"
    assert (len(kb), chat.beliefs.answer) == (0, None)


@pytest.mark.parametrize("framework", [WithPydanticAI, WithLangGraph])
def test_a_structured_answer_is_checked_too(framework):
    chat = framework(BeliefBase(strict=True), output=Total)
    assert chat.ask("?", PRICE, ("Total", {"euros": 50}), ("Total", {"euros": 42.5})) == Total(euros=42.5)
    assert chat.beliefs.answer.value == '{"euros": 42.5}'


def test_calls_that_would_share_a_key_or_have_a_long_one_get_their_own():
    recorder = Recorder(kb := BeliefBase(), "m", True)
    calls = [{"origin": "Oslo"}, {"destination": "Oslo"}, {"sql": "x" * 900}, {"sql": "x" * 901}]
    for value, args in enumerate(calls * 2):
        recorder.record("flights", args, value)
    assert [belief.value for belief in kb] == [4, 5, 6, 7] and not kb.conflicts()
    assert max(map(len, kb.keys())) < 100
