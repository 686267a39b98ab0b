"""The Catalog: decorators that collect functions as parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, overload

from .parts import Part
from .typed import FactTypeError, can_agree, classes_in, type_name

F = TypeVar("F", bound=Callable[..., Any])

_COMMON = ("model", "provenance", "timeout", "blocking")
_OPTIONS = {
    "fn": (*_COMMON, "cost", "validate", "options", "min_confidence"),
    "check": (*_COMMON, "cost", "hard", "then", "each"),
    "cost": (*_COMMON, "each"),
    "extract": (*_COMMON, "cost", "source", "exact", "validate", "min_confidence"),
    "rule": _COMMON,
}


class Catalog:
    """The functions that decisions are made of.

    A function's name is the fact it sets, and its parameters are the facts it reads. Each decorator
    works bare or with options, and returns the function unchanged. All take `model` (the identity of a
    model that the function calls), `provenance`, `timeout` and `blocking`; `fn`, `check` and `extract`
    take `cost`, an estimate for your own tools that is kept as `Part.cost` and changes nothing in solvi.
    """

    def __init__(self) -> None:
        self.parts: dict[str, Part] = {}
        self.rules: dict[str, Part] = {}
        self.revision = 0  # counts registrations, so that a System knows when to plan again
        self._readers: dict[str, list[Part]] = {}

    @overload
    def fn(self, fn: F, /, **options: Any) -> F: ...
    @overload
    def fn(self, /, **options: Any) -> Callable[[F], F]: ...
    def fn(self, fn: Any = None, /, **options: Any) -> Any:
        """Register a computed fact. Options: `validate`, `options`, `min_confidence`."""
        return self._decorate("fn", fn, options)

    @overload
    def check(self, fn: F, /, **options: Any) -> F: ...
    @overload
    def check(
        self, /, *, hard: bool = ..., then: Mapping[str, Any] | None = ..., **options: Any
    ) -> Callable[[F], F]: ...
    def check(self, fn: Any = None, /, **options: Any) -> Any:
        """Register a check, which returns a bool or `Fail`.

        A false check with `hard=True` settles a question: with the answer that `then={question: answer}`
        gives for it, or else by abstaining. With `each=` and a view of `solvi.planning`, the check runs once
        for each piece of a plan, and its first two parameters get the piece's label and the piece.
        """
        return self._decorate("check", fn, options)

    @overload
    def cost(self, fn: F, /, **options: Any) -> F: ...
    @overload
    def cost(self, /, **options: Any) -> Callable[[F], F]: ...
    def cost(self, fn: Any = None, /, **options: Any) -> Any:
        """Register a cost of a plan: a number, where lower is better. `each=` works as for a check."""
        return self._decorate("cost", fn, options)

    @overload
    def extract(self, fn: F, /, **options: Any) -> F: ...
    @overload
    def extract(self, /, **options: Any) -> Callable[[F], F]: ...
    def extract(self, fn: Any = None, /, **options: Any) -> Any:
        """Register a fact quoted from a text. Options: `source`, `exact`, `validate`, `min_confidence`."""
        return self._decorate("extract", fn, options)

    @overload
    def rule(self, question: str, **options: Any) -> Callable[[F], F]: ...
    @overload
    def rule(self, question: F, **options: Any) -> F: ...
    def rule(self, question: Any, **options: Any) -> Any:
        """Register the function that answers `question`, replacing any earlier one.

        Used bare, it answers the question named like the function.
        """
        if isinstance(question, str):
            return self._decorate("rule", None, options, question)
        return self._decorate("rule", question, options, getattr(question, "__name__", None))

    def steps(self) -> dict[str, Part]:
        """Every part and rule by the name of the fact it sets."""
        return {**self.parts, **{rule.name: rule for rule in self.rules.values()}}

    def subset(self, names: Iterable[str]) -> Catalog:
        """A catalog of these parts alone, without rules, in which no check sets a question's answer."""
        from copy import copy

        subset, wanted = Catalog(), set(names)
        for part in self.parts.values():
            if part.name in wanted:
                part.finish_types()
                twin = copy(part)
                twin.then = {}
                subset._add(twin)
        return subset

    def classes(self, more: Iterable[Any] = ()) -> list[type]:
        """The classes that the annotations (and `more`) mention: those that stored values come back as."""
        for part in self.steps().values():
            part.finish_types()
        return classes_in([*more, *(a for part in self.steps().values() for a in part.annotations.values())])

    def _decorate(self, kind: str, fn: Any, options: dict[str, Any], question: str | None = None) -> Any:
        if unknown := sorted(options.keys() - _OPTIONS[kind]):
            raise TypeError(f"{kind} has no option {unknown[0]!r}; it takes {', '.join(_OPTIONS[kind])}")

        def register(fn: F) -> F:
            self._add(Part(kind, fn, question=question, **options))
            return fn

        return register if fn is None else register(fn)

    def _add(self, part: Part) -> None:
        if part.name in self.parts:
            raise ValueError(f"the catalog already has a part named {part.name!r}; rename one of them")
        for name in part.inputs:
            if name in self.parts:
                _check_agreement(self.parts[name], part)
        for reader in self._readers.get(part.name, ()):
            if reader.question is None or self.rules[reader.question] is reader:
                _check_agreement(part, reader)
        for name in part.inputs:
            self._readers.setdefault(name, []).append(part)
        if part.question is None:
            self.parts[part.name] = part
        else:
            self.rules[part.question] = part
        self.revision += 1


def _check_agreement(producer: Part, reader: Part) -> None:
    made, wanted = producer.returns, reader.types.get(producer.name)
    if made and wanted and not can_agree(made.annotation, wanted.annotation):
        raise FactTypeError(
            f"{producer.name} returns {type_name(made.annotation)}, but {reader.fn.__name__} reads it as "
            f"{type_name(wanted.annotation)}; correct one of the two annotations"
        )
