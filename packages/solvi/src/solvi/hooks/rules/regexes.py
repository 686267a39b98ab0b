"""A rule's regexes. Compiling one costs more than a whole check, so it waits for a text that could match."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

_PLAIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-= "


class Regex:
    """A regex, and those whose match within its own match excuses it."""

    def __init__(self, pattern: str, flags: int = 0, unless: Sequence[Regex] = ()) -> None:
        self.pattern, self._flags, self._unless = pattern, flags, unless

    @cached_property
    def _start(self) -> str:
        return "" if self._flags & re.IGNORECASE else _literal_start(self.pattern)

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        """The compiled form. Asking for it raises `re.error` if the pattern is bad."""
        return re.compile(self.pattern, self._flags)

    def may_match(self, text: str) -> bool:
        """False only if no part of the text matches."""
        return self._start in text

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        """The matches that are not excused."""
        for found in self.compiled.finditer(text) if self._start in text else ():
            if not any(excuse.search(found[0]) for excuse in self._unless):
                yield found

    def search(self, text: str) -> bool:
        """Whether there is a match that is not excused."""
        return self._start in text and next(self.finditer(text), None) is not None


def _literal_start(pattern: str) -> str:
    """Plain text with which every match begins; empty if there may be none."""
    # Before Python 3.11, a flag such as `(?i)` counts wherever it stands.
    if "|" in pattern or ("(?" in pattern and any(f"(?{letter}" in pattern for letter in "aiLmsux")):
        return ""
    rest = pattern.removeprefix("\\b")
    start = rest[: len(rest) - len(rest.lstrip(_PLAIN))]
    return start[:-1] if rest[len(start) :].startswith(("?", "*", "{", "(?#")) else start
