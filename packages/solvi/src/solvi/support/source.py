"""Writing a function's source at run time, with none of the user's text in it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any


class Source:
    """Lines of Python, and the globals that they run with."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[str, object] = {}
        self._indent = ""

    def emit(self, *lines: str) -> None:
        """Add lines to the block that is open."""
        for line in lines:
            self.lines.append(self._indent + line)

    def block(self, header: str) -> Source:
        """Add a line that ends in a colon. What is added inside `with` of the result is indented under it."""
        self.emit(header)
        return self

    def __enter__(self) -> None:
        self._indent += "    "

    def __exit__(self, *error: object) -> None:
        self._indent = self._indent[:-4]

    def constant(self, value: object) -> str:
        """A new global name for a value."""
        name = f"k{len(self.names)}"
        self.names[name] = value
        return name

    def function(self, name: str, **more: object) -> Callable[..., Any]:
        """Run the finished lines, with `more` globals, and return the function of this name in them."""
        names: dict[str, Any] = {**self.names, **more}
        exec(self._code, names)
        function: Callable[..., Any] = names.pop(name)
        return function

    @cached_property
    def _code(self) -> CodeType:
        return _compile("\n".join(self.lines))


@lru_cache(maxsize=64)
def _compile(source: str) -> CodeType:
    return compile(source, "<solvi generated>", "exec")
