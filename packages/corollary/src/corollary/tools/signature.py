"""A tool's parameters: how they are shown, and how a model's arguments are fitted to them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from inspect import Parameter
from typing import Any

from .annotations import ParameterType

_MODULE_PREFIX = re.compile(r"""('[^']*'|"[^"]*")|(?:(?:[A-Za-z_]\w*|<locals>)\.)+""")


class Signature:
    """The parameters of a function that can be passed by name. Those of `**kwargs` arrive flat."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        self._fn = fn
        signature = inspect.signature(fn)
        self._returns = signature.return_annotation
        self._parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_POSITIONAL]
        self._named = {p.name: p for p in self._parameters if p.kind is not p.VAR_KEYWORD}
        self._extras = next((p for p in self._parameters if p.kind is p.VAR_KEYWORD), None)
        names = _names_around(fn)
        self._types = {p.name: ParameterType(p.annotation, names) for p in self._parameters}

    def bind(self, args: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The converted arguments, and what is wrong with them."""
        bound, problems = {}, []
        for name in {**self._named, **args}:
            parameter = self._named.get(name, self._extras)
            if parameter is None or not isinstance(name, str):
                problems.append(f"unknown argument {name!r} (it takes: {', '.join(self._named) or 'none'})")
            elif name in args and args[name] is not parameter.default:
                try:
                    bound[name] = self._types[parameter.name].convert(args[name])
                except ValueError as error:
                    problems.append(f"{name!r}: {error}")
            elif parameter.default is Parameter.empty:
                problems.append(f"missing argument {name!r}")
            else:
                bound[name] = parameter.default
        return bound, problems

    def call(self, args: Mapping[str, Any]) -> Any:
        """Call the function, passing by position the arguments that it takes only so."""
        keywords = dict(args)
        positional = [
            keywords.pop(p.name) for p in self._parameters if p.kind is p.POSITIONAL_ONLY and p.name in args
        ]
        return self._fn(*positional, **keywords)

    def schema(self) -> dict[str, Any]:
        """The named parameters as a JSON Schema."""
        properties = {name: self._types[name].schema() for name in self._named}
        required = [name for name, p in self._named.items() if p.default is Parameter.empty]
        schema: dict[str, Any] = {"type": "object", "properties": properties, "required": required}
        for part in properties.values():
            if "$defs" in part:  # references to nested types are read from the root
                schema.setdefault("$defs", {}).update(part.pop("$defs"))
        return schema

    def __str__(self) -> str:
        returns = "" if self._returns is Parameter.empty else f" -> {_spell(self._returns)}"
        return f"({', '.join(map(self._show, self._parameters))}){returns}"

    def _show(self, parameter: Parameter) -> str:
        text = f"**{parameter.name}" if parameter is self._extras else parameter.name
        if parameter.annotation is not Parameter.empty:
            text += f": {_spell(parameter.annotation)}"
        return text if parameter.default is Parameter.empty else f"{text} = {parameter.default!r}"


def _spell(annotation: Any) -> str:
    """An annotation as it was written, without the modules of its names."""
    if isinstance(annotation, str):
        return annotation
    return _MODULE_PREFIX.sub(lambda found: found[1] or "", inspect.formatannotation(annotation))


def _names_around(fn: Any) -> dict[str, Any]:
    """The names that a function's postponed annotations can refer to."""
    fn = inspect.unwrap(fn.func if isinstance(fn, partial) else fn)
    if not inspect.isroutine(fn):
        return dict(getattr(inspect.getmodule(fn), "__dict__", {}))
    try:
        enclosed = inspect.getclosurevars(fn).nonlocals
    except (TypeError, ValueError):  # a builtin, or a variable that has no value yet
        enclosed = {}
    return {**getattr(fn, "__globals__", {}), **enclosed}
