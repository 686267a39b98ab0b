"""Every error that corollary raises on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

__all__ = [
    "CircularDefeatError",
    "CitationError",
    "ContractViolation",
    "CorollaryError",
    "DocumentError",
    "FigureError",
    "FormulaError",
    "InvalidKeyError",
    "ModelError",
    "ModelRefusalError",
    "NotBelievedError",
    "ReadOnlyError",
    "RuleError",
    "UnknownBeliefError",
    "UnresolvedConflictError",
    "VerificationError",
]


class CorollaryError(Exception):
    """The base of corollary's errors."""


class InvalidKeyError(CorollaryError, ValueError):
    """A key is empty, or holds whitespace, `@` or a brace."""


class UnknownBeliefError(CorollaryError, KeyError):
    """The base has never held this key or ref."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would put the message in quotes


class NotBelievedError(CorollaryError, LookupError):
    """The call needs a belief that is `IN`, and this one is `OUT`."""


class UnresolvedConflictError(CorollaryError, LookupError):
    """A key has several believed values, so it has no one value to give."""


class CircularDefeatError(CorollaryError):
    """A justification would let a belief rest on its own absence."""


class CitationError(CorollaryError, ValueError):
    """The document does not bear out a quote, or the quote does not state the value."""


class DocumentError(CorollaryError, ValueError):
    """A file cannot be read as a document: it is too large, damaged, ambiguous or without text."""


class FigureError(CorollaryError, ValueError):
    """On a strict base, a model's conclusion has a figure that is in no antecedent and not in its task."""

    #: The refusal without any belief's value, for a model whose beliefs may have changed since.
    discreet = "it has a figure that is in none of its antecedents"


class FormulaError(CorollaryError, ValueError):
    """A formula cannot be evaluated, or gives another value than the one claimed."""


class RuleError(CorollaryError):
    """A rule is not registered, clashes with another of its name, or raised."""


class ReadOnlyError(CorollaryError):
    """The base cannot be changed: it is a view of the past, or it was closed."""


class ContractViolation(CorollaryError):
    """A model's response breaks the contract. `errors` has one entry for each problem."""

    def __init__(self, errors: str | Iterable[str]) -> None:
        self.errors = [errors] if isinstance(errors, str) else list(errors)
        super().__init__("; ".join(self.errors))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.errors,)


class ModelError(CorollaryError):
    """A call to a model gave no usable reply. `usage` has the tokens that it cost, if they are known."""

    usage: Any = None


class ModelRefusalError(ModelError):
    """The model declined to reply."""


class VerificationError(CorollaryError):
    """A proof failed verification. `report` is the report that says why."""

    def __init__(self, message: str, report: Any = None) -> None:
        super().__init__(message)
        self.report = report
