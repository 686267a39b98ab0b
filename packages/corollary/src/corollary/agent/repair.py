"""Having the model derive again the conclusions that lost their support."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial

from ..changes import Derived, Pending, Propagation, Rederivation
from ..contract.actions import is_answer_key
from ..errors import CorollaryError, FormulaError, ModelError
from ..evidence.conclusions import Conclusion, FigureAudit, task_of
from ..formula import evaluate
from ..kernel.ops.rederive import GAVE_UP
from ..projector.prompt import as_json
from .checks import FormulaMismatch, Rejected, believed, states_its_result
from .context import Context, is_conservative, learn
from .investigation import investigate, net_changes
from .modes import Mode, holds_base
from .sidecalls import Declined, Reply, ask, prompt_for, read_reply


class _Abandoned(Exception):
    """Stops a propagation that nobody waits for any more. What it has repaired stays."""


async def repair(agent: Context, mode: Mode, include_kept: bool, investigating: bool) -> Propagation:
    """Propagate, with the agent's model as the re-deriver. Then investigate what is left, if asked to."""
    rederiver = _Rederiver(agent)
    propagate = partial(rederiver.propagate, include_kept)
    try:
        rounds = [await mode.call(propagate)]
        if investigating and rounds[0].pending:
            rounds += await _investigate_all(agent, mode, rederiver, rounds[0].pending)
            rounds.append(await mode.call(propagate))
    finally:
        rederiver.abandoned = True  # after a cancellation, the worker thread is still running
    outcome = net_changes(rounds)
    outcome.pending = list(map(rederiver.explained, outcome.pending))
    return outcome


async def _investigate_all(
    agent: Context, mode: Mode, rederiver: _Rederiver, pending: list[Pending]
) -> list[Propagation]:
    """Investigate each pending conclusion once, causes first."""
    rounds = []
    for item in pending:
        repaired, failure = await investigate(agent, mode, item.belief)
        rounds.append(Propagation(rederived=repaired))
        if failure:
            rederiver.investigated[item.belief.ref] = failure
        elif repaired and agent.kb.dependents(item.belief.ref, transitive=False):
            # What waited for it may now follow from its old inputs, which is cheaper.
            rounds.append(await mode.call(partial(rederiver.propagate, False)))
    return rounds


class _Rederiver:
    def __init__(self, agent: Context) -> None:
        self.abandoned = False
        self.investigated: dict[str, str] = {}  # why each investigation failed, by ref
        self._agent = agent
        self._tried: set[tuple[str, ...]] = set()
        self._reasons: dict[str, str] = {}  # why this gave the base no value, by ref

    def propagate(self, include_kept: bool) -> Propagation:
        agent = self._agent
        # Repairs take turns, or each would ask the same questions. One within a batch cannot wait for
        # another, which needs the base to finish.
        with nullcontext() if holds_base(agent.kb) else agent.internal.repairing:
            self._stop_if_abandoned()
            return agent.kb.propagate(
                rederive=self._rederive,
                include_kept=include_kept,
                recompute_formulas=agent.recompute_formulas,
            )

    def explained(self, pending: Pending) -> Pending:
        """The same entry, with a reason that says what was tried."""
        ref, reason = pending.belief.ref, pending.reason
        if reason == GAVE_UP:
            reason = self._reasons.get(ref, reason)
        if ref in self.investigated:
            reason += f"; investigated, but {self.investigated[ref]}"
        return Pending(pending.belief, reason)

    def _give_up(self, request: Rederivation, reason: str) -> None:
        missing = f" (missing: {', '.join(request.missing)})" if request.missing else ""
        self._reasons[request.belief.ref] = reason + missing

    def _rederive(self, request: Rederivation) -> Derived | None:
        if self._agent.recompute_formulas and (formula := request.justification.formula):
            return self._recompute(formula, request)
        # A later round may offer the same belief with the same inputs, but the attempts are spent.
        question = (request.belief.ref, *(belief.ref for belief in request.inputs.values()))
        if question in self._tried:
            return None
        self._tried.add(question)
        self._stop_if_abandoned()
        try:
            return self._attempt(request)
        except ModelError as error:
            self._give_up(request, f"{GAVE_UP}: the call failed: {error}")
            return None

    def _recompute(self, formula: str, request: Rederivation) -> Derived | None:
        """The base has not computed it, since an input is gone. One that was only seen may be let go."""
        self._give_up(request, "its formula lacks an input, so the model was not asked")
        if not is_conservative(self._agent):
            return None
        try:
            value = evaluate(formula, {key: belief.value for key, belief in request.inputs.items()})
        except FormulaError as error:
            if not request.missing:
                self._give_up(request, f"formula failed: {error}")
            return None
        return Derived(value, formula=formula)

    def _attempt(self, request: Rederivation) -> Derived | None:
        agent, key = self._agent, request.belief.key
        feedback: list[str] = []
        self._give_up(request, "the model was not asked, since repair_attempts is 0")
        for _ in range(agent.repair_attempts):
            projection = prompt_for(agent, key, request.inputs, _details(request), feedback)
            if not projection.visible:
                self._give_up(request, "the model was not asked, since none of its inputs can be shown")
                return None
            with agent.kb.internal.paused():  # nobody should wait for the base while a model thinks
                response = ask(agent, key, projection)
            self._stop_if_abandoned()
            self._give_up(request, f"{GAVE_UP}: its inputs changed while it was being asked")
            current = [believed(agent.kb, shown.key) for shown in projection.visible]
            if any(len(sides) != 1 for sides in current):
                return None  # an input went OUT meanwhile, and may need a repair of its own first
            if tuple(sides[0].ref for sides in current) != projection.refs:
                feedback = []
                continue
            try:
                derived = self._derived(read_reply(response, key, projection), projection.keys)
                return self._checked(derived, request) if agent.kb.strict else derived
            except (Rejected, CorollaryError) as error:
                feedback = [str(error)]
                self._give_up(request, f"{GAVE_UP}: {error}")
                if isinstance(error, Declined):
                    break
                if isinstance(error, FormulaMismatch):
                    learn(agent, False, f"wrong result of a formula for {key}")
        return None

    def _derived(self, reply: Reply, shown: tuple[str, ...]) -> Derived:
        claim = reply.claim
        if states_its_result(claim):
            learn(self._agent, True, f"verified formula for {claim.key}")
        # A repaired belief that declared nothing could never go OUT again, so it rests on all it saw.
        antecedents = shown if is_conservative(self._agent) or not reply.named else tuple(reply.named)
        text = str(reply.value) if is_answer_key(claim.key) else claim.claim
        return Derived(reply.value, text, claim.formula, claim.confidence, antecedents)

    def _checked(self, derived: Derived, request: Rederivation) -> Derived:
        """Refuse here what a strict base would, while the model can still try again."""
        kb, key, reason = self._agent.kb, request.belief.key, request.justification
        task = task_of(key, reason.source.detail, reason.note)
        with kb.internal.reading() as reader:
            used = [reader.step(name).belief for name in derived.antecedents or ()]
            made = Conclusion(key, derived.value, derived.claim, derived.formula, used, task)
            if refusal := FigureAudit(reader.step, kb.documents).refusal(made):
                raise Rejected(refusal)
        return derived

    def _stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise _Abandoned


def _details(request: Rederivation) -> list[str]:
    belief, note = request.belief, request.justification.note
    role = "It answers this task" if is_answer_key(belief.key) else "It was described as"
    return [
        f"{role}: {note or belief.claim or belief.key}",
        f"Its previous value, which rested on evidence that has since changed, was {as_json(belief.value)}.",
    ]
