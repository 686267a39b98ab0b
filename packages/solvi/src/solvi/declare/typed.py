"""Annotations as checks on facts. pydantic loads only when a value is not already of its plain type."""

from __future__ import annotations

import warnings
from collections import abc, deque
from collections.abc import Callable
from functools import lru_cache
from operator import countOf
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from tracecore import fingerprint

from ..support.wording import error_text, show
from .dates import AmbiguousDate, respelled
from .outputs import Decision, Fail, Quote

MANY_ROWS = 8  # from which a table is quicker to copy than to put to pydantic


class FactTypeError(TypeError):
    """One part produces a fact of a type that a part reading it can never accept."""


class TypeRejected(Exception):
    """A value does not fit its annotation."""


def alternatives(annotation: Any) -> list[Any]:
    """The members of a union, or the one type, without `Annotated` extras."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return alternatives(get_args(annotation)[0])
    if origin is Union or origin is UnionType:
        return [kind for member in get_args(annotation) for kind in alternatives(member)]
    return [type(None) if annotation is None else annotation]


def type_name(annotation: Any) -> str:
    """An annotation as its author would write it."""
    return annotation.__name__ if type(annotation) is type else str(annotation).replace("typing.", "")


class FactType:
    """One annotation. Equal annotations share an instance, so that a fact is validated once."""

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        # A value of exactly this class needs no validation.
        self.exact = annotation if isinstance(annotation, type) and get_origin(annotation) is None else None
        self._validate: Callable[[Any], Any] | None = None
        self._fingerprint: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return fact_type, (self.annotation,)

    @property
    def validate(self) -> Callable[[Any], Any]:
        """pydantic's own validator, whose errors `coerce` puts into words."""
        if self._validate is None:
            validate = _validator(self.annotation)
            self._validate = (
                _copying_tables(validate) if self.annotation == list[dict[str, Any]] else validate
            )
        return self._validate

    def fingerprint(self) -> str:
        """A digest of what the annotation stands for. A user's class may change, so it is not kept."""
        found = self._fingerprint or fingerprint(self.annotation)
        if self._fingerprint is None and _is_built_in(self.annotation):
            self._fingerprint = found
        return found

    def coerce(self, value: Any, what: str) -> Any:
        """`value` as the annotated type; `what` names it if it is rejected."""
        if type(value) is self.exact:
            return value
        try:
            return reading_dates(self.validate, value)
        except Exception as error:
            expected = type_name(self.annotation)
            raise TypeRejected(f"{what} {show(value)}, not {expected} ({problem_text(error)})") from None

    def takes_as_is(self, value: object) -> bool:
        """Does pydantic accept the value, with no date in it rewritten?"""
        try:
            self.validate(value)
        except Exception:
            return False
        return True


def reading_dates(validate: Callable[[Any], Any], value: Any) -> Any:
    """`validate(value)`, where a date may be spelled in any way that has only one reading."""
    try:
        return validate(value)
    except ValueError as error:
        if (fixed := respelled(value, error)) is None:
            raise
    return validate(fixed)


def problem_text(error: Exception) -> str:
    """The first problem of a pydantic error, on one line."""
    if not hasattr(error, "errors"):
        return str(error) if isinstance(error, AmbiguousDate) else error_text(error)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    return f"{where}: {first['msg']}" if where else str(first["msg"])


def fact_type(annotation: Any) -> FactType | None:
    """The check for an annotation; None for one that says nothing, or whose check would use the value up."""
    if annotation is Any or annotation is object or _mentions_iterable(annotation):
        return None
    try:
        # Unions that differ only in order are equal, yet coerce differently.
        return _shared(annotation, repr(annotation))
    except TypeError:  # not hashable
        return FactType(annotation)


def return_type(annotation: Any) -> FactType | None:
    """The check for what a part returns, which applies to the value inside a Quote or Decision."""
    kinds = alternatives(annotation)
    if Quote in kinds or Decision in kinds:
        return None
    return fact_type(bool if Fail in kinds else annotation)


@lru_cache(maxsize=1024)
def _shared(annotation: Any, spelling: str) -> FactType:
    return FactType(annotation)


def _mentions_iterable(annotation: Any) -> bool:
    """pydantic turns these into iterators that can be read only once."""
    lazy = (get_origin(annotation) or annotation) in (abc.Iterable, abc.Iterator, abc.Generator)
    return lazy or any(map(_mentions_iterable, get_args(annotation)))


def _is_built_in(annotation: Any) -> bool:
    if members := get_args(annotation):
        origin = get_origin(annotation)
        return (origin in (Union, UnionType) or _is_built_in(origin)) and all(map(_is_built_in, members))
    return any(annotation is known for known in _BUILT_IN)


