"""Why a step set no fact, and the safeguards that can act on a decision."""

from __future__ import annotations

from enum import Enum


class Safeguard(Enum):
    """A way in which solvi keeps a doubtful value out of an answer. Results and reports carry the value."""

    HARD_CHECK = "hard_check"
    TYPE_REJECTED = "type_rejected"
    GROUNDING = "grounding"
    VALIDATOR = "validator"
    LOW_CONFIDENCE = "low_confidence"
    OUTSIDE_OPTIONS = "outside_options"
    RULE_ABSTAINED = "rule_abstained"
    TIMEOUT = "timeout"


class Failure(Enum):
    """Why a step set no fact: the words that its error opens with, and the safeguard that it counts as."""

    MISSING_INPUTS = "missing inputs: ", None
    TYPE_REJECTED = "type rejected: ", Safeguard.TYPE_REJECTED
    NOT_GROUNDED = "not grounded: ", Safeguard.GROUNDING
    QUOTE_OUTSIDE = "quote outside the text", Safeguard.GROUNDING
    INVALID = "rejected by validate", Safeguard.VALIDATOR
    LOW_CONFIDENCE = "low confidence ", Safeguard.LOW_CONFIDENCE
    OUTSIDE_OPTIONS = "outside the options: ", Safeguard.OUTSIDE_OPTIONS
    TIMED_OUT = "timed out after ", Safeguard.TIMEOUT
    RAISED = "", None

    def __init__(self, opening: str, safeguard: Safeguard | None) -> None:
        self.opening, self.safeguard = opening, safeguard

    @classmethod
    def of_stored(cls, error: str) -> Failure:
        """The kind of an error that was read back. The stored format keeps only its text."""
        return next(kind for kind in cls if error.startswith(kind.opening))


class Refused(Exception):
    """What a part returned may not become a fact."""

    def __init__(self, kind: Failure, detail: str = "") -> None:
        super().__init__(kind.opening + detail)
        self.kind = kind
