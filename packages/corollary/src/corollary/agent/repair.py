"""Having the model derive again the conclusions that lost their support."""

from __future__ import annotations

from functools import partial

from ..changes import Derived, Propagation, Rederivation
from ..contract.actions import is_answer_key
from ..errors import CorollaryError, FormulaError, ModelError
from ..formula import evaluate
from ..projector.prompt import as_json
from .checks import FormulaMismatch, Rejected, states_its_result
from .context import Context
from .modes import Mode
from .sidecalls import Reply, ask, prompt_for


class _Abandoned(Exception):
    """Stops a propagation that nobody waits for any more, which leaves the base as it was."""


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
        self._checks: list[tuple[bool, str]] = []

    def propagate(self, include_kept: bool) -> Propagation:
        agent = self._agent
        outcome = agent.kb.propagate(
            rederive=self._rederive, include_kept=include_kept, recompute_formulas=agent.recompute_formulas
        )
        for correct, reason in self._checks:
            agent._learn(correct, reason)
        return outcome

    def _rederive(self, request: Rederivation) -> Derived | None:
        if self._agent.recompute_formulas and (formula := request.justification.formula):
            return self._recompute(formula, request)
        # A later round may offer the same belief with the same inputs, but the attempts are spent.
        question = (request.belief.ref, *(belief.ref for belief in request.inputs.values()))
        if question in self._tried:
            return None
        self._tried.add(question)
        derived = self._attempt(request)
        self._stop_if_abandoned()
        return derived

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
            self._stop_if_abandoned()
            projection = prompt_for(agent, key, request.inputs, _details(request), feedback)
            if not projection.visible:
                return None
            try:
                return self._derived(ask(agent, key, projection), projection.keys)
            except ModelError:
                return None
            except (Rejected, CorollaryError) as error:
                feedback = [str(error)]
                if isinstance(error, FormulaMismatch):
                    self._checks.append((False, f"wrong result of a formula for {key}"))
        return None

    def _derived(self, reply: Reply, shown: tuple[str, ...]) -> Derived:
        claim = reply.claim
        if states_its_result(claim):
            self._checks.append((True, f"verified formula for {claim.key}"))
        # A repaired belief that declared nothing could never go OUT again, so it rests on all it saw.
        antecedents = shown if self._agent._conservative or not reply.named else tuple(reply.named)
        text = str(reply.value) if is_answer_key(claim.key) else claim.claim
        return Derived(reply.value, text, claim.formula, claim.confidence, antecedents)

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
