"""The scale that a header, a caption or a lead-in gives to the figures of a table."""

from __future__ import annotations

import re
from functools import lru_cache

from tracecore.support.textmatch import MONEY, POWERS, flatten, normalise

PERCENT = -2
_NAMES = {PERCENT: "percent", 3: "thousands", 5: "lakhs", 6: "millions", 7: "crores", 9: "billions"}
_OTHER_SPELLINGS = {"000": 3, "t": 3, "tsd": 3, "mil": 6, "mill": 6, "mrd": 9}

_WORD = r"lakh crore|thousand|million|billion|trillion|lakh|lac|crore"
_SHORT = r"mn|mm|mln|mill?|mio|bn|bln|mrd|tsd|cr|k|m|b"
_ANYWHERE = [
    rf"\bin (?:(?:{MONEY}|dollars|euros|rupees)\.? ?)?(?P<after_in>{_WORD}|mn|mio|bn|tsd|mrd)s?\b"
    r"(?! of (?!\S*(?:\S+ )?(?:dollars|euros?|pounds|yen|francs|rupees|kron|shares|units|ton|barrels"
    rf"|{MONEY})))",
    # RMB is not billions of ringgit, and RPM is not millions of rupiah.
    rf"(?<![a-z])(?:rmb|(?!(?:r[mps]|kr)[kmb]\b)(?:{MONEY}))\.? ?'?"
    rf"(?P<after_money>{_WORD}|{_SHORT})(?:s\b|\b|(?<=\w)(?=\d\b))",
    rf"\((?P<bracketed>{_WORD}|mn|bn)s?\b",
    rf"(?<![a-z])(?P<before_money>{_WORD}|mio|tsd|mrd|[km](?!r[mps]|kr)|t(?=eur|usd|chf))"
    rf"s?\.? ?(?:of )?(?:{MONEY})(?![a-z])",
    r"(?:(?<![\d,.])|(?<=[$£€],))(?P<zeros>000)(?![\d,.]\d)",
    r"(?P<asian>百万|千万|十億|万亿|千|万|萬|億|亿|兆)(?=[円元株股원)]|$)",
]
_IN_PROSE = re.compile("|".join(_ANYWHERE))
_IN_HEADER = re.compile("|".join([*_ANYWHERE, rf"\b(?P<bare>{_WORD})s?\b"]))
# "$5 million" is a figure and no statement about others, but "2019 $m" is a header.
_AFTER_A_FIGURE = re.compile(r"\d\)? ?$")
_AFTER_A_YEAR = re.compile(r"(?<![\d,.])(?:(?:19|20)\d\d|(?:fy|f|/)\d\d)(?: ?\(\d\))? ?$")
_PERCENT = re.compile(r"(?<!\d)(?<!\d )%|\bper ?cent(?:age)?s?\b")
_EXCEPT = re.compile(r"\bexcept\b[^)]*")
_PART_OF_A_SCALE = re.compile(
    rf"(?:in|of|all|amounts|figures|us|dollars|euros|unaudited|{_WORD}|{_SHORT})s?\b|{MONEY}|[\W0]"
)


@lru_cache(maxsize=4096)
def stated_scales(text: str, *, prose: bool = False, exceptions: bool = False) -> tuple[int, ...]:
    """The powers of ten that a header (or some `prose`) states. Those after "except" are `exceptions`."""
    text = flatten(normalise(text))
    text = " ".join(_EXCEPT.findall(text)) if exceptions else _EXCEPT.sub("", text)
    powers = []
    for found in (_IN_PROSE if prose else _IN_HEADER).finditer(text):
        before = text[max(0, found.start() - 12) : found.start()]
        if found["after_in"] or found["bracketed"] or not _ends_in_a_figure(before, prose):
            unit = found[found.lastgroup or 0]
            powers.append(_OTHER_SPELLINGS.get(unit) or POWERS[unit])
    return tuple(dict.fromkeys(powers))


def label_scales(text: str) -> tuple[int, ...]:
    """The scales that a row's label or a column's header states, percent among them."""
    is_percent = _PERCENT.search(_EXCEPT.sub("", text.lower()))
    return stated_scales(text) or ((PERCENT,) if is_percent else ())


def is_only_a_scale(text: str) -> bool:
    """Whether a cell says nothing but a scale, as "(dollars in millions)" does and "Sales ($m)" does not."""
    return bool(stated_scales(text)) and not _PART_OF_A_SCALE.sub("", _EXCEPT.sub("", normalise(text)))


def scale_words(powers: tuple[int, ...]) -> str:
    """`in millions`, or nothing for no scale."""
    names = [_NAMES.get(power, f"units of {10**power:,}") for power in powers]
    return f"in {' or '.join(names)}" if names else ""


def _ends_in_a_figure(text: str, prose: bool) -> bool:
    return bool(_AFTER_A_FIGURE.search(text)) and (prose or not _AFTER_A_YEAR.search(text))
