"""Whether Codex will start a hook. It skips each one in silence until a person has trusted it in `/hooks`.

Codex notes that trust in the user's `config.toml`, as a hash of the hook under its place in its file.
"""

from __future__ import annotations

import hashlib
import json
import os
import re

from ..agents.profiles import AGENTS
from ..rules.parsed import parse_toml
from ..text import read_text
from .install import Hook
from .settings import Settings


def untrusted(settings: Settings, hooks: list[Hook]) -> list[Hook]:
    """Those of the settings' hooks that Codex does not trust as they now stand, or that are switched off."""
    config = os.path.join(os.path.dirname(AGENTS["codex"].user_settings), "config.toml")
    try:
        states = _table(_table(parse_toml(read_text(config) or ""), "hooks"), "state")
    except ValueError:
        states = {}

    def is_trusted(hook: Hook) -> bool:
        # In a linked worktree Codex may key a hook by the main checkout, so any place with its hash counts.
        same = [
            _table(states, key)
            for key in states
            if _table(states, key).get("trusted_hash") == trust_hash(hook)
        ]
        own = [_table(states, key) for key in states if os.path.realpath(key.rsplit(":", 3)[0]) == path]
        return any(state.get("enabled", True) for state in same if state in own or not is_main_checkout)

    path = os.path.realpath(settings.path)
    is_main_checkout = not os.path.isfile(os.path.join(os.path.dirname(path), "..", ".git"))
    return [hook for hook in hooks if not is_trusted(hook)]


def trust_hash(hook: Hook) -> str:
    """The hash by which Codex knows a hook."""
    event = re.sub(r"(?<!^)([A-Z])", r"_\1", hook.event).lower()
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    identity = {"event_name": event, **matcher, "hooks": [{"async": False, **hook.handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def _table(data: dict[str, object], key: str) -> dict[str, object]:
    inner = data.get(key)
    return inner if isinstance(inner, dict) else {}
