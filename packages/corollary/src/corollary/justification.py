"""One reason to believe one revision."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from .files import Convert
from .reads import Reads
from .records import (
    TextEnum,
    builder,
    check_duration,
    fill_when_read,
    number,
    parse_time,
    seconds_between,
    texts,
    typed,
    utc_now,
)
from .source import Source
from .values import detach

__all__ = ["Justification", "JustificationKind"]


class JustificationKind(TextEnum):
    """A source said it, a rule computed it, or it was concluded from stated antecedents."""

    PREMISE = "premise"
    RULE = "rule"
    MODEL = "model"


_KINDS = {kind.value: kind for kind in JustificationKind}


@dataclass(frozen=True, slots=True)
class Justification:
    """Supports the ref `conclusion` while all `antecedents` (refs) are `IN` and no `unless` key is.

    `inputs` are the keys to derive it from again. For a premise, `confidence` is how far its source was
    trusted to begin with; for a conclusion, how sure the step is. A conclusion from `compute` or `for_each`
    has `reads` in place of `inputs`, and also stops holding when a key appears that its rule would have seen.
    """

    id: str
    conclusion: str
    kind: JustificationKind
    antecedents: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    source: Source = field(default_factory=Source.human)
    rule: str | None = None
    formula: str | None = None
    confidence: float = 1.0
    valid_until: datetime | None = None
    half_life: timedelta | None = None
    note: str = ""
    created_at: datetime = field(default_factory=utc_now)
    reads: Reads | None = None

    @property
    def is_premise(self) -> bool:
        """Whether a source said this directly."""
        return self.kind == "premise"

    @property
    def rederivable(self) -> bool:
        """Whether this is a recipe that can run again on new inputs."""
        return self.kind != "premise"

    def expired(self, now: datetime) -> bool:
        """Whether `now` is at or past `valid_until`."""
        return self.valid_until is not None and seconds_between(self.valid_until, now) >= 0

    def freshness(self, now: datetime) -> float:
        """The share of its worth that the evidence keeps at `now`: 1 when new, halved each half-life."""
        if self.half_life is None:
            return 1.0
        age = max(0.0, seconds_between(self.created_at, now))
        return float(0.5 ** (age / self.half_life.total_seconds()))

    def describe(self) -> str:
        """The source, as text."""
        return str(self.source)

    def to_dict(self, write: Convert = detach) -> dict[str, Any]:
        """The justification as plain data, its source's detail passed through `write`."""
        data = {
            "id": self.id,
            "conclusion": self.conclusion,
            "kind": str(self.kind),
            "antecedents": list(self.antecedents),
            "unless": list(self.unless),
            "inputs": list(self.inputs),
            "source": self.source.to_dict(write),
            "rule": self.rule,
            "formula": self.formula,
            "confidence": self.confidence,
            "valid_until": None if self.valid_until is None else self.valid_until.isoformat(),
            "half_life": None if self.half_life is None else self.half_life.total_seconds(),
            "note": self.note,
            "created_at": self.created_at.isoformat(),
        }
        return data if self.reads is None else {**data, "reads": self.reads.to_dict(write)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], read: Convert = detach) -> Justification:
        """Undo `to_dict`."""
        rule, formula = data.get("rule"), data.get("formula")
        until, half_life = data.get("valid_until"), data.get("half_life")
        if half_life is not None:
            half_life = check_duration(timedelta(seconds=number(half_life, "half_life")), "half_life")
        return new_justification(
            typed(data["id"], str, "id"),
            typed(data["conclusion"], str, "conclusion"),
            _KINDS.get(data["kind"]) or JustificationKind(data["kind"]),
            texts(data.get("antecedents", ()), "antecedents"),
            texts(data.get("unless", ()), "unless"),
            texts(data.get("inputs", ()), "inputs"),
            Source.from_dict(data["source"], read),
            None if rule is None else typed(rule, str, "rule"),
            None if formula is None else typed(formula, str, "formula"),
            number(data.get("confidence", 1.0), "confidence"),
            None if until is None else parse_time(until),
            half_life,
            typed(data.get("note", ""), str, "note"),
            parse_time(data["created_at"]),
            None if data.get("reads") is None else Reads.from_dict(data["reads"], read),
        )


def _keys_of_antecedents(record: Justification) -> tuple[str, ...]:
    return tuple([ref.rpartition("@")[0] for ref in record.antecedents])


new_justification = builder(Justification)
stored_inputs = fill_when_read(Justification, "inputs", _keys_of_antecedents, keep=False)
