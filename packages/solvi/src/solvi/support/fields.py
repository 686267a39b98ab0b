"""A base for plain records. `dataclasses` would do, but its import is too slow for a hook."""

from __future__ import annotations

from typing import Any


class Fields:
    """Equality and repr over the names in `__slots__`, private ones aside."""

    __slots__: tuple[str, ...] = ()

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__ if name[0] != "_"}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._fields() == other._fields()

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields().items())
        return f"{type(self).__name__}({fields})"
