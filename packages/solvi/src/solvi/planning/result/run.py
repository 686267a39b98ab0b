"""The record of a search for a plan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tracecore import decode, encode

from ...strategist import SystemOrCatalog
from ...support.wording import show
from ..rulebook import Broken
from ..show.page import Page
from . import replay, summary
from .review import Review, reading, setting_from, verdict_from, verdict_of
from .stop import Stop


@dataclass(repr=False)
class PlanRun(Review):
    """What `solve` found: the `Review` of the best legal plan, and how the search went.

    Attributes:
        plan: The best legal plan, or None.
        nearest: If no legal plan was found, the `Review` of the least illegal one.
        history: `(seconds, cost)` for each improvement.
        conflict: If no plan exists, the `(check, label)` pairs that cannot hold together.
        why_conflict: The conflict in words.
        conflict_minimal: Whether it was shown that no pair is spare. That can take far longer than the
            proof, and is then given up.
        errors: A `(part, label, reasons)` for the first pieces on which a part raised. Such a piece counts
            as broken.
        stop: How the search ended.
        moves: How many changes to a plan were tried.
        stored_id: The id of the run's record, if it was stored.
    """

    nearest: Review | None = None
    history: list[tuple[float, Any]] = field(default_factory=list)
    conflict: list[tuple[str, Any]] | None = None
    why_conflict: str | None = None
    conflict_minimal: bool = False
    errors: list[Broken] = field(default_factory=list)
    stop: Stop = Stop.CANCELLED
    prune: tuple[str, ...] = ()
    seed: int = 0
    moves: int = 0
    seconds: float = 0.0
    stored_id: str | None = None

    @property
    def exact(self) -> bool:
        """Is it proved that no legal plan is cheaper, or that none exists?"""
        return self.stop.exact

    @property
    def why_exact(self) -> str:
        """Why the result is exact or is not, with any promise that it rests on."""
        rest = "a legal plan may exist" if self.plan is None else "a cheaper plan may exist"
        effort = f"after {summary.counted(self.moves, 'move')}"
        why = {
            Stop.OPTIMAL: "every other plan is illegal or costs at least as much",
            Stop.SATISFIED: "the plan is legal, and there is nothing to minimise",
            Stop.IMPOSSIBLE: "every plan breaks a hard check",
            Stop.UNDECIDED: f"a part raised, so some plans could not be judged; {rest}",
            Stop.TIME: f"the time limit was reached {effort}; {rest}",
            Stop.BUDGET: f"the budget was spent {effort}; {rest}",
            Stop.CANCELLED: f"the search was cancelled {effort}; {rest}",
            Stop.REFUSED: "asked again, the checks and costs did not say what they said during the search; "
            "each must give the same result for the same piece and facts",
        }[self.stop]
        if self.prune and self.stop in (Stop.OPTIMAL, Stop.IMPOSSIBLE):
            why += f", given the promise that a group which fails {summary.listed(self.prune)} still fails"
            why += " when members are added"
        return why

    def __str__(self) -> str:
        lines = [f"{'exact' if self.exact else 'not exact'}: {self.why_exact}"]
        if self.why_conflict:
            lines.append(f"conflict: {self.why_conflict}")
        elif self.nearest:
            lines += summary.broken_lines("the nearest plan breaks", self.nearest.broken)
        lines += summary.broken_lines("error in", self.errors)
        return "\n".join([super().__str__(), *summary.indented(lines)])

    def _page(self) -> Page:
        alerts = [f"Conflict: {self.why_conflict}."] if self.why_conflict else []
        return Page(
            self.nearest or self,
            nearest=self.nearest is not None,
            facts={"Exact": "yes" if self.exact else "no", "Search": f"{self.seconds:,.1f} s"},
            note=f"{'Exact' if self.exact else 'Not exact'}: {self.why_exact}.",
            alerts=alerts + summary.broken_lines("Error in", self.errors),
            history=self.history,
            seconds=self.seconds,
        )

    def replay(self, catalog: SystemOrCatalog) -> dict[str, Any]:
        """Judge the plan again on the recorded input, and hold it against its shape; likewise `nearest`.

        Returns `{"ok", "mismatches", "trace"}`. That no other plan is cheaper, or that none exists, is not
        checked: only solving again shows that.
        """
        report = replay.of_plan(self, catalog)
        if self.nearest is not None:
            nearest = replay.of_plan(self.nearest, catalog)
            report["mismatches"] += [(f"nearest.{name}", why) for name, why in nearest["mismatches"]]
            report["trace"] = report["trace"] or nearest["trace"]
        report["mismatches"] += self._contradictions()
        return {**report, "ok": not report["mismatches"]}

    def _contradictions(self) -> list[tuple[str, str]]:
        found = []
        if self.broken:
            found.append(("plan", f"a run's plan is legal, but this one breaks {self.broken[0].check}"))
        charges = self.start is not None and self.change_cost
        if self.exact and (self.plan is None) != (self.stop is Stop.IMPOSSIBLE):
            found.append(("exact", f"the run ended as {self.stop}, yet its plan is {show(self.plan)}"))
        elif self.stop is Stop.SATISFIED and (self.costs or charges):
            found.append(("exact", "the run says that there is nothing to minimise, yet it has costs"))
        if self.history and self.history[-1][1] != self.cost:
            found.append(("history", f"it ends at {show(self.history[-1][1])}, not at {show(self.cost)}"))
        return found

    def to_dict(self) -> dict[str, Any]:
        """The run as JSON data, with tuples and the user's own types tagged."""
        return {
            **super().to_dict(),
            **{name: getattr(self, name) for name in _PLAIN},
            "exact": self.exact,
            "why_exact": self.why_exact,
            "stop": self.stop.value,
            "prune": list(self.prune),
            "history": encode([list(point) for point in self.history]),
            "conflict": None if self.conflict is None else encode([list(pair) for pair in self.conflict]),
            "errors": encode([list(entry) for entry in self.errors]),
            "nearest": self.nearest and verdict_of(self.nearest),
        }

    @classmethod
    def from_dict(
        cls, data: dict[str, Any], catalog: SystemOrCatalog | None = None, types: Iterable[type] = ()
    ) -> PlanRun:
        """Undo `to_dict`. Classes come back if `catalog` annotates them, or if they are in `types`."""
        with reading(data, catalog, types) as classes:
            setting, conflict = setting_from(data, classes), decode(data["conflict"], classes)
            return cls(
                **verdict_from(data, classes),
                **setting,
                **{name: data[name] for name in _PLAIN},
                stop=Stop(data["stop"]),
                prune=tuple(data["prune"]),
                history=[(seconds, cost) for seconds, cost in decode(data["history"], classes)],
                conflict=None if conflict is None else [(check, label) for check, label in conflict],
                errors=[Broken(*entry) for entry in decode(data["errors"], classes)],
                nearest=data["nearest"] and Review(**verdict_from(data["nearest"], classes), **setting),
            )


_PLAIN = ("why_conflict", "conflict_minimal", "seed", "moves", "seconds", "stored_id")
