"""Checking a trace: are its hashes intact, and does today's code give the same steps and answers?"""

from __future__ import annotations

import re
from typing import Any, Protocol

from tracecore import Mismatch, MismatchKind, digest_encoded, find_opaque, replay_report

from ..declare.catalog import Catalog
from ..declare.parts import Part
from ..engine.digests import given_digests
from ..engine.execute import Execution
from ..engine.failures import Failure
from ..engine.records import Record, Result, computed_digest
from ..engine.steps import arguments, check_quote, perform
from ..engine.verdict import decide
from ..strategist import Flow, Strategist, SystemOrCatalog, catalog_fingerprint, strategist_of
from ..support.wording import error_text, show
from . import earlier


class Recorded(Protocol):
    """What replay reads of a trace."""

    init: dict[str, Any]
    init_hash: str
    records: list[Record]
    skipped: list[tuple[str, str]]
    fingerprint: dict[str, Any]
    early_exit: bool
    results: dict[str, Result]

    def seal_is_intact(self) -> bool:
        """Is all that lies outside the chain of records as it was?"""


def replay(trace: Recorded, target: SystemOrCatalog, flow: Flow | None, trust_models: bool) -> dict[str, Any]:
    """Replay `trace` under a System or Catalog. Whatever goes wrong is a mismatch, never an exception."""
    found = _Replay(trace, trust_models)
    report: dict[str, Any] = {
        "models": found.models,
        "answers": "skipped: not replayed",
        "catalog": "unrecorded",
    }
    try:
        strategist = strategist_of(target)
        catalog = strategist.catalog if strategist else target
        if not isinstance(catalog, Catalog):
            raise TypeError("replay needs the System or Catalog that made the trace")
        found.check_hashes()
        found.recompute(catalog)
        if flow is not None:
            found.check_steps(flow.steps)
        report["answers"] = found.check_answers(strategist) if strategist else "unchecked"
        # The kept fingerprint misses a constant changed since; that matters once something differs.
        fresh = bool(found.mismatches)
        now = strategist.fingerprint(fresh)[0] if strategist else catalog_fingerprint(catalog)
        report.update(_compare(trace.fingerprint, now))
    except Exception as error:
        found.add(0, "trace", error_text(error), MismatchKind.ERROR)
    return replay_report(len(trace.records or ()), found.mismatches, **report)


