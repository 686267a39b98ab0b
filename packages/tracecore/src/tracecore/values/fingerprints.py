"""Fingerprints of functions: their code, and the constants and helpers that they read."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict, deque
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property, partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, get_args, get_origin

from .codec import EncodeError, encode, to_json
from .digests import digest, digest_encoded

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "model_post_init")
_BOOKKEEPING = ("_abc_impl", "_is_protocol", "_is_runtime_protocol", "model_fields", "model_computed_fields")


def fingerprint(fn: Any) -> str:
    """A digest that changes with what `fn` computes, but not with comments, layout or Python's version.

    It follows the helpers, classes, objects and modules of the user's own code; a library counts by its
    name. What that code assigns to or fills in, such as a cache or a counter, is state and is left out.
    A callable with a string `__fingerprint__` is identified by that alone.
    """
    return _Walk(fn).digest()


class _Walk:
    """Describes all that one callable reaches, each thing once, in a repeatable order."""

    def __init__(self, root: Any) -> None:
        self.package = _package(root)
        self.described: list[Any] = []
        self.met: dict[int, tuple[int, Any]] = {}  # holds each thing too, so that its id stays its own
        self.code: deque[tuple[int, Any]] = deque()
        self.data: deque[tuple[int, Any]] = deque()
        self.state: set[int] = set()
        self.state_attributes: set[str] = set()
        self.root = self.refer(root)

    def digest(self) -> str:
        while self.code or self.data:
            # Code goes first, since it tells which data is state.
            place, item = (self.code or self.data).popleft()
            self.described[place] = self.describe(item)
        return digest_encoded([self.root, self.described])

    def refer(self, value: Any) -> Any:
        """How a value is mentioned: in full if it is simple, else by its place among the described."""
        if value is None or type(value) in (bool, int, float, str, bytes):
            return digest(value)
        if isinstance(value, ModuleType):
            return value.__name__
        if callable(value) and isinstance(declared := getattr(value, "__fingerprint__", None), str):
            return ["declared", declared]
        if get_origin(value) is not None:  # an annotation
            return [self.refer(part) for part in (get_origin(value), *get_args(value))]
        is_code = isinstance(value, FunctionType | BuiltinFunctionType | type)
        if is_code and not self.is_ours(value):
            wrapped = vars(value).get("__wrapped__") if isinstance(value, FunctionType) else None
            return [value.__qualname__, self.refer(wrapped)]
        if id(value) not in self.met:
            self.met[id(value)] = len(self.described), value
            (self.code if is_code else self.data).append((len(self.described), value))
            self.described.append(None)
            if not is_code and self.is_ours(type(value)):
                self.refer(type(value))
        return self.met[id(value)][0]

    def describe(self, item: Any) -> Any:
        if isinstance(item, FunctionType):
            return self.function(item)
        if isinstance(item, type):
            return self.cls(item)
        if isinstance(item, Enum):
            return [self.refer(type(item)), self.refer(item.value)]
        if self.is_ours(type(item)) or type(item) is SimpleNamespace:
            return self.instance(item)
        if id(item) in self.state:
            return "state"
        if type(item) is defaultdict and item.default_factory in (list, set, dict, int):
            item = {key: value for key, value in item.items() if value}  # reading one adds empty entries
        with suppress(EncodeError):
            data = encode(item)
            # Stored fingerprints describe an array by its items, so a container of arrays is taken apart.
            if not (_contents(item) and _holds_arrays(data)):
                return digest_encoded(data)
        return [type(item).__qualname__, *map(self.refer, _contents(item))]

    def function(self, fn: FunctionType) -> Any:
        from .syntax import outline  # the parser is slow to import

        code = outline(fn.__code__, fn.__globals__)
        read = {name: fn.__globals__[name] for name in code.globals if name in fn.__globals__}
        for name, cell in zip(fn.__code__.co_freevars, fn.__closure__ or (), strict=True):
            try:
                read[name] = cell.cell_contents
            except ValueError:  # not assigned yet
                continue
        self.state.update(id(read[name]) for name in code.filled & read.keys())
        if fn.__name__ not in _CONSTRUCTORS:
            self.state_attributes |= code.changed_attributes
        for name in code.rebound & read.keys():
            del read[name]
        for name, module in list(read.items()):
            if isinstance(module, ModuleType) and self.is_ours(module):
                used = (code.attributes - code.changed_attributes) & vars(module).keys()
                read.update({f"{name}.{member}": vars(module)[member] for member in used})
        defaults = [*(fn.__defaults__ or ()), *(fn.__kwdefaults__ or {}).values()]
        return [code.digest, self.named(read), [self.refer(default) for default in defaults]]

    def cls(self, cls: type) -> Any:
        members: dict[str, Any] = {}
        for name, member in vars(cls).items():
            if isinstance(member, cached_property):
                self.state_attributes.add(name)
            for wrapper in ("__func__", "fget", "func"):
                if type(member).__module__ in ("builtins", "functools"):
                    member = getattr(member, wrapper, member)
            # What Python or a library generated differs between their versions.
            if isinstance(member, FunctionType):
                if member.__code__.co_filename[:1] != "<" and self.is_ours(member):
                    members[name] = member
            elif not name.endswith("_") and name not in _BOOKKEEPING and type(member) is not cls:
                members[name] = SimpleNamespace(**{name: member})  # left out later if it is state
        if issubclass(cls, Enum):
            members["<members>"] = {name: member.value for name, member in cls.__members__.items()}
        if hasattr(cls, "model_fields"):
            fields = cls.model_fields.items()
            members["<fields>"] = [[name, field.annotation, field] for name, field in fields]
        return [cls.__qualname__, [self.refer(base) for base in cls.__bases__], self.named(members)]

    def instance(self, item: Any) -> Any:
        slots = (name for cls in type(item).__mro__ for name in getattr(cls, "__slots__", ()))
        found = {name: getattr(item, name, None) for name in slots if not name.startswith("__")}
        found.update(getattr(item, "__dict__", {}))
        constant = {name: value for name, value in found.items() if name not in self.state_attributes}
        contents = [] if id(item) in self.state else _contents(item)
        return [self.refer(type(item)), self.named(constant), *map(self.refer, contents)]

    def named(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.refer(values[name]) for name in sorted(values)}

    def is_ours(self, item: Any) -> bool:
        """Is this function, class or module the user's code rather than a library's?"""
        package = _package(item)
        if package in sys.stdlib_module_names or isinstance(item, BuiltinFunctionType):
            return False
        return package == self.package or not _is_installed(package)


def _holds_arrays(data: Any) -> bool:
    return '{"$ndarray":' in to_json(data)


def _contents(item: Any) -> list[Any]:
    """What decides the behaviour of a container or a wrapper."""
    if isinstance(item, dict):
        return [part for pair in item.items() for part in pair]
    if isinstance(item, list | tuple):
        return list(item)
    if isinstance(item, partial):
        return [item.func, item.args, item.keywords]
    if isinstance(item, MethodType):
        return [item.__func__, item.__self__]
    if isinstance(item, re.Pattern):
        return [item.pattern, int(item.flags)]
    kind = type(item).__name__
    if kind == "FieldInfo":  # pydantic's
        return [item.default, item.default_factory, item.alias, item.metadata]
    if kind == "ndarray":
        return [item.tolist()]
    if type(item).__module__.startswith(("pydantic.", "annotated_types")):
        return [getattr(item, name) for name in getattr(item, "__dataclass_fields__", ())]
    return [vars(item)["__wrapped__"]] if "__wrapped__" in getattr(item, "__dict__", ()) else []


def _package(item: Any) -> str:
    while isinstance(item, MethodType | partial):
        item = item.func if isinstance(item, partial) else item.__func__
    if isinstance(item, FunctionType):  # functools.wraps copies __module__, but not these
        name = item.__globals__.get("__name__")
    else:
        name = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", "")
    return str(name).partition(".")[0]


@cache
def _is_installed(package: str) -> bool:
    folders = str(getattr(sys.modules.get(package), "__file__", "")).split(os.sep)
    return package in ("solvi", "corollary", "tracecore") or any(f.endswith("-packages") for f in folders)
