"""The JSON Schema of one turn's valid replies: with the real tools, documents and keys.

A server that enforces it leaves a small model no way to write a malformed action.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

Schema = dict[str, Any]

MAX_CHOICES = 100  # more names than this are not listed, since servers limit a schema's size
MAX_ACTIONS = 32  # in one reply, which ends a model that repeats one for ever

_TEXT: Schema = {"type": "string"}
_VALUE: Schema = {"$ref": "#/$defs/value"}
_LABEL: Schema = {"anyOf": [_TEXT, {"type": "integer"}]}
_CONFIDENCE: Schema = {"type": "number", "minimum": 0, "maximum": 1}
SCALAR: Schema = {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}


def turn_schema(
    *,
    keys: Sequence[str],
    tools: Mapping[str, Schema],
    documents: Sequence[str],
    tables: bool,
    search: bool,
    claims: bool = True,
) -> Schema:
    """The replies that may follow a prompt. `tools` gives the schema of each tool's arguments."""
    definitions: Schema = {"value": {"anyOf": [*SCALAR["anyOf"], {"type": "array"}, {"type": "object"}]}}
    actions = []
    for number, (name, arguments) in enumerate(tools.items()):
        own = _with_prefix(arguments, f"tool{number}_")
        definitions |= {f"tool{number}_{title}": part for title, part in own.pop("$defs", {}).items()}
        actions.append(_action("call_tool", {"tool": _one_of([name]), "args": own}, {"key": _TEXT}))
    if documents:
        document, cited = {"document": _one_of(documents)}, {"key": _TEXT, "value": _VALUE}
        actions.append(_action("cite", {**document, "quote": _TEXT, **cited}, {"claim": _TEXT}))
        if tables:
            cell = {**document, "row": _LABEL, "column": _LABEL, **cited}
            actions.append(_action("cite", cell, {"table": _LABEL, "claim": _TEXT}))
    if search:
        actions.append(_action("search", {"query": _TEXT}))
    concluding = _conclusions(keys, _TEXT) if claims else []
    concluding.append(_action("answer", {"text": _TEXT}, _grounds(keys)))
    # A reply gathers or concludes. One that did both would answer before it has seen what it asked for.
    lists = [_list_of(kinds, 1, MAX_ACTIONS) for kinds in (actions, concluding) if kinds]
    return _reply({"anyOf": lists}, definitions)


def claim_schema(key: str, keys: Sequence[str]) -> Schema:
    """The replies to a prompt that asks for one claim. No action at all says that it cannot be made."""
    value = {"anyOf": [*SCALAR["anyOf"], {"type": "array"}, {"type": "object"}]}
    return _reply(_list_of(_conclusions(keys, _one_of([key])), 0, 1), {"value": value})


def _conclusions(keys: Sequence[str], key: Schema) -> list[Schema]:
    optional = {"claim": _TEXT, **_grounds(keys)}
    computed = [_action("claim", {"key": key, "formula": _TEXT}, optional)] if keys else []
    return [*computed, _action("claim", {"key": key, "value": _VALUE}, optional)]


def _grounds(keys: Sequence[str]) -> Schema:
    listed = {"type": "array", "items": _one_of(keys)} if keys else {"type": "array", "items": _TEXT}
    return {"follows_from": listed, "confidence": _CONFIDENCE}


def _list_of(actions: list[Schema], least: int, most: int) -> Schema:
    return {"type": "array", "items": {"anyOf": actions}, "minItems": least, "maxItems": most}


def _reply(listed: Schema, definitions: Schema) -> Schema:
    return _closed({"actions": listed}, {}) | {"$defs": definitions}


def _action(kind: str, required: Schema, optional: Schema | None = None) -> Schema:
    return _closed({"type": _one_of([kind]), **required}, optional or {})


def _closed(required: Schema, optional: Schema) -> Schema:
    properties = required | optional
    return {
        "type": "object",
        "properties": properties,
        "required": [*required],
        "additionalProperties": False,
    }


def _one_of(names: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(names)} if len(names) <= MAX_CHOICES else _TEXT


def _with_prefix(schema: Any, prefix: str) -> Any:
    """A copy whose references are to prefixed names, since two tools may have different types of one name."""
    if isinstance(schema, list):
        return [_with_prefix(part, prefix) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {name: _with_prefix(part, prefix) for name, part in schema.items()}
    if isinstance(copy.get("$ref"), str):
        copy["$ref"] = copy["$ref"].replace("#/$defs/", f"#/$defs/{prefix}")
    return copy
