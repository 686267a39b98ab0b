"""From the steps that ran to a question's answer."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..declare.outputs import MISSING
from ..declare.parts import Part
from ..strategist import Route
from ..support.wording import show
from .failures import Failure, Safeguard
from .records import Record, Result

_HARD_CHECK = Safeguard.HARD_CHECK.value


def decide(route: Route, records: Mapping[str, Record], values: Mapping[str, Any]) -> Result:
    """The result for one question: hard checks come first, then the rule."""
    for check in route.governing:
        if values.get(check.name) is False:
            record, why = records[check.name], f"hard check {check.name} is false"
            if check.name not in route.forced:
                return _abstain(route, f"{why} and no answer is set for it", Safeguard.HARD_CHECK, check.name)
            why += f": {'; '.join(record.reasons)}" if record.reasons else ""
            return Result(
                route.forced[check.name],
                confidence=1.0,
                why=why,
                status="forced",
                guard=_HARD_CHECK,
                source=check.name,
                kind=route.answer.kind,
                provenance=record.provenance,
            )
    for check in route.governing:
        if check.name not in values:
            why = f"hard check {check.name} could not be evaluated: {records[check.name].error}"
            return _abstain(route, why, Safeguard.HARD_CHECK, check.name)
    if route.uncomputable:
        return _abstain(route, f"cannot compute: {', '.join(route.uncomputable)}")
    if route.rule is None:
        return _abstain(route, f"no rule answers {route.question.name!r}")
    return _by_rule(route, route.rule, records, values)


def root_errors(names: Collection[str], records: Mapping[str, Record]) -> list[Record]:
    """The failed steps among these facts and what they read, leaving out those that only lacked an input."""
    found, pending = {}, [name for name in names if name in records]
    for name in pending:
        record = records[name]
        if record.error is not None and name not in found:
            found[name] = record
            if record.failure is Failure.MISSING_INPUTS:
                pending += [read for read in record.inputs if read in records]
    return [record for record in found.values() if record.failure is not Failure.MISSING_INPUTS]


def root_causes(names: Collection[str], records: Mapping[str, Record]) -> list[str]:
    """The same errors, each as `<part>: <error>`."""
    return [f"{record.name}: {record.error}" for record in root_errors(names, records)]


def _abstain(route: Route, why: str, guard: Safeguard | None = None, source: str | None = None) -> Result:
    named = None if guard is None else guard.value
    return Result(None, 0.0, why, "abstain", guard=named, source=source, kind=route.answer.kind)


def _by_rule(route: Route, rule: Part, records: Mapping[str, Record], values: Mapping[str, Any]) -> Result:
    record, source = records[rule.name], rule.fn.__name__
    if record.error is not None:
        roots = root_errors([rule.name], records)
        why = "".join(f"; caused by {root.name}: {root.error}" for root in roots if root is not record)
        timed_out = any(root.failure is Failure.TIMED_OUT for root in roots)
        return _abstain(
            route, f"rule not computed: {record.error}{why}", Safeguard.TIMEOUT if timed_out else None
        )
    inputs = "; ".join([f"{name} = {show(values[name])}" for name in rule.inputs])
    if record.value is None:
        return _abstain(
            route, f"the rule abstained (returned None); {inputs}", Safeguard.RULE_ABSTAINED, source
        )
    answer = route.answer.read(record.value)
    if answer is MISSING:
        why = f"rule returned {show(record.value)}, not one of the answer options; {inputs}"
        return _abstain(route, why, Safeguard.OUTSIDE_OPTIONS, source)
    confidence, least = record.confidence, route.question.min_confidence
    for name in route.behind_rule:
        if name in records and records[name].confidence < confidence:
            confidence = records[name].confidence
    if least is not None and confidence < least:
        why = f"low confidence {confidence:.2f} < {least}; would have answered {answer!r} ({inputs})"
        result = _abstain(route, why, Safeguard.LOW_CONFIDENCE, source)
        result.confidence, result.provenance = confidence, record.provenance
        return result
    return Result(
        answer,
        confidence,
        why=inputs,
        status="ok",
        source=source,
        kind=route.answer.kind,
        provenance=record.provenance,
        probs=record.probs,
    )
