"""Cutting documents into passages, and finding those that match a query."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .embed import Embed
from .index import Index

PASSAGE_CHARS = 800
# The places to cut, best first: a paragraph's end, a sentence's, a line's, a word's.
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n[^\S\n]*\n", r"[.!?|]\s+(?<=\n)|[.!?]\s+|。", r"\n", r"\s")
]
_TABLE_HEAD = re.compile(r"^[^|\n]*\|[^\n]*\n[:| \t]*---[-:| \t]*\r?\n", re.M)
_TABLE_END = re.compile(r"^[^|\n]*$", re.M)


@dataclass(frozen=True, eq=False)
class Passage:
    """A stretch of a document. One that begins within a table has the table's `header` lines."""

    document: str
    start: int
    text: str = field(repr=False)
    header: str = field(default="", repr=False)

    @property
    def end(self) -> int:
        """Where it ends in the document."""
        return self.start + len(self.text)


def split(name: str, text: str, size: int = PASSAGE_CHARS) -> Iterator[Passage]:
    """The passages of a document, which together are all of it. None is longer than `size`."""
    tables = _tables(text)
    table = next(tables, None)
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= size else _cut(text, start, size)
        while table and table[1] <= start:
            table = next(tables, None)
        header = table[2] if table and table[0] <= start and len(table[2]) <= size else ""
        yield Passage(name, start, text[start:end], header)
        start = end


def _cut(text: str, start: int, size: int) -> int:
    for pattern in _BREAKS:
        if breaks := list(pattern.finditer(text, start + size // 4, start + size)):
            return breaks[-1].end()
    return start + size


def _tables(text: str) -> Iterator[tuple[int, int, str]]:
    """Where the rows of each Markdown table begin and end, and its header."""
    at = 0
    while head := _TABLE_HEAD.search(text, at):
        end = _TABLE_END.search(text, head.end())
        at = end.start() if end else len(text)
        yield head.end(), at, head[0]


class Library:
    """The passages of some documents, indexed. Only a document that has changed is read again."""

    def __init__(self, size: int = PASSAGE_CHARS) -> None:
        self.size = size
        self._index: Index[Passage] = Index(lambda passage: f"{passage.document}\n{passage.text}")
        self._documents: dict[str, tuple[str, list[Passage]]] = {}

    def hold(self, documents: Mapping[str, str]) -> None:
        """Have these documents, and no others."""
        for name in [name for name, (text, _) in self._documents.items() if documents.get(name) != text]:
            for passage in self._documents.pop(name)[1]:
                self._index.remove(passage)
        for name, text in documents.items():
            if name not in self._documents:
                self._documents[name] = text, list(split(name, text, self.size))
                for passage in self._documents[name][1]:
                    self._index.add(passage)

    def passages(self, name: str) -> list[Passage]:
        """All the passages of a document, in order."""
        return self._documents[name][1]

    def ranked(self, query: str, embed: Embed | None) -> Iterator[Passage]:
        """The passages that match a query, best first."""
        return self._index.ranked(query, embed)
