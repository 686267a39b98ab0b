"""One function's code reduced to a digest and the outside names that it uses."""

from __future__ import annotations

import ast
import dis
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from .digests import digest

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_IGNORED_FIELDS = {"ctx", "kind", "type_comment"}
_FILLING = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert"),
    *("pop", "popitem", "popleft", "remove", "setdefault", "update"),
}


class Outline(NamedTuple):
    """What a fingerprint needs to know of a function's code."""

    digest: str
    globals: set[str]
    attributes: set[str]
    rebound: set[str]  # outside variables that it assigns
    filled: set[str]  # outside containers that it changes in place
    changed_attributes: set[str]  # attributes that it assigns or changes in place


def outline(code: CodeType, namespace: dict[str, Any]) -> Outline:
    """Outline `code` from its source; from its bytecode if no source compiles to it any more."""
    return _outline(code, "".join(linecache.getlines(code.co_filename, namespace)))


@lru_cache(maxsize=4096)
def _outline(code: CodeType, source: str) -> Outline:
    steps = _instructions(code)

    def names(*opnames: str) -> set[str]:
        return {step.argval for step in steps if step.opname in opnames}

    node = _definitions(source).get(code)
    changed = list(_changed_in_place(node)) if node else []
    return Outline(
        digest(list(_syntax_tokens(node))) if node else _bytecode_digest(code),
        names("LOAD_GLOBAL", "LOAD_NAME"),
        names("LOAD_ATTR", "LOAD_METHOD"),
        names("STORE_GLOBAL", "STORE_DEREF"),
        {target.id for target in changed if isinstance(target, ast.Name)},
        names("STORE_ATTR") | {target.attr for target in changed if isinstance(target, ast.Attribute)},
    )


def _nested(code: CodeType) -> list[CodeType]:
    found = [code]
    for outer in found:
        found.extend(const for const in outer.co_consts if isinstance(const, CodeType))
    return found


@lru_cache(maxsize=16)
def _definitions(source: str) -> dict[CodeType, Function]:
    """Each function of a file by the code it compiles to, so that an edited file is never trusted."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they were shown when the file was imported
            tree = ast.parse(source)
            module = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    places: dict[tuple[int, str], list[Function]] = {}
    for node in ast.walk(tree):
        if isinstance(node, Function):
            line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            places.setdefault((line, getattr(node, "name", "<lambda>")), []).append(node)
    found = {}
    for code in _nested(module):
        nodes = places.get((code.co_firstlineno, code.co_name), [])
        if len(nodes) > 1:
            nodes = [node for node in nodes if _is_lambda_of(node, code)]
        if nodes:
            found[code] = nodes[0]
    return found


def _is_lambda_of(node: Function, code: CodeType) -> bool:
    """Tell lambdas of one line apart by compiling this one alone, with the same free variables."""
    wrapper = _nested(compile(f"lambda {', '.join(code.co_freevars)}: {ast.unparse(node)}", "", "eval"))[1]
    alone = [const for const in wrapper.co_consts if isinstance(const, CodeType)][-1]
    return _bytecode_digest(alone) == _bytecode_digest(code)


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for inner in _nested(code) for step in dis.get_instructions(inner)]


def _syntax_tokens(function: Function) -> Iterator[Any]:
    """The tree in prefix order, without what differs between Python versions or has no effect."""
    stack: list[Any] = [function]
    while stack:
        item = stack.pop()
        if isinstance(item, ast.Constant):
            yield [_literal(item.value)]
        elif isinstance(item, ast.AST):
            fields = {
                name: value
                for name, value in ast.iter_fields(item)
                if name not in _IGNORED_FIELDS and value not in (None, [])
            }
            if item is function:
                fields.pop("decorator_list", None)
            if isinstance(item, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                fields["body"] = item.body[ast.get_docstring(item, clean=False) is not None :]
            if isinstance(item, ast.JoinedStr):  # 3.12 pads these with empty strings
                fields["values"] = [v for v in item.values if getattr(v, "value", None) != ""]
            yield " ".join((type(item).__name__, *sorted(fields)))
            stack.extend(fields[name] for name in sorted(fields, reverse=True))
        elif isinstance(item, list):
            yield len(item)
            stack.extend(reversed(item))
        else:
            yield [item]


def _bytecode_digest(code: CodeType) -> str:
    steps = [[step.opname, _literal(step.argval)] for step in _instructions(code)]
    return digest([code.co_argcount, code.co_varnames, getattr(code, "co_exceptiontable", b""), steps])


def _literal(value: Any) -> Any:
    if type(value) in (tuple, frozenset):
        return type(value)(map(_literal, value))
    if isinstance(value, CodeType):
        return value.co_name
    return value if isinstance(value, str | bytes | int | float | complex | None) else repr(value)


def _changed_in_place(function: Function) -> Iterator[ast.expr]:
    """The containers that a function fills: `a` in `a[k] = v`, and `a.b` in `a.b[k].append(v)`."""
    for node in ast.walk(function):
        stored = isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.Attribute | ast.Subscript) and (
            stored or getattr(node, "attr", "") in _FILLING
        ):
            target = node.value
            while isinstance(target, ast.Subscript):
                target = target.value
            yield target
