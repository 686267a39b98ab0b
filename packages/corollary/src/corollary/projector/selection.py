"""Choosing the beliefs that go into a prompt."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from ..belief import Belief
from ..conflict import Conflict
from ..records import as_keys, check_fraction
from ..retrieval.finder import Finder
from ..retrieval.index import best_matches
from . import documents, prompt
from .relevance import Relevance

if TYPE_CHECKING:
    from ..kernel import BeliefBase
    from ..tools import Tool

_Rated = list[tuple[Belief, float]]

PER_SEARCH = 10  # beliefs that one search action adds


@dataclass(frozen=True)
class Projection:
    """A prompt, with the beliefs and documents that it shows. It is `partial` if it leaves some out."""

    text: str
    visible: tuple[Belief, ...]
    documents: tuple[str, ...] = ()
    partial: bool = False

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

    With `relevant=N`, a prompt has only the N beliefs that best match its task, and up to N more whose
    keys name a shown value, so that conclusions rest on little however large the base grows. It then shows
    the passages that match the task, within `max_document_chars` for all documents together. Without
    `relevant` that limit is for each document. `max_beliefs` is a limit in every case.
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
        searches: Sequence[str] = (),
    ) -> Projection:
        """The prompt for a task, from the keys in `scope` or else the whole base.

        When beliefs must be left out, the `pinned` keys go in first and do not count towards `relevant`.
        Then come the beliefs that match the model's `searches`, and those that match the task.
        """
        keys = None if scope is None else as_keys(scope)
        pinned = set(as_keys(pinned))
        with kb.internal.reading():
            if self.relevant is None:
                chosen, left_out = self._all_that_fit(kb, keys, task, pinned, searches)
            else:
                chosen, left_out = self._most_relevant(kb, keys, task, pinned, searches, self.relevant)
            # A subclass hides beliefs by overriding `select`, so the choice passes through it.
            allowed = {belief.key for belief in self.select(kb, [belief.key for belief, _ in chosen])}
            shown = [entry for entry in chosen if entry[0].key in allowed]
            conflicts = self._conflicts(kb, keys, task, pinned)
            texts = kb.documents if include_documents else {}
            if self.relevant is None:
                read = documents.openings(kb, texts, self.max_document_chars, searches)
            else:
                read = documents.relevant(kb, texts, self.max_document_chars, [*searches, task])
        lines = [prompt.belief_line(belief, confidence, self.show_sources) for belief, confidence in shown]
        if left_out:
            lines.append(f"({left_out} more {'belief was' if left_out == 1 else 'beliefs were'} left out)")
        # What changes least comes first, so that a provider can cache the start of the prompt.
        sections = {
            "Tools": "\n".join(f"- {prompt.one_line(tool.describe())}" for tool in tools),
            "Documents": read.text,
            "Task": prompt.escape_block(task),
            "Instructions": instructions,
            "Beliefs": "\n".join(lines) or "(none yet)",
            "Conflicts": prompt.bullets(map(prompt.conflict_line, conflicts)),
            "Runtime feedback": prompt.bullets(as_keys(feedback)),
        }
        visible = tuple(belief for belief, _ in shown)
        return Projection(prompt.join_sections(sections), visible, read.names, read.partial or left_out > 0)

    def _eligible(self, kb: BeliefBase, keys: Collection[str] | None) -> _Rated:
        kb.refresh()
        with kb.internal.reading() as base:
            rated = base.believed(keys)
        floor = self._floor(kb)
        return [entry for entry in rated if entry[1] >= floor] if floor else rated

    def _floor(self, kb: BeliefBase) -> float:
        return kb.trust.min_confidence if self.min_confidence is None else self.min_confidence

    def _all_that_fit(
        self,
        kb: BeliefBase,
        keys: Collection[str] | None,
        task: str,
        pinned: set[str],
        searches: Sequence[str],
    ) -> tuple[_Rated, int]:
        """The chosen beliefs, and how many are left out."""
        rated = self._eligible(kb, keys)
        if len(rated) <= self.max_beliefs:
            return rated, 0
        by_key = {entry[0].key: entry for entry in rated}
        relevance = Relevance(kb, task, keys, lambda belief: belief.key in by_key)
        surest = heapq.nlargest(self.max_beliefs, rated, key=lambda entry: entry[1])
        tiers = kb.internal.reading().index(Finder).tiers(task)
        by_words = (
            belief
            for tier in tiers
            for belief in sorted((b for b in tier if b.key in by_key), key=lambda b: -by_key[b.key][1])
        )
        ranked = chain(
            (belief for belief, _ in rated if belief.key in pinned),
            *(islice(relevance.matching(query), PER_SEARCH) for query in searches),
            islice(relevance.matching(task) if kb.embed else by_words, self.max_beliefs),
            (belief for belief, _ in surest),
        )
        return [by_key[key] for key in self._first_keys(ranked)], len(rated) - self.max_beliefs

    def _most_relevant(
        self,
        kb: BeliefBase,
        keys: Collection[str] | None,
        task: str,
        pinned: set[str],
        searches: Sequence[str],
        count: int,
    ) -> tuple[_Rated, int]:
        """As `_all_that_fit`, in base order. It reads the index and not the whole base."""
        ranked = [belief for belief, _ in self._eligible(kb, pinned if keys is None else pinned & {*keys})]
        base, floor = kb.internal.reading(), self._floor(kb)

        def may_show(belief: Belief) -> bool:
            return any(usable is belief and worth >= floor for usable, worth in base.believed([belief.key]))

        relevance = Relevance(kb, task, keys, may_show)
        for query in searches:
            ranked += islice(relevance.matching(query), PER_SEARCH)
        ranked += relevance.best(count, {belief.key for belief in ranked})
        ranked += relevance.followed(ranked, count)
        chosen = base.believed(self._first_keys(ranked))
        if keys is None:
            return chosen, len(base.index(Finder)) - len(kb.conflicted_keys()) - len(chosen)
        return chosen, len(self._eligible(kb, keys)) - len(chosen)

    def _first_keys(self, ranked: Iterable[Belief]) -> list[str]:
        return list(dict.fromkeys(belief.key for belief in ranked))[: self.max_beliefs]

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
