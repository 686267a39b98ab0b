"""The standard library's value types that JSON lacks, each with its tag and its two conversions.

Types are named rather than imported, so a program pays only for the modules its values use.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple


class Tag(NamedTuple):
    """How one type is written: `split` gives a simpler value, and `join(type, that value)` undoes it."""

    module: str
    name: str
    split: Callable[[Any], Any]
    join: Callable[[Any, Any], Any]

    def restore(self, simple: Any) -> Any:
        """The value that `simple` stands for."""
        return self.join(getattr(_imported(self.module), self.name), simple)


_imported = cache(import_module)  # not the class, which a test's fake clock may have replaced for a while


def _call(cls: Any, simple: Any) -> Any:
    return cls(simple)


def _spread(cls: Any, simple: Any) -> Any:
    return cls(*simple)


def _from_hex(cls: Any, text: str) -> Any:
    return cls.fromhex(text)


def _from_iso(cls: Any, text: str) -> Any:
    return cls.fromisoformat(text)


def _split_datetime(moment: Any) -> str:
    zone = getattr(moment.tzinfo, "key", None)
    return f"{moment.isoformat()}[{zone}]" if zone else str(moment.isoformat())


def _join_datetime(cls: Any, text: str) -> Any:
    iso, _, zone = text.partition("[")
    moment = cls.fromisoformat(iso)
    if not zone:
        return moment
    from zoneinfo import ZoneInfo

    # The offset tells which of two equal wall times was meant when the clocks go back.
    local = moment.replace(tzinfo=ZoneInfo(zone[:-1]))
    return local if local.utcoffset() == moment.utcoffset() else local.replace(fold=1)


_FACTORIES = {cls.__name__: cls for cls in (bool, dict, float, int, list, set, str, tuple)}


def _split_defaultdict(mapping: Any) -> list[Any]:
    """Only a builtin factory is kept: any other is code."""
    name = next((name for name, cls in _FACTORIES.items() if cls is mapping.default_factory), None)
    return [name, dict(mapping)]


TAGS = {
    "$bytes": Tag("builtins", "bytes", bytes.hex, _from_hex),
    "$bytearray": Tag("builtins", "bytearray", bytearray.hex, _from_hex),
    "$complex": Tag("builtins", "complex", lambda z: [z.real, z.imag], _spread),
    "$range": Tag("builtins", "range", lambda r: [r.start, r.stop, r.step], _spread),
    "$counter": Tag("collections", "Counter", dict, _call),
    "$defaultdict": Tag(
        "collections", "defaultdict", _split_defaultdict, lambda cls, s: cls(_FACTORIES.get(s[0]), s[1])
    ),
    "$deque": Tag("collections", "deque", lambda d: [list(d), d.maxlen], _spread),
    "$date": Tag("datetime", "date", lambda d: d.isoformat(), _from_iso),
    "$datetime": Tag("datetime", "datetime", _split_datetime, _join_datetime),
    "$time": Tag("datetime", "time", lambda t: t.isoformat(), _from_iso),
    "$timedelta": Tag("datetime", "timedelta", lambda t: [t.days, t.seconds, t.microseconds], _spread),
    "$decimal": Tag("decimal", "Decimal", str, _call),
    "$fraction": Tag("fractions", "Fraction", lambda f: [f.numerator, f.denominator], _spread),
    "$path": Tag("pathlib", "Path", lambda p: p.as_posix(), _call),
    "$uuid": Tag("uuid", "UUID", str, _call),
}

_BY_NAME = {(tag.module, tag.name): key for key, tag in TAGS.items()}
_BY_NAME["pathlib", "PosixPath"] = _BY_NAME["pathlib", "WindowsPath"] = "$path"


@lru_cache(maxsize=256)
def tag_for(cls: type) -> str | None:
    """The tag of exactly this type, if it has one."""
    return _BY_NAME.get((cls.__module__.partition(".")[0], cls.__qualname__))
