"""What rules, formulas and models have in common."""

from __future__ import annotations

from dataclasses import dataclass

from ..justification import JustificationKind
from ..reads import Reads
from ..source import Source


@dataclass(slots=True)
class Step:
    """How a conclusion is drawn from its antecedents. Without `inputs`, their keys are the recipe."""

    kind: JustificationKind
    source: Source
    confidence: float
    rule: str | None = None
    formula: str | None = None
    note: str = ""
    inputs: tuple[str, ...] | None = None
    reads: Reads | None = None
