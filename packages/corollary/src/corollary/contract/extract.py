"""Finding the response among a reply's reasoning, prose and code fences, in one pass."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any, NamedTuple

from ..errors import ContractViolation
from .actions import ACTION_TYPES
from .literals import Unreadable, read_value, read_whole
from .reasoning import CLOSING, OPENING, end_of_reasoning

#: The longest reply that is read: several times what any hosted model can write in one turn.
MAX_RESPONSE_CHARS = 2_000_000

# The `[#1]` of prose is no list that opens with a comment.
_LANDMARK = re.compile(rf"(?=[<\[{{◁H])(?:(?P<opening>{OPENING})|(?P<closing>{CLOSING})|\{{|\[(?!#))", re.I)
_THOUGHT_END = re.compile(CLOSING, re.I)
_JSON_OPENING = re.compile(r"""[\[\s]*(?:\{\s*(?:["']|\Z)|\Z)""")
_ACTION_TRACE = re.compile(
    r"""["'](?:type|tool|quote|key|text|follows_from)\\?["']\s*:|\btype\s*[:=]\s*["']"""
)
# What may stand between the actions of one series is anything but words.
_NOT_PROSE = re.compile(r"```\w*|</?\w+>|//[^\n]*")
_LETTER = re.compile(r"[^\W\d]")
_CLOSING_TAG = re.compile(r"[<\[]\|?/([\w:-]+)\|?[>\]]")
# Tags that hold a reply and not reasoning.
_REPLY_TAG = re.compile("answer|action|call|tool|function|json|code|output|response|reply|result|final", re.I)
_ONLY_PROSE = 'even an answer must be an action, as in {"actions": [{"type": "answer", "text": "..."}]}'


class _Piece(NamedTuple):
    """A stretch of the reply: a value, a failed attempt at one, or (with neither) reasoning."""

    start: int
    end: int
    value: Any = None
    fault: Unreadable | None = None


def extract_json(text: str) -> Any:
    """The JSON in a model's reply: the first response-shaped value, or else the first value.

    Action objects that stand one after another come back as one list. Raises `ContractViolation`
    if nothing decodes, or the reply is beyond `MAX_RESPONSE_CHARS` or `MAX_NESTING`.
    """
    return find_response(text)[0]


def find_response(text: str) -> tuple[Any, list[str]]:
    """As `extract_json`, with a message if the reply holds actions outside that value."""
    if len(text) > MAX_RESPONSE_CHARS:
        raise ContractViolation(
            f"the response is too long: {len(text):,} characters, and the limit is {MAX_RESPONSE_CHARS:,}"
        )
    pieces = _without_drafts(text, _split(text))
    # Only an object with `actions` is trusted after broken JSON: anything less may be a part of it.
    broken = None
    for index, piece in enumerate(pieces):
        if _is_envelope(piece.value):
            return piece.value, _report_unread(text, pieces, [piece])
        if not broken and holds_actions(piece.value):
            series = _series(text, pieces[index:])
            value = piece.value if len(series) == 1 else [item for part in series for item in _items(part)]
            return value, _report_unread(text, pieces, series)
        if not broken and _is_broken_json(text, piece):
            broken = piece.fault
    if broken:
        raise _not_json(text, broken)
    decoded = [piece for piece in pieces if piece.value is not None]
    if decoded:
        # An object says more than the `[1]` of a footnote.
        piece = next((piece for piece in decoded if isinstance(piece.value, dict)), decoded[0])
        return piece.value, _report_unread(text, pieces, [piece])
    with suppress(Unreadable):
        return read_whole(text), []
    faults = (piece.fault for piece in pieces if piece.fault)
    raise _not_json(text, next(faults, Unreadable(_ONLY_PROSE, 0)))


def _split(text: str) -> list[_Piece]:
    """Cut the reply into pieces. A tag within a string of a whole value is only text."""
    pieces: list[_Piece] = []
    at = 0
    while mark := _LANDMARK.search(text, at):
        start = mark.start()
        if mark["closing"]:  # a chat template may have written the opening marker itself
            pieces = [_Piece(0, mark.end())]
        elif mark["opening"]:
            pieces.append(_Piece(start, end_of_reasoning(text, start)))
        else:
            try:
                value, end = read_value(text, start)
                pieces.append(_Piece(start, end, value))
            except Unreadable as fault:
                # A draft that breaks off within a string can run on past the end of the reasoning.
                # Going back to the last end, and no further, keeps a stretch from being read many times.
                if closes := list(_THOUGHT_END.finditer(text, start, fault.position)):
                    pieces = [_Piece(0, closes[-1].end())]
                else:
                    pieces.append(_Piece(start, fault.position, fault=fault.with_traceback(None)))
        at = pieces[-1].end
    return pieces


def _without_drafts(text: str, pieces: list[_Piece]) -> list[_Piece]:
    """Take a tag that we do not know for reasoning, if it closes between one response and the last."""
    responses = [piece for piece in pieces if _is_envelope(piece.value) or holds_actions(piece.value)]
    for earlier, later in reversed(list(pairwise(responses))):
        gap = text[earlier.end : later.start]
        for tag in islice(_CLOSING_TAG.finditer(gap), 10):
            if not _REPLY_TAG.search(tag[1]) and tag[1] not in gap[tag.end() :]:
                return [_Piece(0, later.start), *(piece for piece in pieces if piece.start >= later.start)]
    return pieces


def _is_envelope(value: Any) -> bool:
    return isinstance(value, dict) and "actions" in value


def holds_actions(value: Any) -> bool:
    """Whether a value is an action, or a list with one in it."""
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and item.get("type") in ACTION_TYPES for item in items)


def _is_reasoning(piece: _Piece) -> bool:
    return piece.value is None and piece.fault is None


def _is_broken_json(text: str, piece: _Piece) -> bool:
    """Whether a failed piece set out as JSON, unlike `{price}` or `[see above]` in prose."""
    return bool(piece.fault and _JSON_OPENING.match(text, piece.start, piece.end + 1))


def _items(piece: _Piece) -> list[Any]:
    return piece.value if isinstance(piece.value, list) else [piece.value]


def _has_prose(gap: str) -> bool:
    return bool(_LETTER.search(_NOT_PROSE.sub("", gap)))


def _series(text: str, pieces: list[_Piece]) -> list[_Piece]:
    """The first piece, and the actions that follow it with no prose in between."""
    series = pieces[:1]
    for piece in pieces[1:]:
        is_action = isinstance(piece.value, dict) or holds_actions(piece.value)
        if not is_action or _is_envelope(piece.value) or _has_prose(text[series[-1].end : piece.start]):
            break
        series.append(piece)
    return series


def _without(text: str, pieces: list[_Piece]) -> str:
    starts = [0, *(piece.end for piece in pieces)]
    ends = [*(piece.start for piece in pieces), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _report_unread(text: str, pieces: list[_Piece], read: list[_Piece]) -> list[str]:
    first, last = read[0], read[-1]
    for piece in pieces:
        if piece.fault and piece.start >= last.end and _is_broken_json(text, piece):
            return [f"the end of the response was not read: it is {_describe(text, piece.fault)}"]
    # Nothing is lost in reasoning, or in a repeat of the response.
    harmless = [
        piece
        for piece in pieces
        if first.start <= piece.start < last.end or _is_reasoning(piece) or piece.value == first.value
    ]
    if trace := _ACTION_TRACE.search(rest := _without(text, harmless)):
        return [
            f"a part of the response was not read, near {rest[trace.start() :][:60]!r}: "
            'put every action into one {"actions": [...]} object'
        ]
    return []


def _describe(text: str, fault: Unreadable) -> str:
    line = text.count("\n", 0, fault.position) + 1
    column = fault.position - text.rfind("\n", 0, fault.position)
    return f"not valid JSON at line {line}, column {column}: {fault.reason}"


def _not_json(text: str, fault: Unreadable) -> ContractViolation:
    return ContractViolation(f"the response is {_describe(text, fault)}")
