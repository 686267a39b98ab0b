"""The lean evaluator: the plan written out, once per search, as one straight function of a candidate.

It calls only what the outcome needs, stops at the first false check, and builds no record. At anything
unusual it hands what it has computed to the Judge, so no part runs twice. The source holds only names
made up here: the user's functions, values and texts reach it as its globals.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from ...declare.outputs import MISSING, Fail
from ...declare.parts import Part
from ...declare.typed import FactType, TypeRejected
from ...engine.records import Record
from ...engine.steps import failure, finish, is_plain
from ...support.wording import error_text
from ..kept import is_usable
from .judge import NO_VALUE, Judge, Refusal

Evaluator = Callable[[Any], Any]
Scope = dict[str | tuple[str, FactType], str]  # the variable that holds each fact, plain or coerced


class _Detour(Exception):
    """Leave the fast path. The argument, if any, is the record of the step that was unusual."""


def evaluators(judge: Judge) -> tuple[Evaluator, Evaluator]:
    """Equivalents of `judge.complete` and `judge.partial`."""
    problem = judge.problem
    if not problem.hold:
        return judge.complete, judge.partial
    complete = judge.complete if callable(problem.accept) else _Writer(judge).function(complete=True)
    return complete, _Writer(judge).function(complete=False) if problem.prune else judge.partial


@lru_cache(maxsize=64)
def _compile(source: str) -> CodeType:
    return compile(source, "<solvi evaluator>", "exec")


class _Writer:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.problem, self.route = judge, judge.problem, judge.route
        self.steps = self.problem.plan.first + self.problem.plan.rest
        self.variables = {part.name: f"v{number}" for number, part in enumerate(self.steps)}
        self.least = self.route.question.min_confidence or 0.0
        self.plain = {int, float, str, bool, tuple, list, dict}  # grows with the types that turn up
        self.globals: dict[str, Any] = {"Detour": _Detour, "Fail": Fail, "plain": self.plain}
        self.globals.update(settle=self.settle, raised=self.raised, read=self.read, ranked=self.ranked)
        self.lines: list[str] = []
        self.depth = 2

    def function(self, complete: bool) -> Evaluator:
        problem, scope = self.problem, Scope()
        for name, value in problem.base.values.items():
            scope[name] = self.constant(value)
        given = [f"g{number}" for number in range(len(problem.names))]
        scope.update(zip(problem.names, given, strict=True))
        if self.judge.model is not None:
            self.emit(f"{', '.join(given)}, = {self.constant(self.admit)}(candidate)")
        elif problem.into is None:
            self.emit(f"{', '.join(given)}, = candidate")
        else:
            scope[problem.into] = "candidate"
        if complete:
            self.write_checks(scope)
            self.write_answer(scope)
        else:
            self.write_pruning(problem.prune, None, scope)
        self.globals["hand_over"] = lambda *args: self.hand_over(complete, *args)
        head = ["def evaluate(candidate):", "    try:"]
        tail = ["    except Detour as detour:", "        so_far, last = locals().copy(), detour.args"]
        tail += ["    return hand_over(candidate, so_far, *last)"]
        exec(_compile("\n".join(head + self.lines + tail)), self.globals)
        evaluate: Evaluator = self.globals["evaluate"]
        return evaluate

    # What the source says

    def emit(self, *lines: str) -> None:
        self.lines += ["    " * self.depth + line for line in lines]

    def constant(self, value: Any) -> str:
        name = f"k{len(self.globals)}"
        self.globals[name] = value
        return name

    def write_checks(self, scope: Scope) -> None:
        prune, governing = self.problem.prune, self.route.governing
        checks = [
            part for part in self.problem.strategist.catalog.parts.values() if part in (*prune, *governing)
        ]
        for place, check in enumerate(checks):
            inner = self.write_check(check, scope)
            forced = self.route.forced.get(check.name, MISSING)
            if check not in governing or (forced is not MISSING and self.judge.accepts(forced, "forced")):
                self.emit("raise Detour")  # false, yet the candidate may be accepted
            elif check in prune:
                self.emit(f"return {self.constant(self.judge.refusal(check.name, check.name))}")
            else:
                self.write_pruning([later for later in checks[place:] if later in prune], check.name, inner)
            self.end_check(check, scope)

    def write_pruning(self, checks: list[Part], rejected: str | None, scope: Scope) -> None:
        for check in checks:
            self.write_check(check, scope)
            self.emit(f"return {self.constant(self.judge.refusal(rejected, check.name))}")
            self.end_check(check, scope)
        self.emit(f"return {self.constant(self.judge.refusal(rejected)) if rejected else None}")

    def write_check(self, check: Part, scope: Scope) -> Scope:
        """Open the block that runs when the check is false, and return the scope inside it."""
        if check.name in scope or (check.returns and check.returns.exact is not bool):
            self.emit(f"if not {self.fact(check.name, scope)}:")
            self.depth += 1
            return dict(scope)
        self.need(check.inputs, scope)
        settle = self.write_call(check, scope)
        self.emit(f"if out is not True and (out is False or type(out) is Fail or not {settle}):")
        self.depth += 1
        self.emit(f"{self.variables[check.name]} = False")
        return {**scope, check.name: self.variables[check.name]}

    def end_check(self, check: Part, scope: Scope) -> None:
        self.depth -= 1
        if check.name not in scope:
            scope[check.name] = self.variables[check.name]
            self.emit(f"{scope[check.name]} = True")

    def write_answer(self, scope: Scope) -> None:
        problem, route, rule = self.problem, self.route, self.route.rule
        held = [record for name, record in problem.base.records.items() if name in route.behind_rule]
        held += [problem.base.records[rule.name]] if rule and rule.name in problem.base.records else []
        if rule is None or route.uncomputable or any(record.confidence < self.least for record in held):
            self.emit("raise Detour")
            return
        texts = [option for option in (*route.answer.options, True, False) if type(option) in (str, bool)]
        taken = {text for text in texts if self.refusal_of(text) is None}
        if (
            rule.name not in problem.base.values
            or self.refusal_of(problem.base.values[rule.name]) is not None
        ):
            value = self.fact(rule.name, scope)
            simple = f"(type({value}) is str or type({value}) is bool)"
            self.emit(f"if not ({simple} and {value} in {self.constant(taken)}):")
            self.emit(f"    if refusal := read({value}):", "        return refusal")
        if problem.objective is None:
            self.emit("return None")
            return
        if isinstance(problem.objective, str):
            self.emit(f"out = {self.fact(problem.objective, scope)}")
        else:
            shown = "candidate" if problem.into else f"{self.constant(problem.shown)}(candidate)"
            self.emit(f"out = {self.constant(problem.objective)}({shown})")
        self.emit("return out if type(out) is int or (type(out) is float and out == out) else ranked(out)")

    def fact(self, name: str, scope: Scope) -> str:
        """The variable that holds a fact, after the lines that compute it."""
        self.need([name], scope)
        return scope[name]

    def need(self, names: Any, scope: Scope) -> None:
        absent = [name for name in names if name not in scope]
        rule = self.route.rule
        needed = self.problem.strategist.upstream(
            [*absent, *(rule.inputs if rule and rule.name in absent else ())]
        )
        for part in self.steps:
            if part.name in needed and part.name not in scope:
                self.write_step(part, scope)

    def write_step(self, part: Part, scope: Scope) -> None:
        settle, kind = self.write_call(part, scope), part.returns
        variable = scope[part.name] = self.variables[part.name]
        declares = (
            part.validate or part.options is not None or part.must_quote or part.min_confidence is not None
        )
        if declares or part.kind == "check":
            self.emit(f"{variable} = {settle}")
        elif kind is None:
            self.emit(f"{variable} = out if type(out) in plain else {settle}")
        elif kind.exact in self.plain:
            self.emit(f"{variable} = out if type(out) is {self.constant(kind.exact)} else {settle}")
        else:
            self.emit(
                "if type(out) in plain:", "    try:", f"        {variable} = {self.validation(kind, 'out')}"
            )
            self.emit(
                "    except Exception:",
                f"        {variable} = {settle}",
                "else:",
                f"    {variable} = {settle}",
            )
        if kind is not None:
            scope[part.name, kind] = variable

    def write_call(self, part: Part, scope: Scope) -> str:
        """Call the part into `out`. Returns the expression that settles an unusual output."""
        args = "".join(f"{self.argument(part, name, scope)}, " for name in part.inputs)
        known = self.constant(part)
        self.emit("try:", f"    out = {self.constant(part.call)}({args})")
        self.emit("except Exception as error:", f"    raise raised({known}, error)")
        return f"settle({known}, out, ({args}))"

    def argument(self, part: Part, name: str, scope: Scope) -> str:
        kind, base = part.types.get(name), self.problem.base
        if kind is None or self.problem.domain_types.get(name) == {kind.exact}:
            return scope[name]
        if (name, kind) in scope:
            return scope[name, kind]
        if name in base.values:
            try:
                if (name, kind) not in base.coerced:
                    base.coerced[name, kind] = kind.coerce(base.values[name], name)
            except TypeRejected:
                self.emit("raise Detour")
            variable = self.constant(base.coerced.get((name, kind)))
        else:
            variable = f"a{len(self.lines)}"
            self.emit("try:", f"    {variable} = {self.validation(kind, scope[name])}")
            self.emit("except Exception:", "    raise Detour")
        scope[name, kind] = variable
        return variable

    def validation(self, kind: FactType, value: str) -> str:
        if kind.exact is None:
            return f"{self.constant(kind.validate)}({value})"
        coerce = f"{self.constant(kind.coerce)}({value}, '')"
        return f"{value} if type({value}) is {self.constant(kind.exact)} else {coerce}"

    # What the source calls

    def admit(self, candidate: Any) -> Any:
        facts = self.judge.admitted(candidate)
        if facts is None:
            raise _Detour
        return facts.values()

    def raised(self, part: Part, error: Exception) -> _Detour:
        return _Detour(failure(part, error_text(error)))

    def settle(self, part: Part, output: Any, args: tuple[Any, ...]) -> Any:
        if is_plain(output):
            self.plain.add(type(output))
        record = finish(part, output, args)
        if record.error is not None or record.confidence < self.least:
            raise _Detour(record)
        return record.value

    def refusal_of(self, value: Any) -> Any:
        """What becomes of a rule's return value: None if it is accepted, MISSING if the question abstains."""
        answer = MISSING if value is None else self.route.answer.read(value)
        if answer is MISSING:
            return MISSING
        return None if self.judge.accepts(answer, "ok") else self.judge.refusal(f"answer {answer!r}")

    def read(self, value: Any) -> Refusal | None:
        refusal: Refusal | None = self.refusal_of(value)
        if refusal is MISSING:  # type: ignore[comparison-overlap]
            raise _Detour
        return refusal

    def ranked(self, value: Any) -> Any:
        return value if is_usable(value) else self.judge.refusal(NO_VALUE)

    def hand_over(
        self, complete: bool, candidate: Any, so_far: dict[str, Any], last: Record | None = None
    ) -> Any:
        done = {name: so_far[variable] for name, variable in self.variables.items() if variable in so_far}
        execution = self.judge.begin(candidate, done, last)
        return (
            self.judge.conclude(candidate, execution) if complete else self.judge.conclude_partial(execution)
        )
