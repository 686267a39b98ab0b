"""The values that beliefs hold: when two are equal, how one is shown, how one is copied."""

from __future__ import annotations

from copy import deepcopy
from decimal import Decimal
from fractions import Fraction
from math import isclose
from numbers import Real
from typing import Any

FLOAT_NOISE = 1e-13
MAX_DEPTH = 100  # of lists and dicts in one value: far above real data, and within what files can hold
MAX_SHOWN = 80
SCALARS = frozenset({int, float, str, bool, type(None)})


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
    """A value as reasons, proofs and transcripts show it: `12,345`, `1234.57`, `'text'`."""
    if isinstance(value, float):
        return f"{int(value):,}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, str) and len(value) > MAX_SHOWN:
        return repr(value[: MAX_SHOWN - 3] + "...")
    try:
        return f"{value:,}" if type(value) is int else repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits
        return f"{Decimal(value):.5e}" if type(value) is int else f"<{type(value).__name__}>"


def detach(value: Any, room: int = MAX_DEPTH) -> Any:
    """`value` with its lists, dicts and sets copied, so that later changes to them do not reach it."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if not room:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} deep, or contains itself; flatten it")
    if kind is dict:
        return {key: detach(item, room - 1) for key, item in value.items()}
    if kind is list or kind is tuple:
        return kind([item if type(item) in SCALARS else detach(item, room - 1) for item in value])
    return deepcopy(value) if isinstance(value, list | dict | set | bytearray) else value
