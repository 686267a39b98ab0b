"""Writing a snapshot as JSON text, with one record on each line.

It holds the same data as `snapshot.to_dict`, but most records are never made into dicts. What many of them
have in common, such as their source and rule, is put into JSON only once.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from json.encoder import encode_basestring as quoted
from operator import attrgetter
from typing import Any

from ...belief import stored_metadata
from ...files import Convert
from ...justification import stored_inputs
from ..state import State
from ..tms.cells import Link, Node
from ..wording import history_event
from . import snapshot

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_key_of = attrgetter("name")
_OWN_FIELDS = "id", "conclusion", "antecedents", "inputs", "created_at"


class _Lines(list[str]):
    """The items of a list, each as JSON already."""


def to_json(state: State, with_ledger: bool) -> bytes:
    """The snapshot of a base, in UTF-8."""
    parts: list[str] = []
    for name, held in snapshot.to_dict(state, with_ledger, _dump).items():
        body = ("[\n    ", ",\n    ".join(held), "\n  ]") if held and type(held) is _Lines else (_json(held),)
        parts += [",\n  " if parts else "{\n  ", quoted(name), ": ", *body]
    # Half of a surrogate pair has no UTF-8, and Python's escape for it is JSON's too.
    return "".join([*parts, "\n}\n"]).encode("utf-8", "backslashreplace")


def _dump(state: State, write: Convert) -> dict[str, Any]:
    nodes, times = list(state.graph.in_order()), _Times()
    events = (*state.earlier, *map(history_event, state.history))
    return {
        "beliefs": _Lines(_beliefs(nodes, write, times)),
        "justifications": _Lines(_justifications(state.graph.links(), write, times)),
        "documents": state.documents,
        "reasons": snapshot.reasons(state, nodes),
        "history": _Lines(
            f'{{"at":"{times.of(event.at)}","action":{quoted(event.action)},"ref":{quoted(event.ref)},'
            f'"detail":{quoted(event.detail)}}}'
            for event in events
        ),
    }


class _Times:
    """A belief, its justification and its entry in the history share one time, which is slow to spell."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}  # by identity, since equal times may be in different zones

    def of(self, moment: datetime) -> str:
        """The time in ISO 8601. The base keeps the object alive, so its identity is not used again."""
        text = self._texts.get(id(moment))
        if text is None:
            text = self._texts[id(moment)] = moment.isoformat()
        return text


def _beliefs(nodes: Iterable[Node], write: Convert, times: _Times) -> Iterator[str]:
    shared: dict[tuple[str, float], str] = {}
    for node in nodes:
        belief = node.belief
        if node.retracted is not None or belief.source.detail or stored_metadata(belief):
            yield _json(snapshot.belief_entry(node, write))
            continue
        origin = belief.source.id, belief.confidence
        if (common := shared.get(origin)) is None:
            common = shared[origin] = _json({"source": belief.source.to_dict(), "confidence": origin[1]})[
                1:-1
            ]
        value = write(belief.value)
        yield (
            f'{{"belief":{{"key":{quoted(belief.key)},"revision":{belief.revision},'
            f'"value":{value if type(value) is int else _json(value)},"claim":{quoted(belief.claim)},'
            f'{common},"created_at":"{times.of(belief.created_at)}","metadata":{{}}}},'
            '"retracted":false,"retract_reason":""}'
        )


def _justifications(links: Iterable[Link], write: Convert, times: _Times) -> Iterator[str]:
    shared: dict[tuple[Any, ...], str] = {}
    for link in links:
        record = link.record
        if record.source.detail or record.reads or record.valid_until or record.formula or record.note:
            yield _json(record.to_dict(write))
            continue
        step = record.source.id, record.confidence, record.kind, record.rule, record.unless, record.half_life
        if (common := shared.get(step)) is None:
            fields = {name: held for name, held in record.to_dict().items() if name not in _OWN_FIELDS}
            common = shared[step] = _json(fields)[1:-1]
        inputs = map(_key_of, link.ants) if (given := stored_inputs(record)) is None else given
        yield (
            f'{{"id":{quoted(record.id)},"conclusion":{quoted(record.conclusion)},'
            f'"antecedents":[{",".join(map(quoted, record.antecedents))}],'
            f'"inputs":[{",".join(map(quoted, inputs))}],'
            f'{common},"created_at":"{times.of(record.created_at)}"}}'
        )
