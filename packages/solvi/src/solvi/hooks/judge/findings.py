"""What a check gives back."""

from typing import NamedTuple


class Finding(NamedTuple):
    """Something that keeps an action from a plain allow. The excerpt is the agent's text, unmasked."""

    outcome: str
    path: str
    note: str
    excerpt: str = ""


class NotRecorded(LookupError):
    """A stored action lacks something that only a later rule needs."""
