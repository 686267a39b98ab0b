"""Keeping what `redact` rules match out of reasons and the log."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..rules.regexes import Regex
from ..rules.rule import Rules

MASK = "[redacted]"


class Masker:
    """Masks the `forbid` matches of every `redact` rule, whichever files the rule covers."""

    def __init__(self, rules: Rules) -> None:
        self._regexes = [regex for rule in rules.all if rule.redact for regex in rule.forbid]

    def mask(self, text: str) -> str:
        """The text with each match replaced, sought line by line as `forbid` does.

        The lines after a match are dropped, since it may be only the start of a secret, like a key's header.
        """
        regexes = [regex for regex in self._regexes if regex.may_match(text)]
        lines = text.split("\n") if regexes else []
        for index, line in enumerate(lines):
            if (masked := self._mask_line(line, regexes)) != line:
                return "\n".join([*lines[:index], masked]) + " ..." * any(lines[index + 1 :])
        return text

    def learn(self, lines: Iterable[str]) -> None:
        """Mask what matches in these lines wherever it stands: `^KEY=.+` misses the `+KEY=1` of a patch."""
        secrets = {found[0] for line in lines for regex in self._regexes for found in regex.finditer(line)}
        self._regexes += [Regex(re.escape(secret)) for secret in secrets]

    def finds_any(self, data: object) -> bool:
        """Whether any string in JSON data has a match."""
        text = "\n".join(strings_in(data))
        return self.mask(text) != text

    def _mask_line(self, line: str, regexes: list[Regex]) -> str:
        # Matches are all sought in the original, since masking one could break another that overlaps it.
        spans = sorted(found.span() for regex in regexes for found in regex.finditer(line) if found[0])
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
