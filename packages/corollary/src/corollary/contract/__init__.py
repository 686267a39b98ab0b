"""What a model may say to the runtime, and how its replies are read."""

from .actions import CONTRACT_SCHEMA, Action, Answer, Cite, Claim, ParsedResponse, ToolCall
from .extract import MAX_RESPONSE_CHARS, extract_json
from .literals import MAX_NESTING
from .parse import parse_response
from .system_prompt import SYSTEM_PROMPT

__all__ = [
    "CONTRACT_SCHEMA",
    "MAX_NESTING",
    "MAX_RESPONSE_CHARS",
    "SYSTEM_PROMPT",
    "Action",
    "Answer",
    "Cite",
    "Claim",
    "ParsedResponse",
    "ToolCall",
    "extract_json",
    "parse_response",
]
