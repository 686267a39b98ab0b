"""Writing a snapshot as JSON text, with one record on each line.

It holds the same data as `snapshot.to_dict`, but most records are never made into dicts. What many of them
have in common, such as their source and rule, is put into JSON only once.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring as quoted
from typing import Any

from ...belief import stored_metadata
from ...changes import Event
from ...files import Convert
from ...justification import stored_inputs
from ..state import State
from ..tms.cells import Link, Node
from ..tms.step import Step
from ..wording import arrival_detail
from . import snapshot

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_OWN_FIELDS = "id", "conclusion", "antecedents", "inputs", "created_at"


class _Lines(list[str]):
    """The items of a list, each as JSON already, indented and with a comma."""


def to_json(state: State, with_ledger: bool) -> bytes:
    """The snapshot of a base, in UTF-8."""
    lines = ["{"]
    for name, held in snapshot.to_dict(state, with_ledger, _dump).items():
        if held and type(held) is _Lines:
            lines += f"  {quoted(name)}: [", *held[:-1], held[-1][:-1], "  ],"
        else:
            lines.append(f"  {quoted(name)}: {_json(held)},")
    lines[-1:] = lines[-1][:-1], "}\n"
    # Half of a surrogate pair has no UTF-8, and Python's escape for it is JSON's too.
    return "\n".join(lines).encode("utf-8", "backslashreplace")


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
        self.time = {node: node.belief.created_at.isoformat() for node in nodes}

    def time_of(self, link: Link) -> str:
        """When a justification was made, which is mostly together with its revision."""
        step, node = link.step, link.node
        if isinstance(step, Step) or step.created_at is node.belief.created_at:
            return self.time[node]
        return step.created_at.isoformat()


def _beliefs(nodes: Iterable[Node], write: Convert, spelling: _Spelling) -> Iterator[str]:
    shared: dict[tuple[str, float], str] = {}
    for node in nodes:
        belief = node.belief
        if node.retracted is not None or belief.source.detail or stored_metadata(belief):
            yield f"    {_json(snapshot.belief_entry(node, write))},"
            continue
        origin = belief.source.id, belief.confidence
        if (common := shared.get(origin)) is None:
            fields = {"source": belief.source.to_dict(), "confidence": belief.confidence}
            common = shared[origin] = _json(fields)[1:-1]
        value = write(belief.value)
        yield (
            f'    {{"belief":{{"key":{spelling.key[node]},"revision":{belief.revision},'
            f'"value":{value if type(value) is int else _json(value)},"claim":{quoted(belief.claim)},'
            f'{common},"created_at":"{spelling.time[node]}","metadata":{{}}}},'
            '"retracted":false,"retract_reason":""},'
        )


def _justifications(links: Iterable[Link], write: Convert, spelling: _Spelling) -> Iterator[str]:
    shared: dict[tuple[Any, ...], str] = {}
    keys, refs = spelling.key, spelling.ref
    for link in links:
        step = link.step
        if step.source.detail or step.reads or step.valid_until or step.formula or step.note:
            yield f"    {_json(link.record.to_dict(write))},"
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
            f'    {{"id":{id},"conclusion":{refs[link.node]},"antecedents":[{",".join(antecedents)}],'
            f'"inputs":[{",".join(inputs if given is None else map(quoted, given))}],'
            f'{common},"created_at":"{spelling.time_of(link)}"}},'
        )


def _history(entries: Iterable[Event | Link], spelling: _Spelling) -> Iterator[str]:
    for entry in entries:
        if isinstance(entry, Link):
            at, ref, detail = spelling.time_of(entry), spelling.ref[entry.node], arrival_detail(entry)
        else:
            at, ref, detail = entry.at.isoformat(), quoted(entry.ref), entry.detail
        yield f'    {{"at":"{at}","action":{quoted(entry.action)},"ref":{ref},"detail":{quoted(detail)}}},'
