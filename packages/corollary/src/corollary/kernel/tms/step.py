"""What rules, formulas, models and sources have in common."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import ClassVar

from ...justification import JustificationKind
from ...reads import Reads
from ...source import Source


@dataclass(slots=True)
class Step:
    """The fields of a `Justification` that do not name its conclusion or its antecedents.

    All conclusions of one rule share a step, so it is never changed. Without `inputs`, the keys of the
    antecedents are the recipe.
    """

    kind: JustificationKind
    source: Source
    confidence: float
    rule: str | None = None
    formula: str | None = None
    note: str = ""
    inputs: tuple[str, ...] | None = None
    reads: Reads | None = None
    valid_until: datetime | None = None
    half_life: timedelta | None = None
    unless: ClassVar[tuple[str, ...]] = ()  # a justification that has any always has its record


@lru_cache(maxsize=1024, typed=True)
def saying(source_id: str, prior: float) -> Step:
    """The step that all premises share which a source without detail gives for good."""
    kind, _, name = source_id.partition(":")
    return Step(JustificationKind.PREMISE, Source.from_dict({"kind": kind, "name": name}), prior, inputs=())
