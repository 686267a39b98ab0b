"""PDF: the words of each page, with where they stand.

PDFium reads a page many times faster than pdfplumber, which is therefore asked only about the pages that
need it: those that are turned, and those with ruled tables.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import groupby
from threading import Lock
from typing import Any

import pypdfium2
from pypdfium2 import raw

from ...errors import DocumentError
from ..tables import is_figure
from .blocks import Block, Grid
from .layout import Ruled, Word, lines_of, page_blocks

MAX_PAGES = 5_000
# PDFium's mark for a hyphen that ends a line.
_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[^\s\0{_HYPHENS}]+[{_HYPHENS}]?")
# A shape thinner than this many points is a line.
_THIN = 3
_one_at_a_time = Lock()  # PDFium is not thread-safe


def read(data: bytes) -> list[Block]:
    """The blocks of a PDF, each page after its mark."""
    blocks: list[Block] = []
    with _one_at_a_time, ExitStack() as stack:
        document, slow = stack.enter_context(closing(pypdfium2.PdfDocument(data))), None
        if (count := len(document)) > MAX_PAGES:
            raise DocumentError(f"it has more than {MAX_PAGES:,} pages; split it")
        open_table: Grid | None = None
        for number in range(count):
            with closing(document[number]) as page:
                words, ruled = list(_words(page)), list[Ruled]()
                if words and (page.get_rotation() or _has_grid(page)):
                    slow = slow or stack.enter_context(_open_slowly(data))
                    with closing(slow.pages[number]) as slow_page:
                        words, ruled = _words_and_tables(slow_page)
            found = page_blocks(words, ruled)
            open_table = _continue(open_table, found)
            blocks += [f"[Page {number + 1}]", *found]
    if len(blocks) == count:
        raise DocumentError("it has no text, as a scan has none; run it through OCR first")
    return blocks


def _continue(open_table: Grid | None, blocks: list[Block]) -> Grid | None:
    """Repeat the header over the rest of a table, at the top of a page. Returns the page's open table."""
    tables = [at for at, block in enumerate(blocks) if isinstance(block, list)]
    if not tables:
        return None
    first, last = blocks[tables[0]], blocks[tables[-1]]
    assert isinstance(first, list) and isinstance(last, list)
    is_at_top = sum(map(len, blocks[: tables[0]])) < 100
    if open_table and is_at_top and len(first[0]) == len(open_table[0]) and any(map(is_figure, first[0][1:])):
        body = next((at for at, row in enumerate(open_table) if any(map(is_figure, row[1:]))), 0)
        first[:0] = [row for row in open_table[:body] if any(row[1:])]
    return last if sum(map(len, blocks[tables[-1] + 1 :])) < 100 else None


def _words(page: Any) -> Iterator[Word]:
    with closing(page.get_textpage()) as text:
        count = text.count_chars()
        characters = text.get_text_range(errors="replace") if count else ""
        if len(characters) != count:  # some character has no place of its own, or two
            codes = (raw.FPDFText_GetUnicode(text, at) for at in range(count))
            characters = "".join(chr(c) if c < 0xD800 or 0xDFFF < c < 0x110000 else "\ufffd" for c in codes)
        box = raw.FS_RECTF()

        def letter(at: int) -> Word:
            raw.FPDFText_GetLooseCharBox(text, at, box)
            return Word(box.left, box.right, -box.top, -box.bottom, characters[at])

        for found in _WORD.finditer(characters):
            first, last = letter(found.start()), letter(found.end() - 1)
            spelling = found[0][:-1] + "-" if found[0][-1] in _HYPHENS else found[0]
            # Most words need only their ends. One with digits may hide a footnote's mark, or a gap.
            if spelling.isalpha() or not re.search(r"\d", spelling):
                left, right = min(first.left, last.left), max(first.right, last.right)
                yield Word(left, right, first.top, first.bottom, spelling)
            else:
                yield from _runs(
                    [letter(at)._replace(text=c) for at, c in enumerate(spelling, found.start())]
                )


def _runs(letters: list[Word]) -> Iterator[Word]:
    """The parts of a word that each have one size and no gap."""
    run = letters[0]
    for letter in letters[1:]:
        if abs(letter.height - run.height) > 0.2 * run.height or letter.left - run.right > 0.3 * run.height:
            yield run
            run = letter
        else:
            run = Word(
                min(run.left, letter.left), max(run.right, letter.right), *run[2:4], run.text + letter.text
            )
    yield run


def _has_grid(page: Any) -> bool:
    """Whether a page has upright lines. Shading and lines under totals make no grid."""
    mode, is_stroked, upright = raw.c_int(), raw.c_int(), 0
    for shape in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=2):
        left, bottom, right, top = (raw.c_float() for _ in range(4))
        raw.FPDFPageObj_GetBounds(shape, left, bottom, right, top)
        raw.FPDFPath_GetDrawMode(shape, mode, is_stroked)
        if top.value - bottom.value > 2 * _THIN and (is_stroked.value or right.value - left.value < _THIN):
            upright += 1 if raw.FPDFPath_CountSegments(shape) <= 5 else 3
    return upright >= 3


def _open_slowly(data: bytes) -> Any:
    import pdfplumber

    return pdfplumber.open(io.BytesIO(data))


def _words_and_tables(page: Any) -> tuple[list[Word], list[Ruled]]:
    def is_drawn(item: dict[str, Any]) -> Any:
        return item["object_type"] != "rect" or item["stroke"] or min(item["width"], item["height"]) < _THIN

    found = page.extract_words(use_text_flow=True, extra_attrs=["size"], x_tolerance_ratio=0.15)
    words = [Word(each["x0"], each["x1"], each["top"], each["bottom"], each["text"]) for each in found]
    ruled = []
    for table in page.filter(is_drawn).find_tables():
        inside = [word for word in words if word.is_in(table.bbox)]
        edges = sorted({box[0] for box in table.cells})
        grid, is_regular = [], len(edges) > 1
        for _, boxes in groupby(sorted(table.cells, key=lambda box: box[1]), key=lambda box: box[1]):
            row = [""] * len(edges)
            for box in boxes:
                lines = lines_of([word for word in inside if word.is_in(box)])
                texts = [span.text for line in lines for span in line.spans]
                # Several figures in one box mean that the lines do not part every row and column.
                is_regular = is_regular and sum(map(is_figure, texts)) < 2
                columns = [at for at, edge in enumerate(edges) if box[0] <= edge < box[2]]
                for at in columns[:1] if columns[0] == 0 else columns:
                    row[at] = " ".join(texts)
            grid.append(row)
        if is_regular and len(grid) > 1:
            ruled.append(Ruled(table.bbox, grid))
    return words, ruled
