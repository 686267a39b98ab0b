"""Python source read by its syntax: the calls that an edit adds, and the functions that a file defines."""

from __future__ import annotations

import ast
import builtins
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from ..action import Call
from ..text import lines_of
from .linediff import common_ends

LONG_SOURCE = 20_000  # characters; past this, cutting a file down is quicker than parsing it
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*_FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "cases", "handlers", "orelse", "finalbody")
_Scope = tuple[str, ...]  # the names of the enclosing functions and classes


def parse(source: str, *, cell: bool = False) -> ast.Module:
    """Parse Python, raising only `SyntaxError`. A cell's `%` and `!` lines are skipped."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError):
        raise SyntaxError("it has a null character or nests too deeply") from None
    except SyntaxError:
        if not cell:
            raise
    # Only now: in valid Python such a line continues an expression.
    lines, continued = [], False
    for line in lines_of(source):
        lines.append("" if continued else line[: -len(line.lstrip())] + "pass" if is_magic(line) else line)
        continued = (continued or is_magic(line)) and line.endswith("\\")
    return parse("\n".join(lines))


def is_magic(line: str) -> bool:
    """Whether a notebook line is meant for IPython or the shell."""
    return line.lstrip().startswith(("%", "!"))


def _walk(tree: ast.Module, *, expressions: bool) -> Iterator[tuple[ast.AST, _Scope]]:
    """The nodes in source order, each with its scope. Statements alone are much quicker."""
    stack: list[tuple[ast.AST, _Scope]] = [(tree, ())]
    while stack:
        node, scope = stack.pop()
        yield node, scope
        if isinstance(node, _SCOPES):
            scope = (*scope, node.name)
        if expressions:
            children = list(ast.iter_child_nodes(node))
        elif hasattr(node, "body") or isinstance(node, ast.Match):
            children = [child for block in _BLOCKS for child in getattr(node, block, ())]
        else:
            continue
        stack += [(child, scope) for child in reversed(children)]


class _Imports:
    """What the names of a module stand for."""

    def __init__(self, tree: ast.Module) -> None:
        self.bound: dict[tuple[_Scope, str], list[str]] = {}
        self.starred: list[str] = []
        self.lines: set[int] = set()  # of the `from` imports, which may span several
        self._defined = set(vars(builtins))
        for node, scope in _walk(tree, expressions=False):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    self._bind(scope, alias.asname or top, alias.name if alias.asname else top)
            elif isinstance(node, ast.ImportFrom):
                self.lines.update(_lines(node))
                prefix = "." * node.level + (f"{node.module}." if node.module else "")
                for alias in node.names:
                    if alias.name == "*":
                        self.starred.append(prefix)
                    else:
                        self._bind(scope, alias.asname or alias.name, prefix + alias.name)
            elif isinstance(node, _SCOPES) and not scope:
                self._defined.add(node.name)

    def _bind(self, scope: _Scope, name: str, target: str) -> None:
        self.bound.setdefault((scope, name), []).append(target)

    def names(self, function: ast.expr, scope: _Scope) -> list[str]:
        """The dotted names that a called expression may stand for."""
        rest = ""
        while isinstance(function, ast.Attribute):
            rest = f".{function.attr}{rest}"
            function = function.value
        if not isinstance(function, ast.Name):
            return [f"(){rest}"]
        keys = ((scope[:depth], function.id) for depth in range(len(scope), -1, -1))
        heads = next((self.bound[key] for key in keys if key in self.bound), None)
        if heads is None:
            # What `import *` brings is unknown, but it is unlikely to be a builtin or the file's own name.
            modules = [] if function.id in self._defined else self.starred
            heads = [prefix + function.id for prefix in ("", *modules)]
        return sorted(
            {(head + rest).removeprefix("builtins.").removeprefix("__builtins__.") for head in heads}
        )


def changed_calls(old: str, new: str, added: set[int], *, cell: bool) -> list[Call]:
    """The calls that have an added line, and those that the edit's imports give a new name."""
    lines = lines_of(new)
    tree = _parse_around(new, added, cell)
    earlier = imports = _Imports(tree)
    if _may_change_imports(lines_of(old), lines, imports):
        try:
            earlier = _Imports(_parse_around(old, set(), cell))
        except SyntaxError:
            # What the edit left alone stands in for an old file that did not parse.
            earlier = _Imports(ast.Module([part for part in tree.body if part.lineno not in added], []))
    if earlier.starred == imports.starred:
        # Only statements with an added line, or with a name that is now bound otherwise, need a walk.
        keys = earlier.bound.keys() | imports.bound.keys()
        rebound = {key[1] for key in keys if earlier.bound.get(key) != imports.bound.get(key)}
        wanted = added | {number for name in rebound for number, line in enumerate(lines, 1) if name in line}
        if wanted - added - imports.lines and len(new) > LONG_SOURCE:
            tree = _parse_around(new, wanted, cell)
        tree.body = [statement for statement in tree.body if not wanted.isdisjoint(_lines(statement))]
    elif len(new) > LONG_SOURCE:
        tree = parse(new, cell=cell)
    calls = []
    for node, scope in _walk(tree, expressions=True):
        if not isinstance(node, ast.Call):
            continue
        call: Call = {"line": node.lineno, "names": imports.names(node.func, scope)}
        if added.isdisjoint(_lines(node)):
            call["was"] = earlier.names(node.func, scope)
            if call["was"] == call["names"]:
                continue
        if node.keywords:
            call["keywords"] = dict(_keywords(node))
        if node.lineno not in added:
            call["source"] = lines[node.lineno - 1]
        calls.append(call)
    return calls


