"""Planning: which parts run for which question, and in what order, from the input's keys alone."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tracecore import digest, fingerprint

from .declare.answers import AnswerType, Question, infer_answer
from .declare.catalog import Catalog
from .declare.outputs import MISSING
from .declare.parts import Part
from .support.wording import as_names, choices

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["Flow", "PlanError"]

MAX_PLANS = 256  # inputs with ever new keys must not grow the cache without end

Fingerprint = tuple[dict[str, Any], str]
"""The digests of a System's parts, questions and models, and one digest of them all."""


class PlanError(ValueError):
    """A question requires something that the catalog does not have."""


class Flow(NamedTuple):
    """A plan by name: the steps in order, each question's parts, and why other parts are left out.

    `checks` has, in catalog order, each check's `(hard, questions it governs, docstring's first line)`.
    """

    steps: list[str]
    per_question: dict[str, list[str]]
    skipped: dict[str, str]
    checks: dict[str, tuple[bool, tuple[str, ...], str]]

    def copy(self) -> Flow:
        """A flow that can be changed without touching this one."""
        per_question = {name: list(parts) for name, parts in self.per_question.items()}
        return Flow(list(self.steps), per_question, dict(self.skipped), dict(self.checks))

    def dump(self) -> dict[str, Any]:
        """The flow as JSON data."""
        checks = {name: [hard, list(governs), about] for name, (hard, governs, about) in self.checks.items()}
        return {**self.copy()._asdict(), "checks": checks}

    @classmethod
    def load(cls, data: dict[str, Any]) -> Flow:
        """Undo `dump`."""
        checks = {
            name: (hard, tuple(governs), about) for name, (hard, governs, about) in data["checks"].items()
        }
        return cls(data["steps"], data["per_question"], data["skipped"], checks).copy()


class Route(NamedTuple):
    """How one question gets its answer."""

    question: Question
    answer: AnswerType
    parts: set[str]  # the flow, without the rule
    rule: Part | None  # None too if its inputs cannot be computed
    governing: list[Part]  # hard checks that can settle it, in catalog order
    forced: dict[str, Any]  # the answer that each governing check sets, if it sets one
    uncomputable: list[str]
    behind_rule: set[str]  # all that the rule reads, directly or not


