"""From the words on a page to its paragraphs, and to the tables that only spacing draws."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ..tables import PAGE_MARK, is_figure
from .blocks import Block, Grid, grid_blocks
from .columns import Span, aligned, with_affixes

#: Left, top, right and bottom, with the top the smaller.
Box = tuple[float, float, float, float]

# In heights of a line: a wider gap parts two cells, and a smaller one still parts two figures.
_CELL_GAP, _FIGURE_GAP = 0.75, 0.62
_LEADER = re.compile(r"\.{4,}|…{2,}|^\.$")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_BULLET = re.compile(r"[^\w\s$€£]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|\(cid:\d+\)")


class Word(NamedTuple):
    """A word and its box."""

    left: float
    right: float
    top: float
    bottom: float
    text: str

    @property
    def height(self) -> float:
        """About the size of its font."""
        return self.bottom - self.top

    def is_in(self, box: Box) -> bool:
        """Whether its middle is in a box."""
        return (
            box[0] <= (self.left + self.right) / 2 < box[2] and box[1] <= self.top + self.height / 2 < box[3]
        )


class Ruled(NamedTuple):
    """A table that lines draw."""

    box: Box
    grid: Grid


class Line(NamedTuple):
    """The words at one height, in the runs that wide gaps part."""

    top: float
    height: float
    spans: list[Span]


def page_blocks(words: Sequence[Word], ruled: Sequence[Ruled]) -> list[Block]:
    """The paragraphs and tables of a page, in the order in which it was written."""
    blocks: list[Block] = []
    loose: list[Word] = []
    unplaced = list(ruled)
    for word in words:
        table = next((table for table in ruled if word.is_in(table.box)), None)
        if table is None:
            loose.append(word)
        elif table in unplaced:
            unplaced.remove(table)
            blocks += [*_unruled(loose), *grid_blocks(table.grid)]
            loose = []
    return [*blocks, *_unruled(loose)]


def lines_of(words: Sequence[Word]) -> list[Line]:
    """Words as lines, from the top."""
    rows: list[list[int]] = []
    for at in sorted(range(len(words)), key=lambda at: words[at].top + words[at].bottom):
        word, first = words[at], words[rows[-1][0]] if rows else None
        if first and first.bottom - word.top > 0.6 * min(word.height, first.height):
            rows[-1].append(at)
        else:
            rows.append([at])
    return [_line([words[at] for at in sorted(row)]) for row in rows]


def _line(words: list[Word]) -> Line:
    height = max(word.height for word in words)
    runs: list[list[int]] = []
    kept = (at for at, word in enumerate(words) if not _LEADER.fullmatch(word.text))
    for at in sorted(kept, key=lambda at: words[at].left):
        if runs and not _is_cell_gap(words[runs[-1][-1]], words[at], height):
            runs[-1].append(at)
        else:
            runs.append([at])
    spans = []
    for run in runs:
        # Text that runs from right to left keeps the order in which it is read.
        is_mirrored = any(re.search("[\u0590-\u08ff]", words[at].text) for at in run)
        ordered = [words[at] for at in (sorted(run) if is_mirrored else run)]
        text = ordered[0].text + "".join(_joint(*pair) + pair[1].text for pair in pairwise(ordered))
        spans.append(Span(words[run[0]].left, words[run[-1]].right, _LEADER.sub("", text)))
    spans = with_affixes(spans)
    if len(spans) > 1 and _BULLET.fullmatch(spans[0].text) and not is_figure(spans[1].text):
        spans[:2] = [Span(spans[0].start, spans[1].end, f"{spans[0].text} {spans[1].text}")]
    return Line(max(words, key=lambda word: word.height).top, height, spans)


def _is_cell_gap(before: Word, after: Word, height: float) -> bool:
    gap = (after.left - before.right) / max(height, 1)
    starts_amount = after.text[0] in "$€£" and before.text[-1] in "0123456789)"
    are_figures = gap > _FIGURE_GAP and is_figure(before.text) and is_figure(after.text)
    return gap > _CELL_GAP or are_figures or (starts_amount and gap > 0.35)


def _joint(before: Word, after: Word) -> str:
    if abs(after.left - before.right) > 0.1 * before.height:
        return " "
    # A footnote's mark must not become a digit of the figure before it.
    is_raised = after.height < 0.85 * before.height and after.bottom < before.bottom - 0.15 * before.height
    return "^" if is_raised and after.text[0].isdigit() else ""


def _unruled(words: list[Word]) -> Iterator[Block]:
    for column in _text_columns(words):
        lines, done = [line for line in lines_of(column) if line.spans], 0
        for start, end in _table_ranges(lines):
            rows = [line.spans for line in _unwrapped(lines[start:end])]
            if _is_tabular(rows):
                yield from _paragraphs(lines[done:start])
                yield from grid_blocks(aligned(rows, exact=False))
                done = end
        yield from _paragraphs(lines[done:])


def _text_columns(words: list[Word]) -> list[list[Word]]:
    """A page's columns of text. One starts where the writing jumps back up, unless only figures follow."""
    flows: list[list[Word]] = []
    for word in words:
        if not flows or flows[-1][-1].top - word.top > 5 * word.height:
            flows.append([])
        flows[-1].append(word)
    columns = flows[:1]
    for flow in flows[1:]:
        lines = lines_of(flow)
        if 2 * sum(bool(line.spans) and is_figure(line.spans[0].text) for line in lines) > len(lines):
            columns[-1] += flow
        else:
            columns.append(flow)
    return columns


