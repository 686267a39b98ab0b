"""Loading a user's own code by the name they typed, `module:attr` or `file.py:attr`."""

from __future__ import annotations

import importlib
import linecache
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from .messages import choices, error_text

T = TypeVar("T")
_Loader = TypeVar("_Loader", bound="CodeLoader")
_OURS = ("solvi", "corollary", "tracecore")


class LoadError(ValueError):
    """What a name refers to cannot be loaded."""


class CodeLoader:
    """Imports users' code, and forgets it on leaving, so that two projects may use the same module names."""

    example = "rules.py:RULES"  # shown to whoever types a name of another form

    def __init__(self, base: Path = Path()) -> None:
        """Relative file names start from `base`."""
        self.base = base
        self.files: dict[Path, ModuleType] = {}
        self._folders: list[str] = []
        self._known = set(sys.modules)

    def __enter__(self: _Loader) -> _Loader:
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
            raise LoadError(f"expected module:attr or file.py:attr, such as {self.example}, not {name!r}")
        is_file = where.lower().endswith(".py") or "/" in where or os.sep in where
        found = module = self.file(Path(where)) if is_file else self._import(where)
        for word in attribute.split("."):
            if not hasattr(found, word):
                public = [known for known in dir(found) if known[0] != "_"]
                raise LoadError(f"{where} has no {attribute!r}; {choices(word, public)}")
            found = getattr(found, word)
        return module, found

    def file(self, path: Path) -> ModuleType:
        """The module in a Python file, which can import its neighbours."""
        path = self.base / path.expanduser()
        if not path.is_file():
            raise LoadError(f"there is no file {path}")
        full = path.resolve()
        if full not in self.files:
            self.files[full] = run_loading(str(path), self._execute, full)
        return self.files[full]

    def _import(self, name: str) -> ModuleType:
        self._search(Path(), self.base)
        module: ModuleType = run_loading(name, importlib.import_module, name)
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


def run_loading(name: str, fn: Callable[..., T], *args: Any) -> T:
    """Call a user's code. Whatever it raises, even an exit, becomes a `LoadError` about `name`."""
    try:
        return fn(*args)
    except (Exception, SystemExit) as error:
        raise LoadError(f"cannot load {name}: {failure_text(error)}") from error
