"""One generated function for each family of terms, so that judging a piece costs little beyond the terms.

For a check that reads one fact and a cost that reads none, the source is this. It holds no text of the
user's: functions and facts are bound to numbered names.

    def judge(label, piece, room):
        work[0] += 1
        faults = ()
        try:
            out = check0(label, piece, check0_0)
            if out is not True and (found := fault(0, out, label, piece)):
                faults += found
                room -= prices[0] * found[0][1]
                if room < 0:
                    return None, faults
            cost = cost0(label, piece)
            return cost if type(cost) is int else number(cost), faults
        except Exception:
            return carefully(label, piece)
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ...declare.outputs import Fail
from ...declare.pieces import amount_in, distance, failure_in
from .terms import Family, Term, Terms

Faults = tuple[tuple[int, float], ...]
"""For each check that a piece fails, the check's number and how far off the piece is."""

Verdict = tuple[Any, Faults]
"""A piece's cost and faults. The cost is None if judging stopped early, and then more faults may exist."""

Judge = Callable[[Hashable, Any, float], Verdict]
"""Takes a label, a piece and the room: it stops early once the price of the faults exceeds the room."""

Guess = Callable[[int, Hashable, Any], float]
"""How far off a piece is, given the number of a check that failed it without saying so."""

_CHECK = """\
        out = {call}
        if out is not True and (found := fault({number}, out, label, piece)):
            faults += found
            room -= prices[{number}] * found[0][1]
            if room < 0:
                return None, faults
"""


def compile_judge(
    terms: Terms, family: Family, prices: list[float], work: list[int], guess: Guess | None = None
) -> Judge:
    """The family's judge. It counts its calls in `work[0]`.

    `prices` has a price for each hard check, and then one more for a part that raises.
    """
    fault = partial(_fault, guess)
    names: dict[str, Any] = {"prices": prices, "work": work, "fault": fault, "number": _number}
    names["carefully"] = partial(_carefully, terms, family, guess)

    def call(name: str, term: Term) -> str:
        facts = {f"{name}_{place}": fact for place, fact in enumerate(term.facts)}
        names.update(facts, **{name: term.fn})
        return f"{name}({', '.join([*['label'] * term.labelled, 'piece', *facts])})"

    checks = (_CHECK.format(call=call(f"check{t.number}", t), number=t.number) for t in family.checks)
    costs = " + ".join(call(f"cost{place}", term) for place, term in enumerate(family.costs))
    source = (
        "def judge(label, piece, room):\n    work[0] += 1\n    faults = ()\n    try:\n"
        f"{''.join(checks)}        cost = {costs or 0}\n"
        "        return cost if type(cost) is int else number(cost), faults\n"
        "    except Exception:\n        return carefully(label, piece)\n"
    )
    exec(compile(source, "<solvi planning judge>", "exec"), names)
    judge: Judge = names["judge"]
    return judge


def _fault(guess: Guess | None, number: int, output: Any, label: Hashable, piece: Any) -> Faults:
    if type(output) is Fail and type(by := output.by) is int and 0 < by < 1 << 60:
        return ((number, by),)
    if output is not False:
        if (fail := failure_in(output)) is None:
            return ()
        if fail.by is not None:
            return ((number, distance(fail)),)
    return ((number, guess(number, label, piece) if guess else 1),)


def _number(cost: Any) -> float:
    if type(cost) is float and cost - cost == 0:  # true of all floats but NaN and the infinities
        return cost
    return float(amount_in(cost))


def _carefully(terms: Terms, family: Family, guess: Guess | None, label: Hashable, piece: Any) -> Verdict:
    """Run the terms one by one, to learn which of them raises. A piece on which one does is broken."""
    cost, errors = 0.0, 0
    faults: Faults = ()
    for term in (*family.checks, *family.costs):
        try:
            output = terms.carefully(term, label, piece)
            if term.part.kind == "check":
                faults += _fault(guess, term.number, output, label, piece)
            else:
                cost += _number(output)
        except Exception as error:
            terms.note_error(term.part.name, label, error)
            errors += 1
    return cost, (*faults, (len(terms.checks), errors)) if errors else faults
