"""The generated function from the given facts to the trace. With one step it is, in short:

    def trace(given, rejected, fingerprint):
        execution = Execution(given)
        v0 = values[k0]; d0 = digest(given[k0])
        init_hash = prev = sha256(f'{k1}{d0}{k2}'.encode()).hexdigest()
        ...  # the step runs, and sets v1
        d1 = digest(v1)
        link = sha256(f'{k9}{place}{k10}{d0}{k11}{d1}{k12}{prev}{k13}'.encode()).hexdigest()
        records[k6] = Record(place, k8, k6, {k0: d0}, v1, ..., prev, link)
        results = {k14: decide(k15, records, values)}
        return Trace.sealed(execution, init_hash, chain, results, rejected, True, fingerprint, run)

Its slow twin is `Execution.run` followed by `Trace.of`.
"""

from __future__ import annotations

from collections.abc import Callable
from json.encoder import encode_basestring_ascii
from time import perf_counter
from typing import Any

from tracecore import EncodeError, digest

from ...declare.parts import Part
from ...engine.digests import CONTAINERS, container_digest, given_digests
from ...engine.records import Record, computed_digest
from ...engine.verdict import decide
from ..trace import Trace, sealed_fields
from .writer import PlanWriter

_SCALARS = frozenset({bool, int, float, str})


class TracerWriter(PlanWriter):
    """Writes the function that asks."""

    def function(self) -> Callable[..., Trace]:
        """The function, compiled."""
        names = self.source.names
        names.update(Record=Record, Trace=Trace, EncodeError=EncodeError, decide=decide, clock=perf_counter)
        names.update(scalars=_SCALARS, containers=CONTAINERS, as_json=encode_basestring_ascii)
        names.update(container_digest=container_digest, given_digests=given_digests, digest_of=_digest_of)
        with self.block("def trace(given, rejected, fingerprint):"):
            self.emit("execution = Execution(given)")
            self.emit("values, records, timings = execution.values, execution.records, execution.timings")
            self._write_given()
            self.emit("started = clock()")
            self.write_steps(self._write_timed_call)
            self.emit("chain, place = [], 0")
            for part in self.plan.first:
                self._write_link(part)
            self.for_the_rest(self._write_link)
            self._write_results()
            rest = f"results, rejected, {self.early_exit}, fingerprint, run"
            self.emit(f"return Trace.sealed(execution, init_hash, chain, {rest})")
        return self.source.function("trace")

    def _write_given(self) -> None:
        with self.block("try:"):
            for number, name in enumerate(self.given):
                key = self.constant(name)
                self.emit(f"v{number}, out = values[{key}], given[{key}]")
                self.emit(f"d{number} = container_digest(out) if type(out) in containers else digest(out)")
            self.emit(f"init_hash = prev = {self.hash_of(self.digests_of(self.given))}")
        self.emit("except EncodeError:", "    given_digests(given)  # raises, naming the fact", "    raise")

    def _write_timed_call(self, part: Part) -> None:
        self.write_call(part)
        self.emit(
            f"now = clock(); timings[{self.constant(part.name)}] = (now - started) * 1000; started = now"
        )

    def _write_link(self, part: Part) -> None:
        """Give a step's record its place in the chain."""
        name, number, inputs = self.constant(part.name), self.numbers[part.name], self.inputs_of(part)
        value, own, usual = f"v{number}", f"d{number}", self.ordinary_record(part, ())
        # All of a Record's fields are passed by position, which is faster than by name.
        fields = (
            f"place, {self.constant(part.kind)}, {name}, {inputs}, {value}, None, {usual.confidence}, None"
        )
        fields += f", {self.constant(usual.provenance)}, None, None, None, prev, link"
        own_digest = f"digest({value}) if type({value}) in scalars else digest_of({name}, {value})"
        if part.kind == "check":
            own_digest = f"{self.constant((digest(False), digest(True)))}[{value}]"
        self.emit(
            "place += 1",
            f"if {name} in records:",
            f"    record = records[{name}]; {own} = digest_of({name}, record.value)",
            f"    link = record.link(place, {inputs}, {own}, prev)",
            "else:",
            f"    {own} = {own_digest}",
            f"    link = {self.ordinary_hash(part)}",
            f"    record = records[{name}] = Record({fields})",
            "chain.append(record); prev = link",
        )

    def _write_results(self) -> None:
        """Decide the questions, and work out the seal if nothing was skipped or rejected."""
        results, whys = [], dict[str, Any]()
        for number, (name, route) in enumerate(self.plan.routes.items()):
            self.emit(f"result{number} = decide({self.constant(route)}, records, values)")
            self.emit(f"why{number} = as_json(result{number}.why)")
            results.append(f"{self.constant(name)}: result{number}")
            whys[name] = self.unquoted(f"why{number}")
        sealed = sealed_fields(self.quoted("prev"), [], [], self.early_exit, dict(sorted(whys.items())))
        self.emit(f"results = {{{', '.join(results)}}}")
        self.emit(f"run = None if skipped or rejected else {self.hash_of(sealed)}")


def _digest_of(name: str, value: object) -> str:
    return computed_digest(name, value, warn=True)
