"""What can be told from a formula without its values: its literals, and the scale of its result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import reduce

from .functions import FUNCTIONS, power
from .program import Instructions, read

Scales = frozenset[int]
_UNSCALED: Scales = frozenset({0})
_POWERS_OF_TEN = {10.0**power: power for power in (-3, -2, *range(2, 13))}
_RESCALING = (operator.mul, operator.truediv, operator.floordiv)
_LOSING_SCALE = (power, *(FUNCTIONS[name] for name in ("sqrt", "log", "exp", "len")))
# The largest scale that a text can state, either way.
_MAX_POWER = 12


def formula_literals(program: Instructions) -> list[tuple[float, bool]]:
    """Each number written in a formula, and whether it multiplies or divides. The ½ of a root is left out."""
    literals: list[tuple[float, bool]] = []
    stack: list[float | None] = []
    for instruction in program:
        if isinstance(instruction, tuple):
            function, arity = instruction
            numbers = [number for number in stack[-arity:] if number is not None]
            is_root = function is power and stack[-1] == 0.5
            literals += [(number, function in _RESCALING) for number in numbers[: -1 if is_root else None]]
            stack[-arity:] = [None]
        else:
            stack.append(instruction)
    return literals + [(number, False) for number in stack if number is not None]


def constant_terms(program: Instructions) -> list[float]:
    """The size of each part of a formula that reads no key and is added or subtracted, or is the whole."""
    terms: list[float] = []
    stack: list[float | None] = []
    for instruction in program:
        if not isinstance(instruction, tuple):
            stack.append(instruction)
            continue
        function, arity = instruction
        numbers = [number for number in stack[-arity:] if number is not None]
        try:
            stack[-arity:] = [float(function(*numbers)) if len(numbers) == arity else None]
        except (ArithmeticError, ValueError, TypeError):  # evaluating it reports that
            return []
        if len(numbers) < arity and function in (operator.add, operator.sub):
            terms += numbers
    return [abs(term) for term in (*terms, *stack) if term is not None]


def formula_scales(formula: str, scales: Mapping[str, Scales]) -> Scales:
    """The powers of ten by which a formula's result may be multiplied, given those of its keys.

    A sum of millions is in millions, and a ratio of them has no scale. A literal such as 1000 may change
    the unit, so that millions divided by it are billions.
    """
    program, keys, _ = read(formula)
    unread = iter(keys)
    stack: list[Scales] = []
    for instruction in program:
        if instruction is None:
            stack.append(scales.get(next(unread), _UNSCALED))
        elif isinstance(instruction, float):
            stack.append(frozenset({0, -_POWERS_OF_TEN.get(instruction, 0)}))
        else:
            function, arity = instruction
            stack[-arity:] = [_combined(function, stack[-arity:])]
    return stack[0]


def _combined(function: Callable[..., float], operands: list[Scales]) -> Scales:
    if function in _LOSING_SCALE:
        return _UNSCALED
    if function is FUNCTIONS["round"]:
        return operands[0]
    if function in _RESCALING:
        left, right = operands
        found = {a + b if function is operator.mul else a - b for a in left for b in right}
        if function is operator.mul and 0 not in left | right and min(left | right, default=0) > 0:
            found |= left | right  # a table "in thousands" seldom says that its prices are not
        return frozenset(scale for scale in found if abs(scale) <= _MAX_POWER)
    # Terms must share their scale. One with none stated, or a percentage, goes along with the others.
    stated = [each for each in operands if max(each, default=1) > 0 and 0 not in each]
    return reduce(operator.and_, stated) if stated else reduce(operator.or_, operands)
