"""Writing a prompt so that no one's text can pass for a belief line or a heading."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..belief import Belief
from ..conflict import Conflict, ConflictKind
from ..values import format_value

# Line breaks that JSON leaves as they are.
_RAW_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_FIELD = re.compile(r"\|(?=\s*(?:source|confidence)\s*:)", re.I)
_INDENT = r"(?:[^\S\n]|[\u200b-\u200f\u2060\ufeff])*"
_STRUCTURE = r"\#|-[^\S\n]+[^\s=]\S*[^\S\n]+="
_STRUCTURAL_LINE = re.compile(rf"^({_INDENT})(?={_STRUCTURE})", re.M)
_ESCAPED_STRUCTURE = re.compile(rf"\\(?={_STRUCTURE})")


def one_line(text: str) -> str:
    """`text` with its line breaks made spaces."""
    return " ".join(text.splitlines())


def escape_block(text: str) -> str:
    """`text` with a backslash before each line that looks like a heading or a belief."""
    return _STRUCTURAL_LINE.sub(r"\1\\", "\n".join(text.splitlines()))


def unescape_quote(quote: str) -> str:
    """A passage copied from a prompt, without the backslashes that `escape_block` added."""
    return _ESCAPED_STRUCTURE.sub("", quote)


def as_json(value: Any) -> str:
    """A whole value as JSON on one line. What JSON lacks is spelled as text."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=_jsonable)
    except (TypeError, ValueError):  # keys that JSON cannot have, or an integer too long to print
        text = json.dumps(format_value(value), ensure_ascii=False)
    return text if text.isascii() else text.translate(_RAW_BREAKS)


def _jsonable(value: Any) -> Any:
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=as_json)
    if isinstance(value, Iterator):  # reading it would use it up, or never end
        return str(value)
    if hasattr(value, "tolist"):  # the text of an array leaves items out
        return value.tolist()
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=str)


def belief_line(belief: Belief, confidence: float, show_source: bool) -> str:
    """One line of the `Beliefs` section."""
    fields = []
    if belief.claim and not (isinstance(belief.value, str) and belief.claim == belief.value):
        fields.append(_field(belief.claim))
    if show_source:
        fields.append(f"source: {_field(str(belief.source))}")
    fields.append(f"confidence: {confidence:.2f}")
    return f"- {belief.key} = {as_json(belief.value)}  | {' | '.join(fields)}"


def _field(text: str) -> str:
    return _FIELD.sub(r"\\|", one_line(text))


def conflict_line(conflict: Conflict) -> str:
    """What a model is told of a conflict. The disputed values stay hidden."""
    if conflict.kind is ConflictKind.VALUE:
        return f"{conflict.subject}: {len(conflict.beliefs)} incompatible values"
    return f"{conflict.subject}: {conflict.description}"


def bullets(items: Iterable[str]) -> str:
    """One line for each item."""
    return escape_block("\n".join(f"- {one_line(item)}" for item in items))


def document_block(name: str, text: str, limit: int) -> str:
    """One entry of the `Documents` section."""
    cut = f"\n[... truncated at {limit} characters]" if len(text) > limit else ""
    return f"## {one_line(name)}\n{escape_block(text[:limit])}{cut}"


def join_sections(sections: dict[str, str]) -> str:
    """The prompt: each section that has content, and the task in any case."""
    text = "\n\n".join(f"# {title}\n{body}" for title, body in sections.items() if body or title == "Task")
    # A lone surrogate, which a JSON escape can produce, cannot be sent to any model.
    return text.encode(errors="backslashreplace").decode() + "\n"
