"""Fingerprints of functions: their code, and the constants and helpers that they read."""

from __future__ import annotations

import os
import re
import sys
from functools import cache, partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from .codec import MAX_DEPTH, EncodeError
from .digests import digest, digest_encoded


def fingerprint(fn: Any) -> str:
    """A digest that changes with what `fn` computes, but not with comments, layout or Python's version.

    It follows the helpers, classes and modules of the user's own code; a library counts by its name.
    A variable that the code assigns to or fills in, such as a cache, is state and is left out.
    A callable with a string `__fingerprint__` is identified by that alone.
    """
    return _Walk(fn).digest()


class _Walk:
    """Describes each function and class that one callable reaches, once, in a repeatable order."""

    def __init__(self, root: Any) -> None:
        self.package = _package(root)
        self.queue: list[Any] = []
        self.places: dict[int, int] = {}
        self.state: set[int] = set()
        self.constants: list[tuple[list[Any], Any]] = []
        self.root = self.refer(root, MAX_DEPTH)

    def digest(self) -> str:
        described = []
        for item in self.queue:  # grows while it is read
            described.append(self.function(item) if isinstance(item, FunctionType) else self.cls(item))
        # Only now is it known which containers some helper fills in.
        for slot, value in self.constants:
            slot.append("state" if id(value) in self.state else _constant(value))
        return digest_encoded([self.root, described])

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
        for name in code.rebound & read.keys():
            del read[name]
        for name, module in list(read.items()):
            if isinstance(module, ModuleType) and self.is_ours(module):
                members = vars(module)
                read.update({f"{name}.{used}": members[used] for used in code.attributes & members.keys()})
        read["<defaults>"] = [*(fn.__defaults__ or ()), *(fn.__kwdefaults__ or {}).values()]
        return [code.digest, {name: self.refer(read[name], MAX_DEPTH) for name in sorted(read)}]

    def cls(self, cls: type) -> Any:
        members = {"<bases>": [self.refer(base, MAX_DEPTH) for base in cls.__bases__]}
        for name, member in sorted(vars(cls).items()):
            member = getattr(member, "__func__", member) if not isinstance(member, property) else member.fget
            # What Python or a library generated differs between their versions.
            written = isinstance(member, FunctionType) and member.__code__.co_filename[:1] != "<"
            if (written and self.is_ours(member)) or not name.startswith(("_", "model_")):
                members[name] = self.refer(member, MAX_DEPTH)
        return [cls.__qualname__, members]

    def refer(self, value: Any, room: int) -> Any:
        """How one value is mentioned; functions and classes of the user's are queued."""
        if room == 0:
            return "deep"
        if callable(value):
            if isinstance(declared := getattr(value, "__fingerprint__", None), str):
                return ["declared", declared]
            if isinstance(value, FunctionType | type) and self.is_ours(value):
                if id(value) not in self.places:
                    self.places[id(value)] = len(self.queue)
                    self.queue.append(value)
                return self.places[id(value)]
        if isinstance(value, ModuleType):
            return value.__name__
        slot: list[Any] = [self.refer(inner, room - 1) for inner in self.code_inside(value)]
        if not isinstance(value, FunctionType | BuiltinFunctionType | MethodType | partial | type):
            self.constants.append((slot, value))
        else:
            slot.append(getattr(value, "__qualname__", ""))
        return slot

    def code_inside(self, value: Any) -> list[Any]:
        """What else decides how `value` behaves."""
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            return [value.__wrapped__]
        if type(value) in (list, tuple, dict):
            return [item for item in (value.values() if type(value) is dict else value) if callable(item)]
        return [type(value)] if self.is_ours(type(value)) else []

    def is_ours(self, item: Any) -> bool:
        """Is this function, class or module the user's code rather than a library's?"""
        package = _package(item)
        if package in sys.stdlib_module_names:
            return False
        return package == self.package or not _is_installed(package)


def _package(item: Any) -> str:
    if isinstance(item, FunctionType):  # functools.wraps copies __module__, but not these
        name = item.__globals__.get("__name__")
    else:
        name = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", "")
    return str(name).partition(".")[0]


@cache
def _is_installed(package: str) -> bool:
    folders = str(getattr(sys.modules.get(package), "__file__", "")).split(os.sep)
    return package in ("solvi", "corollary", "tracecore") or any(f.endswith("-packages") for f in folders)


def _constant(value: Any) -> str:
    if isinstance(value, re.Pattern):
        return digest([value.pattern, int(value.flags)])
    try:
        return digest(value)
    except EncodeError:
        pass
    if type(value) in (list, tuple, dict):
        # A table of functions or patterns: its plain cells and its keys still count.
        cells = value.items() if type(value) is dict else enumerate(value)
        try:
            return digest([[_constant(key), _constant(cell)] for key, cell in cells])
        except RecursionError:
            return "contains itself"
    return type(value).__qualname__
