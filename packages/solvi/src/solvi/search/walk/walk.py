"""Walking a space. These two loops are the hot path, so their state is in local variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from tracecore import EncodeError, encode

from ..evaluate.codegen import evaluators
from ..evaluate.judge import AcceptedYetCut, Judge, Refusal
from ..kept import Order, is_usable
from ..limits import Limits
from ..problem import Problem
from ..spaces import Dive, Path, Segment, Tree, Work, peek, snapshot
from ..tally import BOUND, Nearest, Tally
from .frontier import Frontier
from .watch import Watch, needs_watch

MAX_SIBLINGS = 1_000_000  # that can be handed to other workers

Level = Iterator[tuple[int, Any]]  # the siblings still to visit, with their indexes
Stack = list[tuple[Level, int, Any]]  # for each ancestor: its later siblings, its index, itself


class Judging:
    """A problem's Judge with its lean evaluators. It keeps no counts, so threads can share one."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.judge = problem, Judge(problem)
        self.complete, self.partial = evaluators(self.judge)


class Walk:
    """Walks pieces of a space into a tally until they are done or a limit is reached."""

    def __init__(self, judging: Judging, tally: Tally, limits: Limits, split: bool = False) -> None:
        """With `split`, what is left of a dive comes back as separate subtrees, to be shared out."""
        self.judging, self.problem = judging, judging.problem
        self.tally, self.limits, self.split = tally, limits, split
        self.refusals: dict[Refusal, int] = defaultdict(int)
        self.frontier = Frontier([], tally.kept.beats)
        self.judge = self._judge_noting_failures if self.problem.explain else judging.complete
        self.start: Path = ()
        self.noted = tally.asked
        tree, problem = self.problem.tree, self.problem
        self.watch = (
            Watch(problem, tree, tally, self.frontier) if tree and needs_watch(problem, tree) else None
        )

    def run(self, work: Iterable[Work]) -> list[Work]:
        """Walk, and return what is left."""
        frontier, tree = self.frontier, self.problem.tree
        for piece in work:
            frontier.push(piece)
        while frontier and self.limits.stop is None:
            piece = frontier.pop()
            self.start = piece.path
            if self.tally.kept.is_settled(piece.path):
                continue
            if isinstance(piece, Segment):
                self._walk_segment(piece)
            elif tree and not (piece.waiting and self.watch and not self.watch.is_still_worth(piece)):
                self._walk_dive(tree, piece)
        self.tally.count(self.refusals)
        return frontier.pieces()

    def shared_out(self, piece: Work) -> Iterable[Work]:
        """A piece in a form that another process can walk, whatever order its `children` come in there."""
        tree = self.problem.tree
        if tree is None or isinstance(piece, Segment) or piece.waiting:
            return [piece]
        level, stack = descend(tree, piece)
        if self.watch:
            self.watch.begin(piece, [step[2] for step in stack])
        return singles(piece, piece.path, level, stack, self.watch)

    def _walk_segment(self, segment: Segment) -> None:
        tally, limits, judge, refusals = self.tally, self.limits, self.judge, self.refusals
        start, items, gate = segment.path, iter(segment.items), limits.gates[0]
        clears, bar = tally.kept.bar(start)
        asked = before = tally.asked
        for candidate in items:
            if asked >= gate and limits.reached(asked):
                self.frontier.push(
                    Segment(segment.start + asked - before, segment.stop, chain([candidate], items))
                )
                break
            asked += 1
            outcome = judge(candidate)
            if type(outcome) is Refusal:
                refusals[outcome] += 1
                continue
            tally.accepted += 1
            if clears is None or clears(outcome, bar):
                if self._keep(candidate, outcome, (start, asked)):
                    break
                clears, bar = tally.kept.bar(start)
        tally.asked = asked

    def _walk_dive(self, tree: Tree, dive: Dive) -> None:
        tally, limits, refusals, watch = self.tally, self.limits, self.refusals, self.watch
        children, complete, bound = tree.children, tree.complete, tree.bound
        judge, judge_partial = self.judge, self.judging.partial
        pruning, best_first = self.problem.asks_partial, self.problem.strategy == "best"
        start, (gate, idle_gate) = dive.path, limits.gates
        asked, idle = tally.asked, tally.idle
        clears, bar = tally.kept.bar(start)
        level, stack = descend(tree, dive)
        below: Iterable[Any] | None = None
        index = 0

        def place() -> Path:
            return (*start[: dive.floor - 1], *[step[1] for step in stack], index)

        if watch:
            watch.begin(dive, [step[2] for step in stack])
        try:
            while True:
                for index, node in level:
                    if complete is None:
                        below = peek(children(node))
                    if below is None if complete is None else complete(node):
                        if asked >= gate and limits.reached(asked):
                            return self._set_aside(tree, dive, place(), node, level, stack)
                        asked += 1
                        idle = 0
                        outcome = judge(node)
                        if type(outcome) is Refusal:
                            refusals[outcome] += 1
                            cut = outcome.pruned
                        else:
                            cut = None
                            if type(outcome) is AcceptedYetCut:
                                outcome, cut = outcome
                                tally.pruned[cut] += 1
                            tally.accepted += 1
                            if watch:
                                watch.note_accepted(node, outcome, len(stack))
                            if clears is None or clears(outcome, bar):
                                if self._keep(node, outcome, (place(), 0) if best_first else (start, asked)):
                                    return None
                                clears, bar = tally.kept.bar(start)
                    elif pruning:
                        if asked >= gate and limits.reached(asked):
                            return self._set_aside(tree, dive, place(), node, level, stack)
                        asked += 1
                        cut = None
                        if outcome := judge_partial(node):
                            refusals[outcome] += 1
                            if not watch:
                                continue
                            cut = outcome.pruned
                    else:
                        if idle >= idle_gate and limits.stalled(asked, idle):
                            return self._set_aside(tree, dive, place(), node, level, stack)
                        idle += 1
                        cut = None
                    if watch:
                        order = (place(), 0) if best_first else (start, asked)
                        if cut:
                            watch.note_cut(cut, node, place, order)
                        if cut or not watch.expands(node, len(stack), place, order):
                            continue
                    elif cut:
                        continue
                    elif bound is not None and clears is not None:
                        most = bound(node)
                        if (type(most) is int or is_usable(most)) and not clears(most, bar):
                            tally.pruned[BOUND] += 1
                            continue
                    if complete is not None:
                        below = children(node)
                    stack.append((level, index, node))
                    level = enumerate(() if below is None else below)
                    break
                else:
                    if not stack:
                        return None
                    level = stack.pop()[0]
        finally:
            tally.asked, tally.idle = asked, idle

    def _keep(self, candidate: Any, value: Any, order: Order) -> bool:
        """Keep an accepted candidate. True if nothing further on in this piece can be kept."""
        kept = self.tally.kept
        if not kept.entries:  # better to fail now than at the end of the search
            try:
                encode(candidate)
            except EncodeError as error:
                raise EncodeError(
                    f"the candidate for {', '.join(self.problem.names)} cannot be recorded: {error}"
                ) from None
        kept.add(snapshot(value), order, snapshot(candidate))
        return kept.is_settled(self.start)

    def _judge_noting_failures(self, candidate: Any) -> Any:
        """Judge by every check, not up to the first false one, for as long as nothing is accepted."""
        if self.tally.kept.entries:
            return self.judging.complete(candidate)
        self.noted += 1
        return note_failures(self.judging.judge, self.tally, candidate, (self.start, self.noted))

    def _set_aside(self, tree: Tree, dive: Dive, path: Path, node: Any, level: Level, stack: Stack) -> None:
        """Queue what is left of a dive that stops at `node`."""
        if self.split:
            for single in singles(dive, path, chain([(path[-1], node)], level), stack, self.watch):
                self.frontier.push(single)
            return
        bound = dive.bound
        if tree.bound is not None and stack:
            # All that is left lies below the highest node that still has children to visit.
            depths = (depth for depth in range(1, len(stack)) if next(stack[depth][0], None))
            bound = tree.bound(stack[next(depths, len(stack)) - 1][2])
        self.frontier.push(dive._replace(path=path, bound=bound if is_usable(bound) else None, waiting=False))


