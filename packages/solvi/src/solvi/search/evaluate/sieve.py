"""The loop over a space, generated with the lines that judge a candidate inside it.

Most nodes fail a check, fall short of the best so far, or only lead on to their children. A sieve deals with
those itself, and yields the others to the walk. For a Tree with `complete` and `prune`, it is, in short:

    while frames:
        frame = frames[-1]
        for index, candidate in frame[0]:
            if complete(candidate):
                ...                             # the lines that judge it
                yield index, candidate, out, below
                continue
            ...                                 # the lines of a prune check
            if out is False:
                n0 += 1                         # added to the counts when the sieve is closed
                continue
            frames.append((enumerate(children(candidate)), index, candidate))
            break
        else:
            frames.pop()
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from functools import cached_property
from typing import Any, Protocol

from ...support.source import Source
from ..kept import is_usable
from ..limits import Limits
from ..outcomes import PARTIAL, STOPPED, Outcome, Refusal
from ..problem import Problem
from ..spaces import Frame, Path, Tree, peek
from ..tally import BOUND, Tally
from .codegen import Writer, can_be_written, evaluator
from .judge import Judge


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
        return evaluator(self.judge)

    @cached_property
    def flat_sieve(self) -> FlatSieve:
        """The loop over a list or a dict of domains. It must be closed."""
        return _SieveWriter(self.judge).function()

    @cached_property
    def tree_sieve(self) -> TreeSieve:
        """The loop over the nodes of a Tree. It must be closed."""
        return _SieveWriter(self.judge).function()


class _SieveWriter(Writer):
    def __init__(self, judge: Judge) -> None:
        super().__init__(judge, Source())
        self.options, self.tree, self.block = self.problem.options, self.problem.tree, self.source.block
        self.source.names.update(STOPPED=STOPPED, PARTIAL=PARTIAL, BOUND=BOUND, partial=judge.partial)
        self.source.names.update(peek=peek, is_usable=is_usable)
        self.counters: dict[Refusal, str] = {}

    def function(self) -> Callable[..., Any]:
        with self.block(f"def sieve({'frames' if self.tree else 'items'}, walk, limits):"):
            self.emit("tally, (gate, idle_gate), below = walk.tally, limits.gates, None")
            self.emit("asked, (clears, bar) = tally.asked, tally.kept.bar(walk.start)")
            self.emit("")  # sets the counters to 0, once they are known
            zeroes = len(self.source.lines) - 1
            with self.block("try:"):
                if self.tree:
                    self.write_tree(self.tree)
                else:
                    with self.block("for candidate in items:"):
                        self.write_ask(complete=True)
            with self.block("finally:"):
                self.emit("tally.asked = asked")
                for refusal, counter in self.counters.items():
                    self.emit(f"if {counter}:", f"    walk.counts[{self.constant(refusal)}] += {counter}")
                    self.source.lines[zeroes] += f"{counter} = 0; "
        return self.source.function("sieve")

    def write_tree(self, tree: Tree) -> None:
        self.source.names.update(children=tree.children, complete=tree.complete, bound=tree.bound)
        is_leaf = "(below := peek(children(candidate))) is None"
        with self.block("while frames:"):
            self.emit("frame = frames[-1]")
            with self.block("for index, candidate in frame[0]:"):
                with self.block(f"if {'complete(candidate)' if tree.complete else is_leaf}:"):
                    self.write_ask(complete=True)
                if self.options.prune:
                    self.write_ask(complete=False)
                else:
                    self.write_stop("tally.idle >= idle_gate and limits.stalled(asked, tally.idle)")
                    self.emit("tally.idle += 1")
                    self.end_partial()
            self.emit("else:", "    frames.pop()")

    def write_ask(self, complete: bool) -> None:
        self.write_stop("asked >= gate and limits.reached(asked)")
        self.emit("asked += 1")
        if self.tree and not self.options.prune:
            self.emit("tally.idle = 0")
        if can_be_written(self.judge, complete) and not (complete and self.options.explain):
            self.write(complete)
        else:
            self.emit("tally.asked = asked")
            self.end("walk.evaluate(candidate)" if complete else "partial(candidate)")

    def write_stop(self, condition: str) -> None:
        with self.block(f"if {condition}:"):
            self.write_yield("STOPPED")
            self.emit("return")

    def write_yield(self, outcome: str) -> None:
        self.emit("tally.asked = asked")
        self.emit(f"yield index, candidate, {outcome}, below" if self.tree else f"yield candidate, {outcome}")

    def end(self, outcome: str) -> None:
        self.write_yield(outcome)
        if self.options.objective is not None and (not self.tree or self.descends):
            self.emit("clears, bar = tally.kept.bar(walk.start)")
        if self.tree:
            self.emit("if frames[-1] is not frame:", "    break")
        self.emit("continue")

    def end_refused(self, refusal: Refusal) -> None:
        # The walk must see a rejected node whose children are still to visit, and an audit every cut.
        if self.tree and (not refusal.pruned or self.options.audit):
            super().end_refused(refusal)
        else:
            self.emit(f"{self.counters.setdefault(refusal, f'n{len(self.counters)}')} += 1", "continue")

    def end_scored(self) -> None:
        if not self.tree:
            self.emit(
                "if clears is not None and not clears(out, bar):", "    tally.accepted += 1", "    continue"
            )
        self.end("out")

    @property
    def descends(self) -> bool:
        """Can the sieve go below a partial node without asking the walk?"""
        options = self.options
        return bool(self.tree and not self.tree.key and not options.audit and options.strategy == "depth")

    def end_partial(self) -> None:
        if not (self.tree and self.descends):
            self.end("PARTIAL")
            return
        if self.tree.bound:
            with self.block("if clears is not None:"):
                self.emit("out = bound(candidate)")
                usable = "type(out) is int or (out == out if type(out) is float else is_usable(out))"
                self.emit(f"if ({usable}) and not clears(out, bar):")
                self.emit("    tally.pruned[BOUND] += 1", "    continue")
        if self.tree.complete:
            self.emit("if (below := children(candidate)) is None:", "    continue")
        self.emit("frames.append((enumerate(below), index, candidate))", "break")