_BUILT_IN = (bool, int, float, str, bytes, list, tuple, set, frozenset, dict, type(None), Any, ...)


def _copying_tables(validate: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A faster `validate` for `list[dict[str, Any]]`. Of rows that fit, pydantic too only makes copies."""
    from tracecore.support import count_text_keys

    def validate_table(rows: Any) -> Any:
        is_table = type(rows) is list and MANY_ROWS <= len(rows) == countOf(map(type, rows), dict)
        return list(map(dict.copy, rows)) if is_table and count_text_keys(rows) else validate(rows)

    return validate_table


def _validator(annotation: Any) -> Callable[[Any], Any]:
    from pydantic import ConfigDict, PydanticUserError, TypeAdapter

    config = ConfigDict(arbitrary_types_allowed=True)
    try:
        return TypeAdapter(annotation, config=config).validator.validate_python
    except PydanticUserError as error:
        if error.code == "typed-dict-version":  # typing.TypedDict, which pydantic reads only from 3.12 on
            hint = "import TypedDict from typing_extensions"
            warnings.warn(f"{type_name(annotation)} is not checked on this Python; {hint}", stacklevel=2)
            return lambda value: value
    # A model or dataclass takes no config of ours, but inherits that of a list around it.
    in_list = TypeAdapter(list[annotation], config=config).validator.validate_python
    return lambda value: in_list([value])[0]


# What pydantic's lax mode can turn a value of each family into, besides its own family.
_BECOMES = {"number": {"time"}, "text": {"number", "time"}, "mapping": {"record"}}
_FAMILIES: dict[str, tuple[Any, ...]] = {
    "number": (bool, int, float, "Decimal", "Fraction"),
    "text": (str, bytes),
    "time": ("date", "datetime", "time", "timedelta"),
    "collection": (list, tuple, set, frozenset, deque),
    "mapping": (dict, abc.Mapping),
    "none": (type(None),),
}


def can_agree(produced: Any, wanted: Any) -> bool:
    """False only when no value of the type `produced` could be coerced to `wanted`."""
    return any(
        None in (source, target) or source == target or target in _BECOMES.get(str(source), ())
        for source in _families(produced)
        for target in _families(wanted)
    )


def _families(annotation: Any) -> set[str | None]:
    if get_origin(annotation) is Annotated or any(get_origin(a) is Annotated for a in get_args(annotation)):
        return {None}  # may carry a validator that accepts anything
    kinds: list[Any] = []
    for kind in alternatives(annotation):
        kinds += map(type, get_args(kind)) if get_origin(kind) is Literal else [get_origin(kind) or kind]
    return set(map(_family, kinds))


def _family(kind: Any) -> str | None:
    standard = getattr(kind, "__module__", "") in ("datetime", "decimal", "fractions")
    for family, members in _FAMILIES.items():
        if (kind.__name__ if standard else kind) in members:
            return family
    return "record" if hasattr(kind, "__dataclass_fields__") and not hasattr(kind, "model_config") else None


def classes_in(annotations: abc.Iterable[Any]) -> list[type]:
    """The classes that these annotations mention, at any depth: those a stored value may come back as."""
    named: dict[type, None] = {}
    subclasses: dict[str, type] = {}
    pending = list(annotations)
    for annotation in pending:
        if get_origin(annotation) is Literal:
            pending += map(type, get_args(annotation))
        elif get_origin(annotation) is not None:
            pending += [get_origin(annotation), *get_args(annotation)]
        elif isinstance(annotation, type) and annotation not in named:
            named[annotation] = None
            pending += _field_annotations(annotation)
            is_record = hasattr(annotation, "__dataclass_fields__") or hasattr(annotation, "model_fields")
            family: list[type] = (
                annotation.__subclasses__() if is_record and annotation.__name__ != "BaseModel" else []
            )
            for cls in family:  # of two with one name, the later replaced the earlier
                subclasses[cls.__qualname__] = cls
                family += cls.__subclasses__()
                pending += _field_annotations(cls)
        elif hasattr(annotation, "__supertype__"):  # a NewType
            pending.append(annotation.__supertype__)
        elif hasattr(annotation, "__value__") and pending.count(annotation) == 1:  # a `type` alias
            pending.append(annotation.__value__)
    taken = {cls.__qualname__ for cls in named}
    return [*named, *(cls for name, cls in subclasses.items() if name not in taken)]


def _field_annotations(cls: type) -> list[Any]:
    if hasattr(cls, "model_fields"):
        return [field.annotation for field in cls.model_fields.values()]
    try:
        return list(get_type_hints(cls).values())
    except (NameError, TypeError):  # names of a local scope: those fields stay inert
        return []
