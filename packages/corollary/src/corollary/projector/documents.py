"""Choosing what a prompt shows of the documents."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from ..retrieval.finder import Shelf
from ..retrieval.passages import PASSAGE_CHARS, Library, Passage
from .prompt import document_block, escape_block, one_line

if TYPE_CHECKING:
    from ..kernel import BeliefBase

GAP = "[...]"
PER_SEARCH = 3  # passages that one search action adds to documents that are cut short
MAX_NAMES = 50  # of documents that are not shown at all


class Shown(NamedTuple):
    """The `Documents` section, the documents that it shows, and whether it leaves any text out."""

    text: str
    names: tuple[str, ...]
    partial: bool


def openings(kb: BeliefBase, documents: Mapping[str, str], limit: int, searches: Sequence[str]) -> Shown:
    """The first `limit` characters of each document, and the passages beyond them that a search found."""
    blocks = {name: document_block(name, text, limit) for name, text in documents.items()}
    partial = any(len(text) > limit for text in documents.values())
    if partial and searches and limit:
        found: dict[Passage, None] = {}
        for query in searches:
            ranked = library_of(kb, limit).ranked(query, kb.embed)
            found |= dict.fromkeys(islice((one for one in ranked if one.end > limit), PER_SEARCH))
        for name, passages in _by_document(found).items():
            blocks[name] += "\n" + _excerpts(passages, len(documents[name]))
    return Shown("\n\n".join(blocks.values()), tuple(blocks), partial)


def relevant(kb: BeliefBase, documents: Mapping[str, str], limit: int, queries: Sequence[str]) -> Shown:
    """The documents whole if they fit into `limit` together, or else the passages that match best."""
    if sum(map(len, documents.values())) <= limit:
        return openings(kb, documents, limit, ())
    library = library_of(kb, limit)
    chosen = _within(limit, _in_turn([library.ranked(query, kb.embed) for query in queries]))
    # A task such as "Sum it up" matches nothing, and a document's opening says most about it.
    chosen = chosen or _within(limit, _in_turn(map(library.passages, documents)))
    shown = _by_document(chosen)
    names = tuple(name for name in documents if name in shown)
    blocks = [f"## {one_line(name)}\n{_excerpts(shown[name], len(documents[name]))}" for name in names]
    if hidden := [name for name in documents if name not in shown]:
        more = f" and {len(hidden) - MAX_NAMES} more" if len(hidden) > MAX_NAMES else ""
        blocks.append(f"(not shown: {one_line(', '.join(hidden[:MAX_NAMES]))}{more})")
    return Shown("\n\n".join(blocks), names, True)


def library_of(kb: BeliefBase, limit: int) -> Library:
    """A held base's documents, in passages small enough that a few fit into `limit` characters."""
    size = next((size for size in (PASSAGE_CHARS, 400, 200) if limit >= 3 * size), 100)
    return kb.internal.reading().index(Shelf).library(kb.documents, size)


def _in_turn(rankings: Iterable[Iterable[Passage]]) -> Iterator[Passage]:
    """The best of each ranking, then the second best of each, and so on."""
    return (passage for row in zip_longest(*rankings) for passage in row if passage)


def _within(limit: int, passages: Iterable[Passage]) -> list[Passage]:
    chosen: dict[Passage, None] = {}
    names = set()
    for passage in passages:
        if passage not in chosen:
            heading = 0 if passage.document in names else len(passage.document) + len(GAP) + 7
            limit -= heading + len(passage.header) + len(passage.text) + len(GAP) + 2
            if limit < 0:
                break
            chosen[passage] = None
            names.add(passage.document)
    return list(chosen)


def _by_document(passages: Iterable[Passage]) -> dict[str, list[Passage]]:
    groups: dict[str, list[Passage]] = {}
    for passage in sorted(passages, key=lambda passage: passage.start):
        groups.setdefault(passage.document, []).append(passage)
    return groups


def _excerpts(passages: list[Passage], length: int) -> str:
    parts, end = [], 0
    for passage in passages:
        if passage.start > end:
            parts.append(f"\n{GAP}\n{passage.header}")
        parts.append(passage.text)
        end = passage.end
    return escape_block("".join([*parts, f"\n{GAP}" if end < length else ""]).strip("\n"))
