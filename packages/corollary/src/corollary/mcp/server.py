"""Offering the server's own tools and the user's to a client."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, redirect_stdout
from typing import Any

from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from .. import __version__
from ..frontend.store import Store
from ..tools import Tool
from .served import Served
from .verbs import Verbs

INSTRUCTIONS = """\
A memory in which each belief records what it rests on. Use `cite` for a fact from a document, `assert` \
for a fact on your own word, and `conclude` for whatever follows from other beliefs. When a fact is \
retracted or superseded, all that followed from it goes OUT. Rules and formulas are then computed again, \
and the rest is listed as pending for you to conclude again. Keys have no whitespace, '@' or braces."""
_RECORDED = "The result is recorded as a belief under the key that comes back; do not assert it."


@asynccontextmanager
async def _printing_aside(server: MCPServer[None]) -> AsyncIterator[None]:
    """Send what rules and tools print to standard error. The SDK has taken its own stream by now."""
    with redirect_stdout(sys.stderr):
        yield


class _Server(MCPServer[None]):
    def __init__(self, store: Store, tools: Sequence[Tool]) -> None:
        super().__init__(
            "corollary",
            instructions=INSTRUCTIONS,
            version=__version__,
            log_level="WARNING",
            lifespan=_printing_aside,
        )
        self._served, self._users_tools = Served(store), {tool.name: tool for tool in tools}

    async def list_tools(self) -> list[types.Tool]:
        users = [
            types.Tool(
                name=tool.name,
                description=f"{tool.description} {_RECORDED}".strip(),
                input_schema=tool.arguments_schema(),
            )
            for tool in self._users_tools.values()
        ]
        return [*await super().list_tools(), *users]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if name in self._users_tools:
            data = await self._served.call(self._users_tools[name], arguments)
            text = types.TextContent(type="text", text=json.dumps(data, ensure_ascii=False))
            return types.CallToolResult(content=[text], structured_content=data)
        # The SDK drops an argument that it does not know, so a misspelt `supersede` would pass unnoticed.
        for tool in await super().list_tools():
            known = tool.input_schema.get("properties", {})
            if tool.name == name and (unknown := arguments.keys() - known):
                raise ToolError(
                    f"unknown argument {min(unknown)!r}; {name} takes: {', '.join(known) or 'none'}"
                )
        return await super().call_tool(name, arguments, context)


def make_server(store: Store, name: str | None = None, tools: Sequence[Tool] = ()) -> MCPServer[None]:
    """A server over `store`. The client's word is recorded as `model:<name>`, by default its own name."""
    server, verbs = _Server(store, tools), Verbs(store, name)
    taken = {tool.name for tool in tools}
    with store.reading() as kb:
        for tool in tools:  # an unknown level fails here, not after the tool has run
            kb.trust.tool_confidence(tool.trust)
    writers = (verbs.assert_, verbs.cite, verbs.conclude, verbs.retract)
    for verb in (
        *writers,
        verbs.beliefs,
        verbs.search,
        verbs.documents,
        verbs.why,
        verbs.conflicts,
        verbs.proof,
    ):
        title = verb.__name__.rstrip("_")
        if title in taken:
            if title == "search":  # so common a name that the user's tool may have it
                continue
            raise ValueError(f"the server has its own tool {title!r}; rename yours with tool(fn, name=...)")
        server.add_tool(
            verb,
            name=title,
            description=" ".join((inspect.getdoc(verb) or "").split()),
            annotations=types.ToolAnnotations(read_only_hint=verb not in writers, open_world_hint=False),
        )
    return server
