"""The user's tools. The server runs them itself, so their results count as grounded."""

from __future__ import annotations

from typing import Any

from mcp.server.mcpserver.exceptions import ToolError

from tracecore.support import in_thread

from ..agent.toolcalls import CheckedCall
from ..frontend import views
from ..frontend.store import Store
from ..frontend.views import Data
from ..proof_steps import content
from ..source import Source
from ..tools import Tool
from .verbs import explained


class Served:
    """Runs tools for a client, and believes what they return."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._effects: list[Source] = []  # the calls of `once` tools that began here, whatever came of them

    async def call(self, tool: Tool, arguments: dict[str, Any]) -> Data:
        """The result with its key, and what followed from it."""
        with explained():
            call = CheckedCall.of(tool, arguments, None)
            if tool.once:
                await in_thread(lambda: self._reserve(call))
        try:
            value = await tool.ainvoke(call.args)
        except Exception as error:
            raise ToolError(f"tool {tool.name!r} raised {type(error).__name__}: {error}") from error
        with explained():
            outcome = await in_thread(
                lambda: self._store.change(lambda kb: [call.keyed_apart(kb).record(kb, value, "")])
            )
            return {"key": outcome[0][0].key, "value": content(value), **views.outcome(*outcome)}

    def _reserve(self, call: CheckedCall) -> None:
        with self._store.reading() as kb:
            call.check_not_repeated(kb, self._effects)
            self._effects.append(call.source)