class Generated:
    """The functions that were generated for a plan, and how often it was used before. A copy starts empty."""

    def __init__(self) -> None:
        self.uses = 0
        self.functions: dict[object, Callable[..., Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Generated, ()


class Plan(NamedTuple):
    """The steps for some questions. `first` (hard checks and their inputs) runs before `rest`."""

    first: list[Part]
    rest: list[Part]
    routes: dict[str, Route]
    flow: Flow
    generated: Generated

    def reads(self) -> set[str]:
        """The facts that its steps read."""
        return {name for part in self.first + self.rest for name in part.inputs}


class Strategist:
    """A catalog and its questions, with what is worked out from them once: plans and the fingerprint."""

    def __init__(
        self, catalog: Catalog, questions: Iterable[Question], input_model: type[BaseModel] | None = None
    ) -> None:
        self.catalog, self.input_model = catalog, input_model
        self.questions: dict[str, Question] = {}
        self.answers: dict[str, AnswerType] = {}
        for question in questions:
            if not isinstance(question, Question):
                raise TypeError(f"questions must be Question objects, not {question!r}")
            if question.name in self.questions:
                raise ValueError(f"two questions are named {question.name!r}; rename one of them")
            answer = self.answers[question.name] = question.answer or self._infer(question.name)
            if question.answer is None:  # on a copy, since another System may infer another type
                question = Question(**{**question._fields(), "answer": answer})
            self.questions[question.name] = question
        self._revision = -1
        self._plans: dict[tuple[frozenset[str], tuple[str, ...], tuple[str, ...]], Plan] = {}
        self._fingerprint: Fingerprint | None = None
        self._classes: list[type] | None = None

    def names(self, questions: str | Iterable[str] | None) -> tuple[str, ...]:
        """The questions meant by a name, a list of names, or None for all."""
        if questions is None:
            return tuple(self.questions)
        names = tuple(dict.fromkeys(as_names(questions)))
        for name in names:
            if name not in self.questions:
                raise KeyError(f"unknown question {name!r}; {choices(name, self.questions)}")
        return names

    def plan(self, given: Iterable[str], names: tuple[str, ...], also: tuple[str, ...] = ()) -> Plan:
        """The plan for these questions when the input has these keys, as if each required `also`."""
        self._follow_catalog()
        key = (frozenset(given), names, also)
        plan = self._plans.get(key)
        if plan is None:
            if len(self._plans) >= MAX_PLANS:
                self._plans.clear()
            plan = self._plans[key] = self._plan(*key)
        return plan

    def computable(self, given: Collection[str]) -> dict[str, Part]:
        """Every part that can run on these keys, each after its inputs, else in catalog order."""
        self._follow_catalog()
        for name in given:
            if not isinstance(name, str):
                raise TypeError(f"the input's keys name facts, so they must be strings, not {name!r}")
            if name in self.catalog.parts or name.startswith("answer:"):
                raise ValueError(f"the input key {name!r} is also the name of a part; rename one of them")
        parts, ready, entered = self.catalog.parts, dict[str, Part](), set[str]()
        stack = list(reversed(parts.values()))
        while stack:
            part = stack[-1]
            if part.name not in entered:
                entered.add(part.name)
                stack += [parts[n] for n in reversed(part.inputs) if n in parts and n not in entered]
            elif all(name in given or name in ready for name in stack.pop().inputs):
                ready[part.name] = part
        return ready

    def loose_checks(self) -> list[str]:
        """The hard checks that belong to no question: they have no `then`, and no question requires them."""
        required = {name for question in self.questions.values() for name in question.requires}
        parts = self.catalog.parts
        return [name for name, part in parts.items() if part.hard and not part.then and name not in required]

    def upstream(self, names: Iterable[str]) -> set[str]:
        """These facts and all that they read, directly or not."""
        found, pending = set[str](), list(names)
        for name in pending:
            if name not in found:
                found.add(name)
                pending += self.catalog.parts[name].inputs if name in self.catalog.parts else ()
        return found

    def classes(self) -> list[type]:
        """The classes that stored values may come back as."""
        self._follow_catalog()
        if self._classes is None:
            self._classes = self.catalog.classes([self.input_model])
        return self._classes

    def fingerprint(self, fresh: bool = False) -> Fingerprint:
        """The fingerprints of the parts, questions and models, and a digest of them all."""
        self._follow_catalog()
        if fresh or self._fingerprint is None:
            found = catalog_fingerprint(self.catalog)
            asked = [
                {**q._fields(), "answer": self.answers[name]._fields()} for name, q in self.questions.items()
            ]
            found["questions"] = digest(
                [*asked, fingerprint(self.input_model)] if self.input_model else asked
            )
            self._fingerprint = found, digest(found)
        return self._fingerprint

    def _follow_catalog(self) -> None:
        if self._revision != self.catalog.revision:
            for part in self.catalog.steps().values():
                part.finish_types()
                for name in part.then.keys() - self.questions.keys() - self.catalog.rules.keys():
                    hint = choices(name, self.questions)
                    warnings.warn(
                        f"{part.name}: then names {name!r}, which is no question; {hint}", stacklevel=2
                    )
            self._plans, self._fingerprint, self._classes = {}, None, None
            self._revision = self.catalog.revision

    def _infer(self, name: str) -> AnswerType:
        if rule := self.catalog.rules.get(name):
            rule.finish_types()
            if answer := infer_answer(rule.annotations.get("return")):
                return answer
        raise ValueError(
            f"question {name!r} has no answer type; pass one, such as Answer.yes_no(), or annotate "
            "its rule as returning bool, a Literal or an Enum"
        )

    def _plan(self, given: frozenset[str], names: tuple[str, ...], also: tuple[str, ...]) -> Plan:
        ready = self.computable(given)
        routes = {name: self._route(self.questions[name], given, ready, also) for name in names}
        used = {name for route in routes.values() for name in route.parts}
        early = self.upstream(name for name in used if ready[name].hard)
        first = [part for name, part in ready.items() if name in early]
        rest = [part for name, part in ready.items() if name in used and name not in early]
        rest += [route.rule for route in routes.values() if route.rule]
        steps = [part.name for part in first + rest]
        skipped = {}
        for name, part in self.catalog.parts.items():
            if name not in used:
                absent = ", ".join(n for n in part.inputs if n not in given and n not in ready)
                skipped[name] = f"missing inputs: {absent}" if absent else "not needed"
        per_question = {name: [s for s in steps if s in route.parts] for name, route in routes.items()}
        checks = {}
        for name, part in self.catalog.parts.items():
            if part.kind == "check" and (
                name in used or any(name in r.uncomputable for r in routes.values())
            ):
                governs = tuple(
                    question
                    for question, route in routes.items()
                    if (name in route.parts or name in route.uncomputable) and _governs(part, route.question)
                )
                checks[name] = (part.hard, governs, (part.fn.__doc__ or "").strip().partition("\n")[0])
        return Plan(first, rest, routes, Flow(steps, per_question, skipped, checks), Generated())

    def _route(
        self, question: Question, given: frozenset[str], ready: dict[str, Part], also: tuple[str, ...]
    ) -> Route:
        name, parts, rule = question.name, self.catalog.parts, self.catalog.rules.get(question.name)
        for required in question.requires:
            if required not in parts and required not in given:
                hint = choices(required, parts)
                raise PlanError(f"question {name!r} requires {required!r}, which is not a part; {hint}")
        reads = rule.inputs if rule else ready if question.uses is None else question.uses
        wanted = {
            *reads,
            *question.requires,
            *also,
            *(n for n, part in parts.items() if part.hard and name in part.then),
            *(
                n
                for n, part in parts.items()
                if part.sweep and part.sweep.view.fact in given and (part.hard or n in ready)
                if part.kind == "check"
            ),
        }
        uncomputable = {fact for fact in wanted if fact not in given and fact not in ready}
        flow = self.upstream(wanted - uncomputable) - given
        for check in parts.values():
            computed = [fact for fact in check.inputs if fact not in given]
            if check.kind == "check" and computed and flow.issuperset(computed):
                flow.add(check.name)
        governing = [check for check in parts.values() if check.name in flow and _governs(check, question)]
        answer = self.answers[name]
        forced = {check.name: answer.read(check.then[name]) for check in governing if name in check.then}
        return Route(
            question,
            answer,
            flow,
            rule if rule and uncomputable.isdisjoint(reads) else None,
            governing,
            {check: value for check, value in forced.items() if value is not MISSING},
            sorted(uncomputable),
            self.upstream(reads) if rule else set(),
        )


def _governs(check: Part, question: Question) -> bool:
    """Can this check, once in the question's flow, settle it?"""
    return check.hard and (question.name in check.then or not check.then or check.name in question.requires)


def catalog_fingerprint(catalog: Catalog) -> dict[str, Any]:
    """The fingerprint of each part, of the catalog as a whole, and of each part's model."""
    steps = catalog.steps()
    parts = {name: part.fingerprint() for name, part in steps.items()}
    models = {name: model["fp"] for name, part in steps.items() if (model := part.model_identity())}
    # Order counts, since the first declared of two false checks decides.
    return {"catalog": digest(list(parts.items())), "parts": parts, "models": models}


class HasStrategist(Protocol):
    """A System, as the modules below it know it."""

    strategist: Strategist


SystemOrCatalog = HasStrategist | Catalog


def strategist_of(target: object) -> Strategist | None:
    """The strategist of a System; None for a bare Catalog or for None."""
    if target is None or isinstance(target, Catalog):
        return None
    if not isinstance(found := getattr(target, "strategist", target), Strategist):
        raise TypeError(f"expected a System or a Catalog, not {type(target).__name__}")
    return found


def classes_of(target: SystemOrCatalog | None) -> list[type]:
    """The classes that a System or Catalog (or None) lets stored values come back as."""
    source = target if isinstance(target, Catalog) else strategist_of(target)
    return source.classes() if source else []