def _compare(then: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    if not then:
        return {"catalog": "unrecorded"}
    if all(then[key] == now[key] for key in ("catalog", "questions") if key in now):
        return {"catalog": "same"}
    names = {**then["parts"], **now["parts"]}
    changed = [name for name in names if then["parts"].get(name) != now["parts"].get(name)]
    return {"catalog": "changed", "changed_parts": changed}


class _Replay:
    def __init__(self, trace: Recorded, trust_models: bool) -> None:
        self.trace, self.trust_models = trace, trust_models
        self.mismatches: list[Mismatch] = []
        self.models: list[tuple[int, str, str]] = []
        self.digests: dict[str, str] = {}
        self.execution = Execution({})

    def add(self, step: int, name: str, reason: str, kind: MismatchKind) -> None:
        self.mismatches.append(Mismatch(step, name, reason, kind))

    def check_hashes(self) -> None:
        trace, digests = self.trace, given_digests(self.trace.init)
        if digest_encoded(digests) != trace.init_hash:
            self.add(0, "input", "the input does not match its hash", MismatchKind.INTEGRITY)
        prev = trace.init_hash
        for step, record in enumerate(trace.records, 1):
            value = computed_digest(record.name, record.value)
            if record.step != step or record.prev != prev:
                self.add(step, record.name, "the chain of steps breaks here", MismatchKind.INTEGRITY)
            elif record.compute_hash(value) != record.hash:
                self.add(step, record.name, "the record does not match its hash", MismatchKind.INTEGRITY)
            elif altered := [name for name, read in record.inputs.items() if digests.get(name) != read]:
                self.add(
                    step,
                    record.name,
                    f"it read another value of {', '.join(altered)}",
                    MismatchKind.INTEGRITY,
                )
            digests[record.name], prev = value, record.hash
        if not trace.seal_is_intact():
            self.add(
                0,
                "trace",
                "the trace does not match its seal: it was cut short or edited",
                MismatchKind.INTEGRITY,
            )
        self.digests = digests

    def recompute(self, catalog: Catalog) -> None:
        parts = catalog.steps()
        execution = self.execution = Execution(self.trace.init)
        for record in self.trace.records:
            part = parts.get(record.name)
            if part is None:
                self.add(record.step, record.name, "the catalog has no such part", MismatchKind.MISSING_PART)
            elif absent := [name for name in part.inputs if name not in self.digests]:
                reason = f"it now reads {', '.join(absent)}, which the trace does not hold"
                self.add(record.step, record.name, reason, MismatchKind.MISSING_INPUT)
            elif record.failure is not Failure.TIMED_OUT and (again := self.recompute_step(part, record)):
                execution.note(again, part)  # its value has its real type, even if the stored one has not
                continue
            execution.note(record)

    def recompute_step(self, part: Part, record: Record) -> Record | None:
        """The step run again, if it came out as recorded."""
        part.finish_types()
        values = self.execution.values
        args = arguments(part, values, self.execution.coerced)
        if (part.model is not None or record.model) and not self.may_call_model(part, record, args):
            return None
        again = perform(part, args) if isinstance(args, list) else args
        reason = self.difference(record, again)
        if reason is None:
            return again
        if earlier.failed_then(part, record, again, values):
            return None
        if lost := find_opaque([values[name] for name in part.inputs if name in values]):
            reason = f"an input of type {lost.name} was not restored; load it with a System that annotates it"
        self.add(
            record.step, record.name, reason, MismatchKind.NOT_RESTORED if lost else MismatchKind.RECOMPUTE
        )
        return None

    def may_call_model(self, part: Part, record: Record, args: list[Any] | Record) -> bool:
        then, now = (record.model or {}).get("fp"), (part.model_identity() or {}).get("fp")
        if then != now:
            verdict = "changed"
            self.add(
                record.step,
                record.name,
                f"the model was {then}, and is now {now}",
                MismatchKind.MODEL_CHANGED,
            )
        elif self.trust_models:
            verdict = "trusted"
        else:
            verdict = "unavailable" if getattr(part.model, "available", True) is False else "recomputed"
        self.models.append((record.step, record.name, verdict))
        if verdict != "recomputed" and record.quote and record.error is None and isinstance(args, list):
            try:
                _check_recorded_quote(part, record.value, record.quote, args)
            except Exception as error:
                self.add(record.step, record.name, str(error), MismatchKind.RECOMPUTE)
        return verdict == "recomputed"

    def difference(self, then: Record, now: Record) -> str | None:
        same_value = computed_digest(now.name, now.value) == self.digests[then.name]
        same_value = same_value or (now.error is None and earlier.is_same_value(then.value, now.value))
        if not same_value or not (_gist(then) == _gist(now) or earlier.is_same_error(then, now)):
            return f"recorded {then.error or show(then.value)}, now {now.error or show(now.value)}"
        for field in ("kind", "quote", "confidence", "probs", "extra"):
            if getattr(then, field) != getattr(now, field):
                return f"recorded {field} {show(getattr(then, field))}, now {show(getattr(now, field))}"
        return None

    def check_steps(self, planned: list[str]) -> bool:
        """Was every planned step run or skipped?"""
        seen = {*self.execution.records, *(name for name, _ in self.trace.skipped)}
        return self.require([name for name in planned if name not in seen])

    def require(self, absent: list[str]) -> bool:
        known = {mismatch.name for mismatch in self.mismatches if mismatch.kind is MismatchKind.FLOW}
        for name in absent:
            if name not in known:
                self.add(0, name, "the flow has this step, but the trace does not", MismatchKind.FLOW)
        return not absent

    def check_answers(self, strategist: Strategist) -> str:
        trace, execution = self.trace, self.execution
        if unknown := [name for name in trace.results if name not in strategist.questions]:
            self.add(0, f"answer:{unknown[0]}", "the system has no such question", MismatchKind.ANSWER)
            return "differ"
        plan = strategist.plan(trace.init, tuple(trace.results))
        needed = plan.first + execution.still_needed(plan, trace.early_exit)
        if not self.require([part.name for part in needed if part.name not in execution.records]):
            return "skipped: the trace lacks steps that the answers need"
        before = len(self.mismatches)
        for name, then in trace.results.items():
            now = decide(plan.routes[name], execution.records, execution.values)
            if earlier.abstained_then(then, execution.values.get(f"answer:{name}")):
                continue
            if fields := [f for f in Result.__slots__ if f != "why" and getattr(then, f) != getattr(now, f)]:
                old, new = (show(getattr(result, fields[0])) for result in (then, now))
                self.add(0, f"answer:{name}", f"recorded {fields[0]} {old}, now {new}", MismatchKind.ANSWER)
        return "same" if len(self.mismatches) == before else "differ"


def _check_recorded_quote(part: Part, value: Any, quote: tuple[int, int, str], args: list[Any]) -> None:
    """The recorded value is the coerced one, so the quoted text may need the same coercion to match."""
    try:
        check_quote(part, value, quote, args)
    except Exception:
        text = args[part.inputs.index(quote[2])][quote[0] : quote[1]]
        if part.returns is None or part.returns.coerce(text.strip(), "the quote is") != value:
            raise


def _gist(record: Record) -> str | None:
    """A step's error without what may differ between two runs: addresses, and pydantic's wording."""
    if record.failure is Failure.TYPE_REJECTED:
        return record.failure.opening
    return record.error and re.sub(r"0x[0-9a-fA-F]+", "", record.error)
