"""Mistakes that show in a part's source code. Only what is certain is reported."""

from __future__ import annotations

import ast
import inspect
import linecache
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..declare.answers import AnswerType
from ..declare.catalog import Catalog
from ..declare.outputs import MISSING
from ..declare.parts import Part
from ..declare.typed import alternatives, type_name
from ..engine.steps import finish
from .findings import Finding, error, warning

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_ACCEPTED = re.compile(r"#\s*solvi:\s*ok\b")
_NOT_BOOL = (int, float, str, list, dict, tuple, type(None))
_NEVER_BOOL = (ast.JoinedStr, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)


def source_findings(catalog: Catalog, answers: dict[str, AnswerType]) -> Iterator[Finding]:
    """What the code of each part shows, where it can be read."""
    for part in catalog.steps().values():
        returns = part.returns.annotation if part.hard and part.returns else bool
        if untyped := all(kind in _NOT_BOOL for kind in alternatives(returns)):
            yield error("hard_check_untyped", part.name, f"it returns {type_name(returns)}; make that bool")
        if source := _Source.of(part):
            yield from source.silent_defaults({name for name in part.inputs if name not in catalog.parts})
            if untyped or hasattr(part.fn, "__wrapped__"):  # a wrapper may return something else
                continue
            if part.hard:
                yield from source.non_bools()
            elif part.question in answers:
                yield from source.non_options(answers[part.question])


class _Source:
    """The syntax tree of one part."""

    def __init__(self, part: Part, function: Function, file: str, lines: list[str]) -> None:
        self.part, self.function, self.file, self.lines = part, function, file, lines

    @classmethod
    def of(cls, part: Part) -> _Source | None:
        code = getattr(inspect.unwrap(part.fn), "__code__", None)
        if code is None:
            return None
        lines = linecache.getlines(code.co_filename)
        found = _functions("".join(lines)).get((code.co_firstlineno, code.co_name), [])
        return cls(part, found[0], code.co_filename, lines) if len(found) == 1 else None

    def where(self, node: ast.expr | ast.stmt) -> str:
        return f"{os.path.basename(self.file)}:{node.lineno} ({self.part.name})"

    def non_bools(self) -> Iterator[Finding]:
        advice = "the questions it governs then abstain; return a bool or Fail"
        for node in self.returned():
            value = _literal(node)
            if isinstance(node, _NEVER_BOOL) or (value is not MISSING and finish(self.part, value, ()).error):
                yield error(
                    "hard_check_untyped", self.where(node), f"it returns {ast.unparse(node)}: {advice}"
                )
        if not isinstance(self.function, ast.Lambda) and _runs_off(self.function.body):
            yield error(
                "hard_check_untyped", self.where(self.function), f"it can end with no return: {advice}"
            )

    def non_options(self, answer: AnswerType) -> Iterator[Finding]:
        for node in self.returned():
            if (value := _literal(node)) is MISSING or value is None:
                continue
            record = finish(self.part, value, ())
            if record.error or answer.read(record.value) is MISSING:
                fault = record.error or f"the options are {answer.options}"
                yield error("rule_returns_non_option", self.where(node), f"it returns {value!r}, but {fault}")

    def silent_defaults(self, given: set[str]) -> Iterator[Finding]:
        for node in ast.walk(self.function):
            if isinstance(node, ast.expr) and _root(_defaulted(node)) in given:
                marks = self.lines[node.lineno - 1 : node.end_lineno]
                if not any(map(_ACCEPTED.search, marks)):
                    message = (
                        f"{ast.unparse(node)} decides on a made-up value when the input has none; abstain, "
                        "declare the default in input_model, or mark the line with '# solvi: ok'"
                    )
                    yield warning("silent_default", self.where(node), message)

    def returned(self) -> Iterator[ast.expr]:
        """Each expression whose value the function itself may return."""
        if isinstance(self.function, ast.Lambda):
            yield from _outcomes(self.function.body)
            return
        pending: list[ast.AST] = list(self.function.body)
        for node in pending:
            if isinstance(node, ast.Return):
                yield from _outcomes(node.value or ast.copy_location(ast.Constant(None), node))
            elif not isinstance(node, Function):
                pending += ast.iter_child_nodes(node)


@lru_cache(maxsize=16)
def _functions(text: str) -> dict[tuple[int, str], list[Function]]:
    """The functions of a file, by the first line and the name that their code objects have."""
    found: dict[tuple[int, str], list[Function]] = {}
    try:
        tree = ast.parse(text)
    except SyntaxError:  # edited since it was imported
        return found
    for node in ast.walk(tree):
        if isinstance(node, Function):
            line = (getattr(node, "decorator_list", None) or [node])[0].lineno
            found.setdefault((line, getattr(node, "name", "<lambda>")), []).append(node)
    return found


def _outcomes(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return _outcomes(node.body) + _outcomes(node.orelse)
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Decision") and node.args:
        return _outcomes(node.args[0])
    return _outcomes(node.values[-1]) if isinstance(node, ast.BoolOp) else [node]


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return MISSING


def _runs_off(body: list[ast.stmt]) -> bool:
    """Can these statements plainly end without a return? A last call or assertion may always raise."""
    if not body:
        return True
    if any(isinstance(statement, ast.Return | ast.Raise) for statement in body):
        return False
    last = body[-1]
    if isinstance(last, ast.If):
        return _runs_off(last.body) or _runs_off(last.orelse)
    if isinstance(last, ast.For | ast.AsyncFor):
        return _runs_off(last.orelse)
    if isinstance(last, ast.With | ast.AsyncWith):
        return _runs_off(last.body)
    if isinstance(last, ast.Expr):
        return not isinstance(last.value, ast.Call | ast.Await)
    return isinstance(last, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Pass)


def _defaulted(node: ast.expr) -> ast.expr | None:
    """The `x` of `x or 0` and of `x.get(key, 0)`."""
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        default = node.values[-1]
        constant = isinstance(default, ast.Name) and default.id.isupper()
        value = _literal(default)
        return node.values[-2] if constant or not (value is MISSING or value is None) else None
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
        return node.func.value if len(node.args) == 2 and _literal(node.args[1]) is not None else None
    return None


def _root(node: ast.expr | None) -> str | None:
    """The name that `x`, `x.a`, `x[k]` or `x.get(k)` starts from."""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return _root(node.value)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
        return _root(node.func.value)
    return node.id if isinstance(node, ast.Name) else None
