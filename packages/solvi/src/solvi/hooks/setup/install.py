"""`install` and `uninstall`: solvi's entries in an agent's settings."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from ..agents.profiles import AGENTS, CURSOR_SHELL_EVENT, Agent
from ..errors import HookError
from ..flags import Flags
from ..project import DEFAULT_RULES, Project, relative_to
from ..rules.rulefile import parse_toml
from .settings import Settings, write_file

TOOL_SECONDS, PROMPT_SECONDS = 30, 15
_VERB = r"\s+hook\s+(pre-edit|pre-command|pick-skill)\b"
# A launcher of another name (`--command`) is known by the flag that `install` writes first.
_OURS = re.compile(rf"""\bsolvi(?:\.exe)?['"]?{_VERB}|{_VERB} --agent (?:{"|".join(AGENTS)})\b""")


@dataclass(frozen=True)
class Choices:
    """What to install."""

    skills_dirs: Sequence[str] = ()
    skills: bool = True
    edits: bool = True
    commands: bool = True
    approve: bool = False
    command: str | None = None


class Hook(NamedTuple):
    """One of solvi's hooks: its verb, and how the settings hold it."""

    verb: str
    event: str
    matcher: str | None
    handler: dict[str, Any]

    @property
    def rules(self) -> str:
        """The rules file that its command names."""
        command = str(self.handler["command"])
        try:
            words = shlex.split(command)
        except ValueError:  # an open quote, which running the command reports
            words = command.split()
        return Flags(self.verb, words).get("--rules") or DEFAULT_RULES


def sample_rules() -> str:
    """Rules to start from: one of each kind, with comments."""
    return files(__package__).joinpath("sample_rules.toml").read_text(encoding="utf-8")


def agents_named(name: str) -> list[Agent]:
    """The agents that a value of `--agent` stands for."""
    return [AGENTS["claude"], AGENTS["codex"]] if name == "both" else [AGENTS[name]]


def install(project: Project, agents: list[Agent], choices: Choices, *, dry_run: bool = False) -> list[str]:
    """Merge solvi's hooks into the settings, and write sample rules if there are none. Returns the news."""
    if not os.path.isdir(project.root):
        raise HookError(f"the project folder {project.root} does not exist")
    news = _update(project, {agent: list(_wanted(project, agent, choices)) for agent in agents}, dry_run)
    if (choices.edits or choices.commands) and not os.path.exists(project.rules):
        if not dry_run:
            write_file(project.rules, _sample_for(project.rules).encode())
        news.append(
            f"{project.file(project.rules)['path']}: {'would write' if dry_run else 'wrote'} sample rules"
        )
    if AGENTS["codex"] in agents and news and not dry_run:
        news.append("Codex runs the hooks once you trust them in /hooks.")
    return news


def uninstall(project: Project, agents: list[Agent], *, dry_run: bool = False) -> list[str]:
    """Remove solvi's hooks from the settings. Returns the news."""
    return _update(project, {agent: [] for agent in agents}, dry_run)


def installed(settings: Settings) -> list[Hook]:
    """The hooks in the settings that are solvi's."""
    hooks = []
    for event, entries in settings.data.get("hooks", {}).items():
        for entry in entries if isinstance(entries, list) else ():
            for handler in _handlers(entry):
                if verb := _verb_of(handler):
                    hooks.append(Hook(verb, event, entry.get("matcher"), handler))
    return hooks


def _handlers(entry: Any) -> list[Any]:
    """Cursor's entries are handlers; the other agents' entries hold a list of them."""
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]


def _verb_of(handler: Any) -> str | None:
    found = _OURS.search(str(handler.get("command"))) if isinstance(handler, dict) else None
    return found and (found[1] or found[2])


def _update(project: Project, wanted: dict[Agent, list[Hook]], dry_run: bool) -> list[str]:
    news, changed = [], []
    # Every file is read and changed in memory first, so that a malformed one stops all writing.
    for agent, hooks in wanted.items():
        settings = Settings(project.path(agent.settings))
        present = installed(settings)
        stale = [hook for at, hook in enumerate(present) if hook not in hooks or hook in present[:at]]
        missing = [hook for hook in hooks if hook not in present]
        for hook in missing:
            _add(settings, agent, hook)
        for hook in stale:
            _remove(settings, agent, hook)
        verbs = ("would remove", "would add") if dry_run else ("removed", "added")
        for done, group in zip(verbs, (stale, missing), strict=True):
            news += [f"{agent.settings}: {done} {hook.event}: {hook.handler['command']}" for hook in group]
        if stale or missing:
            changed.append(settings)
    for settings in () if dry_run else changed:
        settings.save()
    return news


