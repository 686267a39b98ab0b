"""One step: coerce a part's inputs, call it, and judge what it returned. No error escapes."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator, Sequence
from typing import Any

from ..declare.outputs import MISSING, Decision, Fail, Quote, is_plain, native
from ..declare.parts import Part
from ..declare.typed import FactType, TypeRejected
from ..support.wording import error_text, show
from .failures import Failure, Refused
from .records import Record

Coerced = dict[tuple[str, FactType], Any]


def arguments(part: Part, values: dict[str, Any], coerced: Coerced) -> list[Any] | Record:
    """The values to call `part` with, or the record of why it cannot be called.

    `coerced` remembers each fact under each annotation, so that none is validated twice.
    """
    try:
        found = [values[name] for name in part.inputs]
    except KeyError:
        absent = ", ".join(name for name in part.inputs if name not in values)
        return failure(part, absent, Failure.MISSING_INPUTS)
    if part.types:
        for place, name in enumerate(part.inputs):
            kind = part.types.get(name)
            if kind is not None and type(found[place]) is not kind.exact:
                if (name, kind) not in coerced:
                    try:
                        coerced[name, kind] = kind.coerce(found[place], f"{name} is")
                    except TypeRejected as error:
                        return failure(part, str(error), Failure.TYPE_REJECTED)
                found[place] = coerced[name, kind]
    return found


def perform(part: Part, args: Sequence[Any]) -> Record:
    """Call the part and record the outcome."""
    try:
        output = part.call(*args)
    except Exception as error:
        return failure(part, error_text(error))
    return finish(part, output, args)


def failure(part: Part, detail: str, kind: Failure = Failure.RAISED) -> Record:
    """The record of a step that set no fact."""
    record = blank(part, MISSING)
    record.inputs = dict.fromkeys(part.inputs, "")  # the trace fills in their digests
    return record.fail(kind, kind.opening + detail)


def blank(part: Part, value: object) -> Record:
    """The record of a step that gave `value`, before it has its place in a trace."""
    record = Record(step=0, kind=part.kind, name=part.name, inputs={}, value=value)
    if part.model is not None:
        record.model, record.provenance = part.model_identity(), "learned"
    if part.provenance:
        record.provenance = part.provenance
    return record


def finish(part: Part, output: object, args: Sequence[Any]) -> Record:
    """Record what a part returned, if it passes all that the part declares."""
    if type(output) in part.as_is:
        return blank(part, output)
    record = blank(part, MISSING)
    try:
        record.value = _admit(part, output, args, record)
    except Refused as error:
        record.fail(error.kind, str(error))
    except TypeRejected as error:
        record.fail(Failure.TYPE_REJECTED, f"{Failure.TYPE_REJECTED.opening}{error}")
    except Exception as error:
        record.fail(Failure.RAISED, error_text(error))
    return record


def _admit(part: Part, output: Any, args: Sequence[Any], record: Record) -> Any:
    value = output if is_plain(output) else _unwrap(part, output, args, record)
    if part.must_quote and record.quote is None and value is not None:
        raise Refused(Failure.NOT_GROUNDED, f"{show(value)} comes with no Quote")
    if part.kind == "check" and type(value) is not bool:
        value = native(value)  # comparing NumPy's numbers gives its own booleans
    if (kind := part.returns) is not None:
        value = kind.coerce(value, "returned")
    if part.kind == "check" and type(value) is not bool:
        raise TypeError(f"a check must return a bool or Fail, not {show(value)}")
    if part.has_demands:
        _meet_demands(part, value, record)
    return value


def _meet_demands(part: Part, value: object, record: Record) -> None:
    if part.options is not None and value not in part.options:
        raise Refused(Failure.OUTSIDE_OPTIONS, f"{show(value)} is not one of {show(part.options)}")
    if part.validate is not None and not part.validate(value):
        raise Refused(Failure.INVALID)
    if part.min_confidence is not None and record.confidence < part.min_confidence:
        raise Refused(Failure.LOW_CONFIDENCE, f"{record.confidence:.2f} < {part.min_confidence}")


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
            raise Refused(Failure.QUOTE_OUTSIDE)
        record.quote = (int(output.start), int(output.end), source)
        check_quote(part, output.value, record.quote, args)
        return output.value
    if isinstance(output, Decision):
        record.provenance = part.provenance or "decided"
        record.probs = {native(option): _probability(p) for option, p in output.probs.items()}
        value = native(output.value) if type(native(output.value)) is bool else output.value
        key = value if value in record.probs or type(value) is not bool else "yes" if value else "no"
        if key not in record.probs:
            raise Refused(
                Failure.OUTSIDE_OPTIONS, f"{show(value)} has no probability in {show(record.probs)}"
            )
        record.confidence = record.probs[key]
        return value
    if isinstance(output, Iterator):
        raise TypeError(f"a {type(output).__name__} can be read only once; return a list")
    return output


def check_quote(part: Part, value: Any, quote: tuple[int, int, str], args: Sequence[Any]) -> None:
    """Raise unless the quote lies in its text and, where the part demands it, states the value."""
    start, end, source = quote
    text = args[part.inputs.index(source)]
    if not isinstance(text, str) or not 0 <= start <= end <= len(text):
        raise Refused(Failure.QUOTE_OUTSIDE)
    if part.exact:
        from tracecore.support.textmatch import span_is_value

        if not span_is_value(value, text, start, end):
            raise Refused(
                Failure.NOT_GROUNDED, f"{show(value)} is not the quoted text {show(text[start:end])}"
            )


def _probability(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"a confidence must lie between 0 and 1, not {value!r}")
    return float(value)
