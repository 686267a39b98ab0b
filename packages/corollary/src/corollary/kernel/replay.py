"""Checking a base's record by running its rules and formulas again."""

from __future__ import annotations

from typing import Any

from tracecore import Log, Mismatch, MismatchKind, replay_report

from ..belief import format_value, values_equal
from ..errors import FormulaError
from ..view import Recorded
from .ops.conclusions import check_formula
from .persist.audit import with_audit
from .state import State
from .tms.cells import Link, arguments


def replay(state: State, log: Log | None) -> dict[str, Any]:
    """The report on every justification, `IN` or `OUT`, that has a rule or a formula and was not erased."""
    problems = with_audit(log, log.verify())["problems"] if log else []
    found = [Mismatch(0, f"entry {seq}", reason, MismatchKind.INTEGRITY) for seq, _, reason in problems]
    if not problems:  # or the past cannot be read
        state.graph.recall()
    steps = [link for link in state.graph.links() if link.step.rule or link.step.formula]
    steps = [link for link in steps if not link.node.erased]
    for number, link in enumerate(steps, 1):
        if fault := _fault(state, link):
            found.append(Mismatch(number, link.node.ref, *fault))
    return replay_report(len(steps), found)


def _fault(state: State, link: Link) -> tuple[str, MismatchKind] | None:
    record, value = link.step, link.node.belief.value
    if record.formula:
        try:
            check_formula(record.formula, link.ants, value)
        except FormulaError as error:
            return str(error), MismatchKind.RECOMPUTE
        return None
    rule = state.rules.by_name.get(record.rule or "")
    if rule is None:
        return f"rule {record.rule!r} is not registered", MismatchKind.MISSING_PART
    if lacking := next((node.lacks for node in (link.node, *link.ants) if node.lacks), ""):
        return f"{lacking} was not passed in types=", MismatchKind.NOT_RESTORED
    try:
        if record.reads:
            result = Recorded(record.reads, (ant.belief for ant in link.ants)).run(rule.fn, record.reads.args)
        else:
            result = rule.fn(*arguments(link.ants))
    except Exception as error:
        return f"rule {rule.name!r} raised {error!r}", MismatchKind.RECOMPUTE
    if values_equal(result, value):
        return None
    return (
        f"rule {rule.name!r} gives {format_value(result)}, not {format_value(value)}",
        MismatchKind.RECOMPUTE,
    )
