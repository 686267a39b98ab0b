"""From what the caller passed to the given facts."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .outputs import MISSING
from .typed import problem_text

Rejected = list[tuple[str, str]]


def as_dict(state: Any) -> dict[str, Any]:
    """A dict or a pydantic instance as a new dict."""
    if isinstance(state, Mapping) or hasattr(state, "model_dump"):
        return dict(state)
    raise TypeError(f"the state must be a dict of facts or a pydantic instance, not {type(state).__name__}")


def admit(state: Any, model: Any) -> tuple[dict[str, Any], Rejected]:
    """The given facts as `model` coerces them, and the fields it refused, each with the reason."""
    given = as_dict(state)
    if model is None or isinstance(state, model):
        return given, []
    from pydantic import ValidationError

    for name, field in model.model_fields.items():
        if field.alias in given and field.alias not in model.model_fields:
            given[name] = given.pop(field.alias)
    declared = {name: given.pop(name) for name in model.model_fields if name in given}
    rejected: Rejected = []
    absent = {name for name, field in model.model_fields.items() if field.is_required()} - declared.keys()
    while True:
        try:
            valid = _without(model, frozenset(absent)).model_validate(declared)
        except Exception as error:
            first = error.errors()[0] if isinstance(error, ValidationError) else None
            if first is None or not first["loc"] or first["loc"][0] not in declared:
                # A validator of the whole model refused, so no field of it is known to be sound.
                return given, [*rejected, *((name, problem_text(error)) for name in declared)]
            name = str(first["loc"][0])
            rejected.append((name, problem_text(error).removeprefix(f"{name}: ")))
            absent.add(name)
            del declared[name]
        else:
            return {**{name: value for name, value in valid if name not in absent}, **given}, rejected


@lru_cache(maxsize=256)
def _without(model: Any, absent: frozenset[str]) -> Any:
    """A subclass that takes fields by name and can do without the `absent` ones."""
    from pydantic import Field, create_model

    config = {**model.model_config, "populate_by_name": True, "loc_by_alias": False}
    base = type(model)(model.__name__, (model,), {"model_config": config, "__module__": model.__module__})
    optional: dict[str, Any] = {name: (Any, Field(MISSING, validate_default=False)) for name in absent}
    return create_model(model.__name__, __base__=base, **optional)
