"""Having the model derive again the conclusions that lost their support."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial

from ..changes import Derived, Propagation, Rederivation
from ..contract.actions import is_answer_key
from ..errors import CorollaryError, FormulaError, ModelError
from ..evidence.conclusions import Conclusion, FigureAudit, task_of
from ..formula import evaluate
from ..projector.prompt import as_json
from .checks import FormulaMismatch, Rejected, believed, states_its_result
from .context import Context
from .modes import Mode, holds_base
from .sidecalls import Reply, prompt_for, read_reply


class _Abandoned(Exception):
    """Stops a propagation that nobody waits for any more. What it has repaired stays."""


async def repair(agent: Context, mode: Mode, include_kept: bool) -> Propagation:
    """Propagate, with the agent's model as the re-deriver."""
    rederiver = _Rederiver(agent)
    try:
        return await mode.call(partial(rederiver.propagate, include_kept))
    finally:
        rederiver.abandoned = True  # after a cancellation, the worker thread is still running


class _Rederiver:
    def __init__(self, agent: Context) -> None:
        self.abandoned = False
        self._agent = agent
        self._tried: set[tuple[str, ...]] = set()

    def propagate(self, include_kept: bool) -> Propagation:
        agent = self._agent
        # Repairs take turns, or each would ask the same questions. One within a batch cannot wait for
        # another, which needs the base to finish.
        with nullcontext() if holds_base(agent.kb) else agent._repairing:
            self._stop_if_abandoned()
            return agent.kb.propagate(
                rederive=self._rederive,
                include_kept=include_kept,
                recompute_formulas=agent.recompute_formulas,
            )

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
        except ModelError:
            return None

    def _recompute(self, formula: str, request: Rederivation) -> Derived | None:
        """The base has not computed it, since an input is gone. One that was only seen may be let go."""
        if not self._agent._conservative:
            return None
        try:
            value = evaluate(formula, {key: belief.value for key, belief in request.inputs.items()})
        except FormulaError:
            return None
        return Derived(value, formula=formula)

    def _attempt(self, request: Rederivation) -> Derived | None:
        agent, key = self._agent, request.belief.key
        feedback: list[str] = []
        for _ in range(agent.repair_attempts):
            projection = prompt_for(agent, key, request.inputs, _details(request), feedback)
            if not projection.visible:
                return None
            with agent.kb.internal.paused():  # nobody should wait for the base while a model thinks
                response = agent._complete(projection.text)
            self._stop_if_abandoned()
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
                if isinstance(error, FormulaMismatch):
                    agent._learn(False, f"wrong result of a formula for {key}")
        return None

    def _derived(self, reply: Reply, shown: tuple[str, ...]) -> Derived:
        claim = reply.claim
        if states_its_result(claim):
            self._agent._learn(True, f"verified formula for {claim.key}")
        # A repaired belief that declared nothing could never go OUT again, so it rests on all it saw.
        antecedents = shown if self._agent._conservative or not reply.named else tuple(reply.named)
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
