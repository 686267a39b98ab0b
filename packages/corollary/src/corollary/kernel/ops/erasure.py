"""Erasing: which revisions it reaches, and removing their content from memory."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from heapq import heapify

from ...changes import Event
from ...documents.document import forget_documents
from ...justification import Justification
from ...retrieval.finder import Shelf
from ...source import Source
from ..events import Erase
from ..state import State
from ..tms.cells import ERASED, Link, by_seq
from ..tms.confidence import forget
from ..wording import history_event
from .premises import document_text


def of_key(state: State, now: datetime, name: str) -> Erase:
    """The erasure of every revision of a key, and of each revision that was ever derived from one."""
    key = state.graph.key(name)
    state.graph.recall()
    nodes = state.graph.downstream(key.revisions, unless=False)
    return Erase(now, [node.ref for node in sorted(nodes, key=by_seq)], [])


def of_document(state: State, now: datetime, name: str) -> Erase:
    """The erasure of a document."""
    document_text(state, name)
    state.graph.recall()
    return Erase(now, [], [name])


def scrub(state: State, event: Erase) -> None:
    """Drop the content that an applied erasure names. This cannot be undone."""
    for name in event.documents:
        state.documents.pop(name, None)
        forget_documents()
        state.indexes.pop(Shelf, None)
    for kind in list(state.indexes):
        state.index(kind)  # which lets go of the erased revisions now, and not at its next use
    refs = set(event.refs)
    for i, entry in enumerate(state.history):
        if (entry.node.ref if isinstance(entry, Link) else entry.ref) in refs:
            state.history[i] = _without_detail(history_event(entry))
    state.earlier = [_without_detail(entry) if entry.ref in refs else entry for entry in state.earlier]
    for ref in event.refs:
        state.earlier_reasons.pop(ref, None)
        node = state.graph.node(ref)
        source = _bare(node.belief.source)
        node.belief = replace(node.belief, value=None, claim="", metadata={ERASED: True}, source=source)
        node.reason, node.recipes = f"retracted: {ERASED}", None
        forget(node)
        for link in node.links:
            link.step = _emptied(link.record)
    # The heap also holds justifications that were replaced since.
    state.expiries[:] = [
        entry for entry in state.expiries if not (entry[2].off and entry[2].node.ref in refs)
    ]
    heapify(state.expiries)

    def reword(reason: str) -> str:
        ref, colon, _ = reason.partition(": ")
        return f"{ref}: {ERASED}" if colon and ref in refs else reason

    state.ledger.book.reword(reword)


def _without_detail(old: Event) -> Event:
    return Event(old.at, old.action, old.ref, "" if old.action == "erase" else ERASED)


def _emptied(record: Justification) -> Justification:
    reads = record.reads and replace(record.reads, args=())
    return replace(record, source=_bare(record.source), formula=None, note="", reads=reads)


def _bare(source: Source) -> Source:
    return Source(source.kind, source.name) if source.detail else source
