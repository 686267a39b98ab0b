"""Arithmetic over beliefs, such as `{price} * {units}`, evaluated without running any code."""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import accumulate
from types import MappingProxyType

from .errors import FormulaError

__all__ = ["FUNCTIONS", "evaluate", "formula_keys", "reproduces"]

MAX_LENGTH = 2000
MAX_NESTING = 100
MAX_EXPONENT = 64

_PLACEHOLDER = re.compile(r"\{([^\s{}]+)\}")
_FOREIGN = re.compile(r"[^0-9A-Za-z_\s.,+\-*/%()]")
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"

# One instruction in postfix order: a constant, None for the next placeholder, or a call and its arity.
_Instruction = float | None | tuple[Callable[..., float], int]


def _round(number: float, digits: float = 0.0) -> float:
    if digits != int(digits):
        raise ValueError(f"round needs a whole number of digits, not {digits}")
    return round(number, int(digits))


def _power(base: float, exponent: float) -> float:
    if abs(exponent) > MAX_EXPONENT:
        raise ValueError(f"the exponent {exponent:g} is beyond the limit of {MAX_EXPONENT}")
    return math.pow(base, exponent)


#: The functions that a formula may call.
FUNCTIONS: Mapping[str, Callable[..., float]] = MappingProxyType(
    {
        "abs": abs,
        "min": min,
        "max": max,
        "round": _round,
        "sqrt": math.sqrt,
        "log": math.log,
        "exp": math.exp,
    }
)

_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}


def formula_keys(formula: str) -> list[str]:
    """Return the keys that a formula names, each once, in order of first use."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(formula)))


def evaluate(formula: str, values: Mapping[str, object]) -> float:
    """Evaluate a formula in floats, reading each `{key}` from `values`.

    Raises `FormulaError` if the formula is not plain arithmetic or has no finite, real result.
    """
    if not isinstance(formula, str):
        raise FormulaError(f"a formula must be a string, not {type(formula).__name__}")
    if len(formula) > MAX_LENGTH:
        raise FormulaError(f"the formula has {len(formula)} characters; the limit is {MAX_LENGTH}")
    pieces = _PLACEHOLDER.split(formula)
    try:
        program = _compile(tuple(pieces[::2]))
    except (SyntaxError, ValueError, OverflowError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise FormulaError(f"invalid formula {formula!r}: {reason}") from None
    try:
        return _run(program, [_operand(key, values) for key in pieces[1::2]])
    except (ArithmeticError, ValueError, TypeError) as error:
        raise FormulaError(f"cannot evaluate {formula!r}: {error}") from None


def reproduces(computed: float, value: object, *, rel_tol: float = 1e-6) -> bool:
    """Say whether `value` is a number (not a bool) that agrees with a formula's result."""
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return False
    try:
        return math.isclose(computed, value, rel_tol=rel_tol, abs_tol=1e-9)
    except OverflowError:  # an int beyond the range of floats
        return False


def _operand(key: str, values: Mapping[str, object]) -> float:
    if key not in values:
        raise ValueError(f"{{{key}}} is not available")
    value = values[key]
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise ValueError(f"{{{key}}} is non-numeric: it holds a {type(value).__name__}, not an int or float")
    return float(value)


def _run(program: tuple[_Instruction, ...], operands: list[float]) -> float:
    stack: list[float] = []
    unread = iter(operands)
    for instruction in program:
        if instruction is None:
            result = next(unread)
        elif isinstance(instruction, float):
            result = instruction
        else:
            function, arity = instruction
            result = function(*stack[-arity:])
            del stack[-arity:]
        if not math.isfinite(result):
            raise ValueError(f"it reaches {result}, which is not finite")
        stack.append(result)
    return stack[0]


# Keyed by the text between the placeholders, so formulas that differ only in their keys compile once.
@lru_cache(maxsize=1024)
def _compile(pieces: tuple[str, ...]) -> tuple[_Instruction, ...]:
    bare = "".join(pieces)
    if foreign := _FOREIGN.search(bare):
        raise ValueError(f"{foreign[0]!r} is not allowed; write keys as {{key}}, without spaces")
    if max(accumulate((char == "(") - (char == ")") for char in bare), default=0) > MAX_NESTING:
        raise ValueError(_TOO_DEEP)
    # A placeholder is parsed as an empty dict, which nothing else can spell now that braces are refused.
    source = " ".join("{}".join(pieces).split())
    try:
        pending = [(ast.parse(source, mode="eval").body, 0)]
    except (MemoryError, RecursionError):  # how the parser reports an overflow of its own stack
        raise ValueError(_TOO_DEEP) from None
    program: list[_Instruction] = []
    while pending:
        node, depth = pending.pop()
        if depth > MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        instruction, operands = _translate(node)
        program.append(instruction)
        for operand in operands:
            continues_chain = isinstance(node, ast.BinOp) and operand is node.left
            pending.append((operand, depth if continues_chain else depth + 1))
    return tuple(reversed(program))


def _translate(node: ast.expr) -> tuple[_Instruction, list[ast.expr]]:
    """Return the instruction for one node, and the nodes that compute its operands."""
    match node:
        case ast.Dict():
            return None, []
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return float(number), []
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return (_OPERATORS[type(op)], 1), [operand]
        case ast.BinOp(left=left, op=op, right=right):
            return (_OPERATORS[type(op)], 2), [left, right]
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
            if not args:
                raise ValueError(f"{name} needs an argument")
            return (FUNCTIONS[name], len(args)), args
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            raise ValueError(f"unknown function {name!r}; choose from {', '.join(FUNCTIONS)}")
        case ast.Name(id=name):
            raise ValueError(f"unknown name {name!r}; write a key as {{{name}}}")
    raise ValueError("only numbers, {key} placeholders, + - * / // % ** and function calls are allowed")
