"""The functions that a formula may call."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from types import MappingProxyType
from typing import Any

MAX_EXPONENT = 64


@dataclass(frozen=True)
class Items:
    """A list or a dict that a formula read. It has no arithmetic, and only some functions take it."""

    name: str
    items: Collection[Any]

    def __float__(self) -> float:
        raise ValueError(
            f"{self.name} is non-numeric: it holds several items; use sum, mean, len or one part"
        )


def as_float(value: object, name: str) -> float:
    """A number as a float. `name` says where it came from, for the error."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise ValueError(f"{name} is non-numeric: it holds a {type(value).__name__}, not a number")
    return float(value)


def power(base: float, exponent: float) -> float:
    """`base ** exponent`, for an exponent that keeps the work small."""
    if abs(exponent) > MAX_EXPONENT:
        raise ValueError(f"the exponent {exponent:g} is beyond the limit of {MAX_EXPONENT}")
    return math.pow(base, exponent)


def _round(number: float, digits: float = 0.0) -> float:
    if digits != int(digits):
        raise ValueError(f"round needs a whole number of digits, not {digits}")
    return round(number, int(digits))


def _numbers(arguments: tuple[Any, ...]) -> list[float]:
    """The arguments of `sum` and its like: several numbers, or lists of them."""
    numbers = []
    for argument in arguments:
        if isinstance(argument, Items | list | tuple):
            name, items = (
                (argument.name, argument.items) if isinstance(argument, Items) else ("a list", argument)
            )
            values = items.values() if isinstance(items, Mapping) else items
            numbers += [as_float(item, f"an item of {name}") for item in values]
        elif len(arguments) == 1:
            raise ValueError("a list or several numbers are needed, not one number")
        else:
            numbers.append(argument)
    if not all(map(math.isfinite, numbers)):
        raise ValueError("an item is not finite")
    return numbers


def _mean(*arguments: Any) -> float:
    if not (numbers := _numbers(arguments)):
        raise ValueError("an empty list has no mean")
    return math.fsum(numbers) / len(numbers)


def _length(argument: Any) -> float:
    if not isinstance(argument, Items):
        raise ValueError("len needs a list or a dict")
    return float(len(argument.items))


#: The functions that a formula may call.
FUNCTIONS: Mapping[str, Callable[..., float]] = MappingProxyType(
    {
        "abs": abs,
        "min": lambda *arguments: min(_numbers(arguments)),
        "max": lambda *arguments: max(_numbers(arguments)),
        "round": _round,
        "sqrt": math.sqrt,
        "log": math.log,
        "exp": math.exp,
        "sum": lambda *arguments: math.fsum(_numbers(arguments)),
        "mean": _mean,
        "len": _length,
    }
)
#: Those of them that take lists.
AGGREGATES = frozenset(FUNCTIONS[name] for name in ("min", "max", "sum", "mean", "len"))
