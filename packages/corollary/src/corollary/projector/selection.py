"""Choosing the beliefs that go into a prompt."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..belief import Belief
from ..conflict import Conflict
from ..records import as_keys, check_fraction
from . import prompt
from .relevance import best_matches, match, may_be_relevant, searchable, words

if TYPE_CHECKING:
    from ..kernel import BeliefBase
    from ..tools import Tool

_Rated = list[tuple[Belief, float]]


@dataclass(frozen=True)
class Projection:
    """A prompt, and the beliefs that it shows."""

    text: str
    visible: tuple[Belief, ...]

    @property
    def refs(self) -> tuple[str, ...]:
        """The refs of the visible beliefs."""
        return tuple(belief.ref for belief in self.visible)

    @property
    def keys(self) -> tuple[str, ...]:
        """The keys of the visible beliefs."""
        return tuple(self._by_key)

    def belief(self, key: str) -> Belief | None:
        """The visible belief with this key, if there is one."""
        return self._by_key.get(key)

    @cached_property
    def _by_key(self) -> dict[str, Belief]:
        return {belief.key: belief for belief in self.visible}


class Projector:
    """Writes prompts from what a base believes now: nothing `OUT`, disputed or below `min_confidence`.

    With `relevant=N`, a prompt has only the N beliefs that best match its task, so that conclusions
    rest on little however large the base grows. `max_beliefs` is a limit in every case.
    """

    def __init__(
        self,
        *,
        max_beliefs: int = 500,
        min_confidence: float | None = None,
        max_document_chars: int = 50_000,
        show_sources: bool = True,
        relevant: int | None = None,
    ) -> None:
        limits = {"max_beliefs": max_beliefs, "max_document_chars": max_document_chars, "relevant": relevant}
        for name, limit in limits.items():
            if limit is not None and limit < 0:
                raise ValueError(f"{name} cannot be negative; got {limit}")
        self.max_beliefs = max_beliefs
        self.min_confidence = (
            None if min_confidence is None else check_fraction(min_confidence, "min_confidence")
        )
        self.max_document_chars = max_document_chars
        self.show_sources = show_sources
        self.relevant = relevant

    def select(self, kb: BeliefBase, scope: Iterable[str] | None = None) -> list[Belief]:
        """The beliefs that may be shown, as the base lists them, or by confidence if some must go."""
        rated = self._eligible(kb, None if scope is None else as_keys(scope))
        if len(rated) > self.max_beliefs:
            rated = heapq.nlargest(self.max_beliefs, rated, key=lambda entry: entry[1])
        return [belief for belief, _ in rated]

    def project(
        self,
        kb: BeliefBase,
        *,
        task: str,
        tools: Iterable[Tool] = (),
        feedback: Iterable[str] = (),
        scope: Iterable[str] | None = None,
        instructions: str = "",
        include_documents: bool = True,
        pinned: Iterable[str] = (),
    ) -> Projection:
        """The prompt for a task, from the keys in `scope` or else the whole base.

        When beliefs must be left out, the `pinned` keys go in first and do not count towards `relevant`.
        Then come the beliefs that share rare words with the task.
        """
        keys = None if scope is None else as_keys(scope)
        pinned = set(as_keys(pinned))
        with kb.internal.reading():
            eligible = self._eligible(kb, keys)
            chosen = self._choose(eligible, task, pinned)
            # A subclass hides beliefs by overriding `select`, so the choice passes through it.
            allowed = {belief.key for belief in self.select(kb, [belief.key for belief, _ in chosen])}
            shown = [entry for entry in chosen if entry[0].key in allowed]
            conflicts = self._conflicts(kb, keys, task, pinned)
            documents = kb.documents if include_documents else {}
        lines = [prompt.belief_line(belief, confidence, self.show_sources) for belief, confidence in shown]
        if left_out := len(eligible) - len(chosen):
            lines.append(f"({left_out} more {'belief was' if left_out == 1 else 'beliefs were'} left out)")
        sections = {
            "Task": prompt.escape_block(task),
            "Instructions": instructions,
            "Beliefs": "\n".join(lines) or "(none yet)",
            "Conflicts": prompt.bullets(map(prompt.conflict_line, conflicts)),
            "Tools": "\n".join(f"- {prompt.one_line(tool.describe())}" for tool in tools),
            "Documents": "\n\n".join(
                prompt.document_block(name, text, self.max_document_chars) for name, text in documents.items()
            ),
            "Runtime feedback": prompt.bullets(as_keys(feedback)),
        }
        return Projection(prompt.join_sections(sections), tuple(belief for belief, _ in shown))

    def _eligible(self, kb: BeliefBase, keys: Collection[str] | None) -> _Rated:
        kb.refresh()
        with kb.internal.reading() as base:
            rated = base.believed(keys)
        floor = kb.trust.min_confidence if self.min_confidence is None else self.min_confidence
        return [entry for entry in rated if entry[1] >= floor] if floor else rated

    def _choose(self, rated: _Rated, task: str, pinned: set[str]) -> _Rated:
        if self.relevant is not None:
            rated = _most_relevant(rated, task, pinned, self.relevant)
        if len(rated) <= self.max_beliefs:
            return rated
        scores = match(task, [searchable(belief) for belief, _ in rated])
        ranks = [
            (belief.key in pinned, scores.get(position, 0.0), confidence)
            for position, (belief, confidence) in enumerate(rated)
        ]
        return [rated[i] for i in heapq.nlargest(self.max_beliefs, range(len(rated)), key=ranks.__getitem__)]

    def _conflicts(
        self, kb: BeliefBase, keys: Collection[str] | None, task: str, pinned: set[str]
    ) -> list[Conflict]:
        conflicts = kb.conflicts()
        if keys is not None:
            in_scope = set(keys)
            conflicts = [conflict for conflict in conflicts if not in_scope.isdisjoint(conflict.keys)]
        if self.relevant is None:
            return conflicts
        best = best_matches(task, [" ".join(conflict.keys) for conflict in conflicts])[: self.relevant]
        return [c for i, c in enumerate(conflicts) if i in best or not pinned.isdisjoint(c.keys)]


def _most_relevant(rated: _Rated, task: str, pinned: set[str], count: int) -> _Rated:
    """The pinned beliefs and the `count` others that best match the task, in base order."""
    task_words = words(task)
    others = [b for b, _ in rated if b.key not in pinned and may_be_relevant(b, task_words)]
    best = best_matches(task, [searchable(belief) for belief in others])[:count]
    keys = pinned | {others[position].key for position in best}
    return [entry for entry in rated if entry[0].key in keys]
