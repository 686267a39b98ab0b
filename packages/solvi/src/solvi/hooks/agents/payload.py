"""The JSON object that an agent writes to the hook's standard input."""

from __future__ import annotations

import json
import os
from typing import TypeVar

from ..errors import HookError
from ..text import BOM, clip, with_lf
from .profiles import CURSOR_SHELL_EVENT, TOOLS

T = TypeVar("T")
Object = dict[str, object]

MAX_BYTES = 32 * 2**20
_KINDS = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}


def read_payload(data: bytes) -> Object:
    """Parse the hook's input."""
    if len(data) > MAX_BYTES:
        raise HookError(f"the input is larger than {MAX_BYTES >> 20} MiB")
    try:
        payload = json.loads(data.decode().lstrip(BOM))
    except (ValueError, RecursionError) as error:
        raise HookError(f"the input is not valid JSON in UTF-8: {error}") from None
    if not isinstance(payload, dict):
        raise HookError("the input is JSON, but not an object")
    return payload


def field(source: Object, key: str, kind: type[T], default: T | None = None) -> T:
    """A field of the given type. Without a default it has to be there."""
    value = default if source.get(key) is None else source[key]
    if value is None:
        raise HookError(f"the input lacks the field {key!r}")
    if not isinstance(value, kind):
        raise HookError(f"the input's field {key!r} is not {_KINDS[kind]}")
    return value


def tool_call(payload: Object) -> tuple[str, Object]:
    """The tool's name and its input."""
    if payload.get("hook_event_name") == CURSOR_SHELL_EVENT:
        return CURSOR_SHELL_EVENT, payload
    if "toolName" in payload and "tool_name" not in payload:
        # Copilot CLI's own spelling, in which the input may be JSON within a string.
        given = payload.get("toolArgs")
        payload = {"tool_name": payload["toolName"], "tool_input": given}
    tool, given = field(payload, "tool_name", str), payload.get("tool_input")
    if isinstance(given, str) and given.startswith("{"):
        return tool, read_payload(given.encode(errors="replace"))
    is_known = any(tool in tools for tools in TOOLS.values())
    return tool, field(payload, "tool_input", dict, None if is_known else {})


def command_of(given: Object) -> str | None:
    """The shell command that a tool's input carries, as text or as a list of words."""
    command = given.get("command", given.get("cmd"))
    if isinstance(command, list) and command and all(isinstance(word, str) for word in command):
        import shlex

        return shlex.join(command)
    return with_lf(command) if isinstance(command, str) else None


def session_of(payload: Object) -> str | None:
    """The id of the agent's session."""
    session = payload.get("session_id") or payload.get("conversation_id")
    return clip(session, 100) if isinstance(session, str) else None


def working_folder(payload: Object) -> str:
    """The folder in which the agent's relative paths start."""
    roots = payload.get("workspace_roots")
    given = [payload.get("cwd"), *(roots if isinstance(roots, list) else ())]
    return os.path.abspath(next((folder for folder in given if folder and isinstance(folder, str)), "."))
