"""The figures in a text, and the numbers that each of them states."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import cache, reduce
from itertools import accumulate, combinations, pairwise
from numbers import Real
from typing import NamedTuple

from .dates import MOMENT, PARTIAL_DATE
from .normalise import ALPHANUMERIC, LETTER, UNSPACED

# Nothing here divides, so with this context all arithmetic is exact, whatever the caller's context is.
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)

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
_EAST_ASIAN = {
    "千": 3,
    "万": 4,
    "萬": 4,
    "百万": 6,
    "千万": 7,
    "億": 8,
    "亿": 8,
    "十億": 9,
    "兆": 12,
    "万亿": 12,
}
#: The power of ten that each unit stands for.
POWERS = {
    **{unit: scales[-1] for unit, scales in _UNITS.items()},
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 5),
    **dict.fromkeys(("mln", "mio"), 6),
    **dict.fromkeys(("crore", "crores", "cr"), 7),
    **{"bln": 9, "trn": 12, "lakh crore": 12},
    **_EAST_ASIAN,
}
# These also stand for metres, tonnes and the like. The first three scale a figure that they touch, and
# all of them scale an amount of money.
_SHORT_UNITS = ("k", "m", "b", "t", "mm", "cr")
# Longer runs of groups are a row of figures, which is split into single groups only.
_MAX_GROUPS = 8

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
#: A currency's sign or code.
MONEY = rf"[a-z]{{0,3}}[{_SYMBOLS}]|{_CURRENCY_CODES}"

_POINT_DECIMAL = "|".join(
    [
        r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?",  # 1,234.56
        r"[1-9]\d?(?:,\d\d){1,7},\d{3}(?:\.\d+)?",  # 12,34,567
    ]
)
_COMMA_DECIMAL = "|".join(
    [
        r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+(?!\.?\d)|(?:\.\d{3}){2,})",  # 1.234,56 and 1.234.567
        r"[1-9]\d{0,2}(?:(?:[ \u2009]\d{3})+|(?:'\d{3})+),\d+",  # 1 234,56
        r"(?<!\w,)(?:\d+,\d\d?|0,\d+)(?![,.]\d|,\w)",  # 12,5 but not the list 1,2,3
    ]
)
_PLAIN = "|".join(
    [
        r"[1-9]\d{0,2}(?:(?:[ \u2009]\d{3})+|(?:'\d{3})+)(?:\.\d+)?",  # 1 234 567 and 1'234'567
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
_OPENING = re.compile(rf"(?P<currency>{_CURRENCY})?\(\s?$")
_CLOSING = re.compile(rf"\s?[{_SYMBOLS}]?\)")
_MONEY_AFTER = re.compile(rf"\s?(?:[{_SYMBOLS}]|(?:{_CURRENCY_CODES}|euros?|dollars?|pounds?)\b)")
# "Plus or minus 5" and "10 minus 5" give 5 no sign.
_MINUS = re.compile(r"(?<!\bor\s)(?<![\d%/]\s)(?<![/-])\bminus\s$|△\s?$")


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
    #: The span with the sign, currency, brackets and unit.
    reach: tuple[int, int] = (0, 0)
    #: The power of ten that the unit surely stands for, or 0.
    power: int = 0
    #: "accounting" for `$(1.2)` and `(1.2)%`, which can only be negatives, and "plain" for `(1.2)`.
    brackets: str = ""
    #: The figures that the same digits are if they are not one: 525 and 742, of `525 742`.
    parts: tuple[Figure, ...] = ()
    is_part: bool = False
    #: Whether this is only a term of a longer figure, as 2000万 is of 1億2000万.
    fragment: bool = False

    @property
    def scales(self) -> tuple[int, ...]:
        """The powers of ten by which the figure may be multiplied."""
        if self.in_date or self.ordinal or (self.is_part and not self.unit):
            return (0,)
        return _UNITS.get(self.unit) or (*_ANY_SCALE, POWERS.get(self.unit, 0))

    def stated(self, sizes: Sequence[Decimal], scales: Sequence[int] = ()) -> list[tuple[int, int]]:
        """The slices of `sizes` (unsigned, ascending) that round to the figure at one of some scales."""
        half = Decimal((0, (5,), int(self.amount.as_tuple().exponent) - 1))
        low, high = EXACT.subtract(self.amount, half), EXACT.add(self.amount, half)
        if self.amount:
            bounds = [
                (low.scaleb(scale, EXACT), high.scaleb(scale, EXACT)) for scale in scales or self.scales
            ]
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
    terms: list[Figure] = []
    for figure in _scan(text):
        if terms and not (figure.start == terms[-1].reach[1] and figure.power < terms[-1].power):
            yield from _summed(terms, text)
            terms = []
        if terms or figure.unit in _EAST_ASIAN:
            terms.append(figure)
        else:
            yield figure
    yield from _summed(terms, text)


def _summed(terms: list[Figure], text: str) -> list[Figure]:
    """The one figure that terms such as 1億 and 2000万 add up to, and then the terms."""
    if len(terms) < 2:
        return terms
    first, last = terms[0], terms[-1]
    amounts = (term.amount.scaleb(term.power - last.power, EXACT) for term in terms)
    whole = last._replace(
        start=first.start,
        written=text[first.start : last.reach[1]],
        amount=reduce(EXACT.add, amounts),
        sign=first.sign,
        reach=(first.reach[0], last.reach[1]),
    )
    return [whole, *(term._replace(fragment=True) for term in terms)]


def _scan(text: str) -> Iterator[Figure]:
    for match in _scanner().finditer(text):
        if match["date"]:
            for part in re.finditer(r"\d+", match["date"]):
                span = match.start() + part.start(), match.start() + part.end()
                yield Figure(*span, part[0], Decimal(part[0]), in_date=True, reach=span)
        elif match["figure"]:
            figure = _figure(match, text)
            parts = _parts(figure, text) if match["point"] or match["plain"] else ()
            yield figure._replace(parts=parts) if parts else figure


def _figure(match: re.Match[str], text: str) -> Figure:
    (start, end), (first, last) = match.span("figure"), match.span()
    sign, unit = match["sign"] or match["inner_sign"] or "", " ".join((match["unit"] or "").split())
    currency, brackets = bool(match["currency"]), ""
    opening = _OPENING.search(text, max(0, first - 8), first)
    closes_early = ")" in text[end:last]
    if opening and (closes_early or (closing := _CLOSING.match(text, last))):
        currency = currency or bool(opening["currency"])
        brackets = "accounting" if opening["currency"] or closes_early else "plain"
        first, last = opening.start(), last if closes_early or not closing else closing.end()
    if not sign and (minus := _MINUS.search(text, max(0, first - 10), first)):
        sign, first = "-", minus.start()
    power = POWERS.get(unit, 0)
    is_money = currency or _MONEY_AFTER.match(text, last)
    if unit in _SHORT_UNITS and not is_money and (unit not in _SHORT_UNITS[:3] or text[end] != unit):
        power = 0
    return Figure(
        start,
        end,
        written=text[start : match.end()],
        amount=_figure_amount(match),
        sign=sign,
        unit=unit,
        currency=currency,
        ordinal=bool(match["ordinal"]),
        reach=(first, last),
        power=power,
        brackets=brackets,
    )


def _parts(figure: Figure, text: str) -> tuple[Figure, ...]:
    """The figures that grouped digits may also be: neighbours in a row, or fields of a line of CSV."""
    digits = text[figure.start : figure.end]
    before, after = text[max(0, figure.start - 2) : figure.start], text[figure.end : figure.end + 2]
    if "," in digits and (re.fullmatch(r'[\w"],', before) or re.fullmatch(r',[\w"]', after)):
        mark = ","
    elif " " in digits[2:] and digits[1] != " ":  # `1 500` is far more often one figure than two
        mark = " "
    else:
        return ()
    groups = digits.split(mark)
    starts = list(accumulate((len(group) + 1 for group in groups), initial=figure.start))
    # No figure starts with a zero, so `200 000` is not cut.
    cuts = [index for index, group in enumerate([*groups, ""]) if not group.startswith("0")]
    parts = []
    for first, stop in (
        combinations(cuts, 2) if mark == " " and len(groups) <= _MAX_GROUPS else pairwise(cuts)
    ):
        start, end = starts[first], starts[stop] - 1
        amount = parse_number(text[start:end])
        if amount is not None and (start, end) != (figure.start, figure.end):
            sign = "" if first else figure.sign
            part = Figure(start, end, text[start:end], amount, sign, reach=(start, end), is_part=True)
            parts.append(part._replace(unit=figure.unit, power=figure.power) if end == figure.end else part)
    return tuple(parts)


def as_number(value: object) -> Decimal | None:
    """Return a finite int, float or `Decimal` as the decimal it prints as, and `None` for the rest."""
    if type(value).__module__ == "numpy" and isinstance(value, Real):
        value = Decimal(str(value))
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
        return Decimal(hundredths).scaleb(-2, EXACT)
    amount = Decimal(1) if match["power"] else _amount(match)
    return amount.scaleb(int(match["power"] or match["times"] or 0), EXACT)


def _amount(match: re.Match[str]) -> Decimal:
    if match["comma"]:
        return Decimal(re.sub("[. \u2009']", "", match["comma"]).replace(",", "."))
    return Decimal(re.sub("[, \u2009']", "", match["point"] or match["plain"]))


@cache  # compiled on first use: it takes longer than the rest of the import
def _scanner() -> re.Pattern[str]:
    units = "|".join(sorted(POWERS, key=len, reverse=True)).replace(" ", r"\s")
    unit = rf"(?!mm?[23])(?:{units})(?:(?<=[%{UNSPACED}])|(?!{LETTER}))"  # m² is an area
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