def _table_ranges(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """The runs of lines with several cells, with the section titles among them and the headers above."""
    runs: list[list[int]] = []
    for at in (at for at, line in enumerate(lines) if len(line.spans) > 1):
        if runs and _goes_on(lines[runs[-1][-1] : at + 1]):
            runs[-1].append(at)
        else:
            runs.append([at])
    done = 0
    for run in (run for run in runs if len(run) > 1):
        start, end = run[0], run[-1] + 1
        labels_end = min(lines[at].spans[0].end for at in run)
        while start > done and _heads(lines[start - 1], lines[start], labels_end):
            start -= 1
        if end < len(lines) and _is_wrapped(lines[end - 1], lines[end]):
            end += 1
        done = end
        yield start, end


def _goes_on(lines: list[Line]) -> bool:
    """Whether the last line belongs to the same table as the first."""
    first, *between, last = lines
    is_close = all(below.top - above.top < 3.5 * above.height for above, below in pairwise(lines))
    edge = max(first.spans[1].start, last.spans[1].start)
    are_labels = all(line.spans[0].end < edge or line.spans[0].start > first.spans[0].end for line in between)
    # A header after a title or a gap starts a table of its own.
    is_apart = bool(between) or last.top - first.top > 2.5 * first.height
    starts_anew = is_apart and _has_figure(first) and not _has_figure(last)
    return is_close and are_labels and len(between) <= 3 and not starts_anew


def _heads(line: Line, below: Line, labels_end: float) -> bool:
    """Whether a line stands over the figures' columns, as "Year ended December 31" does, and is no title."""
    (span, *others), columns = line.spans, [each for each in below.spans if each.start > labels_end]
    if others or not columns or span.start <= labels_end or below.top - line.top > 2.2 * line.height:
        return False
    is_dated_twice = _YEAR.search(span.text) and any(_YEAR.search(each.text) for each in columns)
    return (span.start + span.end) / 2 > columns[0].start and not is_dated_twice


def _has_figure(line: Line) -> bool:
    return any(is_figure(span.text) for span in line.spans[1:])


def _is_wrapped(above: Line, below: Line) -> bool:
    """Whether a line is nothing but more of the label above it."""
    (label, *others), (more, *beside) = above.spans, below.spans
    is_under = below.top - above.top < 1.35 * above.height and more.start < label.end
    return is_under and not beside and more.text[:1].islower() and (not others or more.end < others[0].start)


def _unwrapped(lines: list[Line]) -> list[Line]:
    """The rows of a table, in which a label that takes several lines is one cell again."""
    steps = [(above, below, below.top - above.top) for above, below in pairwise(lines)]
    after = median([step for above, _, step in steps if _has_figure(above)] or [0])
    before = median([step for _, below, step in steps if _has_figure(below)] or [0])
    rows = lines[:1]
    for _, line, step in steps:
        above, (first, *others) = rows[-1], line.spans
        # The lines of one cell are set closer than two rows are.
        is_tight = step < 0.88 * max(before, after, above.height)
        is_under = first.start < above.spans[0].end and above.spans[0].start < first.end
        if is_under and not others and (is_tight or _is_wrapped(above, line)):
            spans = [_joined(above.spans[0], first), *above.spans[1:]]
        elif (
            is_under
            and len(above.spans) == 1
            and (is_tight or _is_wrapped(above, line._replace(spans=[first])))
        ):
            spans = [_joined(above.spans[0], first), *others]
        elif len(above.spans) == 1 and step < 0.9 * above.height and first.start > above.spans[0].end:
            spans = [*above.spans, *line.spans]  # the figures stand halfway down their label
        else:
            rows.append(line)
            continue
        rows[-1] = line._replace(spans=spans)
    return rows


def _joined(first: Span, second: Span) -> Span:
    text = f"{first.text}{'' if first.text.endswith('-') else ' '}{second.text}"
    return Span(min(first.start, second.start), max(first.end, second.end), text)


def _is_tabular(rows: list[list[Span]]) -> bool:
    """Whether rows are a table, and not justified text or two columns of prose."""
    full = [row for row in rows if len(row) > 1]
    with_figures = sum(any(is_figure(span.text) for span in row[1:]) for row in full)
    if len(full) < 2 or 2 * with_figures >= len(full):
        return len(full) > 1
    words = median(min(len(span.text.split()) for span in row) for row in full)
    is_even = len({len(row) for row in full[1:]}) == 1 and (len(full) > 2 or len(full[0]) == len(full[1]) > 2)
    return words <= 3 and (is_even or with_figures > 0)


def _paragraphs(lines: list[Line]) -> Iterator[str]:
    texts: list[str] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above and (line.top - above.top > 1.6 * above.height or abs(line.height - above.height) > 1.5):
            yield "\n".join(texts)
            texts = []
        text = "  ".join(span.text for span in line.spans)
        texts.append(f" {text}" if PAGE_MARK.match(text) else text)  # only the reader marks pages
    if texts:
        yield "\n".join(texts)
