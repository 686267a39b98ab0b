"""What the record classes share: text enums, times, and a quick way to build frozen records."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import fields
from datetime import datetime, timedelta, timezone
from enum import Enum
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

_NAIVE_EPOCH = datetime(1970, 1, 1)
_EPOCH = _NAIVE_EPOCH.replace(tzinfo=timezone.utc)

utc_now: Callable[[], datetime] = partial(datetime.now, timezone.utc)


class TextEnum(str, Enum):
    """An enum that prints as its value."""

    __str__ = str.__str__
    __format__ = str.__format__  # type: ignore[assignment]
    __hash__ = str.__hash__


def unfrozen(cls: type) -> type[Any]:
    """A subclass of a frozen dataclass with slots, whose objects are made empty and can be filled in.

    A frozen `__init__` pays for a call per field. Filling in one of these and then setting its `__class__`
    to `cls` is several times as fast.
    """
    plain = {name: vars(object)[name] for name in ("__init__", "__setattr__", "__delattr__")}
    return type(cls.__name__, (cls,), {"__slots__": (), **plain})


def builder(cls: type[T]) -> Callable[..., T]:
    """A quick constructor for a frozen dataclass with slots, which takes every field and checks none."""
    names = [field.name for field in fields(cls)]  # type: ignore[arg-type]
    scope: dict[str, Any] = {"Unfrozen": unfrozen(cls), "Frozen": cls}
    lines = ["new = Unfrozen()", *(f"new.{n} = {n}" for n in names), "new.__class__ = Frozen", "return new"]
    exec(f"def build({', '.join(names)}): {'; '.join(lines)}", scope)
    build: Callable[..., T] = scope["build"]
    return build


def fill_when_read(cls: type[T], name: str, default: Callable[[T], Any], *, keep: bool) -> Callable[[T], Any]:
    """Let a field of a frozen dataclass with slots be built as None, and read as `default(record)`.

    Few records are ever asked for some of their fields, and a million need not each hold their own. With
    `keep`, the first reading stores the default. Returns a function that gives what is stored, None included.
    """
    slot = vars(cls)[name]
    stored: Callable[[T], Any] = slot.__get__

    def read(record: T) -> Any:
        if (value := stored(record)) is None:
            value = default(record)
            if keep:
                slot.__set__(record, value)
        return value

    setattr(cls, name, property(read, slot.__set__))
    return stored


def as_keys(keys: str | Iterable[str]) -> tuple[str, ...]:
    """A list of keys as a tuple. A lone string is one key."""
    return (keys,) if isinstance(keys, str) else tuple(keys)


def check_fraction(value: float, name: str = "confidence") -> float:
    """`value` as a float, if it is a number from 0 to 1."""
    try:
        if 0 <= value <= 1:
            return float(value)
    except (TypeError, ArithmeticError):
        pass
    raise ValueError(f"{name} must be a number between 0 and 1, got {value!r}")


def check_duration(value: timedelta, name: str) -> timedelta:
    """`value`, if it is a positive length of time."""
    if typed(value, timedelta, name) <= timedelta(0):
        raise ValueError(f"{name} must be positive, got {value}")
    return value


def parse_time(text: str) -> datetime:
    """Read an ISO 8601 time, also with the `Z` that Python 3.10 does not know."""
    return datetime.fromisoformat(text[:-1] + "+00:00" if text.endswith("Z") else text)


def instant(moment: datetime) -> timedelta:
    """The time since 1970, which orders any two moments whatever their zones. A naive time counts as UTC."""
    return moment - (_NAIVE_EPOCH if moment.tzinfo is None else _EPOCH)


def comparable(moment: datetime, other: datetime) -> datetime:
    """`moment`, made aware or naive as `other` is. A naive time counts as UTC."""
    if (moment.tzinfo is None) == (other.tzinfo is None):
        return moment
    if moment.tzinfo is None:
        return moment.replace(tzinfo=timezone.utc)
    return moment.astimezone(timezone.utc).replace(tzinfo=None)


def seconds_between(start: datetime, end: datetime) -> float:
    """The seconds from `start` to `end`, either of which may be naive."""
    return (instant(end) - instant(start)).total_seconds()


def typed(value: Any, kind: type[T], name: str) -> T:
    """`value`, if it has the right type."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


def number(value: Any, name: str) -> float:
    """A number read from a file."""
    if type(value) not in (float, int):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    return float(value)


def texts(value: Any, name: str) -> tuple[str, ...]:
    """A list of strings read from a file, as a tuple."""
    if type(value) in (list, tuple):
        for item in value:
            if type(item) is not str:
                break
        else:
            return tuple(value)
    raise TypeError(f"{name} must be a list of strings")
