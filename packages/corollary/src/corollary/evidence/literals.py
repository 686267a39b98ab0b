"""Whether the numbers written in a formula are small, common, or figures of the task."""

from __future__ import annotations

from decimal import Decimal
from functools import lru_cache

from tracecore.support import number_text

from ..errors import FormulaError
from ..formula.analysis import constant_terms, formula_literals
from ..formula.program import Instructions, read
from .amounts import SMALL, Amounts

_CONSTANTS = frozenset({52, 100, 365, 1000})
# These convert between units. As a term of a sum, one of them would be an amount that came from nowhere.
_FACTORS = frozenset({0.001, 0.01, 0.5, 24, 60, 360, 366, 3600, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12})


def literal_objections(formula: str | None, task: str) -> tuple[str, ...]:
    """An objection to each number of a formula that came from nowhere."""
    try:
        numbers, objections = _objections(read(formula)[0]) if formula else ((), ())
    except FormulaError:  # the check of arithmetic reports that
        return ()
    if not numbers or not task:
        return objections
    given = Amounts()
    given.add_text(task)
    return tuple(text for number, text in zip(numbers, objections, strict=True) if not given.has(number))


@lru_cache(maxsize=1024)
def _objections(program: Instructions) -> tuple[tuple[Decimal, ...], tuple[str, ...]]:
    numbers = _uncommon_numbers(program)
    rest = "in its formula, which is no common constant and is not in the task (cite it, and use its key)"
    return tuple(Decimal(repr(n)) for n in numbers), tuple(f"has {number_text(n)} {rest}" for n in numbers)


def _uncommon_numbers(program: Instructions) -> list[float]:
    """The numbers of a formula that only its task can account for."""
    literals = formula_literals(program)
    uncommon = [
        number
        for number, is_factor in literals
        if not ((number < SMALL and number.is_integer()) or number in _CONSTANTS)
        and not (is_factor and number in _FACTORS)
    ]
    if len(literals) > 1 and not uncommon:  # `3 * 10 ** 6` is as much an amount as 3000000
        uncommon = [term for term in constant_terms(program) if term > max(_CONSTANTS)]
    return list(dict.fromkeys(uncommon))
