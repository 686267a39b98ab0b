"""Whether a response accepts what was proposed, and if not, why. Search and refine share this."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .declare.answers import AnswerType
from .declare.outputs import MISSING
from .engine.verdict import root_causes
from .response import Response

CHECKS = "checks"
_COROUTINE = 0x80  # the code flag of an `async def`

Accept = str | list[Any] | Callable[[Response], Any]


class Failed(NamedTuple):
    """A check that was false. `governs` tells whether it settles the question."""

    check: str
    hard: bool
    reasons: list[str]
    governs: bool


def read_accept(accept: Any, answer: AnswerType) -> Accept:
    """`accept` as "checks", a function, or a list of the question's answers."""
    if getattr(getattr(accept, "__code__", None), "co_flags", 0) & _COROUTINE:
        raise TypeError("accept must not be async: nothing would wait for its answer")
    if callable(accept) or (isinstance(accept, str) and accept == CHECKS):
        return accept  # type: ignore[no-any-return]
    several = isinstance(accept, list | set | frozenset) or (type(accept) is tuple and answer.kind != "multi")
    wanted = []
    for value in accept if several else [accept]:
        found = answer.read(value)
        if found is MISSING and type(value) is bool:
            found = answer.read("yes" if value else "no")
        if found is MISSING:
            raise ValueError(f"accept names {value!r}, which is not an answer; choose from {answer.options}")
        wanted.append(found)
    return wanted


def accepted(res: Response, question: str, accept: Any = CHECKS) -> bool:
    """Does the response accept? By default: when every hard check that governs the question passed.

    `accept` may instead name the answer or answers that will do, or be a function that judges `res`.
    """
    result = res[question]
    if callable(accept):
        return bool(accept(res))
    if isinstance(accept, str) and accept == CHECKS:
        values = res.values
        return result.guard != "hard_check" and all(
            values.get(c) is True for c, (_, governs, _) in res.flow.checks.items() if question in governs
        )
    if (answer_type := res.answer_type(question)) is not None:
        wanted = read_accept(accept, answer_type)
    else:
        wanted = list(accept) if isinstance(accept, list | set | frozenset | tuple) else [accept]
        wanted += [accept, *("yes" if value else "no" for value in wanted if type(value) is bool)]
    return result.status != "abstain" and result.answer in wanted  # type: ignore[operator]


def failed_checks(res: Response, question: str | None = None) -> list[Failed]:
    """The false checks of one question's flow, or of all, in catalog order."""
    if question is not None:
        res[question]
    false = {record.name: record for record in res.trace.records if record.value is False}
    return [
        Failed(
            name,
            hard,
            false[name].reasons or [about or f"{name} is false"],
            bool(governs) if question is None else question in governs,
        )
        for name, (hard, governs, about) in res.flow.checks.items()
        if name in false and (question is None or name in res.flow.per_question[question])
    ]


def causes(res: Response, question: str) -> list[str]:
    """Why the question was not answered: each root error as `<part>: <error>`, else the result's `why`."""
    result = res[question]
    if result.status != "abstain":
        return []
    governing = [name for name, (_, governs, _) in res.flow.checks.items() if question in governs]
    records = {record.name: record for record in res.trace.records}
    return root_causes([*governing, f"answer:{question}"], records) or [result.why]
