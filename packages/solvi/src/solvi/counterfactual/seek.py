"""Walking the axes for the nearest input that gets another answer."""

from __future__ import annotations

import heapq
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, pairwise, product
from time import thread_time
from typing import Any, NamedTuple

from ..declare.outputs import MISSING
from ..strategist import Strategist
from ..support.wording import as_names, choices, show
from ..traces.trace import Trace
from .axes import Axis, Choice, NoAxis, Scale, axis_for, cost, roundest
from .findings import Change, Counterfactual, Counterfactuals, spell
from .whatif import Outcome, WhatIf

# A part that loops over a number would never finish at the far end of an open range. So an axis ends
# where a change of at least this cost takes this many seconds of CPU.
FAR, SLOW = 1000, 0.25
EVALS_A_PAIR = 400  # with fewer to spend on each pair of scales, diagonals skip steps so that all get a turn

Point = dict[Axis, Fraction]


class Move(NamedTuple):
    """A change, and a position that bears it out: that of `to`, or one just past it if `op` is strict."""

    axis: Axis
    position: Fraction
    change: Change


class _OutOfEvals(Exception):
    """`max_evals` is used up."""


def seek(
    strategist: Strategist,
    trace: Trace,
    question: str,
    max_changes: int,
    over: str | Iterable[str] | None,
    target: Any,
    domains: Mapping[str, Any],
    max_evals: int,
) -> Counterfactuals:
    """What `Response.counterfactual` does."""
    if max_changes not in (1, 2):
        raise ValueError(f"max_changes must be 1 or 2, not {max_changes!r}")
    if max_evals < 1:
        raise ValueError(f"max_evals must be at least 1, not {max_evals!r}")
    what_if, kind = WhatIf(strategist, trace, question), strategist.answers[question]
    if target is not None and kind.read(target) is MISSING:
        raise ValueError(
            f"the target {target!r} is not an answer to {question!r}; choose from {kind.options}"
        )
    facts = what_if.facts_read() if over is None else list(dict.fromkeys(as_names(over)))
    axes, not_searched = _axes(what_if, trace.init, facts, domains)
    seeker = _Seeker(what_if, None if target is None else kind.read(target), max_evals)
    if seeker.answer != (recorded := trace.results[question].answer):
        warnings.warn(
            f"the same input now gets {show(seeker.answer)} instead of the recorded {show(recorded)}, "
            "so changes are sought from the new answer; replay the trace to see why",
            stacklevel=3,
        )
    if target is None or seeker.target != seeker.answer:
        with suppress(_OutOfEvals):
            seeker.run(axes, max_changes)
    for (axis, _), end in seeker.ends.items():
        not_searched[axis.fact] = f"beyond {spell(axis.value(end))}, where the parts grow too slow"
    found = sorted(seeker.found, key=lambda found: (len(found.changes), found.cost))
    return Counterfactuals(
        question,
        seeker.answer,
        found,
        [axis.fact for axis in axes],
        not_searched,
        what_if.held,
        what_if.unavailable,
        len(seeker.outcomes),
        seeker.exhausted,
    )


def _axes(
    what_if: WhatIf, given: Mapping[str, Any], facts: list[str], domains: Mapping[str, Any]
) -> tuple[list[Axis], dict[str, str]]:
    """An axis for each fact that can be varied, and the reason for each that cannot."""
    axes, not_searched = [], {}
    read, live = what_if.facts_read(), what_if.facts_read(by_models=False)
    for fact in dict.fromkeys([*facts, *(name for name in domains if name not in given)]):
        if fact not in given:
            not_searched[fact] = f"not a given fact; {choices(fact, given)}"
        elif fact not in live:
            not_searched[fact] = "only a model reads it" if fact in read else "the question does not read it"
        else:
            try:
                axes.append(axis_for(fact, *what_if.describe(fact), domains.get(fact)))
            except NoAxis as why:
                not_searched[fact] = str(why)
    return axes, not_searched


