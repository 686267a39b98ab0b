"""What the generated lines call when they meet anything unusual, and the way from them back to the Judge."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ...declare.outputs import MISSING, PLAIN_TYPES, is_plain
from ...declare.parts import Part
from ...engine.records import Record
from ...engine.steps import failure, finish
from ...support.wording import error_text
from ..kept import is_usable
from ..outcomes import NO_VALUE, Outcome
from .judge import Judge


class Site(NamedTuple):
    """A place in the lines: the variable of each step that is done by then, and the part called there."""

    done: dict[str, str]
    part: Part | None = None


class Detour(Exception):
    """Leave the generated lines at a Site. A second argument is the record of the step that was unusual."""


class Helpers:
    """The functions that the lines of one search call, under the names of these methods."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.plain = set(PLAIN_TYPES)  # grows with the types that turn up

    def names(self) -> dict[str, object]:
        """The globals that the lines need."""
        used = ("plain", "admit", "raised", "settle", "read", "ranked", "hand_over")
        return {name: getattr(self, name) for name in used}

    def admit(self, candidate: Any) -> Iterable[Any]:
        """The candidate's facts as the input model coerces them."""
        facts = self.judge.admitted(candidate)
        if facts is None:
            raise Detour(Site({}))
        return facts.values()

    def raised(self, site: Site, error: Exception) -> Detour:
        """The way out of the lines when a part, or the validation of one of its inputs, has raised."""
        return Detour(site, site.part and failure(site.part, error_text(error)))

    def settle(self, site: Site, output: object, args: tuple[Any, ...]) -> Any:
        """The fact that a part's output sets."""
        assert site.part is not None
        if is_plain(output):
            self.plain.add(type(output))
        record = finish(site.part, output, args)
        if record.error is not None or record.confidence < self.judge.least_confidence:
            raise Detour(site, record)
        return record.value

    def read(self, site: Site, value: object) -> Outcome:
        """The Refusal for a rule's return value, or None if its answer is accepted."""
        refusal = self.judge.refusal_of(value)
        if refusal is MISSING:
            raise Detour(site)
        return refusal

    def ranked(self, value: object) -> Outcome:
        """The outcome for an accepted candidate with this objective value."""
        return value if is_usable(value) else self.judge.refusal(NO_VALUE)

    def hand_over(
        self, complete: bool, candidate: Any, so_far: dict[str, Any], site: Site, last: Record | None = None
    ) -> Outcome:
        """Let the Judge go on from a site. `so_far` holds the variables of the lines."""
        so_far.update({"True": True, "False": False})  # a check's value is written as a literal
        execution = self.judge.begin(candidate, {name: so_far[v] for name, v in site.done.items()}, last)
        if complete:
            return self.judge.conclude(candidate, execution)
        return self.judge.conclude_partial(execution)
