"""Running a rule of `compute` or `for_each` on the base, and recording what it read."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...belief import Belief, values_equal
from ...errors import UnresolvedConflictError
from ...patterns import Pattern
from ...reads import Reads
from ...rules import Rule
from ...view import Facts
from ..events import Expire
from ..state import State
from ..tms.cells import Node, arguments
from ..tms.step import Step
from .conclusions import believed


class Postponed(BaseException):
    """A rule has asked for keys that are about to be derived again, so it must run after them."""

    def __init__(self, names: list[str]) -> None:
        self.names = names


class Recorder(Facts):
    """The base as one run of a rule sees it. Reading a key that is still `untried` postpones the run."""

    def __init__(self, state: State, untried: Container[str] = ()) -> None:
        super().__init__()
        self._state, self._keys, self._untried = state, state.graph.keys, untried
        self._found: dict[str, Node] = {}
        self._absent: dict[str, None] = {}
        self._matched: dict[str, tuple[str, ...]] = {}
        self.disputed = ""  # the key whose conflict ended the run

    def has(self, key: str) -> bool:
        """Whether a key is believed."""
        known = self._keys.get(key)
        if known is not None and known.held:
            self._found[key] = known.current()
            return True
        if key in self._untried:
            self.fail(Postponed([key]))
        self._absent[key] = None
        return False

    def value(self, key: str) -> Any:
        """A copy of the key's one believed value."""
        try:
            node = self._found[key] = believed(self._keys[key])
            return arguments((node,))[0]
        except (UnresolvedConflictError, TypeError) as error:
            self.disputed = key if isinstance(error, UnresolvedConflictError) else ""
            self.fail(error)

    def matching(self, pattern: Pattern) -> Iterable[str]:
        """The believed keys that match a pattern."""
        if pattern.text not in self._matched:
            watches = self._state.watches
            names = watches.keys_of(pattern)
            if awaited := [name for name in names if name in self._untried and not watches.believed(name)]:
                self.fail(Postponed(awaited))
            self._matched[pattern.text] = tuple(sorted(filter(watches.believed, names)))
        return self._matched[pattern.text]

    def derivation(self, rule: Rule, args: Sequence[Any]) -> tuple[Any, Step, list[Node]]:
        """Run a rule. Gives its result, the step with all that it looked for, and the revisions it found."""
        value = self.run(rule.fn, args)
        reads = Reads(tuple(args), tuple(self._absent), self._matched)
        step = replace(self._state.rules.steps[rule.name], inputs=(), reads=reads)
        return value, step, list(self._found.values())


def retire_earlier(state: State, belief: Belief) -> None:
    """Switch off what the same call concluded before, now that it has concluded `belief`.

    Otherwise every result that a key ever had would go on listening for new keys.
    """
    newest = state.graph.node(belief.ref).links[-1].record
    args = newest.reads.args if newest.reads else ()
    earlier = [
        (link.node.ref, record.id)
        for link in state.watches.by_conclusion.get(belief.key, ())
        if (record := link.record) is not newest
        and record.rule == newest.rule
        and record.reads
        and values_equal(record.reads.args, args)
    ]
    if earlier:
        state.apply(Expire(earlier))
