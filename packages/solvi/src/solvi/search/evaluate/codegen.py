"""The plan written out as straight lines of Python that judge one candidate.

The lines call only what the outcome needs, stop at the first false check, and build no record. For a fact
`end(start: int, hours)`, a hard check `in_hours(end)` and `objective="end"`, they are:

    try:
        a0 = (candidate if type(candidate) is k1 else k2(candidate, ''))   # start as an int
        out = k4(a0, k5)                                                   # end(start, hours)
        v0 = out if type(out) in plain else settle(k6, out, (a0, k5))
        out = k7(v0)                                                       # in_hours(end)
        if out is False or (out is not True and (type(out) is Fail or not settle(k8, out, (v0,)))):
            return k9                                                      # the Refusal "in_hours"
        out = v0
        if type(out) is int or (type(out) is float and out == out):
            return out
        return ranked(out)
    except Detour as detour:
        so_far, where = locals().copy(), detour.args
    return hand_over(True, candidate, so_far, *where)

In a loop over a dict of domains, a part that does not depend on the last domain runs only when one of its
own has moved on. If `start` is the first of two domains, the call of `end` stands in such a block:

    if g0 is not v0_g0:
        ...
        if type(v0) in immutable or is_frozen(v0):   # or one candidate could change it for the next
            v0_g0 = g0

The lines state no rule about what a part may return. An output of a type in `Part.as_is` is taken, and any
other goes to `steps.finish`. Each call and each validation has a `try` of its own, left out above, that
raises `Detour` with its place. The Judge then goes on from what the lines have computed, so no part runs
twice. The source holds only names made up here: the user's functions, values and texts are its globals.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ...declare.outputs import Fail
from ...declare.parts import Part
from ...declare.typed import FactType, TypeRejected
from ...strategist import Plan, Strategist
from ...support.source import Source
from ..outcomes import PARTIAL, Refusal
from ..spaces import IMMUTABLE, is_frozen
from .detours import Detour, Helpers, Site
from .exact import exact_test
from .judge import Judge
from .shape import Shape, shape_of

Scope = dict[str | tuple[str, FactType], str]  # the expression that holds each fact, plain or coerced


def generated(writer: type[Writer], judge: Judge, shape: Shape | None = None) -> Callable[..., Any]:
    """This writer's function for a search. Its lines are written once for all searches of the same shape."""
    problem, shape = judge.problem, shape or shape_of(judge)
    written = problem.plan.generated.functions
    if (function_for := written.get((writer, shape))) is None:
        function_for = written[writer, shape] = writer(shape, problem.plan, problem.strategist).write()
    try:
        function: Callable[..., Any] = function_for(judge)
    except TypeRejected:  # a held fact does not fit a part that reads it, and the Judge knows what follows
        return generated(writer, judge, shape._replace(writes_partial=False, writes_complete=False))
    return function


