"""Questions, and the kinds of answer they take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from ..support.fields import Fields
from ..support.wording import as_names
from .outputs import MISSING, native
from .typed import alternatives


class AnswerType(Fields):
    """The closed set of answers to a question. Build one with `Answer`."""

    __slots__ = ("kind", "options", "descriptions")

    def __init__(self, kind: str, options: Iterable[Any] | Mapping[Any, str]) -> None:
        if isinstance(options, str):
            raise ValueError(f"options must be a list of answers, not the one string {options!r}")
        self.kind = kind
        self.options = [_bare(option) for option in options]
        self.descriptions = {_bare(k): v for k, v in options.items()} if isinstance(options, Mapping) else {}
        if not self.options:
            raise ValueError(f"a {kind} answer needs at least one option")
        if len(set(self.options)) < len(self.options):
            raise ValueError(f"options repeat in {self.options}; list each once")

    def read(self, value: Any) -> Any:
        """The answer that a rule's return value stands for, or MISSING if it is none of the options."""
        if self.kind != "multi":
            return self._option(value)
        many = isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) == 1
        picked = [self._option(item) for item in (value if many else [value])]
        return MISSING if MISSING in picked else tuple(option for option in self.options if option in picked)

    def _option(self, value: Any) -> Any:
        if type(value) is not str and type(value) is not bool:
            value = _bare(value)
        if type(value) is bool and self.kind == "yes_no":
            return "yes" if value else "no"
        for option in self.options:
            if isinstance(value, bool) == isinstance(option, bool) and (option == value) is True:
                return option
        return MISSING


def _bare(option: Any) -> Any:
    return option.value if isinstance(option, Enum) else native(option)


class Answer:
    """Builders of answer types. Options are a list, or a dict of option to description."""

    @staticmethod
    def yes_no() -> AnswerType:
        """The answers "yes" and "no"; a rule may return a bool."""
        return AnswerType("yes_no", ["yes", "no"])

    @staticmethod
    def choice(options: Iterable[Any] | Mapping[Any, str]) -> AnswerType:
        """One of the options."""
        return AnswerType("choice", options)

    @staticmethod
    def ordinal(levels: Iterable[Any] | Mapping[Any, str]) -> AnswerType:
        """One of the levels, which are listed from lowest to highest."""
        return AnswerType("ordinal", levels)

    @staticmethod
    def multi(options: Iterable[Any] | Mapping[Any, str]) -> AnswerType:
        """Any number of the options, as a tuple in their order."""
        return AnswerType("multi", options)


def infer_answer(annotation: Any) -> AnswerType | None:
    """The answer type that a rule's return annotation implies, if it implies one."""
    kinds = [kind for kind in alternatives(annotation) if kind is not type(None)]
    if len(kinds) != 1:
        return None
    (kind,) = kinds
    if kind is bool:
        return Answer.yes_no()
    if get_origin(kind) is Literal:
        return Answer.choice(get_args(kind))
    if get_origin(kind) in (list, tuple, set, frozenset):
        inner = infer_answer(get_args(kind)[0])
        return Answer.multi(inner.options) if inner and inner.kind == "choice" else None
    return Answer.choice(kind) if isinstance(kind, type) and issubclass(kind, Enum) else None


class Question(Fields):
    """Something a System answers.

    `requires` names parts that must run for it, `uses` the facts of a question that has no rule,
    and an answer less confident than `min_confidence` is withheld.
    """

    __slots__ = ("name", "text", "answer", "requires", "uses", "min_confidence")

    def __init__(
        self,
        name: str,
        text: str,
        answer: AnswerType | None = None,
        requires: str | Iterable[str] = (),
        uses: str | Iterable[str] | None = None,
        min_confidence: float | None = None,
    ) -> None:
        if answer is not None and not isinstance(answer, AnswerType):
            raise TypeError(f"question {name!r}: answer must be like Answer.yes_no() or Answer.choice([...])")
        self.name = name
        self.text = text
        self.answer = answer
        self.requires = as_names(requires)
        self.uses = None if uses is None else as_names(uses)
        self.min_confidence = min_confidence
