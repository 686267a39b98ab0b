"""Replaying many stored decisions quickly: ask again, and see whether the very same text would be stored.

That settles only the common case, in which nothing differs. Any other decision is left to the full replay,
which is slower but says what differs, and knows which differences are harmless. Parsing a record takes as
long as asking again, so most of its text is only compared.
"""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from tracecore import decode, to_json

from ..engine.records import write_value
from ..strategist import MAX_PLANS, Plan, Strategist, SystemOrCatalog, strategist_of
from ..traces.codegen import tracer_of
from .stored import VERSION

_UNTAGGED = (str, int, float, bool, type(None))
_read_json = json.JSONDecoder().raw_decode


class _Pieces(NamedTuple):
    """The text of a stored decision, cut at each of `_JOINTS`."""

    summary: str
    results: str
    flow: str
    given: str
    steps: str
    timings: str
    fingerprint: str
    seal: str
    fingerprint_seal: str
    ms: str

    def layout(self, given: dict[str, Any]) -> tuple[str, ...]:
        """All that the decisions of one kind have in common."""
        return self.flow, self.fingerprint, self.fingerprint_seal, *given


_JOINTS = (
    *(',"response":{"results":', ',"flow":', ',"trace":{"version":1,"init":', ',"init_hash":'),
    *(',"rejected":[],"timings":', ',"fingerprint":', ',"seal":{"run":', ',"fingerprint":', '}},"ms":'),
)


class QuickReplay:
    """Confirms decisions that have the same layout as one that has been replayed in full."""

    def __init__(self, system: SystemOrCatalog) -> None:
        self.system = system
        self.layouts: dict[tuple[str, ...], tuple[Strategist, Plan, bool]] = {}

    def learn(self, text: str) -> None:
        """Take note of a record that has been replayed in full without a mismatch."""
        strategist = strategist_of(self.system)  # under a bare Catalog there are no questions to ask again
        if strategist is None or len(self.layouts) >= MAX_PLANS:
            return
        if (stored := json.loads(text).get("response")) is None:
            return
        trace, flow = stored["trace"], stored["flow"]
        plan, early_exit = strategist.plan(trace["init"], tuple(stored["results"])), trace["early_exit"]
        fingerprint = f'{to_json(trace["fingerprint"])},"early_exit":{to_json(early_exit)}'
        layout = to_json(flow), fingerprint, to_json(trace["seal"]["fingerprint"]), *trace["init"]
        # A replay may have been told not to call a model.
        has_model = any(part.model is not None for part in plan.first + plan.rest)
        if type(early_exit) is bool and plan.flow.steps == flow["steps"] and not has_model:
            self.layouts[layout] = strategist, plan, early_exit

    def confirms(self, text: str) -> bool:
        """Is it certain that a full replay of this record would find no mismatch?"""
        if not self.layouts or (pieces := _cut(text)) is None or _needs_care(pieces.steps):
            return False
        try:
            given = _whole(pieces.given)
            known = self.layouts.get(pieces.layout(given))
            return (
                known is not None and _is_well_formed(pieces) and _comes_out_the_same(pieces, given, *known)
            )
        except Exception:  # a damaged record, which the full replay will describe
            return False


def _cut(text: str) -> _Pieces | None:
    """A joint may also turn up inside a value, but then a piece fails to parse or to match."""
    pieces = []
    for joint in _JOINTS:
        piece, found, text = text.partition(joint)
        if not found:
            return None
        pieces.append(piece)
    return _Pieces._make([*pieces, text])


def _needs_care(text: str) -> bool:
    """A step that timed out must not run again, and a value that could not be stored would draw a warning."""
    return "timed out" in text or "$unstored" in text


def _whole(text: str) -> Any:
    """The JSON value that is all of this text."""
    value, end = _read_json(text)
    if end != len(text):
        raise ValueError("more than one value")
    return value


def _is_well_formed(pieces: _Pieces) -> bool:
    """Are the pieces that asking again cannot confirm what a record has there?"""
    summary = _whole(pieces.summary + "}")
    return (
        summary["v"] == VERSION
        and "run" not in summary
        and type(_whole(pieces.timings)) is dict
        and pieces.ms.endswith("}}")
        and type(_whole(pieces.ms[:-2])) is float
    )


def _comes_out_the_same(
    pieces: _Pieces, given: dict[str, Any], strategist: Strategist, plan: Plan, early_exit: bool
) -> bool:
    if not (tracer := tracer_of(plan, given, early_exit)):
        return False
    for name, value in given.items():
        if type(value) not in _UNTAGGED:
            given[name] = decode(value, strategist.classes())
    now = tracer(given, [], strategist.fingerprint())
    records = to_json([record.stored() for record in now.records])
    return (
        pieces.steps == f'"{now.init_hash}","records":{records},"skipped":{to_json(now.skipped)}'
        and pieces.seal == f'"{now.seal["run"]}"'
        and pieces.results
        == to_json({name: result.dump(write_value) for name, result in now.results.items()})
    )
