"""What a replay found, in the one shape that solvi and corollary both report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import Enum
from typing import Any


class MismatchKind(str, Enum):
    """Why a recorded step did not replay."""

    INTEGRITY = "integrity"
    RECOMPUTE = "recompute"
    MODEL_CHANGED = "model_changed"
    MISSING_PART = "missing_part"
    MISSING_INPUT = "missing_input"
    FLOW = "flow"
    ANSWER = "answer"
    NOT_RESTORED = "not_restored"
    ERROR = "error"

    def __str__(self) -> str:
        return self.value


class Mismatch(tuple[int, str, str]):
    """A `(step, name, reason)` tuple that also has a `kind`. Step 0 is the record as a whole."""

    kind: MismatchKind

    def __new__(cls, step: int, name: str, reason: str, kind: MismatchKind | str) -> Mismatch:
        """Make the tuple and give it its kind."""
        self = super().__new__(cls, (step, name, reason))
        self.kind = MismatchKind(kind)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Mismatch, (*self, self.kind)

    @property
    def step(self) -> int:
        """The position of the step, from 1."""
        return self[0]

    @property
    def name(self) -> str:
        """What the step computed."""
        return self[1]

    @property
    def reason(self) -> str:
        """What differs."""
        return self[2]


def replay_report(steps: int, mismatches: Iterable[Mismatch], **more: Any) -> dict[str, Any]:
    """The result of replaying `steps` steps. With mismatches it also has `kinds` and a `summary`."""
    found = list(mismatches)
    report = {"ok": not found, "steps": steps, "mismatches": found, **more}
    if found:
        report["kinds"] = dict(Counter(mismatch.kind.value for mismatch in found))
        report["summary"] = _summary(found, catalog_changed=more.get("catalog") == "changed")
    return report


def _summary(found: list[Mismatch], catalog_changed: bool) -> str:
    first = {mismatch.kind: f"{mismatch.name}: {mismatch.reason}" for mismatch in reversed(found)}
    if MismatchKind.INTEGRITY in first:
        return f"data damaged: {first[MismatchKind.INTEGRITY]}"
    if MismatchKind.ERROR in first:
        return f"not replayed: {first[MismatchKind.ERROR]}"
    if MismatchKind.NOT_RESTORED in first:
        return f"data intact, types not restored: {first[MismatchKind.NOT_RESTORED]}"
    if MismatchKind.MODEL_CHANGED in first:
        return "data intact, model changed"
    if catalog_changed:
        return "data intact, catalog changed"
    return f"does not replay: {found[0].name}: {found[0].reason}"
