"""The JSON object that an agent writes to the hook's standard input."""

from __future__ import annotations

import json
import os
from typing import Any, TypeVar

from ..errors import HookError
from ..text import BOM
from .profiles import CURSOR_SHELL_EVENT

T = TypeVar("T")

MAX_BYTES = 32 * 2**20
_KINDS = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}


def read_payload(data: bytes) -> dict[str, Any]:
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


def field(source: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    """A field of the given type. Without a default it has to be there."""
    value = default if source.get(key) is None else source[key]
    if value is None:
        raise HookError(f"the input lacks the field {key!r}")
    if not isinstance(value, kind):
        raise HookError(f"the input's field {key!r} is not {_KINDS[kind]}")
    return value


def tool_call(payload: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The tool's name, and an object that holds its input as `tool_input`."""
    if payload.get("hook_event_name") == CURSOR_SHELL_EVENT:
        return CURSOR_SHELL_EVENT, {"tool_input": payload}
    return field(payload, "tool_name", str), payload


def working_folder(payload: dict[str, Any]) -> str:
    """The folder in which the agent's relative paths start."""
    roots = payload.get("workspace_roots")
    given = [payload.get("cwd"), *(roots if isinstance(roots, list) else ())]
    return os.path.abspath(next((folder for folder in given if folder and isinstance(folder, str)), "."))
