"""A decision laid out for a person: the safeguards that acted, and what each answer rests on."""

from __future__ import annotations

from typing import Any

from ..declare.outputs import MISSING
from ..engine.failures import Safeguard
from ..engine.records import Record, write_value
from ..strategist import Flow
from ..support.wording import show
from .trace import Trace


def safeguards(trace: Trace, flow: Flow) -> list[dict[str, Any]]:
    """Each time a safeguard acted: its `kind`, the `fact`, a `detail`, and the `questions` it touched."""
    found: dict[tuple[str, str], dict[str, Any]] = {}

    def note(kind: str, fact: str, detail: str, questions: list[str]) -> None:
        entry = found.setdefault(
            (kind, fact), {"kind": kind, "fact": fact, "detail": detail, "questions": []}
        )
        entry["questions"] += [name for name in questions if name not in entry["questions"]]

    for name, why in trace.rejected:
        note(Safeguard.TYPE_REJECTED.value, name, why, list(trace.results))
    for record in trace.records:
        if record.failure and (kind := record.failure.safeguard):
            users = [q for q, parts in flow.per_question.items() if record.name in (*parts, f"answer:{q}")]
            note(kind.value, record.name, str(record.error), users)
    for name, result in trace.results.items():
        if result.guard and result.guard != Safeguard.TIMEOUT.value:  # the step that timed out is listed
            by_check = result.guard == Safeguard.HARD_CHECK.value
            fact = str(result.source) if by_check else f"answer:{name}"
            note(result.guard, fact, result.why, [name])
    return list(found.values())


class Audit:
    """What some answers rest on. Print it, or take `to_dict()`."""

    def __init__(self, trace: Trace, flow: Flow, question: str | None) -> None:
        self._trace, self._flow, self._question = trace, flow, question
        self._safeguards = safeguards(trace, flow)
        self._names = list(trace.results) if question is None else [question]

    def to_dict(self) -> dict[str, Any]:
        """`{"answers": {question: ...}}` as JSON data, or the one inner dict if a question was named."""
        answers = {name: self._answer(name) for name in self._names}
        return {"answers": answers} if self._question is None else answers[self._question]

    def __str__(self) -> str:
        lines = []
        for name in self._names:
            result, records = self._trace.results[name], self._records(name)
            lines += [f"{name}: {show(result.answer)} ({result.status})", f"  {'why':<9} {result.why}"]
            lines += [
                f"  {'given':<9} {fact} = {show(value)}" for fact, value in self._given(records).items()
            ]
            lines += [f"  {_section(record):<9} {step_text(record)}" for record in records]
            lines += [f"  safeguard {found['kind']}: {found['detail']}" for found in self._guards(name)]
        return "\n".join(lines)

    __repr__ = __str__

    def _records(self, question: str) -> list[Record]:
        names = {*self._flow.per_question[question], f"answer:{question}"}
        return [record for record in self._trace.records if record.name in names]

    def _given(self, records: list[Record]) -> dict[str, Any]:
        read = {name for record in records for name in record.inputs}
        return {name: value for name, value in self._trace.init.items() if name in read}

    def _guards(self, question: str) -> list[dict[str, Any]]:
        return [found for found in self._safeguards if question in found["questions"]]

    def _answer(self, question: str) -> dict[str, Any]:
        result, records = self._trace.results[question].dump(write_value), self._records(question)
        sections: dict[str, list[dict[str, Any]]] = {"computed": [], "quoted": [], "check": [], "rule": []}
        for record in records:
            step = record.dump(write_value)
            shown = {
                key: step[key] for key in ("name", "value", "error", "confidence", "provenance", "model")
            }
            if record.quote:
                shown["quote"] = step["quote"]
            if record.kind == "check":
                shown["reasons"] = record.reasons
            sections[_section(record)].append(shown)
        return {
            **{key: result[key] for key in ("answer", "status", "confidence", "why")},
            "given": [{"name": name, "value": write_value(v)} for name, v in self._given(records).items()],
            "computed": sections["computed"],
            "quoted": sections["quoted"],
            "checks": sections["check"],
            "rule": next(iter(sections["rule"]), None),
            "safeguards": self._guards(question),
        }


def _section(record: Record) -> str:
    return record.kind if record.kind in ("check", "rule") else "quoted" if record.quote else "computed"


def step_text(record: Record) -> str:
    """One step as `name = value`, with its error, reasons or quote."""
    text = f"{record.name} = {show(record.value)}"
    if record.value is MISSING or record.reasons:
        return f"{text}  ({record.error or '; '.join(record.reasons)})"
    return f"{text}  ({record.quote[2]}[{record.quote[0]}:{record.quote[1]}])" if record.quote else text
