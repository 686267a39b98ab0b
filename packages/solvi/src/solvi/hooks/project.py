"""Where the project is, and what a path is called within it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import join

from .action import Action, File
from .agents import user
from .agents.profiles import AGENTS, Agent
from .git import branch_at, nearest, shared_git_folder, upward
from .rules.globs import Name
from .rules.rule import Rules
from .rules.rulefile import load_rules
from .text import read_text

DEFAULT_RULES = ".claude/solvi-rules.toml"
DEFAULT_SKILLS = ".claude/skills"
OWN_FOLDER = ".solvi"
_SETTINGS = (
    *(agent.settings for agent in AGENTS.values()),
    ".claude/settings.local.json",
    ".codex/config.toml",
)
# In a settings file: one of the guard's hooks, with the rules that it names.
_OWN_HOOK = r"""hook pre-\w+ --agent \w+ --rules (?:'([^']+)'|([^\s"]+))"""


class Project:
    """A root folder with its rules and its log, as one agent's hook sees them.

    `by_user` says that the hook is the one from `install --user`, which runs in any folder.
    """

    def __init__(
        self,
        root: str | None = None,
        *,
        agent: Agent = AGENTS["claude"],
        cwd: str = ".",
        rules: str | None = None,
        store: str | None = None,
        by_user: bool = False,
    ) -> None:
        self.agent, self.by_user = agent, by_user
        name = os.path.expanduser(rules or DEFAULT_RULES)
        root = root or _find_root(agent, os.path.abspath(cwd), name, by_user)
        self.root = os.path.abspath(os.path.expanduser(root))
        self.rules = self.path(rules or (by_user and _hooked_rules(self.root, agent)) or DEFAULT_RULES)
        # A project that never asked for the guard gets no files from it.
        self.is_guest = by_user and not os.path.exists(self.rules)
        self.state = user.state_folder(self.root) if self.is_guest else self.path(OWN_FOLDER)
        store = store or os.path.join(self.state, "traces", "hooks.jsonl")
        self.store = store if "://" in store else self.path(store)

    @cached_property
    def has_user_rules(self) -> bool:
        """Whether the user's rules apply. After `uninstall --user` the file stays, and no longer counts."""
        return self.by_user or (os.path.exists(user.rules_file()) and is_installed_by_user(self.agent))

    @property
    def has_two_hooks(self) -> bool:
        """Whether the agent may start both the user's hook and the project's for one call."""
        return bool(_hooked_rules(self.root, self.agent)) if self.by_user else self.has_user_rules

    def load_rules(self, *, only_own: bool = False) -> Rules:
        """The project's rules over the user's. With `only_own`, just those of whoever installed this hook."""
        users = self.by_user if only_own else self.has_user_rules
        projects = not self.by_user if only_own else not self.is_guest
        return load_rules(
            *[user.rules_file()] * users, *[self.rules] * projects, caches=None if only_own else self.state
        )

    def on_its_branch(self, action: Action, rules: Rules, cwd: str | None = None) -> Action:
        """The action with the branch on which it takes place, if some rule asks."""
        if any(rule.branches for rule in rules.all):
            edited = [str(change["file"]["names"][0][1]) for change in action.get("changes", ())]
            place = next((path for path in (*edited, cwd) if path and self._relative(path) is not None), None)
            action["branch"] = branch_at(place or self.root)
        return action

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
            or str(absolute).startswith(self._users_state)
            for relative, absolute in names
        )
        return {"path": names[0][0] or str(names[0][1]), "names": names, "own": own}

    @cached_property
    def own_files(self) -> set[str]:
        """The absolute paths of the files that the guard depends on, in both spellings."""
        log = [self.store + suffix for suffix in ("", ".head", ".lock", ".torn")]
        paths = [self.rules, *log, *map(self.path, (OWN_FOLDER, *_SETTINGS))]
        paths += [user.rules_file(), user.state_folder(), self.agent.user_settings] * self.has_user_rules
        return {_slashed(spelling) for path in paths for spelling in (path, os.path.realpath(path))}

    @cached_property
    def _users_state(self) -> str:
        return _slashed(user.state_folder()) + "/"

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
        theirs, ours = nearest(path, ".git"), nearest(self.root, ".git")
        if theirs and ours and theirs != ours and shared_git_folder(theirs) == shared_git_folder(ours):
            yield os.path.normpath(os.path.join(theirs, os.path.relpath(self.root, ours)))


def relative_to(folder: str, path: str) -> str | None:
    """The name of `path` within `folder` (empty for the folder itself), or None if it lies outside."""
    prefix, path = _slashed(folder).rstrip("/") + "/", _slashed(path)
    inside = os.path.normcase(path + "/").startswith(os.path.normcase(prefix))
    return path[len(prefix) :] if inside else None


def keep_out_of_git(store: str) -> None:
    """Have the `.solvi` folder that holds a log, if one does, ignore itself."""
    for folder in upward(os.path.dirname(store)):
        ignore = os.path.join(folder, ".gitignore")
        if os.path.basename(folder) == OWN_FOLDER and not os.path.exists(ignore):
            with open(ignore, "w", encoding="ascii") as file:
                file.write("*\n")


def _slashed(path: str) -> str:
    # POSIX lets `normpath` keep a double slash at the start.
    return path[1:] if path.startswith("//") and os.sep == "/" else path.replace(os.sep, "/")


def is_installed_by_user(agent: Agent) -> bool:
    """Whether the agent's settings for all projects have the guard."""
    return f" --agent {agent.name} --user" in (read_text(agent.user_settings) or "")


def _hooked_rules(folder: str, agent: Agent) -> str | None:
    """The rules file that the guard's hooks in this folder's settings name, if it has any."""
    settings = read_text(os.path.join(folder, agent.settings)) or ""
    found = re.search(_OWN_HOOK, settings) if " --rules " in settings else None
    return found and (found[1] or found[2])


def _find_root(agent: Agent, cwd: str, rules: str, by_user: bool) -> str:
    started_in = os.environ.get(agent.root_variable) if agent.root_variable else None
    if started_in and not by_user:
        return started_in

    def guarded(start: str) -> str | None:
        if by_user:
            hooked = (
                f for f in upward(start) if os.path.exists(os.path.join(f, rules)) or _hooked_rules(f, agent)
            )
            return next(hooked, None)
        return None if os.path.isabs(rules) else nearest(start, rules)

    # Codex sends the folder of each command, wherever that is, but starts its hooks where the session began.
    if agent.name == "codex":
        session = guarded(os.getcwd()) or (nearest(os.getcwd(), ".git") or os.getcwd() if by_user else None)
        if session and relative_to(session, os.path.realpath(cwd)) is None:
            return session
    start = os.path.abspath(started_in or cwd)
    if by_user and agent.name == "codex" and not nearest(start, ".git"):
        return guarded(start) or os.getcwd()
    return guarded(start) or nearest(start, ".git") or start
