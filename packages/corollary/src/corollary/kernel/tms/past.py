"""What is known of the revisions and justifications that a durable base has not read."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field


@dataclass
class Past:
    """Enough about what was left in the log to tell whether a call needs it.

    All of it is `OUT`, and stays so unless a retracted revision is restored.
    """

    revisions: int = 0  # how many were left
    thinned: set[str] = field(default_factory=set)  # refs that are here without all their justifications
    used: set[str] = field(default_factory=set)  # refs that are here, and that a justification left needs
    dormant: set[str] = field(default_factory=set)  # refs that are here, but only a restore can bring `IN`
    unless: set[str] = field(default_factory=set)  # the keys in the `unless` of the justifications left
    derived: set[str] = field(default_factory=set)  # the keys of those that need anything
    sources: set[str] = field(default_factory=set)  # the ids of their sources

    def wakes(self, ref: str, is_here: bool) -> bool:
        """Whether restoring this revision could bring back anything that was left."""
        return not is_here or (ref in self.dormant and not self.dormant.isdisjoint(self.used))

    def copy(self) -> Past:
        """An independent copy."""
        return Past(**{name: copy(held) for name, held in vars(self).items()})
