"""One stored decision beside the same one asked again: what differs, and where that begins."""

from __future__ import annotations

from typing import Any

from ..engine.records import Record, computed_digest
from ..response import Response
from ..support.wording import show

Data = dict[str, Any]
_FIELDS = ("answer", "status", "guard", "confidence")
_REMOVED = {"answer": None, "status": "removed", "guard": None, "confidence": 0.0}


class _Side:
    """The facts of one of the two decisions."""

    def __init__(self, response: Response) -> None:
        self.response, self.given = response, response.trace.init
        self.records: dict[str, Record] = {record.name: record for record in response.trace.records}

    def result(self, question: str) -> Data:
        if question not in self.response:
            return dict(_REMOVED)
        return {key: getattr(self.response[question], key) for key in _FIELDS}

    def confidence(self, name: str) -> float:
        return self.records[name].confidence if name in self.records else 1.0

    def outcome(self, name: str) -> tuple[str, str | None, float] | None:
        if record := self.records.get(name):
            return computed_digest(name, record.value), record.error, record.confidence
        return (computed_digest(name, self.given[name]), None, 1.0) if name in self.given else None

    def text(self, name: str) -> str:
        if record := self.records.get(name):
            unsure = f" (confidence {record.confidence:.2f})" if record.confidence < 1 else ""
            return record.error or show(record.value) + unsure
        return show(self.given[name]) if name in self.given else "absent"


class Comparison:
    """`edited` names the parts whose code differs between the two decisions."""

    def __init__(self, old: Response, new: Response) -> None:
        self.old, self.new = _Side(old), _Side(new)
        self.skipped = {name for side in (old, new) for name, _ in side.trace.skipped}
        then, now = old.trace.fingerprint or new.trace.fingerprint, new.trace.fingerprint
        self.edited, self.remodelled = (
            {name for name in {*then[key], *now[key]} if then[key].get(name) != now[key].get(name)}
            for key in ("parts", "models")
        )

    def changes(self, threshold: float | None) -> dict[str, Data]:
        """What differs for each question, if anything does."""
        found = {}
        for question in self.old.response.results:
            old, new = self.old.result(question), self.new.result(question)
            fields = [key for key in _FIELDS[:-1] if old[key] != new[key]]
            # Rounded, so that a move of exactly the threshold does not pass it by a float's last digit.
            if threshold is not None and round(abs(old["confidence"] - new["confidence"]), 12) > threshold:
                fields.append("confidence")
            if fields:
                causes = self._causes(question)
                found[question] = {
                    "old": old,
                    "new": new,
                    "changed": fields,
                    "first_step": causes[0],
                    "causes": causes,
                }
        return found

    def _causes(self, question: str) -> list[Data]:
        """Walk back from the steps that decided, through inputs that differ, to where that stops."""
        if question not in self.new.response:
            return [_of_question(question, "the system no longer has this question")]
        both = self.old.response, self.new.response
        flow = dict.fromkeys(name for side in both for name in side.flow.per_question[question])
        checks = [str(side[question].source) for side in both if side[question].guard == "hard_check"]
        unsure = [name for name in flow if self.old.confidence(name) != self.new.confidence(name)]
        pending, begins = list(dict.fromkeys([*checks, f"answer:{question}", *unsure])), []
        for name in filter(self._differs, pending):  # grows while it is read
            then, now = self.old.records.get(name), self.new.records.get(name)
            inputs = [n for n in then.inputs if n in now.inputs and self._differs(n)] if then and now else []
            pending += [n for n in inputs if n not in pending]
            if not inputs or name in self.edited or name in self.remodelled:
                begins.append(name)
        # With the same values throughout, a check's declarations or the question's must have changed.
        causes = map(self._cause, begins or [name for name in checks if name in self.edited][:1])
        in_order = sorted(causes, key=lambda cause: cause["step"])
        return in_order or [_of_question(question, "the question's definition changed")]

    def _differs(self, name: str) -> bool:
        """Did this fact come out otherwise? One skipped after a hard check only follows from that check."""
        return name not in self.skipped and self.old.outcome(name) != self.new.outcome(name)

    def _cause(self, name: str) -> Data:
        then, now = self.old.records.get(name), self.new.records.get(name)
        if then is None and now is None:
            why = "the input model reads it differently"
        elif now is None:
            why = "it no longer runs"
        elif then is None:
            why = "it did not run before"
        elif name in self.edited:
            why = "its code or declarations changed"
        elif name in self.remodelled:
            why = "its model changed"
        else:
            why = "the same code gave another result, so it depends on more than its inputs"
        step = next((record.step for record in (now, then) if record), 0)
        return {
            "step": step,
            "name": name,
            "old": self.old.text(name),
            "new": self.new.text(name),
            "why": why,
        }


def _of_question(question: str, why: str) -> Data:
    return {"step": 0, "name": question, "old": None, "new": None, "why": why}
