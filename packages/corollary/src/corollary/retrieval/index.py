"""Ranking items by the words that they share with a query. The rarer a word, the more it counts."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from itertools import islice
from sys import intern
from typing import TYPE_CHECKING, Generic, TypeVar

from .bitmaps import Postings, Tally, as_bits, members
from .embed import Embed
from .words import words

if TYPE_CHECKING:
    from .vectors import Vectors

Item = TypeVar("Item", bound=Hashable)

BATCH = 96  # texts in one call of `embed`: the least that the common hosted services take
# What having every word of the query adds to a likeness of meaning, which is at most 1. Embeddings
# hardly tell order 1043 from order 1034, and words do.
WORD_SHARE = 0.5
_STEPS = 16  # weights are whole numbers: this many to one unit of log rarity
_LONGEST = 24  # texts with more words count as equally long
_EVERY = "#"  # a tag that every item has. Tags begin with a sign, so no word is one.


class Index(Generic[Item]):
    """Items, each with the text that `text_of` gives. A change costs as much as its own words."""

    def __init__(self, text_of: Callable[[Item], str]) -> None:
        self._text_of = text_of
        self._postings = Postings()
        self._numbers: dict[Item, int] = {}
        self._entries: dict[int, tuple[Item, tuple[str, ...]]] = {}
        self._free: list[int] = []
        self._vectors: Vectors | None = None
        self._unembedded: dict[int, None] = {}

    def __contains__(self, item: Item) -> bool:
        return item in self._numbers

    def add(self, item: Item, found: set[str] | None = None, tags: Iterable[str] = ()) -> None:
        """Add an item, with the words of its text if they are known. `tags` are for `ranked(tag=)`.

        A tag must begin with a sign.
        """
        found = words(self._text_of(item)) if found is None else found
        terms = tuple(map(intern, (*found, *tags, _EVERY, _length_tag(len(found)))))
        number = self._numbers[item] = self._free.pop() if self._free else len(self._entries)
        self._entries[number] = item, terms
        self._postings.add(number, terms)
        if self._vectors:
            self._unembedded[number] = None

    def remove(self, item: Item) -> None:
        """Remove an item, and all that was kept of its text."""
        number = self._numbers.pop(item)
        self._postings.remove(number, self._entries.pop(number)[1])
        self._free.append(number)
        if self._vectors:
            self._unembedded.pop(number, None)
            self._vectors.clear(number)

    def ranked(
        self,
        query: str,
        embed: Embed | None = None,
        *,
        among: Iterable[Item] | None = None,
        tag: str | None = None,
    ) -> Iterator[Item]:
        """The items that match a query, best first. With `tag`, all that have it, whether they match or not.

        Read what you need of them before the index changes.
        """
        allowed = self._postings.bits(tag or _EVERY)
        if among is not None:
            allowed &= as_bits(self._numbers[item] for item in among)
        if not allowed:
            return iter(())
        tally, whole = self._scores(query)
        if embed is None or tag or not query.strip():
            numbers = self._by_words(query, tally, allowed if tag else allowed & tally.scored)
        else:
            numbers = self._embedded(embed).ranked(query, allowed, tally, WORD_SHARE / (whole or 1))
        return (self._entries[number][0] for number in numbers)

    def tiers(self, query: str) -> Iterator[list[Item]]:
        """The items that share a word with the query, in groups that match equally well, best first."""
        tally, _ = self._scores(query)
        return ([self._entries[number][0] for number in members(tier)] for tier in tally.levels(tally.scored))

    def _scores(self, query: str) -> tuple[Tally, int]:
        """Each item's score, and the score of one that has every word."""
        tally, whole = Tally(), 0
        for word in words(query):
            count = self._postings.count(word)
            weight = max(1, round(_STEPS * math.log((len(self._entries) + 1) / (count or 1))))
            whole += weight
            if count:
                tally.add(self._postings.bits(word), weight)
        return tally, whole

    def _by_words(self, query: str, tally: Tally, allowed: int) -> Iterator[int]:
        """Of equal matches the shortest text comes first, and then each query has its own fixed order.

        Otherwise the same few weak matches would be shown to every task, and every answer would rest on them.
        """
        start = zlib.crc32(query.encode(errors="replace")) % (len(self._entries) + len(self._free))
        of_length = cache(lambda length: self._postings.bits(_length_tag(length)))
        for level in tally.levels(allowed):
            for length in range(_LONGEST + 1):
                if tied := level & of_length(length):
                    yield from members(tied, start)
                    if not (level := level ^ tied):
                        break

    def _embedded(self, embed: Embed) -> Vectors:
        """The vectors, with those of new items added. If `embed` fails, its earlier batches are kept."""
        if self._vectors is None or self._vectors.embed is not embed:
            from .vectors import Vectors

            self._unembedded = dict.fromkeys(self._entries)
            self._vectors = Vectors(embed)
        waiting = iter(list(self._unembedded))
        while batch := list(islice(waiting, BATCH)):
            self._vectors.fill({number: self._text_of(self._entries[number][0]) for number in batch})
            for number in batch:
                del self._unembedded[number]
        return self._vectors


def _length_tag(length: int) -> str:
    return f"#{length if length < _LONGEST else _LONGEST}"


def best_matches(query: str, texts: list[str]) -> list[int]:
    """The positions of the texts that share a word with the query, best first."""
    index: Index[int] = Index(texts.__getitem__)
    for position in range(len(texts)):
        index.add(position)
    return list(index.ranked(query))
