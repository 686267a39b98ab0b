"""Values to tagged JSON and back.

A tag is a one-key object whose key starts with `$`. Decoding builds only the standard types in
`tags.py`, NumPy's and pandas' own, and the classes that the caller passes: stored data never chooses
what is imported.
"""

from __future__ import annotations

import json
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from enum import Enum
from functools import lru_cache
from math import isfinite
from types import MappingProxyType
from typing import Any

from .tags import TAGS, tag_for

MAX_DEPTH = 200  # far above real data, and well inside Python's recursion limit
BIG = 2**63  # larger integers go in hex, since Python refuses to parse very long decimals


def _writer(sort_keys: bool) -> Callable[[Any], str]:
    """`json.dumps`, compact and ASCII. That builds this encoder for each call, doubling its cost."""
    encoder, refuse = json.encoder, json.JSONEncoder().default
    write = encoder.c_make_encoder(  # type: ignore[attr-defined]
        None, refuse, encoder.encode_basestring_ascii, None, ":", ",", sort_keys, False, False
    )

    def to_json(data: Any) -> str:
        return "".join(write(data, 0))

    return to_json


to_json = _writer(sort_keys=False)
"""Already encoded data as compact ASCII JSON."""
to_sorted_json = _writer(sort_keys=True)


class EncodeError(TypeError):
    """A value has no stored form."""


class DecodeError(ValueError):
    """Stored data is not something `encode` writes."""


class Opaque:
    """A stored value whose class the caller did not supply. It encodes to the same data again."""

    __slots__ = ("payload", "tag")

    def __init__(self, tag: str, payload: Any) -> None:
        self.tag, self.payload = tag, payload

    @property
    def name(self) -> str:
        """The name of the value's class."""
        return str(self.payload[0]) if self.tag in ("$enum", "$object", "$pandas") else self.tag[1:]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque) and self._text() == other._text()

    def __hash__(self) -> int:
        return hash(self._text())

    def __repr__(self) -> str:
        return f"Opaque({self.tag!r}, {self.payload!r})"

    def _text(self) -> str:
        return to_sorted_json({self.tag: self.payload})


def encode(value: Any) -> Any:
    """A fresh copy of `value` made of JSON's types, with tags for what JSON lacks."""
    return encode_within(value, MAX_DEPTH)


def decode(data: Any, types: Iterable[type] = ()) -> Any:
    """Undo `encode`. Enums, dataclasses, named tuples and models not in `types` come back `Opaque`."""
    classes = _by_name(*types)
    try:
        return _decode(data, classes, MAX_DEPTH)
    except DecodeError:
        raise
    except (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError) as error:
        raise DecodeError(f"damaged stored value: {error}") from error


@lru_cache(maxsize=32)
def _by_name(*types: type) -> dict[str, type | None]:
    classes: dict[str, type | None] = {}
    for cls in types:
        # Two classes of one name cannot be told apart, so neither is guessed.
        classes[cls.__qualname__] = cls if classes.get(cls.__qualname__, cls) is cls else None
    return classes


def dumps(value: Any) -> str:
    """`value` as compact ASCII JSON."""
    return to_json(encode(value))


