"""The server behind `corollary mcp`. Not a public API.

Whatever the client says is recorded as a model's word. It cannot name a source, add a document or
blame anyone, and its quotes and formulas are checked.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from tracecore.support import printable

from . import __version__
from .agent.checks import believed, claimed_value, named_beliefs
from .belief import Belief, Status
from .contract import Claim
from .formula import formula_keys
from .frontend import views
from .frontend.store import MISTAKES, Store
from .frontend.views import Data
from .kernel import BeliefBase
from .retrieval.beliefs import searchable
from .retrieval.index import best_matches
from .source import Source
from .values import values_equal

INSTRUCTIONS = """\
A memory in which each belief records what it rests on. Use `cite` for a fact from a document, `assert` \
for a fact on your own word, and `conclude` for whatever follows from other beliefs. When a fact is \
retracted or superseded, all that followed from it goes OUT. Rules and formulas are then computed again, \
and the rest is listed as pending for you to conclude again. Keys have no whitespace, '@' or braces."""
PAGE_CHARS = 50_000

Certainty = Annotated[float, Field(ge=0, le=1, description="How sure you are, from 0 to 1.")]


class _Tools:
    """The server's tools. The client reads their docstrings."""

    def __init__(self, store: Store, name: str | None) -> None:
        self._store, self._name = store, name

    def assert_(
        self,
        ctx: Context,
        key: str,
        value: Any,
        claim: str = "",
        confidence: Certainty = 1,
        supersede: bool = False,
    ) -> Data:
        """Record a fact on your own word; `claim` says it in a sentence. A key that holds another value
        is put in conflict, unless `supersede` retracts that value."""
        source = self._source(ctx)

        def edit(kb: BeliefBase) -> list[Belief]:
            if echo := _echoed(kb, key, value, source):
                rivals = [side for side in believed(kb, key) if supersede and side.ref != echo.ref]
                for rival in rivals:
                    kb.retract(rival.ref, reason=f"by {source.id}: superseded by {echo.ref}")
                return [echo]
            prior = confidence * kb.trust.confidence_for(source)
            return [kb.assert_(key, value, source=source, claim=claim, confidence=prior, supersede=supersede)]

        return self._change(edit)

    def cite(
        self,
        ctx: Context,
        key: str,
        value: Any,
        document: str,
        quote: str | None = None,
        claim: str = "",
        row: str | int | None = None,
        column: str | int | None = None,
        table: str | int | None = None,
    ) -> Data:
        """Record a fact from a document. Give a quote that states the value or, for a table's cell, its
        `row` and `column`: each a label, or a number from 1. `table` picks among several tables."""
        where: dict[str, Any] = {"quote": quote, "row": row, "column": column, "table": table}
        metadata = {"cited_by": self._source(ctx).id}
        return self._change(
            lambda kb: [kb.cite(key, value, document=document, claim=claim, metadata=metadata, **where)]
        )

    def conclude(
        self,
        ctx: Context,
        key: str,
        value: Any = None,
        follows_from: tuple[str, ...] = (),
        formula: str | None = None,
        claim: str = "",
        confidence: Certainty = 1,
    ) -> Data:
        """Record a conclusion and the keys that it follows from. For arithmetic give a formula such as
        "{price} * {units}": the server computes it, checks any value you state, and keeps it up to date."""
        source = self._source(ctx)
        proposed = Claim(key, value, claim, follows_from, formula or None)

        def edit(kb: BeliefBase) -> list[Belief]:
            named = named_beliefs(proposed, kb.__getitem__)
            if not named or key in named:
                raise ValueError(
                    "a conclusion must follow from other beliefs; list their keys, or use assert"
                )
            # A formula is trusted as a rule is, so a bare number must not pass for one.
            if formula and not formula_keys(formula):
                raise ValueError("a formula must compute with at least one {key}")
            if value is None and not formula:
                raise ValueError("give a value or a formula")
            return [
                kb.justify(
                    key,
                    claimed_value(proposed, named),
                    antecedents=list(named),
                    source=source,
                    claim=claim,
                    formula=proposed.formula,
                    confidence=confidence,
                    note=claim or key,
                )
            ]

        return self._change(edit)

    def retract(self, ctx: Context, key: str, reason: str = "") -> Data:
        """Withdraw a belief and all that rests on it. To withdraw one side of a conflict, give its ref."""
        signed = ": ".join(filter(None, (f"by {self._source(ctx).id}", reason)))
        return self._change(lambda kb: kb.retract(key, reason=signed))

    def beliefs(
        self, query: str = "", include_out: bool = False, limit: Annotated[int, Field(ge=1)] = 100
    ) -> Data:
        """List the beliefs that best match the words of `query`, or without one the last to be added."""
        with self._reading() as kb:
            found = kb.beliefs(None if include_out else Status.IN)
            if query:
                found = [found[i] for i in best_matches(query, [searchable(belief) for belief in found])]
            shown = found[:limit] if query else found[-limit:]
            disputed = kb.conflicted_keys()
            listed = [views.belief(kb, belief) | {"in_conflict": belief.key in disputed} for belief in shown]
            return {"total": len(found), "beliefs": listed}

    def documents(self, name: str | None = None, start: Annotated[int, Field(ge=0)] = 0) -> Data:
        """List the documents that can be cited, or read one page of the named one from character `start`."""
        with self._reading() as kb:
            texts = kb.documents
        if name is None:
            return {"documents": [{"name": title, "length": len(text)} for title, text in texts.items()]}
        if name not in texts:
            raise ToolError(f"unknown document {name!r}; there are: {', '.join(texts) or 'none'}")
        return {"name": name, "length": len(texts[name]), "text": texts[name][start : start + PAGE_CHARS]}

    def why(self, key: str) -> Data:
        """Say why a belief is IN or OUT, what supports it and what uses it."""
        with self._reading() as kb:
            return views.why(kb, key)

    def conflicts(self) -> Data:
        """List the keys with incompatible values and the constraints that do not hold."""
        with self._reading() as kb:
            return {"conflicts": [views.conflict(kb, conflict) for conflict in kb.conflicts()]}

    def proof(self, key: str, format: Literal["text", "json", "mermaid", "dot"] = "text") -> Data:
        """Give all that a belief rests on, and the result of verifying it."""
        with self._reading() as kb:
            proof = kb.proof(key)
            formats: dict[str, Callable[[], object]] = {
                "text": proof.render,
                "json": proof.to_dict,
                "mermaid": proof.to_mermaid,
                "dot": proof.to_dot,
            }
            return {"proof": formats[format](), "verification": views.verification(proof.verify(kb))}

    def _source(self, ctx: Context) -> Source:
        greeting = ctx.session.client_params
        given = printable(greeting.client_info.name).strip()[:80] if greeting else ""
        return Source.model(self._name or given or "mcp-client")

    def _change(self, edit: Callable[[BeliefBase], list[Belief]]) -> Data:
        with _explained():
            return views.outcome(*self._store.change(edit))

    @contextmanager
    def _reading(self) -> Iterator[BeliefBase]:
        with _explained(), self._store.reading() as kb:
            yield kb


def _echoed(kb: BeliefBase, key: str, value: Any, client: Source) -> Belief | None:
    """The belief that an assertion only repeats, if another vouches for it.

    The client may just have read it here, so its word must not corroborate it or outlive its evidence.
    """
    same = (held for held in believed(kb, key) if values_equal(held.value, value))
    return next((held for held in same if views.source(kb, held).id != client.id), None)


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK passes the text of a `ToolError` on to the client, and of no other error."""
    try:
        yield
    except MISTAKES as error:
        raise ToolError(str(error)) from error


def make_server(store: Store, name: str | None = None) -> MCPServer:
    """A server over `store`. The client's word is recorded as `model:<name>`, by default its own name."""
    server = MCPServer("corollary", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = _Tools(store, name)
    writers = (tools.assert_, tools.cite, tools.conclude, tools.retract)
    for tool in (*writers, tools.beliefs, tools.documents, tools.why, tools.conflicts, tools.proof):
        server.add_tool(
            tool,
            name=tool.__name__.rstrip("_"),
            description=" ".join((inspect.getdoc(tool) or "").split()),
            annotations=ToolAnnotations(read_only_hint=tool not in writers, open_world_hint=False),
        )
    return server
