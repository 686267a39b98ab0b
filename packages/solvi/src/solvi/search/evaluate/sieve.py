"""The loop over a space, generated with the lines that judge a candidate inside it.

Most nodes fail a check, fall short of the best so far, or only lead on to their children. A sieve deals with
those itself, and yields the others to the walk. For a Tree with `complete` and `prune`, it is, in short:

    siblings, exact, _, _, _ = frames[-1]       # exact siblings need no validation
    while True:
        for index, candidate in siblings:
            if not complete(candidate):
                ...                             # the lines of a prune check
                if out is False:
                    n0 += 1                     # added to the counts when the sieve is closed
                    continue
                below = children(candidate)
                siblings, exact = enumerate(below), exact(below, candidate)
                frames.append((siblings, exact, index, candidate, None))
                break
            ...                                 # the lines that judge a candidate
            yield index, candidate, out, below
        else:
            frames.pop()                        # and go on with the frame above, if there is one
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any, Protocol

from ...declare.typed import FactType
from ...strategist import Plan, Strategist
from ..kept import is_usable
from ..limits import Limits
from ..outcomes import PARTIAL, STOPPED, Outcome, Refusal
from ..problem import Problem
from ..spaces import Frame, Path, peek
from ..tally import BOUND, Tally
from .codegen import Writer, generated
from .exact import extensions_of
from .judge import Judge
from .shape import Shape, TreeShape


class Counter(Protocol):
    """What a sieve needs of the walk."""

    tally: Tally
    counts: dict[Refusal, int]
    start: Path

    def evaluate(self, candidate: Any) -> Outcome:
        """Judge a candidate for which no lines could be written."""


FlatSieve = Callable[[Iterable[Any], Counter, Limits], Generator[tuple[Any, Outcome], None, None]]
"""Yields `(candidate, outcome)`. At a limit it yields the candidate that is due with STOPPED, and ends."""

TreeSieve = Callable[[list[Frame], Counter, Limits], Generator[tuple[int, Any, Outcome, Any], None, None]]
"""Yields `(index, node, outcome, children)` from the last of the frames, and drops a frame that is used up.

The walk goes down a level by appending a frame. `children` is there only for a Tree without `complete`, where
it is None for a leaf. A limit is met as in a flat sieve.
"""


class Judging:
    """A problem's Judge with its generated code. It keeps no counts, so threads can share one."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.judge = problem, Judge(problem)

    @cached_property
    def complete(self) -> Callable[[Any], Outcome]:
        """The outcome for one candidate."""
        return generated(Writer, self.judge)

    @cached_property
    def flat_sieve(self) -> FlatSieve:
        """The loop over a list or a dict of domains. It must be closed."""
        return generated(_SieveWriter, self.judge)

    @cached_property
    def tree_sieve(self) -> TreeSieve:
        """The loop over the nodes of a Tree. It must be closed."""
        return generated(_SieveWriter, self.judge)


