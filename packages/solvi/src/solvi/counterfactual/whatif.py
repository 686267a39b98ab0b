"""One recorded decision, made again on changed input without calling a model or leaving a record."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from ..declare.typed import TypeRejected
from ..engine.execute import Execution
from ..engine.intake import admit
from ..engine.records import Record, Result
from ..engine.steps import failure
from ..engine.verdict import decide
from ..strategist import Strategist
from ..traces.trace import Trace


class Outcome(NamedTuple):
    """A result (None if the input model refuses the input), and the `branch` of the logic that led to it."""

    result: Result | None
    branch: tuple[Any, ...] = ()


class WhatIf:
    """Answers `question` for the input of `trace` with some facts changed."""

    def __init__(self, strategist: Strategist, trace: Trace, question: str) -> None:
        self._given, self._model = trace.init, strategist.input_model
        self._plan = strategist.plan(trace.init, strategist.names(question))
        self._route = self._plan.routes[question]
        self._parts = self._plan.first + self._plan.rest
        self._reads = {part.name: strategist.upstream(part.inputs) for part in self._parts}
        self._unchanged: dict[str, Record] = {}  # steps as they run on the recorded input
        recorded = {record.name: record for record in trace.records}
        models = [part for part in self._parts if part.model is not None]
        self.held = [part.name for part in models if part.name in recorded]
        self.unavailable = [part.name for part in models if part.name not in recorded]
        self._fixed = {
            part.name: recorded.get(part.name) or failure(part, "the model did not run in this decision")
            for part in models
        }

    def facts_read(self, by_models: bool = True) -> list[str]:
        """The given facts that the question's flow reads."""
        read = {name for part in self._parts if by_models or part.model is None for name in part.inputs}
        return sorted(read & self._given.keys())

    def describe(self, fact: str) -> tuple[Any, list[Any]]:
        """A given fact as its readers see it ("3" as 3, if all annotate it), and its declared types."""
        now = self._given[fact]
        kinds = [part.types.get(fact) for part in self._parts if fact in part.inputs]
        with suppress(TypeRejected):
            seen = [kind.coerce(now, fact) if kind else now for kind in kinds]
            if len(set(map(type, seen))) == 1:
                now = seen[0]
        annotations = [kind.annotation for kind in kinds if kind]
        if self._model is not None and fact in self._model.model_fields:
            annotations.append(self._model.model_fields[fact].annotation)
        return now, annotations

    def __call__(self, changes: dict[str, Any]) -> Outcome:
        """The outcome with these facts changed."""
        if self._model is not None and changes:
            admitted = admit({**self._given, **changes}, self._model)[0]
            if not admitted.keys() >= changes.keys():
                return Outcome(None)
            changes = {fact: admitted[fact] for fact in changes}
        execution = Execution({**self._given, **changes})
        untouched = {name for name, reads in self._reads.items() if reads.isdisjoint(changes)}
        for part in self._parts:
            known = self._unchanged.get(part.name) if part.name in untouched else None
            if record := self._fixed.get(part.name, known):
                execution.note(record, part)
        execution.run(self._plan, early_exit=True)
        self._unchanged.update((name, r) for name, r in execution.records.items() if name in untouched)
        result = decide(self._route, execution.records, execution.values)
        ran = self._plan.first if execution.skipped else self._parts
        truths = [value for part in ran if type(value := execution.values.get(part.name)) is bool]
        return Outcome(result, (result.answer, result.status, *truths))
