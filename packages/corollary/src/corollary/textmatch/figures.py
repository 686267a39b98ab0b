"""The figures in a text, and the numbers that each of them states."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import cache
from typing import NamedTuple

from .dates import MOMENT, PARTIAL_DATE
from .normalise import ALPHANUMERIC, LETTER, UNSPACED

# Nothing here divides, so with this context all arithmetic is exact, whatever the caller's context is.
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)

# Each unit, with the powers of ten by which it may scale its figure.
_UNITS = {
    unit: scales
    for units, scales in {
        "k,thousand,thousands": (0, 3),
        "m,mm,mn,million,millions": (0, 3, 6),
        "b,bn,billion,billions": (0, 3, 6, 9),
        "t,tn,trillion,trillions": (0, 3, 6, 9, 12),
        "%,percent,per cent,per-cent,pct,percentage points,percentage point,pp,pts": (0, -2),
        "bps,basis points,basis point": (0, -4),
    }.items()
    for unit in units.split(",")
}
_ANY_SCALE = (0, 3, 6, 9, 12, -2)

_WORDS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
)  # fmt: skip
_CURRENCY_CODES = (
    "aed|ars|aud|bdt|bgn|brl|btc|cad|chf|clp|cnh|cny|cop|czk|dkk|egp|eur|gbp|ghs|hkd|huf|idr|ils|inr|isk|jpy|"
    "kes|krw|kwd|kzt|lkr|mxn|myr|ngn|nok|ntd|nzd|pen|php|pkr|pln|qar|rmb|ron|rub|sar|sek|sgd|thb|try|twd|uah|"
    "usd|vnd|zar|kr|rm|rp|rs"
)
_SYMBOLS = r"$¢£¥฿\u20a0-\u20c0"
_CURRENCY = rf"(?<!\d)(?:(?<!{LETTER})(?:[a-z]{{1,3}}[{_SYMBOLS}]|{_CURRENCY_CODES})|[{_SYMBOLS}])\s?"

_POINT_DECIMAL = "|".join(
    [
        r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?",  # 1,234.56
        r"[1-9]\d?(?:,\d\d){1,7},\d{3}(?:\.\d+)?",  # 12,34,567
    ]
)
_COMMA_DECIMAL = "|".join(
    [
        r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+(?!\.?\d)|(?:\.\d{3}){2,})",  # 1.234,56 and 1.234.567
        r"[1-9]\d{0,2}(?:(?: \d{3})+|(?:'\d{3})+),\d+",  # 1 234,56
        r"(?<!\w,)(?:\d+,\d\d?|0,\d+)(?![,.]\d|,\w)",  # 12,5 but not the list 1,2,3
    ]
)
_PLAIN = "|".join(
    [
        r"[1-9]\d{0,2}(?:(?: \d{3})+|(?:'\d{3})+)(?:\.\d+)?",  # 1 234 567 and 1'234'567
        r"(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[+-]?\d{1,3})?(?!\.\d)",  # 1.5, .5 and 1e3
    ]
)
_NUMERAL = rf"(?:(?P<point>{_POINT_DECIMAL})|(?P<comma>{_COMMA_DECIMAL})|(?P<plain>{_PLAIN}))(?!\d)"
_POWER = r"10\^(?P<{}>[+-]?\d{{1,3}})(?!\d)"
# A dash that follows a word, or a number and its unit, is a hyphen or a range.
_SIGN = (
    rf"(?<!{ALPHANUMERIC})(?<![%)\]{_SYMBOLS}+-])(?<!\+/)"
    rf"(?<!{ALPHANUMERIC}[.°'\"′])(?<!\d[{UNSPACED}])(?P<sign>[+-])"
)


class Figure(NamedTuple):
    """A number as a text writes it."""

    start: int
    end: int
    written: str
    #: Unsigned. Its exponent is the place of the last digit written.
    amount: Decimal
    sign: str = ""
    unit: str = ""
    currency: bool = False
    ordinal: bool = False
    in_date: bool = False

    @property
    def scales(self) -> tuple[int, ...]:
        """The powers of ten by which the figure may be multiplied."""
        return (0,) if self.in_date or self.ordinal else _UNITS.get(self.unit, _ANY_SCALE)

    @property
    def readings(self) -> list[Decimal]:
        """The figure at face value and at each scale that its unit names."""
        return [self.amount.scaleb(scale, _EXACT) for scale in _UNITS.get(self.unit, (0,))]

    def stated(self, sizes: Sequence[Decimal]) -> list[tuple[int, int]]:
        """The slices of `sizes` (unsigned, ascending) that round to the figure at one of its scales."""
        half = Decimal((0, (5,), int(self.amount.as_tuple().exponent) - 1))
        low, high = _EXACT.subtract(self.amount, half), _EXACT.add(self.amount, half)
        if self.amount:
            bounds = [(low.scaleb(scale, _EXACT), high.scaleb(scale, _EXACT)) for scale in self.scales]
            slices = [(bisect_left(sizes, least), bisect_right(sizes, most)) for least, most in bounds]
        else:
            slices = [(0, bisect_left(sizes, half))]
        return [(start, stop) for start, stop in slices if start < stop]


def state_all(figures: Sequence[Figure], numbers: Sequence[Decimal]) -> bool:
    """Say whether each number is stated by some figure that does not have the opposite sign."""
    for opposite, negative in (("-", False), ("+", True)):
        sizes = sorted(number.copy_abs() for number in numbers if (number < 0) == negative)
        usable = [figure for figure in figures if sizes and (figure.sign != opposite or not figure.amount)]
        covered = 0
        for start, stop in sorted(piece for figure in usable for piece in figure.stated(sizes)):
            if start <= covered:
                covered = max(covered, stop)
        if covered < len(sizes):
            return False
    return True


def find_figures(text: str) -> Iterator[Figure]:
    """Find the figures of a normalised text, the words zero to twenty among them."""
    for match in _scanner().finditer(text):
        if match["date"]:
            for part in re.finditer(r"\d+", match["date"]):
                start = match.start() + part.start()
                yield Figure(start, start + len(part[0]), part[0], Decimal(part[0]), in_date=True)
        elif match["figure"]:
            yield Figure(
                *match.span("figure"),
                written=text[match.start("figure") : match.end()],
                amount=_figure_amount(match),
                sign=match["sign"] or match["inner_sign"] or "",
                unit=" ".join((match["unit"] or "").split()),
                currency=bool(match["currency"]),
                ordinal=bool(match["ordinal"]),
            )


def as_number(value: object) -> Decimal | None:
    """Return a finite int, float or `Decimal` as the decimal it prints as, and `None` for the rest."""
    if isinstance(value, bool) or not isinstance(value, (int, float, Decimal)):
        return None
    number = Decimal(repr(float(value))) if isinstance(value, float) else Decimal(value)
    return number if number.is_finite() else None


def parse_number(text: str) -> Decimal | None:
    """Return the number that a normalised text consists of, if it is nothing but one."""
    match = re.fullmatch(rf"([+-]?){_NUMERAL}", text)
    if match is None:
        return None
    return _amount(match).copy_negate() if match[1] == "-" else _amount(match)


def _figure_amount(match: re.Match[str]) -> Decimal:
    if match["word"]:
        return Decimal(_WORDS.index(match["word"]))
    if match["over"]:
        hundredths = 100 * int(match["whole"] or 0) + round(100 * int(match["over"]) / int(match["under"]))
        return Decimal(hundredths).scaleb(-2, _EXACT)
    amount = Decimal(1) if match["power"] else _amount(match)
    return amount.scaleb(int(match["power"] or match["times"] or 0), _EXACT)


def _amount(match: re.Match[str]) -> Decimal:
    if match["comma"]:
        return Decimal(re.sub("[. ']", "", match["comma"]).replace(",", "."))
    return Decimal(re.sub("[, ']", "", match["point"] or match["plain"]))


@cache  # compiled on first use: it takes longer than the rest of the import
def _scanner() -> re.Pattern[str]:
    units = "|".join(sorted(_UNITS, key=len, reverse=True)).replace(" ", r"\s")
    unit = rf"(?!mm?[23])(?:{units})(?:(?<=%)|(?!{LETTER}))"  # m² is an area
    before_unit = r"(?:\s?|(?:\)\s?|-)(?=%|bn|[a-z]{3}))"  # as in "$(1.2) million" and "a 5-percent rise"
    word, digit = "|".join(_WORDS), "|".join(_WORDS[1:10])
    tens = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
    longer_number = (
        rf"(?:(?:{word})[\s-])?hundred(?:\s(?:and\s)?(?:(?:{tens})[\s-])?(?:{word}))?"
        rf"|(?:{tens})[\s-](?:{digit})"
        rf"|(?:{tens})-(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)"
        rf"|(?:{word})\spoint(?:\s(?:zero|{digit}))+"
    )
    figure = [
        r"(?:(?P<whole>\d{1,3})\s)?(?P<over>\d)⁄(?P<under>[1-9]\d?)(?!\d)",  # 1½
        _POWER.format("power"),
        rf"{_NUMERAL}(?:\s?[x×*·⋅]\s?{_POWER.format('times')})?",
        rf"(?<!{ALPHANUMERIC})(?P<word>{word})(?!{ALPHANUMERIC})",
    ]
    alternatives = [
        rf"(?P<date>{MOMENT}|(?:{PARTIAL_DATE})(?![.,']?\d| \d{{3}}(?!\d)|{before_unit}{unit}))",
        rf"(?<!{LETTER})(?:{longer_number})(?!{ALPHANUMERIC})",  # twenty-five is neither 20 nor 5
        rf"(?:{_SIGN})?(?:(?P<currency>{_CURRENCY})(?P<inner_sign>[+-])?)?"
        rf"(?P<figure>{'|'.join(figure)})"
        rf"(?:{before_unit}(?P<unit>{unit})(?:(?<=ion)\d\d?)?|(?P<ordinal>st|nd|rd|th)(?!{LETTER}))?",
        r"(?<=\d)(?<!\b0)(?:x|h|ft)(?=\d)",  # what joins the figures of 1920x1080 and 1h30 is no name
        rf"(?<!{LETTER}){LETTER}+_*\d(?:_*{ALPHANUMERIC})*(?:\.\d+)*",  # a name such as Q5 or v1.2
        r"(?<=\d)\^[+-]?\d+",  # an exponent, or a footnote's mark
        r"\d+(?:\.\d+)*",  # a version such as 1.2.3
    ]
    return re.compile("|".join(alternatives))
