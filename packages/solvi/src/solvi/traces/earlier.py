"""What solvi 0.1 recorded differently from today's release, so that its traces still replay.

It could not store arrays or frames, stored NumPy's times as Python's, refused NumPy's booleans from a check,
read only ISO dates, and printed some values as Python does. A step that differs only in one of these
ways is taken as it was recorded.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from tracecore import EncodeError, Opaque, decode, digest, encode

from ..declare.outputs import MISSING, is_numpy_scalar
from ..declare.parts import Part
from ..engine.failures import Failure, Safeguard
from ..engine.records import Record, Result

_NOT_A_BOOL = "TypeError: a check must return a bool or Fail, not "
_PYTHONS_SPELLING = r"\b(?:Decimal|Fraction|Timestamp|Timedelta|array|datetime\.\w+|np\.\w+)\("


def is_same_value(then: object, now: object) -> bool:
    """Is `then` what solvi 0.1 stored for the value `now`?"""
    if isinstance(then, Opaque) and then.tag == "$unstored":
        return bool(then.payload == type(now).__qualname__)
    try:
        return then is not MISSING and digest(then) == digest(decode(_with_python_times(encode(now))))
    except EncodeError:
        return False


def is_same_error(then: Record, now: Record) -> bool:
    """Is this the same error, with its values printed as solvi 0.1 printed them?"""
    if not (then.error and now.error and re.search(_PYTHONS_SPELLING, then.error)):
        return False
    if then.error.startswith(_NOT_A_BOOL):
        return now.error.startswith(_NOT_A_BOOL)
    return then.failure is now.failure and then.failure in (Failure.NOT_GROUNDED, Failure.OUTSIDE_OPTIONS)


def failed_then(part: Part, then: Record, now: Record, values: Mapping[str, Any]) -> bool:
    """Did the step fail as it had to in solvi 0.1, over a value that today's release reads?"""
    if then.failure is Failure.TYPE_REJECTED:
        typed = [(kind, values[name]) for name, kind in part.types.items() if kind and name in values]
        return now.failure is not Failure.TYPE_REJECTED and any(not k.takes_as_is(v) for k, v in typed)
    return type(now.value) is bool and then.error == f"{_NOT_A_BOOL}np.{now.value}_"


def abstained_then(then: Result, returned: object) -> bool:
    """Did solvi 0.1 abstain because it found a rule's NumPy value among none of the options?"""
    abstained = (then.status, then.answer, then.guard) == ("abstain", None, Safeguard.OUTSIDE_OPTIONS.value)
    items = returned if isinstance(returned, list | tuple | set | frozenset) else [returned]
    return abstained and any(map(is_numpy_scalar, items))


def _with_python_times(data: Any) -> Any:
    if isinstance(data, list):
        return [_with_python_times(item) for item in data]
    if not isinstance(data, dict):
        return data
    if data.keys() == {"$numpy"}:
        return encode(decode(data).item())
    return {key: _with_python_times(item) for key, item in data.items()}
