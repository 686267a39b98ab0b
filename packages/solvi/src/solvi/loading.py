"""Finding a user's System by name: `module:attr`, `file.py:attr`, or a task file."""

from __future__ import annotations

import importlib
import linecache
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from .declare.catalog import Catalog
from .support.wording import choices, error_text
from .system import System

_OURS = ("solvi", "tracecore")


class LoadError(ValueError):
    """What a name refers to cannot be loaded."""


class Task(NamedTuple):
    """A System, and the `prepare` function of the module that it came from."""

    system: System
    prepare: Callable[[Any], Any] | None

    def prepared(self, state: Any) -> Any:
        """The state to ask with. A `prepare` that returns nothing has changed it in place."""
        result = None if self.prepare is None else self.prepare(state)
        return state if result is None else result


class Loader:
    """Imports users' code, and forgets it on leaving, so that two projects may use the same module names."""

    def __init__(self, base: Path = Path()) -> None:
        """Relative file names start from `base`."""
        self.base = base
        self.files: dict[Path, ModuleType] = {}
        self._folders: list[str] = []
        self._known = set(sys.modules)

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exc_info: object) -> None:
        new = sys.modules.keys() - self._known
        local = {name for name in new if "." not in name and self._is_local(sys.modules[name])}
        for name in new:
            if name.partition(".")[0] in local:
                del sys.modules[name]
        for folder in self._folders:
            if folder in sys.path:
                sys.path.remove(folder)

    def find(self, name: str) -> tuple[ModuleType, Any]:
        """The module and the object that `module:attr` or `file.py:attr` names."""
        where, _, attribute = name.strip().rpartition(":")
        if not (where and all(word.isidentifier() for word in attribute.split("."))):
            raise LoadError(f"expected module:attr or file.py:attr, such as catalog.py:system, not {name!r}")
        is_file = where.lower().endswith(".py") or "/" in where or os.sep in where
        found = module = self.file(Path(where)) if is_file else self._import(where)
        for word in attribute.split("."):
            if not hasattr(found, word):
                public = [known for known in dir(found) if known[0] != "_"]
                raise LoadError(f"{where} has no {attribute!r}; {choices(word, public)}")
            found = getattr(found, word)
        return module, found

    def system(self, name: str) -> Task:
        """The System that `name` is, or that it returns when called."""
        module, found = self.find(name)
        return Task(as_system(found, name), getattr(module, "prepare", None))

    def task(self, path: Path) -> Task:
        """The System of a task file, which defines `system()`, or `cat` and `QUESTIONS`."""
        names = vars(self.file(path))
        if "system" in names:
            system = as_system(names["system"], f"{path}:system")
        elif isinstance(names.get("cat"), Catalog) and "QUESTIONS" in names:
            system = _run(f"{path}", System, names["cat"], names["QUESTIONS"])
        else:
            raise LoadError(f"{path} must define system(), or cat and QUESTIONS")
        return Task(system, names.get("prepare"))

    def file(self, path: Path) -> ModuleType:
        """The module in a Python file, which can import its neighbours."""
        path = self.base / path.expanduser()
        if not path.is_file():
            raise LoadError(f"there is no file {path}")
        full = path.resolve()
        if full not in self.files:
            self.files[full] = _run(str(path), self._execute, full)
        return self.files[full]

    def _import(self, name: str) -> ModuleType:
        self._search(Path(), self.base)
        module: ModuleType = _run(name, importlib.import_module, name)
        return module

    def _execute(self, path: Path) -> ModuleType:
        root = next((folder for folder in path.parents if not (folder / "__init__.py").exists()), path.parent)
        self._search(Path(), root, path.parent)
        name = ".".join(path.relative_to(root).with_suffix("").parts)
        if getattr(sys.modules.get(name), "__file__", None) == str(path) and name not in self._known:
            return sys.modules[name]  # a neighbour has imported it
        if name in sys.modules or name in sys.stdlib_module_names or "." in path.stem:
            name = f"_task_{len(self.files)}_{path.stem.replace('.', '_')}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__package__ = str(path), ".".join(path.parent.relative_to(root).parts)
        # From source: cached bytecode misses an edit of the same length made within a second.
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
        return module

    def _search(self, *folders: Path) -> None:
        """Let imports find modules in these folders, the last one first."""
        for folder in (str(folder.resolve()) for folder in folders):
            if folder not in self._folders:
                self._folders.append(folder)
                sys.path.insert(0, folder)
        importlib.invalidate_caches()
        linecache.checkcache()  # fingerprints and lint read source text through it

    def _is_local(self, module: object) -> bool:
        places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None) or ""]
        return os.path.dirname(places[0]) in self._folders


def as_system(found: Any, name: str) -> System:
    """`found` if it is a System, else the System that calling it gives."""
    made = _run(name, found) if callable(found) else found
    if not isinstance(made, System):
        kind = f"{'returns' if callable(found) else 'is'} a {type(made).__name__}"
        raise LoadError(f"{name} {kind}; name a System, or a function that returns one")
    return made


def place_of(error: BaseException) -> str | None:
    """The file and line of the user's own code that an error came from, if it came from any."""
    places: list[tuple[str, int | None]] = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file, package = frame.f_code.co_filename, str(frame.f_globals.get("__name__")).partition(".")[0]
        library = package in _OURS or package in sys.stdlib_module_names or f"-packages{os.sep}" in file
        if not library and not file.startswith("<"):
            places.append((file, line))
    if isinstance(error, SyntaxError) and error.filename and os.path.exists(error.filename):
        places.append((error.filename, error.lineno))
    return f"{short_path(places[-1][0])}, line {places[-1][1]}" if places else None


def failure_text(error: BaseException) -> str:
    """`<file>, line <n>: <Type>: <message>` for an error in a user's code."""
    cause = f"{type(error).__name__}: {error.msg}" if isinstance(error, SyntaxError) else error_text(error)
    return f"{place}: {cause}" if (place := place_of(error)) else cause


def short_path(file: str) -> str:
    """A path from the current folder, if it lies within."""
    return file.removeprefix(os.getcwd() + os.sep)


def _run(name: str, fn: Callable[..., Any], *args: Any) -> Any:
    try:
        return fn(*args)
    except (Exception, SystemExit) as error:
        raise LoadError(f"cannot load {name}: {failure_text(error)}") from error
