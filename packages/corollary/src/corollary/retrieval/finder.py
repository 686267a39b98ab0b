"""The indexes that a base keeps for searching. Use them only while the base is held.

They are caches. The first search builds them, so a base that is never searched pays nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ..belief import Belief
from .beliefs import name_tag, searchable, terms
from .embed import Embed
from .index import Index
from .passages import Library


class Finder:
    """Finds beliefs. Invariant: after an `update`, it holds exactly the revisions that are `IN`."""

    def __init__(self) -> None:
        self._by_key: dict[str, list[Belief]] = {}
        self._by_ref: dict[str, Belief] = {}
        self._index: Index[str] = Index(lambda ref: searchable(self._by_ref[ref]))

    def __len__(self) -> int:
        """How many keys have a revision `IN`."""
        return len(self._by_key)

    def update(self, believed: Mapping[str, list[Belief]], /) -> None:
        """Take in the revisions that these keys now have `IN`. This calls no embedding function."""
        for key, revisions in believed.items():
            for old in self._by_key.pop(key, ()):
                # After an undo, the same ref may belong to another belief.
                if not any(old is new for new in revisions):
                    self._index.remove(old.ref)
                    del self._by_ref[old.ref]
            if revisions:
                self._by_key[key] = revisions
            for new in revisions:
                if (ref := new.ref) not in self._by_ref:
                    self._by_ref[ref] = new
                    self._index.add(ref, *terms(new))

    def matching(
        self, query: str, embed: Embed | None, keys: Iterable[str] | None = None
    ) -> Iterator[Belief]:
        """The revisions that match a query, best first: of `keys`, or else of the whole base."""
        return map(self._by_ref.__getitem__, self._index.ranked(query, embed, among=self._refs(keys)))

    def tiers(self, query: str) -> Iterator[list[Belief]]:
        """The revisions that share a word with the query, in groups that match equally well, best first."""
        return ([self._by_ref[ref] for ref in tier] for tier in self._index.tiers(query))

    def naming(self, name: str, query: str, keys: Iterable[str] | None = None) -> Iterator[Belief]:
        """The revisions whose key is `name` or has it between colons, those that match `query` first."""
        keys = None if keys is None else set(keys)
        exact = self._by_key.get(name, ()) if ":" in name and (keys is None or name in keys) else ()
        named = self._index.ranked(query, among=self._refs(keys), tag=name_tag(name))
        return chain(exact, map(self._by_ref.__getitem__, named))

    def _refs(self, keys: Iterable[str] | None) -> list[str] | None:
        return None if keys is None else [one.ref for key in keys for one in self._by_key.get(key, ())]


class Shelf:
    """Finds passages of documents."""

    def __init__(self) -> None:
        self._libraries: dict[int, Library] = {}  # by the size of their passages

    def update(self, believed: Mapping[str, list[Belief]], /) -> None:
        """Do nothing: beliefs have no bearing on passages."""

    def library(self, documents: Mapping[str, str], size: int) -> Library:
        """The documents, cut into passages of at most `size` characters."""
        # It is left out meanwhile, so that one whose update was interrupted is made afresh.
        library = self._libraries.pop(size, None) or Library(size)
        library.hold(documents)
        self._libraries[size] = library
        return library
