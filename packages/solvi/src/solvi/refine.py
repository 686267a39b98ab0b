"""Propose, check, and propose again with the reasons: for spaces too large to search."""

from __future__ import annotations

import warnings
from collections.abc import Awaitable, Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from tracecore import decode
from tracecore.support import wait_for

from .acceptance import CHECKS, Failed, accepted, causes, failed_checks, read_accept
from .declare.outputs import MISSING, Fail
from .engine.intake import admit, as_dict
from .engine.records import Result, same_value, write_value
from .response import Response
from .strategist import SystemOrCatalog, classes_of
from .support.wording import choices, error_text, show
from .system import System

__all__ = ["Fail", "Failed", "Refinement", "Round", "accepted", "causes", "failed_checks", "refine"]

VERSION = 1
FUNCTION = "function"  # what a record holds in place of an `accept` function


@dataclass
class Round:
    """One proposal and what the System made of it. If the proposer raised, there is only the `error`."""

    index: int
    proposal: Any = None
    response: Response | None = None
    accepted: bool = False
    failed: list[Failed] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    feedback: Any = None
    error: str | None = None
    stored_id: str | None = None

    @property
    def reasons(self) -> list[str]:
        """The reasons of the false checks that govern the question, else the `causes`."""
        return [why for check in self.failed if check.governs for why in check.reasons] or list(self.causes)

    def to_dict(self) -> dict[str, Any]:
        """The round as JSON data."""
        return {
            **{name: write_value(value) for name, value in vars(self).items() if name != "response"},
            "failed": [check._asdict() for check in deepcopy(self.failed)],
            "response": self.response and self.response.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], catalog: SystemOrCatalog | None = None) -> Round:
        """Undo `to_dict`. `catalog`, a Catalog or System, supplies the classes of stored values."""
        types = classes_of(catalog)
        done = cls(**{name: decode(value, types) for name, value in data.items() if name != "response"})
        done.failed = [Failed(**check) for check in data["failed"]]
        if data["response"] is not None:
            done.response = Response.model_validate(data["response"], catalog)
            done.response.stored_id = done.stored_id
        return done


@dataclass
class Refinement:
    """The `proposal` that was `accepted`, or the `escalation` that says why none was.

    The other fields hold the `rounds` and what `refine` was called with; `into` is None without a proposer.
    """

    question: str
    rounds: list[Round]
    accepted: bool
    proposal: Any
    escalation: str | None
    into: str | None
    feedback_into: str | None
    accept: Any
    own_feedback: bool

    @property
    def response(self) -> Response | None:
        """The last response, if any round was asked."""
        return next((done.response for done in reversed(self.rounds) if done.response), None)

    @property
    def result(self) -> Result | None:
        """That response's result for the question."""
        return self.response[self.question] if self.response else None

    def __str__(self) -> str:
        return f"refine {self.question}: {self.escalation or f'accepted after {len(self.rounds)} round(s)'}"

    def to_dict(self) -> dict[str, Any]:
        """The refinement as JSON data."""
        data = {**vars(self), "accept": FUNCTION if callable(self.accept) else self.accept}
        rounds = [done.to_dict() for done in data.pop("rounds")]
        return {"version": VERSION, **{name: write_value(v) for name, v in data.items()}, "rounds": rounds}

    @classmethod
    def from_dict(cls, data: dict[str, Any], catalog: SystemOrCatalog | None = None) -> Refinement:
        """Undo `to_dict`. `catalog`, a Catalog or System, supplies the classes of stored values."""
        types = classes_of(catalog)
        try:
            if data["version"] != VERSION:
                raise ValueError(f"the refinement has format version {data['version']!r}; upgrade solvi")
            fields = {name: decode(v, types) for name, v in data.items() if name not in ("version", "rounds")}
            return cls(rounds=[Round.from_dict(done, catalog) for done in data["rounds"]], **fields)
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"not a solvi refinement, or a damaged one ({error_text(error)})") from error

    def replay(
        self,
        system: System,
        accept: Any = None,
        feedback: Callable[[Round], Any] | None = None,
        trust_models: bool = False,
    ) -> dict[str, Any]:
        """Check each round again, with no proposer: `{"ok", "rounds", "mismatches": [(round, what, why)]}`.

        A loaded refinement needs its `accept` function passed again. Feedback that a function wrote is
        checked only if that function is passed.
        """
        mismatches = []
        for index, done in enumerate(self.rounds):
            found = [*self._check_input(index, system)]
            if done.response is not None:
                report = done.response.trace.replay(system, done.response.flow, trust_models)
                found += [] if report["ok"] else [("trace", report["summary"])]
            if done.response is not None and self.question in system.questions:
                found += self._check_verdict(done, done.response, system, accept)
            elif done.accepted or done.error is None or done is not self.rounds[-1]:
                found += [("accepted", f"there is no response to {self.question!r} to judge")]
            if done is not self.rounds[-1] and (feedback or not self.own_feedback):
                found += _differences(done, feedback=feedback(done) if feedback else done.reasons)
            mismatches += [(index, what, why) for what, why in found]
        last = max(len(self.rounds) - 1, 0)
        mismatches += [(last, what, why) for what, why in _differences(self, **_ending(self.rounds))]
        return {"ok": not mismatches, "rounds": len(self.rounds), "mismatches": mismatches}

    def _check_input(self, index: int, system: System) -> Iterator[tuple[str, str]]:
        """Was this round asked the first round's state, with its own proposal and the feedback so far?"""
        done, first = self.rounds[index], self.rounds[0].response
        yield from _differences(done, index=index)
        if done.response is None or first is None:
            return
        given, due = done.response.trace.init, dict(first.trace.init)
        if self.feedback_into in due:
            due[self.feedback_into] = [*due[self.feedback_into], *_all_feedback(self.rounds[:index])]
        if self.into is not None:
            due[self.into] = done.proposal
        admitted = admit(due, system.input_model)[0]
        for name in {**due, **given}:
            if not any(
                same_value(given.get(name, MISSING), known.get(name, MISSING)) for known in (due, admitted)
            ):
                what = {self.into: "proposal", self.feedback_into: "feedback"}.get(name, "state")
                yield what, f"the response was given another {name}: {show(given.get(name, MISSING))}"

    def _check_verdict(
        self, done: Round, recorded: Response, system: System, accept: Any
    ) -> Iterator[tuple[str, str]]:
        if accept is None and self.accept == FUNCTION:
            yield "accepted", "it was judged by a function; pass that again as accept="
            return
        trace, strategist = recorded.trace, system.strategist
        try:
            # No hash covers the recorded flow, so the system itself says which checks govern.
            flow = strategist.plan(trace.init, strategist.names(trace.results)).flow
            response = Response(trace, flow, recorded.ms, strategist)
            verdict = _verdict(response, self.question, self.accept if accept is None else accept)
        except (KeyError, ValueError) as error:
            yield "accepted", error_text(error)
            return
        yield from _differences(done, **verdict)
        if done.accepted and done is not self.rounds[-1]:
            yield "accepted", "more rounds follow an accepted one"


