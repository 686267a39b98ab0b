"""Asking stored inputs again, to see which decisions a change of code would change, and why.

`diff` goes through the store, and `comparison` finds the first step at which one decision differs.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from tracecore import Problem, find_opaque

from ..engine.execute import Execution
from ..engine.intake import admit
from ..engine.records import write_value
from ..response import Response
from ..storage import Stored, TraceStorage, open_storage
from ..support.wording import answer_text, error_text
from ..system import Ask, System
from .comparison import Comparison, Data

__all__ = ["DiffReport", "diff"]


@dataclass
class DiffReport:
    """What would change among `total` stored decisions.

    `errors` lists those that could not be asked again. `catalog` has the `new` fingerprint, the `stored`
    ones with their counts, and the `changed_parts`.
    """

    total: int = 0
    changed: list[Data] = field(default_factory=list)
    errors: list[Data] = field(default_factory=list)
    catalog: Data = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        """Was every decision asked again, with the same result?"""
        return not (self.changed or self.errors)

    def by_question(self) -> dict[str, Data]:
        """For each question that changed: how often, in which `fields`, and by which `transitions`."""
        counts: dict[str, Data] = {}
        for decision in self.changed:
            for name, change in decision["questions"].items():
                entry = counts.setdefault(name, {"changed": 0, "fields": Counter(), "transitions": Counter()})
                entry["changed"] += 1
                entry["fields"].update(change["changed"])
                entry["transitions"][transition(change)] += 1
        return counts

    def to_dict(self) -> Data:
        """The report as JSON data."""

        def plain(change: Data) -> Data:
            return {**change, **{side: _stored_form(change[side]) for side in ("old", "new")}}

        changed = [
            {**decision, "questions": {name: plain(c) for name, c in decision["questions"].items()}}
            for decision in self.changed
        ]
        return {**vars(self), "ok": self.ok, "changed": changed, "by_question": self.by_question()}

    def __str__(self) -> str:
        return (
            f"{self.total} compared, {len(self.changed)} changed, {len(self.errors)} could not be asked again"
        )


def diff(
    storage: TraceStorage | str | os.PathLike[str],
    system: System,
    confidence: float | None = 0.01,
    limit: int | None = None,
    *,
    progress: Callable[[int, int], object] | None = None,
    **filters: Any,
) -> DiffReport:
    """Ask `system` the stored questions on each stored input, and compare. Nothing is stored.

    A confidence counts as changed when it moves by more than `confidence`; with None, never.
    `limit` takes only the first so many decisions; `filters` are those of the store's `query`.
    """
    if (confidence is not None and not confidence >= 0) or (limit is not None and limit < 0):
        raise ValueError("confidence and limit must each be 0 or more, or None")
    now, report = system.fingerprint(), DiffReport()
    catalogs, changed_parts = Counter[str](), set[str]()
    errors: dict[tuple[int, str], Data] = {}

    def note_damage(problem: Problem, time: float | None = None) -> None:
        errors[problem[:2]] = {"id": problem.id, "seq": problem.seq, "time": time, "error": problem.reason}

    with ExitStack() as stack:
        if not isinstance(storage, TraceStorage):
            storage = stack.enter_context(open_storage(storage, read_only=True))
        for stored in islice(storage.iter(progress=progress, on_damage=note_damage, **filters), limit):
            report.total += 1
            try:
                old, new = _ask_again(stored, system)
            except (ValueError, TypeError, KeyError) as error:
                note_damage(Problem(stored.seq, stored.id, error_text(error)), stored.time)
                continue
            comparison = Comparison(old, new)
            catalogs[(old.trace.fingerprint or {}).get("catalog", "unrecorded")] += 1
            changed_parts |= comparison.edited
            if questions := comparison.changes(confidence):
                report.changed.append(
                    {"id": stored.id, "seq": stored.seq, "time": stored.time, "questions": questions}
                )
    report.errors = list(errors.values())
    report.catalog = {"new": now["catalog"], "stored": dict(catalogs), "changed_parts": sorted(changed_parts)}
    return report


def transition(change: Data) -> str:
    """One question's change in a few words, such as `yes → no (forced)`."""

    def side(result: Data) -> str:
        if result["status"] == "removed":
            return "(question removed)"
        return answer_text(result["answer"]) + (" (forced)" if result["status"] == "forced" else "")

    return f"{side(change['old'])} → {side(change['new'])}"


def _stored_form(result: Data) -> Data:
    answer = result["answer"]
    return {**result, "answer": write_value(list(answer) if type(answer) is tuple else answer)}


def _ask_again(stored: Stored, system: System) -> tuple[Response, Response]:
    if stored.problem:
        raise ValueError(f"the record is damaged: {stored.problem}")
    old = stored.response(system)
    if lost := find_opaque(old.trace.init):
        raise TypeError(
            f"an input of type {lost.name} was not restored; annotate it in a part or input_model"
        )
    given, rejected = admit(old.trace.init, system.input_model)
    for name, _ in old.trace.rejected:  # its value was not stored, and must not turn into the default
        given.pop(name, None)
    names = tuple(name for name in old.results if name in system.questions)
    ask = Ask(
        system.strategist,
        system.strategist.plan(given, names),
        Execution(given),
        rejected,
        old.trace.early_exit,
    )
    ask.run(system.workers)
    return old, ask.respond()
