"""A tool's parameters: how they are shown, and how a model's arguments are fitted to them."""

from __future__ import annotations

import inspect
import json
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

from .annotations import ParameterType, resolve

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

_MODULE_PREFIX = re.compile(r"""('[^']*'|"[^"]*")|(?:(?:[A-Za-z_]\w*|<locals>)\.)+""")
# The parts of a parameter's schema that a model is told beside the signature.
_LIMITS = (
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "minItems", "maxItems"),
)


class _Parameter:
    """One parameter. pydantic's `Field` may give its default and limits, as the default or in `Annotated`."""

    def __init__(self, parameter: Parameter, names: dict[str, Any]) -> None:
        self.name, self.kind = parameter.name, parameter.kind
        self.default, self._written = parameter.default, parameter.annotation
        annotation = resolve(parameter.annotation, names)
        if _is_field(self.default):
            annotation, self.default = Annotated[annotation, self.default], Parameter.empty
        notes = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
        self._fields: list[FieldInfo] = [note for note in notes if _is_field(note)]
        self._factory: Callable[..., Any] | None = None
        for field in self._fields:
            if self.default is Parameter.empty and not field.is_required():
                self._factory = field.default_factory
                self.default = ... if self._factory else field.default
        if self._fields and self._written is not Parameter.empty:
            self._written = get_args(annotation)[0]
        self.type = ParameterType(annotation)

    @property
    def required(self) -> bool:
        return self.default is Parameter.empty

    def default_value(self) -> Any:
        return self._factory() if self._factory else self.default

    def __str__(self) -> str:
        text = f"**{self.name}" if self.kind is Parameter.VAR_KEYWORD else self.name
        if self._written is not Parameter.empty:
            text += f": {_spell(self._written)}"
        if not self.required:
            text += " = ..." if self._factory else f" = {self.default!r}"
        schema = self.type.schema() if self._fields else {}
        notes = [schema["description"]] if "description" in schema else []
        notes += [f"{name} {json.dumps(schema[name], default=str)}" for name in _LIMITS if name in schema]
        return f"{text} ({'; '.join(notes)})" if notes else text


class Signature:
    """The parameters of a function that a model can pass by name. Those of `**kwargs` arrive flat.

    What a `functools.partial` has bound is the program's business, and often a secret. Those names are
    `hidden`: a model neither sees nor sets them, and they are not recorded.
    """

    def __init__(self, fn: Callable[..., Any]) -> None:
        self._fn = fn
        self.hidden = _bound_names(fn)
        # A partial that was given its function's name would be described as that whole function.
        signature = inspect.signature(partial(fn.func, *fn.args) if isinstance(fn, partial) else fn)
        self._returns = signature.return_annotation
        names = _names_around(fn)
        self._parameters = [
            _Parameter(p, names)
            for p in signature.parameters.values()
            if p.kind is not p.VAR_POSITIONAL and p.name not in self.hidden
        ]
        self._named = {p.name: p for p in self._parameters if p.kind is not Parameter.VAR_KEYWORD}
        self._extras = next((p for p in self._parameters if p.kind is Parameter.VAR_KEYWORD), None)

    def bind(self, args: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The converted arguments, and what is wrong with them."""
        bound, problems = {}, []
        for name in {**self._named, **args}:
            parameter = self._named.get(name, self._extras)
            if parameter is None or not isinstance(name, str) or name in self.hidden:
                problems.append(f"unknown argument {name!r} (it takes: {', '.join(self._named) or 'none'})")
            elif name in args and args[name] is not parameter.default:
                try:
                    bound[name] = parameter.type.convert(args[name])
                except ValueError as error:
                    problems.append(f"{name!r}: {error}")
            elif parameter.required:
                problems.append(f"missing argument {name!r}")
            else:
                bound[name] = parameter.default_value()
        return bound, problems

    def call(self, args: Mapping[str, Any]) -> Any:
        """Call the function, passing by position the arguments that it takes only so."""
        keywords = dict(args)
        positional = [
            keywords.pop(p.name)
            for p in self._parameters
            if p.kind is Parameter.POSITIONAL_ONLY and p.name in args
        ]
        return self._fn(*positional, **keywords)

    def schema(self) -> dict[str, Any]:
        """The named parameters as a JSON Schema."""
        properties = {name: p.type.schema() for name, p in self._named.items()}
        required = [name for name, p in self._named.items() if p.required]
        schema: dict[str, Any] = {"type": "object", "properties": properties, "required": required}
        for part in properties.values():
            if "$defs" in part:  # references to nested types are read from the root
                schema.setdefault("$defs", {}).update(part.pop("$defs"))
        return schema

    @property
    def takes_extras(self) -> bool:
        """Whether the function has `**kwargs`."""
        return self._extras is not None

    def __str__(self) -> str:
        returns = "" if self._returns is Parameter.empty else f" -> {_spell(self._returns)}"
        return f"({', '.join(map(str, self._parameters))}){returns}"


def innermost(fn: Callable[..., Any]) -> Callable[..., Any]:
    """The function inside any number of partials."""
    while isinstance(fn, partial):
        fn = fn.func
    return fn


def _bound_names(fn: Any) -> frozenset[str]:
    names: set[str] = set()
    while isinstance(fn := inspect.unwrap(fn, stop=lambda layer: isinstance(layer, partial)), partial):
        names.update(fn.keywords)
        fn = fn.func
    return frozenset(names)


def _is_field(value: object) -> bool:
    fields = sys.modules.get("pydantic.fields")  # whoever made a Field has imported it
    return fields is not None and isinstance(value, fields.FieldInfo)


def _spell(annotation: Any) -> str:
    """An annotation as it was written, without the modules of its names."""
    if isinstance(annotation, str):
        return annotation
    return _MODULE_PREFIX.sub(lambda found: found[1] or "", inspect.formatannotation(annotation))


def _names_around(fn: Any) -> dict[str, Any]:
    """The names that a function's postponed annotations can refer to."""
    fn = inspect.unwrap(innermost(inspect.unwrap(fn)))
    if not inspect.isroutine(fn):
        return dict(getattr(inspect.getmodule(fn), "__dict__", {}))
    try:
        enclosed = inspect.getclosurevars(fn).nonlocals
    except (TypeError, ValueError):  # a builtin, or a variable that has no value yet
        enclosed = {}
    return {**getattr(fn, "__globals__", {}), **enclosed}
