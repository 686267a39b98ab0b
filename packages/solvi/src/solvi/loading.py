"""Finding a user's System by name: `module:attr`, `file.py:attr`, or a task file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tracecore.support import CodeLoader, LoadError, run_loading

from .declare.catalog import Catalog
from .system import System


class Task(NamedTuple):
    """A System, and the `prepare` function of the module that it came from."""

    system: System
    prepare: Callable[[Any], Any] | None

    def prepared(self, state: Any) -> Any:
        """The state to ask with. A `prepare` that returns nothing has changed it in place."""
        result = None if self.prepare is None else self.prepare(state)
        return state if result is None else result


class Loader(CodeLoader):
    """Loads Systems, and forgets their modules on leaving."""

    example = "catalog.py:system"

    def system(self, name: str) -> Task:
        """The System that `name` is, or that it returns when called."""
        module, found = self.find(name)
        return Task(as_system(found, name), getattr(module, "prepare", None))

    def rules(self, name: str) -> tuple[ModuleType, System | Catalog]:
        """A System or Catalog, and its module. A file's name alone stands for its `system` or `cat`."""
        if name.lower().endswith(".py"):
            names = vars(self.file(Path(name)))
            if not (known := [each for each in ("system", "cat") if each in names]):
                raise LoadError(
                    f"{name} defines neither system nor cat; name the Catalog, as in {name}:rules"
                )
            name = f"{name}:{known[0]}"
        module, found = self.find(name)
        made = run_loading(name, found) if callable(found) else found
        if not isinstance(made, System | Catalog):
            kind = f"{'returns' if callable(found) else 'is'} a {type(made).__name__}"
            raise LoadError(f"{name} {kind}; name a System or a Catalog, or a function that returns one")
        return module, made

    def task(self, path: Path) -> Task:
        """The System of a task file, which defines `system()`, or `cat` and `QUESTIONS`."""
        names = vars(self.file(path))
        if "system" in names:
            system = as_system(names["system"], f"{path}:system")
        elif isinstance(names.get("cat"), Catalog) and "QUESTIONS" in names:
            system = run_loading(f"{path}", System, names["cat"], names["QUESTIONS"])
        else:
            raise LoadError(f"{path} must define system(), or cat and QUESTIONS")
        return Task(system, names.get("prepare"))


def as_system(found: Any, name: str) -> System:
    """`found` if it is a System, else the System that calling it gives."""
    made = run_loading(name, found) if callable(found) else found
    if not isinstance(made, System):
        kind = f"{'returns' if callable(found) else 'is'} a {type(made).__name__}"
        raise LoadError(f"{name} {kind}; name a System, or a function that returns one")
    return made
