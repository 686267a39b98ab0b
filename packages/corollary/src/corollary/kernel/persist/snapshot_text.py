"""Writing a snapshot as JSON text, with one record on each line.

It holds the same data as `snapshot.to_dict`, but most records are never made into dicts. What many of them
have in common, such as their source and rule, is put into JSON only once.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from itertools import islice
from json.encoder import encode_basestring as quoted
from typing import Any

from ...belief import stored_metadata
from ...changes import Event
from ...files import Convert
from ...justification import stored_inputs
from ..state import State
from ..tms.cells import Link, Node
from ..tms.step import Step
from ..wording import arrival_detail, history_event
from . import snapshot

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_OWN_FIELDS = "id", "conclusion", "antecedents", "inputs", "created_at"
_BLOCK = 256  # records


class _Lines:
    """The text of a list's items, a line each. It is encoded in blocks, so as to be held only once."""

    def __init__(self, items: Iterator[str]) -> None:
        self.blocks: list[bytes] = []
        while some := list(islice(items, _BLOCK)):
            self.blocks += b",\n    " if self.blocks else b"\n    ", _utf8(",\n    ".join(some))


def _utf8(text: str) -> bytes:
    # Half of a surrogate pair has no UTF-8, and Python's escape for it is JSON's too.
    return text.encode("utf-8", "backslashreplace")


def to_json(state: State, with_ledger: bool) -> list[bytes]:
    """The snapshot of a base, as pieces of UTF-8."""
    pieces: list[bytes] = []
    for name, held in snapshot.to_dict(state, with_ledger, _dump).items():
        pieces.append(_utf8(f"{',' if pieces else '{'}\n  {quoted(name)}: "))
        if isinstance(held, _Lines):
            pieces += b"[", *held.blocks, b"\n  ]" if held.blocks else b"]"
        else:
            pieces.append(_utf8(_json(held)))
    return [*pieces, b"\n}\n"]


def _dump(state: State, write: Convert) -> dict[str, Any]:
    nodes = list(state.graph.in_order())
    spelling = _Spelling(nodes)
    return {
        "beliefs": _Lines(_beliefs(nodes, write, spelling)),
        "justifications": _Lines(_justifications(state.graph.links(), write, spelling)),
        "documents": state.documents,
        "reasons": snapshot.reasons(state, nodes),
        "history": _Lines(_history((*state.earlier, *state.history), spelling)),
    }


class _Spelling:
    """Each revision's key, ref and time as JSON. All three are written several times."""

    def __init__(self, nodes: list[Node]) -> None:
        self.key = {node: quoted(node.name) for node in nodes}
        self.ref = {node: f'{key[:-1]}@{node.belief.revision}"' for node, key in self.key.items()}
        self.time = dict(zip(nodes, iso_times([node.belief.created_at for node in nodes]), strict=True))

    def time_of(self, link: Link) -> str:
        """When a justification was made, which is mostly together with its revision."""
        step, node = link.step, link.node
        if isinstance(step, Step) or step.created_at is node.belief.created_at:
            return self.time[node]
        return step.created_at.isoformat()


def iso_times(moments: Iterable[datetime]) -> Iterator[str]:
    """The `isoformat` of each. That call is slow for a time with a zone, so UTC is written here."""
    day, date = 0, ""
    for moment in moments:
        if type(moment) is not datetime or moment.tzinfo is not timezone.utc:
            yield moment.isoformat()
            continue
        if moment.toordinal() != day:
            day, date = moment.toordinal(), moment.date().isoformat()
        yield f"{date}T{moment.time().isoformat()}+00:00"


def _beliefs(nodes: Iterable[Node], write: Convert, spelling: _Spelling) -> Iterator[str]:
    shared: dict[tuple[str, float], str] = {}
    for node in nodes:
        belief = node.belief
        if node.retracted is not None or belief.source.detail or stored_metadata(belief):
            yield _json(snapshot.belief_entry(node, write))
            continue
        origin = belief.source.id, belief.confidence
        if (common := shared.get(origin)) is None:
            fields = {"source": belief.source.to_dict(), "confidence": belief.confidence}
            common = shared[origin] = _json(fields)[1:-1]
        value = write(belief.value)
        yield (
            f'{{"belief":{{"key":{spelling.key[node]},"revision":{belief.revision},'
            f'"value":{value if type(value) is int else _json(value)},"claim":{quoted(belief.claim)},'
            f'{common},"created_at":"{spelling.time[node]}","metadata":{{}}}},'
            '"retracted":false,"retract_reason":""}'
        )


def _justifications(links: Iterable[Link], write: Convert, spelling: _Spelling) -> Iterator[str]:
    shared: dict[tuple[Any, ...], str] = {}
    keys, refs = spelling.key, spelling.ref
    for link in links:
        step = link.step
        if step.source.detail or step.reads or step.valid_until or step.formula or step.note:
            yield _json(link.record.to_dict(write))
            continue
        if isinstance(step, Step):
            id, given = f'"j{link.number}"', step.inputs
        else:
            id, given = quoted(step.id), stored_inputs(step)
        alike = step.source.id, step.confidence, step.kind, step.rule, step.unless, step.half_life
        if (common := shared.get(alike)) is None:
            fields = {name: held for name, held in link.record.to_dict().items() if name not in _OWN_FIELDS}
            common = shared[alike] = _json(fields)[1:-1]
        antecedents, inputs = [], []
        for ant in link.ants:
            antecedents.append(refs[ant])
            inputs.append(keys[ant])
        yield (
            f'{{"id":{id},"conclusion":{refs[link.node]},"antecedents":[{",".join(antecedents)}],'
            f'"inputs":[{",".join(inputs if given is None else map(quoted, given))}],'
            f'{common},"created_at":"{spelling.time_of(link)}"}}'
        )


def _history(entries: Iterable[Event | Link], spelling: _Spelling) -> Iterator[str]:
    for entry in entries:
        # The history of a trial's copy begins with links of the graph that it was copied from.
        if isinstance(entry, Link) and entry.node in spelling.ref:
            at, ref, detail = spelling.time_of(entry), spelling.ref[entry.node], arrival_detail(entry)
        else:
            event = history_event(entry)
            at, ref, detail = event.at.isoformat(), quoted(event.ref), event.detail
        yield f'{{"at":"{at}","action":{quoted(entry.action)},"ref":{ref},"detail":{quoted(detail)}}}'
