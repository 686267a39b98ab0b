"""The record of one search."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any

from tracecore import decode

from ...acceptance import CHECKS, accepted
from ...declare.catalog import Catalog
from ...engine.intake import amend
from ...engine.records import same_value, write_value
from ...response import Response
from ...strategist import classes_of
from ...support.wording import error_text, show
from ...system import System
from ..limits import Stop
from ..tally import Broken, Nearest
from . import summary
from .cursor import Cursor
from .record import RunRecord

VERSION = 1
QUEUED_VERSION = 2  # its cursor has a `queue`
_OPTIONAL = ("dominance", "beam_width", "resumed")  # written only when they are set


@dataclass
class SearchRun(RunRecord):
    """What a search found, what it searched, and whether the result is exact.

    There is a winner when `response` is not None. The run also repeats the arguments of its search, with
    each function given by its name.

    Attributes:
        best: The winning candidate.
        value: Its objective.
        response: The System's full answer for it, with the trace.
        kept: The best `(candidate, value)` pairs, best first.
        exact: Whether the search covered the space, with no promise found broken.
        stop: How the search ended. `stop_detail` may say more.
        exhausted: Whether the budget stopped it with candidates left.
        escalation: Why there is no winner.
        asked: How many candidates and partial nodes were put to the checks.
        accepted: How many candidates were accepted.
        rejected: How many were rejected, by the check or answer that decided it.
        pruned: How many nodes were cut, by each check, by `"bound"` and by `"key"`.
        undecided: How many candidates a failing part or an absent fact kept from being judged.
        cause: The error of the first of those.
        held: The facts that were computed once.
        best_possible: The optimum is no better than this, if the bound's promise holds.
        broken: The promises that were found not to hold.
        audited: The extra asks that the audit made.
        audit_gaps: The cuts that it gave up on, finding no end below them.
        conflict: Under `explain`, hard checks that no candidate passes together; see `why_conflict`.
        nearest: Under `explain`, a candidate that fails the fewest checks.
        beam_width: The width of the last beam.
        resumed: How many of the asks were made before the run was resumed.
        seconds: How long the search took.
    """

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
        data = {name: value for name, value in data.items() if value or name not in _OPTIONAL}
        cursor = self.cursor if resumable else None
        cursor = cursor.data if isinstance(cursor, Cursor) else cursor
        return {
            "version": QUEUED_VERSION if cursor and "queue" in cursor else VERSION,
            **data,
            **{name: write_value(data[name]) for name in (*_VALUES, "rejected", "pruned", "prune", "held")},
            "response": self.response and self.response.to_dict(),
            "stored_id": self.response and self.response.stored_id,
            "kept": [[write_value(candidate), write_value(value)] for candidate, value in self.kept],
            "stop": self.stop.value,
            "broken": [_write_fields(broken) for broken in self.broken],
            "nearest": self.nearest and _write_fields(self.nearest),
            "cursor": cursor,
            "exact": self.exact,
            "why_exact": self.why_exact,
        }

    @classmethod
    def from_dict(
        cls, data: dict[str, Any], catalog: System | Catalog | None = None, types: Iterable[type] = ()
    ) -> SearchRun:
        """Undo `to_dict`. Classes come back if `catalog` (or a System) annotates them, or by `types`."""
        classes = [*classes_of(catalog), *types]
        try:
            if data["version"] not in (VERSION, QUEUED_VERSION):
                raise ValueError(f"the run has format version {data['version']!r}; upgrade solvi to read it")
            names = [item.name for item in fields(cls) if item.name in data or item.name not in _OPTIONAL]
            run = cls(**{name: data[name] for name in names})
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
        system: System | Catalog,
        accept: Any = CHECKS,
        objective: Callable[[Any], Any] | None = None,
        trust_models: bool = False,
    ) -> dict[str, Any]:
        """Check the winner again: its trace replays, it is accepted, and its objective is as recorded.

        Pass `accept` and an `objective` function as they were passed to `search`. That no other
        candidate is better is not checked: only searching again shows that.
        """
        response = self.response
        if response is None:
            claimed = (
                self.best is not None
                or self.value is not None
                or (self.kept and self.stop is not Stop.REFUSED)
            )
            found = [("best", "the run names a winner, but holds no response for it")] if claimed else []
            return {"ok": not found, "mismatches": found, "trace": None}
        trace = response.trace.replay(system, trust_models=trust_models)
        found = [] if trace["ok"] else [("trace", trace["summary"])]
        checks: dict[str, Callable[[], str | None]] = {
            "best": lambda: self._best_differs(response, system),
            "accepted": lambda: refusal(response, self.question, accept),
            "objective": lambda: self._value_differs(response, objective),
        }
        for what, check in checks.items():
            try:
                why = check()
            except Exception as error:
                why = error_text(error)
            found += [(what, why)] if why else []
        return {"ok": not found, "mismatches": found, "trace": trace}

    def _best_differs(self, response: Response, system: System | Catalog) -> str | None:
        given = response.trace.init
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

    def _value_differs(self, response: Response, objective: Callable[[Any], Any] | None) -> str | None:
        if self.objective is None:
            value = None
        elif self.objective.startswith("fact "):
            value = response.values.get(self.objective.removeprefix("fact "))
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
