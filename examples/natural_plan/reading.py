"""Reading a problem sentence by sentence. Every sentence must match a rule: none is skipped."""

import re
from collections.abc import Collection, Iterator
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

WORD = r"(?:St\.|[^\W\d_][\w'-]*)"
NAME = rf"{WORD}(?: {WORD}){{0,4}}?"
TIME = r"\d\d?:\d\d(?: ?[AP]M)?"
END = r"(?: ?[.;:](?!\d) ?|$)"


class Unreadable(ValueError):
    """The text has a sentence that no rule reads, or sentences that do not fit together."""


class Grammar:
    """Rules as `kind=[pattern, ...]`. A pattern is a regular expression for one whole sentence."""

    def __init__(self, **rules: list[str]) -> None:
        self.rules = [
            (kind, re.compile(f"(?:{pattern}){END}", re.IGNORECASE))
            for kind, patterns in rules.items()
            for pattern in patterns
        ]

    def read(self, text: str) -> Iterator[tuple[str, dict[str, str]]]:
        """Each sentence's kind, with the named groups of the pattern that matched it."""
        text, at = " ".join(text.replace("’", "'").split()), 0
        while at < len(text):
            for kind, pattern in self.rules:
                if found := pattern.match(text, at):
                    yield kind, found.groupdict()
                    at = found.end()
                    break
            else:
                raise Unreadable(f"no rule reads the sentence {text[at : at + 200].partition('. ')[0]!r}")


def require(condition: object, otherwise: str) -> None:
    """Refuse the text unless the condition holds."""
    if not condition:
        raise Unreadable(otherwise)


def note(facts: dict[K, V], key: K, value: V) -> None:
    """Record what a sentence says, unless an earlier one said otherwise."""
    require(facts.setdefault(key, value) == value, f"two sentences disagree about {key}")


def one_of(name: str, known: Collection[str]) -> str:
    """The known name that this one is, in whatever letter case."""
    same = [other for other in known if other.casefold() == name.casefold()]
    require(same, f"{name!r} is not one of {', '.join(known)}")
    return same[0]


def minutes(time: str) -> int:
    """Minutes since midnight, from "13:30" or "1:30PM"."""
    hour, minute = map(int, re.findall(r"\d+", time))
    half = time[-2:].upper()
    require(minute < 60 and hour <= (12 if half in ("AM", "PM") else 24), f"{time} is not a time of day")
    return {"AM": hour % 12, "PM": hour % 12 + 12}.get(half, hour) * 60 + minute


def span(start: str, end: str) -> tuple[int, int]:
    """From one time of day to a later one, in minutes since midnight."""
    require(minutes(start) <= minutes(end), f"{start} to {end} ends before it starts")
    return minutes(start), minutes(end)


def clock(time: int) -> str:
    """Minutes since midnight as "13:30"."""
    return f"{time // 60}:{time % 60:02}"
