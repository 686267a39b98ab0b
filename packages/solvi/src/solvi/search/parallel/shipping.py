"""Pickling for workers, in which a class crosses between two processes only once for each search.

Whenever cloudpickle loads a class of a script or notebook, it replaces that class's methods by copies with
frozen globals. Results coming home would do that to the caller's own classes.
"""

from __future__ import annotations

import io
from typing import Any

import cloudpickle

_classes: dict[str, dict[str, type]] = {}  # for each search, its classes by name


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, search: str) -> None:
        super().__init__(file)
        self.search = search

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if reduced is NotImplemented or not isinstance(obj, type):
            return reduced
        known = _classes.setdefault(self.search, {})
        name = next(
            (name for name, cls in list(known.items()) if cls is obj), f"{obj.__qualname__} {id(obj)}"
        )
        known[name] = obj
        return _class, (self.search, name, cloudpickle.dumps(obj))


def _class(search: str, name: str, pickled: bytes) -> type:
    known = _classes.setdefault(search, {})
    if name not in known:
        known[name] = cloudpickle.loads(pickled)
    return known[name]


def dumps(value: Any, search: str) -> bytes:
    """Pickle for the search with this token, lambdas and closures included."""
    file = io.BytesIO()
    _Pickler(file, search).dump(value)
    return file.getvalue()


def loads(pickled: bytes) -> Any:
    """Undo `dumps`. Only a search's own leader and workers send these bytes."""
    return cloudpickle.loads(pickled)


def forget(search: str) -> None:
    """Let go of a search's classes."""
    _classes.pop(search, None)
