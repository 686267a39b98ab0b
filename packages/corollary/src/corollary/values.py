"""The values that beliefs hold: when two are equal, how one is shown, how one is copied."""

from __future__ import annotations

import sys
from copy import deepcopy
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from math import isclose
from numbers import Real
from typing import Any

from tracecore.support import Readable, number_text

FLOAT_NOISE = 1e-13
MAX_DEPTH = 100  # of lists and dicts in one value: far above real data, and within what files can hold
MAX_SHOWN = 80
SCALARS = frozenset({int, float, str, bool, type(None)})
_DECIMALS = float, Decimal
_UNCHANGING = SCALARS | {bytes, Decimal, Fraction, date, datetime, timedelta}

_whole = Readable(items=sys.maxsize, characters=sys.maxsize, depth=MAX_DEPTH)


def values_equal(a: Any, b: Any) -> bool:
    """Whether two values are the same belief: exact for ints, up to float noise for other numbers.

    NaN equals NaN, a list equals a tuple with equal items, and no comparison raises.
    """
    kind = type(a)
    if kind is type(b) and (kind is int or kind is str):
        return a == b  # type: ignore[no-any-return]
    try:
        return _equal(a, b)
    except Exception:
        return False


def _equal(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(a, float) and isinstance(b, float):
        return isclose(a, b, rel_tol=FLOAT_NOISE) or (a != a and b != b)
    if isinstance(a, Real | Decimal) and isinstance(b, Real | Decimal):
        return _numbers_equal(a, b)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_equal, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_equal(item, b[key]) for key, item in a.items())
    if type(a) is type(b) and _by_identity(a) and not isinstance(a, Enum):  # a base holds a copy
        return bool(state := _state_of(a)) and _equal(state, _state_of(b))
    same = a == b
    if getattr(same, "shape", ()):  # arrays compare item by item
        return getattr(a, "shape", None) == getattr(b, "shape", None) and bool(same.all())
    return bool(same)


def _numbers_equal(a: Any, b: Any) -> bool:
    if a == b or (a != a and b != b):
        return True
    # Fractions keep numbers that are too large or too small for a float apart.
    x, y = (Fraction(n if isinstance(n, int | Decimal | Fraction) else float(n)) for n in (a, b))
    return abs(x - y) <= Fraction(FLOAT_NOISE) * max(abs(x), abs(y))


def format_value(value: Any) -> str:
    """A value as reasons, proofs and transcripts show it: `12,345`, `1,234.56`, `2026-03-02`, `'text'`."""
    kind = type(value)
    if kind is str:
        return repr(value if len(value) <= MAX_SHOWN else value[: MAX_SHOWN - 3] + "...")
    if kind is int or isinstance(value, _DECIMALS):
        return number_text(value)
    return plain(value)


def plain(value: Any) -> str:
    """A value in full and without grouped digits, as it is shown among others."""
    try:
        return _whole.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits
        return f"<{type(value).__name__}>"


def contrast(first: Any, second: Any) -> tuple[str, str]:
    """Two values as `format_value` shows them, or in full if they would look alike."""
    texts = format_value(first), format_value(second)
    if texts[0] != texts[1]:
        return texts
    if isinstance(first, float) and isinstance(second, float):
        return number_text(first, exact=True), number_text(second, exact=True)
    return repr(first), repr(second)


class TooDeep(ValueError):
    """A value is nested too deeply to be kept."""


def detach(value: Any, room: int = MAX_DEPTH) -> Any:
    """A copy of `value` that later changes to it do not reach. What cannot be copied is given as it is."""
    kind = type(value)
    if kind in _UNCHANGING:
        return value
    if not room:
        raise TooDeep(f"a value is nested more than {MAX_DEPTH} deep, or contains itself; flatten it")
    if kind is dict:
        return {key: detach(item, room - 1) for key, item in value.items()}
    if kind is list or kind is tuple:
        return kind([item if type(item) in SCALARS else detach(item, room - 1) for item in value])
    try:
        # An object with no state of its own stands for its identity, which a copy would lose.
        return value if _by_identity(value) and not _state_of(value) else deepcopy(value)
    except Exception:  # such as a connection or a lock
        return value


def _by_identity(value: Any) -> bool:
    return vars(object)["__eq__"] is type(value).__eq__ and not callable(value)


def _state_of(value: Any) -> Any:
    """The attributes of an object, in `__dict__` or in slots, as copying sees them."""
    return value.__reduce_ex__(4)[2]
