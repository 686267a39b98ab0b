"""Filters over decisions, and the tags by which a log finds them quickly."""

from __future__ import annotations

from enum import Enum
from typing import Any

from tracecore import decode, dumps

from ..declare.outputs import MISSING


class Query:
    """What a decision must match. The tags narrow the reading; `matches` then judges each record."""

    def __init__(
        self,
        question: str | None = None,
        answer: Any = MISSING,
        status: str | None = None,
        safeguard: str | None = None,
        model: str | None = None,
        since: Any = None,
        until: Any = None,
        catalog_fp: str | None = None,
    ) -> None:
        self.question, self.status, self.safeguard = question, status, safeguard
        self.answer = None if answer is MISSING else _answer_key(answer)
        self.since = None if since is None else epoch(since, "since")
        self.until = None if until is None else epoch(until, "until")
        # The first tag leads the lookup in SQL, so those that are likely to be rare come first.
        wanted = {"safeguard": safeguard, "answer": self.answer, "status": status, "model": model}
        wanted.update(catalog=catalog_fp, question=question)
        self.tags = [f"{name}={value}" for name, value in wanted.items() if value is not None]

    def matches(self, body: dict[str, Any]) -> bool:
        """Do the answer, status and safeguard belong to one question, and to the one named?"""
        if self.safeguard is not None and not any(
            kind == self.safeguard and (self.question is None or self.question in questions)
            for kind, _, questions in body["safeguards"]
        ):
            return False
        return (self.question, self.answer, self.status) == (None, None, None) or any(
            self.question in (None, question)
            and self.status in (None, status)
            and (self.answer is None or self.answer == _answer_key(decode(answer)))
            for question, (answer, _, status) in body["answers"].items()
        )


def decision_tags(body: dict[str, Any]) -> list[str]:
    """Every tag that a query matching this decision may ask for."""
    tags = [f"catalog={body['catalog']}"]
    for question, (answer, _, status) in body["answers"].items():
        tags += f"question={question}", f"answer={_answer_key(decode(answer))}", f"status={status}"
    tags += (f"safeguard={kind}" for kind, _, _ in body["safeguards"])
    tags += (f"model={name}" for model in body["models"] for name in model.values())
    return tags


def _answer_key(answer: Any) -> str:
    """One spelling for all the ways to write an answer. It is in stored tags, so it must not change."""
    if isinstance(answer, Enum):
        return _answer_key(answer.value)
    if isinstance(answer, list | tuple | set | frozenset):
        return ",".join(sorted(map(_answer_key, answer)))
    if isinstance(answer, bool):
        answer = "yes" if answer else "no"
    return dumps(int(answer) if isinstance(answer, float) and answer.is_integer() else answer)


def epoch(moment: Any, name: str) -> float:
    """Seconds since the epoch, from those, a date, a datetime or ISO text. Without a zone it is local."""
    if isinstance(moment, int | float) and not isinstance(moment, bool) and moment == moment:
        return float(moment)
    from datetime import date, datetime

    if isinstance(moment, str):
        moment = _read_moment(moment.strip())
    if isinstance(moment, date):
        return (moment if isinstance(moment, datetime) else datetime(*moment.timetuple()[:3])).timestamp()
    if isinstance(moment, float) and moment == moment:
        return moment
    raise ValueError(
        f"{name} must be a date such as 2026-03-01, a time such as 2026-03-01T09:30Z, "
        f"or seconds since the epoch, not {moment!r}"
    )


def _read_moment(text: str) -> Any:
    """The datetime or epoch that the text states, or else the text."""
    from datetime import datetime

    from pydantic import TypeAdapter  # datetime.fromisoformat reads less on Python 3.10

    try:
        if not text.replace(".", "", 1).isdecimal():
            return TypeAdapter(datetime).validate_python(text)
        if text.isdecimal() and text.startswith(("19", "20")) and len(text) in (4, 6, 8):
            # Whoever types this means a year, month or day, not a moment in 1970.
            return datetime.strptime(text, "%Y%m%d") if len(text) == 8 else text
        return float(text)
    except ValueError:
        return text
