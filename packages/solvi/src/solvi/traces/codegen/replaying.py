"""The generated function from a stored decision's input to the text that must have been stored with it.

It builds no records and no trace. With one step it is, in short:

    def again(given, whys):
        execution = Execution(given)
        v0 = given[k0]; d0 = digest(v0)
        init_hash = prev = sha256(f'{k1}{d0}{k2}'.encode()).hexdigest()
        ...  # the step runs, and sets v1
        t1, d1 = written(v1)
        link = sha256(f'{k9}{place}{k10}{d0}{k11}{d1}{k12}{prev}{k13}'.encode()).hexdigest()
        texts.append(f'{k14}{place}{k15}{d0}{k16}{t1}{k17}{prev}{k18}{link}{k19}')
        return init_hash, ",".join(texts), skips, run, outcomes(execution, (t1,))

Its slow twin is `replay`. Like that, it hashes each value before the next step can change it, and it takes
the wording of each `why` from the record, since that may differ between releases.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from hashlib import sha256
from math import isfinite
from typing import Any

from tracecore import decode_with_digest, digest, digest_encoded, to_json

from ...declare.outputs import MISSING
from ...declare.parts import Part
from ...engine.execute import Execution
from ...engine.records import Record, computed_digest, write_value
from ...engine.steps import blank
from ...engine.verdict import decide
from ...strategist import Plan
from ..trace import sealed_fields
from .writer import PlanWriter

Again = Callable[[dict[str, Any], list[str]], tuple[str, str, str, str, list[str]]]
"""Takes the stored input and each `why` as JSON. Gives the input's hash, the text of the records (without
brackets), that of the skipped steps, the seal, and the text of the results around the whys."""

MAX_OUTCOMES = 1024
_WHY = re.compile(r',"why":("[ !#-\[\]-~]*(?:\\.[ !#-\[\]-~]*)*")')
_BOOLS = ("false", digest(False)), ("true", digest(True))


def split_results(text: str) -> tuple[list[str], list[str]]:
    """The stored text of some results, as the pieces around each `why`, and the whys."""
    pieces = _WHY.split(text)
    return pieces[::2], pieces[1::2]


class AgainWriter(PlanWriter):
    """Writes the function that replays. Step number n has its value's stored text in `t<n>`."""

    def function(self, classes: Collection[type]) -> Again:
        """The function, compiled. Stored values may come back as `classes`."""
        names = self.source.names
        names.update(
            restored=decode_with_digest, classes=classes, nested=frozenset({list, dict}), to_json=to_json
        )
        names.update(written=_written, bools=_BOOLS, linked=_linked, outcomes=_Outcomes(self.plan))
        routes = self.plan.routes.values()
        deciding = [part for route in routes for part in (*route.governing, route.rule) if part]
        texts = dict.fromkeys(f"t{self.numbers[part.name]}" for part in deciding)
        with self.block("def again(given, whys):"):
            self.emit("execution = Execution(given)", "values, records = execution.values, execution.records")
            self.emit("texts, place = [], 0", *(f"{text} = None" for text in texts))
            self._write_given()
            self.write_steps(self._write_step)
            self._write_seal()
            outcome = f"outcomes(execution, ({''.join(f'{text}, ' for text in texts)}))"
            self.emit(f"return init_hash, ','.join(texts), skips, run, {outcome}")
        return self.source.function("again")

    def _write_given(self) -> None:
        for number, name in enumerate(self.given):
            key, value = self.constant(name), f"v{number}"
            self.emit(
                f"{value} = given[{key}]",
                f"if type({value}) in nested:",
                f"    {value}, d{number} = restored({value}, classes); values[{key}] = {value}",
                "else:",
                f"    d{number} = digest({value})",
            )
        self.emit(f"init_hash = prev = {self.hash_of(self.digests_of(self.given))}")

    def _write_step(self, part: Part) -> None:
        name, number = self.constant(part.name), self.numbers[part.name]
        value, text, own = f"v{number}", f"t{number}", f"d{number}"
        usual = self.ordinary_record(part, part.inputs)
        usual.value, usual.hash = self.unquoted(text), self.quoted("link")
        self.write_call(part)
        self.emit(
            "place += 1",
            f"if {name} in records:",
            f"    {text}, {own}, link = linked(records[{name}], place, {self.inputs_of(part)}, prev, texts)",
            "else:",
            f"    {text}, {own} = bools[{value}] if type({value}) is bool else written({value})",
            f"    link = {self.ordinary_hash(part)}",
            f"    texts.append({self.text_of(usual.stored())})",
            "prev = link",
        )

    def _write_seal(self) -> None:
        whys = {name: f"why{number}" for number, name in enumerate(self.plan.routes)}
        in_order = {name: self.unquoted(whys[name]) for name in sorted(whys)}
        sealed = sealed_fields(self.quoted("prev"), self.unquoted("skips"), [], self.early_exit, in_order)
        self.emit(
            f"[{', '.join(whys.values())}] = whys",
            "skips = to_json(execution.skipped) if skipped else '[]'",
            f"run = {self.hash_of(sealed)}",
        )


class _Outcomes:
    """The text of the results, but for the whys. Most decisions of a plan share theirs with many others.

    It follows from the values of the hard checks and rules, and from the little else that `decide` reads.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.known: dict[tuple[Any, ...], list[str]] = {}

    def __call__(self, execution: Execution, texts: tuple[str | None, ...]) -> list[str]:
        key: tuple[Any, ...] = texts
        for record in execution.records.values():
            probs = record.probs and to_json(write_value(record.probs))
            key += ((record.name, record.failure, record.confidence, record.provenance, probs or None),)
        if (found := self.known.get(key)) is None:
            found = self._decide(execution)
            if len(self.known) < MAX_OUTCOMES and _tell_all(texts):
                self.known[key] = found
        return found

    def _decide(self, execution: Execution) -> list[str]:
        records, values = execution.records, execution.values
        for part in self.plan.first + self.plan.rest:
            if part.name in values and part.name not in records:
                records[part.name] = blank(part, values[part.name])
        results = {name: decide(route, records, values) for name, route in self.plan.routes.items()}
        return split_results(to_json({name: r.dump(write_value) for name, r in results.items()}))[0]


def _tell_all(texts: Iterable[str | None]) -> bool:
    """Do values with these texts always give the same answer? An object may hold more than is stored."""
    return not any(text and ('"$unstored"' in text or '"$object"' in text) for text in texts)


def _written(value: Any) -> tuple[str, str]:
    """The stored text of a computed value, and its digest."""
    cls = type(value)
    if cls is int and value.bit_length() < 63:
        return repr(value), digest(value)
    text = repr(value) if cls is float and isfinite(value) else to_json(data := write_value(value))
    if "{" in text:  # a digest sorts the keys
        return text, digest_encoded(data)
    return text, sha256(text.encode()).hexdigest()


def _linked(
    record: Record, place: int, inputs: dict[str, str], prev: str, texts: list[str]
) -> tuple[str | None, str, str]:
    """Add the text of an unusual record. Gives its value's text and digest, and its own hash."""
    text, own = (None, computed_digest("", MISSING)) if record.value is MISSING else _written(record.value)
    link = record.link(place, inputs, own, prev)
    texts.append(to_json(record.stored()))
    return text, own, link
