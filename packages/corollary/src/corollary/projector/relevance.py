"""Choosing the beliefs that bear on a task: those that match it, and those that their values lead to."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count, islice
from typing import TYPE_CHECKING

from ..belief import Belief
from ..contract.actions import is_answer_key
from ..retrieval.beliefs import leaves, searchable
from ..retrieval.finder import Finder
from ..retrieval.words import name_of, words
from ..source import SourceKind

if TYPE_CHECKING:
    from ..kernel import BeliefBase

MAX_NAME_CHARS = 100  # a longer text is no one's name
MAX_NAMES = 10  # that are followed from one structured value


class Relevance:
    """The choices for one prompt, from the keys in `scope` or else the whole base. The base is held."""

    def __init__(
        self, kb: BeliefBase, task: str, scope: Collection[str] | None, may_show: Callable[[Belief], bool]
    ) -> None:
        self._kb, self._task, self._scope, self._may_show = kb, task, scope, may_show
        self._finder = kb.internal.reading().index(Finder)
        self._task_words = words(task)
        self._covered: dict[str, set[str]] = {}  # the task's words that each key's belief has

    def matching(self, query: str) -> Iterator[Belief]:
        """The beliefs that match a query and may be shown, best first."""
        return filter(self._may_show, self._finder.matching(query, self._kb.embed, self._scope))

    def best(self, limit: int, pinned: Collection[str]) -> list[Belief]:
        """The beliefs that best match the task, apart from those that are shown anyway."""
        found = self.matching(self._task)
        return list(islice((b for b in found if b.key not in pinned and self._may_be_relevant(b)), limit))

    def followed(self, shown: Iterable[Belief], limit: int) -> list[Belief]:
        """The beliefs whose keys name a shown value: after `ann:boss = "bob"`, `bob:city`, and so on.

        The chain that accounts for most of the task's words is taken further first.
        """
        known = {belief.key: belief for belief in shown}
        arrival = count()
        waiting: list[tuple[int, int, Belief, set[str]]] = []
        named: dict[str, list[Belief]] = {}

        def offer_after(belief: Belief, covered: set[str]) -> None:
            for name, field in _names_in(belief):
                if name not in named:
                    found = filter(self._may_show, self._finder.naming(name, self._task, self._scope))
                    named[name] = list(islice(found, limit + len(known)))
                for other in named[name]:
                    if not is_answer_key(other.key) and (field is None or _numbers(other.key, name, field)):
                        more = covered | self._covered_by(other)
                        heapq.heappush(waiting, (-len(more), next(arrival), other, more))

        for belief in list(known.values()):
            offer_after(belief, self._covered_by(belief))
        chosen: list[Belief] = []
        while waiting and len(chosen) < limit:
            _, _, belief, covered = heapq.heappop(waiting)
            if belief.key not in known:
                known[belief.key] = belief
                chosen.append(belief)
                offer_after(belief, covered)
        return chosen

    def _covered_by(self, belief: Belief) -> set[str]:
        if belief.key not in self._covered:
            self._covered[belief.key] = self._task_words & words(searchable(belief))
        return self._covered[belief.key]

    def _may_be_relevant(self, belief: Belief) -> bool:
        """A model words its conclusions like its tasks, so they would match later tasks on other subjects
        and chain every answer to the one before. They count only when the task spells out their key."""
        if belief.source.kind is not SourceKind.MODEL:
            return True
        parts = {word for word in words(belief.key) if word.isalpha() or word.isdigit()}
        return bool(parts) and parts <= self._task_words and not is_answer_key(belief.key)


def _names_in(belief: Belief) -> list[tuple[str, str | None]]:
    """The names in a value. A number comes with what it is called, since it may be only a quantity."""
    names: list[tuple[str, str | None]] = []
    for field, leaf in leaves(belief.value):
        if isinstance(leaf, str) and len(leaf) <= MAX_NAME_CHARS and name_of(leaf):
            names.append((leaf, None))
        elif type(leaf) is int and 0 <= leaf < 10**MAX_NAME_CHARS:
            names.append((str(leaf), field or belief.key.rpartition(":")[2]))
    return names[:MAX_NAMES]


def _numbers(key: str, number: str, field: str) -> bool:
    """Whether a key is about the thing that a field numbers: `customer:42:name` for `customer_id` = 42."""
    kind = f":{key}:".partition(f":{number}:")[0]
    return bool(words(kind) & words(field)) or (not kind and "id" in words(field))
