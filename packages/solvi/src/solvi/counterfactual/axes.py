"""The values that one given fact may be changed to. A position stands for a value on its axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from ..declare.typed import alternatives
from ..support.wording import show

REACH = 2**40  # an open range ends this many times the present value away
FIRST_STEP = Fraction(1, 1024)  # of the present value, where there is no next number
PRECISION = Fraction(1, 10**12)  # of a boundary between such numbers, relative to their size
MOMENT = Fraction(1, 1000)  # the precision of a boundary in time, in seconds
EVERY_VALUE = 400  # a range of at most this many whole steps (the days of a year) is tried in full
GRID = 32  # a larger one is also tried at this many even steps
DAYS_A_UNIT = 30  # moving a date this far costs as much as doubling a number


class NoAxis(Exception):
    """Why a fact cannot be varied."""


class Choice:
    """A fact that takes each of some values. A position is an index into them."""

    def __init__(self, fact: str, now: Any, values: Iterable[Any]) -> None:
        self.fact, self.now = fact, now
        self.values = [value for value in values if value != now]

    def value(self, position: Fraction) -> Any:
        """The value at a position."""
        return self.values[int(position)]

    def positions(self) -> list[Fraction]:
        """All that is tried."""
        return [Fraction(index) for index in range(len(self.values))]


class Scale:
    """A number or date that moves both ways within a range. A position is the number, or a time from now."""

    def __init__(self, fact: str, now: Any, lo: Any = None, hi: Any = None) -> None:
        self.fact, self.now = fact, now
        self.whole = isinstance(now, Integral | date) and not isinstance(now, datetime)
        self.value: Callable[[Fraction], Any]
        place, self.value, (least, most) = _placing(now)
        try:
            self.low = least if lo in (None, -math.inf) else place(lo)
            self.high = most if hi in (None, math.inf) else place(hi)
        except (TypeError, ValueError, AttributeError):
            raise ValueError(f"the range {lo, hi} does not fit {fact}, which is {show(now)}") from None
        if lo is not None and hi is not None and self.low > self.high:
            raise ValueError(f"the range {lo, hi} of {fact} is empty; give it as (lowest, highest)")
        if self.whole:
            self.low, self.high = Fraction(math.ceil(self.low)), Fraction(math.floor(self.high))
        self.present = place(now)
        self.origin = min(max(self.present, self.low), self.high)
        self._size = abs(self.present) or Fraction(1)
        self._step = Fraction(1) if self.whole or isinstance(now, date) else self._size * FIRST_STEP
        self.ways = {way: self._steps(way, end is not None) for way, end in ((-1, lo), (1, hi))}

    def positions(self) -> list[Fraction]:
        """All that is tried before bisection."""
        return [p for p in (*self.ways[-1], *self.ways[1][1:]) if p != self.present]

    def between(self, a: Fraction, b: Fraction) -> Fraction | None:
        """The middle of two positions, or None if they are as close as positions get."""
        if self.whole:
            return Fraction((a + b) // 2) if abs(a - b) > 1 else None
        finest = MOMENT if isinstance(self.now, datetime) else PRECISION * max(abs(a), abs(b), self._step)
        return (a + b) / 2 if abs(a - b) > finest else None

    def _steps(self, way: int, limited: bool) -> list[Fraction]:
        """The origin, then positions ever further from it, up to the end of the range."""
        span = self.high - self.origin if way > 0 else self.origin - self.low
        distances, step = {Fraction(0), span}, self._step
        while step < span:
            distances.add(step)
            step *= 2
        if limited and self.whole and span <= EVERY_VALUE:
            distances.update(map(Fraction, range(int(span))))
        elif limited:
            even = (span * n / GRID for n in range(GRID))
            distances.update(Fraction(int(d)) if self.whole else d for d in even)
        return [self.origin + way * distance for distance in sorted(distances) if distance >= 0]


Axis = Choice | Scale


def axis_for(fact: str, now: Any, annotations: Sequence[Any], domain: Any) -> Axis:
    """How to vary a fact: by its `domain` if it has one, else by its annotations or its value."""
    if isinstance(domain, tuple) and len(domain) == 2 and any(map(_is_ordered, domain)):
        if type(now) is int and float in map(type, domain) and int not in annotations:
            now = float(now)
        if not _is_ordered(now):
            raise NoAxis(f"{show(now)} has no place in a range; list its values in domains")
        return Scale(fact, now, *domain)
    if domain is not None:
        if isinstance(domain, str) or not isinstance(domain, Iterable):
            raise ValueError(f"the domain of {fact} must be a list of values or (lo, hi), not {show(domain)}")
        return Choice(fact, now, domain)
    for annotation in (*annotations, type(now)):
        if values := _all_values(annotation):
            return Choice(fact, now, values)
    if _is_ordered(now):
        return Scale(fact, now)
    raise NoAxis(f"no values are known for {show(now)}; list them in domains")


def cost(now: Any, to: Any) -> float:
    """The size of a change: relative for numbers, in units of 30 days for dates, else 1."""
    if _is_ordered(now) and _is_ordered(to):
        with suppress(TypeError):  # a date against a number
            if isinstance(now, date):
                return float(abs(to - now) / timedelta(days=DAYS_A_UNIT))
            return float(abs(_exact(to) - _exact(now)) / (abs(_exact(now)) or 1))
    return 1.0


def roundest(a: Fraction, b: Fraction) -> Fraction:
    """The number with the fewest decimal digits from `a` to `b`."""
    low, high = sorted((a, b))
    unit = Fraction(10 ** len(str(int(max(-low, high)))))
    while math.ceil(low / unit) * unit > high:
        unit /= 10
    return math.ceil(low / unit) * unit


def _is_ordered(value: Any) -> bool:
    if isinstance(value, bool | Enum):
        return False
    return isinstance(value, date | Integral) or (isinstance(value, Real | Decimal) and math.isfinite(value))


def _all_values(annotation: Any) -> list[Any]:
    """Every value but None of a bool, Enum or Literal type, or a union of those; none for another type."""
    values: list[Any] = []
    for kind in alternatives(annotation):
        if get_origin(kind) is Literal:
            values += get_args(kind)
        elif kind is bool:
            values += [False, True]
        elif get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Enum):
            values += kind
        elif kind is not type(None):
            return []
    return values


def _exact(number: Any) -> Fraction:
    """A number as it is written: 0.1 is a tenth."""
    if not isinstance(number, Real | Decimal):
        raise TypeError(f"{show(number)} is not a number")
    return Fraction(int(number)) if isinstance(number, Integral) else Fraction(str(number))


def _placing(
    now: Any,
) -> tuple[Callable[[Any], Fraction], Callable[[Fraction], Any], tuple[Fraction, Fraction]]:
    """For values like `now`: from value to position, from position to value, and the widest range."""
    if isinstance(now, date):
        start, unit, first, last = now, timedelta(days=1), date.min, date.max
        if isinstance(now, datetime):
            start, unit = now.replace(microsecond=0), timedelta(seconds=1)
            first, last = now.replace(2, 1, 1), now.replace(9998, 12, 31)

        def place(value: Any) -> Fraction:
            return Fraction((value - start) // timedelta.resolution, unit // timedelta.resolution)

        return place, lambda position: start + unit * float(position), (place(first), place(last))

    def number(position: Fraction) -> Any:
        if isinstance(now, Decimal):
            return Decimal(position.numerator) / position.denominator
        return int(position) if isinstance(now, Integral) else type(now)(position)

    far = max(abs(_exact(now)), Fraction(1)) * REACH
    if isinstance(now, float):
        far = min(far, _exact(math.nextafter(math.inf, 0)))
    return _exact, number, (Fraction(0) if now >= 0 else -far, far)