def _parse_around(source: str, wanted: set[int], cell: bool) -> ast.Module:
    """A tree that has at least the imports and the `wanted` lines."""
    # After `import *`, the names that the file defines matter too.
    if len(source) > LONG_SOURCE and not cell and not re.search(r"import[\s\\]*\*", source):
        from .python_excerpt import excerpt

        with suppress(SyntaxError):  # the whole source gives the error as Python would
            return parse(excerpt(source, wanted))
    return parse(source, cell=cell)


def _may_change_imports(old: list[str], new: list[str], imports: _Imports) -> bool:
    """False if the edit is clear of them, which spares parsing the old file too."""
    start, tail = common_ends(old, new)
    differing = "\n".join(old[start : len(old) - tail] + new[start : len(new) - tail])
    # Triple quotes can turn an import into text, or back.
    named = any(text in differing for text in ("import", '"""', "'''"))
    return named or not imports.lines.isdisjoint(range(start, len(new) - tail + 2))


def _lines(node: ast.stmt | ast.expr) -> range:
    decorators = getattr(node, "decorator_list", None)
    return range((decorators[0] if decorators else node).lineno, (node.end_lineno or node.lineno) + 1)


def _keywords(call: ast.Call) -> Iterator[tuple[str, bool | None]]:
    for keyword in call.keywords:
        if keyword.arg:
            yield keyword.arg, _truth(keyword.value)
        elif isinstance(keyword.value, ast.Dict):
            for key, value in zip(keyword.value.keys, keyword.value.values, strict=True):
                if isinstance(key, ast.Constant) and isinstance(key.value, str):
                    yield key.value, _truth(value)


def _truth(value: ast.expr) -> bool | None:
    return bool(value.value) if isinstance(value, ast.Constant) else None


def defined_functions(source: str) -> dict[str, tuple[int, bool]]:
    """Each function's line and whether it does anything, by its plain and its qualified name."""
    inner, qualified = {}, {}
    for node, scope in _walk(parse(source), expressions=False):
        if isinstance(node, _FUNCTIONS):
            found = node.lineno, not all(map(_is_filler, node.body))
            qualified[".".join((*scope, node.name))] = found
            if found[1] or node.name not in inner:
                inner[node.name] = found
    return inner | qualified


def _is_filler(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)
