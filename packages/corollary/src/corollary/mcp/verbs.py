"""The server's own tools.

Whatever the client says is recorded as a model's word. It cannot name a source, add a document or
blame anyone, and its quotes and formulas are checked.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field, WithJsonSchema

from tracecore.support import printable

from ..agent.checks import believed
from ..belief import Belief, Status
from ..contract import Claim
from ..frontend import finding, views
from ..frontend.concluding import conclude
from ..frontend.store import MISTAKES, Store
from ..frontend.views import Data
from ..kernel import BeliefBase
from ..retrieval.beliefs import searchable
from ..retrieval.index import best_matches
from ..source import Source
from ..values import values_equal

# Of a page written as JSON. Claude Code shows a result in place only up to 50,000 characters.
PAGE_CHARS = 45_000
PASSAGES = 5  # that a search gives

# With no type in the schema, some clients send 15 as "15".
_TYPES = ("number", "string", "boolean", "array", "object", "null")
Value = Annotated[Any, WithJsonSchema({"anyOf": [{"type": kind} for kind in _TYPES]})]
Certainty = Annotated[float, Field(ge=0, le=1, description="How sure you are, from 0 to 1.")]


class Verbs:
    """The server's tools. The client reads their docstrings."""

    def __init__(self, store: Store, name: str | None) -> None:
        self._store, self._name = store, name

    def assert_(
        self,
        ctx: Context,
        key: str,
        value: Value,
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
        value: Value,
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
        value: Value = None,
        follows_from: tuple[str, ...] = (),
        formula: str | None = None,
        claim: str = "",
        confidence: Certainty = 1,
    ) -> Data:
        """Record a conclusion and the keys that it follows from. For arithmetic give a formula such as
        "{price} * {units}": the server computes it, checks any value you state, and keeps it up to date."""
        proposed = Claim(key, value, claim, follows_from, formula or None, confidence)
        return self._change(lambda kb: [conclude(kb, proposed, self._source(ctx))])

    def retract(self, ctx: Context, key: str, reason: str = "") -> Data:
        """Withdraw a belief and all that rests on it. To withdraw one side of a conflict, give its ref."""
        signed = ": ".join(filter(None, (f"by {self._source(ctx).id}", reason)))
        return self._change(lambda kb: kb.retract(key, reason=signed))

    def beliefs(
        self, query: str = "", include_out: bool = False, limit: Annotated[int, Field(ge=1)] = 100
    ) -> Data:
        """List the beliefs that best match the words of `query`, or without one the last to be added."""
        with self._reading() as kb:
            if query and not include_out:
                found = kb.search(query, len(kb))
            else:
                found = kb.beliefs(None if include_out else Status.IN)
                if query:  # the index has only what is believed
                    found = [found[i] for i in best_matches(query, list(map(searchable, found)))]
            return {"total": len(found), "beliefs": _listed(kb, found[:limit] if query else found[-limit:])}

    def search(self, query: str, limit: Annotated[int, Field(ge=1)] = 10) -> Data:
        """Find the beliefs, and the passages of documents, that best match `query`."""
        with self._reading() as kb:
            passages = finding.passages(kb, query, min(limit, PASSAGES))
            return {"beliefs": _listed(kb, kb.search(query, limit)), "passages": passages}

    def documents(self, name: str | None = None, start: Annotated[int, Field(ge=0)] = 0) -> Data:
        """List the documents that can be cited, or read one page of the named one from character `start`.
        The following page starts at `next`."""
        with self._reading() as kb:
            texts = kb.documents
        if name is None:
            return {"documents": [{"name": title, "length": len(text)} for title, text in texts.items()]}
        if name not in texts:
            raise ToolError(f"unknown document {name!r}; there are: {', '.join(texts) or 'none'}")
        page = _page(texts[name], start)
        end = start + len(page)
        return {
            "name": name,
            "length": len(texts[name]),
            "text": page,
            "next": end if end < len(texts[name]) else None,
        }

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
        with explained():
            return views.outcome(*self._store.change(edit))

    @contextmanager
    def _reading(self) -> Iterator[BeliefBase]:
        with explained(), self._store.reading() as kb:
            yield kb


def _listed(kb: BeliefBase, beliefs: list[Belief]) -> list[Data]:
    disputed = kb.conflicted_keys()
    return [views.belief(kb, belief) | {"in_conflict": belief.key in disputed} for belief in beliefs]


def _page(text: str, start: int) -> str:
    """As much of a text as fits into a page, where a line break or a quotation mark takes more room."""
    page = text[start : start + PAGE_CHARS]
    while (size := len(json.dumps(page, ensure_ascii=False))) > PAGE_CHARS:
        page = page[: len(page) * PAGE_CHARS // size - 1]
    return page


def _echoed(kb: BeliefBase, key: str, value: Any, client: Source) -> Belief | None:
    """The belief that an assertion only repeats, if another vouches for it.

    The client may just have read it here, so its word must not corroborate it or outlive its evidence.
    """
    same = (held for held in believed(kb, key) if values_equal(held.value, value))
    return next((held for held in same if views.source(kb, held).id != client.id), None)


@contextmanager
def explained() -> Iterator[None]:
    """The SDK passes the text of a `ToolError` on to the client, and of no other error."""
    try:
        yield
    except MISTAKES as error:
        raise ToolError(str(error)) from error
