"""Patterns of keys, such as `customer:{id}:balance`. A placeholder stands for some text without a colon."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from .errors import InvalidKeyError

_PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")

# For each part between colons: the lengths of its fixed start and end, or None if all of it is fixed.
Shape = tuple[tuple[int, int] | None, ...]


class Pattern:
    """A parsed pattern. Get one from `parse_pattern`."""

    __slots__ = ("_fixed", "_regex", "names", "shape", "text")

    def __init__(self, text: str) -> None:
        pieces = _PLACEHOLDER.split(text)
        self.text, self._fixed, self.names = text, pieces[::2], tuple(pieces[1::2])
        if fault := self._fault():
            raise InvalidKeyError(f"invalid pattern {text!r}: {fault}")
        self._regex: re.Pattern[str] | None = None
        self.shape: Shape = tuple(
            (part.index("{"), len(part) - 1 - part.rindex("}")) if "{" in part else None
            for part in text.split(":")
        )

    def _fault(self) -> str:
        if any("{" in piece or "}" in piece for piece in self._fixed):
            return "write each placeholder as a name in braces, as in 'customer:{id}:balance'"
        if not self.names:
            return "it has no placeholder such as {id} (in an f-string, write {{id}})"
        if len(set(self.names)) < len(self.names):
            return "give each placeholder its own name"
        return "" if all(self._fixed[1:-1]) else "put some text between its placeholders"

    def parts(self, key: str) -> tuple[str, ...] | None:
        """What the placeholders stand for in a key, or None if it does not match."""
        spans = key.split(":")
        if len(spans) != len(self.shape):
            return None
        if len(self.names) == 1:
            start, end = self._fixed
            part = key[len(start) : max(0, len(key) - len(end))]
            return (part,) if part and key.startswith(start) and key.endswith(end) else None
        self._regex = self._regex or self._compile()
        found = self._regex.fullmatch(key)
        return found.groups() if found else None

    def _compile(self) -> re.Pattern[str]:
        source = re.escape(self._fixed[0])
        for number, after in enumerate(self._fixed[1:], 1):
            if ":" in after or number == len(self.names):
                source += f"([^:]+){re.escape(after)}"
            else:
                # It ends at the first separator. A lookahead is never tried again, so matching stays linear.
                source += f"(?=(?P<p{number}>[^:]+?){re.escape(after)})(?P=p{number}){re.escape(after)}"
        return re.compile(source)

    def fill(self, parts: Sequence[str]) -> str:
        """The key that has these parts in place of the placeholders."""
        return self._fixed[0] + "".join(map(str.__add__, parts, self._fixed[1:]))


@lru_cache(maxsize=1024)
def _parse(text: str) -> Pattern:
    return Pattern(text)


def parse_pattern(text: str) -> Pattern:
    """The pattern that `text` spells, or `InvalidKeyError`."""
    if not isinstance(text, str):
        raise InvalidKeyError(f"a pattern is text such as 'customer:{{id}}:balance', not {text!r}")
    return _parse(text)


def fixed_text(shape: Shape, spans: Sequence[str]) -> str:
    """What a pattern of this shape fixes of a key, which is given split at its colons.

    A key can match a pattern only if the two give the same text here.
    """
    return ":".join(
        span if ends is None else span[: ends[0]] + span[len(span) - ends[1] :]
        for ends, span in zip(shape, spans, strict=True)
    )
