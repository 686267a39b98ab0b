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
from typing import NamedTuple

from ..agents import user
from ..agents.profiles import AGENTS, CURSOR_SHELL_EVENT, JUDGING, Agent
from ..errors import HookError
from ..flags import FLAGS, Flags
from ..git import nearest
from ..project import DEFAULT_RULES, Project, relative_to
from ..rules.parsed import parse_toml
from ..rules.rulefile import RulesFile
from .settings import Settings, write_file

TOOL_SECONDS = 30
_SECONDS = {"pick-skill": 15, "pre-stop": 600}  # a stop rule may run the tests
_VERB = rf"\s+hook\s+({'|'.join(FLAGS)})\b"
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
    ask: bool = True


class Hook(NamedTuple):
    """One of solvi's hooks: its verb, and how the settings hold it."""

    verb: str
    event: str
    matcher: str | None
    handler: dict[str, object]

    @property
    def by_user(self) -> bool:
        """Whether `install --user` wrote it."""
        return "--user" in str(self.handler["command"]).partition(f" hook {self.verb} ")[2].split()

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
    """Rules to start from: every pack and a few of a project's own, with comments."""
    return files(__package__).joinpath("sample_rules.toml").read_text(encoding="utf-8")


def agents_named(name: str) -> list[Agent]:
    """The agents that a value of `--agent` stands for."""
    return [AGENTS["claude"], AGENTS["codex"]] if name == "both" else [AGENTS[name]]


def install(project: Project, agents: list[Agent], choices: Choices, *, dry_run: bool = False) -> list[str]:
    """Merge solvi's hooks into the settings, and write sample rules if there are none. Returns the news.

    If the project is seen `by_user`, the settings and the rules are the user's.
    """
    if not os.path.isdir(project.root):
        raise HookError(f"the project folder {project.root} does not exist")
    if project.by_user and choices.command and _depends_on_the_folder(choices.command):
        raise HookError(
            f"`{choices.command}` works only in some folders; with --user, give solvi's full path"
        )
    news = _update(project, {agent: list(_wanted(project, agent, choices)) for agent in agents}, dry_run)
    path = user.rules_file() if project.by_user else project.rules
    shown = path if project.by_user else project.file(path)["path"]
    if (choices.edits or choices.commands) and not os.path.exists(path):
        if not dry_run:
            write_file(path, _sample_for(path, project.by_user).encode())
        news.append(f"{shown}: {'would write' if dry_run else 'wrote'} sample rules")
    elif news and _lacks_packs(path):
        news.append(
            f"{shown} is unchanged and has no packs; `solvi hook sample-rules` shows how to add them."
        )
    if AGENTS["codex"] in agents and news and not dry_run:
        news.append("Codex runs the hooks once you trust them in /hooks.")
    return news


def uninstall(project: Project, agents: list[Agent], *, dry_run: bool = False) -> list[str]:
    """Remove solvi's hooks from the settings. Returns the news."""
    return _update(project, {agent: [] for agent in agents}, dry_run)


def settings_of(project: Project, agent: Agent) -> Settings:
    """The agent's settings in the project, or the user's if it is seen `by_user`."""
    return Settings(agent.user_settings if project.by_user else project.path(agent.settings))


def installed(settings: Settings) -> list[Hook]:
    """The hooks in the settings that are solvi's."""
    hooks = []
    for event, entries in settings.data.get("hooks", {}).items():
        for entry in entries if isinstance(entries, list) else ():
            for handler in _handlers(entry):
                if isinstance(handler, dict) and (verb := _verb_of(handler)):
                    hooks.append(Hook(verb, event, entry.get("matcher"), handler))
    return hooks


def _handlers(entry: object) -> list[object]:
    """Cursor's entries are handlers; the other agents' entries hold a list of them."""
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]


def _verb_of(handler: dict[str, object]) -> str | None:
    found = _OURS.search(str(handler.get("command")))
    return found and (found[1] or found[2])