class Writer:
    """Writes `evaluate(candidate)`, a faster `Judge.complete`. The `end` methods say how a judgement ends."""

    def __init__(self, shape: Shape, plan: Plan, strategist: Strategist) -> None:
        self.shape, self.strategist, self.route = shape, strategist, plan.routes[shape.question]
        self.source = source = Source()
        self.emit, self.block, self.constant = source.emit, source.block, source.constant
        source.names.update(Detour=Detour, Fail=Fail, immutable=IMMUTABLE, is_frozen=is_frozen)
        self.steps = plan.first + plan.rest
        self.variables = {part.name: f"v{number}" for number, part in enumerate(self.steps)}
        self.held: Scope = {name: f"h{number}" for number, name in enumerate(shape.held)}
        self.lookups: dict[str, Callable[[Judge], object]] = {}  # how a search finds each of its own globals
        self.outer: tuple[str, ...] = ()  # the domains whose values last for many candidates in a row
        self.last_values: list[str] = []  # the variables that tell which of those values a part last ran with

    def write(self) -> Callable[[Judge], Callable[..., Any]]:
        """Write the source. The result gives each search a function with its own globals."""
        name = self.write_function()

        def function_for(judge: Judge) -> Callable[..., Any]:
            held = dict(zip(self.held.values(), judge.problem.base.values.values(), strict=True))
            own = {variable: look_up(judge) for variable, look_up in self.lookups.items()}
            return self.source.function(name, **held, **own, **Helpers(judge).names())

        return function_for

    def write_function(self) -> str:
        """Write the function, and return its name."""
        with self.block("def evaluate(candidate):"):
            if self.shape.writes_complete:
                self.write_judgement(complete=True)
            else:
                self.end(f"{self.own(lambda judge: judge.complete)}(candidate)")
        return "evaluate"

    def own(self, look_up: Callable[[Judge], object]) -> str:
        """A new global name for a value that each search has its own of."""
        self.lookups[name := self.constant(None)] = look_up
        return name

    def own_refusal(self, refusal: Refusal) -> str:
        """A global name for the search's one Refusal with these fields."""
        return self.own(lambda judge: judge.refusal(refusal.rejected, refusal.pruned))

    def write_judgement(self, complete: bool) -> None:
        """Judge the variable `candidate` if it is complete, or else run the prune checks on it."""
        with self.block("try:"):
            scope = self._write_given()
            if complete:
                self._write_checks(scope)
                self._write_answer(scope)
            else:
                self._write_pruning(self.shape.prune, None, scope)
        self.emit("except Detour as detour:", "    so_far, where = locals().copy(), detour.args")
        self.emit(f"out = hand_over({complete}, candidate, so_far, *where); so_far = None")
        self.end("out")

    def end(self, outcome: str) -> None:
        """End with the outcome that this expression gives."""
        self.emit(f"return {outcome}")

    def end_refused(self, refusal: Refusal) -> None:
        """End with a Refusal that is known beforehand."""
        self.end(self.own_refusal(refusal))

    def end_scored(self) -> None:
        """End with an accepted candidate, whose objective value is a plain number in `out`."""
        self.end("out")

    def end_partial(self) -> None:
        """End with a partial node that no check has cut."""
        self.end(self.constant(PARTIAL))

    def validation(self, kind: FactType, value: str) -> str:
        """An expression for the variable `value` as this type. It raises if the value does not fit."""
        if kind.exact is not None:
            coerce = f"{self.constant(kind.coerce)}({value}, '')"
            return f"({value} if type({value}) is {self.constant(kind.exact)} else {coerce})"
        validate, test = f"{self.constant(kind.validate)}({value})", exact_test(kind.annotation, value)
        return f"({value} if {test} else {validate})" if test else validate

    def _write_given(self) -> Scope:
        names = self.shape.names
        given = [f"g{number}" for number in range(len(names))]
        if self.shape.modelled:
            self.emit(f"{', '.join(given)}, = admit(candidate)")
        elif self.shape.from_domains:
            self.emit(f"{', '.join(given)}, = candidate")
        else:
            given = ["candidate"]
        return {**self.held, **dict(zip(names, given, strict=True))}

    def _write_checks(self, scope: Scope) -> None:
        prune, governing = self.shape.prune, self.route.governing
        checks = [
            part for part in self.strategist.catalog.parts.values() if part in prune or part in governing
        ]
        for place, check in enumerate(checks):
            with self.block(f"if {self._is_false(check, scope)}:"):
                inner = {check.name: "False", **scope}
                if check not in governing or check.name in self.shape.harmless:
                    self._write_detour(inner)  # false, yet it may be accepted
                elif check in prune:
                    self.end_refused(Refusal(check.name, check.name, None))
                else:
                    later = [other for other in checks[place:] if other in prune]
                    self._write_pruning(later, check.name, inner)
            scope.setdefault(check.name, "True")

    def _write_pruning(self, checks: Iterable[Part], rejected: str | None, scope: Scope) -> None:
        for check in checks:
            with self.block(f"if {self._is_false(check, scope)}:"):
                self.end_refused(Refusal(rejected, check.name, None))
            scope.setdefault(check.name, "True")
        if rejected:
            self.end_refused(Refusal(rejected, None, None))
        else:
            self.end_partial()

    def _is_false(self, check: Part, scope: Scope) -> str:
        """Run a check, and return the condition that it is false."""
        if check.name in scope or bool not in check.as_is or self._outer_domains(check):
            return f"not {self._fact(check.name, scope)}"
        self._need(check.inputs, scope)
        settle = self._write_call(check, scope)
        return f"out is False or (out is not True and (type(out) is Fail or not {settle}))"

    def _write_answer(self, scope: Scope) -> None:
        rule = self.route.rule
        if rule is None or self.shape.answer == "unusual":
            self._write_detour(scope)
            return
        if self.shape.answer == "read":
            value, accepted = self._fact(rule.name, scope), self.own(_accepted_texts)
            is_accepted = f"(type({value}) is str or type({value}) is bool) and {value} in {accepted}"
            site = self.constant(self._site(scope))
            with self.block(f"if not ({is_accepted}) and (out := read({site}, {value})):"):
                self.end("out")
        self._write_objective(scope)

    def _write_objective(self, scope: Scope) -> None:
        objective = self.shape.objective
        if objective is False:
            self.end("None")
            return
        if isinstance(objective, str):
            self.emit(f"out = {self._fact(objective, scope)}")
        else:
            shown = "candidate"
            if self.shape.from_domains:
                shown = f"{self.own(lambda judge: judge.problem.shown)}(candidate)"
            self.emit(f"out = {self.own(lambda judge: judge.options.objective)}({shown})")
        with self.block("if type(out) is int or (type(out) is float and out == out):"):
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
        needed = self.strategist.upstream(absent)
        for part in self.steps if needed else ():
            if part.name in needed and part.name not in scope:
                self._write_step(part, scope)

    def _outer_domains(self, part: Part) -> list[str]:
        """The domains behind a part, if it can be held while the last domain runs through its values."""
        behind = self.strategist.upstream(part.inputs) if self.outer else ()
        read = [name for name in self.shape.names if name in behind]
        return read if set(read) <= set(self.outer) else []

    def _write_step(self, part: Part, scope: Scope) -> None:
        """Run a part into its variable, unless that still holds its fact from an earlier candidate."""
        if not (domains := self._outer_domains(part)):
            self._write_run(part, scope)
            return
        last = {f"{self.variables[part.name]}_{scope[name]}": scope[name] for name in domains}
        self.last_values += last
        with self.block(f"if {' or '.join(f'{now} is not {was}' for was, now in last.items())}:"):
            self.emit(f"{next(iter(last))} = Detour")  # no domain has this value, in case the step fails
            self._write_run(part, scope)
            # Each candidate gets its own of whatever is made for it and can be changed, such as a list.
            args = [self._argument(part, name, scope) for name in part.inputs if name not in self.held]
            made = [scope[part.name], *(arg for arg in args if arg not in last.values())]
            frozen = [f"(type({value}) in immutable or is_frozen({value}))" for value in made]
            with self.block(f"if {' and '.join(frozen)}:"):
                self.emit("; ".join(f"{was} = {now}" for was, now in last.items()))

    def _write_run(self, part: Part, scope: Scope) -> None:
        settle, kind, variable = self._write_call(part, scope), part.returns, self.variables[part.name]
        if part.has_demands or part.kind == "check" or (kind and kind.exact):
            test = "is" if len(part.as_is) == 1 else "in"
            taken = self.constant(next(iter(part.as_is)) if test == "is" else part.as_is)
            self.emit(f"{variable} = out if type(out) {test} {taken} else {settle}")
        elif kind is None:
            self.emit(f"{variable} = out if type(out) in plain else {settle}")
        else:  # the annotation is all there is to check, and pydantic does that without a record
            validated = f"{self.validation(kind, 'out')} if type(out) in plain else Detour"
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
        args = "".join(f"{self._argument(part, name, scope)}, " for name in part.inputs)
        self._write_fallible(f"out = {self.constant(part.call)}({args})", site)
        return f"settle({self.constant(site)}, out, ({args}))"

    def _argument(self, part: Part, name: str, scope: Scope) -> str:
        """The variable that holds a fact as the type that the part annotates."""
        kind = part.types.get(name)
        if kind is None or (name, kind.exact) in self.shape.domain_types:
            return scope[name]
        if (name, kind) in scope:
            return scope[name, kind]
        if name in self.held:
            variable = self.own(lambda judge: _coerced(judge, name, kind))
        else:
            variable = f"a{len(self.source.lines)}"
            self._write_fallible(f"{variable} = {self.validation(kind, scope[name])}", self._site(scope))
        scope[name, kind] = variable
        return variable

    def _site(self, scope: Scope, part: Part | None = None) -> Site:
        done = {name: scope[name] for name in self.variables if name in scope and name not in self.held}
        return Site(done, part)

    def _write_detour(self, scope: Scope) -> None:
        self.emit(f"raise Detour({self.constant(self._site(scope))})")

    def _write_fallible(self, line: str, site: Site) -> None:
        """Add a line whose exception does not end the search: the Judge goes on from the site."""
        # The traceback cannot tell the site, since several threads may raise one exception object at once.
        self.emit(f"try: {line}", f"except Exception as error: raise raised({self.constant(site)}, error)")


def _coerced(judge: Judge, name: str, kind: FactType) -> object:
    """A held fact as this type. Raises TypeRejected if it does not fit."""
    base = judge.problem.base
    if (name, kind) not in base.coerced:
        base.coerced[name, kind] = kind.coerce(base.values[name], name)
    return base.coerced[name, kind]


def _accepted_texts(judge: Judge) -> set[object]:
    """The texts and booleans that a rule may return for its answer to be accepted."""
    options = (*judge.route.answer.options, True, False)
    return {option for option in options if type(option) in (str, bool) and judge.refusal_of(option) is None}
