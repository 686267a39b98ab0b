"""Checking one record: from a store, or from a receipt."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import Any

from tracecore import Mismatch, replay_report

from ..strategist import SystemOrCatalog
from ..support.wording import error_text
from .stored import PLAN, Stored


def verify_receipt(
    receipt: Mapping[str, Any] | str | bytes,
    public: str | PathLike[str],
    system: SystemOrCatalog | None = None,
    trust_models: bool = False,
) -> dict[str, Any]:
    """Check a receipt, as data or as JSON, with a verifier key. With `system`, also replay its decision.

    Gives `{"ok", "problem", "sealed_by", "sealed", "record", "replay"}`. If the receipt is false, `problem`
    says why and the rest is None.
    """
    from tracecore import SealError  # a hook process imports this module, and needs none of that
    from tracecore import verify_receipt as proven

    try:
        entry, seal = proven(receipt, public)
    except SealError as error:
        nothing = dict.fromkeys(("sealed_by", "sealed", "record", "replay"))
        return {"ok": False, "problem": str(error), **nothing}
    stored = Stored(entry, system)
    replay = None if system is None else replay_stored(stored, system, trust_models)
    found = {"sealed_by": seal.name, "sealed": seal.count, "record": stored.data, "replay": replay}
    return {"ok": replay is None or replay["ok"], "problem": None, **found}


def as_mismatch(reason: str) -> Mismatch:
    """Damage to a record, as a replay reports it."""
    return Mismatch(0, "record", reason, "integrity")


def replay_stored(stored: Stored, system: SystemOrCatalog, trust_models: bool) -> dict[str, Any]:
    """The replay report of one record."""
    try:
        found = _replay_plan(stored, system) if stored.kind == PLAN else stored.response(system)
    except (ValueError, KeyError) as error:
        report = replay_report(0, [Mismatch(0, "record", error_text(error), "error")])
    else:
        report = found if isinstance(found, dict) else found.trace.replay(system, found.flow, trust_models)
    if stored.problem:
        return {**report, **replay_report(0, [*report["mismatches"], as_mismatch(stored.problem)])}
    return report


def _replay_plan(stored: Stored, system: SystemOrCatalog) -> dict[str, Any]:
    # Planning stands above storage, but a store must not pass a plan without having judged it.
    from ..planning import PlanRun

    if "run" not in stored.body:
        raise KeyError(f"the record {stored.id} was erased")
    result = PlanRun.from_dict(stored.body["run"], system).replay(system)
    trace = result["trace"] or {"steps": 0, "mismatches": [], "models": [], "catalog": "unrecorded"}
    own = [Mismatch(0, name, why, "recompute") for name, why in result["mismatches"] if name != "trace"]
    more = {key: trace[key] for key in ("models", "catalog")}
    return replay_report(trace["steps"], [*trace["mismatches"], *own], **more)
