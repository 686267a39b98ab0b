"""Counting decisions for a report, in memory that does not grow with their number."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from ..support.wording import ABSTAINED
from .stored import Stored

MAX_BUCKETS = 60
_HOUR, _DAY = 3600, 86400
# Each is a multiple of the one before, so buckets merge exactly. Past the last, widths double.
_WIDTHS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 28 * _DAY)


class Tally:
    """How often each label came up, with the ids of the first few records that had it."""

    def __init__(self, examples: int) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: defaultdict[str, list[str]] = defaultdict(list)
        self._room = examples

    def add(self, label: str, record_id: str) -> None:
        """Count one record."""
        self.counts[label] += 1
        if len(ids := self.examples[label]) < self._room:
            ids.append(record_id)


class Timeline:
    """Counts of (question, answer) in equal spans of time, which widen as the period grows."""

    def __init__(self) -> None:
        self.width = _WIDTHS[0]
        self.first: float | None = None
        self.last: float | None = None
        self._counts: Counter[tuple[str, str, int]] = Counter()

    def reach(self, time: float) -> None:
        """Stretch the period to hold this moment."""
        self.first = time if self.first is None else min(self.first, time)
        self.last = time if self.last is None else max(self.last, time)
        while self.last // self.width - self.first // self.width >= MAX_BUCKETS:
            wider = next((width for width in _WIDTHS if width > self.width), 2 * self.width)
            old, self._counts = self._counts, Counter()
            for (question, label, bucket), count in old.items():
                self._counts[question, label, bucket * self.width // wider] += count
            self.width = wider

    def add(self, question: str, label: str, time: float) -> None:
        """Count one answer, given within the period."""
        self._counts[question, label, int(time // self.width)] += 1

    def buckets(self) -> range:
        """The number of each span, counted from the epoch."""
        if self.first is None or self.last is None:
            return range(0)
        return range(int(self.first // self.width), int(self.last // self.width) + 1)

    def series(self, question: str, label: str) -> list[int]:
        """How often this answer was given in each span."""
        return [self._counts[question, label, bucket] for bucket in self.buckets()]


class Summary:
    """The data of a report on many decisions; with `question`, on that question alone."""

    def __init__(self, question: str | None, examples: int) -> None:
        if examples < 0:
            raise ValueError(f"examples must be 0 or more, not {examples}")
        self._question = question
        self._decisions = 0
        self._totals: dict[str, Counter[str]] = {
            key: Counter() for key in ("catalogs", "models", "safeguards")
        }
        self._questions: defaultdict[str, dict[str, Tally]] = defaultdict(
            lambda: {key: Tally(examples) for key in ("answers", "status", "safeguards")}
        )
        self._timeline = Timeline()

    def add(self, stored: Stored) -> None:
        """Count one decision."""
        body = stored.body
        self._decisions += 1
        self._timeline.reach(stored.time)
        self._totals["catalogs"][body["catalog"] or "unrecorded"] += 1
        self._totals["models"].update({model["id"] for model in body["models"]})
        self._totals["safeguards"].update(_safeguards(body, self._question))
        for question, answer in stored.answers.items():
            if self._question not in (None, question):
                continue
            tallies, status = self._questions[question], body["answers"][question][2]
            label = ABSTAINED if status == "abstain" else _label(answer)
            tallies["answers"].add(label, stored.id)
            tallies["status"].add(status, stored.id)
            for kind in _safeguards(body, question):
                tallies["safeguards"].add(kind, stored.id)
            self._timeline.add(question, label, stored.time)

    def to_dict(self) -> dict[str, Any]:
        """The counts as JSON data, commonest first."""
        timeline = self._timeline
        return {
            "first": timeline.first,
            "last": timeline.last,
            "decisions": self._decisions,
            **{key: dict(counts.most_common()) for key, counts in self._totals.items()},
            "questions": {question: self._describe(question) for question in self._questions},
            "timeline": {"width": timeline.width, "starts": [n * timeline.width for n in timeline.buckets()]},
        }

    def _describe(self, question: str) -> dict[str, Any]:
        tallies = self._questions[question]
        counts = {key: dict(tally.counts.most_common()) for key, tally in tallies.items()}
        return {
            "asked": tallies["status"].counts.total(),
            **counts,
            "examples": {key: dict(tally.examples) for key, tally in tallies.items()},
            "over_time": {label: self._timeline.series(question, label) for label in counts["answers"]},
        }


def _safeguards(body: dict[str, Any], question: str | None) -> list[str]:
    """The kinds of safeguard that acted on a question, or on any; each once."""
    events = body["safeguards"]
    return sorted({kind for kind, _, questions in events if question is None or question in questions})


def _label(answer: Any) -> str:
    return (", ".join(map(str, answer)) or "(none)") if isinstance(answer, tuple) else str(answer)
