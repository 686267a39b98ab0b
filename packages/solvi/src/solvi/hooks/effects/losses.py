"""Which deletions and writes could not be undone. Git is asked only if a command has some."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from ..action import Loss, LossKind
from ..git import git, names_in, nearest, uncommitted
from ..project import Project, relative_to
from ..shell.words import Word
from .places import temporary_folders

# Untracked, these are made by tools and made again, even where no .gitignore says so.
_BUILT = (
    "__pycache__ node_modules .venv venv build dist target out htmlcov coverage .coverage .tox .nox "
    ".next .nuxt .cache .pytest_cache .mypy_cache .ruff_cache .hypothesis .gradle .terraform .turbo "
    "tmp temp .tmp .DS_Store"
)
_SCRATCH = (
    ".pyc",
    ".o",
    ".class",
    ".log",
    ".tmp",
    ".temp",
    ".bak",
    ".orig",
    ".rej",
    ".swp",
    "~",
    ".egg-info",
    ".pid",
)
# Git ignores these too, but no build brings them back.
_PRECIOUS = (".env", ".db", ".sqlite", ".sqlite3", ".pem", ".key", ".tfstate")
_HARMLESS_DEVICES = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/proc/self/fd/")
_MOST_ARGUMENTS = 200


def is_scratch(name: str) -> bool:
    """Whether a path's name marks it as build output or a temporary file."""
    return any(part in _BUILT.split() or part.endswith(_SCRATCH) for part in name.split("/"))


class Losses:
    """Collects what a command deletes, overwrites or sets back, and then sorts out what would be lost."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: dict[LossKind, list[Loss]] = defaultdict(list)
        # By checkout (None outside any): each path, and how it goes.
        self._inside: dict[str | None, dict[str, str]] = defaultdict(dict)
        self._real, self._checkout = cache(os.path.realpath), cache(nearest)
        self._in_project = cache(lambda folder: project.file(folder)["names"][-1][0] is not None)

    def delete(self, path: str, *, swept: bool = False) -> None:
        """A file or folder is deleted. `swept` says that a pattern chose it, and not a name."""
        folder, name = os.path.split(path)
        # `rm link` removes the link, while `rm link/` goes through it.
        path = self._real(path) if name in ("", ".", "..") else os.path.join(self._real(folder), name)
        root = self._real(self._project.root)
        if relative_to(path, root) and os.path.exists(os.path.join(root, ".git")):
            self._add("history", path, "the project and its history lie within it")
        if not self._is_outside(path, "deletes") and os.path.lexists(path):
            self._note(path, "swept" if swept else "deleted")

    def overwrite(self, path: str) -> None:
        """A file's content is replaced by something that does not come from it."""
        if os.path.isfile(path) and not self._is_outside(path := self._real(path), "overwrites"):
            self._note(path, "overwritten")

    def write(self, path: str, *, replaces: bool = False) -> None:
        """A file is written, or its mode is changed."""
        if os.path.normpath(path).startswith(_HARMLESS_DEVICES) or self._is_outside(
            self._real(path), "changes"
        ):
            return
        if replaces and _is_precious(path):
            self.overwrite(path)

    def restore(self, path: str) -> None:
        """Git sets a file or a folder back to a stored state."""
        if os.path.isdir(path):
            self._add("discarded", path, "git sets back every changed file in it")
        elif os.path.isfile(path):
            self._note(self._real(path), "restored")

    def unknown(self, word: Word) -> None:
        """Something is deleted whose path only the running shell knows."""
        name = word.base_name
        in_temp = any(word.startswith(f"{folder}/") for folder in ("/tmp", *temporary_folders()))
        if not in_temp and not (is_scratch(name) and (name.is_literal or name.endswith(_SCRATCH))):
            loss: Loss = {"kind": "unknown", "note": f"the guard cannot tell what `{word}` is"}
            self._found["unknown"].append(loss)

    def is_temporary(self, path: str) -> bool:
        """Whether a path lies in a folder for temporary files, away from the project and the home folder."""
        for folder in temporary_folders():
            if name := relative_to(folder, path):
                top = os.path.join(folder, name.partition("/")[0])
                kept = (self._real(self._project.root), self._real(os.path.expanduser("~")))
                return all(relative_to(top, place) is None for place in kept)
        return False

    def _is_outside(self, path: str, verb: str) -> bool:
        if path == self._real(self._project.root) or self._in_project(os.path.dirname(path)):
            return False
        if not self.is_temporary(path):
            self._add("outside", path, f"the command {verb} it, outside the project")
        return True

    def _note(self, path: str, how: str) -> None:
        parts = path.split(os.sep)
        is_checkout = path == self._real(self._project.root) and os.path.exists(os.path.join(path, ".git"))
        if is_checkout or (".git" in parts and not path.endswith(".lock")):
            # Git leaves empty folders and files about, which a sweep for such things comes upon.
            if how != "swept" or (os.listdir(path) if os.path.isdir(path) else os.path.getsize(path)):
                self._add("history", path, "git keeps the project's history there")
        else:
            self._inside[self._checkout(os.path.dirname(path), ".git")][path] = how

    def _add(self, kind: LossKind, path: str, note: str) -> None:
        self._found[kind].append({"kind": kind, "file": self._project.file(path), "note": note})

    def all(self) -> list[Loss]:
        """What would be lost."""
        for checkout, paths in self._inside.items():
            for kind, path, note in _in_checkout(checkout, paths) if checkout else self._without_git(paths):
                self._add(kind, path, note)
        return [loss for losses in self._found.values() for loss in losses]

    def _without_git(self, paths: dict[str, str]) -> Iterator[tuple[LossKind, str, str]]:
        for path in paths:
            is_empty = os.path.isdir(path) and not os.listdir(path)
            if not is_empty and not is_scratch(relative_to(self._real(self._project.root), path) or ""):
                yield "uncommitted", path, "no repository has a copy of it"


def _in_checkout(checkout: str, paths: dict[str, str]) -> Iterator[tuple[LossKind, str, str]]:
    names = {path: relative_to(checkout, path) or "." for path in paths}
    asked = list(names.values()) if len(names) <= _MOST_ARGUMENTS else []
    states = uncommitted(checkout, asked)
    changed = sorted(
        n for n, state in states.items() if "D" not in state and not (state == "??" and is_scratch(n))
    )
    tracked = sorted(names_in(git(checkout, "ls-files", "-z", "--", *asked)))
    for path, how in paths.items():
        work, kept = _first_within(changed, names[path]), _first_within(tracked, names[path])
        if how == "restored":
            if work and kept:
                yield "discarded", path, "its changes are not committed"
        elif work:
            yield "uncommitted", path, f"{'it' if work == names[path] else work} is not committed"
        elif kept and (kept != names[path] or how == "swept"):
            yield (
                "tracked",
                path,
                "a pattern takes in this tracked file" if how == "swept" else "git tracks this folder",
            )
        elif not kept and _is_precious(path) and not is_scratch(names[path]):
            yield "uncommitted", path, "git ignores it, and no build brings it back"


def _first_within(names: list[str], path: str) -> str | None:
    """Of sorted names, `path` itself or the first that lies in it."""
    from bisect import bisect_left

    for start in (path, path + "/"):
        at = bisect_left(names, start)
        if at < len(names) and (names[at] == path or names[at].startswith(path + "/")):
            return names[at]
    return None


def _is_precious(path: str) -> bool:
    name = os.path.basename(path)
    is_template = name.endswith((".example", ".sample", ".template"))
    return not is_template and (name.endswith(_PRECIOUS) or name.startswith(".env."))