def note_failures(judge: Judge, tally: Tally, candidate: Any, order: Order) -> Any:
    """Judge a candidate in full, and note which hard checks it fails if it is rejected."""
    execution = judge.begin(candidate)
    outcome = judge.conclude(candidate, execution)
    if type(outcome) is Refusal:
        unmet = judge.unmet(execution)
        tally.failures.add(frozenset(unmet))
        if tally.is_nearest(len(unmet), order):
            reasons = [reason for found in unmet.values() for reason in found] or [str(outcome.rejected)]
            tally.nearest = order, Nearest(judge.problem.shown(snapshot(candidate)), list(unmet), reasons)
    return outcome


def descend(tree: Tree, dive: Dive) -> tuple[Level, Stack]:
    """The state of a walk that is about to visit the dive's first node."""
    level: Level = iter([(dive.path[dive.floor - 1], dive.top)])
    stack: Stack = []
    for index in dive.path[dive.floor :]:
        found = next(level, None)
        if found is None:
            raise ValueError("the tree has changed: children(node) must give the same nodes each time")
        stack.append((level, *found))
        level = islice(enumerate(peek(tree.children(found[1])) or ()), index, None)
    return level, stack


def singles(dive: Dive, path: Path, level: Level, stack: Stack, watch: Watch | None) -> Iterator[Dive]:
    """One dive for each node still to visit. It carries its node, so no other process need find it."""
    for depth in range(len(stack), -1, -1):
        parent, ceiling = path[: dive.floor - 1 + depth], watch.ceiling_at(depth) if watch else None
        for count, (index, node) in enumerate(stack[depth][0] if depth < len(stack) else level):
            if count == MAX_SIBLINGS:
                raise ValueError(
                    f"a node has over {MAX_SIBLINGS:,} children, too many to share among workers"
                )
            yield Dive((*parent, index), len(parent) + 1, snapshot(node), dive.bound, False, ceiling)