class _Seeker:
    def __init__(self, what_if: WhatIf, target: Any, max_evals: int) -> None:
        self.what_if, self.target, self.max_evals = what_if, target, max_evals
        self.outcomes: dict[frozenset[tuple[Axis, Fraction]], Outcome] = {}
        self.ends: dict[tuple[Scale, int], Fraction] = {}
        self.found: list[Counterfactual] = []
        self.exhausted = False
        result = self.outcome({}).result
        self.answer = result and result.answer

    def run(self, axes: list[Axis], max_changes: int) -> None:
        for axis in axes:
            for move in self.moves(axis, {}):
                self.found.append(self.finding([move]))
        if self.found or max_changes == 1:
            return
        scales = [axis for axis in axes if isinstance(axis, Scale)]
        listed = [axis for axis in axes if isinstance(axis, Choice)]
        pairs = list(combinations(scales, 2))
        for a, b in pairs:
            self.try_diagonals(a, b, stride=1 + len(pairs) * EVALS_A_PAIR // self.max_evals)
        for place, choice in enumerate(listed, 1):
            others: list[Axis] = [*listed[place:], *scales]
            for other, position in product(others, choice.positions()):
                for move in self.moves(other, {choice: position}):
                    self.found.append(self.finding([_move(choice, position, "="), move]))
        self.try_grids(pairs)

    def outcome(self, point: Point) -> Outcome:
        point = {axis: p for axis, p in point.items() if isinstance(axis, Choice) or p != axis.present}
        key = frozenset(point.items())
        if key not in self.outcomes:
            if any(axis in point and (point[axis] - end) * way > 0 for (axis, way), end in self.ends.items()):
                return Outcome(None)
            if len(self.outcomes) >= self.max_evals:
                self.exhausted = True
                raise _OutOfEvals
            started = thread_time()
            self.outcomes[key] = self.what_if({axis.fact: axis.value(p) for axis, p in point.items()})
            if thread_time() - started > SLOW:
                for axis, position in point.items():
                    if isinstance(axis, Scale) and cost(axis.now, axis.value(position)) >= FAR:
                        self.ends[axis, _way(axis, position)] = position
        return self.outcomes[key]

    def works(self, point: Point) -> bool:
        result = self.outcome(point).result
        if result is None or result.status == "abstain":
            return False
        return bool(result.answer != self.answer if self.target is None else result.answer == self.target)

    def finding(self, moves: list[Move]) -> Counterfactual:
        result = self.outcome({move.axis: move.position for move in moves}).result
        assert result is not None
        changes = [m.change for m in moves if isinstance(m.axis, Choice) or m.position != m.axis.present]
        return Counterfactual(result.answer, changes, result.status, result.why)

    def moves(self, axis: Axis, fixed: Point) -> Iterator[Move]:
        """Each value of a choice that works, or the nearest of a scale in each direction."""
        if isinstance(axis, Choice):
            yield from (_move(axis, p, "=") for p in axis.positions() if self.works({**fixed, axis: p}))
            return
        for way, steps in axis.ways.items():
            if (axis.origin - axis.present) * way >= 0 and (move := self.nearest(axis, steps, fixed)):
                yield move

    def nearest(self, axis: Scale, steps: list[Fraction], fixed: Point) -> Move | None:
        """The first position that works along `steps`, which lead away from the present value."""
        if self.works({**fixed, axis: steps[0]}):
            return self.bound(axis, steps[0], steps[0], fixed)
        for near, far in pairwise(steps):
            if edge := self.bisect(axis, near, far, fixed):
                return self.bound(axis, *edge, fixed)
        return None

    def bisect(
        self, axis: Scale, near: Fraction, far: Fraction, fixed: Point
    ) -> tuple[Fraction, Fraction] | None:
        """The neighbours between which it starts to work, given that `near` does not.

        Wherever the two ends are decided differently, what works may lie between them: a window that one
        check opens and another closes, say.
        """
        if self.outcome({**fixed, axis: near}).branch == self.outcome({**fixed, axis: far}).branch:
            return None
        middle = axis.between(near, far)
        if middle is None:
            return (near, far) if self.works({**fixed, axis: far}) else None
        return self.bisect(axis, near, middle, fixed) or self.bisect(axis, middle, far, fixed)

    def bound(self, axis: Scale, outside: Fraction, inside: Fraction, fixed: Point) -> Move:
        """Say where the positions that work begin."""
        way = _way(axis, inside)
        beyond = inside + way
        if not axis.whole and outside != inside:
            edge = roundest(outside, inside)
            if not self.works({**fixed, axis: edge}):
                return _move(axis, edge, ">" if way > 0 else "<")._replace(position=inside)
            inside = edge
        elif axis.whole and axis.low <= beyond <= axis.high and not self.works({**fixed, axis: beyond}):
            return _move(axis, inside, "=")
        return _move(axis, inside, "≥" if way > 0 else "≤")

    def try_diagonals(self, a: Scale, b: Scale, stride: int) -> None:
        """Move both at once, which soon passes two separate thresholds however far they are."""
        for along_a, along_b in product(a.ways.values(), b.ways.values()):
            for n in range(stride, max(len(along_a), len(along_b)) + stride, stride):
                at_a, at_b = along_a[min(n, len(along_a) - 1)], along_b[min(n, len(along_b) - 1)]
                if self.works({a: at_a, b: at_b}):
                    self.tighten(a, at_a, b, at_b)
                    break

    def try_grids(self, pairs: list[tuple[Scale, Scale]]) -> None:
        """Try every two steps together, the cheapest first, while they cost less than the best so far."""
        priced = {
            axis: sorted((cost(axis.now, axis.value(p)), p) for p in axis.positions())
            for axis in {axis for pair in pairs for axis in pair}
        }

        def row(a: Scale, price: float, at_a: Fraction, b: Scale) -> Iterator[tuple[float, Any]]:
            return ((price + more, (a, at_a, b, at_b)) for more, at_b in priced[b])

        rows = [row(a, price, at_a, b) for a, b in pairs for price, at_a in priced[a]]
        least = min((found.cost for found in self.found), default=float("inf"))
        for price, (a, at_a, b, at_b) in heapq.merge(*rows, key=lambda cell: cell[0]):
            if price >= least:
                return
            if self.works({a: at_a, b: at_b}):
                self.tighten(a, at_a, b, at_b)
                return

    def tighten(self, a: Scale, at_a: Fraction, b: Scale, at_b: Fraction) -> None:
        """From a point that works, draw back one fact and then the other; keep the cheaper order."""
        first_a = self.draw_back(a, at_a, {b: at_b})
        then_b = self.draw_back(b, at_b, {a: first_a.position})
        first_b = self.draw_back(b, at_b, {a: at_a})
        then_a = self.draw_back(a, at_a, {b: first_b.position})
        options = self.finding([first_a, then_b]), self.finding([then_a, first_b])
        best = min(options, key=lambda found: (len(found.changes), found.cost))
        if best not in self.found:
            self.found.append(best)

    def draw_back(self, axis: Scale, position: Fraction, fixed: Point) -> Move:
        steps = axis.ways[_way(axis, position)]
        move = self.nearest(axis, steps[: steps.index(position) + 1], fixed)
        assert move is not None  # the last step works
        return move


def _way(axis: Scale, position: Fraction) -> int:
    return 1 if position > axis.present else -1


def _move(axis: Axis, position: Fraction, op: str) -> Move:
    to = axis.value(position)
    return Move(axis, position, Change(axis.fact, axis.now, to, op, cost(axis.now, to)))
