"""Checking the record of a plan again, from its own input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

from ...engine.records import same_value
from ...response import Response
from ...strategist import SystemOrCatalog
from ...support.wording import error_text, show
from ..problem import Problem
from ..rulebook import Broken, Rulebook, catalog_of, system_of
from ..shapes import Change, Shape

Mismatch = tuple[str, str]


class Recorded(Protocol):
    """The fields of a `Review`."""

    plan: Any
    broken: list[Broken]
    cost: Any
    costs: dict[str, dict[Any, Any]]
    changes: list[Change]
    response: Response | None
    into: str
    shape: Shape
    start: Any
    pinned: tuple[Any, ...]
    change_cost: Any


def of_plan(record: Recorded, catalog: SystemOrCatalog) -> dict[str, Any]:
    """Replay the record's trace, and derive its other fields again. Only a wrong `catalog` type raises."""
    catalog = catalog_of(catalog)
    if record.response is None:
        claims = record.plan is not None or record.cost is not None or record.costs or record.changes
        found = [("plan", "the record has a plan or its cost, but no response for it")] if claims else []
        return {"ok": not found, "mismatches": found, "trace": None}
    trace = record.response.trace.replay(system_of(catalog))
    found = [] if trace["ok"] else [("trace", trace["summary"])]
    try:
        found += _differences(record, record.response.trace.init, catalog)
    except Exception as error:
        found.append(("plan", error_text(error)))
    return {"ok": not found, "mismatches": found, "trace": trace}


def _differences(record: Recorded, given: dict[str, Any], catalog: SystemOrCatalog) -> Iterator[Mismatch]:
    plan = record.plan
    if not same_value(plan, given.get(record.into)):
        yield "plan", f"the plan is {show(plan)}, but its response was given {show(given.get(record.into))}"
        return
    rules = Rulebook(catalog, given, record.into)
    problem = Problem(rules, record.shape, record.start, record.pinned, record.change_cost)
    found = problem.examine(plan)
    now = {
        "broken": found.broken,
        "cost": problem.cost(plan, found),
        "costs": found.costs,
        "changes": problem.changes(plan),
    }
    for name, value in now.items():
        if getattr(record, name) != value:
            yield name, f"recorded {show(getattr(record, name))}, now {show(value)}"
