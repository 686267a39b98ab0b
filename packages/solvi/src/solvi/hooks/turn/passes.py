"""A person's leave for one call that the rules would stop. It is a file, which the call uses up."""

from __future__ import annotations

import os
import time

from ..project import Project, keep_out_of_git

SECONDS_VALID = 3600
# Each agent sets one of these for the commands that it runs.
_SET_BY_AGENTS = ("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT")


def agent_variable() -> str | None:
    """The variable which shows that an agent started this process, if there is one."""
    return next((name for name in _SET_BY_AGENTS if os.environ.get(name)), None)


def grant(project: Project, call: str) -> None:
    """Let the call with this digest through the next time that it is made."""
    path = _path(project, call)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    keep_out_of_git(path)
    with open(path, "w", encoding="ascii"):
        os.utime(path)


def use(project: Project, call: str) -> bool:
    """Use up the pass for a call, if it has a valid one. Of two calls at once, only one removes the file."""
    path = _path(project, call)
    try:
        age = time.time() - os.path.getmtime(path)
        os.remove(path)
    except OSError:
        return False
    return age < SECONDS_VALID


def _path(project: Project, call: str) -> str:
    return os.path.join(project.state, "passes", os.path.basename(call))
