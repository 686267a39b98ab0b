"""A much-used plan, written out as one function from the given facts to the trace.

`Execution` and `Trace.of` look up, for every step of every ask, things that never change: which facts the
part reads, what their types must be, and most of the text that its hash covers. The generated function has
all of that written in. It does only the ordinary case itself, and leaves anything else in a step (an input
to coerce, an error, a `Fail`, a `Quote`) to the general code, so no part runs twice. For `def double(x: int)`
as the only step, it is, in short:

    def trace(given, rejected, fingerprint):
        execution = Execution(given)
        v0 = values[k0]; d0 = digest(given[k0])
        init_hash = prev = sha256(f'{k1}{d0}{k2}'.encode()).hexdigest()
        if type(v0) is k3:
            try:
                out = k4(v0)
            except Exception as error:
                v1 = raised(execution, k5, error, started)
            else:
                if type(out) in k7:
                    v1 = values[k6] = out; records[k6] = Record(0, k8, k6, None, out)
                else:
                    v1 = settle(execution, k5, out, (v0,), started)
        else:
            v1 = step(execution, k5)
        ...
        record.hash = sha256(f'{k9}{place}{k10}{d0}{k11}{d1}{k12}{prev}{k13}'.encode()).hexdigest()

The source holds only names made up here. The user's functions, names and types reach it as its globals.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection
from hashlib import sha256
from time import perf_counter
from typing import Any

from tracecore import EncodeError, digest, to_json

from ..declare.outputs import MISSING
from ..declare.parts import Part
from ..engine.digests import CONTAINERS, container_digest, given_digests
from ..engine.execute import Execution
from ..engine.intake import Rejected
from ..engine.records import Record, computed_digest
from ..engine.steps import failure, finish
from ..engine.verdict import decide
from ..strategist import MAX_PLANS, Fingerprint, Plan
from ..support.source import Source
from ..support.wording import error_text
from .trace import Trace

Tracer = Callable[[dict[str, Any], Rejected, Fingerprint], Trace]

WARM_UP = 50  # uses of a plan after which writing it out has paid for itself
MAX_FACTS = 500  # compiling a function of more facts than this takes longer than it is likely to save
_SCALARS = frozenset({bool, int, float, str, type(None)})


def tracer_of(plan: Plan, given: Collection[str], early_exit: bool) -> Tracer | None:
    """Count a use of the plan, and return its generated function once it is used enough to have one."""
    generated = plan.generated
    if (tracer := generated.functions.get(early_exit)) is None:
        generated.uses += 1
        if generated.uses > WARM_UP and len(given) + len(plan.flow.steps) <= MAX_FACTS:
            tracer = generated.functions[early_exit] = _Writer(plan, early_exit).function(sorted(given))
    return tracer


class _Writer:
    """Writes the source. Fact number n has its value in `v<n>` and its digest in `d<n>`."""

    def __init__(self, plan: Plan, early_exit: bool) -> None:
        self.plan, self.early_exit, self.source = plan, early_exit, Source()
        self.emit, self.block, self.constant = self.source.emit, self.source.block, self.source.constant
        self.numbers: dict[str, int] = {}
        self.mark = os.urandom(16).hex()  # around each variable in a text to be hashed; no name contains it
        names = self.source.names
        names.update(Execution=Execution, Record=Record, Trace=Trace, EncodeError=EncodeError)
        names.update(MISSING=MISSING, scalars=_SCALARS, containers=CONTAINERS, clock=perf_counter)
        names.update(digest=digest, container_digest=container_digest, given_digests=given_digests)
        names.update(sha256=sha256, decide=decide, digest_of=_digest_of)
        names.update(step=_step, settle=_settle, raised=_raised)

    def function(self, given: list[str]) -> Tracer:
        with self.block("def trace(given, rejected, fingerprint):"):
            self.emit("execution = Execution(given)")
            self.emit("values, records, timings = execution.values, execution.records, execution.timings")
            self.write_given(given)
            self.emit("started, skipped = clock(), ()")
            for part in self.plan.first:
                self.write_step(part)
            self.write_early_exit()
            self.for_the_rest(self.write_step)
            results = ", ".join(
                f"{self.constant(name)}: decide({self.constant(route)}, records, values)"
                for name, route in self.plan.routes.items()
            )
            self.emit(f"results, chain = {{{results}}}, []")
            for part in self.plan.first:
                self.write_link(part)
            self.for_the_rest(self.write_link)
            rest = f"results, rejected, {self.early_exit}, fingerprint"
            self.emit(f"return Trace.sealed(execution, init_hash, chain, {rest})")
        return self.source.function("trace")

    def for_the_rest(self, write: Callable[[Part], None]) -> None:
        for part in self.plan.rest:
            with self.block(f"if {self.constant(part.name)} not in skipped:"):
                write(part)

    def variable(self, name: str) -> str:
        """What stands for a variable in data that is passed to `hash_of`."""
        return f"{self.mark}{name}{self.mark}"

    def digests_of(self, names: Collection[str]) -> dict[str, str]:
        return {name: self.variable(f"d{self.numbers[name]}") for name in sorted(names)}

    def hash_of(self, data: object) -> str:
        """An expression for the digest of this data, whose dicts are sorted, with its variables filled in."""
        text = to_json(data).replace(f'"{self.variable("place")}"', self.variable("place"))  # a number
        pieces = text.split(self.mark)
        pieces[::2] = map(self.constant, pieces[::2])
        filled = "".join(f"{{{piece}}}" for piece in pieces)
        return f"sha256(f'{filled}'.encode()).hexdigest()"

    def write_given(self, given: list[str]) -> None:
        self.numbers = {name: number for number, name in enumerate(given)}
        with self.block("try:"):
            for name, number in self.numbers.items():
                key = self.constant(name)
                self.emit(f"v{number}, out = values[{key}], given[{key}]")
                self.emit(f"d{number} = container_digest(out) if type(out) in containers else digest(out)")
            self.emit(f"init_hash = prev = {self.hash_of(self.digests_of(given))}")
        self.emit("except EncodeError:", "    given_digests(given)  # raises, naming the fact", "    raise")

    def write_early_exit(self) -> None:
        """Work out `skipped` from the hard checks that are false."""
        checks = {check.name: check for route in self.plan.routes.values() for check in route.governing}
        if self.early_exit and checks:
            false = [f"v{self.numbers[name]} is False" for name in checks]
            self.emit(f"if {' or '.join(false)}:")
            self.emit(f"    skipped = {self.constant(_Skips(self.plan))}(execution, ({', '.join(false)},))")

    def write_step(self, part: Part) -> None:
        self.numbers[part.name] = len(self.numbers)
        value, known, name = f"v{self.numbers[part.name]}", self.constant(part), self.constant(part.name)
        general = f"{value} = step(execution, {known}); started = clock()"
        tests, args = [], ""
        for read in part.inputs:
            variable, kind = f"v{self.numbers[read]}", part.types.get(read)
            if kind is not None and kind.exact is None:
                self.emit(general)
                return
            tests.append(
                f"type({variable}) is {self.constant(kind.exact)}" if kind else f"{variable} is not MISSING"
            )
            args += f"{variable}, "
        # A defaultdict is copied for its readers, which `Execution.note` sees to.
        ordinary = part.as_is - {defaultdict} if _is_bare(part) else ()
        self.emit(
            f"if {' and '.join(tests) or True}:",
            "    try:",
            f"        out = {self.constant(part.call)}({args})",
            "    except Exception as error:",
            f"        {value} = raised(execution, {known}, error, started); started = clock()",
            "    else:",
            f"        if type(out) in {self.constant(ordinary)}:",
            f"            {value} = values[{name}] = out",
            f"            records[{name}] = Record(0, {self.constant(part.kind)}, {name}, None, out)",
            f"            now = clock(); timings[{name}] = (now - started) * 1000; started = now",
            "        else:",
            f"            {value} = settle(execution, {known}, out, ({args}), started); started = clock()",
            "else:",
            f"    {general}",
        )

    def write_link(self, part: Part) -> None:
        """Give a step's record its place in the chain."""
        name, own = self.constant(part.name), f"d{self.numbers[part.name]}"
        inputs = ", ".join(f"{self.constant(read)}: d{self.numbers[read]}" for read in part.inputs)
        sample = Record(
            0, part.kind, part.name, self.digests_of(part.inputs), None, prev=self.variable("prev")
        )
        hashed = [self.variable("place"), *sample.hashed_fields(self.variable(own))[1:]]
        has_only_a_value = "record.error is record.extra is record.quote is record.probs is None"
        self.emit(
            f"record = records[{name}]; chain.append(record); out = record.value",
            f"record.step = place = len(chain); record.prev = prev; record.inputs = {{{inputs}}}",
            f"{own} = digest(out) if type(out) in scalars else digest_of({name}, out)",
            f"if {_is_bare(part) and has_only_a_value}:",
            f"    prev = record.hash = {self.hash_of(hashed)}",
            "else:",
            f"    prev = record.hash = record.compute_hash({own})",
        )


