"""The source that runs a plan's steps, and the expressions that write and hash their records.

The source does only the ordinary case itself, and leaves anything else in a step (an input to coerce, an
error, a `Fail`, a `Quote`) to the general code, so no part runs twice. For `def double(x: int)` it is:

    if type(v0) is k3:
        try:
            v1 = k4(v0)
        except Exception as error:
            v1 = raised(execution, k5, error)
        else:
            if type(v1) in k7:
                values[k6] = v1
            else:
                v1 = settle(execution, k5, v1, (v0,))
    else:
        v1 = step(execution, k5)

Afterwards `execution.records` has the step's record only if that holds more than a value. Otherwise all of
the record is known in advance but for a few variables, so its text and its hash are one f-string each:

    link = sha256(f'{k9}{place}{k10}{d0}{k11}{d1}{k12}{prev}{k13}'.encode()).hexdigest()

The source holds only names made up here. The user's functions, names and types reach it as its globals.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from hashlib import sha256
from typing import Any

from tracecore import digest, to_json

from ...declare.outputs import MISSING
from ...declare.parts import Part
from ...engine.execute import Execution
from ...engine.records import Record
from ...engine.steps import arguments, failure, finish, perform
from ...strategist import MAX_PLANS, Plan
from ...support.source import Source
from ...support.wording import error_text


class PlanWriter:
    """Writes a plan's source. Fact number n has its value in `v<n>` and its digest in `d<n>`."""

    def __init__(self, plan: Plan, given: Collection[str], early_exit: bool) -> None:
        self.plan, self.given, self.early_exit, self.source = plan, sorted(given), early_exit, Source()
        self.emit, self.block, self.constant = self.source.emit, self.source.block, self.source.constant
        self.numbers = {name: number for number, name in enumerate([*self.given, *plan.flow.steps])}
        self._mark = os.urandom(16).hex()  # around each variable in a text to be written; no name contains it
        self._unquoted: set[str] = set()
        self.source.names.update(Execution=Execution, MISSING=MISSING, sha256=sha256, digest=digest)
        self.source.names.update(arguments=arguments, step=_step, settle=_settle, raised=_raised, note=_note)

    def quoted(self, variable: str) -> str:
        """What stands, in data for `text_of`, for a variable that holds a string with nothing to escape."""
        return f"{self._mark}{variable}{self._mark}"

    def unquoted(self, variable: str) -> Any:
        """The same for a variable that holds a number or JSON text."""
        self._unquoted.add(variable)
        return self.quoted(variable)

    def text_of(self, data: object) -> str:
        """An expression for the JSON of this data, with its variables filled in."""
        text = to_json(data)
        for variable in self._unquoted:
            text = text.replace(f'"{self.quoted(variable)}"', self.quoted(variable))
        pieces = text.split(self._mark)
        pieces[::2] = map(self.constant, pieces[::2])
        return "f'" + "".join(f"{{{piece}}}" for piece in pieces) + "'"

    def hash_of(self, data: object) -> str:
        """An expression for the digest of this data, whose dicts must be sorted."""
        return f"sha256({self.text_of(data)}.encode()).hexdigest()"

    def digests_of(self, names: Iterable[str]) -> dict[str, str]:
        """The digests of these facts, as data for `text_of`."""
        return {name: self.quoted(f"d{self.numbers[name]}") for name in names}

    def inputs_of(self, part: Part) -> str:
        """An expression for the `inputs` of a step's record."""
        return "{" + ", ".join(f"{self.constant(read)}: d{self.numbers[read]}" for read in part.inputs) + "}"

    def ordinary_record(self, part: Part, inputs: Iterable[str]) -> Record:
        """The record of a step that only gave a value, which follows `prev` at `place` in the chain."""
        record = Record(self.unquoted("place"), part.kind, part.name, self.digests_of(inputs), None)
        record.provenance, record.prev = part.provenance or record.provenance, self.quoted("prev")
        return record

    def ordinary_hash(self, part: Part) -> str:
        """An expression for the hash of that record."""
        record = self.ordinary_record(part, sorted(part.inputs))
        return self.hash_of(record.hashed_fields(self.quoted(f"d{self.numbers[part.name]}")))

    def write_steps(self, write: Callable[[Part], None]) -> None:
        """Let `write` add each step, and between them work out `skipped` from the false hard checks."""
        for part in self.plan.first:
            write(part)
        self.emit("skipped = ()")
        checks = {check.name: check for route in self.plan.routes.values() for check in route.governing}
        if self.early_exit and checks:
            false = [f"v{self.numbers[name]} is False" for name in checks]
            self.emit(f"if {' or '.join(false)}:")
            self.emit(f"    skipped = {self.constant(_Skips(self.plan))}(execution, ({', '.join(false)},))")
        self.for_the_rest(write)

    def for_the_rest(self, write: Callable[[Part], None]) -> None:
        """Let `write` add something for each step that a false hard check may have made needless."""
        for part in self.plan.rest:
            with self.block(f"if {self.constant(part.name)} not in skipped:"):
                write(part)

    def write_call(self, part: Part) -> None:
        """Run one part, as at the top of this file."""
        value, known = f"v{self.numbers[part.name]}", self.constant(part)
        reads = [(f"v{self.numbers[name]}", part.types.get(name)) for name in part.inputs]
        if all(kind is None or kind.exact is not None for _, kind in reads):
            tests = [
                f"type({read}) is {self.constant(kind.exact)}" if kind else f"{read} is not MISSING"
                for read, kind in reads
            ]
            ready, args = " and ".join(tests) or "True", "".join(f"{read}, " for read, _ in reads)
            otherwise = f"step(execution, {known})"
        else:  # an annotation such as `list[int]` takes pydantic to check
            self.emit(f"args = arguments({known}, values, execution.coerced)")
            ready, args, otherwise = "type(args) is list", "*args, ", f"note(execution, {known}, args)"
        ordinary = part.as_is - _UNUSUAL if part.model is None else ()
        self.emit(
            f"if {ready}:",
            "    try:",
            f"        {value} = {self.constant(part.call)}({args})",
            "    except Exception as error:",
            f"        {value} = raised(execution, {known}, error)",
            "    else:",
            f"        if type({value}) in {self.constant(ordinary)}:",
            f"            values[{self.constant(part.name)}] = {value}",
            "        else:",
            f"            {value} = settle(execution, {known}, {value}, ({args}))",
            "else:",
            f"    {value} = {otherwise}",
        )


# A defaultdict is copied for its readers, and a stored record leaves out a value that is None.
_UNUSUAL = frozenset({defaultdict, type(None)})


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


# The generated source calls these for all that is not ordinary. Each gives the fact, or MISSING.


def _step(execution: Execution, part: Part) -> object:
    args = arguments(part, execution.values, execution.coerced)
    return _note(execution, part, perform(part, args) if isinstance(args, list) else args)


def _settle(execution: Execution, part: Part, output: object, args: tuple[Any, ...]) -> object:
    return _note(execution, part, finish(part, output, args))


def _raised(execution: Execution, part: Part, error: Exception) -> object:
    return _note(execution, part, failure(part, error_text(error)))


def _note(execution: Execution, part: Part, record: Record) -> object:
    execution.note(record, part)
    if record.has_only_a_value() and type(record.value) not in _UNUSUAL:
        del execution.records[part.name]
    return execution.values.get(part.name, MISSING)
