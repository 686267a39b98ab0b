"""What a step did, what a question came to, and the hashes that chain the steps."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from tracecore import EncodeError, digest, digest_encoded, encode

from ..declare.outputs import MISSING
from ..support.fields import Fields
from .failures import Failure

Convert = Callable[[Any], Any]
_TAGGED = ("model", "probs", "extra")  # fields of a Record that may hold the user's text or values


class Record(Fields):
    """One step of a trace: a part was called, and either set its fact or failed.

    Attributes:
        step: The position in the trace, from 1.
        kind: `"fn"`, `"check"`, `"cost"`, `"extract"` or `"rule"`.
        name: The fact that it set. A rule sets `answer:<question>`.
        inputs: The digest of each fact that it read.
        value: The fact's value, or `MISSING` if the step failed.
        quote: `(start, end, name of the text)` if the part returned a `Quote`.
        confidence: From 0 to 1, as a `Quote` or `Decision` gave it.
        error: Why the step failed, or None.
        provenance: `"computed"`, `"quoted"`, `"decided"`, `"learned"`, or what the part declares.
        model: The `type`, `id` and fingerprint (`fp`) of the model behind the part.
        probs: The probabilities of a `Decision`.
        extra: The `reasons` of a `Fail`.
        prev: The hash of the step before, or of the input.
        hash: The hash of all the other fields.
    """

    __slots__ = (
        *("step", "kind", "name", "inputs", "value", "quote", "confidence", "error"),
        *("provenance", "model", "probs", "extra", "prev", "hash", "_failure"),
    )

    def __init__(
        self,
        step: int,
        kind: str,
        name: str,
        inputs: dict[str, str],
        value: Any,
        quote: tuple[int, int, str] | None = None,
        confidence: float = 1.0,
        error: str | None = None,
        provenance: str = "computed",
        model: dict[str, str] | None = None,
        probs: dict[Any, float] | None = None,
        extra: dict[str, Any] | None = None,
        prev: str = "",
        hash: str = "",
    ) -> None:
        self.step = step
        self.kind = kind
        self.name = name
        self.inputs = inputs
        self.value = value
        self.quote = quote
        self.confidence = confidence
        self.error = error
        self.provenance = provenance
        self.model = model
        self.probs = probs
        self.extra = extra
        self.prev = prev
        self.hash = hash
        self._failure: Failure | None = None

    @property
    def failure(self) -> Failure | None:
        """The kind of the step's error, or None if it set its fact."""
        if self.error is None:
            return None
        return self._failure or Failure.of_stored(self.error)

    def fail(self, kind: Failure, error: str) -> Record:
        """Make this the record of a step that set no fact, and return it."""
        self.value, self.error, self._failure = MISSING, error, kind
        return self

    @property
    def reasons(self) -> list[str]:
        """The reasons of the `Fail` that a check returned."""
        return list((self.extra or {}).get("reasons", ()))

    def hashed_fields(self, value_digest: str) -> list[Any]:
        """Every field but `hash` as JSON data, the value standing in by its digest."""
        head = [self.step, self.kind, self.name, self.inputs, value_digest, self.quote, self.confidence]
        probs = None if self.probs is None else encode(self.probs)
        return [*head, self.error, self.provenance, self.model, probs, self.extra, self.prev]

    def compute_hash(self, value_digest: str) -> str:
        """The hash of those fields."""
        return digest_encoded(self.hashed_fields(value_digest))

    def link(self, step: int, inputs: dict[str, str], value_digest: str, prev: str) -> str:
        """Give the record its place in a chain, after the hash `prev`, and return its own hash."""
        self.step, self.inputs, self.prev = step, inputs, prev
        self.hash = self.compute_hash(value_digest)
        return self.hash

    def has_only_a_value(self) -> bool:
        """Did the step set its fact, with no quote, model, probabilities or reasons to record beside it?"""
        return (self.quote, self.error, self.model, self.probs, self.extra) == (None, None, None, None, None)

    def dump(self, write: Convert) -> dict[str, Any]:
        """The fields as a dict, with values passed through `write`."""
        data = {name: getattr(self, name) for name in _STORED}
        data["value"] = None if self.value is MISSING else write(self.value)
        data["inputs"] = dict(self.inputs)
        for name in _TAGGED:
            data[name] = data[name] and write(data[name])
        data["quote"] = self.quote and list(self.quote)
        return data

    def stored(self) -> dict[str, Any]:
        """`dump` with tagged values and without the fields that hold None: the form kept in a store."""
        value = self.value
        if value is None or not self.has_only_a_value():
            return {name: field for name, field in self.dump(write_value).items() if field is not None}
        return {
            "step": self.step,
            "kind": self.kind,
            "name": self.name,
            "inputs": self.inputs.copy(),
            "value": value if type(value) is bool else write_value(value),
            "confidence": self.confidence,
            "provenance": self.provenance,
            "prev": self.prev,
            "hash": self.hash,
        }

    @classmethod
    def load(cls, data: dict[str, Any], read: Convert) -> Record:
        """Undo `dump`. A field that holds None may be absent."""
        record = cls(**{**data, "value": read(data.get("value"))})
        if record.error is not None and record.value is None:
            record.value = MISSING
        record.quote = None if record.quote is None else tuple(record.quote)  # type: ignore[assignment]
        record.inputs = dict(record.inputs)
        for name in _TAGGED:
            setattr(record, name, read(getattr(record, name)))
        return record


