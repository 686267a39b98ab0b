"""One step: coerce a part's inputs, call it, and judge what it returned. No error escapes."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator, Sequence
from typing import Any

from ..declare.outputs import MISSING, Decision, Fail, Quote
from ..declare.parts import Part
from ..declare.typed import FactType, TypeRejected
from ..support.wording import error_text, show
from .records import Record

MISSING_INPUTS = "missing inputs: "
TIMED_OUT = "timed out after "

# The safeguard that each kind of step error stands for, by how its text starts.
_SAFEGUARDS = {
    "type rejected:": "type_rejected",
    "not grounded:": "grounding",
    "quote outside the text": "grounding",
    "rejected by validate": "validator",
    "low confidence ": "low_confidence",
    "outside the options:": "outside_options",
    TIMED_OUT: "timeout",
}

Coerced = dict[tuple[str, FactType], Any]


class _Refused(Exception):
    """What a part returned may not become a fact."""


def safeguard_kind(error: str) -> str | None:
    """The safeguard that stopped a step, or None if the step simply failed."""
    return next((kind for start, kind in _SAFEGUARDS.items() if error.startswith(start)), None)


def arguments(part: Part, values: dict[str, Any], coerced: Coerced) -> list[Any] | Record:
    """The values to call `part` with, or the record of why it cannot be called.

    `coerced` remembers each fact under each annotation, so that none is validated twice.
    """
    try:
        found = [values[name] for name in part.inputs]
    except KeyError:
        return failure(part, MISSING_INPUTS + ", ".join(name for name in part.inputs if name not in values))
    if part.types:
        for place, name in enumerate(part.inputs):
            kind = part.types.get(name)
            if kind is not None and type(found[place]) is not kind.exact:
                if (name, kind) not in coerced:
                    try:
                        coerced[name, kind] = kind.coerce(found[place], f"{name} is")
                    except TypeRejected as error:
                        return failure(part, str(error))
                found[place] = coerced[name, kind]
    return found


def perform(part: Part, args: Sequence[Any]) -> Record:
    """Call the part and record the outcome."""
    try:
        output = part.call(*args)
    except Exception as error:
        return failure(part, error_text(error))
    return finish(part, output, args)


def failure(part: Part, error: str) -> Record:
    """The record of a step that set no fact."""
    record = blank(part, MISSING)
    record.error = error
    return record


def blank(part: Part, value: Any) -> Record:
    """The record of a step that gave `value`, before it has its place in a trace."""
    record = Record(0, part.kind, part.name, {}, value)
    if part.model is not None:
        record.model, record.provenance = part.model_identity(), "learned"
    if part.provenance:
        record.provenance = part.provenance
    return record


def finish(part: Part, output: Any, args: Sequence[Any]) -> Record:
    """Record what a part returned, if it passes all that the part declares."""
    record = blank(part, MISSING)
    try:
        record.value = _admit(part, output, args, record)
    except (_Refused, TypeRejected) as error:
        record.error = str(error)
    except Exception as error:
        record.error = error_text(error)
    return record


def is_plain(output: Any) -> bool:
    """Is this an ordinary value, which `finish` has nothing to unwrap or wait for in?"""
    return type(output) in _PLAIN or not isinstance(output, _SPECIAL)


_PLAIN = {bool, int, float, str, tuple, list, dict, type(None)}
_SPECIAL = (Fail, Quote, Decision, Awaitable, Iterator)


def _admit(part: Part, output: Any, args: Sequence[Any], record: Record) -> Any:
    value = output if is_plain(output) else _unwrap(part, output, args, record)
    if part.must_quote and record.quote is None and value is not None:
        raise _Refused(f"not grounded: {show(value)} comes with no Quote")
    if (kind := part.returns) is not None:
        value = kind.coerce(value, "returned")
    if part.kind == "check" and type(value) is not bool:
        raise _Refused(f"TypeError: a check must return a bool or Fail, not {show(value)}")
    if part.options is not None and value not in part.options:
        raise _Refused(f"outside the options: {show(value)} is not one of {show(part.options)}")
    if part.validate is not None and not part.validate(value):
        raise _Refused("rejected by validate")
    if part.min_confidence is not None and record.confidence < part.min_confidence:
        raise _Refused(f"low confidence {record.confidence:.2f} < {part.min_confidence}")
    return value


def _unwrap(part: Part, output: Any, args: Sequence[Any], record: Record) -> Any:
    if isinstance(output, Awaitable):
        from tracecore.support import wait_for

        output = wait_for(output)
    if isinstance(output, Fail):
        record.extra = {"reasons": list(output.reasons)}
        return False
    if isinstance(output, Quote):
        record.provenance = part.provenance or "quoted"
        record.confidence = _probability(output.confidence)
        source = output.source if output.source != "doc" and output.source in part.inputs else part.source
        if source is None:
            raise _Refused("quote outside the text")
        record.quote = (int(output.start), int(output.end), source)
        check_quote(part, output.value, record.quote, args)
        return output.value
    if isinstance(output, Decision):
        record.provenance = part.provenance or "decided"
        record.probs = {option: _probability(p) for option, p in output.probs.items()}
        value = output.value
        key = value if value in record.probs or type(value) is not bool else "yes" if value else "no"
        if key not in record.probs:
            raise _Refused(f"outside the options: {show(value)} has no probability in {show(record.probs)}")
        record.confidence = record.probs[key]
        return value
    if isinstance(output, Iterator):
        raise _Refused(f"TypeError: a {type(output).__name__} can be read only once; return a list")
    return output


def check_quote(part: Part, value: Any, quote: tuple[int, int, str], args: Sequence[Any]) -> None:
    """Raise unless the quote lies in its text and, where the part demands it, states the value."""
    start, end, source = quote
    text = args[part.inputs.index(source)]
    if not isinstance(text, str) or not 0 <= start <= end <= len(text):
        raise _Refused("quote outside the text")
    if part.exact:
        from tracecore.support.textmatch import span_is_value

        if not span_is_value(value, text, start, end):
            raise _Refused(f"not grounded: {show(value)} is not the quoted text {show(text[start:end])}")


def _probability(value: Any) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"a confidence must lie between 0 and 1, not {value!r}")
    return float(value)
