"""Keeping what `redact` rules match out of reasons and the log."""

from __future__ import annotations

from collections.abc import Iterator

from .rules import Rules

MASK = "[redacted]"


class Masker:
    """Masks the `forbid` matches of every `redact` rule, whichever files the rule covers."""

    def __init__(self, rules: Rules) -> None:
        self._regexes = [regex for rule in rules.all if rule.redact for regex in rule.forbid]

    def mask(self, text: str) -> str:
        """The text with each match replaced. Like `forbid`, it goes line by line."""
        return "\n".join(map(self._mask_line, text.split("\n"))) if self._regexes else text

    def finds_any(self, data: object) -> bool:
        """Whether any string in JSON data has a match."""
        return any(self.mask(text) != text for text in strings_in(data))

    def _mask_line(self, line: str) -> str:
        # Matches are all sought in the original, since masking one could break another that overlaps it.
        spans = sorted(found.span() for regex in self._regexes for found in regex.finditer(line) if found[0])
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [line[position:start], MASK]
            position = max(position, end)
        return "".join(pieces) + line[position:]


def strings_in(data: object) -> Iterator[str]:
    """The string values in JSON data."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from strings_in(item)
