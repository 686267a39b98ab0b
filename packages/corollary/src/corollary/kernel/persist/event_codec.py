"""Events as JSON, split so that the content of one revision or document can be erased alone.

`pack` gives an event's shape (keys, ids, sources, times), and apart from that its content (what users
wrote) by owner: a ref, or `document NAME`, which no ref can look like.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tracecore import encode

from ...belief import Belief, new_belief, parse_ref
from ...files import Convert
from ...justification import Justification
from ...ledger import Outcome
from ...records import parse_time
from .. import events
from ..tms.cells import ERASED

Shape = dict[str, Any]
Content = list[tuple[str, Any]]
Reveal = Callable[[str], Any]  # an owner's next piece of content, or None if it was erased

BELIEVING = frozenset({"assert", "support", "renew", "derive", "rederive"})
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
            if record.reads:
                private |= _given(args=public["reads"].pop("args"))
                public["reads"] = _given(**public["reads"])
            if belief:
                extras = _given(claim=belief.claim, metadata=encode(belief.metadata))
                private["belief"] = {"value": encode(belief.value), **extras}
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
        case events.Declare(target, pattern, rule):
            shape = {"do": "for_each", "target": target, "pattern": pattern, "rule": rule}
    return shape, content


def unpack(shape: Mapping[str, Any], reveal: Reveal, read: Convert) -> events.Mutation:
    """Undo `pack`. Erased content comes back blank."""
    if shape["do"] in BELIEVING:
        public = shape["justification"]
        private = (reveal(public["conclusion"]) if shape["content"] else None) or {}
        record, belief = records(public, private, "new" in shape, read)
        return events.Believe(
            shape["do"], record, belief, shape.get("replaces"), tuple(shape.get("supersedes", ()))
        )
    match shape["do"]:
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
            outcome = Outcome(parse_time(shape["at"]), shape["correct"], outcome_reason(shape, reveal))
            return events.Record(shape["source"], outcome, shape.get("ref"))
        case "reset":
            return events.Reset(shape["source"])
        case "erase":
            return events.Erase(parse_time(shape["at"]), shape["refs"], shape["documents"])
        case "for_each":
            return events.Declare(shape["target"], shape["pattern"], shape["rule"])
    raise ValueError(f"unknown event {shape['do']!r}")


def outcome_reason(shape: Mapping[str, Any], reveal: Reveal) -> str:
    """The reason of an outcome. One about a revision is content, and may have been erased."""
    ref = shape.get("ref")
    reason: str = (reveal(ref) or f"{ref}: {ERASED}") if ref else shape["reason"]
    return reason


def records(
    public: Mapping[str, Any], private: Mapping[str, Any], is_new: bool, read: Convert
) -> tuple[Justification, Belief | None]:
    """A justification from its shape and its content, and the revision that it makes, if it `is_new`."""
    source = {**public["source"], "detail": private.get("detail", {})}
    hidden = {name: private[name] for name in ("formula", "note") if name in private}
    if "args" in private:
        hidden["reads"] = {**public["reads"], "args": private["args"]}
    record = Justification.from_dict({**public, **hidden, "source": source}, read)
    if not is_new:
        return record, None
    key, revision = parse_ref(record.conclusion)
    held = private.get("belief", _BLANK_BELIEF)
    return record, new_belief(
        key, read(held["value"]), record.source, revision or 1, held.get("claim", ""), record.confidence,
        record.created_at, read(held["metadata"]) if "metadata" in held else {},
    )  # fmt: skip


def abridge(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each row with only the fields in which it differs from the one before. None marks a field it lacks."""
    short, last = [], dict[str, Any]()
    for row in rows:
        fields = sorted(row.keys() | last.keys())
        short.append({name: row.get(name) for name in fields if row.get(name) != last.get(name)})
        last = row
    return short


def expand(short: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Undo `abridge`."""
    row: dict[str, Any] = {}
    for fields in short:
        row = row | fields
        if None in fields.values():
            row = {name: value for name, value in row.items() if value is not None}
        yield row


def abridge_shapes(shapes: list[Shape]) -> list[Shape]:
    """A call's events as they are stored: a justification has only its `changes` from the one before."""
    short = iter(abridge(shape["justification"] for shape in shapes if "justification" in shape))
    stored = list(map(dict, shapes))
    for shape in stored:
        if shape.pop("justification", None):
            shape["changes"] = next(short)
    return stored


def expand_shapes(stored: list[Shape]) -> list[Shape]:
    """Undo `abridge_shapes`, in place. Version 1 has every justification in full."""
    short = [shape for shape in stored if "changes" in shape]
    for shape, public in zip(short, expand(shape.pop("changes") for shape in short), strict=True):
        shape["justification"] = public
    return stored


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