def _update(project: Project, wanted: dict[Agent, list[Hook]], dry_run: bool) -> list[str]:
    news, changed = [], []
    # Every file is read and changed in memory first, so that a malformed one stops all writing.
    for agent, hooks in wanted.items():
        settings = settings_of(project, agent)
        shown = settings.path if project.by_user else agent.settings
        present = installed(settings)
        stale = [hook for at, hook in enumerate(present) if hook not in hooks or hook in present[:at]]
        missing = [hook for hook in hooks if hook not in present]
        for hook in missing:
            _add(settings, agent, hook)
        for hook in stale:
            _remove(settings, agent, hook)
        verbs = ("would remove", "would add") if dry_run else ("removed", "added")
        for done, group in zip(verbs, (stale, missing), strict=True):
            news += [f"{shown}: {done} {hook.event}: {hook.handler['command']}" for hook in group]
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
    def portable(path: str) -> str:
        return relative_to(project.root, project.path(path)) or project.path(path)

    place = ["--user"] if project.by_user else ["--rules", portable(project.rules)]
    # Without a root variable, the hook finds the root by the rules file, but only if that lies within it.
    if os.path.isabs(place[-1]) and not agent.root_variable:
        place += ["--project", project.root]
    launcher = choices.command or _launcher()
    if _depends_on_the_folder(launcher) and os.name != "nt":
        launcher = f"cd {_way_to_the_root(project, agent)} && {launcher}"

    def hook(verb: str, event: str, tools: Sequence[str] = (), *flags: str) -> Hook:
        no_ask = ["--no-ask"] * (verb in JUDGING and not choices.ask)
        command = f"{launcher} hook {verb} {join_command(['--agent', agent.name, *place, *no_ask, *flags])}"
        return Hook(verb, event, "|".join(tools) or None, _handler(agent, verb, command, tools))

    # On Cursor's own event for commands, a matcher would test the command.
    is_cursor = agent.name == "cursor"
    # Cursor and Copilot CLI read Claude Code's settings too, and have their own names for the shell.
    shells = (*agent.shell_tools, *("Shell", "bash", "powershell") * (agent.name == "claude"))
    if choices.edits:
        approve = ["--approve"] if choices.approve and agent.name == "claude" else []
        yield hook("pre-edit", agent.tool_event, agent.edit_tools, *approve)
    if choices.commands:
        yield hook("pre-command", *((CURSOR_SHELL_EVENT, ()) if is_cursor else (agent.tool_event, shells)))
        yield hook("pre-tool", agent.tool_event, agent.other_tools)
    if choices.commands and agent.after_events:
        yield hook("turn-start", agent.prompt_event)
        yield from (hook("post-command", event, shells) for event in agent.after_events)
        yield hook("pre-stop", agent.stop_event)
    # Skills belong to a project, whose own hook would name them a second time.
    if choices.skills and agent.prompt_event and (choices.skills_dirs or not project.by_user):
        folders = [word for folder in choices.skills_dirs for word in ("--skills-dir", portable(folder))]
        yield hook("pick-skill", agent.prompt_event, (), *folders)


def _handler(agent: Agent, verb: str, command: str, tools: Sequence[str]) -> dict[str, object]:
    """A hook as the agent's settings spell it. If solvi cannot start, only a tool call is to be blocked."""
    timeout = _SECONDS.get(verb, TOOL_SECONDS) * (1000 if agent.name == "gemini" else 1)
    if agent.name == "cursor":
        matcher = {"matcher": "|".join(tools)} if tools else {}
        return {"command": command, "timeout": timeout, "failClosed": True, **matcher}
    handler: dict[str, object] = {"type": "command", "command": command, "timeout": timeout}
    if verb in JUDGING:
        return handler if agent.name == "gemini" else handler | {"onFailure": "block"}
    # A failing exit code would block the prompt or the stop. Codex on Windows uses cmd, which has no `;`.
    return (
        handler if os.name == "nt" and agent.name == "codex" else handler | {"command": f"{command} ; exit 0"}
    )


def _depends_on_the_folder(launcher: str) -> bool:
    """Whether a command such as `.venv/bin/solvi` or `uv run solvi` stops working after the agent's `cd`."""
    words = [word.strip("'\"") for word in launcher.split()]
    if words[0] == "cd" or "_PROJECT_DIR" in launcher or "$(" in launcher:
        return False
    is_absolute = os.path.isabs(words[0]) or words[0].startswith(("~", "$"))
    return "run" in words or (not is_absolute and any("/" in word for word in words))


def _way_to_the_root(project: Project, agent: Agent) -> str:
    """The project's root as a shell word that holds in everyone's checkout."""
    if agent.root_variable:
        # Gemini CLI would replace the name without braces by a quoted path.
        return f'"${{{agent.root_variable}:-.}}"'
    if (checkout := nearest(project.root, ".git")) is None:
        return shlex.quote(project.root)
    inner = relative_to(checkout, project.root)
    return '"$(git rev-parse --show-toplevel)"' + (shlex.quote(f"/{inner}") if inner else "")


def _lacks_packs(path: str) -> bool:
    try:
        return not RulesFile(path).packs
    except HookError:
        return False  # `doctor` says what is wrong with it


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


def _sample_for(path: str, by_user: bool) -> str:
    # The user's rules hold in other people's projects too, so they start with the packs alone.
    text = sample_rules().partition("\n# The project's own")[0] if by_user else sample_rules()
    return json.dumps(parse_toml(text), indent=2) + "\n" if path.lower().endswith(".json") else text
