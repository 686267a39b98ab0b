"""Events as JSON, split so that the content of one revision or document can be erased alone.

`pack` gives an event's shape (keys, ids, sources, times), and apart from that its content (what users
wrote) by owner: a ref, or `document NAME`, which no ref can look like.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from tracecore import encode

from ...belief import Belief, parse_ref
from ...files import Convert
from ...justification import Justification
from ...ledger import Outcome
from ...records import parse_time
from .. import events
from ..tms.graph import ERASED

Content = list[tuple[str, Any]]
Reveal = Callable[[str], Any]  # an owner's next piece of content, or None if it was erased

_BLANK_BELIEF = {"value": None, "claim": "", "metadata": {ERASED: True}}


def document_owner(name: str) -> str:
    """The owner of a document's text."""
    return f"document {name}"


def pack(event: events.Mutation) -> tuple[dict[str, Any], Content]:
    """An event's shape and its content. Raises `TypeError` for a value that cannot be stored."""
    content: Content = []

    def hide(owner: str, piece: Any) -> bool:
        if piece:
            content.append((owner, piece))
        return bool(piece)

    shape: dict[str, Any]
    match event:
        case events.Believe(action, record, belief, replaces, supersedes):
            public = record.to_dict(encode)
            private = _given(detail=public["source"].pop("detail"), formula=public.pop("formula"))
            private |= _given(note=public.pop("note"))
            if belief:
                private["belief"] = {"value": encode(belief.value), "claim": belief.claim}
                private["belief"]["metadata"] = encode(belief.metadata)
            shape = {"do": action, "justification": {k: v for k, v in public.items() if v not in (None, [])}}
            shape |= _given(new=belief is not None, replaces=replaces, supersedes=supersedes)
            shape["content"] = hide(record.conclusion, private)
        case events.Withdraw(at, items):
            rows = [[ref, link_id, hide(ref, reason)] for ref, link_id, reason in items]
            shape = {"do": "withdraw", "at": at.isoformat(), "items": rows}
        case events.Restore(at, ref):
            shape = {"do": "restore", "at": at.isoformat(), "ref": ref}
        case events.Expire(due):
            shape = {"do": "expire", "items": due}
        case events.Resolve(at, conflict, refs):
            shape = {"do": "resolve", "at": at.isoformat(), "conflict": conflict, "refs": refs}
        case events.PutDocument(name, text):
            hide(document_owner(name), {"text": text})
            shape = {"do": "document", "name": name}
        case events.Record(source, outcome, about):
            shape = {
                "do": "outcome",
                "at": outcome.at.isoformat(),
                "source": source,
                "correct": outcome.correct,
            }
            if about:
                hide(about, outcome.reason)
            shape |= {"ref": about} if about else {"reason": outcome.reason}
        case events.Reset(forgotten):
            shape = {"do": "reset", "source": forgotten}
        case events.Erase(at, refs, documents):
            shape = {"do": "erase", "at": at.isoformat(), "refs": refs, "documents": documents}
    return shape, content


def unpack(shape: Mapping[str, Any], reveal: Reveal, read: Convert) -> events.Mutation:
    """Undo `pack`. Erased content comes back blank."""
    match shape["do"]:
        case "assert" | "support" | "renew" | "derive" | "rederive":
            return _believe(shape, reveal, read)
        case "withdraw":
            items = [
                (ref, id, (reveal(ref) or ERASED) if hidden else "") for ref, id, hidden in shape["items"]
            ]
            return events.Withdraw(parse_time(shape["at"]), items)
        case "restore":
            return events.Restore(parse_time(shape["at"]), shape["ref"])
        case "expire":
            return events.Expire([(ref, link_id) for ref, link_id in shape["items"]])
        case "resolve":
            return events.Resolve(parse_time(shape["at"]), shape["conflict"], shape["refs"])
        case "document":
            return events.PutDocument(
                shape["name"], (reveal(document_owner(shape["name"])) or {}).get("text")
            )
        case "outcome":
            ref = shape.get("ref")
            reason = (reveal(ref) or f"{ref}: {ERASED}") if ref else shape["reason"]
            return events.Record(
                shape["source"], Outcome(parse_time(shape["at"]), shape["correct"], reason), ref
            )
        case "reset":
            return events.Reset(shape["source"])
        case "erase":
            return events.Erase(parse_time(shape["at"]), shape["refs"], shape["documents"])
    raise ValueError(f"unknown event {shape['do']!r}")


def _believe(shape: Mapping[str, Any], reveal: Reveal, read: Convert) -> events.Believe:
    public = shape["justification"]
    private = (reveal(public["conclusion"]) if shape["content"] else None) or {}
    source = {**public["source"], "detail": private.get("detail", {})}
    record = Justification.from_dict({**public, **private, "source": source}, read)
    belief = None
    if shape.get("new"):
        key, revision = parse_ref(record.conclusion)
        held = private.get("belief", _BLANK_BELIEF)
        belief = Belief(
            key, read(held["value"]), record.source, revision or 1, held["claim"], record.confidence,
            record.created_at, read(held["metadata"]),
        )  # fmt: skip
    return events.Believe(
        shape["do"], record, belief, shape.get("replaces"), tuple(shape.get("supersedes", ()))
    )


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
