"""Mistakes in how parts, questions and the input model refer to each other."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

from ..declare.answers import infer_answer
from ..declare.catalog import Catalog
from ..declare.outputs import MISSING
from ..declare.parts import Part
from ..declare.typed import can_agree, type_name
from ..strategist import PlanError, Strategist
from ..support.wording import choices
from .findings import Finding, error, warning

Readers = dict[str, list[Part]]


def wiring_findings(catalog: Catalog, strategist: Strategist | None) -> Iterator[Finding]:
    """All that can be told from declarations."""
    readers: Readers = {}
    for part in catalog.steps().values():
        for name in part.inputs:
            readers.setdefault(name, []).append(part)
        if part.then and not part.hard:
            yield warning("then_on_soft_check", part.name, "then= has no effect without hard=True")
    fields = getattr(strategist and strategist.input_model, "model_fields", {})
    yield from _cycles(catalog)
    yield from _type_conflicts(catalog, readers, fields)
    if strategist:
        given = {name: parts for name, parts in readers.items() if name not in catalog.parts}
        yield from _answers(strategist)
        yield from _flows(strategist, given, fields)
        yield from _given_facts(strategist, given, fields)


def _cycles(catalog: Catalog) -> Iterator[Finding]:
    graph = {name: part.inputs for name, part in catalog.parts.items()}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as found:
            cycle = found.args[1]
        yield error("cycle", " -> ".join(cycle), "these facts need each other, so none can be computed")
        graph = {name: inputs for name, inputs in graph.items() if name not in cycle}


def _type_conflicts(catalog: Catalog, readers: Readers, fields: dict[str, Any]) -> Iterator[Finding]:
    for name, parts in readers.items():
        producer = catalog.parts.get(name)
        if producer and producer.returns:
            origin, made = f"{name} returns", producer.returns.annotation
        elif name in fields:
            origin, made = "the input model gives", fields[name].annotation
        else:
            continue
        for reader, wanted in _typed(name, parts):
            if not can_agree(made, wanted):
                message = f"{origin} {type_name(made)}, but {reader} reads it as {type_name(wanted)}"
                yield error("type_conflict", name, message)


def _typed(name: str, parts: list[Part]) -> list[tuple[str, Any]]:
    """Each of these parts that annotates the fact, with its annotation."""
    return [(part.name, kind.annotation) for part in parts if (kind := part.types.get(name))]


def _answers(strategist: Strategist) -> Iterator[Finding]:
    """The answers that checks force and that rules declare."""
    catalog, answers = strategist.catalog, strategist.answers
    for check in catalog.parts.values():
        for name, forced in check.then.items():
            if name not in answers:
                message = f"then= names {name!r}, which is not a question; {choices(name, answers)}"
                yield error("then_unknown", check.name, message)
            elif answers[name].read(forced) is MISSING:
                message = f"then= answers {name!r} with {forced!r}; choose from {answers[name].options}"
                yield error("then_bad_answer", check.name, message)
    for name, rule in catalog.rules.items():
        if name not in answers:
            yield warning("unused_rule", name, f"no question has this name; {choices(name, answers)}")
        elif declared := infer_answer(rule.annotations.get("return")):
            values = [True, False] if declared.kind == "yes_no" else declared.options
            if strays := [value for value in values if answers[name].read(value) is MISSING]:
                message = f"its annotation allows {strays}, but the options are {answers[name].options}"
                yield error("rule_returns_non_option", rule.name, message)


def _flows(strategist: Strategist, given: Readers, fields: dict[str, Any]) -> Iterator[Finding]:
    """Plan each question for an input that has every fact which no part computes."""
    catalog, used = strategist.catalog, set[str]()
    keys = {*given, *fields, *(fact for q in strategist.questions.values() for fact in q.uses or ())}
    for name, question in strategist.questions.items():
        rule = catalog.rules.get(name)
        used |= strategist.upstream([*question.requires, *(rule.inputs if rule else ())])
        try:
            route = strategist.plan(keys - catalog.parts.keys(), (name,)).routes[name]
        except PlanError as problem:
            yield error("unanswerable", name, str(problem))
            continue
        used |= route.parts | strategist.upstream(route.uncomputable)
        if route.uncomputable:
            yield error("unanswerable", name, f"no input lets {', '.join(route.uncomputable)} be computed")
        elif rule is None and not route.forced:
            yield error("unanswerable", name, f"it always abstains; add a rule with @cat.rule({name!r})")
        for fact in sorted(given.keys() - fields.keys()):
            yield from _reader_conflicts(fact, [p for p in given[fact] if p.name in route.parts or p is rule])
    # Costs need no question: `solve` and `review` use them all.
    used |= strategist.upstream(name for name, part in catalog.parts.items() if part.kind == "cost")
    for name, part in catalog.parts.items():
        if name not in used:
            advice = "; name it in a question's requires=" if part.kind == "check" else ""
            yield warning("unused_part", name, f"no question uses this {part.kind}{advice}")


def _reader_conflicts(fact: str, parts: list[Part]) -> Iterator[Finding]:
    """Two parts of one flow that no given value can satisfy together."""
    first_readers = {type_name(kind): (reader, kind) for reader, kind in reversed(_typed(fact, parts))}
    for (one, first), (other, second) in combinations(reversed(first_readers.values()), 2):
        if not any(can_agree(kind, first) and can_agree(kind, second) for kind in (first, second, str)):
            message = f"{one} reads it as {type_name(first)}, but {other} as {type_name(second)}"
            yield error("type_conflict", fact, message)


def _given_facts(strategist: Strategist, given: Readers, fields: dict[str, Any]) -> Iterator[Finding]:
    for name, parts in given.items():
        if name in fields:
            continue
        reads = f"{parts[0].name} reads it"
        if name in strategist.questions:
            message = f"{reads} as a given fact: it will not get the answer to the question of that name"
            yield warning("question_as_fact", name, message)
        if strategist.input_model is not None:
            known = choices(name, [*fields, *strategist.catalog.parts])
            message = f"{reads}, but it is no part and no field of {strategist.input_model.__name__}; {known}"
            yield warning("input_not_declared", name, message)
