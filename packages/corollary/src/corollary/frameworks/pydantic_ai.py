"""Beliefs for a Pydantic AI agent. It needs the `pydantic-ai` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

try:
    from pydantic_ai import DeferredToolRequests, FunctionToolset, ModelRetry, RunContext, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ModelRequest, UserPromptPart, is_multi_modal_content
except ImportError as error:
    raise ImportError("this needs the 'pydantic-ai' extra: pip install 'pydantic-ai-slim>=2.54'") from error

from pydantic import BaseModel

from ..belief import Belief
from ..kernel import BeliefBase
from .recorder import OWN_TOOLS, Recorder, Refused, Scalar, UnsupportedAnswer
from .transcript import Transcript

__all__ = ["Beliefs"]

_RETRIES = 3  # for each of our tools


class Beliefs(AbstractCapability[Any]):
    """Pass it in `capabilities=[...]`. It records each tool's result in `kb`, and checks the final answer.

    The model gets the `toolset` of `search_beliefs`, `cite` and `conclude`. An unsupported answer is sent
    back as often as the agent's output retries allow. `name` is the source of the model's conclusions.
    Without `require_evidence`, an answer that rests on no belief passes if it states no figure of its own.
    """

    def __init__(self, kb: BeliefBase, *, name: str = "assistant", require_evidence: bool = True) -> None:
        super().__init__()
        self.kb, self._recorder = kb, Recorder(kb, name, require_evidence)
        #: The belief that holds the last accepted answer, if that rested on evidence.
        self.answer: Belief | None = None
        self.toolset: FunctionToolset[Any] = FunctionToolset(max_retries=_RETRIES, id="corollary")
        for function in (self._search_beliefs, self._cite, self._conclude):
            title = function.__name__.lstrip("_")
            self.toolset.add_function(function, name=title, description=OWN_TOOLS[title])

    def get_toolset(self) -> FunctionToolset[Any]:
        """The tools that this adds to the agent's."""
        return self.toolset

    def get_instructions(self) -> Any:
        """The instructions that this adds to the agent's."""
        return self._recorder.instructions

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: dict[str, Any], result: Any
    ) -> Any:
        """Record the result of any other tool, and tell the model its name."""
        value = result.return_value if isinstance(result, ToolReturn) else result
        if call.tool_name in OWN_TOOLS or any(
            map(is_multi_modal_content, value if type(value) is list else [value])
        ):
            return result
        value = value.model_dump() if isinstance(value, BaseModel) else value
        given = call.args_as_dict()  # as JSON, which any store can keep
        ordered = {
            name: given[name]
            for name in tool_def.parameters_json_schema.get("properties", ())
            if name in given
        }
        told = self._recorder.record(call.tool_name, ordered | given, value)
        if told is None:
            return result
        return replace(result, return_value=told) if isinstance(result, ToolReturn) else told

    async def after_output_process(self, ctx: RunContext[Any], *, output_context: Any, output: Any) -> Any:
        """Record the answer, or send it back."""
        if not ctx.partial_output and not isinstance(output, DeferredToolRequests):
            with _retrying():
                self.answer = self._recorder.accept(_transcript(ctx), output)
        return output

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
        ctx: RunContext[Any],
        key: str,
        formula: str | None = None,
        value: Scalar | None = None,
        follows_from: list[str] | None = None,
    ) -> str:
        with _retrying():
            return self._recorder.conclude(_transcript(ctx), key, formula, value, follows_from or [])


@contextmanager
def _retrying() -> Iterator[None]:
    try:
        yield
    except (Refused, UnsupportedAnswer) as error:
        raise ModelRetry(str(error)) from error


def _transcript(ctx: RunContext[Any]) -> Transcript:
    parts = [part for message in ctx.messages if isinstance(message, ModelRequest) for part in message.parts]
    said = [part.content for part in parts if isinstance(part, UserPromptPart)]
    prompts = [
        one if isinstance(one, str) else " ".join(x for x in one if isinstance(x, str)) for one in said
    ]
    told = (getattr(part, "content", None) for part in parts if not isinstance(part, UserPromptPart))
    return Transcript.of(prompts, told)