def refine(
    system: System,
    state: Any,
    question: str,
    propose: Callable[[Any, list[Round]], Any] | None = None,
    *,
    into: str = "proposal",
    rounds: int = 3,
    accept: Any = CHECKS,
    feedback: Callable[[Round], Any] | None = None,
    feedback_into: str | None = None,
    history: Iterable[Round] | None = None,
    store: bool = True,
) -> Refinement:
    """Ask with `propose(state, earlier_rounds)` as the fact `into`, until accepted or out of `rounds`.

    `accept` is "checks" (every governing hard check passed), the answer or answers that will do, or a
    function that judges the response. A refused round's feedback is `feedback(round)`, by default its
    reasons. The list of all feedback so far is given as the fact `feedback_into`; without `propose`, that
    defaults to "feedback", for a part that makes the proposal. `history` holds the rounds of an earlier call
    to go on from.
    """
    if question not in system.questions:
        raise ValueError(f"unknown question {question!r}; {choices(question, system.questions)}")
    if rounds < 1:
        raise ValueError(f"rounds must be at least 1, not {rounds!r}")
    if propose is not None and not callable(propose):
        raise TypeError(f"propose must be a function of (state, earlier_rounds), not {show(propose)}")
    accept = read_accept(accept, system.strategist.answers[question])
    if propose is None:
        feedback_into = feedback_into or "feedback"
    elif not callable(accept) and all(into not in part.inputs for part in system.catalog.steps().values()):
        warnings.warn(f"no part reads {into!r}, so proposals go unchecked; correct into=", stacklevel=2)
    given, earlier, made = as_dict(state), list(history or ()), list[Round]()
    for index in range(rounds):
        done, more = Round(index), dict[str, Any]()
        if feedback_into is not None:
            more[feedback_into] = _all_feedback(earlier + made)
        if propose is not None:
            try:
                proposal = propose(state, earlier + made)
                # A copy, since a proposer may go on editing the object it returned.
                more[into] = done.proposal = deepcopy(
                    wait_for(proposal) if isinstance(proposal, Awaitable) else proposal
                )
            except Exception as error:
                made.append(Round(index, error=error_text(error)))
                break
        response = done.response = system.ask({**given, **more}, store=store)
        vars(done).update(_verdict(response, question, accept), stored_id=response.stored_id)
        made.append(done)
        if done.accepted or index == rounds - 1:
            break
        done.feedback = feedback(done) if feedback else done.reasons
    return Refinement(
        question,
        made,
        **_ending(made),
        into=into if propose else None,
        feedback_into=feedback_into,
        accept=accept,
        own_feedback=feedback is not None,
    )


def _verdict(response: Response, question: str, accept: Any) -> dict[str, Any]:
    """The fields of a Round that follow from its response."""
    return {
        "accepted": accepted(response, question, accept),
        "failed": failed_checks(response, question),
        "causes": causes(response, question),
    }


def _ending(rounds: list[Round]) -> dict[str, Any]:
    """The fields of a Refinement that follow from its rounds."""
    last = rounds[-1] if rounds else Round(0)
    if last.accepted:
        return {"accepted": True, "proposal": last.proposal, "escalation": None}
    why = f"not accepted after {len(rounds)} round(s)"
    if last.error is not None:
        why = f"the proposer failed: {last.error}"
    elif last.reasons:
        why += f": {'; '.join(last.reasons)}"
    return {"accepted": False, "proposal": None, "escalation": why}


def _all_feedback(rounds: list[Round]) -> list[Any]:
    """One flat list. The last round of an earlier call got no feedback, so its reasons stand in."""
    said = [done.reasons if done.feedback is None else done.feedback for done in rounds]
    return [item for some in said for item in (some if isinstance(some, list | tuple) else [some])]


def _differences(record: Round | Refinement, **due: Any) -> list[tuple[str, str]]:
    return [
        (name, f"recorded {show(getattr(record, name))}, now {show(value)}")
        for name, value in due.items()
        if not same_value(getattr(record, name), value)
    ]
