"""From what the caller passed to the given facts."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ..declare.dates import AmbiguousDate
from ..declare.outputs import MISSING
from ..declare.typed import problem_text, reading_dates

if TYPE_CHECKING:
    from pydantic import BaseModel

Rejected = list[tuple[str, str]]
"""The given facts that the input model refused, each with the reason."""


def as_dict(state: Any) -> dict[str, Any]:
    """A dict, a pydantic instance or a row of a frame as a new dict."""
    if type(state) is dict or isinstance(state, Mapping) or hasattr(state, "model_dump"):
        return dict(state)
    if type(state).__name__ == "Series":  # a row of a pandas frame
        return dict(state.to_dict())
    raise TypeError(f"the state must be a dict of facts or a pydantic instance, not {type(state).__name__}")


def admit(state: object, model: type[BaseModel] | None) -> tuple[dict[str, Any], Rejected]:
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
    whole = True
    while True:
        try:
            valid = reading_dates(_without(model, frozenset(absent), whole).model_validate, declared)
        except Exception as error:
            place = error.errors()[0]["loc"] if isinstance(error, ValidationError) else None
            if isinstance(error, AmbiguousDate):
                place = error.place
            if place and place[0] in declared:
                name = str(place[0])
                rejected.append((name, problem_text(error).removeprefix(f"{name}: ")))
                absent.add(name)
                del declared[name]
            elif place is None and absent and whole:  # a validator of the whole model tripped over a gap
                whole = False
            else:  # such a validator refused, so no field is known to be sound
                return given, [*rejected, *((name, problem_text(error)) for name in declared)]
        else:
            return {**{name: value for name, value in valid if name not in absent}, **given}, rejected


def amend(
    valid: dict[str, Any], facts: dict[str, Any], model: type[BaseModel]
) -> tuple[dict[str, Any], Rejected]:
    """Like `admit` for `facts` beside fields that are `valid` already: those must not be coerced twice."""
    lenient = _without(model, frozenset(), True)
    instance = lenient.model_construct(**{name: valid[name] for name in model.model_fields if name in valid})

    def assign(one: dict[str, Any]) -> None:
        lenient.__pydantic_validator__.validate_assignment(instance, *next(iter(one.items())))

    rejected = []
    for name in (name for name in model.model_fields if name in facts):
        try:
            reading_dates(assign, {name: facts[name]})
        except Exception as error:
            rejected.append((name, problem_text(error).removeprefix(f"{name}: ")))
    given = {**valid, **facts, **{name: value for name, value in instance if name in facts}}
    return {name: value for name, value in given.items() if name not in dict(rejected)}, rejected


def fields_are_independent(model: type[BaseModel]) -> bool:
    """Is it certain that no code of the model's makes one field depend on another?"""
    pending: list[object] = [model.__pydantic_core_schema__]
    for schema in pending:
        if isinstance(schema, dict):
            if any(
                schema.get(key)
                for key in ("function", "post_init", "custom_init", "default_factory_takes_data")
            ):
                return False
            pending += [value for key, value in schema.items() if key not in ("default", "metadata")]
        elif isinstance(schema, list | tuple):
            pending += schema
    return True


@lru_cache(maxsize=256)
def _without(model: Any, absent: frozenset[str], whole: bool) -> type[BaseModel]:
    """A subclass that takes fields by name and needs no `absent` one; unless `whole`, each is on its own."""
    from pydantic import Field, create_model

    config = {**model.model_config, "populate_by_name": True, "loc_by_alias": False, "frozen": False}
    base = type(model)(model.__name__, (model,), {"model_config": config, "__module__": model.__module__})
    optional: dict[str, Any] = {name: (Any, Field(MISSING, validate_default=False)) for name in absent}
    lenient: type[BaseModel] = create_model(model.__name__, __base__=base, **optional)
    if not whole:
        lenient.__pydantic_decorators__.model_validators = {}
        lenient.model_rebuild(force=True)
    return lenient