_STORED = Record.__slots__[:-1]


class Result(Fields):
    """The answer to one question.

    Attributes:
        answer: One of the question's options, a tuple of them for `Answer.multi`, or None on abstention.
        confidence: The least confidence among the rule and all that it read.
        why: The facts that the rule read, the hard check that was false, or the cause of an abstention.
        status: `"ok"` if the rule answered, `"forced"` if a hard check did, or `"abstain"`.
        guard: The safeguard that acted: `"hard_check"`, `"rule_abstained"`, `"outside_options"`,
            `"low_confidence"`, `"timeout"`, or None.
        source: The name of the rule's function or of the hard check.
        kind: The kind of answer: `"yes_no"`, `"choice"`, `"ordinal"` or `"multi"`.
        provenance: That of the step that answered.
        probs: The probabilities, if the rule returned a `Decision`.
    """

    __slots__ = ("answer", "confidence", "why", "status", "guard", "source", "kind", "provenance", "probs")

    def __init__(
        self,
        answer: Any,
        confidence: float,
        why: str,
        status: str,
        guard: str | None = None,
        source: str | None = None,
        kind: str | None = None,
        provenance: str | None = None,
        probs: dict[Any, float] | None = None,
    ) -> None:
        self.answer = answer
        self.confidence = confidence
        self.why = why
        self.status = status
        self.guard = guard
        self.source = source
        self.kind = kind
        self.provenance = provenance
        self.probs = probs or {}

    def dump(self, write: Convert) -> dict[str, Any]:
        """The fields as a dict, with values passed through `write`."""
        many = self.kind == "multi" and self.answer is not None
        answer = write(list(self.answer) if many else self.answer)
        data = {name: getattr(self, name) for name in self.__slots__}
        data["answer"], data["probs"] = answer, write(self.probs)
        return data

    @classmethod
    def load(cls, data: dict[str, Any], read: Convert) -> Result:
        """Undo `dump`."""
        answer = read(data["answer"])
        many = data.get("kind") == "multi" and answer is not None
        return cls(**{**data, "answer": tuple(answer) if many else answer, "probs": read(data.get("probs"))})


def write_value(value: object) -> Any:
    """A value's stored form. One that has none is stored by its type's name; replay computes it again."""
    try:
        return encode(value)
    except EncodeError:
        return {"$unstored": type(value).__qualname__}


def computed_digest(name: str, value: object, warn: bool = False) -> str:
    """The digest of what a step produced."""
    if value is MISSING:
        return ""
    try:
        return digest(value)
    except EncodeError as error:
        if warn:
            warnings.warn(f"the trace holds only the type of the fact {name!r}: {error}", stacklevel=5)
        return digest_encoded(write_value(value))


def same_value(a: object, b: object) -> bool:
    """Compared by digest, so that a loaded value whose class is unknown still equals the original."""
    return computed_digest("", a) == computed_digest("", b)
