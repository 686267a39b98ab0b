"""A document's text with its indexes, which are built once so that citing costs the same at any length."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from threading import Lock

from tracecore.support.textmatch import INDEXED_FROM, Passage, QuoteIndex

from .cells import CellIndex
from .periods import periods_in
from .scales import stated_scales
from .tables import LEAD_CHARACTERS, PAGE_MARK, Cell, Table, find_tables, lead_in

# The indexes of the documents last read are kept, up to this many characters of text in all.
CACHED_CHARACTERS = 30_000_000
# A longer sentence or line is taken to end here.
_MAX_SENTENCE = 600

_ABBREVIATIONS = ("inc", "ltd", "co", "corp", "no", "mr", "mrs", "ms", "dr", "st", "vs", "rs", "approx")
_SENTENCE_BREAK = re.compile(
    "".join(rf"(?<!\b(?i:{word}))" for word in _ABBREVIATIONS)
    + r"(?<!\.[A-Za-z])[.!?][\"'”’)]*\s+(?![a-z\s])|[。!?]\s*|\n\s*\n|\n(?=[ \t]*(?:[-*•#|]|\d+[.)]\s))"
    # A short line followed by a capital is an item of a list, and not a wrapped sentence.
    + r"|(?m:^)(?P<line>[^\n.!?]{0,60})\n(?=[ \t]*[A-Z])"
)
# A line of a table that is drawn with spaces: it ends in two figures, or in one after a wide gap.
_AMOUNT = r"[$€£]? ?\(?[-−]?[$€£]?\d[\d.,]*\)?%?\)?(?<![.,])"
_DRAWN_ROW = re.compile(rf"(?:(?:\t| {{2}}|\.{{3}} ?){_AMOUNT}|\s{_AMOUNT}\s+{_AMOUNT})\s*$")


class Document:
    """One text, with its quotes, tables and pages."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def quotes(self) -> QuoteIndex:
        """Finds quotes."""
        return QuoteIndex(self.text)

    @cached_property
    def tables(self) -> list[Table]:
        """The tables, in order."""
        return list(find_tables(self.text))

    @cached_property
    def cells(self) -> CellIndex:
        """Finds cells by their labels."""
        return CellIndex(self.tables)

    def contains(self, quote: str) -> bool:
        """Whether a quote is anywhere in the text."""
        return any(self.quotes.find(quote))

    def page(self, position: int) -> int | None:
        """The page that a position is on, if the text marks its pages."""
        index = bisect_right(self._pages, position, key=lambda page: page[0])
        return self._pages[index - 1][1] if index else None

    def passages(self, start: int, end: int) -> Iterator[tuple[Passage, Cell | None]]:
        """A span in the pieces that are read apart: each cell that it touches, and the text between."""
        index = max(0, bisect_right(self.tables, start, key=lambda table: table.starts[0]) - 1)
        for number in range(index, len(self.tables)):
            table = self.tables[number]
            if table.starts[0] >= end:
                break
            if table.end > start:
                if start < table.starts[0]:
                    yield self._running(start, table.starts[0]), None
                yield from _cells_within(table, start, end)
                start = table.end
        if start < end:
            yield self._running(start, end), None

    def sentence(self, start: int, end: int) -> tuple[int, int]:
        """The span of the whole sentences that a span lies in."""
        first, last = max(0, start - _MAX_SENTENCE), min(len(self.text), end + _MAX_SENTENCE)
        for found in _SENTENCE_BREAK.finditer(self.text, first, last):
            if found.end() <= start:
                first = found.end()
            elif found.end() >= end:
                return first, max(end, found.start() + len(found[0].rstrip()))
        return first, last

    def _running(self, start: int, end: int) -> Passage:
        text = self.text
        line_end = text.find("\n", end, end + _MAX_SENTENCE)
        line_end = min(len(text), end + _MAX_SENTENCE) if line_end < 0 else line_end
        line = text[max(0, line_end - 120) : line_end].rpartition("\n")[2]
        if not _DRAWN_ROW.search(line):
            return Passage.at(text, start, end)
        lead = reversed(lead_in(text[max(0, start - LEAD_CHARACTERS) : start].rpartition("|")[2]))
        scales = next(filter(None, (stated_scales(paragraph, prose=True) for paragraph in lead)), ())
        return replace(Passage.at(text, start, end), tabular=True, scales=scales, in_row=True)

    @cached_property
    def _pages(self) -> list[tuple[int, int]]:
        marks = PAGE_MARK.finditer(self.text) if "[Page " in self.text else ()
        return [(mark.start(), int(mark[1])) for mark in marks]


def _cells_within(table: Table, start: int, end: int) -> Iterator[tuple[Passage, Cell]]:
    for row in range(max(0, bisect_right(table.starts, start) - 1), bisect_right(table.starts, end - 1)):
        for column, (first, last) in enumerate(table.spans(row)):
            if max(first, start) < min(last, end):
                cell = Cell(table, row, column)
                yield cell.passage(max(0, start - first), min(last, end) - first), cell


class _Recent:
    """The documents last read. A base holds only texts, and any number of bases share these."""

    def __init__(self) -> None:
        self._documents: OrderedDict[str, Document] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, text: str) -> Document:
        with self._lock:
            if (document := self._documents.get(text)) is not None:
                self._documents.move_to_end(text)
                return document
            while self._documents and self._size + len(text) > CACHED_CHARACTERS:
                self._size -= _weight(self._documents.popitem(last=False)[0])
            self._size += _weight(text)
            return self._documents.setdefault(text, Document(text))

    def clear(self) -> None:
        with self._lock:
            self._documents.clear()
            self._size = 0


def _weight(text: str) -> int:
    return len(text) + 2000  # the indexes of the shortest text take room too


_recent = _Recent()


def document_of(text: str) -> Document:
    """The indexed form of a text."""
    return _recent.get(text)


def prepare(text: str) -> None:
    """Index a long text now, so that its first citation is as quick as the rest."""
    if len(text) >= INDEXED_FROM:
        document = document_of(text)
        _ = document.quotes, document.cells, document.page(0)


def forget_documents() -> None:
    """Drop all that is kept of the documents last read, so that an erased one leaves memory."""
    _recent.clear()
    stated_scales.cache_clear()
    periods_in.cache_clear()