def loads(text: str | bytes, types: Iterable[type] = ()) -> Any:
    """Undo `dumps`."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DecodeError(f"not valid JSON: {error}") from error
    return decode(data, types)


def find_opaque(value: Any) -> Opaque | None:
    """A piece of a decoded value that did not get its class back, if there is one."""
    pending, seen = [value], set()
    for item in pending:
        if type(item) is Opaque:
            return item
        if type(item) in (str, int, float, bool) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple | set | frozenset | deque):
            pending += item
        else:
            pending += [getattr(item, name) for name in _field_names(type(item)) or ()]
    return None


def encode_within(value: Any, room: int) -> Any:
    """`encode`, for a value that may nest only `room` levels deep."""
    cls: type = type(value)
    if cls is str:
        return value if survives_json(value) else {"$str": value.encode("utf-8", "surrogatepass").hex()}
    if cls is int:
        return value if -BIG < value < BIG else {"$int": hex(value)}
    if cls is float:
        return value if isfinite(value) else {"$float": repr(value)}
    if cls is bool or value is None:
        return value
    if not room:
        raise EncodeError(f"a value is nested more than {MAX_DEPTH} deep, or contains itself; flatten it")
    room -= 1
    if cls is dict:
        return _encode_dict(value, room)
    if cls is list:
        return _encode_items(value, room)
    if cls is tuple:
        return {"$tuple": _encode_items(value, room)}
    if cls is set or cls is frozenset:
        return {f"${cls.__name__}": sorted(_encode_items(value, room), key=to_sorted_json)}
    if tag := tag_for(cls):
        return {tag: encode_within(TAGS[tag].split(value), room)}
    return _encode_instance(value, room)


def survives_json(text: str) -> bool:
    """False for text with surrogates, which JSON would join in pairs."""
    return text.isascii() or text.encode("utf-8", "replace").decode() == text


def _encode_items(items: Iterable[Any], room: int) -> list[Any]:
    return [item if type(item) is int and -BIG < item < BIG else encode_within(item, room) for item in items]


def _encode_dict(mapping: Any, room: int) -> Any:
    plain = {}
    for key, item in mapping.items():
        if type(key) is not str or not (key.isascii() or survives_json(key)):
            break
        cls = type(item)
        simple = (cls is str and item.isascii()) or (cls is int and -BIG < item < BIG)
        plain[key] = item if simple else encode_within(item, room)
    else:
        if len(plain) != 1 or key[:1] != "$":
            return plain
    # Keys become their own JSON text, so sorting object keys orders these dicts too.
    escaped = {
        to_sorted_json(encode_within(key, room)): plain[key]
        if type(key) is str and key in plain
        else encode_within(item, room)
        for key, item in mapping.items()
    }
    if len(escaped) < len(mapping):
        raise EncodeError("two keys of a dict have the same stored form (NaN keys?); make them distinct")
    return {"$map": escaped}


def _encode_instance(value: Any, room: int) -> Any:
    cls = type(value)
    if cls is Opaque:
        return {value.tag: value.payload}
    if cls in (OrderedDict, MappingProxyType):
        return _encode_dict(value, room)
    if isinstance(value, Enum):
        return {"$enum": [cls.__qualname__, encode_within(value.value, room)]}
    if (names := _field_names(cls)) is not None:
        fields = {name: getattr(value, name) for name in names}
        fields.update(getattr(value, "__pydantic_extra__", None) or {})
        return {"$object": [cls.__qualname__, _encode_dict(fields, room)]}
    is_numpy = cls.__module__ == "numpy" and hasattr(value, "dtype")
    if is_numpy and value.ndim == 0 and value.dtype.kind not in "mM":
        return encode_within(value.item(), room)
    if (is_numpy and (cls.__name__ == "ndarray" or value.ndim == 0)) or _is_of_pandas(cls):
        return _encode_library_value(value, room)
    raise EncodeError(
        f"a value of type {cls.__qualname__} cannot be stored; use plain data (numbers, text, dates, "
        "lists, dicts), a NumPy array, a pandas frame, an enum, a dataclass or a pydantic model"
    )


def _is_of_pandas(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "pandas"


def _encode_library_value(value: Any, room: int) -> Any:
    split: Callable[[Any], Any]
    if _is_of_pandas(type(value)):
        from . import frames

        tag, split = "$pandas", frames.split
    else:
        from . import arrays

        is_array = type(value).__name__ == "ndarray"
        tag, split = ("$ndarray", arrays.split_array) if is_array else ("$numpy", arrays.split_scalar)
    try:
        simple = split(value)
    except TypeError as error:
        raise EncodeError(f"a value of type {type(value).__qualname__} cannot be stored: {error}") from None
    return {tag: encode_within(simple, room)}


def _field_names(cls: Any) -> list[str] | None:
    """The fields of a dataclass, named tuple or pydantic model; None for any other class."""
    if hasattr(cls, "__dataclass_fields__"):
        from dataclasses import fields

        return [field.name for field in fields(cls)]
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return list(cls._fields)
    return list(cls.model_fields) if hasattr(cls, "model_construct") else None


_NESTED = frozenset({list, dict})
_COLLECTIONS: dict[str, Callable[[Any], Any]] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_SCALARS: dict[str, Callable[[Any], Any]] = {
    "$int": lambda text: int(text, 16),
    "$float": float,
    "$str": lambda text: bytes.fromhex(text).decode("utf-8", "surrogatepass"),
}


def _decode(data: Any, classes: dict[str, type | None], room: int) -> Any:
    cls = type(data)
    if cls is not list and cls is not dict:
        return data
    if room < 0:
        raise DecodeError(f"a stored value is nested more than {MAX_DEPTH} deep")
    room -= 1
    if cls is list:
        return _decode_items(data, classes, room)
    if len(data) != 1 or (tag := next(iter(data)))[:1] != "$":
        plain = data.copy()
        for key, item in data.items():
            if type(item) in _NESTED:
                plain[key] = _decode(item, classes, room)
        return plain
    payload = data[tag]
    if tag in _SCALARS:
        return _SCALARS[tag](payload)
    if tag in _COLLECTIONS:
        if type(payload) is not list:
            raise DecodeError(f"damaged stored value: {tag} must hold a list")
        return _COLLECTIONS[tag](_decode_items(payload, classes, room))
    if tag == "$map":
        return {_decode(json.loads(k), classes, room): _decode(v, classes, room) for k, v in payload.items()}
    if tag in TAGS:
        return TAGS[tag].restore(_decode(payload, classes, room))
    if tag in ("$enum", "$object"):
        name, content = payload
        if (known := classes.get(name)) is not None:
            instance = _build(known, tag, _decode(content, classes, room + 1))
            if instance is not None:
                return instance
    if tag in ("$ndarray", "$numpy", "$pandas"):
        return _decode_library_value(tag, payload, _decode(payload, classes, room))
    return Opaque(tag, payload)


def _decode_items(items: list[Any], classes: dict[str, type | None], room: int) -> list[Any]:
    return [_decode(item, classes, room) if type(item) in _NESTED else item for item in items]


def _decode_library_value(tag: str, payload: Any, simple: Any) -> Any:
    """A value of NumPy or pandas. It stays opaque if what is installed cannot build it exactly."""
    try:
        if tag == "$pandas":
            from .frames import join

            value = join(simple)
        else:
            from .arrays import join_array, join_scalar

            value = join_array(simple) if tag == "$ndarray" else join_scalar(simple)
        # Versions of pandas differ in their dtypes, and a value that came back changed would read as edited.
        if tag != "$pandas" or encode(value) == {tag: payload}:
            return value
    except (ImportError, ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        pass
    return Opaque(tag, payload)


def _build(cls: Any, tag: str, content: Any) -> Any:
    """An instance of the caller's class, or None when the class no longer fits what was stored."""
    if tag == "$enum":
        try:
            return cls(content) if issubclass(cls, Enum) else None
        except ValueError:
            return None
    names = _field_names(cls)
    takes_extras = getattr(cls, "model_config", {}).get("extra") == "allow"
    if names is None or not (set(names) <= set(content) if takes_extras else set(names) == set(content)):
        return None
    if hasattr(cls, "model_construct"):
        return cls.model_construct(**content)
    if issubclass(cls, tuple):
        return tuple.__new__(cls, [content[name] for name in names])
    try:  # lets __post_init__ set up what is not a field
        instance = cls(**{name: content[name] for name in names if cls.__dataclass_fields__[name].init})
    except Exception:
        instance = object.__new__(cls)
    for name in names:
        object.__setattr__(instance, name, content[name])
    return instance
