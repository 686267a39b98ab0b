"""Reading one value as models write it: JSON, plus Python's spellings, comments and trailing commas.

Nothing is guessed or completed: text that is cut off or can be read in two ways is `Unreadable`.
"""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from ..errors import ContractViolation

#: How deep the lists and objects of a reply may nest.
MAX_NESTING = 100

_skip = re.compile(r"\s*(?:(?://[^\n]*|\#[^\n]*|/\*.*?(?:\*/|\Z))\s*)*", re.S).match
_SCALAR = re.compile(
    r"""(?P<string>"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*')
    |(?P<number>-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<word>true|false|null|True|False|None|NaN|-?Infinity)""",
    re.S | re.X,
)
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_ESCAPE = re.compile(r'\\(?:x[0-9a-fA-F]{2}|U[0-9a-fA-F]{8}|.)|"', re.S)
_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_decode_string = json.JSONDecoder(strict=False).decode


class Unreadable(Exception):
    """The text stops being a value at `position`."""

    def __init__(self, reason: str, position: int) -> None:
        self.reason, self.position = reason, position


def read_whole(text: str) -> Any:
    """The value that is all of `text`."""
    value, end = read_value(text, _after_blanks(text, 0))
    if (end := _after_blanks(text, end)) < len(text):
        raise Unreadable("more text follows the value", end)
    return value


def read_value(text: str, start: int, depth: int = 0) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""
    opener = text[start : start + 1]
    if opener not in _CLOSERS:
        return _read_scalar(text, start)
    if depth == MAX_NESTING:
        raise ContractViolation(f"the response is nested too deeply: the limit is {MAX_NESTING} levels")
    closer = _CLOSERS[opener]
    members: dict[Any, Any] = {}
    items = []
    at = _after_blanks(text, start + 1)
    while not text.startswith(closer, at):
        if opener == "{":
            at = _read_member(text, at, depth + 1, members)
        else:
            item, at = read_value(text, at, depth + 1)
            items.append(item)
        at = _after_blanks(text, at)
        if text.startswith(",", at):
            at = _after_blanks(text, at + 1)
        elif not text.startswith(closer, at):
            raise _expected(f"',' or '{closer}'", text, at)
        elif opener == "(" and len(items) == 1:  # as in Python, (x) is x and (x,) is a sequence
            return items[0], at + 1
    return members if opener == "{" else items, at + 1


def _read_member(text: str, start: int, depth: int, members: dict[Any, Any]) -> int:
    name, at = _read_scalar(text, start, "a name in quotes")
    at = _after_blanks(text, at)
    if not text.startswith(":", at):
        raise _expected("':'", text, at)
    value, end = read_value(text, _after_blanks(text, at + 1), depth)
    if name in members and members[name] != value:
        raise Unreadable(f"{name!r:.80} is given twice in one object", end)
    members[name] = value
    return end


def _read_scalar(text: str, start: int, wanted: str = "a value") -> tuple[Any, int]:
    token = _SCALAR.match(text, start)
    if token is None:
        if text.startswith(("'", '"'), start):
            raise Unreadable("a string is never closed; was the response cut off?", start)
        raise _expected(wanted, text, start)
    spelling = token[0]
    try:
        if token.lastgroup == "string":
            return _unquote(spelling[1:-1]), token.end()
        if spelling.lower() in _WORDS:
            return _WORDS[spelling.lower()], token.end()
        return int(spelling) if spelling.lstrip("-").isdigit() else float(spelling), token.end()
    except ValueError:
        fault = "a string has an invalid escape" if token.lastgroup == "string" else "a number is too long"
        raise Unreadable(fault, token.end()) from None


def _unquote(body: str) -> str:
    if "\\" not in body:
        return body
    text: str = _decode_string('"' + _ESCAPE.sub(_as_json_escape, body) + '"')
    return text


def _as_json_escape(escape: re.Match[str]) -> str:
    spelling = escape[0]
    if len(spelling) > 2 and (code := int(spelling[2:], 16)) <= sys.maxunicode:
        return json.dumps(chr(code))[1:-1]
    return {'"': '\\"', "\\'": "'"}.get(spelling, spelling)


def _after_blanks(text: str, start: int) -> int:
    blanks = _skip(text, start)
    return blanks.end() if blanks else start


def _expected(wanted: str, text: str, at: int) -> Unreadable:
    found = f"found {text[at]!r}" if at < len(text) else "but the response is cut off"
    return Unreadable(f"expected {wanted}, {found}", at)