def _add(settings: Settings, agent: Agent, hook: Hook) -> None:
    if agent.name == "cursor":
        settings.data.setdefault("version", 1)
        settings.entries(hook.event).append(hook.handler)
    else:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        settings.entries(hook.event).append({**matcher, "hooks": [hook.handler]})


def _remove(settings: Settings, agent: Agent, hook: Hook) -> None:
    """Take a handler out, and with it whatever held nothing else."""
    entries = settings.entries(hook.event)
    at = next(at for at, entry in enumerate(entries) if any(one is hook.handler for one in _handlers(entry)))
    handlers = _handlers(entries[at])
    handlers.remove(hook.handler)
    if not handlers:
        del entries[at]
    if not entries:
        del settings.data["hooks"][hook.event]
    if not settings.data["hooks"] and agent.name != "cursor":
        del settings.data["hooks"]


def _wanted(project: Project, agent: Agent, choices: Choices) -> Iterator[Hook]:
    def hook(verb: str, event: str, tools: Sequence[str], *flags: str) -> Hook:
        command = (
            f"{choices.command or _launcher()} hook {verb} {join_command(['--agent', agent.name, *flags])}"
        )
        is_prompt, matcher = verb == "pick-skill", "|".join(tools) or None
        timeout = (PROMPT_SECONDS if is_prompt else TOOL_SECONDS) * (1000 if agent.name == "gemini" else 1)
        handler: dict[str, Any] = {"command": command, "timeout": timeout}
        if agent.name == "cursor":
            handler |= {"failClosed": True, **({"matcher": matcher} if matcher else {})}
        else:
            blocks = agent.name == "claude" and not is_prompt
            handler = {"type": "command", **handler, **({"onFailure": "block"} if blocks else {})}
        return Hook(verb, event, matcher, handler)

    def portable(path: str) -> str:
        return relative_to(project.root, project.path(path)) or project.path(path)

    place = ["--rules", portable(project.rules)]
    # Without a root variable, the hook finds the root by the rules file, but only if that lies within it.
    if os.path.isabs(place[1]) and not agent.root_variable:
        place += ["--project", project.root]
    if choices.edits:
        approve = ["--approve"] if choices.approve and agent.name == "claude" else []
        yield hook("pre-edit", agent.tool_event, agent.edit_tools, *place, *approve)
    if choices.commands:
        # On Cursor's own event for commands, a matcher would test the command.
        event, tools = (
            (CURSOR_SHELL_EVENT, ()) if agent.name == "cursor" else (agent.tool_event, agent.shell_tools)
        )
        yield hook("pre-command", event, tools, *place)
    if choices.skills and agent.prompt_event:
        folders = [word for folder in choices.skills_dirs for word in ("--skills-dir", portable(folder))]
        yield hook("pick-skill", agent.prompt_event, (), *place, *folders)


def _launcher() -> str:
    """This very solvi by its full path, since an agent's PATH need not lead to it."""
    script = os.path.join(sysconfig.get_path("scripts"), "solvi.exe" if os.name == "nt" else "solvi")
    # With `-m`, a `json.py` in the agent's folder would shadow the real one, so the script comes first.
    return join_command([script] if os.path.isfile(script) else [sys.executable, "-m", "solvi"])


def join_command(words: list[str]) -> str:
    """Words as a command line for the shell that agents start hooks with."""
    if os.name != "nt":
        return shlex.join(words)
    # Both cmd and Git Bash take forward slashes and double quotes.
    return " ".join(f'"{word}"' if " " in word else word for word in words).replace("\\", "/")


def _sample_for(path: str) -> str:
    if not path.lower().endswith(".json"):
        return sample_rules()
    return json.dumps(parse_toml(sample_rules()), indent=2) + "\n"
