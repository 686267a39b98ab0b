"""Running a plan's steps on one input."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

from ..declare.parts import Part
from ..strategist import Plan, Route
from .records import Record
from .steps import Coerced, arguments, perform


def _for_readers(value: Any) -> Any:
    """Merely reading a defaultdict changes it, so readers get a copy and the trace keeps the original."""
    return value.copy() if type(value) is defaultdict else value


class Execution:
    """The facts of one input so far, and the record of each step that ran."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.given = given
        self.values = dict(given)
        if defaultdict in map(type, given.values()):
            self.values = {name: _for_readers(value) for name, value in given.items()}
        self.records: dict[str, Record] = {}
        self.coerced: Coerced = {}
        self.timings: dict[str, float] = {}
        self.skipped: list[tuple[str, str]] = []

    def fork(self, more: dict[str, Any]) -> Execution:
        """An execution that starts from this one's facts, with further ones given."""
        fork = Execution({**self.given, **more})
        fork.values.update(self.values)
        fork.records.update(self.records)
        fork.coerced.update(self.coerced)
        return fork

    def step(self, part: Part) -> None:
        """Run one part, unless it has run."""
        if part.name not in self.records:
            started = perf_counter()
            args = arguments(part, self.values, self.coerced)
            self.note(perform(part, args) if isinstance(args, list) else args, part, started)

    def steps(self, parts: Iterable[Part]) -> None:
        """Run these parts in order."""
        for part in parts:
            self.step(part)

    def note(self, record: Record, part: Part | None = None, started: float | None = None) -> None:
        """Take in a step's outcome. If `part` is given, the value is known to fit its annotation."""
        self.records[record.name] = record
        if started is not None:
            self.timings[record.name] = (perf_counter() - started) * 1000
        if record.error is None:
            self.values[record.name] = value = _for_readers(record.value)
            if part and (kind := part.returns):
                self.coerced[part.name, kind] = value

    def run(self, plan: Plan, early_exit: bool, steps: Callable[[list[Part]], None] | None = None) -> None:
        """Run the hard checks, then whatever is still needed. `steps` may run a list its own way."""
        steps = steps or self.steps
        steps(plan.first)
        steps(self.still_needed(plan, early_exit))

    def false_check(self, route: Route) -> Part | None:
        """The first governing check that is false."""
        for check in route.governing:
            if self.values.get(check.name) is False:
                return check
        return None

    def still_needed(self, plan: Plan, early_exit: bool) -> list[Part]:
        """The steps left once the hard checks have run; the others go to `skipped`."""
        settled = {}
        if early_exit:
            settled = {
                name: check for name, route in plan.routes.items() if (check := self.false_check(route))
            }
        if not settled:
            return plan.rest
        needed = []
        for part in plan.rest:
            users = [
                name for name, route in plan.routes.items() if part.name in route.parts or part is route.rule
            ]
            if all(name in settled for name in users):
                self.skipped.append((part.name, f"not needed: hard check {settled[users[0]].name} failed"))
            else:
                needed.append(part)
        return needed
