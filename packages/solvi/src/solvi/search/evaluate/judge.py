"""Judging a candidate by running the plan on it, step by step. `codegen` writes its fast twin."""

from __future__ import annotations

from copy import copy
from typing import Any

from ...acceptance import CHECKS
from ...declare.outputs import MISSING
from ...engine.execute import Execution
from ...engine.intake import admit, fields_are_independent
from ...engine.records import Record
from ...engine.steps import blank
from ...engine.verdict import decide, root_causes
from ...response import Response
from ...strategist import Plan
from ...system import Ask
from ..kept import is_usable
from ..outcomes import MAX_REFUSALS, NO_VALUE, PARTIAL, AcceptedYetCut, Outcome, Refusal, lumped
from ..problem import Problem


class Judge:
    """Gives each candidate its Outcome."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.route, self.options = problem, problem.route, problem.options
        self.least_confidence = self.route.question.min_confidence or 0.0
        self._refusals: dict[tuple[str | None, ...], Refusal] = {}
        model = problem.strategist.input_model
        self.model = model if model and not model.model_fields.keys().isdisjoint(problem.names) else None
        self._independent = self.model is None or fields_are_independent(self.model)
        self._pruning = problem.strategist.upstream(check.name for check in problem.prune)
        objective = [self.options.objective] if isinstance(self.options.objective, str) else []
        self._behind_objective = problem.strategist.upstream(objective)
        self._digests = dict(problem.digests)

    def refusal(self, rejected: str | None, pruned: str | None = None, cause: str | None = None) -> Refusal:
        """The one Refusal with these fields."""
        key = (rejected, pruned, cause)
        if key not in self._refusals and len(self._refusals) >= MAX_REFUSALS:
            key = (rejected and lumped(rejected), pruned, cause and "other causes")
        return self._refusals.setdefault(key, Refusal(*key))

    def complete(self, candidate: Any) -> Outcome:
        """The outcome for a candidate."""
        return self.conclude(candidate, self.begin(candidate))

    def partial(self, node: Any) -> Outcome:
        """The outcome for a node that is no candidate."""
        return self.conclude_partial(self.begin(node))

    def admitted(self, candidate: Any) -> dict[str, Any] | None:
        """The candidate's facts as the input model coerces them; None if that changes other facts."""
        problem = self.problem
        facts = problem.facts(candidate)
        if self.model is None:
            return facts
        given, rejected = admit(facts, self.model) if self._independent else problem.state.admit(facts)
        if not all(name in given for name in facts):
            return None
        facts = {name: given.pop(name) for name in facts}
        return (
            facts
            if self._independent or (given, rejected) == (problem.base.given, problem.rejected)
            else None
        )

    def begin(
        self, candidate: Any, done: dict[str, Any] | None = None, last: Record | None = None
    ) -> Execution:
        """An execution that starts from the candidate, the held facts, those `done`, and the step `last`."""
        problem, facts = self.problem, self.admitted(candidate)
        if facts is None:
            return Execution(problem.state.admit(problem.facts(candidate))[0])
        execution = problem.base.fork(facts)
        if done or last:
            steps = problem.strategist.catalog.steps()
            for name, value in (done or {}).items():
                execution.note(blank(steps[name], value), steps[name])
            if last:
                execution.note(last, steps[last.name])
        return execution

    def conclude_partial(self, execution: Execution) -> Outcome:
        """Run the prune checks. One that fails to give an answer cuts nothing, but is reported."""
        if false := self._false_prune_checks(execution):
            return self.refusal(None, false[0])
        for check in self.problem.prune:
            if check.name not in execution.values:
                errors = root_causes([check.name], execution.records) or ["the input model rejects the node"]
                named = errors[0].startswith(f"{check.name}: ")
                return self.refusal(None, None, errors[0] if named else f"{check.name} needs {errors[0]}")
        return PARTIAL

    def conclude(self, candidate: Any, execution: Execution) -> Outcome:
        """Run the rest of the plan, and say what becomes of the candidate."""
        plan = self.problem.plan_for(execution)
        route = plan.routes[self.options.question]
        response = self._respond(plan, execution) if callable(self.options.accept) else None
        if response is None:
            execution.run(plan, early_exit=True)
        result = decide(route, execution.records, execution.values)
        pruned = next(iter(self._false_prune_checks(execution)), None)
        if result.status != "abstain" and self.accepts(result.answer, result.status, response):
            return self._score(candidate, execution, pruned)
        if check := execution.false_check(route):
            return self.refusal(check.name, pruned)
        if result.status != "abstain":
            return self.refusal(f"answer {result.answer!r}", pruned)
        needed = [part.name for part in (*route.governing, route.rule) if part]
        errors = root_causes(needed, execution.records)
        cause = errors[0] if errors else self._absent(execution, route.uncomputable)
        return self.refusal(f"abstained: {errors[0] if errors else result.why}", pruned, cause)

    def _score(self, candidate: Any, execution: Execution, pruned: str | None) -> Outcome:
        """The outcome for a candidate that the question accepts."""
        objective, value = self.options.objective, None
        if callable(objective):
            value = objective(self.problem.shown(candidate))
        elif objective is not None:
            self._run(execution, self._behind_objective)
            if objective not in execution.values:
                errors = root_causes([objective], execution.records)
                return self.refusal(NO_VALUE, pruned, errors[0] if errors else None)
            value = execution.values[objective]
        if objective is not None and not is_usable(value):
            return self.refusal(NO_VALUE, pruned)
        return value if pruned is None else AcceptedYetCut(value, pruned)

    def accepts(self, answer: Any, status: str, response: Response | None = None) -> bool:
        """Does the caller's `accept` take this answer? It is not an abstention."""
        accept = self.options.accept
        if callable(accept):
            assert response is not None
            return bool(accept(response))
        return status == "ok" if accept == CHECKS else answer in accept

    def refusal_of(self, value: object) -> Any:
        """What becomes of a rule's return value: None if it is accepted, MISSING if the question abstains."""
        answer = MISSING if value is None else self.route.answer.read(value)
        if answer is MISSING:
            return MISSING
        return None if self.accepts(answer, "ok") else self.refusal(f"answer {answer!r}")

    def unmet(self, execution: Execution) -> dict[str, list[str]]:
        """The governing checks that a concluded candidate did not pass, each with its reasons."""
        unmet = {}
        for check in self.route.governing:
            record = execution.records.get(check.name)
            if record is not None and record.value is not True:
                about = self.problem.plan.flow.checks[check.name][2] or f"{check.name} is false"
                unmet[check.name] = record.reasons or root_causes([check.name], execution.records) or [about]
        return unmet

    def false_prune_checks(self, node: Any) -> set[str]:
        """Every prune check that is false on a node."""
        return set(self._false_prune_checks(self.begin(node)))

    def _run(self, execution: Execution, names: set[str]) -> None:
        if names:
            plan = self.problem.plan_for(execution)
            execution.steps(part for part in plan.first + plan.rest if part.name in names)

    def _false_prune_checks(self, execution: Execution) -> list[str]:
        self._run(execution, self._pruning)
        return [check.name for check in self.problem.prune if execution.values.get(check.name) is False]

    def _absent(self, execution: Execution, uncomputable: list[str]) -> str | None:
        """Name the facts whose absence stops a question, since a mistyped parameter shows up as one."""
        if not uncomputable:
            return None
        strategist = self.problem.strategist
        absent = strategist.upstream(uncomputable) - strategist.catalog.parts.keys() - execution.given.keys()
        why = (
            f"nothing gives {', '.join(sorted(absent))}" if absent else "its parts read each other in a cycle"
        )
        return f"cannot compute: {', '.join(uncomputable)} ({why})"

    def _respond(self, plan: Plan, execution: Execution) -> Response:
        """A whole Response, for an `accept` function. The held facts are hashed only once."""
        problem = self.problem
        held = bool(problem.base.records.keys() & execution.records.keys()) or self.model is None
        execution.records = {name: copy(record) for name, record in execution.records.items()}
        known = self._digests if held else None
        ask = Ask(problem.strategist, plan, execution, problem.rejected, problem.early_exit, known)
        ask.run()
        response = ask.respond()
        if held and len(self._digests) == len(problem.digests):
            self._digests = {
                name: found for name, found in ask.digests.items() if name in problem.base.values
            }
        return response
