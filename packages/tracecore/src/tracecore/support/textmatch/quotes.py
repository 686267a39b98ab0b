"""Finding a quote in a text, at a cost that does not grow with the text."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from .normalise import normalise, same_words

# A text is normalised in pieces of about this size, so that a place can be traced back to the original.
# A piece ends at a gap or before a Chinese or Japanese character, where normalising joins nothing.
_PIECE = re.compile(r".{1,96}[^\s\u4e00-\u9fff]*", re.DOTALL)
# What wrapping and normalising may add or take away.
_LAYOUT = str.maketrans("", "", " \n\u2009-^")
_GRAM = 4
# A shorter text is simply scanned, which is as quick as a look-up.
INDEXED_FROM = 50_000


def _skeleton(text: str) -> str:
    return normalise(text).translate(_LAYOUT)


class QuoteIndex:
    """The places of quotes in one text, whatever their case, spacing, typography and line wrapping.

    The text is kept as a skeleton: normalised, and without gaps or hyphens. A long skeleton is cut into
    runs of four characters, which are indexed. A quote is looked for only where its rarest runs occur,
    and each place found is then compared with the text itself.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        pieces = _PIECE.findall(text)
        skeletons = [_skeleton(piece) for piece in pieces]
        self._skeleton = skeleton = "".join(skeletons)
        self._text_starts = array("q", accumulate(map(len, pieces), initial=0))
        self._skeleton_starts = array("q", accumulate(map(len, skeletons), initial=0))
        self._runs: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        if len(skeleton) >= INDEXED_FROM:
            for start in range(0, len(skeleton), _GRAM):
                self._runs[skeleton[start : start + _GRAM]].append(start)

    def find(self, quote: str) -> Iterator[tuple[int, int]]:
        """The `(start, end)` in the text of each place of a quote, in order. A blank quote has none."""
        wanted = normalise(quote)
        core = wanted.translate(_LAYOUT)
        if not core:  # nothing but dashes, as an empty cell may be
            dashes = re.sub("[^-]+", r"\\s+", wanted).replace("-", "[-‐‑‒–—―−]")
            yield from (found.span() for found in re.finditer(dashes, self.text)) if dashes else ()
            return
        lead, trail = len(wanted) - len(wanted.lstrip("- \n")), len(wanted) - len(wanted.rstrip("- \n"))
        for place in self.candidates(core):
            start, end = self._offset(place + 1) - 1, self._offset(place + len(core))
            start, end = self._widened(start, end, wanted[:lead], wanted[len(wanted) - trail :])
            found = normalise(self.text[start:end])
            # A quote may end within a ligature, which is one character of the text.
            if same_words(found, wanted) or wanted in found:
                yield start, end

    def candidates(self, core: str) -> Iterable[int]:
        """Where the skeleton of a quote occurs in the skeleton of the text."""
        skeleton = self._skeleton
        if not self._runs or len(core) < 2 * _GRAM - 1:
            return _scan(skeleton, core)
        places = []
        for shift in range(_GRAM):
            offsets = range(shift, len(core) - _GRAM + 1, _GRAM)
            listed = ((self._runs.get(core[at : at + _GRAM], ()), at) for at in offsets)
            starts, at = min(listed, key=lambda pair: len(pair[0]))
            places += [
                start - at for start in starts if start >= at and skeleton.startswith(core, start - at)
            ]
        return sorted(places)

    def _offset(self, length: int) -> int:
        """The length of the shortest start of the text whose skeleton has `length` characters."""
        piece = bisect_left(self._skeleton_starts, length) - 1
        first, wanted = self._text_starts[piece], length - self._skeleton_starts[piece]
        ends = range(first, self._text_starts[piece + 1] + 1)
        return first + bisect_right(ends, wanted - 1, key=lambda end: len(_skeleton(self.text[first:end])))

    def _widened(self, start: int, end: int, lead: str, trail: str) -> tuple[int, int]:
        """The span with the dashes that the quote has at its ends, and the accents of its last letter."""
        text = self.text
        while end < len(text) and normalise(text[end - 1 : end + 1]) != normalise(text[end - 1]):
            if len(normalise(text[end - 1 : end + 1])) > len(normalise(text[end - 1])):
                break
            end += 1
        for _ in range(lead.count("-")):
            start -= 1
            while start > 0 and not normalise(text[start]):
                start -= 1
        for _ in range(trail.count("-")):
            while end < len(text) and not normalise(text[end]):
                end += 1
            end += 1
        return max(start, 0), min(end, len(text))


def _scan(text: str, wanted: str) -> Iterator[int]:
    place = text.find(wanted)
    while place >= 0:
        yield place
        place = text.find(wanted, place + 1)
