"""Values and errors as short text, for reasons and messages."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from tracecore.support import choices as choices
from tracecore.support import error_text as error_text

if TYPE_CHECKING:
    from tracecore.support import Readable

MAX_SHOWN = 400
ABSTAINED = "(abstained)"


@cache
def _short() -> Readable:
    # It imports decimal and fractions, which a hook process would pay for and not use.
    from tracecore.support import Readable

    return Readable(items=12, characters=160, depth=4)


def show(value: Any) -> str:
    """A value as a reader writes it, with long text and collections cut short."""
    if value is None or type(value) in (bool, float) or (type(value) is int and value.bit_length() < 64):
        return repr(value)
    if type(value) is str and len(text := repr(value[:MAX_SHOWN])) <= _short().maxstring:
        return text
    try:
        text = _short().repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits
        return "<a very large number>"
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}..."


def answer_text(answer: Any) -> str:
    """An answer, several answers, or the lack of one."""
    if isinstance(answer, list | tuple):
        return ", ".join(map(str, answer)) or "(none)"
    return ABSTAINED if answer is None else str(answer)


def as_names(names: str | Iterable[str]) -> list[str]:
    """A lone name stands for a list of one."""
    return [names] if isinstance(names, str) else list(names)