class _SieveWriter(Writer):
    def __init__(self, shape: Shape, plan: Plan, strategist: Strategist) -> None:
        super().__init__(shape, plan, strategist)
        self.tree, self.descends = shape.tree, bool(shape.tree and shape.tree.descends)
        self.source.names.update(STOPPED=STOPPED, PARTIAL=PARTIAL, peek=peek, is_usable=is_usable)
        self.counters: dict[tuple[str | None, str | None], str] = {}  # by the fields of a Refusal
        self.node_type: FactType | None = None  # against which nodes are tested a list of children at a time
        if not shape.modelled:  # or the parts would get other values than the space holds
            self.outer = shape.names[:-1]
            readers = strategist.upstream(check.name for check in shape.prune) if self.descends else ()
            kinds = (part.types.get(shape.names[0]) for part in self.steps if part.name in readers)
            self.node_type = next((kind for kind in kinds if kind and extensions_of(kind) is not None), None)

    def write_function(self) -> str:
        with self.block(f"def sieve({'frames' if self.tree else 'items'}, walk, limits):"):
            self.emit("tally, (gate, idle_gate), below = walk.tally, limits.gates, None")
            self.emit("asked, (clears, bar) = tally.asked, tally.kept.bar(walk.start)")
            self.emit("")  # sets the counters and the last values, once it is known which there are
            start = len(self.source.lines) - 1
            with self.block("try:"):
                if self.tree:
                    self.write_tree(self.tree)
                else:
                    with self.block("for candidate in items:"):
                        self.write_ask(complete=True)
            with self.block("finally:"):
                self.emit("tally.asked = asked")
                for fields, counter in self.counters.items():
                    refusal = self.own_refusal(Refusal(*fields, None))
                    self.emit(f"if {counter}:", f"    walk.counts[{refusal}] += {counter}")
        self.source.lines[start] += "".join(f"{name} = 0; " for name in self.counters.values())
        self.source.lines[start] += "".join(f"{name} = Detour; " for name in self.last_values)
        return "sieve"

    def write_tree(self, tree: TreeShape) -> None:
        self.lookups.update(
            {name: attrgetter(f"problem.tree.{name}") for name in ("children", "complete", "bound")}
        )
        is_partial = "not complete(candidate)"
        if not tree.has_complete:
            is_partial = "(below := peek(children(candidate))) is not None"
        self.emit("above = len(walk.start) - 1 - len(frames)")  # a node's depth is this plus `len(frames)`
        self.emit(_TAKE_LAST_FRAME)
        with self.block("while True:"):
            with self.block("for index, candidate in siblings:"):
                with self.block(f"if {is_partial}:"):
                    if tree.asks_partial:
                        self.write_ask(complete=False)
                    else:
                        self.write_stop("tally.idle >= idle_gate and limits.stalled(asked, tally.idle)")
                        self.emit("tally.idle += 1")
                        self.end_partial()
                self.write_ask(complete=True)
            with self.block("else:"):
                self.emit("frames.pop()", "if not frames:", "    return", _TAKE_LAST_FRAME)

    def write_ask(self, complete: bool) -> None:
        shape = self.shape
        self.write_stop("asked >= gate and limits.reached(asked)")
        self.emit("asked += 1")
        if self.tree and not self.tree.asks_partial:
            self.emit("tally.idle = 0")
        if (shape.writes_complete and not shape.explain) if complete else shape.writes_partial:
            self.write_judgement(complete)
        else:
            self.emit("tally.asked = asked")
            self.end(f"{'walk.evaluate' if complete else self.own(attrgetter('partial'))}(candidate)")

    def write_stop(self, condition: str) -> None:
        with self.block(f"if {condition}:"):
            self.write_yield("STOPPED")
            self.emit("return")

    def write_yield(self, outcome: str) -> None:
        self.emit("tally.asked = asked")
        self.emit(f"yield index, candidate, {outcome}, below" if self.tree else f"yield candidate, {outcome}")

    def counting(self, rejected: str | None, pruned: str | None) -> str:
        """The line that counts one such Refusal."""
        return f"{self.counters.setdefault((rejected, pruned), f'n{len(self.counters)}')} += 1"

    def validation(self, kind: FactType, value: str) -> str:
        usual = super().validation(kind, value)
        return (
            f"(candidate if exact is not None else {usual})"
            if (kind, value) == (self.node_type, "candidate")
            else usual
        )

    def end(self, outcome: str) -> None:
        self.write_yield(outcome)
        if self.shape.objective is not False and (not self.tree or self.descends):
            self.emit("clears, bar = tally.kept.bar(walk.start)")
        if self.tree:
            self.emit("if frames[-1][0] is not siblings:", f"    {_TAKE_LAST_FRAME}", "    break")
        self.emit("continue")

    def end_refused(self, refusal: Refusal) -> None:
        if not self.tree or (refusal.pruned and not self.tree.audited):  # an audit must see every cut
            self.emit(self.counting(refusal.rejected, refusal.pruned), "continue")
            return
        if self.descends:
            with self.block(f"if {_NO_DEEPER}:"):
                self.emit(self.counting(refusal.rejected, None))
                self.end_partial()
        super().end_refused(refusal)

    def end_scored(self) -> None:
        if not self.tree:
            self.emit(f"if {_FALLS_SHORT}:", "    tally.accepted += 1", "    continue")
        elif self.descends:
            with self.block(f"if {_FALLS_SHORT} and {_NO_DEEPER}:"):
                self.emit("tally.accepted += 1")
                self.end_partial()
        self.end("out")

    def end_partial(self) -> None:
        """Go on to the node's children, unless its bound cuts them. A candidate may have some too."""
        if not (self.tree and self.descends):
            self.end("PARTIAL")
            return
        if self.tree.has_bound:
            self.emit("out = None if clears is None else bound(candidate)")
            # Most bounds are plain numbers, which take no call to compare.
            beats, loses = ("out > bar", "out < bar") if self.tree.maximizes else ("out < bar", "out > bar")
            self.emit(
                "if (type(out) is float and out == out) or type(out) is int:",
                f"    if not {beats} and ({loses} or not clears(out, bar)):",
                f"        {self.counting(None, BOUND)}; continue",
                "elif out is not None and is_usable(out) and not clears(out, bar):",
                f"    {self.counting(None, BOUND)}; continue",
            )
        below = "(below := children(candidate))" if self.tree.has_complete else "below"
        self.emit(f"if {below} is None:", "    continue")
        if self.node_type and (extensions := extensions_of(self.node_type)):
            self.emit(f"exact = (exact or {self.constant(extensions.of_any_node)})(below, candidate)")
        bound = "out" if self.tree.has_bound else "None"
        self.emit(f"frames.append((siblings := enumerate(below), exact, index, candidate, {bound}))", "break")


_TAKE_LAST_FRAME = "siblings, exact, _, _, _ = frames[-1]"
_FALLS_SHORT = "clears is not None and not clears(out, bar)"  # the candidate's value is too poor to keep
_NO_DEEPER = "above + len(frames) <= tally.deepest"  # or else the walk must see it, to note how deep it lies
