"""What one annotation accepts. The four scalars are read here, so most tools never load pydantic."""

from __future__ import annotations

import json
import math
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from inspect import Parameter
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _to_int(value: Any) -> int | None:
    is_whole = isinstance(value, (int, str)) or (isinstance(value, float) and value.is_integer())
    return int(value) if is_whole else None


def _to_float(value: Any) -> float | None:
    if isinstance(value, (str, float)):  # a NaN would slip past a tool's own `amount > limit`
        return number if math.isfinite(number := float(value)) else None
    return value if isinstance(value, int) else None


def _to_bool(value: Any) -> bool | None:
    return _BOOLEANS.get(str(value).strip().lower()) if isinstance(value, (int, str)) else None


def _to_str(value: Any) -> str | None:
    return str(value) if isinstance(value, (int, float, str)) else None


_SCALARS: dict[type, tuple[str, Callable[[Any], Any]]] = {
    int: ("integer", _to_int),
    float: ("number", _to_float),
    bool: ("boolean", _to_bool),
    str: ("string", _to_str),
}


class ParameterType:
    """The type of a parameter, with any limits that `Annotated` puts on it."""

    def __init__(self, annotation: Any) -> None:
        notes: list[object] = []
        if get_origin(annotation) is Annotated:
            annotation, *notes = get_args(annotation)
        options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else ()
        self._optional = type(None) in options
        if self._optional:
            annotation = Union[tuple(option for option in options if option is not type(None))]  # noqa: UP007
        self._scalar = next((entry for kind, entry in _SCALARS.items() if kind is annotation), None)
        self._bare, self._notes = annotation, notes

    def convert(self, value: Any) -> Any:
        """`value` as this type. Raises `ValueError` if it does not fit."""
        if (self._bare is Any and not self._notes) or (value is None and self._optional):
            return value
        if self._scalar is None:
            return self._build(value)
        name, read = self._scalar
        converted = None
        if self._bare is bool or not isinstance(value, bool):
            with suppress(ValueError):
                converted = read(value)
        if converted is not None:
            return self._build(converted) if self._notes else converted
        if self._notes and isinstance(value, str) and self._bare is not float:
            return self._build(value)  # a validator among the notes may know what to make of it
        raise ValueError(f"expected {name} ({self._bare.__name__}), got {value!r:.80}")

    def schema(self) -> dict[str, Any]:
        """This type as a JSON Schema."""
        if not self._notes:
            if self._scalar:
                return {"type": self._scalar[0]}
            if self._bare is Any:
                return {}
            if get_origin(self._bare) is Literal:
                return {"enum": list(get_args(self._bare))}
        from pydantic import PydanticUserError

        try:
            schema: dict[str, Any] = self._adapter.json_schema()
        except PydanticUserError:  # a class that JSON cannot spell
            return {}
        # Plain containers are described by their kind and their items alone.
        omitted = () if "properties" in schema else ("additionalProperties", "uniqueItems")
        return {name: part for name, part in schema.items() if name not in omitted and part != {}}

    @cached_property
    def _adapter(self) -> Any:
        from pydantic import PydanticSchemaGenerationError, TypeAdapter

        kind = _for_pydantic(self._bare) if sys.version_info < (3, 12) else self._bare
        if self._notes:
            kind = Annotated[(kind, *self._notes)]
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore"
            )  # that a Field's default has no effect here: `Signature` applies it
            try:
                return TypeAdapter(kind)
            except PydanticSchemaGenerationError:
                return TypeAdapter(kind, config={"arbitrary_types_allowed": True})

    def _build(self, value: Any) -> Any:
        from pydantic import ValidationError

        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            faults = [" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()[:5]]
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):  # JSON within a string
            with suppress(json.JSONDecodeError, RecursionError):
                return self._build(json.loads(value))
        raise ValueError(f"{', '.join(faults)}; got {value!r:.80}")


def resolve(annotation: Any, names: dict[str, Any]) -> Any:
    """The type that an annotation names, or `Any` if there is none or it cannot be found."""
    if annotation is Parameter.empty:
        return Any
    try:
        holder = SimpleNamespace(__annotations__={"it": annotation})
        return get_type_hints(holder, names, include_extras=True)["it"]
    except (NameError, AttributeError, SyntaxError, TypeError):  # such as a name imported only for typing
        return Any


def _for_pydantic(kind: Any, within: tuple[object, ...] = ()) -> Any:
    """Before Python 3.12 pydantic refuses `typing.TypedDict`, so each is made again as the one it takes."""
    if is_typeddict(kind):
        import typing_extensions

        if kind in within:
            return dict[str, Any]
        extensions: Any = typing_extensions
        fields = {}
        for name, hint in extensions.get_type_hints(kind, include_extras=True).items():
            part = _for_pydantic(hint, (*within, kind))
            marked = extensions.get_origin(hint) in (extensions.Required, extensions.NotRequired)
            fields[name] = part if marked or name in kind.__required_keys__ else extensions.NotRequired[part]
        return extensions.TypedDict(kind.__name__, fields)
    parts = tuple(_for_pydantic(part, within) for part in get_args(kind))
    if all(new is old for new, old in zip(parts, get_args(kind), strict=True)):
        return kind
    origin: Any = Union if get_origin(kind) is UnionType else get_origin(kind)
    return origin[parts if len(parts) > 1 else parts[0]]
