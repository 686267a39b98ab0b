"""Taking beliefs back: one at a time, by source, or because a document changed."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from ...documents.document import prepare
from ...errors import NotBelievedError
from ...evidence.restatement import survives
from ...source import Source
from ..events import Expire, PutDocument, Restore, Withdraw
from ..state import State
from ..tms.cells import Link, Node
from ..wording import why_out
from .outcomes import accountable, learn
from .premises import document_text


def blames(fault: str) -> bool:
    """Whether `fault` says that the source was wrong."""
    if fault not in ("none", "source"):
        raise ValueError(f"fault must be 'none' or 'source', got {fault!r}")
    return fault == "source"


def retract(state: State, now: datetime, name: str, reason: str, blame: bool) -> list[Node]:
    """Retract a ref, or every `IN` revision of a key. Returns those that were not retracted before."""
    node = state.graph.find(name)
    if name == node.ref:
        nodes = [node] if node.retracted is None else []
    elif not (nodes := node.key.believed()):
        raise NotBelievedError(f"{name!r} is not believed ({why_out(node)}), so there is nothing to retract")
    for node in nodes if blame else ():
        if not (sources := accountable(state.graph.links_of(node))):
            raise ValueError(
                f"{node.ref} rests only on rules or formulas, so no source is at fault; "
                "retract the wrong input instead"
            )
        learn(state, now, node, sources, False, reason or "retracted")
    if nodes:
        state.apply(Withdraw(now, [(node.ref, None, reason) for node in nodes]))
    return nodes


def restore(state: State, now: datetime, name: str) -> Node:
    """Undo the retraction of a ref, or of a key's latest retracted revision."""
    graph = state.graph
    node = graph.find(name)
    if name != node.ref:
        last = node.key.revisions[-1]
        revisions = [last] if last.retracted is not None and not last.erased else graph.revisions(node.key)
        node = next((n for n in reversed(revisions) if n.retracted is not None and not n.erased), node)
    if node.erased:
        raise NotBelievedError(f"{node.ref} was erased, so it cannot be restored")
    if node.retracted is not None:
        if graph.past.wakes(node.ref, is_here=True):
            graph.recall()
        if graph.recalled:  # no refresh has seen the evidence that was still in the log
            due = [(node.ref, k.record.id) for k in node.links if not k.off and k.record.expired(now)]
            if due:
                state.apply(Expire(due))
        state.apply(Restore(now, node.ref))
    elif name != node.ref:
        raise NotBelievedError(f"{name!r} has no retracted revision to restore")
    return node


def retract_source(state: State, now: datetime, source: Source, reason: str, blame: bool) -> list[Node]:
    """Withdraw every justification that a source gave. Returns the nodes that went `OUT`."""
    said = _by_node(state.graph.said_by(source.id))
    for node, links in said.items() if blame else ():
        if node.retracted is None:
            learn(state, now, node, accountable(links), False, reason or "retracted")
    return _withdraw(state, now, said, reason)


def replace_document(state: State, now: datetime, name: str, text: str) -> list[Node]:
    """Change a document and withdraw the citations it no longer bears out. Returns what went `OUT`."""
    old = document_text(state, name)
    state.apply(PutDocument(name, text))
    prepare(text)
    broken = [
        link
        for link in state.graph.said_by(Source.document(name).id)
        if not survives(old, text, link.step.source, link.node.belief.value, strict=state.strict)
    ]
    return _withdraw(state, now, _by_node(broken), f"document {name!r} changed")


def _by_node(links: Iterable[Link]) -> dict[Node, list[Link]]:
    groups: dict[Node, list[Link]] = {}
    for link in links:
        groups.setdefault(link.node, []).append(link)
    return groups


def _withdraw(state: State, now: datetime, groups: dict[Node, list[Link]], reason: str) -> list[Node]:
    """A revision with no other justification is retracted, which can be undone; others lose these."""
    items: list[tuple[str, str | None, str]] = []
    for node, links in groups.items():
        if len(links) < len(state.graph.links_of(node)):
            items += [(node.ref, link.record.id, reason) for link in links]
        elif node.retracted is None:
            items.append((node.ref, None, reason))
    return [node for node in state.apply(Withdraw(now, items)) if not node.live] if items else []
