"""The loop over a space, generated with the lines that judge a candidate inside it.

Most candidates fail a check. A sieve counts those itself, and yields only the others to the walk.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from ...support.source import Source
from ..limits import Limits
from ..outcomes import PARTIAL, STOPPED, Outcome, Refusal
from ..problem import Problem
from ..spaces import Frame, Tree, peek
from ..tally import Tally
from .codegen import Writer, can_be_written, evaluator
from .judge import Judge

Evaluate = Callable[[Any], Outcome]
Counts = dict[Refusal, int]

FlatSieve = Callable[[Iterable[Any], Tally, Limits, Counts, Evaluate], Iterator[tuple[Any, Outcome]]]
"""Yields `(candidate, outcome)`. At a limit it yields the candidate that is due with STOPPED, and ends."""

TreeSieve = Callable[[list[Frame], Tally, Limits, Counts, Evaluate], Iterator[tuple[int, Any, Outcome, Any]]]
"""Yields `(index, node, outcome, children)` from the last of the frames, and drops a frame that is used up.

The walk goes down a level by appending a frame. `children` is there only for a Tree without `complete`, where
it is None for a leaf. A limit is met as in a flat sieve.
"""


class Judging:
    """A problem's Judge with its generated code. It keeps no counts, so threads can share one."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.judge = problem, Judge(problem)

    @cached_property
    def complete(self) -> Evaluate:
        """The outcome for one candidate."""
        return evaluator(self.judge)

    @cached_property
    def flat_sieve(self) -> FlatSieve:
        """The loop over a list or a dict of domains."""
        return _SieveWriter(self.judge).flat()

    @cached_property
    def tree_sieve(self) -> TreeSieve:
        """The loop over the nodes of a Tree."""
        assert self.problem.tree is not None
        return _SieveWriter(self.judge).tree(self.problem.tree)


class _SieveWriter:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.options, self.source = judge, judge.problem.options, Source()
        self.emit, self.block = self.source.emit, self.source.block
        self.source.names.update(PARTIAL=PARTIAL, STOPPED=STOPPED, peek=peek, partial=judge.partial)
        self.in_tree = judge.problem.tree is not None
        self.writer = Writer(judge, self.source, self.end)

    def flat(self) -> FlatSieve:
        with self.block("def sieve(items, tally, limits, counts, evaluate):"):
            self.emit("gate = limits.gates[0]")
            with self.block("for candidate in items:"):
                self.write_ask(complete=True)
        return self.source.function("sieve")

    def tree(self, tree: Tree) -> TreeSieve:
        self.source.names.update(children=tree.children, complete=tree.complete)
        is_complete = (
            "complete(candidate)" if tree.complete else "(below := peek(children(candidate))) is None"
        )
        with self.block("def sieve(frames, tally, limits, counts, evaluate):"):
            self.emit("(gate, idle_gate), below = limits.gates, None")
            with self.block("while frames:"):
                self.emit("frame = frames[-1]")
                with self.block("for index, candidate in frame[0]:"):
                    with self.block(f"if {is_complete}:"):
                        self.write_ask(complete=True)
                    if self.options.prune:
                        self.write_ask(complete=False)
                    else:
                        self.write_stop("tally.idle >= idle_gate and limits.stalled(tally.asked, tally.idle)")
                        self.emit("tally.idle += 1")
                        self.end("PARTIAL", None)
                self.emit("else:", "    frames.pop()")
        return self.source.function("sieve")

    def write_ask(self, complete: bool) -> None:
        self.write_stop("tally.asked >= gate and limits.reached(tally.asked)")
        self.emit("tally.asked += 1")
        if self.in_tree and not self.options.prune:
            self.emit("tally.idle = 0")
        if can_be_written(self.judge, complete) and not (complete and self.options.explain):
            self.writer.write(complete)
        else:
            self.end("evaluate(candidate)" if complete else "partial(candidate)", None)

    def write_stop(self, condition: str) -> None:
        self.emit(f"if {condition}:", f"    {self.yielding('STOPPED')}", "    return")

    def yielding(self, outcome: str) -> str:
        return (
            f"yield index, candidate, ({outcome}), below" if self.in_tree else f"yield candidate, ({outcome})"
        )

    def end(self, outcome: str, refusal: Refusal | None) -> None:
        # The walk must see a rejected node whose children are still to visit, and an audit every cut.
        if refusal and (not self.in_tree or (refusal.pruned and not self.options.audit)):
            self.emit(f"counts[{outcome}] += 1")
        else:
            self.emit(self.yielding(outcome))
            if self.in_tree:
                self.emit("if frames[-1] is not frame:", "    break")
        self.emit("continue")
