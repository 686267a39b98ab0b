"""The five things that a model can propose."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

ACTION_TYPES = ("call_tool", "cite", "claim", "answer", "search")

# Answers are kept under `answer`, `answer:2` and so on, and no other action may use those keys.
is_answer_key = re.compile(r"answer(?::[0-9]+)?").fullmatch


@dataclass(frozen=True)
class ToolCall:
    """Run a tool and believe its result under `key`, or under the call's default key."""

    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)
    key: str | None = None
    claim: str = ""


@dataclass(frozen=True)
class Cite:
    """Believe a value that a document states: in a quoted passage, or in the cell at `row` and `column`."""

    document: str
    quote: str
    key: str
    value: Any
    claim: str = ""
    row: str | int | None = None
    column: str | int | None = None
    table: str | int | None = None


@dataclass(frozen=True)
class Claim:
    """Conclude a value from other beliefs. With a formula, a value of `None` means "compute it"."""

    key: str
    value: Any = None
    claim: str = ""
    follows_from: tuple[str, ...] = ()
    formula: str | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Answer:
    """End the run with this text."""

    text: str
    follows_from: tuple[str, ...] = ()
    confidence: float | None = None


@dataclass(frozen=True)
class Search:
    """Have the next prompts show the beliefs and passages that match `query`."""

    query: str


Action = ToolCall | Cite | Claim | Answer | Search


@dataclass(frozen=True)
class ParsedResponse:
    """The well-formed actions of a reply, in order, and a message for each part that was not read."""

    actions: tuple[Action, ...]
    errors: tuple[str, ...] = ()


_FIELDS = {
    "type": {"type": "string", "enum": list(ACTION_TYPES)},
    "tool": {"type": "string"},
    "args": {"type": "string", "description": "The tool's arguments: a JSON object, written as a string."},
    "document": {"type": "string"},
    "quote": {"type": "string"},
    **{name: {"anyOf": [{"type": "string"}, {"type": "integer"}]} for name in ("row", "column", "table")},
    "key": {"type": "string"},
    "value": {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean", "null")]},
    "claim": {"type": "string"},
    "formula": {"type": "string"},
    "follows_from": {"type": "array", "items": {"type": "string"}},
    "confidence": {"type": "number"},
    "text": {"type": "string"},
    "query": {"type": "string"},
}
_ACTION = {"type": "object", "properties": _FIELDS, "required": ["type"], "additionalProperties": False}

#: A JSON Schema for structured output. Providers allow no open objects there, so `args` is a string.
CONTRACT_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"actions": {"type": "array", "items": _ACTION}},
    "required": ["actions"],
    "additionalProperties": False,
}
