"""Reading a formula into instructions for a stack."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from ..errors import FormulaError
from .functions import AGGREGATES, FUNCTIONS, power

MAX_LENGTH = 2000
MAX_NESTING = 100

#: One part of a structured value: `.qty`, `[0]` or `["unit price"]`.
PART = re.compile(r"""\.([^\W\d]\w*)|\[\s*(-?[0-9]+)\s*\]|\[\s*(?:"([^"{}]*)"|'([^'{}]*)')\s*\]""")
_PLACEHOLDER = re.compile(
    r"\{([^\s{}]+)\}" + f"((?:{PART.pattern.replace('(?:', '(').replace('(', '(?:')})*)"
)
_FOREIGN = re.compile(r"[^0-9A-Za-z_\s.,+\-*/%()\[\]]")
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"

#: One instruction in postfix order: a constant, None for the next placeholder, or a call and its arity.
Instruction = float | None | tuple[Callable[..., float], int]
Instructions = tuple[Instruction, ...]  # the same for formulas that differ only in their keys
Program = tuple[Instructions, tuple[str, ...], tuple[str, ...]]

_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
}


def formula_keys(formula: str) -> list[str]:
    """Return the keys that a formula names, each once, in order of first use."""
    return list(dict.fromkeys(key for key, _ in _PLACEHOLDER.findall(formula)))


def read(formula: str) -> Program:
    """The instructions of a formula, then the key of each placeholder, then the parts that follow each."""
    if not isinstance(formula, str):
        raise FormulaError(f"a formula must be a string, not {type(formula).__name__}")
    if len(formula) > MAX_LENGTH:
        raise FormulaError(f"the formula has {len(formula)} characters; the limit is {MAX_LENGTH}")
    return _read(formula)


# A formula is read when it is recorded, and again by each check and each repair.
@lru_cache(maxsize=4096)
def _read(formula: str) -> Program:
    pieces = tuple(_PLACEHOLDER.split(formula))
    try:
        return _compile(pieces[::3]), pieces[1::3], pieces[2::3]
    except (SyntaxError, ValueError, OverflowError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise FormulaError(f"invalid formula {formula!r}: {reason}") from None


# Keyed by the text between the placeholders, so formulas that differ only in their keys compile once.
@lru_cache(maxsize=1024)
def _compile(pieces: tuple[str, ...]) -> Instructions:
    bare = "".join(pieces)
    if foreign := _FOREIGN.search(bare):
        raise ValueError(f"{foreign[0]!r} is not allowed; write keys as {{key}}, without spaces")
    if max(accumulate((char in "([") - (char in ")]") for char in bare), default=0) > MAX_NESTING:
        raise ValueError(_TOO_DEEP)
    # A placeholder is parsed as an empty dict, which nothing else can spell now that braces are refused.
    source = " ".join("{}".join(pieces).split())
    try:
        pending = [(ast.parse(source, mode="eval").body, 0)]
    except (MemoryError, RecursionError):  # how the parser reports an overflow of its own stack
        raise ValueError(_TOO_DEEP) from None
    program: list[Instruction] = []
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


def _translate(node: ast.expr) -> tuple[Instruction, list[ast.expr]]:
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
            if FUNCTIONS[name] in AGGREGATES and len(args) == 1 and isinstance(args[0], ast.List):
                args = args[0].elts
            if not args:
                raise ValueError(f"{name} needs an argument")
            return (FUNCTIONS[name], len(args)), args
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            raise ValueError(f"unknown function {name!r}; choose from {', '.join(FUNCTIONS)}")
        case ast.Name(id=name):
            raise ValueError(f"unknown name {name!r}; write a key as {{{name}}}")
    raise ValueError("only numbers, {key} placeholders, + - * / // % ** and function calls are allowed")
