"""Where the guard keeps what belongs to the user and to no project."""

from __future__ import annotations

import os


def rules_file() -> str:
    """The rules that `install --user` applies in every project."""
    return _below("XDG_CONFIG_HOME", "~/.config", "rules.toml")


def state_folder(root: str = "") -> str:
    """The folder for the log of a project that has no rules of its own. Without a root, the one for all."""
    if not root:
        return _below("XDG_STATE_HOME", "~/.local/state")
    from tracecore import digest

    return os.path.join(state_folder(), f"{os.path.basename(root)}-{digest(os.path.realpath(root))[:12]}")


def _below(variable: str, default: str, *names: str) -> str:
    folder = os.environ.get(variable, "")
    return os.path.join(folder if os.path.isabs(folder) else os.path.expanduser(default), "solvi", *names)
