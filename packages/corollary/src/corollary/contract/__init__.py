"""What a model may say to the runtime, and how its replies are read.

`actions` lists what it may say. `system_prompt` tells it so in words, and `schema` as a JSON Schema for each
turn. On the way back, `extract` finds the JSON among prose and `reasoning`, `literals` reads it, `parse`
makes actions of it, and `keys` mends their keys.
"""

from .actions import CONTRACT_SCHEMA, Action, Answer, Cite, Claim, ParsedResponse, Search, ToolCall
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
    "Search",
    "ToolCall",
    "extract_json",
    "parse_response",
]
