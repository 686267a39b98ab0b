"""The flags of the verbs that an agent runs, read without the import of an argument parser."""

from __future__ import annotations

from collections.abc import Sequence

from .agents.profiles import AGENTS
from .project import Project

# Version 0.1 accepted these and did nothing with them. Settings that still pass one must keep working.
_IGNORED = ("--decider", "--model", "--calibration")
_SHARED = ("--agent A", "--user", "--project DIR", "--rules PATH", "--store PATH", "--no-store")
FLAGS = {
    "pre-edit": (*_SHARED, "--no-ask", "--approve", "--no-instruction-check"),
    "pre-command": (*_SHARED, "--no-ask"),
    "pre-tool": (*_SHARED, "--no-ask"),
    "turn-start": _SHARED,
    "post-command": _SHARED,
    "pre-stop": _SHARED,
    "pick-skill": (*_SHARED, "--skills-dir DIR", "--min-score X", "--margin X"),
}


def usage(verb: str) -> str:
    """The verb with its flags."""
    return " ".join([f"solvi hook {verb}", *(f"[{flag}]" for flag in FLAGS[verb])])


class Flags:
    """A verb's flags. A mistake is kept as `problem`, since even that is answered in the agent's dialect."""

    def __init__(self, verb: str, arguments: Sequence[str]) -> None:
        takes_value = {flag.partition(" ")[0]: " " in flag for flag in FLAGS[verb]}
        takes_value.update(dict.fromkeys(_IGNORED, True))
        self.values: dict[str, list[str]] = {}
        self.problem = ""
        pending = list(reversed(arguments))
        while pending:
            name, has_value, value = pending.pop().partition("=")
            if takes_value.get(name) and not has_value and pending and not pending[-1].startswith("--"):
                value = pending.pop()
            if name not in takes_value:
                self.problem = self.problem or f"unknown flag {name}; usage: {usage(verb)}"
            elif takes_value[name] != bool(value):
                self.problem = self.problem or f"the flag {name} takes {'no' if value else 'a'} value"
            else:
                self.values.setdefault(name, []).append(value)
        agent = self.get("--agent") or "claude"
        self.agent = AGENTS.get(agent.lower(), AGENTS["claude"])
        if agent.lower() not in AGENTS:
            self.problem = f"unknown --agent {agent!r}; choose from {', '.join(AGENTS)}"

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str) -> str | None:
        """The flag's last value."""
        return self.values[name][-1] if name in self.values else None

    def project(self, cwd: str) -> Project:
        """The project of an agent that works in `cwd`."""
        root, rules, store = map(self.get, ("--project", "--rules", "--store"))
        return Project(root, agent=self.agent, cwd=cwd, rules=rules, store=store, by_user="--user" in self)
