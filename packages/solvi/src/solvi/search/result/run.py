"""The record of one search."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from tracecore import decode

from ...acceptance import CHECKS, accepted
from ...engine.intake import amend
from ...engine.records import same_value, write_value
from ...response import Response
from ...strategist import classes_of
from ...support.wording import error_text, show
from ..limits import Stop
from ..tally import Broken, Nearest
from . import summary
from .cursor import Cursor

VERSION = 1


@dataclass
class SearchRun:
    """What a search found, what it searched, and whether the result is exact.

    There is a winner when `response` is not None: `best` is then the candidate and `value` its objective.
    """

    question: str
    into: str | None
    space: str
    best: Any = None
    value: Any = None
    response: Any = None
    kept: list[tuple[Any, Any]] = field(default_factory=list)
    asked: int = 0
    accepted: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    pruned: dict[str, int] = field(default_factory=dict)
    exhausted: bool = False  # stopped by the budget, with candidates left
    budget: int = 0
    objective: str | None = None
    maximize: bool = True
    prune: list[str] = field(default_factory=list)
    bound: str | None = None
    keep: int = 1
    held: list[str] = field(default_factory=list)
    escalation: str | None = None
    seconds: float = 0.0
    stop: Stop = Stop.COVERED
    stop_detail: str | None = None
    undecided: int = 0  # candidates that a failing part or an absent input kept from being judged
    cause: str | None = None  # of the first of those
    key: str | None = None
    strategy: str = "depth"
    best_possible: Any = None  # the optimum is no better than this, if the bound's promise holds
    audit: bool | int = False
    audited: int = 0  # extra asks that the audit made
    audit_gaps: int = 0  # cuts that it gave up on, finding no end below them
    broken: list[Broken] = field(default_factory=list)
    conflict: list[str] | None = None
    nearest: Nearest | None = None
    why_conflict: str | None = None
    cursor: Cursor | dict[str, Any] | None = field(default=None, repr=False, compare=False)

    @property
    def exact(self) -> bool:
        """Did the search cover the space, with no promise found broken?"""
        return self.stop in (Stop.COVERED, Stop.ENOUGH) and not self.exhausted and not self.broken

    @property
    def why_exact(self) -> str:
        """Why the result is exact, or why not."""
        return summary.why_exact(self)

    def __str__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    def to_dict(self, *, resumable: bool = True) -> dict[str, Any]:
        """The run as JSON data, with `exact` and `why_exact`. `resumable=False` leaves out the cursor."""
        data = {item.name: getattr(self, item.name) for item in fields(self)}
        cursor = self.cursor if resumable else None
        return {
            "version": VERSION,
            **data,
            **{name: write_value(data[name]) for name in (*_VALUES, "rejected", "pruned", "prune", "held")},
            "response": self.response and self.response.to_dict(),
            "stored_id": self.response and self.response.stored_id,
            "kept": [[write_value(candidate), write_value(value)] for candidate, value in self.kept],
            "stop": self.stop.value,
            "broken": [_write_fields(broken) for broken in self.broken],
            "nearest": self.nearest and _write_fields(self.nearest),
            "cursor": cursor.data if isinstance(cursor, Cursor) else cursor,
            "exact": self.exact,
            "why_exact": self.why_exact,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], catalog: Any = None, types: Iterable[type] = ()) -> SearchRun:
        """Undo `to_dict`. Classes come back if `catalog` (or a System) annotates them, or by `types`."""
        classes = [*classes_of(catalog), *types]
        try:
            if data["version"] != VERSION:
                raise ValueError(f"the run has format version {data['version']!r}; upgrade solvi to read it")
            run = cls(**{item.name: data[item.name] for item in fields(cls)})
            for name in (*_VALUES, "rejected", "pruned"):
                setattr(run, name, decode(data[name], classes))
            run.kept = [(candidate, value) for candidate, value in decode(data["kept"], classes)]
            run.stop = Stop(data["stop"])
            run.broken = [Broken(**broken) for broken in decode(data["broken"], classes)]
            run.nearest = data["nearest"] and Nearest(**decode(data["nearest"], classes))
            if data["response"] is not None:
                run.response = Response.model_validate(data["response"], catalog, classes)
                run.response.stored_id = data["stored_id"]
        except (LookupError, TypeError) as error:
            raise ValueError(f"not a saved search run, or a damaged one ({error_text(error)})") from error
        return run

    def replay(
        self,
        system: Any,
        accept: Any = CHECKS,
        objective: Callable[[Any], Any] | None = None,
        trust_models: bool = False,
    ) -> dict[str, Any]:
        """Check the winner again: its trace replays, it is accepted, and its objective is as recorded.

        Pass `accept` and an `objective` function as they were passed to `search`. That no other
        candidate is better is not checked: only searching again shows that.
        """
        if self.response is None:
            claimed = (
                self.best is not None
                or self.value is not None
                or (self.kept and self.stop is not Stop.REFUSED)
            )
            found = [("best", "the run names a winner, but holds no response for it")] if claimed else []
            return {"ok": not found, "mismatches": found, "trace": None}
        trace = self.response.trace.replay(system, trust_models=trust_models)
        found = [] if trace["ok"] else [("trace", trace["summary"])]
        checks: dict[str, Callable[[], str | None]] = {
            "best": lambda: self._best_differs(system),
            "accepted": lambda: refusal(self.response, self.question, accept),
            "objective": lambda: self._value_differs(objective),
        }
        for what, check in checks.items():
            try:
                why = check()
            except Exception as error:
                why = error_text(error)
            found += [(what, why)] if why else []
        return {"ok": not found, "mismatches": found, "trace": trace}

    def _best_differs(self, system: Any) -> str | None:
        given = self.response.trace.init
        facts = dict(self.best) if self.into is None else {self.into: self.best}
        if not facts or not all(name in given for name in facts):
            return f"the response was not given {show(self.best)}"
        held = {name: given[name] for name in facts}
        model = getattr(system, "input_model", None)
        if not same_value(facts, held) and not (model and same_value(amend(given, facts, model)[0], given)):
            return f"the best is {show(self.best)}, but its response was given {show(held)}"
        if not self.kept or not same_value(self.kept[0][0], self.best):
            return "the best is not the first of the kept candidates"
        return None

    def _value_differs(self, objective: Callable[[Any], Any] | None) -> str | None:
        if self.objective is None:
            value = None
        elif self.objective.startswith("fact "):
            value = self.response.values.get(self.objective.removeprefix("fact "))
        elif objective is None:
            return f"pass the function {self.objective} as objective= to compute the value again"
        else:
            value = objective(self.best)
        if not same_value(value, self.value) or (self.kept and not same_value(value, self.kept[0][1])):
            return f"recorded {show(self.value)}, now {show(value)}"
        return None


_VALUES = ("best", "value", "best_possible", "conflict")


def refusal(response: Response, question: str, accept: Any) -> str | None:
    """Why a search would not take this response's candidate, or None if it would."""
    result = response[question]
    unmet = isinstance(accept, str) and accept == CHECKS and result.status != "ok"
    if result.status == "abstain" or unmet or not accepted(response, question, accept):
        return f"the answer is {result.answer!r}: {result.why}" if result.status == "ok" else str(result.why)
    return None


def _write_fields(record: Broken | Nearest) -> dict[str, Any]:
    return {name: write_value(value) for name, value in record._asdict().items()}
