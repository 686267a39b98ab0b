"""What one annotation accepts. The four scalars are read here, so most tools never load pydantic."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from inspect import Parameter
from types import SimpleNamespace, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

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
    """The type of a parameter. Without an annotation that can be resolved, it accepts anything."""

    def __init__(self, annotation: Any, names: dict[str, Any]) -> None:
        self._type = _resolve(annotation, names)
        options = get_args(self._type) if get_origin(self._type) in (Union, UnionType) else ()
        self._optional = type(None) in options
        if self._optional:
            self._type = Union[tuple(option for option in options if option is not type(None))]  # noqa: UP007
        self._scalar = next((entry for kind, entry in _SCALARS.items() if kind is self._type), None)

    def convert(self, value: Any) -> Any:
        """`value` as this type. Raises `ValueError` if it does not fit."""
        if self._type is Any or (value is None and self._optional):
            return value
        if self._scalar is None:
            return self._build(value)
        name, read = self._scalar
        if self._type is bool or not isinstance(value, bool):
            with suppress(ValueError):
                if (converted := read(value)) is not None:
                    return converted
        raise ValueError(f"expected {name} ({self._type.__name__}), got {value!r:.80}")

    def schema(self) -> dict[str, Any]:
        """This type as a JSON Schema."""
        if self._scalar:
            return {"type": self._scalar[0]}
        if self._type is Any:
            return {}
        if get_origin(self._type) is Literal:
            return {"enum": list(get_args(self._type))}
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

        try:
            return TypeAdapter(self._type)
        except PydanticSchemaGenerationError:
            return TypeAdapter(self._type, config={"arbitrary_types_allowed": True})

    def _build(self, value: Any) -> Any:
        from pydantic import ValidationError

        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            faults = [" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()[:5]]
            raise ValueError(f"{', '.join(faults)}; got {value!r:.80}") from None


def _resolve(annotation: Any, names: dict[str, Any]) -> Any:
    if annotation is Parameter.empty:
        return Any
    try:
        holder = SimpleNamespace(__annotations__={"it": annotation})
        return get_type_hints(holder, names, include_extras=True)["it"]
    except (NameError, AttributeError, SyntaxError, TypeError):  # such as a name imported only for typing
        return Any
