"""Turning a model's reply into actions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..errors import ContractViolation
from .actions import ACTION_TYPES, Action, Answer, Cite, Claim, ParsedResponse, Search, ToolCall
from .extract import find_response, holds_actions
from .literals import Unreadable, read_whole

_Fields = dict[str, Any]

# The fields whose content is the user's data, however much it looks like an action.
_DATA = ("value", "args", "arguments")
# What other tool-calling formats name the arguments. Ignoring one would run the tool on its defaults.
_FOREIGN_ARGS = ("parameters", "params", "input", "inputs", "tool_input", "tool_args", "kwargs")


def parse_response(text: str) -> ParsedResponse:
    """Read a reply. A malformed action becomes an entry of `errors`, and the others are kept.

    Raises `ContractViolation` if no JSON decodes, there is no list of actions, or the reply is beyond
    `MAX_RESPONSE_CHARS` or `MAX_NESTING`.
    """
    response, unread = find_response(text)
    actions: list[Action] = []
    errors = []
    for number, fields in enumerate(_action_list(response), 1):
        try:
            actions.append(_read_action(fields))
        except ValueError as error:
            errors.append(f"action {number}{_label(fields)}: {error}")
    if isinstance(response, dict) and "actions" in response:
        beside = (value for name, value in response.items() if name != "actions")
        if any(map(holds_actions, (response, *beside))):
            errors.append("an action beside the 'actions' list was not read: put it in the list")
    return ParsedResponse(tuple(actions), (*errors, *unread))


def _action_list(response: Any) -> list[Any]:
    actions = response
    if isinstance(response, dict):
        actions = response.get("actions", [response] if "type" in response else None)
        try:
            actions = _unwrap(actions, "actions")
        except ValueError as error:
            raise ContractViolation(str(error)) from None
    if not isinstance(actions, list):
        raise ContractViolation("the response has no 'actions' list: reply with {\"actions\": [...]}")
    return actions


def _unwrap(value: Any, name: str) -> Any:
    """A field that may have been written as JSON within a string."""
    try:
        return read_whole(value) if isinstance(value, str) else value
    except Unreadable as fault:
        raise ValueError(f"{name!r} is a string that is not valid JSON: {fault.reason}") from None


def _label(fields: Any) -> str:
    if not isinstance(fields, dict) or fields.get("type") not in ACTION_TYPES:
        return ""
    key = fields.get("key")
    return f" ({fields['type']}, key {key!r:.80})" if key else f" ({fields['type']})"


def _read_action(fields: Any) -> Action:
    if not isinstance(fields, dict):
        raise ValueError(f"an action must be a JSON object, not {fields!r:.80}")
    kind = fields.get("type")
    if kind not in ACTION_TYPES:
        raise ValueError(f"unknown action type {kind!r:.80}; set 'type' to one of {', '.join(ACTION_TYPES)}")
    if fields.get("actions") or any(holds_actions(fields[name]) for name in fields if name not in _DATA):
        raise ValueError("an action cannot hold actions of its own; list them one after another")
    return _READERS[kind](fields)


def _read_tool_call(fields: _Fields) -> ToolCall:
    tool = _required(fields, "tool")
    args, alias = _object(fields, "args"), _object(fields, "arguments")
    if args and alias and args != alias:
        raise ValueError("'args' and 'arguments' disagree; give 'args' alone")
    if not (args or alias) and (foreign := next(filter(fields.get, _FOREIGN_ARGS), None)):
        raise ValueError(f"{foreign!r} is not read; give the tool's arguments as 'args'")
    return ToolCall(tool, args or alias, _optional(fields, "key") or None, _optional(fields, "claim"))


def _read_cite(fields: _Fields) -> Cite:
    document, key = _required(fields, "document"), _required(fields, "key")
    row, column, table = (_cell_label(fields, name) for name in ("row", "column", "table"))
    if row is None and column is None:
        quote, table = _required(fields, "quote"), None
    elif row is None or column is None:
        raise ValueError("a cell needs both 'row' and 'column'")
    else:
        quote = ""  # a model may add the cell's text, but the cell says more
    if "value" not in fields:
        raise ValueError("cite requires 'value'")
    return Cite(
        document, quote, key, _finite(fields, "value"), _optional(fields, "claim"), row, column, table
    )


def _cell_label(fields: _Fields, name: str) -> str | int | None:
    label = fields.get(name)
    if isinstance(label, float) and label.is_integer():
        return int(label)
    if isinstance(label, bool) or not isinstance(label, str | int | None):
        raise ValueError(f"{name!r} must be a label or a number from 1, not {label!r:.80}")
    return None if label == "" else label


def _read_claim(fields: _Fields) -> Claim:
    key = _required(fields, "key")
    formula = _optional(fields, "formula")
    if "value" not in fields and not formula.strip():
        raise ValueError("claim requires 'value' or 'formula'")
    return Claim(
        key,
        _finite(fields, "value"),
        _optional(fields, "claim"),
        _follows_from(fields),
        formula if formula.strip() else None,
        _confidence(fields),
    )


def _read_answer(fields: _Fields) -> Answer:
    given = _finite(fields, "text")
    text = str(given) if type(given) in (int, float) else _required(fields, "text")
    return Answer(text, _follows_from(fields), _confidence(fields))


_READERS: dict[str, Callable[[_Fields], Action]] = {
    "call_tool": _read_tool_call,
    "cite": _read_cite,
    "claim": _read_claim,
    "answer": _read_answer,
    "search": lambda fields: Search(_required(fields, "query")),
}


def _required(fields: _Fields, name: str) -> str:
    if fields.get(name) is None:
        raise ValueError(f"{fields['type']} requires {name!r}")
    return _optional(fields, name)


def _optional(fields: _Fields, name: str) -> str:
    text = fields.get(name)
    if text is not None and not isinstance(text, str):
        raise ValueError(f"{name!r} must be a string, not {text!r:.80}")
    return text or ""


def _finite(fields: _Fields, name: str) -> Any:
    value = fields.get(name)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{name!r} must be a finite number, not {value}")
    return value


def _object(fields: _Fields, name: str) -> dict[str, Any]:
    value = fields.get(name)
    value = None if isinstance(value, str) and not value.strip() else _unwrap(value, name)
    if value is not None and not isinstance(value, dict):
        raise ValueError(f"{name!r} must be an object that maps parameters to values, not {value!r:.80}")
    return value or {}


def _follows_from(fields: _Fields) -> tuple[str, ...]:
    keys = fields.get("follows_from")
    if isinstance(keys, str) and keys.lstrip().startswith(("[", '"')):
        keys = _unwrap(keys, "follows_from")
    if keys is None or keys == "":
        return ()
    if isinstance(keys, str):
        return (keys,)
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise ValueError(f"'follows_from' must be a list of keys, not {keys!r:.80}")
    return tuple(keys)


def _confidence(fields: _Fields) -> float | None:
    given = number = fields.get("confidence")
    if given is None:
        return None
    if isinstance(given, str):
        text = given.strip()
        try:
            number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            number = None
    if isinstance(number, bool) or not isinstance(number, (int, float)) or not 0 <= number <= 1:
        raise ValueError(f"'confidence' must be a number between 0 and 1, not {given!r:.80}")
    return float(number)
