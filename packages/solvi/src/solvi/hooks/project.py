"""Where the project is, and what a path is called within it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from posixpath import join

from .action import File
from .agents.profiles import AGENTS, Agent
from .rules.globs import Name
from .text import read_text

DEFAULT_RULES = ".claude/solvi-rules.toml"
DEFAULT_SKILLS = ".claude/skills"
DEFAULT_STORE = ".solvi/traces/hooks.jsonl"
OWN_FOLDER = ".solvi"
_SETTINGS = (
    *(agent.settings for agent in AGENTS.values()),
    ".claude/settings.local.json",
    ".codex/config.toml",
)


class Project:
    """A root folder with its rules file and its log."""

    def __init__(
        self,
        root: str | None = None,
        *,
        agent: Agent = AGENTS["claude"],
        cwd: str = ".",
        rules: str | None = None,
        store: str | None = None,
    ) -> None:
        rules, store = os.path.expanduser(rules or DEFAULT_RULES), os.path.expanduser(store or DEFAULT_STORE)
        root = root or os.environ.get(agent.root_variable or "") or _find_root(os.path.abspath(cwd), rules)
        self.root = os.path.abspath(os.path.expanduser(root))
        self.rules = self.path(rules)
        self.store = store if "://" in store else self.path(store)

    def path(self, path: str) -> str:
        """The absolute form of a path that is relative to the root."""
        return os.path.normpath(os.path.join(self.root, os.path.expanduser(path)))

    def file(self, path: str) -> File:
        """Name an absolute path, both as written and with symlinks resolved."""
        spellings = dict.fromkeys([os.path.normpath(path), os.path.realpath(path)])
        return self._named([[self._relative(spelling), _slashed(spelling)] for spelling in spellings])

    def file_in(self, folder: File, path: str) -> File:
        """Name a path below a folder without looking at the disk."""
        names = [[name if name is None else join(name, path) for name in pair] for pair in folder["names"]]
        return self._named([*names])

    def _named(self, names: list[Name]) -> File:
        own = any(
            absolute in self.own_files
            or relative in self._own_names
            or (relative or "").partition("/")[0] == OWN_FOLDER
            for relative, absolute in names
        )
        return {"path": names[0][0] or str(names[0][1]), "names": names, "own": own}

    @cached_property
    def own_files(self) -> set[str]:
        """The absolute paths of the files that the guard depends on, in both spellings."""
        log = [self.store + suffix for suffix in ("", ".head", ".lock", ".torn")]
        paths = [self.rules, *log, *map(self.path, (OWN_FOLDER, *_SETTINGS))]
        return {_slashed(spelling) for path in paths for spelling in (path, os.path.realpath(path))}

    @cached_property
    def _own_names(self) -> set[str]:
        # Relative names also find the copies in a linked worktree.
        rules = relative_to(self.root, self.rules)
        return {*_SETTINGS, rules} if rules else set(_SETTINGS)

    @cached_property
    def _real_root(self) -> str:
        return os.path.realpath(self.root)

    def _relative(self, path: str) -> str | None:
        for root in (*self._worktree_root(path), self.root, self._real_root):
            if (name := relative_to(root, path)) is not None:
                return name
        return None

    def _worktree_root(self, path: str) -> Iterator[str]:
        """The root's counterpart in the project's other checkout that holds `path`, if there is one."""
        theirs, ours = _nearest(path, ".git"), _nearest(self.root, ".git")
        if theirs and ours and theirs != ours and _repository(theirs) == _repository(ours):
            yield os.path.normpath(os.path.join(theirs, os.path.relpath(self.root, ours)))


def relative_to(folder: str, path: str) -> str | None:
    """The name of `path` within `folder` (empty for the folder itself), or None if it lies outside."""
    prefix, path = _slashed(folder).rstrip("/") + "/", _slashed(path)
    inside = os.path.normcase(path + "/").startswith(os.path.normcase(prefix))
    return path[len(prefix) :] if inside else None


def keep_out_of_git(store: str) -> None:
    """Have the `.solvi` folder that holds a log, if one does, ignore itself."""
    for folder in _upward(os.path.dirname(store)):
        ignore = os.path.join(folder, ".gitignore")
        if os.path.basename(folder) == OWN_FOLDER and not os.path.exists(ignore):
            with open(ignore, "w", encoding="ascii") as file:
                file.write("*\n")


def _slashed(path: str) -> str:
    # POSIX lets `normpath` keep a double slash at the start.
    return path[1:] if path.startswith("//") and os.sep == "/" else path.replace(os.sep, "/")


def _upward(path: str) -> Iterator[str]:
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def _nearest(start: str, name: str) -> str | None:
    return next((folder for folder in _upward(start) if os.path.exists(os.path.join(folder, name))), None)


def _find_root(cwd: str, rules: str) -> str:
    return (None if os.path.isabs(rules) else _nearest(cwd, rules)) or _nearest(cwd, ".git") or cwd


def _repository(checkout: str) -> str:
    """The git folder that a checkout shares with its linked worktrees."""
    link = read_text(os.path.join(checkout, ".git"))
    git = os.path.realpath(os.path.join(checkout, link.removeprefix("gitdir:").strip() if link else ".git"))
    parent, name = os.path.split(os.path.dirname(git))
    return parent if link and name == "worktrees" else git
