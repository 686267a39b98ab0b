"""Numbers, dates and other values, written as a reader writes them."""

from __future__ import annotations

import reprlib
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from math import isfinite
from typing import Any

# A float keeps any decimal of this many digits. One that needs more is the result of arithmetic.
_TYPED_DIGITS = 15
_COMPUTED_DIGITS = 10
# Beyond this many places on either side of the point, a number is written with an exponent.
_MAX_PLACES = 21


def number_text(number: int | float | Decimal, *, grouped: bool = True, exact: bool = False) -> str:
    """`154,320.75`, with every digit that was typed.

    Unless `exact`, a float that arithmetic gave endless digits is cut to ten, but never before its cents.
    """
    if isinstance(number, float):
        if not isfinite(number):
            return repr(float(number))
        decimal = Decimal(repr(float(number) + 0.0))
        if not exact and len(decimal.as_tuple().digits) > _TYPED_DIGITS:
            digits = min(17, max(_COMPUTED_DIGITS, decimal.adjusted() + 3))
            decimal = Decimal(f"{number:.{digits}g}")
        if number.is_integer() and abs(number) < 1e15:
            decimal = Decimal(int(number))
        number = decimal
    elif isinstance(number, int):
        if number.bit_length() < 256:
            return f"{number:,}" if grouped else f"{number:d}"
        return f"{Decimal(number):.5e}"
    if not number.is_finite() or abs(number.adjusted()) > _MAX_PLACES:
        return str(number).lower()
    return f"{number:,f}" if grouped else f"{number:f}"


def moment_text(moment: date | time | timedelta) -> str:
    """`2026-03-02`, `2026-03-02 14:30`, `14:30` or `2 days, 3:00:00`."""
    if isinstance(moment, datetime | time):
        precision = "auto" if moment.second or moment.microsecond else "minutes"
        return moment.isoformat(timespec=precision).replace("T", " ")
    return str(moment)


class Readable(reprlib.Repr):
    """A bounded `repr` that keeps the order of dicts, and writes Decimals, dates and NumPy numbers plainly.

    Digits are not grouped here, since commas already part the items of a collection.
    """

    def __init__(self, *, items: int, characters: int, depth: int = 6) -> None:
        super().__init__()
        self.maxlevel = depth
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdict = items
        self.maxstring = self.maxother = self.maxlong = characters

    def repr1(self, x: Any, level: int) -> str:
        """One value, with `level` more levels of nesting allowed."""
        if isinstance(x, Decimal):
            return number_text(x, grouped=False)
        if type(x).__module__.partition(".")[0] in ("numpy", "pandas") and (text := self._table(x, level)):
            return text
        if isinstance(x, date | time | timedelta):
            return moment_text(x)
        if isinstance(x, Fraction):
            return str(x)
        if type(x).__module__ == "numpy" and getattr(x, "shape", None) == ():
            return str(x)
        return super().repr1(x, level)

    def _table(self, x: Any, level: int) -> str | None:
        """An array, series or frame on one line, where its own `repr` takes many."""
        kind, shape = type(x).__name__, getattr(x, "shape", None)
        if not isinstance(shape, tuple) or not shape:
            return "NaT" if kind == "NaTType" else None
        if kind == "DataFrame":
            return f"<DataFrame of {shape[0]} rows: {self.repr1(list(x.columns), level)[1:-1]}>"
        return self.repr1(list(islice(x, self.maxlist + 1)), level)

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """In the dict's own order, which reprlib would sort."""
        shown = islice(x.items(), self.maxdict if level > 0 else 0)
        items = [f"{self.repr1(key, level - 1)}: {self.repr1(value, level - 1)}" for key, value in shown]
        return f"{{{', '.join(items + ['...'] * (len(x) > len(items)))}}}"
