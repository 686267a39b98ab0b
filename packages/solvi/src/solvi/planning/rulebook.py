"""A catalog's hard checks and costs on one input, and the plain way to hold a whole plan against them.

The search judges plans in quicker ways. Whatever it reports has been through `Rulebook.examine` again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from ..declare.answers import Answer, Question
from ..declare.catalog import Catalog
from ..declare.outputs import Fail
from ..declare.parts import Part
from ..declare.pieces import amount_in, failure_in
from ..engine.execute import Execution
from ..engine.intake import admit
from ..engine.steps import arguments, finish
from ..strategist import Strategist, SystemOrCatalog
from ..support.wording import choices, error_text
from ..system import System

QUESTION = "legal"


class Broken(NamedTuple):
    """A piece that fails a hard check, or for which a part raised. A whole plan's label is None."""

    check: str
    label: Any
    reasons: list[str]


class Findings(NamedTuple):
    """What a plan breaks and costs. `errors` is the share of `broken` where a part raised."""

    broken: list[Broken]
    errors: list[Broken]
    costs: dict[str, dict[Any, Any]]


class PartFailed(Exception):
    """A part, or a fact that it reads, gave no value for a plan. The message says why."""


class Rulebook:
    """The hard checks and costs of `catalog`, with every fact computed that does not depend on the plan."""

    def __init__(self, catalog: SystemOrCatalog, state: Any, into: str) -> None:
        given, rejected = admit(state, getattr(catalog, "input_model", None))
        if rejected:
            raise ValueError(f"the input's {rejected[0][0]!r} is refused: {rejected[0][1]}")
        self.catalog = catalog = catalog_of(catalog)
        self.into, self.given = into, {name: value for name, value in given.items() if name != into}
        self.parts = [part for part in catalog.parts.values() if _applies(part)]
        strategist = Strategist(catalog, [])
        ready = strategist.computable([*self.given, into])
        needed = strategist.upstream(part.name for part in self.parts)
        _require_inputs(catalog, needed, {*self.given, into}, set(ready), into)
        self._fixed = list(strategist.computable(self.given).values())
        derived = [part for part in ready.values() if part.name in needed and part not in self._fixed]
        self.varying = {into, *(part.name for part in derived)}
        self._read = [part for part in derived if any(part.name in other.inputs for other in derived)]
        self.system = system_of(catalog)
        self._base = Execution(self.given)
        for part in self._fixed:
            if part.name in needed:
                self._base.step(part)
                if (error := self._base.records[part.name].error) is not None:
                    raise ValueError(f"{part.name} failed on this input, so no plan can be judged: {error}")

    @property
    def has_costs(self) -> bool:
        """Does the catalog give anything to minimise?"""
        return any(part.kind == "cost" for part in self.parts)

    def facts(self) -> dict[str, Any]:
        """The input, and all that the catalog computes from it without a plan."""
        self._base.steps(self._fixed)
        return dict(self._base.values)

    def fixed_arguments(self, part: Part) -> list[Any]:
        """The values of the inputs of a part that reads nothing derived from the plan. The plan is None."""
        found = arguments(part, {**self._base.values, self.into: None}, self._base.coerced)
        if not isinstance(found, list):
            raise ValueError(f"{part.name} cannot read this input: {found.error}")
        return found

    def on_plans(self) -> Callable[[Part, Any], Any]:
        """A function that runs any part on a whole plan. Parts share the facts derived from one plan."""
        last: list[Execution] = []

        def run(part: Part, plan: Any) -> Any:
            if not last or last[0].given[self.into] is not plan:
                last[:] = [self._with(plan)]
            return self._output(part, last[0])

        return run

    def examine(self, plan: Any) -> Findings:
        """Run every check and cost on every piece."""
        found, execution = Findings([], [], {}), self._with(plan)
        for part in self.parts:
            if part.kind == "cost":
                found.costs[part.name] = {}
            try:
                if part.sweep is None:
                    _note(found, part, None, self._output(part, execution))
                else:
                    self._examine_pieces(found, part, execution)
            except Exception as error:
                _note_error(found, part, None, error)
        return found

    def views(self) -> dict[str, str]:
        """The kind of view of each part that runs for each piece of the plan."""
        sweeps = {part.name: part.sweep for part in self.parts if part.sweep}
        return {name: sweep.view.kind for name, sweep in sweeps.items() if sweep.view.fact == self.into}

    def involved(self, plan: Any, broken: list[Broken]) -> list[Any]:
        """The members of the groups that are broken."""
        views, items = self.views(), dict[Any, Any]()
        for part in self.parts:
            labels = {entry.label for entry in broken if entry.check == part.name}
            if labels and part.sweep and views.get(part.name) == "groups":
                with suppress(Exception):  # if the plan cannot be cut into groups, `broken` says why
                    for label, group in part.sweep.pieces(self._arguments(part, self._with(plan))):
                        items.update(group if label in labels else {})
        return list(items)

    def _examine_pieces(self, found: Findings, part: Part, execution: Execution) -> None:
        sweep, args = part.sweep, self._arguments(part, execution)
        assert sweep is not None
        facts = sweep.own_facts(args)
        for label, piece in sweep.pieces(args):
            try:
                _note(found, part, label, sweep.on_piece(label, piece, *facts))
            except Exception as error:
                _note_error(found, part, label, error)

    def _with(self, plan: Any) -> Execution:
        execution = self._base.fork({self.into: plan})
        execution.steps(self._read)
        return execution

    def _arguments(self, part: Part, execution: Execution) -> list[Any]:
        args = arguments(part, execution.values, execution.coerced)
        if isinstance(args, list):
            return args
        causes = (
            f"{r.name}: {r.error}" for r in execution.records.values() if r.error and r.name in self.varying
        )
        raise PartFailed(next(causes, args.error))

    def _output(self, part: Part, execution: Execution) -> Any:
        if part.name in self.varying:
            args = self._arguments(part, execution)
            output = part.call(*args)
            record = finish(part, output, args)
        else:
            output, record = None, execution.records[part.name]
        if record.error is not None:
            raise PartFailed(record.error)
        if isinstance(output, Fail):
            return output
        return Fail(*record.reasons) if record.value is False and part.kind == "check" else record.value


