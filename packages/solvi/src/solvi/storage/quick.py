"""Replaying many stored decisions quickly: ask again, and see whether the very same would be stored.

That settles only the common case, in which nothing differs. Any other decision is left to `replay`, which is
slower but says what differs, and knows which differences are harmless.
"""

from __future__ import annotations

import marshal
from typing import Any

from tracecore import decode

from ..engine.records import write_value
from ..strategist import MAX_PLANS, Plan, Strategist, strategist_of
from ..traces.codegen import tracer_of
from .stored import Stored

Data = dict[str, Any]  # a response as `Response.to_stored` gives it
_OWN = ("init", "init_hash", "records", "skipped", "rejected", "timings", "seal")  # of each trace
_SPECIAL = {"dtypes", "tagged"}  # fields of a trace whose values must be read in another way
_UNTAGGED = (str, int, float, bool, type(None))


class QuickReplay:
    """Confirms decisions that have the same layout as one that has been replayed in full.

    A layout is all that decisions of one kind share: the names of their facts and questions, their flow,
    their fingerprint and their format.
    """

    def __init__(self, system: object) -> None:
        """Under a bare Catalog there are no questions to ask again, so nothing is confirmed."""
        self.system = system
        self.plans: dict[bytes, tuple[Strategist, Plan]] = {}

    def learn(self, record: Stored) -> None:
        """Take note of a decision that has been replayed in full without a mismatch."""
        strategist, stored = strategist_of(self.system), record.body.get("response")
        if not (strategist and stored) or len(self.plans) >= MAX_PLANS or stored["trace"].keys() & _SPECIAL:
            return
        plan = strategist.plan(stored["trace"]["init"], tuple(stored["results"]))
        # A replay may have been told not to call a model.
        has_model = any(part.model is not None for part in plan.first + plan.rest)
        if not has_model and plan.flow.steps == stored["flow"]["steps"]:
            self.plans[_layout(stored)] = strategist, plan

    def confirms(self, record: Stored) -> bool:
        """Is it certain that a full replay would find no mismatch?"""
        try:
            known = self.plans and self.plans.get(_layout(record.body["response"]))
            return _comes_out_the_same(*known, record.body["response"]) if known else False
        except Exception:  # a damaged record, which the full replay will describe
            return False


def _comes_out_the_same(strategist: Strategist, plan: Plan, stored: Data) -> bool:
    then = stored["trace"]
    steps = _exactly(then["records"])
    # A step that timed out must not run again, and a value that could not be stored would draw a warning.
    if b"timed out" in steps or b"$unstored" in steps or then["rejected"] != []:
        return False
    if not (tracer := tracer_of(plan, then["init"], bool(then["early_exit"]))):
        return False
    given = {
        name: value if type(value) in _UNTAGGED else decode(value, strategist.classes())
        for name, value in then["init"].items()
    }
    now = tracer(given, [], strategist.fingerprint())
    results = {name: result.dump(write_value) for name, result in now.results.items()}
    return (
        (now.init_hash, now.seal["run"]) == (then["init_hash"], then["seal"]["run"])
        and then["skipped"] == [list(pair) for pair in now.skipped]
        and _exactly([record.stored() for record in now.records]) == steps
        and _exactly(results) == _exactly(stored["results"])
        and type(then["timings"]) is dict
    )


def _layout(stored: Data) -> bytes:
    trace = stored["trace"]
    shared = [*trace, *[value for name, value in trace.items() if name not in _OWN]]
    names = [list(part) for part in (stored, stored["results"], trace["init"], trace["seal"])]
    return _exactly([shared, names, stored["flow"], trace["seal"]["fingerprint"]])


def _exactly(data: Any) -> bytes:
    """JSON data in a form to compare. `==` would take 1, 1.0 and True for the same."""
    return marshal.dumps(data, 2)  # later versions write equal data differently when its parts are shared
