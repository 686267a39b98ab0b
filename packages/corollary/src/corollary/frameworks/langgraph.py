"""Beliefs for a LangGraph agent. It needs the `langgraph` extra."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any

try:
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, hook_config
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
    from langchain_core.tools import StructuredTool, ToolException
    from langgraph.prebuilt import ToolRuntime
    from langgraph.prebuilt.tool_node import ToolCallRequest
except ImportError as error:
    raise ImportError("this needs the 'langgraph' extra: pip install langchain langgraph") from error

from ..belief import Belief
from ..kernel import BeliefBase
from .recorder import OWN_TOOLS, SENT_BACK, Recorder, Refused, Scalar, UnsupportedAnswer
from .transcript import Transcript

__all__ = ["Beliefs"]


class Beliefs(AgentMiddleware[Any, Any]):
    """Pass it in `middleware=[...]`. It records each tool's result in `kb`, and checks the final answer.

    The model gets the `tools` `search_beliefs`, `cite` and `conclude`. An unsupported answer is sent back
    `retries` times, and then `UnsupportedAnswer` is raised. `name` is the source of the model's conclusions.
    Without `require_evidence`, an answer that rests on no belief passes if it states no figure of its own.
    """

    def __init__(
        self, kb: BeliefBase, *, name: str = "assistant", require_evidence: bool = True, retries: int = 2
    ) -> None:
        super().__init__()
        self.kb, self.retries, self._recorder = kb, retries, Recorder(kb, name, require_evidence)
        #: The belief that holds the last accepted answer, if that rested on evidence.
        self.answer: Belief | None = None
        functions: list[Callable[..., str]] = [self._search_beliefs, self._cite, self._conclude]
        self.tools = [
            StructuredTool.from_function(function, name=title, description=text, handle_tool_error=True)
            for function, (title, text) in zip(functions, OWN_TOOLS.items(), strict=True)
        ]

    @property
    def instructions(self) -> str:
        """What the model is told. In a graph of your own, add it to the system prompt."""
        return self._recorder.instructions()

    def check(self, state: Mapping[str, Any]) -> dict[str, Any]:
        """A node that records the last message as the answer, or adds a message that sends it back."""
        messages = state["messages"]
        is_structured = isinstance(messages[-1], ToolMessage)
        try:
            output = state["structured_response"] if is_structured else str(messages[-1].text)
            self.answer = self._recorder.accept(_transcript(messages), output)
        except UnsupportedAnswer as refusal:
            turn = takewhile(lambda message: not _is_prompt(message), reversed(messages))
            if sum(isinstance(message, HumanMessage) for message in turn) >= self.retries:
                raise
            return {"messages": [HumanMessage(str(refusal))]}
        return {}

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Check a reply that ends the run."""
        last = state["messages"][-1]
        if isinstance(last, AIMessage):
            is_final = not last.tool_calls and not last.invalid_tool_calls
        else:  # the receipt for a structured answer, or a complaint about one
            is_final = state.get("structured_response") is not None and last.status != "error"
        update = self.check(state) if is_final else {}
        if not update:
            return None
        refused = {"structured_response": None} if state.get("structured_response") is not None else {}
        return {**update, **refused, "jump_to": "model"}

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> Any:
        """Add the instructions to the system prompt."""
        given = request.system_message.content if request.system_message else ""
        if isinstance(given, str):
            return handler(
                request.override(system_message=SystemMessage(f"{given}\n\n{self.instructions}".strip()))
            )
        blocks = [*given, {"type": "text", "text": self.instructions}]
        return handler(request.override(system_message=SystemMessage(blocks)))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> Any:
        """As `wrap_model_call`."""
        return await self.wrap_model_call(request, handler)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        """Record the result of any other tool, and tell the model its name. A `ToolNode` takes this too."""
        return self._recorded(request, handler(request))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        """As `wrap_tool_call`."""
        return self._recorded(request, await handler(request))

    def _recorded(self, request: ToolCallRequest, result: Any) -> Any:
        name, given = request.tool_call["name"], request.tool_call["args"]
        if name in OWN_TOOLS or not isinstance(result, ToolMessage) or result.status == "error":
            return result
        if any(block["type"] != "text" for block in result.content_blocks):
            return result  # an image or a file, which the model must get as it is
        value: Any = str(result.text)
        with suppress(ValueError):  # the framework has written any other value as JSON
            value = json.loads(value)
        ordered = {one: given[one] for one in (request.tool.args if request.tool else ()) if one in given}
        told = self._recorder.record(name, ordered | given, value)
        return result if told is None else result.model_copy(update={"content": told})

    def _search_beliefs(self, query: str) -> str:
        return self._recorder.search(query)

    def _cite(
        self,
        key: str,
        value: Scalar,
        document: str,
        quote: str | None = None,
        row: str | int | None = None,
        column: str | int | None = None,
        table: str | int | None = None,
    ) -> str:
        with _retrying():
            return self._recorder.cite(key, value, document, quote=quote, row=row, column=column, table=table)

    def _conclude(
        self,
        runtime: ToolRuntime[Any, Any],
        key: str,
        formula: str | None = None,
        value: Scalar | None = None,
        follows_from: list[str] | None = None,
    ) -> str:
        said = _transcript(runtime.state["messages"])
        with _retrying():
            return self._recorder.conclude(said, key, formula, value, follows_from or [])


@contextmanager
def _retrying() -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise ToolException(str(error)) from error


def _is_prompt(message: BaseMessage) -> bool:
    """Whether the user wrote it. What sends an answer back quotes its wrong figure, and is no source."""
    return isinstance(message, HumanMessage) and not message.text.startswith(SENT_BACK)


def _transcript(messages: Sequence[BaseMessage]) -> Transcript:
    told = (
        one.content
        for one in messages
        if isinstance(one, (ToolMessage, HumanMessage)) and not _is_prompt(one)
    )
    return Transcript.of((str(one.text) for one in messages if _is_prompt(one)), told)