def catalog_of(target: Any) -> Catalog:
    """The catalog itself, or that of a System."""
    catalog = getattr(target, "catalog", target)
    if not isinstance(catalog, Catalog):
        raise TypeError(f"a plan is judged by a Catalog, not by {type(target).__name__}")
    return catalog


def system_of(catalog: Catalog) -> System:
    """A System that answers "yes" for a plan which passes every hard check. Its trace has every cost too."""
    names = [part.name for part in catalog.parts.values() if _applies(part)]
    subset = catalog.subset(Strategist(catalog, []).upstream(names))
    subset.rule(QUESTION)(_no_check_objects)
    question = Question(QUESTION, "Does the plan pass every hard check?", Answer.yes_no(), requires=names)
    return System(subset, [question], early_exit=False)


def _no_check_objects() -> bool:
    # A false hard check settles the question before this rule is asked.
    return True


def _applies(part: Part) -> bool:
    return part.kind == "cost" or (part.kind == "check" and part.hard)


def _require_inputs(catalog: Catalog, needed: set[str], given: set[str], ready: set[str], into: str) -> None:
    for part in catalog.parts.values():
        for name in part.inputs if part.name in needed else ():
            if name not in given and name not in catalog.parts:
                hint = choices(name, given) if into in needed else f"if that is the plan, pass into={name!r}"
                raise ValueError(f"{part.name} reads {name!r}, which the input does not have; {hint}")
    if stuck := sorted(needed - given - ready):
        raise ValueError(f"the parts {stuck} cannot run, because some of them read each other in a circle")
    if needed and into not in needed:
        raise ValueError(f"no hard check or cost reads {into!r}; pass the name that they use as into=")


def _note(found: Findings, part: Part, label: Hashable, output: Any) -> None:
    if part.kind == "cost":
        if amount := amount_in(output):
            found.costs[part.name][label] = amount
    elif (fail := failure_in(output)) is not None:
        found.broken.append(Broken(part.name, label, list(fail.reasons)))


def _note_error(found: Findings, part: Part, label: Hashable, error: Exception) -> None:
    entry = raised(part.name, label, error)
    found.broken.append(entry)
    found.errors.append(entry)


def raised(name: str, label: Hashable, error: Exception) -> Broken:
    """The entry for a part that raised on a piece."""
    return Broken(name, label, [str(error) if isinstance(error, PartFailed) else error_text(error)])
