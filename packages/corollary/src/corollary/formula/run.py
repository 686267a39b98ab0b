"""Computing a formula, and comparing its result with a stated value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from decimal import Decimal
from typing import Any

from ..errors import FormulaError
from .functions import AGGREGATES, Items, as_float
from .program import PART, Instruction, read


def evaluate(formula: str, values: Mapping[str, object]) -> float:
    """Evaluate a formula in floats, reading each `{key}` from `values`.

    Raises `FormulaError` if the formula is not plain arithmetic or has no finite, real result.
    """
    program, keys, parts = read(formula)
    try:
        operands: list[float | Items] = []
        has_items = False
        for at, key in enumerate(keys):
            value = values.get(key)
            if (type(value) is float or type(value) is int) and not parts[at]:
                operands.append(float(value))
            else:
                operands.append(operand := _operand(key, parts[at], values))
                has_items = has_items or isinstance(operand, Items)
        return _run(program, operands, has_items)
    except (ArithmeticError, ValueError, TypeError) as error:
        raise FormulaError(f"cannot evaluate {formula!r}: {error}") from None


def reproduces(computed: float, value: object, *, rel_tol: float = 1e-6) -> bool:
    """Say whether `value` is a number (not a bool) that agrees with a formula's result."""
    try:
        return math.isclose(computed, as_float(value, "it"), rel_tol=rel_tol, abs_tol=1e-9)
    except (OverflowError, ValueError):  # an int beyond the range of floats, or no number
        return False


def is_rounded(value: object, exact: float) -> bool:
    """Whether `value` is `exact`, correctly rounded: 17.7 or 18 for 17.697, and 4,200 for 4,213.

    Zeros at the end of a whole number count as rounding only after two other digits, so 20 is not 17.697.
    """
    try:
        stated = as_float(value, "it")
    except (OverflowError, ValueError):
        return False
    if not math.isfinite(stated) or not math.isfinite(exact):
        return False
    digits = Decimal(repr(stated))
    last = len("".join(map(str, digits.as_tuple().digits)).rstrip("0"))
    place = min(digits.adjusted() - last + 1, max(0, digits.adjusted() - 1)) if stated else 0
    return bool(abs(stated - exact) <= 10.0**place / 2 + abs(exact) * 1e-13)


def _operand(key: str, path: str, values: Mapping[str, object]) -> float | Items:
    if key not in values:
        raise ValueError(f"{{{key}}} is not available")
    value = values[key]
    name = f"{{{key}}}"
    for step in PART.finditer(path):
        part = int(step[2]) if step[2] else step[step.lastindex or 0]
        value = _part(value, part, name)
        name += step[0]
    if isinstance(value, list | tuple | Set | Mapping):
        return Items(name, value)
    return as_float(value, name)


def _part(value: Any, part: str | int, name: str) -> Any:
    """One item or field of a value. Only data is read, never a property or a method."""
    named = _fields(value)
    if named is not None and not (isinstance(part, int) and isinstance(value, tuple)):
        for key in (part, str(part)):
            if key in named:
                return named[key]
        raise ValueError(
            f"{name} has no part {part!r}; it has {', '.join(map(str, list(named)[:12])) or 'none'}"
        )
    if not isinstance(value, list | tuple):
        raise ValueError(f"{name} holds a {type(value).__name__}, which has no part {part!r}")
    if isinstance(part, str):  # `{order}.lines.qty` is the quantity of each line
        return [_part(item, part, f"an item of {name}") for item in value]
    if not -len(value) <= part < len(value):
        raise ValueError(f"{name} has {len(value)} items, counted from 0, so there is no [{part}]")
    return value[part]


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    kind = type(value)
    if is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in fields(kind)}
    names = getattr(kind, "model_fields", None) or getattr(kind, "_fields", None)
    return None if names is None else {name: getattr(value, name) for name in names}


def _run(program: Sequence[Instruction], operands: list[float | Items], has_items: bool) -> float:
    stack: list[Any] = []
    unread = iter(operands)
    for instruction in program:
        result: Any
        if instruction is None:
            result = next(unread)
        elif isinstance(instruction, float):
            result = instruction
        elif instruction[1] == 2 and not has_items:
            right = stack.pop()
            result = instruction[0](stack.pop(), right)
        else:
            function, arity = instruction
            arguments = stack[-arity:]
            result = function(
                *(map(float, arguments) if has_items and function not in AGGREGATES else arguments)
            )
            del stack[-arity:]
        if not (has_items and isinstance(result, Items)) and not math.isfinite(result):
            raise ValueError(f"it reaches {result}, which is not finite")
        stack.append(result)
    return float(stack[0])
