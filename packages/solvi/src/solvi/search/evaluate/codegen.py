"""The plan written out, once per search, as straight lines of Python that judge one candidate.

The lines call only what the outcome needs, stop at the first false check, and build no record. For a fact
`end(start: int, hours)`, a hard check `in_hours(end)` and `objective="end"`, they are:

    try:
        a0 = candidate if type(candidate) is k1 else k2(candidate, '')    # start as an int
    except Exception:
        raise Detour(k3)
    try:
        out = k4(a0, k5)                                                   # end(start, hours)
    except Exception as error:
        raise raised(k6, error)
    v0 = out if type(out) in plain else settle(k6, out, (a0, k5))
    try:
        out = k7(v0)                                                       # in_hours(end)
    except Exception as error:
        raise raised(k8, error)
    if out is not True and (out is False or type(out) is Fail or not settle(k8, out, (v0,))):
        return k9                                                          # the Refusal "in_hours"
    out = v0
    if type(out) is int or (type(out) is float and out == out):
        return out
    return ranked(out)

The lines state no rule about what a part may return. An output of a type in `Part.as_is` is taken, and any
other goes to `steps.finish`. If a step fails, they raise `Detour`, and the Judge goes on from what they have
computed, so no part runs twice. The source holds only names made up here: the user's functions, values and
texts reach it as its globals.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ...declare.outputs import MISSING, PLAIN_TYPES, Fail, is_plain
from ...declare.parts import Part
from ...declare.typed import FactType, TypeRejected
from ...engine.records import Record
from ...engine.steps import failure, finish
from ...support.source import Source
from ...support.wording import error_text
from ..kept import is_usable
from ..outcomes import NO_VALUE, PARTIAL, Outcome, Refusal
from .judge import Judge

Scope = dict[str | tuple[str, FactType], str]  # the expression that holds each fact, plain or coerced


class Site(NamedTuple):
    """A place in the lines: the steps that are done by then, each with its variable, and the next step."""

    done: dict[str, str]
    part: Part | None = None


class Detour(Exception):
    """Leave the generated lines at a Site. A second argument is the record of the step that was unusual."""


def can_be_written(judge: Judge, complete: bool) -> bool:
    """Can lines judge a complete candidate, or a partial node? An `accept` function needs a Response."""
    options = judge.problem.options
    return options.hold and not (complete and callable(options.accept))


def evaluator(judge: Judge) -> Callable[[Any], Outcome]:
    """A faster equivalent of `judge.complete`."""
    if not can_be_written(judge, complete=True):
        return judge.complete
    source = Source()
    with source.block("def evaluate(candidate):"):
        Writer(judge, source).write(complete=True)
    return source.function("evaluate")


class Writer:
    """Writes the lines that judge the variable `candidate`. The `end` methods say what follows them."""

    def __init__(self, judge: Judge, source: Source) -> None:
        self.judge, self.problem, self.route = judge, judge.problem, judge.route
        self.source, self.emit, self.constant = source, source.emit, source.constant
        self.steps = self.problem.plan.first + self.problem.plan.rest
        self.variables = {part.name: f"v{number}" for number, part in enumerate(self.steps)}
        self.held: Scope = {name: self.constant(value) for name, value in self.problem.base.values.items()}
        self.helpers = helpers = _Helpers(judge)
        source.names.update(Detour=Detour, Fail=Fail, plain=helpers.plain, hand_over=helpers.hand_over)
        source.names.update(settle=helpers.settle, raised=helpers.raised)
        source.names.update(read=helpers.read, ranked=helpers.ranked)

    def write(self, complete: bool) -> None:
        """Judge a complete candidate, or run the prune checks on a partial node."""
        with self.source.block("try:"):
            scope = self._write_given()
            if complete:
                self._write_checks(scope)
                self._write_answer(scope)
            else:
                self._write_pruning(self.problem.prune, None, scope)
        with self.source.block("except Detour as detour:"):
            self.emit("so_far, where = locals().copy(), detour.args")
        self.emit(f"out = hand_over({complete}, candidate, so_far, *where); so_far = None")
        self.end("out")

    def end(self, outcome: str) -> None:
        """End with the outcome that this expression gives."""
        self.emit(f"return {outcome}")

    def end_refused(self, refusal: Refusal) -> None:
        """End with a Refusal that is known beforehand."""
        self.end(self.constant(refusal))

    def end_scored(self) -> None:
        """End with an accepted candidate, whose objective value is a plain number in `out`."""
        self.end("out")

    def end_partial(self) -> None:
        """End with a partial node that no check has cut."""
        self.end(self.constant(PARTIAL))

    def _write_given(self) -> Scope:
        names = self.problem.names
        given = [f"g{number}" for number in range(len(names))]
        if self.judge.model is not None:
            self.emit(f"{', '.join(given)}, = {self.constant(self.helpers.admit)}(candidate)")
        elif self.problem.options.into is None:
            self.emit(f"{', '.join(given)}, = candidate")
        else:
            given = ["candidate"]
        return {**self.held, **dict(zip(names, given, strict=True))}

    def _site(self, scope: Scope, part: Part | None = None) -> str:
        done = {name: scope[name] for name in self.variables if name in scope and name not in self.held}
        return self.constant(Site(done, part))

    def _write_checks(self, scope: Scope) -> None:
        prune, governing = self.problem.prune, self.route.governing
        parts = self.problem.strategist.catalog.parts.values()
        checks = [part for part in parts if part in prune or part in governing]
        for place, check in enumerate(checks):
            with self.source.block(f"if {self._is_false(check, scope)}:"):
                inner = {check.name: "False", **scope}
                forced = self.route.forced.get(check.name, MISSING)
                if check not in governing or (forced is not MISSING and self.judge.accepts(forced, "forced")):
                    self.emit(f"raise Detour({self._site(inner)})")  # false, yet it may be accepted
                elif check in prune:
                    self.end_refused(self.judge.refusal(check.name, check.name))
                else:
                    later = [other for other in checks[place:] if other in prune]
                    self._write_pruning(later, check.name, inner)
            scope.setdefault(check.name, "True")

    def _write_pruning(self, checks: list[Part], rejected: str | None, scope: Scope) -> None:
        for check in checks:
            with self.source.block(f"if {self._is_false(check, scope)}:"):
                self.end_refused(self.judge.refusal(rejected, check.name))
            scope.setdefault(check.name, "True")
        if rejected:
            self.end_refused(self.judge.refusal(rejected))
        else:
            self.end_partial()

    def _is_false(self, check: Part, scope: Scope) -> str:
        """Run a check, and return the condition that it is false."""
        if check.name in scope or bool not in check.as_is:
            return f"not {self._fact(check.name, scope)}"
        self._need(check.inputs, scope)
        settle = self._write_call(check, scope)
        return f"out is not True and (out is False or type(out) is Fail or not {settle})"

    def _write_answer(self, scope: Scope) -> None:
        base, route, rule = self.problem.base, self.route, self.route.rule
        behind = {*route.behind_rule, rule and rule.name}
        unsure = any(base.records[n].confidence < self.helpers.least for n in base.records if n in behind)
        if rule is None or route.uncomputable or unsure:
            self.emit(f"raise Detour({self._site(scope)})")
            return
        if rule.name not in base.values or self.helpers.refusal_of(base.values[rule.name]) is not None:
            texts = [option for option in (*route.answer.options, True, False) if type(option) in (str, bool)]
            taken = self.constant({text for text in texts if self.helpers.refusal_of(text) is None})
            value = self._fact(rule.name, scope)
            is_taken = f"(type({value}) is str or type({value}) is bool) and {value} in {taken}"
            with self.source.block(f"if not ({is_taken}) and (out := read({self._site(scope)}, {value})):"):
                self.end("out")
        self._write_objective(scope)

    def _write_objective(self, scope: Scope) -> None:
        problem, objective = self.problem, self.problem.options.objective
        if objective is None:
            self.end("None")
            return
        if isinstance(objective, str):
            self.emit(f"out = {self._fact(objective, scope)}")
        else:
            shown = "candidate" if problem.options.into else f"{self.constant(problem.shown)}(candidate)"
            self.emit(f"out = {self.constant(objective)}({shown})")
        with self.source.block("if type(out) is int or (type(out) is float and out == out):"):
            self.end_scored()
        self.end("ranked(out)")

    def _fact(self, name: str, scope: Scope) -> str:
        """The variable that holds a fact, after the lines that compute it."""
        self._need([name], scope)
        return scope[name]

    def _need(self, names: Iterable[str], scope: Scope) -> None:
        """Write the steps that these facts still need."""
        absent, rule = [name for name in names if name not in scope], self.route.rule
        if rule and rule.name in absent:
            absent += rule.inputs
        needed = self.problem.strategist.upstream(absent)
        for part in self.steps if needed else ():
            if part.name in needed and part.name not in scope:
                self._write_step(part, scope)

    def _write_step(self, part: Part, scope: Scope) -> None:
        settle, kind, variable = self._write_call(part, scope), part.returns, self.variables[part.name]
        if part.has_demands or part.kind == "check" or (kind and kind.exact):
            self.emit(f"{variable} = out if type(out) in {self.constant(part.as_is)} else {settle}")
        elif kind is None:
            self.emit(f"{variable} = out if type(out) in plain else {settle}")
        else:  # the annotation is all there is to check, and pydantic does that without a record
            validated = f"{self._validation(kind, 'out')} if type(out) in plain else Detour"
            self.emit(
                "try:", f"    {variable} = {validated}", "except Exception:", f"    {variable} = Detour"
            )
            self.emit(f"if {variable} is Detour:", f"    {variable} = {settle}")
        scope[part.name] = variable
        if kind is not None:
            scope[part.name, kind] = variable

    def _write_call(self, part: Part, scope: Scope) -> str:
        """Call the part into `out`. Returns the expression that settles an unusual output."""
        site = self._site(scope, part)
        args = "".join(f"{self._argument(part, name, scope, site)}, " for name in part.inputs)
        self.emit("try:", f"    out = {self.constant(part.call)}({args})")
        self.emit("except Exception as error:", f"    raise raised({site}, error)")
        return f"settle({site}, out, ({args}))"

    def _argument(self, part: Part, name: str, scope: Scope, site: str) -> str:
        """The variable that holds a fact as the type that the part annotates."""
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
                self.emit(f"raise Detour({site})")
            variable = self.constant(base.coerced.get((name, kind)))
        else:
            variable = f"a{len(self.source.lines)}"
            self.emit("try:", f"    {variable} = {self._validation(kind, scope[name])}")
            self.emit("except Exception:", f"    raise Detour({site})")
        scope[name, kind] = variable
        return variable

    def _validation(self, kind: FactType, value: str) -> str:
        if kind.exact is None:
            return f"{self.constant(kind.validate)}({value})"
        coerce = f"{self.constant(kind.coerce)}({value}, '')"
        return f"{value} if type({value}) is {self.constant(kind.exact)} else {coerce}"


class _Helpers:
    """What the generated lines call when they meet anything unusual."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.least = judge.route.question.min_confidence or 0.0
        self.plain = set(PLAIN_TYPES)  # grows with the types that turn up

    def admit(self, candidate: Any) -> Iterable[Any]:
        facts = self.judge.admitted(candidate)
        if facts is None:
            raise Detour(Site({}))
        return facts.values()

    def raised(self, site: Site, error: Exception) -> Detour:
        assert site.part is not None
        return Detour(site, failure(site.part, error_text(error)))

    def settle(self, site: Site, output: object, args: tuple[Any, ...]) -> Any:
        assert site.part is not None
        if is_plain(output):
            self.plain.add(type(output))
        record = finish(site.part, output, args)
        if record.error is not None or record.confidence < self.least:
            raise Detour(site, record)
        return record.value

    def refusal_of(self, value: object) -> Any:
        """What becomes of a rule's return value: None if it is accepted, MISSING if the question abstains."""
        answer = MISSING if value is None else self.judge.route.answer.read(value)
        if answer is MISSING:
            return MISSING
        return None if self.judge.accepts(answer, "ok") else self.judge.refusal(f"answer {answer!r}")

    def read(self, site: Site, value: object) -> Outcome:
        if (refusal := self.refusal_of(value)) is MISSING:
            raise Detour(site)
        return refusal

    def ranked(self, value: object) -> Outcome:
        return value if is_usable(value) else self.judge.refusal(NO_VALUE)

    def hand_over(
        self, complete: bool, candidate: Any, so_far: dict[str, Any], site: Site, last: Record | None = None
    ) -> Outcome:
        so_far.update({"True": True, "False": False})  # a check's value is written as a literal
        execution = self.judge.begin(candidate, {name: so_far[v] for name, v in site.done.items()}, last)
        if complete:
            return self.judge.conclude(candidate, execution)
        return self.judge.conclude_partial(execution)
