"""What the page shows, as JSON-ready data. Every value is turned into text here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from pprint import pformat
from typing import Any

from ...belief import parse_ref
from ...proof_steps import ProofStep, SupportGraph
from ...values import contrast, format_value
from ...verify import CheckResult, Severity, VerificationReport
from ..text import basis
from .excerpts import excerpt

View = dict[str, Any]
Documents = Mapping[str, str]

_CARD_ROOM = 22  # about as many characters as a card shows
_CARD_TEXT = 80  # more than a card has room for; the panel has the whole value
_LEVELS = ("ok", "skipped", "warning", "error")
_KINDS = {"premise": "Premise", "rule": "Derived by a rule", "model": "Concluded from its antecedents"}


def proof_view(proof: SupportGraph, report: VerificationReport, documents: Documents | None) -> View:
    """A proof with the results of its checks. `documents` are those of its base, if there is one."""
    view = _graph_view("Proof", proof, documents or {})
    by_step: dict[str | None, list[dict[str, str]]] = defaultdict(list)
    checks: dict[str, str] = {}
    for result in report.results:
        level = _level(result)
        checks[result.check] = max(level, checks.get(result.check, "ok"), key=_LEVELS.index)
        if not result.passed:
            ref = result.ref if result.ref in proof.by_ref else None
            message = result.message if ref == result.ref else f"{result.ref}: {result.message}"
            by_step[ref].append({"check": result.check, "level": level, "message": message})
    for card in view["cards"]:
        card["findings"] = by_step[card["ref"]]
    return view | {
        "verdict": _verdict(report, has_base=documents is not None),
        "checks": [{"check": name, "level": level} for name, level in checks.items()],
        "findings": by_step[None],
    }


def diff_views(
    before: SupportGraph, after: SupportGraph, changes: Mapping[str, str], documents: Documents
) -> list[View]:
    """Both proofs as one graph of keys, then each alone. `changes` says what happened to a key.

    `documents` are as they stand now, so only the later proof is shown in them.
    """
    old, new = before.by_key, after.by_key
    merged = new | {key: step for key, step in old.items() if key not in new}
    position = {key: index for index, key in enumerate(merged)}

    def positions(refs: Iterable[str]) -> list[int]:
        return _positions((parse_ref(ref)[0] for ref in refs), position)

    cards = []
    for key, step in merged.items():
        dropped = [ref for ref in old.get(key, step).antecedents if parse_ref(ref)[0] not in new]
        card = _card(step, positions([*step.antecedents, *dropped]), documents if key in new else {})
        if key in changes and key in old and key in new:
            card["was"] = was = _card(old[key], [], {})
            if changes[key] == "changed":
                was["value"], card["value"] = _differing(*contrast(old[key].belief.value, step.belief.value))
            # A new value comes with a new quote, which is no news. Another source or formula is.
            names = ("source", "formula") if changes[key] == "changed" else ("basis",)
            card["hasNewSource"] = any(was[name] != card[name] for name in names)
        cards.append(card)
    roots = positions([*after.roots, *before.roots])
    span = f"from {_time(before.created_at)}\nto {_time(after.created_at)}"
    views: list[View] = [
        {"name": "Changes", "time": span, "roots": roots, "cards": cards},
        _graph_view("Before", before, {}),
        _graph_view("After", after, documents),
    ]
    for view in views:
        view["compared"] = True
        for card in view["cards"]:
            card["change"] = changes.get(card["key"])
    return views


def _differing(old: str, new: str) -> tuple[str, str]:
    """Two values for a card, without a shared beginning that would push their difference off it."""
    shared = next((at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(old))
    start = new.rfind(" ", 0, shared) + 1 if max(len(old), len(new)) > _CARD_ROOM else 0
    lead = "…" * bool(start)
    return lead + old[start : start + _CARD_TEXT], lead + new[start : start + _CARD_TEXT]


def _graph_view(name: str, proof: SupportGraph, documents: Documents) -> View:
    position = {ref: index for index, ref in enumerate(proof.by_ref)}
    cards = [_card(step, _positions(step.antecedents, position), documents) for step in proof.by_ref.values()]
    roots = _positions(proof.roots, position)
    return {"name": name, "time": _time(proof.created_at), "roots": roots, "cards": cards}


def _positions(names: Iterable[str], position: Mapping[str, int]) -> list[int]:
    return [position[name] for name in dict.fromkeys(names) if name in position]


def _card(step: ProofStep, needs: list[int], documents: Documents) -> dict[str, Any]:
    belief, reason = step.belief, step.justification
    source = (reason or belief).source
    return {
        "ref": step.ref,
        "key": belief.key,
        "value": format_value(belief.value)[:_CARD_TEXT],
        "whole": _whole(belief.value),
        "claim": belief.claim,
        "status": str(step.status),
        "confidence": f"{step.confidence:.2f}",
        "premise": step.is_premise,
        "sourceKind": str(source.kind),
        "source": str(source),
        "basis": basis(step),
        "quote": source.quote,
        "excerpt": excerpt(step, documents),
        "formula": reason and reason.formula,
        "facts": [(label, str(text)) for label, text in _facts(step).items() if text],
        "needs": needs,
    }


def _facts(step: ProofStep) -> dict[str, str | None]:
    reason, metadata = step.justification, step.belief.metadata
    if reason is None:
        return {"Kind": "No justification"}
    return {
        "Kind": f"{_KINDS[reason.kind]} ({reason.id})",
        "Source": str(reason.source),
        "Task": reason.source.detail.get("task"),
        "Origin": reason.source.detail.get("origin"),
        "Prior" if reason.is_premise else "Certainty": f"{reason.confidence:g}",
        "Unless": ", ".join(reason.unless),
        "Reads": str(reason.reads or ""),
        "Recorded": _time(reason.created_at),
        "Valid until": None if reason.valid_until is None else _time(reason.valid_until),
        "Half-life": None if reason.half_life is None else str(reason.half_life),
        "Note": reason.note,
        "Metadata": _whole(metadata) if metadata else None,
    }


def _whole(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        return f"{value:,}" if type(value) in (int, float) else pformat(value, width=40, sort_dicts=False)
    except ValueError:  # an integer too long for Python to print
        return format_value(value)


def _time(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds").replace("+00:00", " UTC")


def _level(result: CheckResult) -> str:
    if result.passed:
        return "ok"
    if result.severity != Severity.WARNING:
        return "error"
    return "skipped" if result.skipped else "warning"


def _verdict(report: VerificationReport, has_base: bool) -> dict[str, str]:
    if not report.ok:
        return {"level": "error", "text": "Verification failed"}
    if not report.results:
        return {"level": "skipped", "text": "Not checked"}
    if not has_base:
        return {"level": "skipped", "text": "Not checked against a base"}
    if report.warnings:
        return {"level": "warning", "text": "Verified, with warnings"}
    return {"level": "ok", "text": "Verified"}
