"""One revision of one key, and how keys and refs are written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .errors import InvalidKeyError
from .files import Convert
from .records import TextEnum, builder, fill_when_read, number, parse_time, typed, utc_now
from .source import Source
from .values import detach, format_value, values_equal

__all__ = ["Belief", "Status", "check_key", "format_value", "parse_ref", "values_equal"]

is_key = re.compile(r"[^\s@{}]+").fullmatch


class Status(TextEnum):
    """Whether a revision is believed now."""

    IN = "IN"
    OUT = "OUT"


def check_key(key: str) -> str:
    """`key`, if it can name a belief."""
    if type(key) is str and is_key(key):
        return key
    if not (isinstance(key, str) and is_key(key)):
        raise InvalidKeyError(
            f"invalid belief key {key!r}: write some text without whitespace, '@' or braces"
        )
    return str.__str__(key)  # an enum member would print as its name


def parse_ref(text: str) -> tuple[str, int | None]:
    """Split `key@2` into `("key", 2)`. A bare key gives `(key, None)`."""
    key, at, revision = text.rpartition("@")
    return (key, int(revision)) if at and revision.isascii() and revision.isdigit() else (text, None)


@dataclass(frozen=True, slots=True)
class Belief:
    """A value that a key had at some time. Whether it is believed is the base's business.

    `confidence` is the prior or certainty it was recorded with; `BeliefBase.confidence` gives the
    effective figure.
    """

    key: str
    value: Any
    source: Source
    revision: int = 1
    claim: str = ""
    confidence: float = 1.0
    created_at: datetime = field(default_factory=utc_now)
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def ref(self) -> str:
        """`key@revision`."""
        return f"{self.key}@{self.revision}"

    @property
    def text(self) -> str:
        """The claim, or `key = value` without one."""
        return self.claim or f"{self.key} = {format_value(self.value)}"

    def to_dict(self, write: Convert = detach) -> dict[str, Any]:
        """The belief as plain data, the user's values passed through `write`."""
        return {
            "key": self.key,
            "revision": self.revision,
            "value": write(self.value),
            "claim": self.claim,
            "source": self.source.to_dict(write),
            "confidence": self.confidence,
            "created_at": self.created_at.isoformat(),
            "metadata": write(self.metadata) if stored_metadata(self) else {},
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], read: Convert = detach) -> Belief:
        """Undo `to_dict`."""
        return new_belief(
            check_key(data["key"]),
            read(data["value"]),
            Source.from_dict(data["source"], read),
            typed(data.get("revision", 1), int, "revision"),
            typed(data.get("claim", ""), str, "claim"),
            number(data.get("confidence", 1.0), "confidence"),
            parse_time(data["created_at"]),
            typed(read(data.get("metadata", {})), dict, "metadata"),
        )

    def __hash__(self) -> int:
        return hash((self.key, self.revision))

    def __str__(self) -> str:
        return f"{self.key}@{self.revision} = {format_value(self.value)}"


new_belief = builder(Belief)
stored_metadata = fill_when_read(Belief, "metadata", lambda _: {}, keep=True)