def _is_bare(part: Part) -> bool:
    """Does the part add nothing of its own to its records?"""
    return part.model is None and not part.provenance


class _Skips:
    """The steps that each combination of false hard checks makes needless, worked out once."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.known: dict[tuple[bool, ...], dict[str, str]] = {}

    def __call__(self, execution: Execution, false: tuple[bool, ...]) -> dict[str, str]:
        skipped = self.known.get(false)
        if skipped is None:
            execution.still_needed(self.plan, early_exit=True)
            skipped = dict(execution.skipped)
            if len(self.known) < MAX_PLANS:
                self.known[false] = skipped
        execution.skipped = list(skipped.items())
        return skipped


# The generated source calls these for all that is not ordinary.


def _step(execution: Execution, part: Part) -> object:
    execution.step(part)
    return execution.values.get(part.name, MISSING)


def _settle(
    execution: Execution, part: Part, output: object, args: tuple[Any, ...], started: float
) -> object:
    execution.note(finish(part, output, args), part, started)
    return execution.values.get(part.name, MISSING)


def _raised(execution: Execution, part: Part, error: Exception, started: float) -> object:
    execution.note(failure(part, error_text(error)), part, started)
    return MISSING


def _digest_of(name: str, value: object) -> str:
    return computed_digest(name, value, warn=True)
