"""Applying the actions of one response to the base, in order."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..belief import Belief
from ..contract import Action, Answer, Cite, Claim, Search, ToolCall, parse_response
from ..contract.actions import is_answer_key
from ..contract.keys import mended
from ..errors import CitationError, ContractViolation, ReadOnlyError
from ..models import Usage
from ..projector import Projection
from ..projector.prompt import unescape_quote
from ..source import Source
from ..textmatch import contains_quote
from ..values import format_value, values_equal
from .checks import (
    REFUSALS,
    FormulaMismatch,
    Rejected,
    believed,
    check_new_key,
    claimed_value,
    free_answer_key,
    is_known,
    named_beliefs,
    states_its_result,
)
from .context import Context, is_conservative, learn, source_of
from .conversation import remember
from .job import TASK_DOCUMENT, Job
from .modes import Mode
from .sidecalls import agrees_blindly
from .toolcalls import CheckedCall, Execution

MAX_FEEDBACK_LINES = 20
MAX_MESSAGE_CHARS = 1000


class Turn:
    """One response of the model to one projection."""

    def __init__(self, agent: Context, mode: Mode, projection: Projection, job: Job) -> None:
        self._agent, self._kb, self._mode = agent, agent.kb, mode
        self._job, self._task = job, job.task
        self._partial = projection.partial
        # What the model knows: all that it was shown, and its own claims since.
        self._known = {belief.key: belief for belief in projection.visible}
        self._fresh: set[str] = set()
        self._discreet: list[str] = []
        self._repeated: set[str] = set()
        self._notices: list[str] = []
        self._effects: list[Source] = []
        self.spent: list[Usage] = []  # on further samples of its claims
        self.finished = False  # a repair has reached its goal, or the model has given up on it
        self.written: list[str] = []
        self.accepted: list[str] = []
        self.rejected: list[str] = []
        self.dropped = 0

    async def apply(self, response: str) -> Belief | None:
        """Check each action of the response, and record those that pass. Returns the answer, if any."""
        actions = tuple(map(mended, self._read(response)))
        if actions and actions == self._job.last_actions:
            self._notices.append("you repeated your previous reply; do something else, or answer")
            self._repeated.update(map(_kind, actions))
        self._job.last_actions = actions
        try:
            return await self._apply(actions)
        finally:
            # A rut lasts until a reply brings something new.
            self._job.ruts = self._job.ruts | self._repeated if self._repeated or not self.written else set()
            with self._agent.internal.counting:
                running = self._agent.internal.effects
                running[:] = [call for call in running if call not in self._effects]

    async def _apply(self, actions: Sequence[Action]) -> Belief | None:
        executions: dict[int, Execution | Exception] = {}
        for index, action in enumerate(actions):
            try:
                if isinstance(action, ToolCall):
                    executions = executions or self._start_tools(actions, index)
                    await self._call(action, executions.pop(index))
                elif isinstance(action, Cite):
                    self._cite(action)
                elif isinstance(action, Claim):
                    await self._claim(action)
                elif isinstance(action, Search):
                    self._search(action)
                else:
                    answer = self._answer(action)
                    self.dropped = len(actions) - index - 1
                    return answer
            except ReadOnlyError:
                raise  # nothing that the model could correct
            except REFUSALS as error:
                prefix = f"{_label(action)} rejected: "
                self._reject(f"{prefix}{error}", f"{prefix}{getattr(error, 'discreet', error)}")
        return None

    def feedback(self) -> list[str]:
        """The rejections as the next prompt shows them, quoting no value that may be outdated by then."""
        lines = self.rejected if self.rejected == self._discreet or not self._lost() else self._discreet
        if len(lines) > MAX_FEEDBACK_LINES:
            lines = [*lines[:MAX_FEEDBACK_LINES], f"and {len(lines) - MAX_FEEDBACK_LINES} more problems"]
        return [*lines, *dict.fromkeys(self._notices[:MAX_FEEDBACK_LINES])]

    def _read(self, response: str) -> Sequence[Action]:
        actions: Sequence[Action] = ()
        try:
            parsed = parse_response(response)
            actions, errors = parsed.actions, list(parsed.errors)
        except ContractViolation as violation:
            errors = violation.errors
        if not actions and not errors:
            errors = ["the response has no actions; call a tool, cite, claim or answer"]
        for error in errors:
            self._reject(error, error)
        return actions

    def _reject(self, message: str, discreet: str) -> None:
        self.rejected.append(message[:MAX_MESSAGE_CHARS])
        self._discreet.append(discreet[:MAX_MESSAGE_CHARS])

    def _accept(self, belief: Belief, message: str) -> None:
        self.written.append(belief.key)
        self.accepted.append(message)
        self.finished |= belief.key == self._job.goal

    def _start_tools(self, actions: Sequence[Action], first: int) -> dict[int, Execution | Exception]:
        """Start the calls from `first` up to the next answer, since those after it may be dropped."""
        executions: dict[int, Execution | Exception] = {}
        tools = self._job.tools
        for index in range(first, len(actions)):
            call = actions[index]
            if isinstance(call, Answer):
                break
            if isinstance(call, ToolCall):
                try:
                    if call.tool not in tools:
                        raise Rejected(f"unknown tool {call.tool!r}; there are: {', '.join(tools) or 'none'}")
                    executions[index] = self._start(CheckedCall.of(tools[call.tool], call.args, call.key))
                except REFUSALS as error:
                    executions[index] = error
        return executions

    def _start(self, call: CheckedCall) -> Execution:
        agent, job, spelled = self._agent, self._job, call.tool.default_key(call.args)
        if call.tool.once:
            # A call that raised, or is still running for another task, may have had its effect too.
            with self._kb.internal.reading(), agent.internal.counting:
                call.check_not_repeated(self._kb, [*job.effects, *agent.internal.effects])
                agent.internal.effects.append(call.source)
                self._effects.append(call.source)
            job.effects.append(call.source)
        elif spelled in job.calls:
            self._repeated.add(f"call {call.tool.name}")
            self._notices.append(
                f"you had already called {call.tool.name!r} with the same arguments; do not repeat the call"
            )
        job.calls.add(spelled)
        return Execution.start(self._mode, call)

    def _search(self, search: Search) -> None:
        if not self._partial:
            raise Rejected("nothing was left out: the prompt shows all that there is")
        self._job.search_for(search.query)
        self.accepted.append(f"searched for {search.query!r}")
        self._notices.append(f"what matches your search for {search.query!r:.200}, if anything, is shown now")

    async def _call(self, call: ToolCall, execution: Execution | Exception) -> None:
        if isinstance(execution, Exception):
            raise execution
        belief = execution.call.record(self._kb, await execution.result(), call.claim)
        self._fresh.add(belief.key)
        self._accept(belief, f"called {call.tool} -> {belief}")

    def _cite(self, cite: Cite) -> None:
        check_new_key(cite.key)
        user = self._job.user if cite.document == TASK_DOCUMENT else None
        text = self._task if user else self._kb.documents.get(cite.document)
        quote = unescape_quote(cite.quote)
        if quote != cite.quote and contains_quote(text or "", cite.quote):
            quote = cite.quote  # the backslash is the document's own
        try:
            belief = (
                remember(self._kb, cite, quote, self._task, user)
                if user
                else self._kb.cite(
                    cite.key,
                    cite.value,
                    document=cite.document,
                    quote=quote,
                    claim=cite.claim,
                    row=cite.row,
                    column=cite.column,
                    table=cite.table,
                )
            )
        except CitationError:
            if cite.key in self._known and values_equal(self._known[cite.key].value, cite.value):
                self._note_cited(cite.key)
            if text is not None:
                learn(self._agent, False, f"bad citation for {cite.key}")
            raise
        if self._known.get(belief.key) == belief:
            self._note_cited(belief.key)
        learn(self._agent, True, f"verified citation for {cite.key}")
        self._fresh.add(belief.key)
        self._accept(belief, f"cited {belief.ref} from {cite.document!r}")

    def _note_cited(self, key: str) -> None:
        self._repeated.add("cite")
        self._notices.append(f"{key!r} is believed already; use it, and do not cite it again")

    async def _claim(self, claim: Claim) -> None:
        agent = self._agent
        check_new_key(claim.key)
        named = named_beliefs(claim, self._usable)
        try:
            value = claimed_value(claim, named)
        except FormulaMismatch:
            learn(agent, False, f"wrong result of a formula for {claim.key}")
            raise
        antecedents = self._antecedents(named)
        self._check_unopposed(claim.key, value)
        if claim.key in antecedents or (not antecedents and self._is_shown(claim.key)):
            # A mere repeat adds nothing, and as a support it would keep the belief IN after its evidence.
            belief = self._known[claim.key]
            self._repeated.add("claim")
        else:
            certainty = 1.0 if claim.confidence is None else claim.confidence
            if claim.formula is None and agent.self_consistency > 1:
                certainty *= await self._mode.call(partial(self._consistency, claim.key, value, antecedents))
            belief = self._justify(claim, value, named, certainty, claim.claim or claim.key)
        if states_its_result(claim):
            learn(agent, True, f"verified formula for {claim.key}")
        self._known[belief.key] = belief
        self._accept(belief, f"claimed {belief}")

    def _answer(self, answer: Answer) -> Belief | None:
        job = self._job
        if job.goal and not job.answer_key:  # a repair of a claim, whose task needs no new answer
            self.finished = True
            return None
        if not answer.text.strip():
            raise Rejected("its text is blank")
        with self._kb.batch():  # the key is taken only now, so no other run or process can have it too
            claim = Claim(
                job.answer_key or free_answer_key(self._kb), answer.text, answer.text, answer.follows_from
            )
            named = named_beliefs(claim, self._usable)
            if not named and not is_conservative(self._agent):
                raise Rejected("it must list the beliefs that it rests on, in follows_from")
            belief = self._justify(claim, answer.text, named, answer.confidence, self._task)
        self._accept(belief, f"answered as {belief.ref}")
        return belief

    def _justify(
        self, claim: Claim, value: Any, named: dict[str, Belief], certainty: float | None, note: str
    ) -> Belief:
        job = self._job
        with self._kb.batch():  # so that no other thread comes between the checks and the write
            antecedents = self._antecedents(named)
            self._check_unopposed(claim.key, value)
            if not antecedents and claim.key in (job.goal, job.answer_key):
                raise Rejected("it rests on no belief; first call a tool or cite a document")
            return self._kb.justify(
                claim.key,
                value,
                antecedents=[belief.ref for belief in antecedents.values()],
                source=source_of(self._agent),
                claim=claim.claim,
                formula=claim.formula,
                confidence=certainty,
                note=note,
                task=self._task,
                unless=job.unless if claim.key == job.goal else (),
                metadata=job.settings() if is_answer_key(claim.key) else None,
            )

    def _is_shown(self, key: str) -> bool:
        return key in self._known and self._known[key].ref in self._kb

    def _usable(self, key: str) -> Belief:
        belief = self._known.get(key)
        if key in self._fresh and (belief is None or believed(self._kb, key) != [belief]):
            raise Rejected(f"{key!r} was obtained in this same response; use it in your next one")
        if belief is not None:
            return belief
        fault = (
            f"{key!r} is not in this turn's context" if is_known(self._kb, key) else f"unknown key {key!r}"
        )
        raise Rejected(f"{fault}; use only the keys listed as beliefs")

    def _antecedents(self, named: dict[str, Belief]) -> dict[str, Belief]:
        self._kb.refresh()
        antecedents = self._known if is_conservative(self._agent) else named
        if lost := [key for key, belief in antecedents.items() if belief.ref not in self._kb]:
            raise Rejected(f"the context changed during the turn ({', '.join(lost[:5])} went OUT); try again")
        return antecedents

    def _lost(self) -> bool:
        return any(belief.ref not in self._kb for belief in self._known.values())

    def _check_unopposed(self, key: str, value: Any) -> None:
        for held in believed(self._kb, key):
            if not values_equal(held.value, value):
                # A value that the model was not shown must not reach it through feedback.
                hidden = f"key {key!r} already holds another value; use a new key"
                told = f"key {key!r} already holds {format_value(held.value)}; use a new key"
                raise Rejected(told if self._known.get(key) == held else hidden, hidden)

    def _consistency(self, key: str, value: Any, antecedents: dict[str, Belief]) -> float:
        """The share of samples that agree, by Laplace's rule. The claim itself is the first sample."""
        samples = self._agent.self_consistency
        agreeing = 1 + sum(
            agrees_blindly(self._agent, key, value, antecedents, spent=self.spent) for _ in range(samples - 1)
        )
        return (agreeing + 1) / (samples + 1)


def _kind(action: Action) -> str:
    return f"call {action.tool}" if isinstance(action, ToolCall) else type(action).__name__.lower()


def _label(action: Action) -> str:
    if isinstance(action, ToolCall):
        return f"call_tool {action.tool!r:.80}"
    if isinstance(action, (Answer, Search)):
        return type(action).__name__.lower()
    return f"{'cite' if isinstance(action, Cite) else 'claim'} {action.key!r:.80}"
